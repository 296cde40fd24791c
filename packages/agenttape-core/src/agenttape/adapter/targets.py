"""Finding what a name such as `package.module:Class.method` stands for in the installed framework."""

from __future__ import annotations

import functools
import importlib
import inspect
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from agenttape.errors import UsageError


class Missing(Exception):
    """The installed framework lacks a declared name."""


class Target(NamedTuple):
    """A module, and the attributes that lead from it to one name."""

    module: str
    path: tuple[str, ...]

    @classmethod
    @functools.cache
    def parse(cls, text: str) -> Target:
        module, _, path = text.partition(":")
        target = cls(module, tuple(path.split(".")))
        if not all(part.isidentifier() for part in (*module.split("."), *target.path)):
            raise UsageError(f'a seam is named as "package.module:Class.method", not as {text!r}')
        return target

    @property
    def name(self) -> str:
        return self.path[-1]

    def owner(self) -> Any:
        """The module, class or function that has the name. Raises `Missing` if there is none."""
        try:
            found: Any = sys.modules.get(self.module) or importlib.import_module(self.module)
        except ImportError as error:
            raise Missing(f"{self} is missing ({error})") from error
        for part in self.path[:-1]:
            found = getattr(found, part, None)
        if found is None or not _has(found, self.name):
            raise Missing(f"{self} is missing")
        return found

    def module_exists(self) -> bool:
        """Whether the module could be imported. Nothing is imported to find out."""
        name, folders = "", None
        for part in self.module.split("."):
            name = f"{name}.{part}" if name else part
            if (module := sys.modules.get(name)) is not None:
                folders = list(getattr(module, "__path__", ()))
            elif name in sys.modules or (spec := _spec(part, folders)) is None:
                return False
            else:
                folders = list(spec.submodule_search_locations or ())
        return True

    def __str__(self) -> str:
        return ".".join((self.module, *self.path))


def _spec(name: str, folders: list[str] | None) -> Any:
    if folders is not None:
        return _spec_in(name, tuple(folders))
    return _top_spec(name, tuple(sys.path))


@functools.lru_cache(maxsize=256)
def _top_spec(name: str, search_path: tuple[str, ...]) -> Any:
    from importlib.util import find_spec

    return find_spec(name)


@functools.cache
def _spec_in(name: str, folders: tuple[str, ...]) -> Any:
    """Every tape checks the same modules, and an installed package does not change meanwhile."""
    return PathFinder.find_spec(name, folders)


def _has(owner: Any, name: str) -> bool:
    """An attribute or field; or, for what only instances get, a name that the owner's own code uses."""
    if hasattr(owner, name):
        return True
    if isinstance(owner, ModuleType):
        return False
    if not isinstance(owner, type):
        return _mentions(owner, name)
    if any(name in (getattr(owner, table, None) or ()) for table in _FIELD_TABLES):
        return True
    constructors = (vars(base).get(method) for base in owner.__mro__ for method in _CONSTRUCTORS)
    return any(_mentions(constructor, name) for constructor in constructors if constructor)


_FIELD_TABLES = ("__dataclass_fields__", "__pydantic_fields__", "__private_attributes__")
_CONSTRUCTORS = ("__init__", "__post_init__", "model_post_init")


def _mentions(function: Any, name: str) -> bool:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code is not None and _code_mentions(code, name)


@functools.lru_cache(maxsize=1024)
def _code_mentions(code: CodeType, name: str) -> bool:
    return name in _words(code)


def _words(code: CodeType) -> Iterator[object]:
    yield from (*code.co_names, *code.co_varnames, *code.co_freevars)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _words(constant)
        elif isinstance(constant, tuple):  # The keywords of a call.
            yield from constant
        else:
            yield constant
