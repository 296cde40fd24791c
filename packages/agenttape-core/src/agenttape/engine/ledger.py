"""The state of a run that its exchanges report to."""

from __future__ import annotations

from typing import Any

from agenttape.cassette.text import dotted
from agenttape.cassette.values import BadValue
from agenttape.engine.answers import Answer, PendingCall, Source
from agenttape.engine.call import Call
from agenttape.engine.call_gaps import CallGaps
from agenttape.engine.journal import Journal
from agenttape.engine.log import Log
from agenttape.engine.replay.schedule import Schedule
from agenttape.engine.timing import Timing
from agenttape.engine.unkept import Allowance
from agenttape.errors import CassetteError, TapeError, file_error
from agenttape.matching.wording import called
from agenttape.runtime.scope import ScopedTape


class Ledger:
    """Passes the outcome of each call on to the log, the source of answers and the schedule.

    The engine begins a call. From then on its `Exchange` talks only to this.
    """

    def __init__(
        self, tape: ScopedTape, log: Log, source: Source, schedule: Schedule, gaps: CallGaps
    ) -> None:
        self.gaps, self.timing = gaps, Timing(tape)
        self.tape, self.log, self.source, self.schedule = tape, log, source, schedule
        self.versions: dict[Any, int] = {}
        """For each field of a context, the latest of the parallel changes that replay has made to it."""
        self._version = 0
        self.journal: Journal | None = None
        self.allowance = Allowance(None)

    def ended(self, pending: PendingCall) -> None:
        """A real call has ended. The caller holds the tape's lock."""
        if pending.event in self.log.live and self.tape.mode in ("record", "extend"):
            self.log.totals.recorded += 1
        self.timing.tick(pending.event)
        self.gaps.replied(pending)
        self.source.observe(pending)
        if self.journal and self.log.live and not self.tape.closed:
            self.journal.write()

    def forget(self, pending: PendingCall) -> None:
        """A real call is to leave no event."""
        with self.tape.lock:
            self.log.remove(pending.event)

    def served(self, pending: PendingCall, answer: Answer) -> None:
        """A served call has been given its answer."""
        with self.tape.lock:
            self.log.served(pending.event, answer)
            self.timing.tick(pending.event)
            if answer.origin is None:
                self.gaps.replied(pending)

    def allow_retry(self, answer: Answer) -> None:
        with self.tape.lock:
            self.source.allow_retry(answer)

    def next_version(self) -> int:
        self._version += 1
        return self._version

    def overrun(self, pending: PendingCall, answer: Answer) -> TapeError:
        """Fails the tape: the program wants more of an answer than was recorded."""
        return self.tape.stick(self.source.overrun(pending, answer))

    def unrecordable(self, call: Call, error: Exception, part: str) -> TapeError:
        """Fails the tape: this `part` of a call cannot be stored."""
        path = error.path[:8] if isinstance(error, BadValue) else []
        cause = self.tape.redactor.text(str(error) if isinstance(error, BadValue) else repr(error))
        fix = "Return plain data, or teach the type with agenttape.register_codec."
        if path[:1] == ["arguments"] and len(path) > 1:
            fix = f'Leave it out with @agenttape.tool(ignore=["{path[1]}"]), or use agenttape.register_codec.'
        where = f"{dotted(path) or f'the {part}'} of {call.kind} {call.name}"
        return self.tape.stick(
            CassetteError(f"{self.tape.label}: {where} cannot be recorded: {cause}. {fix}")
        )

    def unreadable(self, pending: PendingCall, answer: Answer, cause: object) -> TapeError:
        """Fails the tape: a stored answer cannot be made into what the program expects."""
        text = self.tape.redactor.text(f"{called(pending.event)} cannot be replayed: {cause}")
        line = answer.origin.line if answer.origin else None
        return self.tape.stick(file_error(self.tape.path or self.tape.label, line, text))
