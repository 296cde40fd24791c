"""What the engine asks of a source of answers: a recording, a script, or the real world."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from agenttape.cassette.event import Event, Json
from agenttape.engine.call import Call
from agenttape.errors import MismatchError, TapeError
from agenttape.matching.keys import Reduced
from agenttape.matching.wording import called


class PendingCall(NamedTuple):
    """A call that has begun, in the forms that a source needs to answer it."""

    number: int
    """Its place among the run's calls, from 1."""
    call: Call
    event: Event
    """The call's request, typed and redacted."""
    reduced: Reduced
    """The parts of the request that are compared."""
    previous: Event | None
    """The recorded event that this task, thread or pool job played last."""
    stored: Call
    """The call that `event` was made of: its request has only the parts that are stored."""
    heartbeat: bool = False
    """Whether it is a GET or HEAD from an older thread, which may come more or less often than it did."""


@dataclass(slots=True)
class Answer:
    """How a served call ends. `response` and `error` are in their stored form."""

    response: Json | None = None
    error: Json | None = None
    abandoned: str | None = None
    context: list[Json] | None = None
    duration_ms: float | None = None
    """How long it took when it was real. `latency` scales this."""
    origin: Event | None = None
    exception: BaseException | None = None
    """The very exception to raise for `error`."""
    produce: Callable[[bool], Any] | None = None
    """Makes the answer when it is due, told whether the caller is async. Returns an Answer, or an awaitable."""
    borrowed: bool = False
    """Whether `origin` was recorded for another request."""


class Source:
    """Base class for sources of answers. By default it has none, so every call runs for real."""

    is_outdated = False
    """Whether a partial replay has made a live call that a plain replay would miss."""

    def answer(self, pending: PendingCall, *, peek: bool = False) -> Answer | None:
        """None lets the call run for real. With `peek`, nothing is used up."""
        return None

    def is_early(self, pending: PendingCall) -> bool:
        """Whether the call is recorded, but after one that is still unplayed."""
        return False

    def allow_retry(self, answer: Answer) -> None:
        """A fault corrupted this answer, so a retry may ask for it once more."""

    def observe(self, pending: PendingCall) -> None:
        """A call that ran for real has ended; its outcome is in `pending.event`."""

    def reconsider(self, error: TapeError, pending: PendingCall) -> None:
        """The program went on after this error. Its next calls may tell better what went wrong."""

    def overrun(self, pending: PendingCall, answer: Answer) -> TapeError:
        """The error for a program that wants more of an abandoned answer than there is."""
        return MismatchError(f"{called(pending.event)} was abandoned before it had an answer")

    def verdict(self) -> TapeError | None:
        """What is wrong with the run, should it end now."""
        return None
