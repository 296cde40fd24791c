"""The gaps that a run's calls show: tools that leave no event, and model calls that nothing compares."""

from __future__ import annotations

import dataclasses
import functools

from agenttape.cassette.event import BODIES, Event
from agenttape.cassette.run import Cassette
from agenttape.config.fixes import RERUN_WARNING
from agenttape.engine import imported
from agenttape.engine.answers import PendingCall
from agenttape.engine.call import Call
from agenttape.engine.tool_audit import CassetteAudit, ToolAudit
from agenttape.matching.wording import called, cited
from agenttape.runtime import hints
from agenttape.runtime.scope import ScopedTape

__tracebackhide__ = True


class CallGaps:
    """Reports gaps to the tape. A cassette shows them before the tool runs; a live call shows them afterwards."""

    def __init__(self, tape: ScopedTape, recorded: Cassette | None) -> None:
        self._tape = tape
        self._events = recorded.events if recorded else []
        self._audit = ToolAudit()
        # Only the replay shows whether the program tapes the tools whose events an import derived.
        self._derived = {event.name for event in self._events if imported.is_derived(event)}
        self._safe: set[str] = set()
        self._real_bodies: set[int | None] = set()
        self._with_own_prompts: set[int] = set()
        self._only_http = True
        self.let_through: str | None = None
        """A local address to which `allow_hosts` let a request through."""

    def begun(self, pending: PendingCall, body: Event | None) -> None:
        """A call has begun. `body` is the outermost real call that it was made in."""
        event = pending.event
        self._only_http &= event.kind == "http"
        if pending.call.own_prompts:
            self._with_own_prompts.add(event.seq)
        if body is not None:
            self._real_bodies.add(event.parent)
            named_live = self._tape.options.live.picks(body.kind, body.name) and self._tape.options.offline
            is_checked = named_live or body.seq in self._with_own_prompts
            if event.kind == "llm" and body.kind in BODIES and not is_checked:
                self._unchecked(body, f"makes a model call ({event.name}), and replay will serve it whole")
        elif self._tape.sealed and not self._derived:
            return
        elif event.kind == "tool":
            self._audit.note_tool(event)
        elif event.kind == "llm":
            for _, tool in self._audit.check(event):
                is_taped = tool in self._cassette.taped and tool.name not in self._derived
                if not (is_taped or tool.name in self._safe):
                    self._untaped(tool.name, f"before call {pending.number}")

    def replied(self, pending: PendingCall) -> None:
        """A model call that no cassette answered has its reply."""
        if pending.event.kind == "llm" and pending.event.parent not in self._real_bodies:
            self._audit.note_reply(pending.event, pending.call.safe_tools)

    def serving(self, pending: PendingCall, origin: Event) -> None:
        """A recorded event is about to be served."""
        if origin.kind == "llm":
            if origin.lacks:
                served = dataclasses.replace(origin, seq=pending.event.seq)
                self._audit.note_reply(served, pending.call.safe_tools)
            for name in self._cassette.untaped.get(origin.seq, ()):
                if name not in pending.call.safe_tools:
                    self._untaped(name, f"after {cited(origin)}")
        elif origin.kind in BODIES and origin.seq in self._with_model_calls and not pending.call.own_prompts:
            self._unchecked(origin, f"is served whole from {cited(origin)}, which holds model calls")

    def plumbing(self, call_id: str | None, name: str | None = None) -> None:
        """The framework has answered this tool call by itself."""
        event = self._audit.asked_in(call_id) if call_id else None
        if event is None and name:
            event, call_id = self._audit.numbered_call(name)
        if event and call_id and call_id not in event.plumbing:
            event.plumbing += (call_id,)

    def above_the_wire(self, call: Call, *, reruns: bool) -> None:
        """A call runs as it did under vcrpy, and the requests that it makes are served."""
        if call.kind in ("llm", "embedding"):
            self._safe.update(name for name in self._derived if name in call.safe_tools)
        elif reruns:
            self._safe.add(call.name)
        else:
            self._tape.report_gap(
                "untaped_tool",
                f"{call.kind}:{call.name}",
                f"{call.kind} {call.name} runs for real, because vcrpy recorded only its HTTP requests",
                f"To have it served: {self._tape.options.fixes.record()}",
            )

    def never_taped(self, call: Call) -> None:
        """A call runs for real, as it did when format 1 recorded this cassette."""
        self._tape.report_gap(
            "untaped_tool",
            f"{call.kind}:{call.name}",
            f"{call.kind} {call.name} runs for real, because format 1 never recorded such a call",
            f"To have it served: {self._tape.options.fixes.record()}",
        )

    def allowed(self, host: str) -> None:
        """A request goes out unrecorded, because `allow_hosts` names its host."""
        if hints.is_local(host):
            self.let_through = host

    def ending(self) -> None:
        """A run that only made requests to a local web app has probably tested none of that app."""
        if not self._only_http:
            return
        apps = [hints.local_app(event) for event in self._tape.events if not event.optional]
        if apps and all(apps):
            address = str(apps[0])
            self._tape.report_gap(
                "unchecked_calls",
                f"the app at {address}",
                f"the run has nothing but requests to {address}. If that is the app under test, replay serves its "
                "replies whole, so a change to its agent passes",
                *hints.own_app(address, self._tape.options),
            )

    @functools.cached_property
    def _cassette(self) -> CassetteAudit:
        return CassetteAudit(self._events)

    @functools.cached_property
    def _with_model_calls(self) -> set[int]:
        """The events in whose bodies a model was called, at any depth."""
        found = imported.with_model_calls(self._events)
        for event in reversed(self._events):
            if event.parent is not None and (event.kind == "llm" or event.seq in found):
                found.add(event.parent)
        return found

    def _untaped(self, name: str, where: str) -> None:
        options = self._tape.options
        if not (options.rerun.picks("tool", name) or options.live.picks("tool", name)):
            self._tape.report_gap(
                "untaped_tool",
                f"tool:{name}",
                f"the model's call of {name} is answered {where} with no tool event, so its body runs in replay",
                *options.fixes.untaped_tool(self._rerun("tool", name), options.mode == "script"),
            )

    def _unchecked(self, body: Event, what: str) -> None:
        self._tape.report_gap(
            "unchecked_calls",
            f"{body.kind}:{body.name}",
            f"{called(body)} {what}, so a change to its prompts or its model passes",
            "To run its body offline and compare them, put @agenttape.tool on whatever in it has a side effect, "
            f"and pass {self._rerun(body.kind, body.name)}, {RERUN_WARNING}.",
        )

    def _rerun(self, kind: str, name: str) -> str:
        options = self._tape.options
        return options.fixes.rerun([*options.rerun.texts, f"{kind}:{name}"])
