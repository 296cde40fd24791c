"""Naming a class, and finding it again without importing anything."""

from __future__ import annotations

import sys


def class_name(cls: type) -> str:
    if cls.__module__ == "builtins":
        return cls.__qualname__
    return f"{cls.__module__}:{cls.__qualname__}"


def find_class(name: str, base: type = object) -> type | None:
    """The class of this name among those already defined, if it derives from `base`."""
    module, _, qualname = name.rpartition(":" if ":" in name else ".")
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
