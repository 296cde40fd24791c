"""Whose draw it is: the name of the user's function that made it, or None for a library's."""

from __future__ import annotations

import functools
import os
import sys
import zlib
from collections.abc import Iterable
from pathlib import PurePath
from types import FrameType, ModuleType
from typing import Any

from agenttape._own_io import own_io

# What a module is, when it is not the user's. The user's own are known by name.
_LIBRARY, _RELAY, _MODELS, _PARTIALS = range(4)

_ROLES = {
    # These draw for whoever called them.
    "random": _RELAY,
    "arrow": _RELAY,
    "pendulum": _RELAY,
    "django.utils.timezone": _RELAY,
    # These call a function that was handed to them, which may be `datetime.now` itself.
    "pydantic": _MODELS,
    "langchain_core.prompts.base": _PARTIALS,
}
# These put ids and times into prompts, file names and graph state, so their draws are frozen like the user's.
_PROMPT_WRITERS = (
    "deepagents.",
    "langchain_anthropic.middleware.anthropic_tools.",
    "crewai.utilities.prompts.",
)
_STDLIB = PurePath(os.path.realpath(os.__file__)).parent
_INSTALLED = {"site-packages", "dist-packages", "__pypackages__"}
_OURS = {
    *("agenttape", "agenttape_langchain", "agenttape_llamaindex", "agenttape_openai_agents"),
    *("agenttape_crewai", "agenttape_google_adk", "agenttape_pydantic_ai"),
}
# Python 3.12 gives a comprehension no frame, so none has a name here.
_UNNAMED = {"<locals>", "<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>"}

_known: dict[str | None, str | int] = {}
_surveyed: set[str] = set()
_claimed: frozenset[str] = frozenset()


def claim(packages: Iterable[str]) -> None:
    """From now on these packages are the user's own, wherever they are installed."""
    global _claimed
    if (names := frozenset(f"{name.replace('-', '_')}." for name in packages)) != _claimed:
        _claimed = names
        _known.clear()
        _surveyed.clear()


def survey() -> None:
    """Classifies the loaded modules whose paths must be resolved, so that no later draw reads the disk."""
    for name in sys.modules.copy().keys() - _surveyed:
        _surveyed.add(name)
        module = sys.modules.get(name)
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        if isinstance(file, str) and "site-packages" not in file and not file.startswith(str(_STDLIB)):
            _module(vars(module))


def site_of(frame: FrameType | None) -> str | None:
    """The site of a draw that this frame asked for, as `module:function`."""
    while frame is not None:
        module = _module(frame.f_globals)
        if module == _LIBRARY:
            return None
        if isinstance(module, str):
            code = frame.f_code
            if code.co_name == "__init__" and code.co_filename[:1] == "<" and "self" in frame.f_locals:
                return _class_site(type(frame.f_locals["self"]))  # Written by dataclasses or attrs.
            return _named(module, code.co_qualname)
        if module == _PARTIALS:
            return "prompt:<partial>"
        if module == _MODELS and (model := _model_built_in(frame)):
            return _class_site(model)
        frame = frame.f_back
    return None


def is_the_users(frame: FrameType) -> bool:
    """Whether a frame runs the user's own code, and not a library's."""
    name = f"{frame.f_globals.get('__name__')}."
    return isinstance(_module(frame.f_globals), str) and not name.startswith(_PROMPT_WRITERS)


def given(frame: FrameType | None) -> str | None:
    """A digest of the nearest plain arguments that the user's code was given in this task or thread."""
    while frame is not None and frame.f_globals.get("__name__") != "asyncio.events":
        if isinstance(_module(frame.f_globals), str):
            code, values = frame.f_code, frame.f_locals
            arguments = map(values.get, code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
            if plain := [hex(v) if type(v) is int else v[:200] for v in arguments if type(v) in (str, int)]:  # type: ignore[index]
                return f"{zlib.crc32(ascii(plain).encode()) >> 8:06x}"
        frame = frame.f_back
    return None


def _module(namespace: dict[str, Any]) -> str | int:
    key = namespace.get("__file__") or namespace.get("__name__")
    try:
        return _known[key]
    except KeyError:
        module = _known[key] = _classify(str(namespace.get("__name__", "")), namespace.get("__file__"))
        return module


@own_io()
def _classify(name: str, file: str | None) -> str | int:
    package = name.partition(".")[0]
    file = file or getattr(sys.modules.get(name), "__file__", None)
    if name == "agenttape.runtime.freeze.text_clock":
        return _RELAY
    if package in _OURS:
        return _LIBRARY
    if not file:
        return _LIBRARY if package in sys.stdlib_module_names else name.rpartition(".")[2] or "__main__"
    path = PurePath(file)
    plain = _INSTALLED.intersection(path.parts) or path.is_relative_to(_STDLIB)
    real = path if plain else PurePath(os.path.realpath(file))
    installed = _INSTALLED.intersection(path.parts + real.parts) or real.is_relative_to(_STDLIB)
    if installed and not f"{name}.".startswith((*_claimed, *_PROMPT_WRITERS)):
        return _ROLES.get(name, _ROLES.get(package, _LIBRARY))
    # The file's own name is all that stays the same in any folder, however it is run or imported.
    return path.parent.name if path.stem == "__init__" else path.stem


def _model_built_in(frame: FrameType) -> type | None:
    values = frame.f_locals
    for name in ("self", "cls", "__dataclass_self__", "__pydantic_self__"):
        if name in values:
            owner = values[name] if isinstance(values[name], type) else type(values[name])
            if not owner.__module__.startswith("pydantic."):
                return owner
    return None


def _class_site(owner: type) -> str | None:
    """A `default_factory` draws for its class, whoever makes the instance."""
    home = sys.modules.get(owner.__module__)
    module = _module(vars(home) if home else {"__name__": owner.__module__})
    return _named(module, owner.__qualname__) if isinstance(module, str) else None


@functools.cache
def _named(module: str, qualified: str) -> str:
    return f"{module}:{'.'.join(part for part in qualified.split('.') if part not in _UNNAMED) or '<module>'}"
