"""`agenttape.diff`: from paths, cassettes and tapes to a `Diff`."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol

from agenttape.cassette.event import Event, Json
from agenttape.cassette.run import Cassette
from agenttape.drift.change import Change
from agenttape.drift.compare import Comparison
from agenttape.drift.files import candidates_in, documents_in, is_cassette
from agenttape.drift.masks import Masks
from agenttape.drift.report import Diff, Totals
from agenttape.drift.steps import Steps
from agenttape.drift.values import value_changes
from agenttape.errors import UsageError, file_error, shown
from agenttape.matching.keys import Reducer
from agenttape.matching.match import Match
from agenttape.storage.cassettes import baseline_of, cassette_path, load, new_path
from agenttape.storage.documents import no_collection


class _HasEvents(Protocol):
    @property
    def events(self) -> list[Event]: ...


Side = str | os.PathLike[str] | _HasEvents
_Pair = tuple[str, Path | None, Path | None]


def diff(old: Side, new: Side | None = None, *, match: Match | None = None) -> Diff:
    """What changed from one run to another. The result is false if nothing did.

    Args:
        old: A cassette's path, a folder of cassettes, a loaded cassette or a tape.
        new: The same. Left out, it is the `NAME.new.yaml` beside `old`, or each one in the folder.
        match: What its `ignore` and `fuzzy` allow in a request is no change.
    """
    if not isinstance(match, Match | None):
        raise UsageError(f"match must be a Match, not {match!r}")
    return diff_with_progress(old, new, match, iter)


def diff_with_progress(
    old: Side, new: Side | None, match: Match | None, progress: Callable[[list[_Pair]], Iterable[_Pair]]
) -> Diff:
    folders = [
        Path(side) for side in (old, new) if isinstance(side, str | os.PathLike) and os.path.isdir(side)
    ]
    if folders:
        if len(folders) == 1 and new is not None:
            for side in (old, new):
                if isinstance(side, str | os.PathLike) and not os.path.exists(side):
                    raise file_error(side, None, "the folder does not exist")
            raise UsageError(f"{shown(folders[0])} is a folder: compare two folders or two cassettes")
        return _folders(progress(_pairs(*folders)), match)
    if new is None:
        old, new = _with_candidate(old)
    return _runs(_run(old), _run(new), match)


def _with_candidate(old: Any) -> tuple[Side, Side]:
    named = isinstance(old, str | os.PathLike)
    if not named and getattr(old, "path", None) is None:
        raise UsageError(f"{old!r} has no file, so give diff the run to compare it with")
    path = cassette_path(old) if named else old.path
    new = new_path(path)
    if named and not new.exists() and (baseline := baseline_of(path)):
        old, path, new = baseline, baseline, path
    if not new.exists():
        if not path.exists():
            raise file_error(path, None, "the file does not exist")
        raise file_error(new, None, "the file does not exist, so there is no new run to compare")
    return old if path.exists() else Cassette([], path), new


def _run(side: Any) -> _HasEvents:
    if isinstance(side, str | os.PathLike):
        return load(side)
    if not isinstance(getattr(side, "events", None), list):
        raise UsageError(f"diff takes paths, cassettes and tapes, not {type(side).__name__}")
    run: _HasEvents = side
    return run


@no_collection()
def _runs(old: _HasEvents, new: _HasEvents, match: Match | None) -> Diff:
    masks = Masks([_draws(old), _draws(new)])
    events, match = (old.events, new.events), match or Match()
    # A header was stored because it counts.
    headers = {name for side in events for event in side for name in event.head.get("headers") or ()}
    reducer = Reducer(Match(ignore=match.ignore, fuzzy=match.fuzzy), headers)
    comparison = Comparison(Steps(events[0], reducer, masks), Steps(events[1], reducer, masks))
    return Diff(
        [*_start_changes(old, new, masks), *comparison.changes()],
        Totals.of_run(events[0], getattr(old, "path", None)),
        Totals.of_run(events[1], getattr(new, "path", None)),
        [(left.event if left else None, right.event if right else None) for left, right in comparison.rows],
    )


def _start_changes(old: _HasEvents, new: _HasEvents, masks: Masks) -> Iterator[Change]:
    """The changes in the inputs and the starting state, if both runs hold those."""
    if isinstance(old, Cassette) and isinstance(new, Cassette) and old.start and new.start:
        yield from value_changes(masks(old.start), masks(new.start))


def _draws(run: _HasEvents) -> Json:
    draws: Any = getattr(run, "draws", {})
    return draws if isinstance(draws, dict) else draws.export()[0]  # A tape is still drawing.


def _pairs(old: Path, new: Path | None = None) -> list[_Pair]:
    if new is None:
        return [(shown(path), path if path.exists() else None, other) for path, other in candidates_in(old)]
    before, after = (
        {p.relative_to(folder).as_posix(): p for p in documents_in(folder) if not baseline_of(p)}
        for folder in (old, new)
    )
    pairs = [(name, before.get(name), after.get(name)) for name in sorted(before | after)]
    found = [pair for pair in pairs if any(path and is_cassette(path) for path in pair[1:])]
    if not found:
        raise UsageError(f"there is no cassette in {shown(old)} or {shown(new)}")
    return found


def _folders(pairs: Iterable[_Pair], match: Match | None) -> Diff:
    whole = Diff([], Totals(), Totals(), [], files=[])
    names = []
    for name, old, new in pairs:
        part = _runs(load(old) if old else Cassette([]), load(new) if new else Cassette([]), match)
        changes = part.changes
        if not (old and new):
            changes = [
                Change("breaking", "removed", "cassette")
                if old
                else Change("compatible", "added", "cassette")
            ]
        whole.changes += [dataclasses.replace(change, file=name) for change in changes]
        whole.old, whole.new = whole.old + part.old, whole.new + part.new
        names.append(name)
    whole.files = names
    return whole
