"""What `use_cassette` and `use_script` return: a `with` block, an `async with` block, or a decorator."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from types import TracebackType
from typing import Any, TypeVar, cast

from agenttape.adapter import drivers
from agenttape.adapter.kinds import driver_for
from agenttape.adapter.relay import Relay
from agenttape.adapter.session import Session
from agenttape.errors import UsageError
from agenttape.runtime.scope import Entered
from agenttape.tape import Tape

F = TypeVar("F", bound=Callable[..., Any])

__tracebackhide__ = True


class TapeContext:
    """Opens a fresh tape for each block, and for each call of a decorated function."""

    def __init__(self, open_session: Callable[[], Session]) -> None:
        self._open_session = open_session
        self._open: tuple[Session, Entered] | None = None

    def __enter__(self) -> Tape:
        if self._open:
            raise UsageError("this tape is open already: call use_cassette once for each block")
        session = self._open_session()
        self._open = (session, session.entered())
        self._open[1].__enter__()
        return session.tape

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        assert self._open
        (session, entered), self._open = self._open, None
        entered.__exit__()
        session.end(error)

    async def __aenter__(self) -> Tape:
        return self.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, traceback)

    def __call__(self, function: F) -> F:
        if inspect.isclass(function) or not callable(function):
            raise UsageError(f"a tape decorates a function, not {function!r}")
        fresh = functools.partial(TapeContext, self._open_session)

        def plain(*args: Any, **kwargs: Any) -> Any:
            with fresh():
                return function(*args, **kwargs)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            with fresh():
                return await function(*args, **kwargs)

        # Between two pulls the reader may be in another tape, so a generator enters its own only for each.
        def generator(*args: Any, **kwargs: Any) -> Any:
            with _ending(self._open_session()) as session:
                return (yield from Relay(session.entered).over(function(*args, **kwargs)))

        async def async_generator(*args: Any, **kwargs: Any) -> Any:
            with _ending(self._open_session()) as session:
                async with aclosing(Relay(session.entered).aover(lambda: function(*args, **kwargs))) as items:
                    async for item in items:
                        yield item

        wrappers: dict[object, Callable[..., Any]] = {
            drivers.call: plain,
            drivers.acall: awaited,
            drivers.iterate: generator,
            drivers.aiterate: async_generator,
        }
        return cast("F", functools.wraps(function)(wrappers[driver_for(function, managers=False)]))


@contextmanager
def _ending(session: Session) -> Iterator[Session]:
    try:
        yield session
    except BaseException as error:
        session.end(error)
        raise
    session.end(None)
