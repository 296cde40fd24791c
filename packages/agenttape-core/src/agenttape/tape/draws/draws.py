"""The draws of one tape: logged while it records, served while it replays."""

from __future__ import annotations

import contextlib
import random
import threading
import time
import uuid
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.run import Cassette
from agenttape.cassette.validate import Invalid
from agenttape.errors import CassetteError, TapeWarning, file_error, shown
from agenttape.storage.documents import Document
from agenttape.tape import scope
from agenttape.tape.draws import hooks, notation, sites, zone
from agenttape.tape.draws.notation import Seed, Segment, Times
from agenttape.tape.draws.strands import Strands
from agenttape.tape.draws.tracks import EXHAUSTED, Supply, Track

_LISTED = 1000  # UUIDs or random numbers of one strand at one site; a seed stands for the rest.
_TOLD_APART = 100  # Draws of one strand at one site whose arguments are looked at.
_SYSTEM_BITS = random.SystemRandom().getrandbits


class Draws:
    """`kept` is false where this run's own draws can never be written, as in a plain replay."""

    def __init__(self, kinds: frozenset[str], recorded: Cassette | None, kept: bool = True) -> None:
        self._recorded = recorded
        self._segments = _read(recorded, kinds) if recorded else {}
        self.kinds = kinds if kept or self._segments else frozenset()
        self.strands = Strands()
        self.outer_clocks: list[object] = []
        """The user's own fake clocks that were running when the tape opened. Later ones overrule it."""
        self._supplies = {key: Supply(segments) for key, segments in self._segments.items()}
        self._serving = bool(self._supplies)
        self._drawn: dict[tuple[str, str], list[Segment]] = {}
        self._tracks: dict[tuple[str, str, str], Track] = {}
        self._warned: set[tuple[str, str]] = set()
        self._lock = threading.RLock()

    def open(self) -> None:
        """The tape opens."""
        if self.kinds:
            self.outer_clocks = hooks.arm(self.kinds)
        if first := _first_time(self._segments):
            zone.pin(self, first.zone, first.first)
        elif "time" in self.kinds and self._recorded and self._recorded.utc_offset:
            minutes = notation.offset_minutes(self._recorded.utc_offset)
            zone.pin(self, zone.Zone.unnamed(minutes), time.time_ns() // 1000)

    def go_live(self) -> None:
        """From now on, values are real: a tape that extends its cassette has made a live call."""
        self._serving = False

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
            if served is None:
                microseconds = track.paced(microseconds)
            else:
                microseconds = served[0]
                zone.pin(self, served[1], microseconds)
            track.add_time(microseconds)
            return microseconds

    def uuid(self, site: str, caller: FrameType, real: uuid.UUID) -> Any:
        with self._lock:
            track, served = self._next("uuid", site, caller)
            if generator := _generator(track, served, _SYSTEM_BITS):
                return uuid.UUID(int=generator.getrandbits(128), version=4)
            return _logged(track, served or real)

    def number(self, site: str, caller: FrameType, real: float, below: int | None) -> Any:
        """A whole number under `below`, or with None a fraction."""
        with self._lock:
            track, served = self._next("random", site, caller)
            if generator := _generator(track, served, hooks.SHARED_BITS):
                return generator.random() if below is None else generator.randrange(below)
            if served is not None and (served >= (below or 1) or (below and type(served) is float)):
                self._warn("random", site, caller, "a random number of another range than it recorded")
                served = None
            return _logged(track, real if served is None else type(real)(served))

    def _next(self, kind: str, site: str, caller: FrameType) -> tuple[Track, Any]:
        """The caller's track, and its recorded value if it has one."""
        task = self.strands.current().name
        track = self._tracks.get((kind, site, task)) or self._tracks.setdefault((kind, site, task), Track())
        track.count += 1
        segment = track.segment
        if segment is None or (task and track.count <= _TOLD_APART):
            given = sites.given(caller) if task else None
            if segment is None or (given != segment.given and not track.generator):
                segment = track.segment = Segment(task, given, [])
                self._drawn.setdefault((kind, site), []).append(segment)
        if not (self._serving and self.kinds) or track.generator:
            return track, None
        supply = self._supplies.get((kind, site))
        served = supply.take(task, segment.given) if supply else EXHAUSTED
        if served is EXHAUSTED:
            what = {"time": "times", "uuid": "UUIDs", "random": "random numbers"}[kind]
            self._warn(kind, site, caller, f"more {what} than it recorded")
            return track, None
        return track, served

    def _warn(self, kind: str, site: str, caller: FrameType, what: str) -> None:
        tape = scope.own_tape()
        if (kind, site) not in self._warned and tape and tape.mode != "extend":
            self._warned.add((kind, site))
            assert self._recorded
            text = (
                f"{shown(self._recorded.path or 'the cassette')}: {site} drew {what}, and gets real ones. "
                "If they reach a prompt or an argument, record again."
            )
            warnings.warn_explicit(text, TapeWarning, caller.f_code.co_filename, caller.f_lineno)


def _generator(track: Track, served: Any, bits: Callable[[int], int]) -> random.Random | None:
    if track.generator is None and (isinstance(served, Seed) or (served is None and track.count > _LISTED)):
        track.generator = random.Random(_logged(track, served or Seed(bits(63))).value)
    return track.generator


def _logged(track: Track, value: Any) -> Any:
    assert track.segment
    track.segment.values.append(value)
    return value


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
