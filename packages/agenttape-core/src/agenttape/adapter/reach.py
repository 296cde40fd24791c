"""Finding the objects that a tool's body can get at through its own variables and fields."""

from __future__ import annotations

import inspect
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any

_MOST_OBJECTS = 2000


def reachable(
    roots: Iterable[tuple[str, Any]], is_wanted: Callable[[Any], bool]
) -> Iterator[tuple[str, Any]]:
    """Yields the wanted objects that the named roots lead to, nearest first, each with its path."""
    waiting, seen = deque(roots), set[int]()
    while waiting and len(seen) < _MOST_OBJECTS:
        path, holder = waiting.popleft()
        if id(holder) in seen:
            continue
        seen.add(id(holder))
        if is_wanted(holder):
            yield path, holder
        else:
            waiting += [(f"{path}.{name}", item) for name, item in list(_members(holder).items())]


def _members(holder: Any) -> dict[Any, Any]:
    if isinstance(holder, MethodType):
        return {"self": holder.__self__, "function": holder.__func__}
    if isinstance(holder, FunctionType):
        try:
            variables = inspect.getclosurevars(holder)
        except ValueError:  # One of its variables has no value yet.
            return {}
        return {**variables.globals, **variables.nonlocals}
    if type(holder) is dict:
        return holder
    if isinstance(holder, type) or (isinstance(holder, ModuleType) and _is_installed(holder)):
        return {}
    return getattr(holder, "__dict__", {})


def _is_installed(module: ModuleType) -> bool:
    is_standard = module.__name__.partition(".")[0] in sys.stdlib_module_names
    return is_standard or "site-packages" in (getattr(module, "__file__", None) or "")
