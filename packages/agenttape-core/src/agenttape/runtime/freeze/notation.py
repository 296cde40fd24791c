"""How draws stand in a cassette: writing them, and reading what may have been edited."""

from __future__ import annotations

import datetime as dt
import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from agenttape.cassette.text import PLACEHOLDER, brief
from agenttape.cassette.validate import Invalid, Path
from agenttape.runtime.freeze.zone import Zone

_NAME = r"[A-Za-z0-9+-]{3,10}"
_NAMED = re.compile(rf"(.*?)(?:\[({_NAME})\])?")
_FIRST, _LAST = -62_135_424_000_000_000, 253_402_128_000_000_000  # A day inside the years 1 to 9999.
_SPELT_OUT = 10  # More readings than this within a second are written as steps.
_EXPECTED = {
    "time": 'a time such as "2026-12-25T09:30:00+01:00"',
    "uuid": "a UUID",
    "random": "a whole number from 0 up, or a fraction from 0 up to but not including 1",
}


@dataclass(slots=True)
class Times:
    """A moment in microseconds, and how much later than the one before each further reading was."""

    first: int
    zone: Zone
    steps: list[int] = field(default_factory=list)

    def moments(self) -> Iterator[int]:
        return accumulate(self.steps, initial=self.first)


class Segment(NamedTuple):
    """Values that one task drew in a row. A redacted one is None."""

    task: str
    given: str | None
    values: list[Any]


def write(segments: list[Segment]) -> list[Any]:
    """One site's list. Who drew what is said only where several drew."""
    if len({segment.task for segment in segments}) == 1:
        return [entry for segment in segments for entry in _written(segment.values)]
    return [
        {"task": task, **({"given": given} if given else {}), "values": list(_written(values))}
        for task, given, values in segments
    ]


def _written(values: list[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, Times) and len(value.steps) < _SPELT_OUT:
            yield from (_time_text(moment, value.zone) for moment in value.moments())
        elif isinstance(value, Times):
            yield _time_text(value.first, value.zone)
            yield {"steps_us": ",".join(map(str, value.steps))}
        elif isinstance(value, uuid.UUID):
            yield str(value)
        else:
            yield hex(value) if value > 2**64 else value


def _time_text(microseconds: int, zone: Zone) -> str:
    local = dt.datetime(1970, 1, 1) + dt.timedelta(minutes=zone.minutes, microseconds=microseconds)
    named = zone != Zone.unnamed(zone.minutes) and re.fullmatch(_NAME, zone.name)
    return local.isoformat() + zone.offset + (f"[{zone.name}]" if named else "")


def read(kind: str, entries: list[Any], utc_offset: str | None, path: Path) -> list[Segment]:
    """One site's list. Raises Invalid."""
    segments, loose = [], None
    for index, entry in enumerate(entries):
        if not (isinstance(entry, dict) and "values" in entry):
            if loose is None:
                segments.append(loose := Segment("", None, []))
            _read(kind, entry, loose.values, utc_offset, (*path, index))
            continue
        if entry.keys() - {"task", "given", "values"} or not isinstance(entry["values"], list):
            raise Invalid((*path, index), "a group of draws has task, given and a list of values")
        segments.append(Segment(str(entry.get("task", "")), str(entry.get("given") or "") or None, []))
        loose = None
        for place, value in enumerate(entry["values"]):
            _read(kind, value, segments[-1].values, utc_offset, (*path, index, "values", place))
    return segments


def _read(kind: str, entry: Any, values: list[Any], utc_offset: str | None, path: Path) -> None:
    try:
        if PLACEHOLDER.search(str(entry)):
            values.append(None)
        elif kind == "time" and isinstance(entry, dict):
            _read_steps(entry, values[-1] if values else None, path)
        elif kind == "time":
            values.append(_read_time(entry, utc_offset))
        elif kind == "uuid":
            values.append(uuid.UUID(entry))
        else:
            values.append(_read_number(entry))
    except (ValueError, TypeError, AttributeError, OverflowError):
        raise Invalid(path, f"{brief(entry, 60)}, drawn at {path[2]}, is not {_EXPECTED[kind]}") from None


def _read_number(entry: Any) -> float:
    number = int(entry, 16) if isinstance(entry, str) and entry.startswith("0x") else entry
    if (type(number) is int and number >= 0) or (type(number) is float and 0 <= number < 1):
        return number
    raise ValueError


def _read_time(entry: str, utc_offset: str | None) -> Times:
    text, name = _NAMED.fullmatch(entry).groups()  # type: ignore[union-attr]
    moment = dt.datetime.fromisoformat(text)
    offset = moment.utcoffset()
    minutes = offset_minutes(utc_offset) if offset is None else offset // dt.timedelta(minutes=1)
    since = moment.replace(tzinfo=None) - dt.datetime(1970, 1, 1) - dt.timedelta(minutes=minutes)
    times = Times(
        since // dt.timedelta(microseconds=1), Zone(minutes, name) if name else Zone.unnamed(minutes)
    )
    if not _FIRST < times.first < _LAST:
        raise ValueError
    return times


def _read_steps(entry: dict[str, Any], times: Times | None, path: Path) -> None:
    steps = str(entry.get("steps_us")).split(",")
    if times and not times.steps and len(entry) == 1 and all(step.strip().isdecimal() for step in steps):
        times.steps = list(map(int, steps))
        if times.first + sum(times.steps) < _LAST:
            return
    raise Invalid(path, f'{brief(entry, 60)} must be microseconds such as {{steps_us: "12,9"}}, after a time')


def offset_minutes(utc_offset: str | None) -> int:
    if not utc_offset:
        return 0
    return (int(utc_offset[1:3]) * 60 + int(utc_offset[4:6])) * (-1 if utc_offset[0] == "-" else 1)
