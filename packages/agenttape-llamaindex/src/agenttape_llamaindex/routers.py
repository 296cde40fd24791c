"""An LLM's methods that run in replay, because they are expected to hand the call on to one that is served."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator
from contextlib import ExitStack, aclosing
from typing import Any

from agenttape.adapter import Needs, Seams, routing
from agenttape_llamaindex.hooks import HookedMethod, beneath_callbacks, in_core, with_async
from agenttape_llamaindex.model_types import AnyLLM

__tracebackhide__ = True

# An LLM's own version of one may go straight to its provider's SDK, which must then find the handler's tape.
_PREDICT = with_async(
    "structured_predict", "stream_structured_predict", "predict", "stream", "predict_and_call"
)
_WITH_TOOLS = with_async("chat_with_tools", "stream_chat_with_tools")


def call_router(method: HookedMethod, llm: AnyLLM, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    def watching() -> ExitStack:
        watch = ExitStack()
        watch.enter_context(routing(f"{type(llm).__name__}.{method.name}"))
        return watch

    async def awaited() -> Any:
        with watching() as watch:
            return _followed(await method.function(llm, *args, **kwargs), watch)

    if method.awaited:
        return awaited()
    with watching() as watch:
        return _followed(method.function(llm, *args, **kwargs), watch)


def _followed(result: Any, watch: ExitStack) -> Any:
    """A stream takes the watch with it, since it makes its call at its first pull."""
    if isinstance(result, Generator):
        return _stream(result, watch.pop_all())
    return _astream(result, watch.pop_all()) if isinstance(result, AsyncGenerator) else result


def _stream(chunks: Generator[Any, Any, Any], watch: ExitStack) -> Generator[Any, Any, Any]:
    with watch:
        return (yield from chunks)


async def _astream(chunks: AsyncGenerator[Any, Any], watch: ExitStack) -> AsyncGenerator[Any, Any]:
    with watch:
        async with aclosing(chunks):
            async for chunk in chunks:
                yield chunk


SEAMS = Seams(
    (Needs(f"llama_index.core.llms.llm:LLM.{name}") for name in _PREDICT),
    (Needs(f"llama_index.core.llms.function_calling:FunctionCallingLLM.{name}") for name in _WITH_TOOLS),
    beneath_callbacks(
        "llama_index.core.base.llms.base:BaseLLM", (), call_router, in_core, also=_PREDICT + _WITH_TOOLS
    ),
)
