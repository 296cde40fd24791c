"""Real traffic through the real SDKs. `python -m tests.sdk.traffic` prints the figures in docs/sdks.md."""

import asyncio
import inspect
import tempfile
from collections import Counter
from pathlib import Path

import anthropic
import openai
from pydantic import BaseModel

import agenttape
from tests.sdk.apis import OPEN
from tests.support.traffic import TrafficServer, conversations

KEY = "made-up-traffic-key"


def seen(value):
    """A result as its caller can see it: the type of each part, and the content."""
    if isinstance(value, BaseException):
        shown = ("status_code", "body", "code", "param", "type", "request_id")
        return type(value), str(value), {name: getattr(value, name, None) for name in shown}
    if isinstance(value, BaseModel):
        fields = {name: seen(item) for name, item in value}
        return type(value), fields, value.model_fields_set, getattr(value, "_request_id", None)
    if isinstance(value, list):
        return [seen(item) for item in value]
    if isinstance(value, dict):
        return {key: seen(item) for key, item in value.items()}
    return type(value), value


class Clients:
    """Both SDKs' clients, pointed at a server."""

    def __init__(self, server, *, asynchronous=False):
        prefix = "Async" if asynchronous else ""
        options = {"api_key": KEY, "max_retries": 0, "timeout": 20}
        self.openai = getattr(openai, f"{prefix}OpenAI")(base_url=server.url, **options)
        self.anthropic = getattr(anthropic, f"{prefix}Anthropic")(base_url=server.root, **options)
        OPEN.extend([self.openai, self.anthropic])

    def send(self, exchange):
        """Make the exchange's request with the SDK's own method; what that does not know goes as extra."""
        method, required = {
            "openai-chat": (self.openai.chat.completions.create, ("model", "messages", "stream")),
            "openai-responses": (self.openai.responses.create, ("model", "input", "stream")),
            "openai-embeddings": (self.openai.embeddings.create, ("model", "input")),
            "anthropic-messages": (
                self.anthropic.beta.messages.create,
                ("model", "messages", "max_tokens", "stream"),
            ),
        }[exchange.api]
        given = {key: value for key, value in exchange.request.items() if key in required}
        extra = {key: value for key, value in exchange.request.items() if key not in required}
        return method(**given, extra_body=extra)

    async def talk(self, conversation):
        """All that a caller gets from a conversation."""
        results = []
        for exchange in conversation.exchanges:
            try:
                result = self.send(exchange)
                result = await result if inspect.isawaitable(result) else result
                if not exchange.streamed:
                    results.append(result)
                elif hasattr(result, "__aiter__"):
                    async for event in result:
                        results.append(event)
                else:
                    results.extend(result)
            except (openai.APIError, anthropic.APIError) as error:
                results.append(error)
        return results


async def measure(folder):
    import vcr

    counts = {}
    with TrafficServer() as server:
        for number, conversation in enumerate(conversations()):
            ours, theirs = folder / f"{number}.yaml", folder / f"{number}.vcr.yaml"
            for recorder in (agenttape.use_cassette(ours, mode="record"), vcr.use_cassette(str(theirs))):
                server.queue(*conversation.exchanges)
                with recorder:
                    await Clients(server).talk(conversation)
            exchanges = conversation.exchanges
            row = Counter(
                conversations=1,
                exchanges=len(exchanges),
                streamed=sum(exchange.streamed for exchange in exchanges),
                errors=sum(exchange.status != 200 for exchange in exchanges),
                agenttape=sum(p.stat().st_size for p in [ours, *folder.glob(f"{number}.blobs/*")]),
                vcrpy=theirs.stat().st_size,
            )
            streamed = ["with a stream"] if row["streamed"] else []
            for group in (conversation.name.partition("/")[0], "all", *streamed):
                counts.setdefault(group, Counter()).update(row)
    for group, row in counts.items():
        print(group, dict(row))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(measure(Path(temporary)))
