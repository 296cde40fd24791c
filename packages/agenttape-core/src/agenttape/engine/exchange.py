"""One call in progress. It holds all policy and does no I/O; the drivers do the waiting and the running."""

from __future__ import annotations

import sys
import time
from collections.abc import Awaitable, Callable, Generator, Iterator
from typing import Any, TypeVar, cast

from agenttape.cassette.event import BODIES, Fields, Json
from agenttape.cassette.exceptions import stopping_at
from agenttape.cassette.raised import raise_with_context
from agenttape.cassette.values import BadValue, decode, encode_outcome
from agenttape.config.faults import Fault
from agenttape.engine import effects, exact, state, unkept
from agenttape.engine.answers import Answer, PendingCall
from agenttape.engine.call import Call, RejectedReply
from agenttape.engine.encoder import stored_response
from agenttape.engine.fakes import faults
from agenttape.engine.ledger import Ledger
from agenttape.engine.replay.pauses import Pause
from agenttape.errors import TapeError
from agenttape.matching.wording import cited
from agenttape.runtime import lanes, scope
from agenttape.runtime.trial import trial
from agenttape.runtime.waiting import count_time

T = TypeVar("T")

__tracebackhide__ = True

_PATIENCE = 5.0  # Seconds that a call which was cancelled when recorded waits, beyond its time, for the same.
# Where the exceptions that interrupt a call come from. KeyboardInterrupt and pytest's outcomes are in `builtins`.
_INTERRUPTERS = ("builtins", "asyncio", "trio", "gevent", "greenlet", "eventlet", "_pytest", "agenttape")
_CHUNK_BYTES = 20  # About what a file keeps of a chunk that is an object.


