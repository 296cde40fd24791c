"""What the engine asks of a source of answers: a recording, a script, or the real world."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from agenttape.cassette.event import Event, Json
from agenttape.engine.call import Call
from agenttape.errors import TapeError
from agenttape.matching.keys import Reduced


class Question(NamedTuple):
    number: int
    call: Call
    event: Event
    """The call's request, typed and redacted."""
    reduced: Reduced
    previous: Event | None
    """The recorded event that this task, thread or pool job played last."""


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


class Source:
    """As it stands, the real world: it answers nothing."""

    def answer(self, question: Question, *, peek: bool = False) -> Answer | None:
        """None lets the call run for real. With `peek`, nothing is used up."""
        return None

    def is_early(self, question: Question) -> bool:
        """Whether the call is recorded, but after one that is still unplayed."""
        return False

    def spare(self, answer: Answer) -> None:
        """A fault spoilt this answer, so a retry may ask for it once more."""

    def observe(self, question: Question) -> None:
        """A call that ran for real has ended; its outcome is in `question.event`."""

    def reconsider(self, error: TapeError, question: Question) -> None:
        """The program went on after this error. Its next calls may tell better what went wrong."""

    def verdict(self) -> TapeError | None:
        """What is wrong with the run, should it end now."""
        return None
