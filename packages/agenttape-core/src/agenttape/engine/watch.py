"""Tells what a program changed in an object from what the object's own real calls changed."""

from __future__ import annotations

import contextlib
import threading
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from agenttape.cassette.event import Json

_watches: dict[int, FieldWatch] = {}
_lock = threading.RLock()


class Reading(NamedTuple):
    """An object's fields at one moment."""

    values: Json
    ids: dict[str, int]
    """The `id` of each list and dict, which tells one that was replaced from one that was changed in place."""


class FieldWatch:
    """Hides what real calls change in an object, such as a counter or a cache, since a replay leaves it as it is."""

    def __init__(self, read: Callable[[object], Reading]) -> None:
        self._read = read
        self._component: weakref.ref[Any] | None = None
        self._running = 0
        self._shown: Json = {}
        self._left: Reading | None = None
        """The fields as the last real call left them."""

    @classmethod
    def of(cls, component: object, read: Callable[[object], Reading]) -> FieldWatch:
        """Returns an object's watch, which lives as long as the object."""
        key = id(component)
        with _lock:
            if key in _watches:
                return _watches[key]
            watch = cls(read)
            with contextlib.suppress(TypeError):  # An object with slots may allow no weak reference.
                watch._component = weakref.ref(component)
                weakref.finalize(component, _watches.pop, key, None)
                _watches[key] = watch
            return watch

    @staticmethod
    def existing(component: object) -> FieldWatch | None:
        return _watches.get(id(component))

    def without_own_changes(self, now: Reading) -> Json:
        """Takes the object's fields, and returns them as they would be if no real call had run."""
        with _lock:
            if self._running:
                return self._shown
            if (left := self._left) is None:
                self._shown = now.values
                return now.values
            gone = left.values.keys() - now.values.keys()
            shown = {name: value for name, value in self._shown.items() if name not in gone}
            for name, value in now.values.items():
                if name not in left.values or now.ids.get(name) != left.ids.get(name):
                    shown[name] = value
                elif value != left.values[name]:
                    shown[name] = _changed_alike(shown.get(name), left.values[name], value)
            self._shown, self._left = shown, now
            return shown

    def started(self) -> None:
        """A real call of the object has begun."""
        with _lock:
            self._running += 1

    def ended(self) -> None:
        with _lock:
            component = self._component() if self._component else None
            if self._running == 1 and component is not None:
                self._left = self._read(component)
            self._running -= 1


def _changed_alike(shown: Any, before: Any, after: Any) -> Any:
    """Makes in `shown` the change that the program made from `before` to `after`.

    A fake's queue of replies is the usual case: its calls take from it, and the program adds to it.
    """
    if shown == before or type(before) is not type(after) or not issubclass(type(after), list | dict):
        return after
    if type(shown) is not type(after):
        return shown  # A real call put it there, so a replay does not have it.
    if isinstance(after, dict):
        changed = {key: value for key, value in shown.items() if key in after or key not in before}
        for key, value in after.items():
            if key not in before:
                changed[key] = value
            elif value != before[key] and (key in shown or not isinstance(value, list | dict)):
                changed[key] = _changed_alike(shown.get(key), before[key], value)
        return changed
    if len(after) < len(before):
        return after
    items = list(shown)
    for old, new in zip(before, after, strict=False):
        if old != new and old in items:
            items[items.index(old)] = new
    return items + after[len(before) :]
