"""Naming a class, and finding it again without importing a module on a cassette's word."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from agenttape.cassette import variables
from agenttape.cassette.instances import own_dict

# Cassettes name our own public classes by the modules in which they were released.
_STORED_MODULES = {
    "agenttape.config.faults": "agenttape.tape.faults",
    "agenttape.config.limits": "agenttape.tape.limits",
    "agenttape.engine.fakes.replies": "agenttape.tape.replies",
}
_REAL_MODULES = {stored: real for real, stored in _STORED_MODULES.items()}
# A tool often imports one of these in its body, which does not run in replay.
_IMPORTED_ON_USE = frozenset({"collections", "http", "numpy", "os", "subprocess", "time", "urllib.parse"})
_qualname = vars(type)["__qualname__"].__get__


class StandIn:
    """The first base of each class that we make. It keeps the other bases' subclass hooks from running."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        pass


def class_name(cls: type) -> str:
    """The name under which a cassette stores a class."""
    if cls.__module__ == "builtins":
        return cls.__qualname__
    return f"{_STORED_MODULES.get(cls.__module__, cls.__module__)}:{cls.__qualname__}"


def find_classes(
    name: str, base: type = object, fits: Callable[[type], bool] = lambda _: True, variable: str | None = None
) -> list[type]:
    """The classes that a name may mean, oldest first. There are several only if nothing tells them apart.

    A class is preferred if it `fits` what was stored, and then if the program holds it in `variable`.
    """
    exported = _exported(name)
    if exported is not None and not issubclass(exported, base):
        return []
    if exported is not None and variable is None and fits(exported):
        return [exported]
    found = _search(name, base)
    if exported is not None and exported not in found:
        found.append(exported)
    found = [cls for cls in found if fits(cls)] or (found if exported is None else [exported])
    if len(found) > 1 and variable != "":
        wanted = variable or name.rpartition(":")[2].rpartition(".")[2]
        for held_in, cls in variables.holding(found):
            if held_in == wanted:
                return [cls]
    return found


def variable_of(cls: type) -> str | None:
    """The variable that tells a class from others of its name: None if it needs none, "" if none holds it."""
    name = class_name(cls)
    if _exported(name) is cls or issubclass(cls, StandIn):
        return None
    if not any(other is not cls for other in _search(name, _root(cls))):
        return None
    names = [held_in for held_in, _ in variables.holding([cls])]
    if cls.__name__ in names and _exported(name) is None:
        return None
    return names[0] if names else ""


def why_missing(name: str) -> str:
    """Says why no class has a name, and what to do."""
    if "<locals>" in name or "[" in name:
        return (
            f"the class {name} is made at run time, and does not exist yet: "
            "make it before the call, outside the tool's body, which does not run in replay"
        )
    return f"the class {name} is not imported, and a cassette imports nothing: import it first"


def is_made_at_run_time(name: str) -> bool:
    """Whether a name's module is imported, and yet has no such class."""
    return name.rpartition(":")[0] in sys.modules and _exported(name) is None


def _root(cls: type) -> type:
    return BaseException if issubclass(cls, BaseException) else object


def _exported(name: str) -> type | None:
    module, _, qualname = name.rpartition(":" if ":" in name else ".")
    if module in _REAL_MODULES or module in _IMPORTED_ON_USE:
        module = importlib.import_module(_REAL_MODULES.get(module, module)).__name__
    found: Any = sys.modules.get(module or "builtins")
    for part in qualname.split("."):
        # Not getattr or isinstance: a lazy module or a proxy answers those with code of its own.
        if not issubclass(type(found), ModuleType | type):
            return None
        found = (own_dict(found) or {}).get(part)
    return found if issubclass(type(found), type) else None


def _search(name: str, base: type) -> list[type]:
    """Finds classes that were defined in a function or made at run time."""
    if base is object and (name.rpartition(":")[0] or "builtins") not in sys.modules:
        return []
    qualname = name.rpartition(":")[2]
    found, seen, queue = [], {id(StandIn)}, [base]
    for cls in queue:
        children: list[type] = type.__subclasses__(cls)
        for child in children:
            if id(child) not in seen:
                seen.add(id(child))
                queue.append(child)
                if _qualname(child) == qualname and class_name(child) == name:
                    found.append(child)
    return [cls for cls in found if not issubclass(cls, StandIn)]
