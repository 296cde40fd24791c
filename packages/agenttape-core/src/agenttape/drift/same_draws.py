"""Pairing the draws of two recordings, and recognising a pair of them in two texts."""

from __future__ import annotations

import contextlib
import datetime as dt
import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from agenttape.cassette.event import Json

Ranges = Mapping[str, Mapping[str, list[int]]]
"""For each site and task of a run, the bounds under which it drew its whole numbers, in order."""

_WORD = re.compile(r"(\d{4}-\d\d-\d\d|T(?=\d\d:)|\d\d:\d\d(?::\d\d(?:\.\d+)?)?|\d+\.\d+|[0-9A-Za-z]+)")
_MOST_SPELT = 10_000  # A simulation draws far more values than any prompt holds.


class DrawnPairs:
    """The value that each draw had in an old and in a new recording."""

    def __init__(self, pairs: list[tuple[str, Any, Any]]) -> None:
        self._pairs = pairs

    @classmethod
    def of(cls, old: Json, new: Json, ranges: Ranges) -> DrawnPairs | None:
        """None unless the old draws can serve the program that made the new ones."""
        before, after = _tracks(old), _tracks(new)
        if {key: len(values) for key, values in before.items()} != {k: len(v) for k, v in after.items()}:
            return None
        if not all(_fit(before, after, site, ranges.get(site, {})) for site in new.get("random", {})):
            return None
        return cls([(key[0], *pair) for key in before for pair in zip(before[key], after[key], strict=True)])

    def explain(self, old: str, new: str) -> bool:
        """Whether two texts differ only where each holds its own run's value of one draw."""
        before, after = _WORD.split(old), _WORD.split(new)
        return len(before) == len(after) and all(
            pair[0] == pair[1] or pair in self._spelt for pair in zip(before, after, strict=True)
        )

    @functools.cached_property
    def _spelt(self) -> set[tuple[str, str]]:
        spelt: set[tuple[str, str]] = set()
        for kind, old, new in [pair for pair in self._pairs if type(pair[1]) is not int][:_MOST_SPELT]:
            with contextlib.suppress(ValueError, OverflowError, OSError):  # It is redacted, or out of range.
                spelt.update(zip(_spellings(kind, old), _spellings(kind, new), strict=True))
        return spelt


def _tracks(draws: Json) -> dict[tuple[Any, ...], list[Any]]:
    """The values by their kind, site, task and the digest of the task's arguments."""
    tracks: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
    for kind, sites in draws.items():
        for site, entries in sites.items():
            for entry in entries:
                group = entry if isinstance(entry, dict) and "values" in entry else {"values": [entry]}
                values = tracks[kind, site, str(group.get("task", "")), str(group.get("given"))]
                for value in group["values"] if isinstance(group["values"], list) else ():
                    is_steps = isinstance(value, dict)
                    values += [None] * len(str(value.get("steps_us")).split(",")) if is_steps else [value]
    return tracks


def _fit(before: Mapping[Any, list[Any]], after: Mapping[Any, list[Any]], site: str, ranges: Any) -> bool:
    """Whether each old number of a site lies in the range that the program asks for today."""
    keys = [key for key in after if key[:2] == ("random", site)]
    bounds = {task if len(ranges) > 1 else "": iter(each) for task, each in ranges.items()}
    if len({key[2] for key in keys}) < len(keys):
        bounds = {}  # A task's draws are in several groups, so their order is not known.
    for key in keys:
        for old, new in zip(before[key], after[key], strict=True):
            bound = 1 if type(new) is float else next(bounds.get(key[2], iter(())), None)
            if bound is None and type(new) is int:
                bound = new + 1
            old_number = _number(old)
            if old != new and not (type(old_number) is type(_number(new)) and 0 <= old_number < (bound or 0)):
                return False
    return True


def _number(stored: Any) -> float:
    if isinstance(stored, str) and re.fullmatch("0x[0-9a-f]+", stored):
        return int(stored, 16)
    return stored if type(stored) in (int, float) else -1


def _spellings(kind: str, value: Any) -> Iterator[str]:
    """The usual ways of writing a drawn value, each as one word. Every value of a kind has equally many."""
    text = str(value)
    if kind == "uuid":
        for cased in (text, text.upper()):
            yield from cased.split("-")
            yield from (cased.replace("-", "")[:length] for length in range(6, 33))
    elif kind == "time":
        local = dt.datetime.fromisoformat(text.partition("[")[0])
        for moment in (local, local.astimezone(dt.UTC)):
            yield f"{moment:%Y-%m-%d}"
            yield from (f"{moment:%H:%M:%S.%f}"[:length] for length in (5, 8, 12, 15))
        seconds = local.timestamp()
        yield from (repr(seconds), str(int(seconds)), str(int(seconds * 1000)))
    else:
        yield text
