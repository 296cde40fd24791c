"""Passing a stream on, with each pull on it made inside a scope that the reader's own code stays out of."""

from __future__ import annotations

import sys
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

__tracebackhide__ = True


class Relay:
    """As `yield from` does, it forwards `send`, `throw` and `close`. Subclasses watch what goes by."""

    def __init__(self, around: Callable[[], AbstractContextManager[Any]] = nullcontext) -> None:
        self.around = around

    def passing(self, chunk: Any) -> bool:
        """Whether the reader is to get this chunk."""
        return True

    def sending(self) -> None:
        """The reader sends a value in."""

    def leaving(self) -> None:
        """The reader closes the stream, or throws an error into it."""

    @contextmanager
    def closing(self) -> Iterator[None]:
        """Goes around the closing of the stream, which its reader has asked for."""
        self.leaving()
        yield

    def over(self, stream: Iterable[Any]) -> Generator[Any, Any, Any]:
        with self.around():
            chunks: Any = iter(stream)
        method, arguments = "__next__", tuple[Any, ...]()
        while True:
            with self.around():
                try:
                    chunk = getattr(chunks, method)(*arguments)
                except StopIteration as stop:
                    return stop.value
            try:
                sent = (yield chunk) if self.passing(chunk) else None
                method, arguments = self._next("__next__", "send", sent)
            except BaseException as error:
                if isinstance(error, GeneratorExit) or not hasattr(chunks, "throw"):
                    with self.closing():
                        if hasattr(chunks, "close"):
                            with self.around():
                                chunks.close()
                    raise
                self.leaving()
                method, arguments = "throw", (error,)

    async def aover(
        self, open_stream: Callable[[], Any], done: Callable[[], Any] = tuple
    ) -> AsyncGenerator[Any, Any]:
        """`open_stream` gives the stream, or an awaitable of it. `done` is called at its natural end."""
        with self.around():
            stream = open_stream()
            chunks: Any = aiter(stream if isinstance(stream, AsyncIterable) else await stream)
        method, arguments, first = "__anext__", tuple[Any, ...](), True
        while True:
            with self.around():
                try:
                    chunk = await (self.first_pull(chunks) if first else getattr(chunks, method)(*arguments))
                except StopAsyncIteration:
                    break
            first = False
            try:
                sent = (yield chunk) if self.passing(chunk) else None
                method, arguments = self._next("__anext__", "asend", sent)
            except BaseException as error:
                if isinstance(error, GeneratorExit) or not hasattr(chunks, "athrow"):
                    with self.closing():
                        if hasattr(chunks, "aclose"):
                            with self.around():
                                await chunks.aclose()
                    raise
                self.leaving()
                method, arguments = "athrow", (error,)
        done()

    @staticmethod
    def first_pull(chunks: Any) -> Awaitable[Any]:
        """Begins an async stream that only the calling generator will close.

        A loop that shuts down closes all the generators that it knows at once. If it knew both, the two attempts
        to close the inner one would collide.
        """
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda generator: None)
        try:
            pull: Awaitable[Any] = chunks.__anext__()
        finally:
            sys.set_asyncgen_hooks(*hooks)
        return pull

    def _next(self, pull: str, send: str, sent: Any) -> tuple[str, tuple[Any, ...]]:
        if sent is None:
            return pull, ()
        self.sending()
        return send, (sent,)