class Exchange:
    """A call is a sequence of items and an ending: done, raised or abandoned.

    If `live`, run the real call inside `running()` and report how it goes with `finish`, or with `add` and
    `finish_stream`. Otherwise wait with `settle` or `asettle`, then take `result()` or `chunks()`.
    """

    def __init__(
        self,
        ledger: Ledger,
        pending: PendingCall,
        answer: Answer | None,
        frame: scope.Frame,
        fault: Fault | None,
    ) -> None:
        self._ledger, self.tape, self.pending, self.outer = ledger, ledger.tape, pending, frame.inside
        self.rerun = answer is None and pending.event.rerun
        """Whether the body runs as a part of the program: offline in replay, with its own calls taped."""
        self._frame = frame
        self.outer_rerun = cast("Exchange | None", frame.rerun)
        self.effects: list[Json] = []
        """What the real body has done to its run so far."""
        self.call, self.event = pending.call, pending.event
        self.live = answer is None
        self.answer = answer or Answer()
        self.ended = False
        self.overlapped = False
        """Whether another call could change the same context meanwhile."""
        self._fault = fault if fault and fault.corrupts else None
        self._unkept = self._closing = False
        self._kept: list[Any] | None = None
        self._streamed = 0
        holders = self.call.holders.items() if self.live else ()
        self._before = {name: state.snapshot(holder) for name, holder in holders} if holders else {}
        self._give_ups = self.tape.give_ups.count
        self._began = time.perf_counter()
        self.handled = sys.exception() if self.live else None
        """The error that the caller is handling while the real call runs. It is no part of the call's own errors."""
        self._watch = self.call.watch if self.live else None
        if self._watch:
            self._watch.started()

    def covers(self, call: Call) -> bool:
        """Whether a call made inside this one is only a part of it, such as the request beneath a model call."""
        if call.kind in ("http", "rpc") or (call.kind == self.call.kind and call.name == self.call.name):
            return True
        return self.call.kind not in BODIES and call.kind not in BODIES

    def lingers(self) -> bool:
        """Work that a tool's body left running is still the tool's. A client's own threads are not."""
        return not self.ended or self.call.kind in BODIES

    # A live call.

    @property
    def held(self) -> bool:
        """A fault is to corrupt this live answer: read it whole, then give the program `result()` or `chunks()`."""
        return self.live and self._fault is not None

    @property
    def streaming(self) -> bool:
        return self._kept is not None

    def running(self) -> _Running:
        """The scope of the real call, or of one pull on its stream. An exception in it ends the exchange."""
        inner = self._frame._replace(rerun=self) if self.rerun else self._frame._replace(inside=self)
        return _Running(self, inner)

    def add(self, chunk: Any) -> None:
        """The real stream has yielded a chunk."""
        if not self.ended:
            if self._kept is None:
                self._kept = []
                self._ledger.timing.tick(self.event)
            self._kept.append(self._recording(self.call.keep, chunk))
            if self.tape.passive:
                self._streamed += len(chunk) if isinstance(chunk, str | bytes) else _CHUNK_BYTES
                if self._unkept or not self._ledger.allowance.has(self._streamed):
                    self.give_up(unkept.TOO_LARGE)

    def give_up(self, cause: object) -> None:
        """A passive tape ends the event without its outcome. The real call goes on."""
        with self.tape.lock:
            if not self.ended:
                self._lose_outcome(cause)
                self._kept = None
                self._end()

    def _lose_outcome(self, cause: object) -> None:
        self._unkept = True
        unkept.mark(self.tape, self.event, "outcome", cause)

    def finish(self, result: Any) -> None:
        """The real call has returned."""
        if self.call.routine and not self._kept_someone_waiting():
            self._forget()
        else:
            self._end(lambda: self.call.dump(result))

    def _kept_someone_waiting(self) -> bool:
        """Whether the program gave up on the real call, or cancelled it. A call that was abandoned has its event."""
        return (
            self.ended or "cancelled" in self.event.schedule or self.tape.give_ups.since(self._give_ups) > 0
        )

    def finish_stream(self, returned: Any = None) -> None:
        """`returned` is a generator's own return value."""
        more = {} if returned is None else {"result": returned}
        self._end(lambda: self.call.dump_stream(self._kept or []) | more)

    def fail(self, error: BaseException, *, told_to_cancel: bool = True) -> None:
        """The real call has raised, or was cancelled. A body that was not `told_to_cancel` raised by itself."""
        # A rerun body has made calls of its own, which need their parent.
        if isinstance(error, self.call.signals) and not self.rerun:
            self._forget()
        elif self._closing and _is_the_bodys_own(error):
            self._end(error=error, abandoned="closed")
        elif self._closing or isinstance(error, GeneratorExit):
            self.abandon()
        elif _is_the_bodys_own(error) or (_is_asyncios(error) and not told_to_cancel):
            self._end(error=error)
        else:
            self.abandon("cancelled")

    def begin_closing(self) -> None:
        """The reader is closing the real stream. Unless it has all of it, an error in that belongs to the event."""
        if self.ended or not self.live:
            return
        if self._kept and not self._recording_if_passive(self.call.is_whole, self._kept):
            self._closing = True
        else:
            self.abandon()

    def abandon(self, how: str = "closed") -> None:
        """The reader left (`closed`), or the call was `cancelled` while it waited."""
        if self.ended or not self.live:
            return
        kept = self._kept
        if kept is None:
            response = self._recording_if_passive(self.call.dump_unanswered)
            self._end((lambda: response) if response else None, abandoned=how)
        elif self._recording_if_passive(self.call.is_whole, kept):
            self.finish_stream()
        else:
            self._end(lambda: self.call.dump_stream(kept), abandoned=how)

    def _end(
        self,
        dump: Callable[[], Json] | None = None,
        error: BaseException | None = None,
        abandoned: str | None = None,
    ) -> None:
        duration = (time.perf_counter() - self._began) * 1000
        with self.tape.lock:
            if self.ended:
                return
            if self.handled is None:
                self._recording(self._store, dump, error)
            else:
                with stopping_at(self.handled):
                    self._recording(self._store, dump, error)
            stored = [self.event.response, self.event.error, self.event.context]
            if not (self._unkept or self._ledger.allowance.take(stored)):
                self._lose_outcome(unkept.TOO_LARGE)
            if self._unkept:
                self.event.response, self.event.error, self.event.context = Fields(), None, None
                if self.event.kind == "embedding":  # Its response cannot be empty.
                    self.event.response, abandoned = None, "closed"
            self._mark_ended()
            self.event.duration_ms, self.event.abandoned = duration, abandoned
            if not (abandoned or self.rerun) and (outlasted := self.tape.give_ups.since(self._give_ups)):
                self.event.schedule["timeouts"] = outlasted
            self._recording_if_passive(self._ledger.ended, self.pending)

    def _mark_ended(self) -> None:
        self.ended, self.handled = True, None
        watch, self._watch = self._watch, None
        if watch:
            watch.ended()

    def _forget(self) -> None:
        self._mark_ended()
        self._ledger.forget(self.pending)

    def _store(self, dump: Callable[[], Json] | None, error: BaseException | None) -> None:
        event, redactor = self.event, self.tape.redactor
        redactor.read_environment()
        if dump:
            self.answer = Answer(self._stored(dump()))
            event.response = Fields(redactor.value(self.answer.response))
            if self._fault:
                self.answer = faults.corrupt(self._fault, event.kind, self.answer)
        if error is not None:
            stored = encode_outcome(self.call.dump_error(error))
            if self._kept:
                stored["partial"] = stored_response(event.kind, self.call.dump_stream(self._kept))
            event.error = Fields(redactor.value(stored))
        changes: list[Json] = []
        version = self._ledger.next_version() if self.overlapped and self._before else None
        for name, before in self._before.items():
            changes += state.changes(before, self.call.holders[name], version, name)
        for change in (changes := redactor.value(changes)):
            # The last step of a path is a field's name, which may say that its value is secret.
            if "set" in change and isinstance(field := change["path"][-1], str):
                change["set"] = redactor.named(field, change["set"])
        # As the items of a stream, because a secret may be cut in two between progress events.
        event.context = [*redactor.value({"items": self.effects})["items"], *changes] or None

    def _stored(self, response: Json) -> Json:
        try:
            return stored_response(self.event.kind, response)
        except Exception:
            if not (self.tape.passive and self.event.kind in BODIES) or self.rerun:
                raise
        response, causes = unkept.without_unkeepable(response, encode_outcome)
        unkept.mark(self.tape, self.event, "outcome", "; ".join(causes))
        return stored_response(self.event.kind, response)

    def _recording_if_passive(self, step: Callable[..., T], *args: Any) -> T | None:
        return self._recording(step, *args) if self.tape.passive else step(*args)

    def _recording(self, step: Callable[..., T], *args: Any) -> T | None:
        """A fault in keeping an outcome fails the tape, or a framework could swallow it and lose the event."""
        try:
            return step(*args)
        except Exception as error:
            if isinstance(error, TapeError) and not self.tape.passive:
                self._forget()
                raise self.tape.stick(error) from None
            if self.rerun:  # Replay runs the body again, so it can do without the outcome.
                self._unkept = True
                return None
            if self.tape.passive:
                self._lose_outcome(error)
                return None
            self._forget()
            if self.tape.options.mode == "passthrough":
                return None
            raise self._ledger.unrecordable(self.call, error, "outcome") from (
                None if type(error) is BadValue else error
            )

    # A served call.

    def is_plain(self) -> bool:
        """Whether the answer is a recorded one that takes no time, and brings nothing that has to be done again."""
        answer, tape = self.answer, self.tape
        origin = answer.origin
        if origin is None or answer.abandoned or answer.context or answer.produce or self._fault:
            return False
        if tape.options.latency or tape.trial or trial.get() or "cancelled" in origin.schedule:
            return False
        return origin.seq not in self._ledger.log.children

    def ends_at_once(self) -> bool:
        """Takes a plain answer, unless the rest of the program should run first."""
        assert self.answer.origin
        if is_due := self._ledger.schedule.end_if_due(self.answer.origin):
            self.accept(self.answer)
        return is_due

    def prepare(self) -> None:
        """Shows an abandoned call its response, because it may never get as far as reading it."""
        if self.answer.abandoned and self.answer.response:
            self._replaying(lambda: self.call.load_abandoned(decode(self.answer.response)))

    def delay(self) -> float:
        """The seconds to wait before answering."""
        seconds, latency = (self.answer.duration_ms or 0) / 1000, self.tape.options.latency
        return 0 if count_time(seconds * (latency or 1)) else seconds * latency

    def turns(self, *, awaited: bool = True) -> Generator[Pause, None, None]:
        """Yields for as long as the rest of the program should run first, so that calls end in recorded order."""
        if self.answer.origin:
            yield from self._ledger.schedule.turns(self.answer.origin, self._give_ups, awaited=awaited)

    @property
    def outlived_cancellation(self) -> bool:
        """Whether the recorded body was cancelled, and then returned or raised something else."""
        return self.answer.origin is not None and self.answer.origin.schedule.get("cancelled") == "during"

    def patience(self) -> float:
        """The seconds to wait, once all is delivered, to be cancelled as the recorded call was."""
        return (
            (self.answer.duration_ms or 0) / 1000 + _PATIENCE if self.answer.abandoned == "cancelled" else 0
        )

    def accept(self, answer: Answer) -> None:
        """Take the final answer, which a script may only now have made."""
        if answer.origin and answer.origin.unkept:
            raise self.unreadable(
                f"the Recorder could not keep its {answer.origin.unkept}. Mend the event by hand and delete its "
                "`unkept`, or name the call in live"
            )
        if answer.origin and answer.origin.rerun and answer.response == {}:
            fix = self.tape.options.fixes.rerun([f"{self.event.kind}:{self.event.name}"])
            raise self.unreadable(
                f"it was recorded under rerun, and its outcome could not be kept. Pass {fix}"
            )
        if self._fault:
            self._ledger.allow_retry(answer)
            answer = faults.corrupt(self._fault, self.event.kind, answer)
        self.answer = answer
        self._ledger.served(self.pending, answer)
        for name, holder in self.call.holders.items() if answer.context else ():
            changes = [each for each in answer.context or () if "path" in each and each.get("of") == name]
            with self.tape.lock:
                self._replaying(state.apply, changes, holder, self._ledger.versions)

    def redo(self, awaited: bool = False) -> Iterator[Awaitable[None]]:
        """Does again what the body did to its run. If `awaited`, it yields what the caller has to await."""
        for entry in self.answer.context or ():
            if "effect" not in entry or not (effect := effects.declared(entry["effect"])):
                continue
            if "unkept" in entry:
                effects.warn_of_unkept(self, entry)
            elif awaited and effect.aredo:
                yield self._aredo(effect.aredo, decode(entry.get("value")))
            else:
                self._replaying(effect.redo, self.call, decode(entry.get("value")))
        origin = self.answer.origin
        if origin and self.call.kind in BODIES and (inner := self._ledger.log.descendants(origin)):
            for listener, alistener in effects.inner_call_listeners:
                if awaited and alistener:
                    yield self._aredo(alistener, inner)
                else:
                    self._replaying(listener, self.call, inner)

    async def _aredo(self, aredo: Callable[[Call, Any], Awaitable[None]], value: Any) -> None:
        try:
            await aredo(self.call, value)
        except TapeError:
            raise
        except Exception as error:
            raise self.unreadable(repr(error)) from error

    def result(self) -> Any:
        """What the call returns. Raises what it raised."""
        if self.answer.error is not None or self.answer.abandoned:
            raise_with_context(self.ending())
        return self._replaying(lambda: self.call.load(self._decoded(self.answer.response)))

    def chunks(self) -> Iterator[Any]:
        """What the stream yields. After the last one, raise `ending()` if there is one."""
        answer = self.answer
        response = answer.response if answer.error is None else answer.error.get("partial")
        if response is not None:
            load = (
                self.call.load_stream
                if answer.error is None and not answer.abandoned
                else self.call.load_partial
            )
            chunks, done = self._replaying(lambda: iter(load(self._decoded(response)))), object()
            while (chunk := self._replaying(next, chunks, done)) is not done:
                yield chunk

    def _decoded(self, response: Json | None) -> Any:
        """A model's reply is mostly plain JSON, which has only to be copied."""
        copy = response and self.event.kind == "llm" and exact.plain_copy(dict(response))
        return copy or decode(response)

    def returned(self) -> Any:
        """A generator's own return value."""
        response = self.answer.response or {}
        return self._replaying(decode, response.get("result")) if "items" in response else None

    @property
    def fails(self) -> bool:
        return self.answer.error is not None or self.answer.abandoned is not None

    def ending(self) -> BaseException:
        """The exception that ends a call which `fails`."""
        answer = self.answer
        if answer.exception is not None:
            return answer.exception
        if answer.error is None or answer.abandoned == "closed":
            return self._ledger.overrun(self.pending, answer)
        return self._error(answer.error)

    def close(self) -> None:
        """The reader closes the served stream. This raises what closing the real one raised."""
        if self.answer.error is not None and self.answer.abandoned == "closed":
            raise self._error(self.answer.error)

    def _error(self, recorded: Json) -> BaseException:
        answer = self.answer
        stored = {key: value for key, value in recorded.items() if key != "partial"}
        error = self._replaying(lambda: self.call.load_error(decode(stored)))
        if answer.origin is not None:
            note = f"Replayed from {self.tape.label}, {cited(answer.origin)}."
            vars(error)["__notes__"] = [*vars(error).get("__notes__", ()), note]
        return error

    def _replaying(self, step: Callable[..., T], *args: Any) -> T:
        try:
            return step(*args)
        except Exception as error:
            with self.serving():
                if isinstance(error, RejectedReply):
                    raise error.__cause__ or error from None
                if isinstance(error, (TapeError, BadValue, *self.call.signals)):
                    raise
                cause = repr(error)
                if (
                    isinstance(stored := self.answer.error or self.answer.response, dict)
                    and "native" in stored
                ):
                    cause += ". Its native may be damaged"
                raise self.unreadable(cause) from error

    def unreadable(self, cause: object) -> TapeError:
        """Fails the tape over an answer that cannot be built. The error names the file and the line."""
        return self._ledger.unreadable(self.pending, self.answer, cause)

    def serving(self) -> _Serving:
        """A fault in making an answer fails the tape, or a framework could swallow it."""
        return _Serving(self)


