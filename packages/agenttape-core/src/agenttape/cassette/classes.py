"""Naming a class, and finding it again without importing any module but our own."""

from __future__ import annotations

import importlib
import sys

# Cassettes name our own public classes by the modules in which they were released.
_STORED_MODULES = {
    "agenttape.config.faults": "agenttape.tape.faults",
    "agenttape.config.limits": "agenttape.tape.limits",
    "agenttape.engine.fakes.replies": "agenttape.tape.replies",
}
_REAL_MODULES = {stored: real for real, stored in _STORED_MODULES.items()}


def class_name(cls: type) -> str:
    """The name under which a cassette stores a class."""
    if cls.__module__ == "builtins":
        return cls.__qualname__
    return f"{_STORED_MODULES.get(cls.__module__, cls.__module__)}:{cls.__qualname__}"


def find_class(name: str, base: type = object) -> type | None:
    """The class of this name among those already defined, if it derives from `base`."""
    module, _, qualname = name.rpartition(":" if ":" in name else ".")
    if module in _REAL_MODULES:
        module = importlib.import_module(_REAL_MODULES[module]).__name__
    found: object = sys.modules.get(module or "builtins")
    if found is None:
        return _search(name, base) if base is not object else None
    for part in qualname.split("."):
        # Not getattr: a module's __getattr__ may import.
        found = getattr(found, "__dict__", {}).get(part)
    if isinstance(found, type):
        return found if issubclass(found, base) else None
    return _search(name, base)


def _search(name: str, base: type) -> type | None:
    """Finds classes that were defined in a function or made at run time. The newest wins."""
    qualname = name.rpartition(":")[2]
    newest, seen, queue = None, set(), [base]
    for cls in queue:
        children: list[type] = type.__subclasses__(cls)
        for child in children:
            if id(child) not in seen:
                seen.add(id(child))
                queue.append(child)
                if child.__qualname__ == qualname and class_name(child) == name:
                    newest = child
    return newest
