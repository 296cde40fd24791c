"""Reaching a name on every subclass of a framework's base class, whenever that subclass is defined."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from types import FrameType
from typing import Any

from agenttape.runtime.patches import Patches

Substitute = Callable[[Any, Any, FrameType], Any]
"""Takes an instance, the value of its attribute and the frame that reads it. Returns what that frame gets."""


def each_class(patches: Patches, base: type, visit: Callable[[type], None]) -> None:
    """Calls `visit` once with each subclass of `base` and each of their mixins, now and as more are defined."""
    classes = [base]
    for cls in classes:
        classes += type.__subclasses__(cls)
    existing = {owner: None for cls in classes for owner in cls.__mro__}
    for owner in existing:
        visit(owner)

    # Under a Recorder the hooks stay for good, and a program may define a class for each request.
    later: weakref.WeakSet[type] = weakref.WeakSet()
    own = vars(base).get("__init_subclass__")

    def init_subclass(cls: Any, /, **kwargs: Any) -> None:
        original = own.__get__(None, cls) if own else super(base, cls).__init_subclass__  # type: ignore[arg-type]
        original(**kwargs)
        for owner in cls.__mro__:
            if owner not in existing and owner not in later:
                later.add(owner)
                visit(owner)

    patches.set(base, "__init_subclass__", classmethod(init_subclass))


def each_lookup(patches: Patches, base: type, substitutes: Mapping[str, Sequence[Substitute]]) -> None:
    """Passes these attributes through their substitutes, in order, whenever they are read on an instance.

    That reaches fields, and functions that were set on one instance. It does not reach `super()`, so a method
    that extends another is still one call.
    """
    look_up: Any = base.__getattribute__

    def __getattribute__(instance: Any, name: str) -> Any:
        if name not in substitutes:
            return look_up(instance, name)
        value, reader = look_up(instance, name), sys._getframe(1)
        for substitute in substitutes[name]:
            value = substitute(instance, value, reader)
        return value

    patches.set(base, "__getattribute__", __getattribute__)
