"""Choosing the driver that fits a function, and wrapping the function in it."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any

from agenttape.adapter import context_streams, drivers
from agenttape.engine.call import Call

Function = Callable[..., Any]

__tracebackhide__ = True

DRIVER = "_agenttape_driver"
"""The attribute by which a function that only forwards to another says which driver fits."""


RERUN = "_agenttape_rerun"
"""The attribute that `@agenttape.tool(rerun=True)` sets."""


def asks_rerun(function: object) -> bool:
    """Whether a function has `@agenttape.tool(rerun=True)`. A framework's tool that wraps it is rerun too."""
    return getattr(function, RERUN, False) is True


def driver_for(function: Function, *, managers: bool = True) -> Function:
    """The driver for this kind of function. Without `managers`, a `@contextmanager` counts as a plain one."""
    if driver := getattr(function, "__dict__", {}).get(DRIVER):
        return driver  # type: ignore[no-any-return]
    routine = inspect.isroutine(function) or isinstance(function, functools.partial)
    target = function if routine else type(function).__call__
    code = getattr(target, "__code__", None)
    if managers and code and code.co_filename == contextlib.contextmanager.__code__.co_filename:
        inner = inspect.unwrap(target)
        if inspect.isasyncgenfunction(inner):
            return context_streams.aenter
        if inspect.isgeneratorfunction(inner):
            return context_streams.enter
    if inspect.isasyncgenfunction(target):
        return drivers.aiterate
    if inspect.isgeneratorfunction(target):
        return drivers.iterate
    return drivers.acall if inspect.iscoroutinefunction(target) else drivers.call


def driven(function: Function, describe: Callable[[Any, Any], Call | None], driver: Function) -> Function:
    """A function of the same kind whose calls go through the driver. `describe` takes `args` and `kwargs`."""

    def plain(*args: Any, **kwargs: Any) -> Any:
        return driver(lambda: describe(args, kwargs), lambda: function(*args, **kwargs))

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await driver(lambda: describe(args, kwargs), lambda: function(*args, **kwargs))

    def streamed(wrapped: Any, instance: Any, args: Any, kwargs: Any) -> Any:
        return plain(*args, **kwargs) if instance is None else plain(instance, *args, **kwargs)

    if driver not in (drivers.iterate, drivers.aiterate):
        return functools.wraps(function)(awaited if driver is drivers.acall else plain)
    import wrapt

    # Still a generator function to `inspect`, but the stream knows its tape from the call on, not the first pull.
    wrapper: Any = wrapt.FunctionWrapper(function, streamed)
    return wrapper  # type: ignore[no-any-return]
