"""Hooking the wall clock, beside the user's own time-machine or freezegun.

time-machine's extension replaces the C functions behind `time.time`, `datetime.now` and their kin, which
reaches every reference to them. They then ask `time_machine.traveller_stack[-1].time_ns()`. That attribute
is answered here, while time-machine's Python code still sees its own list. None of this is public, so `hook`
tests it.
"""

from __future__ import annotations

import contextlib
import datetime as dt
import importlib
import importlib.util
import sys
import time
from collections.abc import Callable
from types import BuiltinFunctionType, FrameType, ModuleType, SimpleNamespace
from typing import Any

from agenttape.errors import TapeError
from agenttape.runtime.patches import Patches

Decide = Callable[[int, FrameType | None, object], int]
"""From the clock's nanoseconds, the caller and the user's fake clock if any: the nanoseconds to give."""

_FUNCTIONS = ("time", "time_ns", "gmtime", "localtime", "strftime", "clock_gettime", "clock_gettime_ns")


def trips() -> list[Any]:
    return _running("time_machine", "traveller_stack")


def freezes() -> list[Any]:
    return _running("freezegun.api", "freeze_factories")


def _running(module: str, name: str) -> list[Any]:
    return getattr(sys.modules.get(module), "__dict__", {}).get(name, [])  # type: ignore[no-any-return]


def hook(patches: Patches, decide: Decide) -> None:
    extension = _extension()
    machine = sys.modules.get("time_machine") or _unloaded(extension)
    own, real, unpatch = vars(machine), extension.original_time_ns, extension.unpatch
    reached = False

    def time_ns() -> int:
        nonlocal reached
        reached = True
        stack = own.get("traveller_stack")
        trip = stack[-1] if stack else None
        try:
            now = trip.time_ns() if trip else real()
        except ValueError:  # Another thread has closed the last tape meanwhile.
            return time.time_ns()
        return decide(now, sys._getframe().f_back, trip)

    def undo() -> None:
        machine.__class__, extension.unpatch = ModuleType, unpatch
        if not trips():
            unpatch()

    _Hooked.stack = (SimpleNamespace(time_ns=time_ns),)
    patches.on_undo(undo)
    machine.__class__ = _Hooked
    extension.unpatch = lambda: None  # The end of the user's own trip calls this.
    extension.patch()
    with contextlib.suppress(AttributeError):
        _real_date().today()
    if not reached:
        from importlib import metadata

        raise TapeError(
            f"AgentTape cannot hook the clock with time-machine {metadata.version('time-machine')}. Install "
            'a version that agenttape-core asks for, or leave the time out with freeze={"uuid", "random"}.'
        )


class _Hooked(ModuleType):
    stack: tuple[Any, ...] = ()

    @property
    def traveller_stack(self) -> tuple[Any, ...]:
        return _Hooked.stack


def _real_date() -> Any:
    """The class itself, whatever stands in its place in `datetime`."""
    if type(dt.date) is type and dt.date.__base__ is object:
        return dt.date
    return next(c for c in object.__subclasses__() if c.__name__ == "date" and c.__module__ == "datetime")


def _extension() -> Any:
    """On import it takes hold of whatever `time` and `datetime` offer, and a fake would crash it."""
    if "_time_machine" in sys.modules:
        return sys.modules["_time_machine"]
    date = _real_date()
    genuine: list[tuple[Any, str, Any]] = [(dt, "date", date), (dt, "datetime", date.__subclasses__()[0])]
    if faked := [n for n in _FUNCTIONS if not isinstance(getattr(time, n, len), BuiltinFunctionType)]:
        assert time.__spec__ and time.__spec__.loader
        fresh = importlib.util.module_from_spec(time.__spec__)
        genuine += [(time, name, getattr(fresh, name)) for name in faked]
    with contextlib.ExitStack() as stack:
        for module, name, value in genuine:
            stack.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, value)
        return importlib.import_module("_time_machine")


def _unloaded(extension: Any) -> ModuleType:
    """`time_machine`, with its code put off until someone uses it: that code imports pytest."""
    spec: Any = importlib.util.find_spec("time_machine")
    spec._initializing = False  # Asked for at each reading of the clock, and slow to miss.
    machine = importlib.util.module_from_spec(spec)
    own = vars(machine)

    def load() -> list[str]:
        if own.pop("__getattr__", None):
            del own["__dir__"]
            spec.loader.exec_module(machine)
        return list(own)

    def attribute(name: str) -> Any:
        if name == "__all__" or not name.startswith("__"):
            load()
        if name not in own:
            raise AttributeError(f"module 'time_machine' has no attribute {name!r}")
        return own[name]

    own.update(_time_machine=extension, __getattr__=attribute, __dir__=load)
    return sys.modules.setdefault("time_machine", machine)


def hook_freezegun(patches: Patches, decide: Decide) -> None:
    """freezegun's fakes never ask the real clock, so a tape opened inside a freeze hooks theirs."""
    api = sys.modules["freezegun.api"]
    microsecond = dt.timedelta(microseconds=1)

    def make(get_current_time: Any) -> Any:
        def current() -> Any:
            now = get_current_time()
            caller: FrameType | None = sys._getframe(1)
            while caller and caller.f_globals is vars(api):
                if "monotonic" in caller.f_code.co_name:
                    return now
                caller = caller.f_back
            since = (now - api.real_datetime(1970, 1, 1)) // microsecond
            return now + microsecond * (decide(since * 1000, caller, freezes()[-1]) // 1000 - since)

        return current

    patches.wrap(api, "get_current_time", make)
