"""Catching methods as they are looked up on an instance.

One hook on a base class covers every subclass and mixin, whenever it was defined or built. A `super()` call
does not pass through it, so an inherited method is still one call.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Collection, Mapping
from types import FrameType, MethodType
from typing import Any

Function = Callable[..., Any]
Catch = Callable[[Any, Any, FrameType], Any]
"""Given an instance, its attribute and the frame that looked it up: what that frame gets."""

outermost: dict[str, Catch] = {}
"""Applied last, on every hooked class. Filled while a callback handler is open."""


def hook(catches: Mapping[str, Catch], also: Collection[str]) -> Function:
    """A `__getattribute__` that applies `catches`, and `outermost` for the names in `also`."""
    get, watched = object.__getattribute__, frozenset((*catches, *also))

    def __getattribute__(self: Any, name: str) -> Any:
        if name not in watched:
            return get(self, name)
        value = get(self, name)
        if name in catches:
            value = catches[name](self, value, sys._getframe(1))
        if name in also and (catch := outermost.get(name)):
            value = catch(self, value, sys._getframe(1))
        return value

    return __getattribute__


def method(make: Callable[[Function], Function]) -> Catch:
    """Catches a method with `make(function)`. LangChain reads its signature to decide what to pass."""

    def catch(instance: Any, value: Any, caller: FrameType) -> Any:
        if type(value) is MethodType and value.__self__ is instance:
            return MethodType(_wrapped(make, value.__func__), instance)
        if not callable(value):
            return value
        # A static method, or a function that was set on the instance.
        wrapper = make(lambda _, /, *args, **kwargs: value(*args, **kwargs))
        return functools.wraps(value)(lambda *args, **kwargs: wrapper(instance, *args, **kwargs))

    return catch


@functools.lru_cache(maxsize=1024)
def _wrapped(make: Callable[[Function], Function], function: Function) -> Function:
    return functools.wraps(function)(make(function))
