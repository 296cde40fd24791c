"""The plain OpenAI and Anthropic SDKs."""

import anthropic
import openai
from pydantic import BaseModel

from tests.compat.world import KEY, outcome
from tests.support.server import Calls, Dropped, Status

QUESTION = [{"role": "user", "content": "Where is order 17?"}]
LOOKUP = Calls(("lookup", {"order_id": 17}), text="Looking.")
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "integer"}}}
USAGE = {"input_tokens": 11, "output_tokens": 7}


class Order(BaseModel):
    order_id: int


def _openai(server, cls=openai.OpenAI):
    return cls(base_url=server.url, api_key=KEY, max_retries=0)


def _anthropic(server, cls=anthropic.Anthropic):
    return cls(base_url=server.root, api_key=KEY, max_retries=0)


def run_chat(world):
    world.provider.replies(LOOKUP, "It shipped.", LOOKUP, '{"order_id": 17}')
    asked = {"model": "gpt-test", "tools": [{"type": "function", "function": {"name": "lookup"}}]}
    with _openai(world.provider) as client:
        chat = client.chat.completions
        first = chat.create(messages=QUESTION, temperature=0, **asked)
        message = first.choices[0].message
        result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "Shipped."}
        second = chat.create(messages=[*QUESTION, message, result], temperature=0, **asked)
        chunks = list(
            chat.create(messages=QUESTION, stream=True, stream_options={"include_usage": True}, **asked)
        )
        parsed = chat.parse(model="gpt-test", messages=QUESTION, response_format=Order)
    return [first, second, chunks, parsed.choices[0].message.parsed]


def run_responses(world):
    world.provider.replies(LOOKUP, "It shipped.")
    asked = {"model": "gpt-test", "tools": [{"type": "function", "name": "lookup", "parameters": SCHEMA}]}
    with _openai(world.provider) as client:
        first = client.responses.create(input=QUESTION, instructions="Be brief.", **asked)
        result = {"type": "function_call_output", "call_id": first.output[-1].call_id, "output": "Shipped."}
        return [
            first,
            list(client.responses.create(input=[*QUESTION, *first.output, result], stream=True, **asked)),
        ]


def run_embeddings(world):
    world.site.say(vectors=[[0.5, -0.25], [1.0, 0.125]], usage={"input_tokens": 4})
    world.site.say(vectors=[[0.1, 0.2]], model="embed-2")
    with _openai(world.site) as client:
        return [
            client.embeddings.create(model="embed", input=["one", "two"]),
            client.embeddings.create(model="embed", input="three", encoding_format="float", dimensions=2),
        ]


def run_messages(world):
    world.provider.replies(LOOKUP, "It shipped.", LOOKUP)
    asked = {"model": "claude-test", "max_tokens": 50, "tools": [{"name": "lookup", "input_schema": SCHEMA}]}
    with _anthropic(world.provider) as client:
        first = client.messages.create(messages=QUESTION, system="Be brief.", **asked)
        result = {"type": "tool_result", "tool_use_id": first.content[-1].id, "content": "Shipped."}
        history = [
            *QUESTION,
            {"role": "assistant", "content": first.content},
            {"role": "user", "content": [result]},
        ]
        events = list(client.messages.create(messages=history, system="Be brief.", stream=True, **asked))
        with client.messages.stream(messages=QUESTION, **asked) as stream:
            return [first, events, stream.get_final_message()]


async def run_async_clients(world):
    for _ in range(4):
        world.site.say(content="It shipped.", usage=USAGE)
    asked = {"model": "test", "messages": QUESTION, "max_tokens": 50}
    seen = []
    async with (
        _openai(world.site, openai.AsyncOpenAI) as first,
        _anthropic(world.site, anthropic.AsyncAnthropic) as second,
    ):
        for create in (first.chat.completions.create, second.messages.create):
            seen.append(await create(**asked))
            seen.append([event async for event in await create(stream=True, **asked)])
    return seen


def run_azure_chat(world):
    world.provider.replies("It shipped.", "On Monday.")
    options = {"api_key": KEY, "api_version": "2024-10-21", "azure_deployment": "shop", "max_retries": 0}
    with openai.AzureOpenAI(azure_endpoint=world.provider.root, **options) as client:
        create = client.chat.completions.create
        return [
            create(model="gpt-test", messages=QUESTION),
            list(create(model="gpt-test", messages=QUESTION, stream=True)),
        ]


def run_errors(world):
    world.provider.replies(Status(429, "Slow down.", {"retry-after": "2"}), Status(529, "Busy."))
    world.provider.replies(Dropped("Cut short here."), "Left early by its reader.")
    asked = {"model": "test", "messages": QUESTION, "max_tokens": 50}
    with _openai(world.provider) as first, _anthropic(world.provider) as second:
        create = first.chat.completions.create
        seen = [outcome(create, **asked), outcome(second.messages.create, **asked)]
        seen.append(seen[0].response.headers["retry-after"])
        seen.append(outcome(seen.extend, create(stream=True, **asked)))
        with create(stream=True, **asked) as stream:
            seen += [next(stream), next(stream)]
    return seen


def run_raw_response(world):
    world.provider.replies("It shipped.")
    with _openai(world.provider) as client:
        raw = client.chat.completions.with_raw_response.create(model="gpt-test", messages=QUESTION)
        return [raw.status_code, raw.headers["x-request-id"], raw.parse()]


def run_unusual_embeddings(world):
    item = {"object": "vector", "embedding": [0.5, 0.25]}
    world.site.send({"object": "list", "data": [item], "model": "embed", "provider": "Shop"})
    world.site.say(vectors=[[0.75, 0.0]])
    with _openai(world.site) as client:
        return [
            client.embeddings.create(model="embed", input="one", encoding_format="base64"),
            client.embeddings.create(model="embed", input="two", encoding_format="base64"),
        ]
