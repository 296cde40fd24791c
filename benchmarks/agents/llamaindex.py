"""`FunctionAgent` on LlamaIndex's OpenAI."""

import asyncio
import functools
from collections.abc import Callable
from typing import Any

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.llms.openai import OpenAI

from benchmarks.workload import MODEL, SYSTEM, lookup_order, task

_loop = functools.cache(asyncio.new_event_loop)


class Remembering(OpenAI):
    async def _achat(self, *args: Any, **kwargs: Any) -> Any:
        return next(self.__dict__["memory"])

    async def _astream_chat(self, *args: Any, **kwargs: Any) -> Any:
        async def chunks() -> Any:
            for chunk in next(self.__dict__["memory"]):
                yield chunk

        return chunks()


@functools.cache
def _model() -> OpenAI:
    return OpenAI(model=MODEL, max_retries=0)


def reply(prompt: str, streamed: bool) -> Any:
    messages = [ChatMessage(prompt)]
    if streamed:
        return [chunk.model_copy(deep=True) for chunk in _model()._stream_chat(messages)]
    return _model()._chat(messages)


def runner(steps: int, streamed: bool, memory: list[Any] | None) -> Callable[[], str]:
    model = _model()
    if memory:
        model = Remembering(model=MODEL, max_retries=0)
        model.__dict__["memory"] = iter(memory)

    async def run() -> str:
        agent = FunctionAgent(llm=model, tools=[lookup_order], system_prompt=SYSTEM, streaming=streamed)
        history = ChatMemoryBuffer(token_limit=10**9, tokenizer_fn=str.split)
        return str(await agent.run(task(steps), memory=history, max_iterations=steps + 5))

    return lambda: _loop().run_until_complete(run())
