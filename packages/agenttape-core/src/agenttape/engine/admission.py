"""Under which rules a call goes on the tape: today's, format 1's, or those of an imported event."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable

from agenttape.cassette.event import FORMAT, Event
from agenttape.cassette.run import Cassette
from agenttape.cassette.values import BadValue
from agenttape.engine.answers import PendingCall
from agenttape.engine.call import Call
from agenttape.engine.encoder import RequestEncoder
from agenttape.engine.imported import ImportedEvents
from agenttape.engine.ledger import Ledger
from agenttape.engine.requests import RequestFilter
from agenttape.engine.reruns import is_rerun
from agenttape.matching.keys import Reducer


class Admission:
    """Makes a pending call of each described one, in the form that its recorded event can be compared with."""

    def __init__(self, ledger: Ledger, recorded: Cassette | None, reducer: Reducer) -> None:
        self._ledger, self._tape, self._reducer = ledger, ledger.tape, reducer
        events = recorded.events if recorded else []
        self._encoder = RequestEncoder(self._tape.redactor, events)
        self._requests = RequestFilter(self._tape.options.match, recorded)
        self._imported = ImportedEvents(events)
        self._has_other_rules = self._requests.has_format_1 or bool(self._imported)

    def runs_untaped(self, call: Call, parent: Event | None, lane: Hashable) -> bool:
        """Whether the cassette comes from a source that could not hold this call, which therefore runs."""
        if not self._has_other_rules:
            return False
        return self._predates_its_hook(call) or self._runs_to_the_wire(call, parent, lane)

    def _predates_its_hook(self, call: Call) -> bool:
        """A call that format 1 never taped runs as it did then, and is a gap."""
        requests = self._requests
        if not requests.has_format_1 or requests.has_format_2(call) or call.as_format_1() is not None:
            return False
        if self._tape.options.live.picks(call.kind, call.name):
            return False
        if not is_rerun(call, self._tape.options):
            self._ledger.gaps.never_taped(call)
        return True

    def _runs_to_the_wire(self, call: Call, parent: Event | None, lane: Hashable) -> bool:
        """An imported vcrpy cassette holds the requests that a framework's call makes, so that call has to run."""
        imported = self._imported
        if not imported or self._tape.options.live.picks(call.kind, call.name):
            return False
        # No source says which calls were made inside a body, so a rerun one makes them as the program's own.
        reruns = is_rerun(call, self._tape.options)
        if not (reruns or imported.is_above_the_wire(call)):
            return False
        if imported.is_also_recorded(call):
            with contextlib.suppress(BadValue):
                due = self._ledger.source.answer(self.pending(call, parent, lane), peek=True)
                if due and not (due.origin and due.origin.lacks):
                    return False
        self._ledger.gaps.above_the_wire(call, reruns=reruns)
        return True

    def pending(
        self, call: Call, parent: Event | None, lane: Hashable, *, optional: bool = False
    ) -> PendingCall:
        """The call under the rules of the event that is to answer it."""
        seq, requests = self._ledger.log.next_seq(), self._requests

        def described(call: Call, stored: Call, format: int) -> PendingCall:
            event = self._encoder.event(seq, stored)
            event.parent = parent.seq if parent else None
            event.optional, event.format = optional, format
            if self._tape.names_tasks and (parent is None or parent.rerun):
                event.schedule["task"] = self._tape.draws.task_paths.current().name
            return PendingCall(
                self._tape.calls,
                call,
                event,
                self._reducer.reduce(event),
                self._ledger.log.previous(lane),
                stored,
            )

        if not self._has_other_rules:
            return described(call, requests.current(call), FORMAT)
        if requests.has_format_1 and (old_call := call.as_format_1()):
            old = described(old_call, requests.format_1(old_call), 1)
            if requests.all_format_1 and not self._may_run(call):
                return old
            due = self._ledger.source.answer(old, peek=True)
            if due and (due.origin is None or due.origin.format == 1):
                return old
        imported = []
        for lacked in self._imported.lacks_for(call):
            stored = self._imported.lacking(requests.current(call), lacked)
            imported.append(described(call, stored, FORMAT))
            due = self._ledger.source.answer(imported[-1], peek=True)
            if due and (due.origin is None or due.origin.lacks == lacked):
                imported[-1].event.lacks = lacked
                return imported[-1]
        if imported and not (self._may_run(call) or self._imported.is_also_recorded(call)):
            return imported[0]  # It is a miss, whose message must not show what is never compared.
        return described(call, requests.current(call), FORMAT)

    def _may_run(self, call: Call) -> bool:
        """Whether a call that the cassette does not answer may run for real."""
        options = self._tape.options
        return (
            self._tape.mode == "extend"
            or options.fork is not None
            or options.live.picks(call.kind, call.name)
        )
