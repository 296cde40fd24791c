"""The draws of one tape: logged while it records, served while it replays."""

from __future__ import annotations

import contextlib
import threading
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.run import Cassette
from agenttape.cassette.validate import Invalid
from agenttape.errors import CassetteError, TapeWarning, file_error, shown
from agenttape.runtime.freeze import gauss, notation, sites, zone
from agenttape.runtime.freeze.notation import Segment, Times
from agenttape.runtime.freeze.task_paths import TaskPaths
from agenttape.runtime.freeze.tracks import EXHAUSTED, Supply, Track
from agenttape.storage.documents import Document

# The most that is kept of one site, so that a simulation or a busy loop cannot outgrow the cassette.
_MOST = {"time": 1_000_000, "uuid": 100_000, "random": 100_000}
_PLURALS = {"time": "times", "uuid": "UUIDs", "random": "random numbers"}
_TOLD_APART = 100  # Draws of one task at one site whose arguments are looked at.


class Draws:
    """Logs the values that the user's code draws, by call site, and gives back those that were recorded.

    `kept` is false where this run's own draws can never be written, as in a plain replay. With `extending`,
    drawing more than was recorded is expected.
    """

    def __init__(
        self, kinds: frozenset[str], recorded: Cassette | None, kept: bool = True, extending: bool = False
    ) -> None:
        self._recorded, self._kept, self._extending = recorded, kept, extending
        self._segments = _read(recorded, kinds) if recorded else {}
        self.kinds = kinds if kept or self._segments else frozenset()
        self.task_paths = TaskPaths()
        self.outer_clocks: list[object] = []
        """The user's own fake clocks that were running when the tape opened. Later ones overrule it."""
        self._supplies = {key: Supply(segments) for key, segments in self._segments.items()}
        self._serving = bool(self._supplies)
        self._drawn: dict[tuple[str, str], list[Segment]] = {}
        self._tracks: dict[tuple[str, str, str], Track] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self.ranges: dict[str, dict[str, list[int]]] = {}
        """For each site and task, the bounds under which it drew its whole numbers."""
        self._warned: set[tuple[str, str]] = set()
        self._lock = threading.RLock()
        self.warn: Callable[[FrameType, str], None] = _warn
        """Tells the user of draws that replay will not repeat."""

    def open(self) -> None:
        """Puts the random generator and the time zone in the state in which the recording began."""
        if "random" in self.kinds:
            spare = self._supplies.get(("random", gauss.SITE))
            if any(kind == "random" for kind, _ in self._supplies):
                gauss.set_spare(spare.take("", None) if spare else None)
            if (bits := gauss.spare()) is not None:
                self._drawn["random", gauss.SITE] = [Segment("", None, [bits])]
        if first := _first_time(self._segments):
            zone.pin(self, first.zone, first.first)
        elif "time" in self.kinds and self._recorded and self._recorded.utc_offset:
            minutes = notation.offset_minutes(self._recorded.utc_offset)
            zone.pin(self, zone.Zone.unnamed(minutes), time.time_ns() // 1000)

    def holds_uuid(self, text: str) -> bool:
        """Whether a text has one of the recorded UUIDs in it."""
        segments = (each for (kind, _), found in self._segments.items() if kind == "uuid" for each in found)
        digits = text.replace("-", "")
        return any(str(value).replace("-", "") in digits for each in segments for value in each.values)

    def go_live(self) -> None:
        """From now on, values are real: a tape that extends its cassette has made a live call."""
        self._serving = False

    @property
    def count(self) -> int:
        """How many values the run has drawn."""
        with self._lock:
            return self._counts.total()

    def export(self) -> tuple[Json, str | None]:
        """This run's `draws` and `utc_offset`."""
        draws: Json = {}
        with self._lock:
            for (kind, site), segments in sorted(self._drawn.items()):
                draws.setdefault(kind, {})[site] = notation.write(segments)
            first = _first_time(self._drawn)
        return draws, first.zone.offset if first else None

    def close(self) -> None:
        """The tape closes."""
        with self._lock:
            self.kinds = frozenset()
            zone.release(self)

    # What the hooks ask. Each is given the real value, and returns the one that the program gets.

    def time(self, site: str, caller: FrameType, microseconds: int) -> int:
        with self._lock:
            track, served = self._next("time", site, caller)
            if served is not None:
                microseconds = served[0]
                zone.pin(self, served[1], microseconds)
            if self._has_room("time", site, caller):
                track.add_time(microseconds)
            return microseconds

    def uuid(self, site: str, caller: FrameType, real: uuid.UUID) -> Any:
        with self._lock:
            track, served = self._next("uuid", site, caller)
            value = served or real
            if self._has_room("uuid", site, caller):
                track.add(value)
            return value

    def number(self, site: str, caller: FrameType, real: float, below: int | None) -> Any:
        """A whole number under `below`, or with None a fraction."""
        with self._lock:
            track, served = self._next("random", site, caller)
            if served is not None and (served >= (below or 1) or (below and type(served) is float)):
                self._miss("random", site, caller, "a random number of another range than it recorded")
                served = None
            value = real if served is None else type(real)(served)
            if self._has_room("random", site, caller):
                track.add(value)
                if self._kept and below and track.segment:
                    self.ranges.setdefault(site, {}).setdefault(track.segment.task, []).append(below)
            return value

    def _next(self, kind: str, site: str, caller: FrameType) -> tuple[Track, Any]:
        """The caller's track, and its recorded value if it has one."""
        task = self.task_paths.current().name
        track = self._tracks.get((kind, site, task)) or self._tracks.setdefault((kind, site, task), Track())
        track.count += 1
        segment = track.segment
        if segment is None or (task and track.count <= _TOLD_APART):
            given = sites.given(caller) if task else None
            if segment is None or given != segment.given:
                segment = track.segment = Segment(task, given, [])
                self._drawn.setdefault((kind, site), []).append(segment)
        if not (self._serving and self.kinds):
            return track, None
        supply = self._supplies.get((kind, site))
        served = supply.take(task, segment.given) if supply else EXHAUSTED
        if served is EXHAUSTED:
            self._miss(kind, site, caller, f"more {_PLURALS[kind]} than it recorded")
            return track, None
        return track, served

    def _has_room(self, kind: str, site: str, caller: FrameType) -> bool:
        count = self._counts[kind, site] = self._counts[kind, site] + 1
        if count == _MOST[kind] + 1 and self._kept:
            self.warn(
                caller,
                f"{site} drew more than {_MOST[kind]:,} {_PLURALS[kind]}. It gets real ones, but the rest are "
                "not kept, so they will differ in replay.",
            )
        return count <= _MOST[kind]

    def _miss(self, kind: str, site: str, caller: FrameType, what: str) -> None:
        if (kind, site) not in self._warned and not self._extending:
            self._warned.add((kind, site))
            assert self._recorded
            self.warn(
                caller,
                f"{shown(self._recorded.path or 'the cassette')}: {site} drew {what}, and gets real ones. "
                "If they reach a prompt or an argument, record again.",
            )


def _warn(caller: FrameType, text: str) -> None:
    warnings.warn_explicit(text, TapeWarning, caller.f_code.co_filename, caller.f_lineno)


def _first_time(drawn: dict[tuple[str, str], list[Segment]]) -> Times | None:
    firsts = (each.values[0] for segments in drawn.values() for each in segments if each.values)
    return min((each for each in firsts if isinstance(each, Times)), key=lambda t: t.first, default=None)


def _read(recorded: Cassette, kinds: frozenset[str]) -> dict[tuple[str, str], list[Segment]]:
    try:
        return {
            (kind, site): notation.read(kind, entries, recorded.utc_offset, ("draws", kind, site))
            for kind in kinds
            for site, entries in recorded.draws.get(kind, {}).items()
        }
    except Invalid as fault:
        line = None
        with contextlib.suppress(CassetteError):
            line = Document(recorded.path).line(fault.path) if recorded.path else None
        raise file_error(recorded.path or "the cassette", line, str(fault)) from None
