"""Telling the SDK's own methods from those that a program has put in their place."""

from typing import Any


def overrides(instance: Any, base: type, name: str) -> bool:
    """Whether an instance has another method of this name than `base` gives it."""
    return name in getattr(instance, "__dict__", ()) or getattr(type(instance), name) is not getattr(
        base, name
    )
