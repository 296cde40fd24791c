"""Tells what a program changed in an object from what the object's own real calls changed."""

from __future__ import annotations

import contextlib
import threading
import weakref
from collections.abc import Callable
from typing import Any

from agenttape.cassette.event import Json

_watches: dict[int, FieldWatch] = {}
_lock = threading.RLock()


class FieldWatch:
    """Hides what real calls change in an object, such as a counter or a cache, since a replay leaves it as it is."""

    def __init__(self, read: Callable[[object], Json]) -> None:
        self._read = read
        self._component: weakref.ref[Any] | None = None
        self._running = 0
        self._shown: Json = {}
        self._left: Json | None = None
        """The fields as the last real call left them."""

    @classmethod
    def of(cls, component: object, read: Callable[[object], Json]) -> FieldWatch:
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

    def without_own_changes(self, now: Json) -> Json:
        """Takes the object's fields, and returns them as they would be if no real call had run."""
        with _lock:
            if self._running:
                return self._shown
            if self._left is None:
                self._shown = now
                return now
            shown = dict(self._shown)
            for name in now.keys() | self._left.keys():
                if name not in now:
                    shown.pop(name, None)
                elif name not in self._left or now[name] != self._left[name]:
                    shown[name] = now[name]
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
