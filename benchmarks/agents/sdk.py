"""A tool loop written by hand on the OpenAI SDK. Its provider call is the client's HTTP transport."""

import functools
import json
from collections.abc import Callable
from typing import Any

import httpx2
import openai

import agenttape
from benchmarks.workload import MODEL, SYSTEM, lookup_order, task

_PARAMETERS = {"type": "object", "properties": {"order_id": {"type": "integer"}}, "required": ["order_id"]}
_TOOLS: Any = [{"type": "function", "function": {"name": "lookup_order", "parameters": _PARAMETERS}}]


@functools.cache
def _client() -> openai.OpenAI:
    return openai.OpenAI(max_retries=0)


def reply(prompt: str, streamed: bool) -> Any:
    create: Any = _client().chat.completions.with_streaming_response.create
    with create(model=MODEL, messages=[{"role": "user", "content": prompt}], stream=streamed) as response:
        return response.headers["content-type"], response.read()


def runner(steps: int, streamed: bool, memory: list[Any] | None) -> Callable[[], str]:
    client, tool = _client(), agenttape.tool(lookup_order)
    if memory:
        replies = (
            httpx2.Response(200, headers={"content-type": kind}, content=body) for kind, body in memory
        )
        transport = httpx2.MockTransport(lambda request: next(replies))
        client = openai.OpenAI(http_client=httpx2.Client(transport=transport))

    def turn(messages: Any) -> tuple[str, str, str]:
        """The text, and the tool call's id and arguments."""
        create: Any = client.chat.completions.create
        reply = create(model=MODEL, messages=messages, tools=_TOOLS, stream=streamed)
        parts = (
            [chunk.choices[0].delta for chunk in reply if chunk.choices]
            if streamed
            else [reply.choices[0].message]
        )
        calls = [call for part in parts for call in part.tool_calls or ()]
        text = "".join(part.content or "" for part in parts)
        return (
            text,
            "".join(call.id or "" for call in calls),
            "".join(call.function.arguments or "" for call in calls),
        )

    def run() -> str:
        messages: list[Any] = [
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": task(steps)},
        ]
        while True:
            text, call_id, arguments = turn(messages)
            if not call_id:
                return text
            call = {
                "id": call_id,
                "type": "function",
                "function": {"name": "lookup_order", "arguments": arguments},
            }
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append(
                {"role": "tool", "tool_call_id": call_id, "content": tool(**json.loads(arguments))}
            )

    return run
