"""The process's time zone, which a replay sets to the recorded one where the two differ."""

from __future__ import annotations

import os
import sys
import threading
import time
from typing import NamedTuple

_lock = threading.RLock()
_pins: dict[object, str] = {}
_before: str | None = None
_ours: str | None = None


class Zone(NamedTuple):
    minutes: int
    """East of UTC."""
    name: str

    @classmethod
    def unnamed(cls, minutes: int) -> Zone:
        """With the name that the zone database gives an offset that has no other."""
        return cls(minutes, _offset(minutes).removesuffix(":00").replace(":", "") if minutes else "UTC")

    @classmethod
    def local(cls, microseconds: int) -> Zone:
        moment = time.localtime(microseconds // 1_000_000)
        return cls(moment.tm_gmtoff // 60, moment.tm_zone)

    @property
    def offset(self) -> str:
        return _offset(self.minutes)


def _offset(minutes: int) -> str:
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def pin(owner: object, zone: Zone, microseconds: int) -> None:
    """Make this the local zone of that moment, until `release`."""
    global _before
    if Zone.local(microseconds) == zone or not hasattr(time, "tzset"):
        return
    with _lock:
        if not _pins or os.environ.get("TZ") != _ours:
            _hand_back()
            _before = os.environ.get("TZ")
        _pins.pop(owner, None)
        _pins[owner] = f"<{zone.name}>{_offset(-zone.minutes)}"  # POSIX counts westward.
        _set(_pins[owner])


def release(owner: object) -> None:
    with _lock:
        if _pins.pop(owner, None) is None:
            return
        if os.environ.get("TZ") == _ours:
            _set(next(reversed(_pins.values()), _before))
        else:
            _hand_back()


def _hand_back() -> None:
    """A time-machine trip that set its zone over ours must not bring ours back when it ends."""
    machine = sys.modules.get("time_machine")
    for traveller in vars(machine).get("traveller_stack", ()) if machine and _ours else ():
        if getattr(traveller, "_orig_tz", None) == _ours:
            traveller._orig_tz = _before


def _set(value: str | None) -> None:
    global _ours
    _ours = value if _pins else None
    if value is None:
        os.environ.pop("TZ", None)
    else:
        os.environ["TZ"] = value
    time.tzset()
