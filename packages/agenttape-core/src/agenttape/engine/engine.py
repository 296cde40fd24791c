"""The engine, which decides each call of a run."""

from __future__ import annotations

import contextlib
import logging
import warnings
from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING, cast

from agenttape._own_io import own_io
from agenttape.cassette.event import Event, Json
from agenttape.cassette.run import Cassette
from agenttape.cassette.text import PLACEHOLDER, canonical
from agenttape.cassette.values import BadValue, encode
from agenttape.config.hosts import parse_host
from agenttape.config.options import Options
from agenttape.engine.admission import Admission
from agenttape.engine.answers import Answer, PendingCall, Source
from agenttape.engine.call import Call
from agenttape.engine.call_gaps import CallGaps
from agenttape.engine.exchange import Exchange
from agenttape.engine.fakes import faults
from agenttape.engine.ledger import Ledger
from agenttape.engine.log import Log
from agenttape.engine.recording import Recording
from agenttape.engine.replay.fork import ForkPlayer, before_fork
from agenttape.engine.replay.late_cancel import LateCancels
from agenttape.engine.replay.player import Player
from agenttape.engine.replay.schedule import Schedule
from agenttape.engine.reruns import is_rerun, is_seen_again
from agenttape.engine.starting_state import StartingState
from agenttape.engine.watchdog import Watchdog
from agenttape.errors import (
    CassetteError,
    MismatchError,
    TapeError,
    TapeWarning,
    UnplayedError,
)
from agenttape.matching.keys import Reducer
from agenttape.matching.wording import called
from agenttape.redaction import Redactor
from agenttape.runtime import lanes, scope
from agenttape.runtime.freeze.draws import Draws
from agenttape.runtime.pool_jobs import PoolJobs

if TYPE_CHECKING:
    from agenttape.drift import Diff

__tracebackhide__ = True

_RETRIES_IN_A_LANE = 200
_RETRIES = 20_000


class Abort(BaseException):
    """Breaks out of a loop that catches every Exception and retries. The tape's end raises the real error."""


class NotYet(Exception):
    """A `patient` call came before its turn. The tape is as it was."""


