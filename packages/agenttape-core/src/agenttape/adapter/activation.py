"""Finding adapters, waking each when its framework is imported, and undoing it all after the last tape."""

from __future__ import annotations

import functools
import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

from agenttape.errors import TapeError, TapeWarning
from agenttape.runtime import guard, hints, propagation, scope, timeouts, workers
from agenttape.runtime.freeze import hooks as freeze_hooks
from agenttape.runtime.patches import Patches, same_objects

Install = Callable[[Patches], None]

# Without its adapter, a framework's model calls are still caught at the SDK, but its tools would run.
_FRAMEWORKS = {
    "langchain_core": "agenttape-langchain",
    "llama_index.core": "agenttape-llamaindex",
    "agents.run": "agenttape-openai-agents",
    "pydantic_ai": "agenttape-pydantic-ai",
    "crewai": "agenttape-crewai",
    "google.adk": "agenttape-google-adk",
}

_lock = threading.RLock()
_holders = 0
_recorders = 0
"""How many of the holders are Recorders."""
_failure: TapeError | None = None
"""Why an adapter could not be woken while only Recorders held the hooks."""
_installed: list[Patches] = []
_patches: dict[tuple[str, int], tuple[Install, Patches]] = {}
_waiting: dict[str, list[Callable[[], None]]] = {}
_hooked: set[str] = set()
_registered: list[tuple[str, Install]] = []
_without_adapter: list[str] = []

may_stay = False
"""Whether the hooks stay in when the last tape closes. The pytest plugin sets it between taped tests."""
_as_installed: list[object] | None = None
"""The `_state` of hooks that may stay, when they went in."""
_is_idle = False
"""Whether the hooks have stayed, and no tape has opened since."""
_covered: list[Callable[[], object]] = []
"""Each takes out one hook that stayed, and that a pytest plugin then patched over."""


@functools.cache
def _entry_points() -> list[Any]:
    from importlib import metadata

    return list(metadata.entry_points(group="agenttape.adapters"))


def register(module: str, install: Install) -> None:
    """Add an adapter that has no entry point. `install` runs in each tape, once `module` is imported."""
    with _lock:
        if (module, install) not in _registered:
            _registered.append((module, install))
            if _installed:
                _add(module, install)


def acquire(*, passive: bool = False) -> None:
    """Puts the hooks in, if they are not. For a `passive` holder, an adapter that fails is logged and left out."""
    global _holders, _recorders, _as_installed, _is_idle
    with _lock:
        if _failure and not passive:
            raise _failure
        if _is_idle and not _is_as_installed():
            _undo()
        _is_idle = False
        _holders += 1
        _recorders += passive
        if _installed:
            return
        try:
            for part in (propagation, timeouts, guard, hints):
                _add("agenttape", part.install)
            for point in _entry_points():
                _add(point.name, _loaded_late(point))
            for module, install in _registered:
                _add(module, install)
            covered = {_framework_of(point.name) for point in _entry_points()}
            covered.update(_framework_of(module) for module, _ in _registered)
            _without_adapter[:] = [module for module in _FRAMEWORKS if _framework_of(module) not in covered]
            for module in _without_adapter:
                _when_imported(module, functools.partial(_warn_of, module, _FRAMEWORKS[module]))
            _as_installed = _state() if may_stay else None
        except BaseException:
            _holders -= 1
            _recorders -= passive
            _undo()
            raise


@functools.cache
def _framework_of(module: str) -> str:
    """A module's top-level package. `google` is only a namespace, which several libraries share."""
    parts = module.split(".")
    return ".".join(parts[: 2 if parts[0] == "google" else 1])


def release(*, passive: bool = False) -> None:
    global _holders, _recorders, _is_idle
    with _lock:
        _holders -= 1
        _recorders -= passive
        if _holders or workers.any_alive():
            return
        if not (may_stay and _as_installed):
            _undo()
            return
        _is_idle = True
        freeze_hooks.stop()
        for patches in _installed:
            patches.reset()


def remove_idle() -> None:
    """Takes out the hooks that have stayed, since code that belongs to no tape is about to run."""
    global may_stay
    with _lock:
        may_stay = False
        if _is_idle:
            _undo()


