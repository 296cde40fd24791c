"""The Agents SDK's `Runner` on its Chat Completions model."""

import asyncio
import functools
from collections.abc import Callable
from typing import Any

import openai
from agents import Agent, ModelSettings, ModelTracing, OpenAIChatCompletionsModel, Runner, function_tool

from benchmarks.workload import MODEL, SYSTEM, lookup_order, task

_loop = functools.cache(asyncio.new_event_loop)


class Remembering(OpenAIChatCompletionsModel):
    memory: Any = None

    async def get_response(self, *args: Any, **kwargs: Any) -> Any:
        return next(self.memory)

    async def stream_response(self, *args: Any, **kwargs: Any) -> Any:
        for event in next(self.memory):
            yield event


@functools.cache
def _client() -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(max_retries=0)


@functools.cache
def _sync_client() -> openai.OpenAI:
    return openai.OpenAI(max_retries=0)


def reply(prompt: str, streamed: bool) -> Any:
    model = OpenAIChatCompletionsModel(MODEL, _client())
    arguments: Any = (None, prompt, ModelSettings(), [], None, [], ModelTracing.DISABLED)

    async def events() -> Any:
        return [event async for event in model.stream_response(*arguments)]

    return _loop().run_until_complete(events() if streamed else model.get_response(*arguments))


def runner(steps: int, streamed: bool, memory: list[Any] | None) -> Callable[[], str]:
    model: Any = (Remembering if memory else OpenAIChatCompletionsModel)(MODEL, _client())
    model.memory = iter(memory or ())
    return _runner(model, steps, streamed)


def _runner(model: Any, steps: int, streamed: bool) -> Callable[[], str]:
    async def run() -> str:
        agent = Agent(name="support", instructions=SYSTEM, model=model, tools=[function_tool(lookup_order)])
        if not streamed:
            return str((await Runner.run(agent, task(steps), max_turns=steps + 5)).final_output)
        result = Runner.run_streamed(agent, task(steps), max_turns=steps + 5)
        async for _ in result.stream_events():
            pass
        return str(result.final_output)

    return lambda: _loop().run_until_complete(run())


class _WithModelClass:
    """A second floor, which runs the SDK's model class as replay must. Its client is answered from memory."""

    def reply(self, prompt: str, streamed: bool) -> Any:
        create: Any = _sync_client().chat.completions.create
        made = create(model=MODEL, messages=[{"role": "user", "content": prompt}], stream=streamed)
        return list(made) if streamed else made

    def runner(self, steps: int, streamed: bool, memory: list[Any] | None) -> Callable[[], str]:
        replies = iter(memory or ())

        async def chunks() -> Any:
            for chunk in next(replies):
                yield chunk

        async def create(**keywords: Any) -> Any:
            return chunks() if streamed else next(replies)

        client: Any = openai.AsyncOpenAI(max_retries=0)
        client.chat.completions.create = create
        return _runner(OpenAIChatCompletionsModel(MODEL, client), steps, streamed)


WITH_MODEL_CLASS = _WithModelClass()
