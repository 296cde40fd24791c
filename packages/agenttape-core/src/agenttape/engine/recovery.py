"""Making a cassette of the journal that a killed run left."""

from __future__ import annotations

import dataclasses
import datetime as dt
import shlex
from pathlib import Path
from typing import NamedTuple

from agenttape.cassette.event import Event
from agenttape.cassette.run import Cassette
from agenttape.engine.joining import joined
from agenttape.engine.journal_records import RecordReader
from agenttape.errors import file_error, shown
from agenttape.storage import cassettes, journal


class Recovered(NamedTuple):
    """What became of one journal."""

    cassette: Path
    path: Path | None
    """The new file. None if no call had ended."""
    calls: int


def notice(cassette: Path) -> str | None:
    """Says so if an earlier run of this cassette was killed."""
    for each in journal.journals_of(cassette):
        try:
            with journal.claimed(each) as is_left:
                if is_left and each.exists():
                    name = shown(cassette)
                    command = f"agenttape recover {shlex.quote(name)}"
                    return f"{name}: an interrupted run left calls that can be recovered: {command}"
        except OSError:  # Another user's, or in a folder that cannot be written.
            continue
    return None


def recover(file: Path) -> Recovered | None:
    """Writes a journal's run beside its cassette, and deletes the journal. None if its writer is still running."""
    with journal.claimed(file) as is_left:
        if not (is_left and file.exists()):
            return None
        recovered = _write(file, _read(file))
        file.unlink()
    journal.remove(file)
    return recovered


def _read(file: Path) -> RecordReader:
    run = RecordReader()
    for line, record in journal.read(file):
        try:
            run.read(record)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise file_error(file, line, f"the journal cannot be read: {error!r}") from None
    return run


def _write(file: Path, run: RecordReader) -> Recovered:
    name = run.header.get("cassette")
    path = file.parent.parent / Path(str(name)).name
    if journal.folder_of(path) != file.parent:
        raise file_error(file, 1, "the journal does not name the cassette that it stands beside")
    if not run.events:
        return Recovered(path, None, 0)
    events = [_adopted(event, run) for _, event in sorted(run.events.items())]
    current = cassettes.content_of(path)
    if (
        run.header.get("mode") == "extend"
        and current
        and run.header["replaces"] == cassettes.fingerprint(current)
    ):
        old = cassettes.parse(path, current).events
        events = joined([event for event in old if event.seq not in run.played], events, optional=True)
    cassette = Cassette(
        events,
        recorded_at=dt.datetime.fromtimestamp(file.stat().st_mtime)
        .astimezone()
        .isoformat(timespec="seconds"),
        utc_offset=run.utc_offset,
        draws=run.draws,
        start=run.start,
        forked_after=run.forked_after,
        replaces=run.header.get("replaces"),
    )
    with cassettes.locked(path):
        target = cassettes.free_new_path(path)
        rendered = cassettes.render(target, cassette, private=bool(run.header.get("private")))
        cassettes.write(target, rendered)
    if rendered.left_out:
        raise rendered.error(target)
    return Recovered(path, target, len(run.events))


def _adopted(event: Event, run: RecordReader) -> Event:
    """A call whose parent was still in flight is kept for what it cost, but need not be played."""
    if event.parent is None or event.parent in run.events:
        return event
    return dataclasses.replace(event, parent=None, after=(), optional=True)