class Engine(scope.ScopedTape):
    """The working side of a `Tape`: it decides whether each call is served or real, and ends the run."""

    def __init__(
        self,
        options: Options,
        outer: scope.ScopedTape | None = None,
        script: Source | None = None,
        recording: Recording | None = None,
    ) -> None:
        super().__init__(options, outer)
        self.winding_down = False
        """Calls from now on are recorded as optional: they come after a test's verdict."""
        self.recording = recording or Recording(options)
        try:
            recorded = self.recording.read()
        except CassetteError as error:
            recorded, self.error = None, error
        self.recorded = recorded
        """The cassette that is being served."""
        self.redactor = Redactor(
            options.redact, self.recording.first_placeholder, keep_claims=not self.passive
        )
        start = recorded.start if recorded else {}
        self.stored_inputs = start.get("inputs")
        self.starting_state = (
            StartingState(self, start["starting_state"]) if "starting_state" in start else None
        )
        self._reducer = Reducer(options.match)
        self._source = script or Source()
        if recorded or options.mode == "extend":
            player = Player if options.fork is None else ForkPlayer
            self._source = player(recorded or Cassette([]), options, self._reducer, self.redactor)
        plain = (
            options.mode == "replay"
            and options.match.order == "strict"
            and not (options.partial or options.faults)
        )
        self.log = Log(recorded, plain)
        kinds = frozenset() if options.mode in ("script", "passthrough") else options.freeze
        try:
            self.draws = Draws(
                kinds,
                recorded,
                kept=not self.sealed,
                extending=options.mode == "extend" or options.fork is not None,
            )
        except CassetteError as error:
            self.draws, self.error = Draws(frozenset(), None), error
        self.injector = faults.Injector(options.faults, "")
        if running := self.trial:
            running.tapes.append(self)
            self.injector = faults.Injector(
                options.faults + running.faults, f"{running.seed} {len(running.tapes)}"
            )
        events = recorded.events if recorded and not (options.latency or options.live) else []
        if recorded and events and options.fork is not None:
            events = before_fork(recorded, options.fork)
        schedule = Schedule(
            self, events, expects_all=plain and options.match.unplayed == "error" and not self.trial
        )
        self._late_cancels = LateCancels()
        self.pool_jobs = PoolJobs(events)
        self.names_tasks = not self.sealed or any(
            "task" in event.schedule or "job" in event.schedule for event in (recorded or self).events
        )
        self.call_gaps = CallGaps(self, recorded)
        self._ledger = Ledger(self, self.log, self._source, schedule, self.call_gaps)
        self.recording.start_journal(self._ledger)
        self._admission = Admission(self._ledger, recorded, self._reducer)
        self._watchdog = Watchdog(options.limits, options.fixes)
        self._running: list[Exchange] = []
        self._retries: Counter[Hashable] = Counter()
        self._warned_of_late_call = False

    @property
    def events(self) -> list[Event]:
        """The calls made so far."""
        with self.lock:
            return self.log.events()

    @property
    def drift(self) -> Diff:
        """How this run differs from the cassette that it started from. False if it does not."""
        with self.lock:
            return self.recording.drift(self._ledger)

    @property
    def start(self) -> Json:
        """The `inputs` and the `starting_state` for its cassette. A run that replays some passes them on."""
        start = {
            "inputs": self.stored_inputs,
            "starting_state": self.starting_state and self.starting_state.entries,
        }
        return {key: value for key, value in start.items() if value is not None}

    @property
    def asked(self) -> bool:
        """Whether the run has tried to make any call."""
        return bool(self.calls or self._retries)

    def begin(self, call: Call, frame: scope.Frame) -> Exchange | None:
        """Decides a call. None means that it is none of the tape's business, and runs as it is."""
        if frame.inside:
            frame = frame._replace(inside=scope.enclosing(frame.inside))
        inside, rerun = cast("tuple[Exchange | None, Exchange | None]", frame[1:])
        if inside.covers(call) if inside else rerun and is_seen_again(call, rerun.call, self.options):
            return None
        if call.host and (address := parse_host(call.host)) and self.options.allow_hosts.allow(*address):
            self.call_gaps.allowed(call.host)
            return None
        parent = inside or rerun
        with self.lock:
            if self.closed:
                if not self.has_let_go:
                    self._refuse_late_call(call)
                if not inside:
                    self._warn_of_late_call(call)
                return None
            lane = (call.lane or lanes.current(), parent and parent.event.seq)
            if self.error:
                raise self._again(call, lane)
            if not inside and self._admission.runs_untaped(call, rerun.event if rerun else None, lane):
                return None
            try:
                if call.only_if_recorded and not self._is_recorded(call, parent, lane):
                    return None
                return self._begin(self._pending(call, parent, lane), frame, lane)
            except NotYet:
                raise
            except TapeError as error:
                self.stick(error)
                raise
            except Exception as error:
                if self.mode == "passthrough":
                    return None
                if self.passive:
                    raise
                cause = None if isinstance(error, BadValue) else error
                raise self._ledger.unrecordable(call, error, "request") from cause

    def _begin(self, pending: PendingCall, frame: scope.Frame, lane: Hashable) -> Exchange:
        call, event = pending.call, pending.event
        if call.routine:
            return self._begin_routine(pending, frame, lane)
        if call.kind == "http" and event.head.get("method") in ("GET", "HEAD") and scope.is_background(frame):
            event.optional, pending = True, pending._replace(heartbeat=True)
        if call.patient and self._source.is_early(pending):
            self.calls -= 1
            raise NotYet
        self._watchdog.check(pending.number, event, pending.reduced, lane)
        self.call_gaps.begun(pending, _outermost(frame.inside))
        if not frame.inside:
            event.rerun = is_rerun(call, self.options, by_default=event.format > 1)
        fault = self.injector.pick(call)
        injected = fault is not None and not fault.corrupts
        answer: Answer | None
        if fault and injected:
            due = self._source.answer(pending, peek=True) if fault.error == "disconnect" else None
            answer = faults.failure(fault, call, due.response if due else None)
        else:
            try:
                answer = self._source.answer(pending)
            except MismatchError as miss:
                if held := self._late_cancels.hold(miss):
                    return Exchange(self._ledger, pending, held, frame, None)
                raise
        origin = answer.origin if answer else None
        self._ledger.timing.begun(event)
        if origin:
            self._ledger.schedule.begun(origin, rerun=event.rerun)
            self._late_cancels.begun(origin)
        if event.rerun and (origin or (answer is None and self.options.offline)):
            answer = None
            self.log.add_rerun(event, lane, origin)
        else:
            if origin:
                self.call_gaps.serving(pending, origin)
            if answer is None:
                self._go_live(pending)
            else:
                event.rerun = False
            self.log.add(event, lane, answer, injected)
        if self._ledger.journal:
            with own_io():
                self._ledger.journal.scrub()
        exchange = Exchange(self._ledger, pending, answer, frame, fault)
        if exchange.live:
            self._note_running(exchange)
        return exchange

    def _begin_routine(self, pending: PendingCall, frame: scope.Frame, lane: Hashable) -> Exchange:
        """Most such calls leave no event, so they meet no fault or limit, and take no number from other calls."""
        self.calls -= 1
        self._ledger.timing.begun(pending.event, may_vanish=True)
        self.log.add(pending.event, lane, None, injected=False)
        exchange = Exchange(self._ledger, pending, None, frame, None)
        self._note_running(exchange)
        return exchange

    def _is_recorded(self, call: Call, parent: Exchange | None, lane: Hashable) -> bool:
        pending = self._admission.pending(call, parent.event if parent else None, lane)
        due = self._source.answer(pending, peek=True)
        return bool(due and due.origin and not due.borrowed)

    def _go_live(self, pending: PendingCall) -> None:
        self._check_placeholders(pending)
        if self.mode == "extend":
            self.draws.go_live()

    def _note_running(self, exchange: Exchange) -> None:
        self._running = [other for other in self._running if not other.ended]
        if exchange.call.holders and not exchange.rerun:
            for other in self._running:
                if other.call.holders and not other.rerun:
                    other.overlapped = exchange.overlapped = True
        self._running.append(exchange)

    def _pending(self, call: Call, parent: Exchange | None, lane: Hashable) -> PendingCall:
        self.calls += 1
        return self._admission.pending(
            call, parent.event if parent else None, lane, optional=self.winding_down
        )

    def _check_placeholders(self, pending: PendingCall) -> None:
        if self.recording.first_placeholder > 1 and (
            found := PLACEHOLDER.search(canonical(encode(pending.call.request)))
        ):
            raise TapeError(
                f"call {pending.number}, {called(pending.event)}, would go out for real with {found[0]} in it, "
                f"a placeholder from {self.label} that stands for a secret. It did not run. Make the call that "
                f"returned the secret live too, or: {self.options.fixes.record()}"
            )

    def _warn_of_late_call(self, call: Call) -> None:
        if self.mode != "record" or self.passive or self._warned_of_late_call:
            return
        self._warned_of_late_call = True
        message = self.redactor.text(
            f"{call.kind} {call.name} was called by a thread or task of {self.label}, which has ended. It runs "
            "for real and is not recorded, so a replay will refuse it. Wait for it inside the tape, and record again."
        )
        try:
            warnings.warn(message, TapeWarning, stacklevel=2)
        except TapeWarning:  # The program has made warnings errors, and recording must not stop its call.
            logging.getLogger("agenttape").warning("%s", message)

    def _refuse_late_call(self, call: Call) -> None:
        message = (
            f"{call.kind} {call.name} was called by a thread or task of {self.label}, which has ended, and did "
            "not run. Wait for it inside the tape; or, for a worker that outlives tapes, hand it "
            "agenttape.bind(function)."
        )
        # There is no tape left for the error to stick to, and the one that is open now may be innocent.
        warnings.warn(message, TapeWarning, stacklevel=2)
        raise TapeError(message)

    def _again(self, call: Call, lane: Hashable) -> BaseException:
        assert self.error
        self._retries.update((lane, None))
        if self._retries[lane] > _RETRIES_IN_A_LANE or self._retries[None] > _RETRIES:
            return Abort(f"the program keeps retrying after: {self.error}")
        if self._retries[None] < 50:
            with contextlib.suppress(BadValue):
                self._source.reconsider(self.error, self._pending(call, None, lane))
        return self.error.with_traceback(None) if self._retries[None] > 3 else self.error

    def job_cancelled(self) -> None:
        with self.lock:
            self._ledger.timing.job_cancelled()

    # The end.

    def verdict(self) -> TapeError | None:
        """What is wrong with the run, should it end now."""
        with self.lock:
            error = self.error or next(iter(self._late_cancels.held), None) or self._source.verdict()
            if error is None and (unfired := self.injector.unfired()):
                if self.options.match.unplayed == "error":
                    return UnplayedError(f"{self.label}: {'; '.join(unfired)}")
                warnings.warn(f"{self.label}: {'; '.join(unfired)}", TapeWarning, stacklevel=2)
            return error

    def unplayed(self) -> TapeError | None:
        with self.lock:
            return self._source.verdict() if self.recorded else None

    def save(self, *, raised: bool = False, failed: bool = False) -> None:
        """Write what is recorded so far. `raised`: the block did. `failed`: the test did."""
        with self.lock, own_io():
            self.pool_jobs.mark(self.log.added)
            self.recording.save(self._ledger, raised=raised, failed=failed or self.error is not None)

    def close(self, *, raised: bool = False, failed: bool = False) -> None:
        with self.lock, own_io():
            if self.closed:
                return
            try:
                for exchange in list(self._running):
                    # The reader of an open HTTP stream, such as a thread that awaits events, has not left.
                    left = exchange.streaming and exchange.call.kind not in ("http", "rpc")
                    with contextlib.suppress(TapeError):  # It sticks.
                        exchange.abandon("closed" if left else "cancelled")
                if not (raised or failed or self.error):
                    with contextlib.suppress(TapeError):  # It sticks.
                        self.call_gaps.ending()
                self.save(raised=raised, failed=failed)
                self.recording.tidy()
            finally:
                self.closed = True
                if self._ledger.journal:
                    self._ledger.journal.release()
                self.draws.close()
                self.memos.clear()
        if not (raised or self.error):
            for idle in self._idle_arguments():
                warnings.warn(f"{self.label}: {idle}", TapeWarning, stacklevel=4)

    def _idle_arguments(self) -> list[str]:
        """A misspelt path or name loosens the matching, and does nothing else."""
        paths = self._reducer.rules.unused if self.options.own_match else []
        idle = [f"the path {path!r} in Match fits nothing" for path in paths]
        if self.options.own_live and self.options.live:
            events = [*self.events, *(self.recorded.events if self.recorded else ())]
            unused = self.options.live.unused({(event.kind, event.name) for event in events})
            idle += [f"the selector {text!r} in live picks no call" for text in unused]
        return idle


def _outermost(body: scope.Body | None) -> Event | None:
    """The event of the real call that encloses all others."""
    while body and body.outer:
        body = body.outer
    return cast("Exchange", body).event if body else None
