"""Hooking the sources of values. A hook hands the user's draws to their tape, and lets all others pass."""

from __future__ import annotations

import random
import sys
import threading
import uuid
from collections.abc import Callable, Iterable
from types import FrameType, FunctionType
from typing import Any

from agenttape.runtime import scope
from agenttape.runtime.freeze import clock, sites, text_clock
from agenttape.runtime.freeze.draws import Draws
from agenttape.runtime.freeze.gauss import SHARED
from agenttape.runtime.patches import Patches

_lock = threading.RLock()
_patches = Patches("agenttape", lambda module, action: None)
_armed: set[str] = set()
_uuid4: FunctionType | None = None


def stop() -> None:
    """Takes the hooks out, when the last tape has closed. Nothing is hooked until a tape needs it."""
    with _lock:
        _patches.undo()
        _armed.clear()


def start(draws: Draws, own_packages: Iterable[str]) -> None:
    """Hooks what a tape freezes. The packages that are named are the user's, wherever they are installed."""
    if draws.kinds:
        sites.claim(own_packages)
        sites.survey()
        draws.outer_clocks = _arm(draws.kinds)
    draws.open()


def _arm(kinds: frozenset[str]) -> list[object]:
    """Hook these sources. Returns the user's own fake clocks that are running."""
    hooks: dict[str, Callable[[Patches], None]] = {"uuid": _uuids, "random": _numbers}
    hooks["time"] = _clock
    wanted = set(kinds)
    if "time" in kinds and clock.freezes():
        hooks["freezegun"] = lambda patches: clock.hook_freezegun(patches, _time)
        wanted.add("freezegun")
    with _lock:
        for name in wanted - _armed:
            hooks[name](_patches)
            _armed.add(name)
    return [*clock.trips(), *clock.freezes()]


def _clock(patches: Patches) -> None:
    clock.hook(patches, _time)
    text_clock.hook(patches)


def _time(nanoseconds: int, caller: FrameType | None, fake: object) -> int:
    if (
        (site := sites.site_of(caller)) is None
        or (draws := scope.draws()) is None
        or "time" not in draws.kinds
    ):
        return nanoseconds
    if fake is not None and fake not in draws.outer_clocks:
        return nanoseconds
    assert caller
    return draws.time(site, caller, nanoseconds // 1000) * 1000


def _uuids(patches: Patches) -> None:
    """The function's code is swapped, so that those who imported it or hold it as a factory are reached."""
    global _uuid4
    if isinstance(uuid.uuid4, FunctionType) and uuid.uuid4.__globals__ is vars(uuid):
        _uuid4 = uuid.uuid4
    if _uuid4 is None:  # The user has mocked it.
        return
    function, code = _uuid4, _uuid4.__code__
    real = FunctionType(code, vars(uuid))

    def hook() -> Any:
        draws = scope.draws()
        if draws and "uuid" in draws.kinds:
            caller = sys._getframe(1).f_back
            if caller and (site := sites.site_of(caller)):
                return draws.uuid(site, caller, real())
        return real()

    def uuid4() -> Any:
        target: Any = "the hook"
        return target()

    # It runs with the globals of `uuid`, so the hook travels as a constant.
    constants = tuple(hook if each == "the hook" else each for each in uuid4.__code__.co_consts)
    function.__code__ = uuid4.__code__.replace(co_consts=constants)
    patches.on_undo(lambda: setattr(function, "__code__", code))


def _drawn(real: Any, below: int | None) -> Any:
    draws = scope.draws()
    if draws and "random" in draws.kinds:
        caller = sys._getframe(1).f_back
        if caller and (site := sites.site_of(caller)):
            return draws.number(site, caller, real, below)
    return real


def _numbers(patches: Patches) -> None:
    """Every function of `random` ends in one of three. The real one always runs, to keep the generator in step."""
    real_below = vars(random.Random)["_randbelow"]

    def fraction() -> Any:
        return _drawn(random.Random.random(SHARED), None)

    def getrandbits(k: int, /) -> Any:
        return _drawn(random.Random.getrandbits(SHARED, k), 1 << k)

    def below(n: int) -> Any:
        # The bits that this draws are asked for from here, so they count as a library's.
        return _drawn(real_below(SHARED, n), n)

    for name, hook in (("random", fraction), ("getrandbits", getrandbits), ("_randbelow", below)):
        if name not in vars(SHARED):
            patches.set(SHARED, name, hook)
        if getattr(vars(random).get(name), "__self__", None) is SHARED:  # Unless the user has mocked it.
            patches.set(random, name, hook)
