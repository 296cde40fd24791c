"""The engine as a Recorder runs it: it looks on, and never fails."""

from __future__ import annotations

import copy
from collections.abc import Hashable
from typing import Any

from agenttape.cassette.event import Event, Turn
from agenttape.cassette.run import Cassette
from agenttape.cassette.values import encode
from agenttape.config.options import Options
from agenttape.engine import unkept
from agenttape.engine.answers import PendingCall
from agenttape.engine.call import Call
from agenttape.engine.engine import Engine
from agenttape.engine.exchange import Exchange
from agenttape.engine.journal import Journal
from agenttape.engine.ledger import Ledger
from agenttape.engine.recording import Recording
from agenttape.engine.starting_state import StartingState
from agenttape.errors import TapeError
from agenttape.recorder.faults import FaultLog
from agenttape.recorder.folder import NOTE
from agenttape.runtime import scope
from agenttape.storage.journal import JournalFile

_MOST_NOTES = 10


class _Unsaved(Recording):
    """Touches no disk. The run is asked for its cassette, if that is to be kept."""

    def __init__(self, options: Options, file: JournalFile) -> None:
        super().__init__(options)
        self._file = file

    def read(self) -> None:
        return None

    def start_journal(self, ledger: Ledger) -> None:
        assert self._options.path
        ledger.journal = Journal(self._options.path, ledger.tape, ledger.log, None, self._file)

    def save(self, ledger: Ledger, *, raised: bool, failed: bool) -> None:
        return None

    def cassette(self, ledger: Ledger) -> Cassette:
        return self._cassette(ledger, self._run(ledger))


class _Full(Exception):
    """A request does not fit into what `max_bytes` has left."""


class PassiveTape(Engine):
    """Records one run of a Recorder. Whatever would fail another tape is logged, and noted in the cassette."""

    passive = True
    starting_state: StartingState
    request: object = None
    task: object = None
    """The ASGI scope that the run was opened for, and the task that serves it."""

    def __init__(self, options: Options, file: JournalFile, max_bytes: int | None, log: FaultLog) -> None:
        self._log, self._unsaved = log, _Unsaved(options, file)
        self._notes: dict[str, None] = {}
        self._is_full = False
        self._counted: set[Turn | int] = set()
        super().__init__(options, recording=self._unsaved)
        self.allowance = self._ledger.allowance = unkept.Allowance(max_bytes)
        self.starting_state = StartingState(self, None, self.allowance)
        self.draws.warn = lambda caller, text: self.note_fault("a replay may differ", text)

    def set_inputs(self, inputs: Any) -> None:
        """Keeps a copy of what the run was started with."""
        stored, causes = unkept.stored_as_far_as_possible(inputs)
        with self.lock:
            stored = self.redactor.value(stored)
            if not self.allowance.take(stored):
                stored, causes = None, [unkept.TOO_LARGE]
            self.stored_inputs = stored
        for cause in causes:
            self.note_fault("the inputs cannot be kept whole", cause)

    def note_fault(self, what: str, cause: object = "") -> None:
        with self.lock:
            what = self.redactor.text(what)
            text = self.redactor.text(repr(cause) if isinstance(cause, Exception) else str(cause))[:300]
            if len(self._notes) < _MOST_NOTES:
                self._notes[f"{what[:1].upper()}{what[1:]}: {text}."] = None
        self._log(what, text)

    def stick(self, error: TapeError) -> TapeError:
        self.note_fault("a call went wrong", error)
        return error

    def report_gap(self, kind: str, subject: str, what: str, *fixes: str) -> None:
        """The replay reports it."""

    def begin(self, call: Call, frame: scope.Frame) -> Exchange | None:
        if self.closed or self._is_full or self.is_forked:
            return None
        try:
            return super().begin(call, frame)
        except Exception as error:
            self.note_fault(f"a call of {call.kind} {call.name} is not recorded", error)
            return None

    def _begin(self, pending: PendingCall, frame: scope.Frame, lane: Hashable) -> Exchange:
        if not self._fits(pending.event):
            self._is_full = True
            raise _Full(f"{unkept.TOO_LARGE}, so this call and all later ones are left out")
        return super()._begin(pending, frame, lane)

    def _refuse_late_call(self, call: Call) -> None:
        """It runs, unrecorded."""

    def _pending(self, call: Call, parent: Exchange | None, lane: Hashable) -> PendingCall:
        try:
            return super()._pending(call, parent, lane)
        except Exception:
            request, causes = unkept.without_unkeepable(call.request, encode)
            if not causes:
                raise
        cleaned = copy.copy(call)
        cleaned.request = request
        pending = super()._pending(cleaned, parent, lane)
        unkept.mark(self, pending.event, "request", causes[0])
        return pending._replace(call=call)

    def _fits(self, event: Event) -> bool:
        """Counts what a request adds to the earlier ones."""
        turns = Turn.unseen(event.turn, self._counted)
        new = [turn.message for turn in turns]
        if event.kind != "llm" or id(event.head) not in self._counted:
            new.append(event.head)
        self._counted.update(turns, [id(event.head)])
        return self.allowance.take(new, extra=unkept.EVENT_BYTES)

    def cassette(self) -> Cassette:
        """The run, redacted. Ask once the tape has closed."""
        with self.lock:
            cassette = self._unsaved.cassette(self._ledger)
            cassette.note = self.redactor.text(" ".join([NOTE, *self._notes]))
        return cassette
