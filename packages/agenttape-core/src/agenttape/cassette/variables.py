"""Finds the program's variables that hold a class, which is all that tells some classes of one name apart."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from types import FrameType, ModuleType
from typing import Any

from agenttape.cassette.instances import own_dict


def holding(classes: list[type]) -> Iterator[tuple[str, type]]:
    """Yields each variable that holds one of the classes, such as `Missing` or `api.Error`, nearest first."""
    wanted = {id(cls) for cls in classes}
    scopes = list(_scopes())
    for scope in scopes:
        for name, value in scope:
            if id(value) in wanted:
                yield name, value
    for scope in scopes:
        for name, holder in scope:
            for attribute, value in _members(holder):
                if id(value) in wanted and isinstance(attribute, str):
                    yield f"{name}.{attribute}", value


def _members(holder: Any) -> list[tuple[Any, Any]]:
    if type(holder) is dict:
        return list(holder.items())
    if type(holder) in (list, tuple):
        return [(str(index), item) for index, item in enumerate(holder[:20])]
    if type(holder) is ModuleType and holder.__name__ in sys.stdlib_module_names:
        return []
    return list((own_dict(holder) or {}).items())


def _scopes() -> Iterator[list[tuple[str, Any]]]:
    """Yields the variables of each running function and of its module, this thread's first."""
    seen: set[int] = set()
    for top in (sys._getframe(), *sys._current_frames().values()):
        frame: FrameType | None = top
        while frame is not None and id(frame) not in seen:
            seen.add(id(frame))
            if not str(frame.f_globals.get("__name__")).startswith(("agenttape", "_pytest", "pluggy")):
                yield _named(frame.f_locals)
                if id(frame.f_globals) not in seen:
                    seen.add(id(frame.f_globals))
                    yield _named(frame.f_globals)
            frame = frame.f_back


def _named(scope: Any) -> list[tuple[str, Any]]:
    # pytest's rewritten asserts leave variables such as "@py_assert1".
    return [(name, value) for name, value in list(scope.items()) if str(name).isidentifier()]