def remove_restored() -> None:
    """Takes out the hooks that a pytest plugin has put back after a test, or the next tape would hook them again."""
    with _lock:
        if _covered and _is_idle and not _is_as_installed():
            _undo()
        for take_out in () if _installed else _covered:
            take_out()
        _covered.clear()


def _state() -> list[object] | None:
    """All that the hooks depend on, or None if each tape has to put them in anew."""
    if _failure or not sys.modules.keys().isdisjoint(_without_adapter):
        return None  # Each tape is to be told.
    found: list[object] = [*_installed, *_waiting]
    for patches in _installed:
        if (state := patches.state()) is None:
            return None
        found += state
    return found


def _is_as_installed() -> bool:
    """Whether putting the hooks in anew would change nothing: no patch, import or subclass has come between."""
    return same_objects(_state() or (), _as_installed or ())


def _is_only_for_recorders() -> bool:
    return 0 < _recorders == _holders


def _undo() -> None:
    global _failure, _as_installed, _is_idle
    was_idle = _is_idle
    _failure, _as_installed, _is_idle = None, None, False
    _waiting.clear()
    freeze_hooks.stop()
    covered = []
    while _installed:
        covered += _installed.pop().undo()
    if was_idle:
        _covered[:0] = covered


def _patches_of(module: str, install: Install) -> Patches:
    """An adapter keeps one `Patches` through all tapes, since hooks that are used again refer to it."""
    key = (module, id(install))
    if key not in _patches:
        _patches[key] = (install, Patches(module, _when_loaded))
    return _patches[key][1]


@functools.cache
def _loaded_late(point: Any) -> Install:
    return lambda patches: point.load()(patches)


def _add(module: str, install: Install) -> None:
    patches = _patches_of(module, install)
    _installed.append(patches)

    def wake() -> None:
        try:
            install(patches)
        except (ImportError, AttributeError) as error:
            raise patches.unsupported(str(error)) from error

    _when_imported(module, wake)


def _when_loaded(module: str, action: Callable[[], None]) -> None:
    """As `_when_imported`, but it waits for a module that is halfway through its import.

    An adapter finds one so when that module is the first to import the framework.
    """
    spec = getattr(sys.modules.get(module), "__spec__", None)
    if type(spec) is ModuleSpec and getattr(spec, "_initializing", False):
        spec.__class__ = _LoadingSpec
    if isinstance(spec, _LoadingSpec) and getattr(spec, "_initializing", False):
        _waiting.setdefault(module, []).append(action)
    else:
        _when_imported(module, action)


class _LoadingSpec(ModuleSpec):
    """Notices the end of an import that began too early for an import hook."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "_initializing" and not value:
            super().__setattr__("__class__", ModuleSpec)
            if self.name in sys.modules:  # Otherwise the import has failed.
                _imported(self.name)


def _when_imported(module: str, action: Callable[[], None]) -> None:
    if sys.modules.get(module) is not None:
        _hook(module, action)
        return
    _waiting.setdefault(module, []).append(action)
    if module not in _hooked:
        from wrapt import register_post_import_hook

        _hooked.add(module)
        register_post_import_hook(lambda _: _imported(module), module)


def _imported(module: str) -> None:
    # No lock: the importing thread holds import locks that a thread in `acquire` may be waiting for.
    _hooked.discard(module)
    for action in _waiting.pop(module, ()):
        try:
            _hook(module, action)
        except TapeError as error:
            for tape in {*scope.ambient, scope.own_tape()}:
                if tape:
                    tape.stick(error)
            raise


def _hook(module: str, action: Callable[[], None]) -> None:
    global _failure
    try:
        action()
    except Exception as error:
        if not _is_only_for_recorders():
            raise
        _failure = error if isinstance(error, TapeError) else TapeError(f"cannot hook {module}: {error!r}")
        logging.getLogger("agenttape").warning("Recorder: some calls are not recorded: %s", _failure)


def _after_fork() -> None:
    """A thread of the parent may have held the lock."""
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _warn_of(module: str, package: str) -> None:
    message = (
        f"{module.removesuffix('.run')} is imported but {package} is not installed: that framework's tools will "
        "run for real in replay, unless they have @agenttape.tool"
    )
    if _is_only_for_recorders():
        logging.getLogger("agenttape").warning("Recorder: %s", message)
    else:
        warnings.warn(message, TapeWarning, stacklevel=2)
