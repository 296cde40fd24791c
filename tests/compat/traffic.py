"""Records real provider traffic with one version of AgentTape, and replays it with another. .ci/released runs it.

    python -m tests.compat.traffic record FOLDER
    python -m tests.compat.traffic replay FOLDER

Each conversation goes through the plain SDKs and through each framework that speaks its API.
"""

import asyncio
import difflib
import sys
import warnings
from collections import Counter
from pathlib import Path

import agents
import anthropic
import openai
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_openai import ChatOpenAI
from llama_index.core.llms import ChatMessage
from llama_index.llms.openai import OpenAI, OpenAIResponses

import agenttape
import tests.conftest  # noqa: F401 (It cuts the process off from real services.)
from tests.compat.objects import as_text, describe
from tests.compat.world import KEY
from tests.support.traffic import TrafficServer, conversations

CHAT, RESPONSES, MESSAGES = "openai-chat", "openai-responses", "anthropic-messages"
CLIENT = {"api_key": KEY, "max_retries": 0}


class Sdks:
    """Each caller has a model for each API that it speaks. `ask` yields all that one exchange gives it."""

    def __init__(self, server):
        client = openai.OpenAI(base_url=server.url, **CLIENT)
        self.models = {
            CHAT: client.chat.completions,
            RESPONSES: client.responses,
            "openai-embeddings": client.embeddings,
            MESSAGES: anthropic.Anthropic(base_url=server.root, timeout=20, **CLIENT).beta.messages,
        }

    async def ask(self, exchange, history):
        named = {"model", "messages", "input", "stream"} | (
            {"max_tokens"} if exchange.api == MESSAGES else set()
        )
        given = {key: value for key, value in exchange.request.items() if key in named}
        extra = {key: value for key, value in exchange.request.items() if key not in named}
        result = self.models[exchange.api].create(**given, extra_body=extra)
        for part in result if exchange.streamed else [result]:
            yield part


class LangChain:
    def __init__(self, server):
        options = {"model": "gpt-4o-mini", "base_url": server.url, **CLIENT}
        self.models = {
            CHAT: ChatOpenAI(stream_usage=True, **options),
            RESPONSES: ChatOpenAI(use_responses_api=True, **options),
            MESSAGES: ChatAnthropic(model="claude-test", base_url=server.root, max_tokens=50, **CLIENT),
        }

    async def ask(self, exchange, history):
        model = self.models[exchange.api]
        history.append(HumanMessage(f"Message {len(history)}."))
        parts = []
        for part in model.stream(history) if exchange.streamed else [model.invoke(history)]:
            parts.append(part)
            yield part
        reply = parts[0] + parts[1:] if exchange.streamed else parts[0]
        history += [
            reply,
            *(ToolMessage("Done.", tool_call_id=call["id"] or "") for call in reply.tool_calls),
        ]


class LlamaIndex:
    def __init__(self, server):
        options = {"model": "gpt-4o-mini", "api_base": server.url, **CLIENT}
        self.models = {CHAT: OpenAI(**options), RESPONSES: OpenAIResponses(**options)}

    async def ask(self, exchange, history):
        model = self.models[exchange.api]
        history.append(ChatMessage(content=f"Message {len(history)}."))
        options = {key: value for key, value in exchange.request.items() if key == "stream_options"}
        for part in model.stream_chat(history, **options) if exchange.streamed else [model.chat(history)]:
            yield part


class AgentsSdk:
    def __init__(self, server):
        client = openai.AsyncOpenAI(base_url=server.url, **CLIENT)
        self.models = {
            CHAT: agents.OpenAIChatCompletionsModel("gpt-4o-mini", client),
            RESPONSES: agents.OpenAIResponsesModel("gpt-4o-mini", client),
        }

    async def ask(self, exchange, history):
        model = self.models[exchange.api]
        history.append({"role": "user", "content": f"Message {len(history)}."})
        arguments = (None, list(history), agents.ModelSettings(), [], None, [], agents.ModelTracing.DISABLED)
        if exchange.streamed:
            async for event in model.stream_response(*arguments):
                yield event
            reply = event.response
        else:
            reply = await model.get_response(*arguments)
            yield reply
        history += [item.model_dump(exclude_unset=True, warnings=False) for item in reply.output]


async def play(caller, exchanges, path, mode):
    """Return the text of all that a caller gets from a conversation, errors included."""
    seen, history = [], []
    with agenttape.use_cassette(path, mode=mode):
        for exchange in exchanges:
            try:
                async for part in caller.ask(exchange, history):
                    seen.append(describe(part))
            except agenttape.TapeError:
                raise
            except Exception as error:
                seen.append(describe(error))
    return as_text(seen)


async def main(action, folder):
    counts, different = Counter(), []
    with TrafficServer() as server:
        for caller in (cls(server) for cls in (Sdks, LangChain, LlamaIndex, AgentsSdk)):
            for conversation in conversations():
                exchanges = [each for each in conversation.exchanges if each.api in caller.models]
                if not exchanges:
                    continue
                path = Path(folder, type(caller).__name__, f"{conversation.name}.yaml")
                objects = path.with_suffix(".objects.json")
                if action == "record":
                    server.queue(*exchanges)
                    await play(caller, exchanges, path, "record")
                hits = server.hits
                replayed = await play(caller, exchanges, path, "replay")
                assert server.hits == hits, f"the replay of {path} reached the server"
                counts[type(caller).__name__] += 1
                if action == "record":
                    objects.write_text(replayed, "utf-8")
                elif replayed != (released := objects.read_text("utf-8")):
                    lines = difflib.unified_diff(released.split("\n"), replayed.split("\n"), lineterm="", n=1)
                    different.append("\n".join([str(path), *(line[:200] for line in list(lines)[2:20])]))
    print(f"{action}, with {Path(agenttape.__file__).parent}: conversations by caller: {dict(counts)}")
    if not counts:
        sys.exit("AGENTTAPE_TRAFFIC names a folder with no conversation in it.")
    if different:
        sys.exit("\n\n".join([*different, f"{len(different)} conversations replay to other objects."]))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")
    asyncio.run(main(*sys.argv[1:]))
