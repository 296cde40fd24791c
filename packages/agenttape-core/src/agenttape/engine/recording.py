"""A tape's file: what is read at the start, and where the run is written. A good cassette is never lost."""

from __future__ import annotations

import contextlib
import dataclasses
import datetime as dt
import os
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from agenttape.cassette.event import Event, Fields, Turn
from agenttape.cassette.run import Cassette
from agenttape.config import pytest_run
from agenttape.config.options import Options
from agenttape.engine.ledger import Ledger
from agenttape.errors import CassetteError, TapeWarning, file_error, shown
from agenttape.redaction import Redactor
from agenttape.storage import blobs, cassettes
from agenttape.storage.documents import check_writable, write_bytes

if TYPE_CHECKING:
    from agenttape.drift import Diff


class Recording:
    """Reads a tape's cassette, and decides whether the run replaces it or goes to `NAME.new.yaml`."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._original: bytes | None = None  # The file as this tape found it.
        self._written: bytes | None = None  # The file as this tape last left it.
        self._recorded: Cassette | None = None
        self._others: Cassette | None = None  # What other tests have put in a shared cassette.
        self._process = os.getpid()
        self.first_placeholder = 1
        self.diverted: Path | None = None
        """`NAME.new.yaml`, if that is where the run went."""
        self._reason = ""
        self._swept: dict[str, bytes] = {}

    def read(self) -> Cassette | None:
        """The cassette to serve from, if the mode has one."""
        path, mode = self._options.path, self._options.mode
        if path is None or mode == "passthrough":
            return None
        self._original = self._written = cassettes.content_of(path)
        if mode == "record":
            check_writable(path)  # Now, before the run has cost anything.
        if mode == "record" or (mode == "extend" and self._original is None):
            return None
        if self._original is None:
            new = cassettes.new_path(path)
            hint = ""
            if os.path.exists(new):
                hint = f" A failed run left {shown(new)}, which `agenttape accept` promotes."
            raise file_error(
                path, None, f"the cassette does not exist. To make it: {self._options.fixes.record()}{hint}"
            )
        self._recorded = cassettes.parse(path, self._original)
        numbers = re.findall(rb"redacted[:-](\d{1,8})[>_]", self._original.replace(b"\0", b""))
        self.first_placeholder = 1 + max(map(int, numbers), default=0)
        return self._recorded

    def drift(self, ledger: Ledger) -> Diff:
        from agenttape.drift import diff

        run = Cassette(self._run(ledger), draws=ledger.tape.draws.export()[0])
        return diff(self._baseline() or Cassette([]), run, match=self._options.match)

    def save(self, ledger: Ledger, *, raised: bool, failed: bool) -> None:
        path, mode = self._options.path, self._options.mode
        if path is None or mode == "passthrough" or os.getpid() != self._process:
            return
        if mode == "replay":
            if self._options.live and self._recorded and ledger.log.live and self.drift(ledger):
                self._divert(path, self._cassette(ledger, self._run(ledger)), "")
            return
        if not ledger.log.live and (raised or failed or (mode == "extend" and self._recorded)):
            return
        with cassettes.locked(path):
            self._write(path, ledger, raised, failed)

    def _write(self, path: Path, ledger: Ledger, raised: bool, failed: bool) -> None:
        current = cassettes.content_of(path)
        moved = current != self._written
        shared = self._options.match.unplayed == "allow" and current is not None
        first_save = self._options.mode == "record" and self._written is self._original
        if shared and (moved or (first_save and _recorded_in_this_run(path))):
            self._others, self._original, moved = cassettes.parse(path, current), current, False
        cassette = self._cassette(ledger, self._events(ledger))
        replacing = self._original is not None
        reason = ""
        if failed:
            reason = "the run failed"
        elif replacing and raised:
            reason = "its block raised"
        elif (
            replacing
            and not any(map(_succeeded, ledger.log.live))
            and (ledger.log.live or self._had_events())
        ):
            reason = "none of its calls succeeded"
        elif moved:
            reason = "another run wrote the cassette meanwhile"
        if not reason:
            cassettes.save(path, cassette)
            self._written, self.diverted = cassettes.content_of(path), None
            cassettes.new_path(path).unlink(missing_ok=True)
            return
        if not moved and current != self._original:
            # An earlier run of the same handler has saved already.
            self._restore(path)
        self._divert(path, cassette, reason)

    def retract(self) -> None:
        """The test failed after its tape had closed: put the old cassette back, and the recording beside it."""
        path = self._options.path
        if path and self._written != self._original:
            with cassettes.locked(path):
                if cassettes.content_of(path) == self._written:
                    self._divert(path, cassettes.parse(path), "")
                    self._restore(path)

    def _restore(self, path: Path) -> None:
        blobs.write(path, self._swept)
        if self._original is None:
            path.unlink()
        else:
            write_bytes(path, self._original)
        self._written = self._original

    def _divert(self, path: Path, cassette: Cassette, reason: str) -> None:
        cassette.replaces = cassettes.fingerprint(self._original)
        self.diverted, self._reason = cassettes.new_path(path), reason
        cassettes.save(self.diverted, cassette)

    def tidy(self) -> None:
        path = self._options.path
        if path and (self.diverted or self._written is not self._original):
            with cassettes.locked(path):
                self._swept = blobs.sweep(path)
        if path and self.diverted and self._reason:
            with contextlib.suppress(TapeWarning):  # Made an error, it would hide the one that caused it.
                warnings.warn(
                    f"the recording went to {shown(self.diverted)}, because {self._reason}. "
                    f"To keep it: agenttape accept {shown(path)}",
                    TapeWarning,
                    stacklevel=5,
                )

    def _baseline(self) -> Cassette | None:
        """The cassette as it was, which a recording reads only if it has to."""
        path = self._options.path
        if self._recorded is None and path and self._original is not None:
            with contextlib.suppress(CassetteError):
                self._recorded = cassettes.parse(path, self._original)
        return self._recorded

    def _had_events(self) -> bool:
        baseline = self._baseline()
        return baseline is None or bool(baseline.events)

    def _run(self, ledger: Ledger) -> list[Event]:
        ended = (
            e for e in ledger.tape.events if e.response is not None or e.error is not None or e.abandoned
        )
        return [event for event in ended if event not in ledger.log.injected]

    def _events(self, ledger: Ledger) -> list[Event]:
        """The run; and, where the cassette is extended or shared, what it held besides."""
        run = self._run(ledger)
        if self._others:
            return _joined(self._others.events, [event for event in run if event in ledger.log.live], False)
        if self._options.mode != "extend" or self._recorded is None:
            return run
        played = {origin.seq for origin in ledger.log.origins.values()}
        rest = [event for event in self._recorded.events if event.seq not in played]
        return _joined(rest, run, optional=self._options.match.unplayed == "error")

    def _cassette(self, ledger: Ledger, events: list[Event]) -> Cassette:
        draws, offset = ledger.tape.draws.export()
        for kind, sites in (self._others.draws if self._others else {}).items():
            draws[kind] = sites | draws.get(kind, {})
        has_note = re.search(rb'(?m)^\s{0,2}"?note"?:', self._original or b"")
        baseline = self._baseline() if has_note else None
        return Cassette(
            _redacted(events, ledger.tape.redactor),
            recorded_at=dt.datetime.now().astimezone().isoformat(timespec="seconds"),
            note=ledger.tape.redactor.text(baseline.note) if baseline and baseline.note else None,
            utc_offset=offset or (self._others.utc_offset if self._others else None),
            # Site by site: a function's name, such as `refresh_token`, is no field's.
            draws={
                kind: {site: ledger.tape.redactor.value(values) for site, values in sites.items()}
                for kind, sites in draws.items()
            },
        )


def _succeeded(event: Event) -> bool:
    return event.succeeded and (event.kind != "http" or event.outcome.get("status", 200) < 400)


def _recorded_in_this_run(path: Path) -> bool:
    run = pytest_run.current
    return run is not None and path.stat().st_mtime >= run.started


def _joined(old: list[Event], run: list[Event], optional: bool) -> list[Event]:
    """Older events, then a run's. Their numbers are moved apart; saving numbers them all again."""
    shift = max((event.seq for event in run), default=0) + 1 - min((event.seq for event in old), default=0)
    kept = {event.seq for event in old}
    moved = [
        dataclasses.replace(
            event,
            seq=event.seq + shift,
            parent=None if event.parent is None else event.parent + shift,
            after=tuple(seq + shift for seq in event.after),
            optional=event.optional or (optional and event.parent not in kept),
            started_ms=None,
            schedule={key: item for key, item in event.schedule.items() if key != "order"},
        )
        for event in old
    ]
    return [*run, *moved] if optional else [*moved, *run]


def _redacted(events: list[Event], redactor: Redactor) -> list[Event]:
    """Once more on the way out: a secret may be known only since a later call, or have been typed in."""
    turns: dict[Turn | None, Turn | None] = {None: None}
    heads: dict[int, dict[str, object]] = {}
    clean = []
    for event in events:
        for turn in Turn.unseen(event.turn, turns):
            turns[turn] = Turn(turns[turn.before], redactor.value(turn.message))
        if id(event.head) not in heads:
            heads[id(event.head)] = redactor.value(event.head)
        response, error = (
            None if each is None else Fields(redactor.value(each)) for each in (event.response, event.error)
        )
        clean.append(
            dataclasses.replace(
                event,
                name=redactor.name(event.name),
                head=heads[id(event.head)],
                turn=turns[event.turn],
                response=response,
                error=error,
                context=redactor.value(event.context),
            )
        )
    return clean
