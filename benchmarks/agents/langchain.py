"""`create_agent` on ChatOpenAI."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI

from benchmarks.workload import MODEL, SYSTEM, lookup_order, task


class Remembering(ChatOpenAI):
    memory: Any = None

    def _generate(self, *args: Any, **kwargs: Any) -> Any:
        return next(self.memory)

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[Any]:
        yield from next(self.memory)


@functools.cache
def _model() -> ChatOpenAI:
    return ChatOpenAI(model=MODEL, max_retries=0)


def reply(prompt: str, streamed: bool) -> Any:
    messages: list[Any] = [HumanMessage(prompt)]
    return list(_model()._stream(messages)) if streamed else _model()._generate(messages)


def runner(steps: int, streamed: bool, memory: list[Any] | None) -> Callable[[], str]:
    model = Remembering(model=MODEL, max_retries=0, memory=iter(memory)) if memory else _model()

    def run() -> str:
        agent = create_agent(model, [lookup_order], system_prompt=SYSTEM)
        state: Any = {"messages": [("user", task(steps))]}
        config: Any = {"recursion_limit": 3 * steps + 10}
        if streamed:
            for mode, part in agent.stream(state, config, stream_mode=["messages", "values"]):
                state = part if mode == "values" else state
        else:
            state = agent.invoke(state, config)
        return str(state["messages"][-1].content)

    return run
