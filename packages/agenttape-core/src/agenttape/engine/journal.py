"""Journalling each call as it ends, so that a run which is killed loses only the calls that were in flight."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import logging
import os
from collections.abc import Collection
from pathlib import Path

from agenttape._own_io import own_io
from agenttape.cassette.event import Event, Fields, Json
from agenttape.engine.journal_records import VERSION, RecordWriter
from agenttape.engine.log import Log
from agenttape.engine.redacting import EventRedactor, redacted_draws
from agenttape.redaction import KeptValues
from agenttape.runtime.scope import ScopedTape
from agenttape.storage import cassettes
from agenttape.storage.journal import JournalFile

_FEW_DRAWS = 2000
_line = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Journal:
    """Keeps a redacted copy on disk of all that a run has not saved yet. The caller holds the tape's lock."""

    def __init__(
        self,
        path: Path,
        tape: ScopedTape,
        log: Log,
        cassette: bytes | None,
        file: JournalFile | None = None,
        before_fork: Collection[int] = (),
    ) -> None:
        """`before_fork` has the `seq` of each of the cassette's events that a fork serves."""
        self._path, self._tape, self._log, self._before_fork = path, tape, log, before_fork
        self._file = file or JournalFile(path)
        self._process = os.getpid()
        self._warned = False
        self.start_over(cassette)

    def start_over(self, cassette: bytes | None) -> None:
        """Deletes the journal, since the run is saved so far. `cassette` is the content of that file now."""
        if os.getpid() == self._process:
            with contextlib.suppress(OSError):
                self._file.delete()
        self._cassette = cassette
        self._forget()

    def release(self) -> None:
        """The run has ended without being saved, so its journal is left for `agenttape recover`."""
        if os.getpid() == self._process:
            self._file.release()

    def _forget(self) -> None:
        """Has the next write begin a new file."""
        self._records: RecordWriter | None = None
        self._redactor = EventRedactor(self._tape.redactor)
        self._seen = self._drawn = 0
        self._running: list[Event] = []
        self._begun: set[Event] = set()
        self._written = KeptValues(self._tape.redactor)

    def scrub(self) -> None:
        """Writes the journal again if a secret that was learned since may stand in it."""
        if self._records and self._written.hold_new_secret():
            self._forget()
            self.write(replacing_secret=True)

    def write(self, *, replacing_secret: bool = False) -> None:
        """Adds the calls that have ended since the last write. A full disk is logged, and the run goes on."""
        if os.getpid() != self._process:
            return
        if self._records and self._written.hold_new_secret():
            self._forget()
            replacing_secret = True
        is_new = self._records is None
        # A Recorder's file has to see the event loop, so as to write on another thread.
        with contextlib.nullcontext() if self._tape.passive else own_io():
            try:
                text = self._new_lines()
                if is_new:
                    self._file.replace(text)
                else:
                    self._file.append(text)
            except OSError as error:
                self._failed(error, replacing_secret)

    def _new_lines(self) -> str:
        records: list[Json] = []
        if self._records is None:
            self._records, self._written = RecordWriter(), KeptValues(self._tape.redactor)
            header: Json = {"journal": VERSION, "cassette": self._path.name, "mode": self._tape.mode}
            if self._tape.passive:
                header["private"] = True
            if self._before_fork:
                header["before_fork"] = sorted(self._before_fork)
            records.append(header | {"replaces": cassettes.fingerprint(self._cassette)})
        records += self._records.start(self._tape.start, self._tape.redactor.value)
        for event in self._ended():
            clean = self._redactor.event(event)
            records += self._records.event(clean, self._log.origins.get(event))
            if clean.turn:  # A prompt's record may hold only what it adds, and so only a secret's end.
                self._written.add(clean.turn.message)
        drawn = self._tape.draws.count
        # Exporting costs as much as all draws so far, so a program that draws very many is caught up in steps.
        if drawn > self._drawn and (drawn < _FEW_DRAWS or drawn > self._drawn * 1.25):
            draws, utc_offset = self._tape.draws.export()
            records += self._records.draws(redacted_draws(draws, self._tape.redactor), utc_offset)
            self._drawn = drawn
        self._written.add(*records)
        return "".join([f"{_line(record)}\n" for record in records])

    def _ended(self) -> list[Event]:
        added = self._log.added[self._seen :]
        self._seen += len(added)
        ended, running = [], []
        for event in (*self._running, *added):
            if event.has_ended:
                ended.append(event)
            elif event in self._log.live or event in self._log.origins or event.rerun:
                running.append(event)
                if event.rerun and event not in self._begun:  # The calls inside it need their parent.
                    self._begun.add(event)
                    ended.append(dataclasses.replace(event, response=Fields()))
        self._running = running
        return [event for event in ended if event not in self._log.injected]

    def _failed(self, error: OSError, holds_secret: bool) -> None:
        if holds_secret:
            self.start_over(self._cassette)
        self._forget()
        if not self._warned:
            self._warned = True
            logging.getLogger("agenttape").warning(
                "%s: the journal cannot be written (%s), so a kill would lose this run's latest calls",
                self._tape.label,
                error.strerror or error,
            )
