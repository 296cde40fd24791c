"""A component that hands its calls on to others, such as a fallback over two models.

It is the program's own logic, so it runs in replay, over served calls.
"""

from __future__ import annotations

import contextlib
import warnings
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from agenttape.errors import TapeWarning
from agenttape.runtime import scope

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


@contextlib.contextmanager
def routing(name: str) -> Iterator[None]:
    """Goes around a call that is no event of its own. Warns if no other was made: then it did the work itself."""
    tape = scope.responsible()
    before = tape.calls if tape else 0
    yield
    if tape and tape.calls == before and tape.mode != "passthrough" and not tape.error:
        warnings.warn(
            f"{tape.label}: {name} is expected to hand its calls on, so it runs in replay, but it answered with no "
            "call on the tape. If it does real work of its own, put that in an @agenttape.tool.",
            TapeWarning,
            stacklevel=3,
        )
