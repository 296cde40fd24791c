"""Hooks on attributes, for code that the user hands to the SDK as a subclass or as a field."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any

from agenttape.adapter import Patches

Substitute = Callable[[Any, str, Any], Any]
"""Given an instance, an attribute's name and its value, returns what the reader gets."""


def intercept(patches: Patches, base: type, names: Container[str], substitute: Substitute) -> None:
    """Hook these attributes on every instance of `base`, whichever subclass or mixin defines them, now or later.

    A lookup through `super()` is not hooked, so a method that extends another is still one call.
    """
    look_up: Any = base.__getattribute__

    def __getattribute__(instance: Any, name: str) -> Any:
        value = look_up(instance, name)
        return substitute(instance, name, value) if name in names else value

    patches.set(base, "__getattribute__", __getattribute__)


def overrides(instance: Any, base: type, name: str) -> bool:
    """Whether an instance has another method of this name than `base` gives it."""
    return name in getattr(instance, "__dict__", ()) or getattr(type(instance), name) is not getattr(
        base, name
    )
