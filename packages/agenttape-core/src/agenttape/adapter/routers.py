"""A component that hands its calls on to others, such as a fallback over two models.

It is the program's own logic, so it runs in replay, over served calls.
"""

from __future__ import annotations

import contextlib
import functools
import warnings
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from agenttape.adapter import context_streams, drivers, kinds
from agenttape.adapter.relay import Relay
from agenttape.errors import TapeWarning
from agenttape.runtime import scope

__tracebackhide__ = True

_decided: dict[int, bool] = {}


def is_router(component: object, holds_others: Callable[[], bool]) -> bool:
    """Decided at a component's first call: one that makes its parts on first use does not make them in replay."""
    key = id(component)
    if key not in _decided:
        _decided[key] = holds_others()
        weakref.finalize(component, _decided.pop, key, None)
    return _decided[key]


def is_made_of(component: object, parts: tuple[type, ...]) -> bool:
    """Whether a component is a router: a field of it holds one of these `parts`, or a list or dict with one."""
    return is_router(component, lambda: any(_is_part(each, parts) for each in _held(component)))


def fields_of(component: object) -> dict[str, Any]:
    """An object's attributes, with a pydantic model's private ones."""
    return {**getattr(component, "__dict__", {}), **(getattr(component, "__pydantic_private__", None) or {})}


def _held(component: object) -> Iterator[object]:
    for field in fields_of(component).values():
        if isinstance(field, dict):
            yield from field.values()
        elif isinstance(field, list | tuple):
            yield from field
        elif field is not component:
            yield field


def _is_part(value: object, parts: tuple[type, ...]) -> bool:
    # Not `isinstance`, which is slow for abstract classes.
    return any(part in type(value).__mro__ for part in parts)


class _Watch:
    """Sees whether a component makes a call on the tape while its own code runs."""

    def __init__(self, name: str) -> None:
        self._name, self._tape, self._has_called = name, scope.responsible(), False

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        before = self._tape.calls if self._tape else 0
        try:
            yield
        finally:
            if self._tape and self._tape.calls != before:
                self._has_called = True

    def check(self) -> None:
        tape = self._tape
        if tape and not self._has_called and tape.mode != "passthrough" and not tape.error:
            warnings.warn(
                f"{tape.label}: {self._name} is expected to hand its calls on, so it runs in replay, but it answered "
                "with no call on the tape. If it does real work of its own, put that in an @agenttape.tool.",
                TapeWarning,
                stacklevel=4,
            )


@contextlib.contextmanager
def routing(name: str) -> Iterator[None]:
    """Goes around a call that is no event of its own. Warns if no other was made: then it did the work itself."""
    watch = _Watch(name)
    with watch.running():
        yield
    watch.check()


def routed(
    method: Callable[..., Any],
    *,
    driver: Callable[..., Any] | None = None,
    unless: Callable[[Any], bool] = lambda component: False,
) -> Callable[..., Any]:
    """Puts `routing` around a method. It is the hook for a model whose client's requests are the events.

    `driver` names the kind of a method that may hide it, as for a `Seam`. `unless` picks the components that are not
    expected to make a call, such as a framework's fake model.
    """
    driver = driver or kinds.driver_for(method)

    def watched(component: Any, /, *args: Any, **kwargs: Any) -> Any:
        real = functools.partial(method, component, *args, **kwargs)
        if scope.responsible() is None or unless(component):
            return real()
        name = f"{type(component).__name__}.{method.__name__}"
        if driver is drivers.aiterate:
            # The reader may run tools between two chunks, and those calls are not the model's.
            watch = _Watch(name)
            return Relay(watch.running).aover(real, watch.check)
        if driver is context_streams.aenter:
            return _entered(name, real)
        if driver is drivers.acall:
            return _awaited(name, real)
        with routing(name):
            return real()

    async def awaited(component: Any, /, *args: Any, **kwargs: Any) -> Any:
        return await watched(component, *args, **kwargs)

    return awaited if driver is drivers.acall else watched


async def _awaited(name: str, real: Callable[[], Any]) -> Any:
    with routing(name):
        return await real()


@contextlib.asynccontextmanager
async def _entered(name: str, real: Callable[[], Any]) -> AsyncIterator[Any]:
    with routing(name):
        async with real() as stream:
            yield stream