class _Serving:
    __slots__ = ("_exchange",)

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange

    def __enter__(self) -> None: ...

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if isinstance(error, TapeError):
            self._exchange.tape.stick(error)
        elif isinstance(error, BadValue):
            raise self._exchange.unreadable(error) from None


class _Running:
    __slots__ = ("_cancels", "_entered", "_exchange")

    def __init__(self, exchange: Exchange, frame: scope.Frame) -> None:
        self._exchange = exchange
        self._entered = scope.Entered(frame)

    def __enter__(self) -> None:
        self._cancels = lanes.cancel_requests()
        if not self._exchange.ended:
            self._exchange.handled = sys.exception()
        self._entered.__enter__()

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        self._entered.__exit__()
        if sys.is_finalizing():
            return
        told_to_cancel = lanes.cancel_requests() > self._cancels
        if told_to_cancel and (error is None or _is_the_bodys_own(error)):
            self._exchange.event.schedule["cancelled"] = "during"
        if error is not None and not isinstance(error, StopIteration | StopAsyncIteration):
            self._exchange.fail(error, told_to_cancel=told_to_cancel)


def _is_the_bodys_own(error: BaseException) -> bool:
    """Whether a call raised this by itself, and was not interrupted from outside."""
    if isinstance(error, Exception | SystemExit):
        return True
    if isinstance(error, BaseExceptionGroup):
        return all(map(_is_the_bodys_own, error.exceptions))
    kinds = type(error).__mro__[:-2]  # Without BaseException and object.
    return not any(str(kind.__module__).partition(".")[0] in _INTERRUPTERS for kind in kinds)


def _is_asyncios(error: BaseException) -> bool:
    """Whether an error is asyncio's cancellation, or a group of those and ordinary exceptions."""
    if isinstance(error, BaseExceptionGroup):
        return all(isinstance(each, Exception) or _is_asyncios(each) for each in error.exceptions)
    return "asyncio" in sys.modules and isinstance(error, sys.modules["asyncio"].CancelledError)
