"""An LLM's methods that run in replay, because they are expected to hand the call on to one that is served."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator
from contextlib import ExitStack, aclosing
from typing import Any

from llama_index.core.base.llms.base import BaseLLM

from agenttape.adapter import Patches, routing
from agenttape_llamaindex.hooks import Seam, hook_subclasses, in_core

__tracebackhide__ = True

# An LLM's own version of one may go straight to its provider's SDK, which must then find the handler's tape.
_ABOVE = frozenset(
    a + name
    for a in ("", "a")
    for name in (
        *("structured_predict", "stream_structured_predict", "predict", "stream", "predict_and_call"),
        *("chat_with_tools", "stream_chat_with_tools"),
    )
)


def install(patches: Patches) -> None:
    hook_subclasses(patches, BaseLLM, _ABOVE, handed_on, in_core)


def handed_on(seam: Seam, llm: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    def watching() -> ExitStack:
        watch = ExitStack()
        watch.enter_context(routing(f"{type(llm).__name__}.{seam.name}"))
        return watch

    async def awaited() -> Any:
        with watching() as watch:
            return _followed(await seam.function(llm, *args, **kwargs), watch)

    if seam.awaited:
        return awaited()
    with watching() as watch:
        return _followed(seam.function(llm, *args, **kwargs), watch)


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
