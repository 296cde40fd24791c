"""Events as programs see them, with references resolved."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from typing import Any

from agenttape.cassette.stored import PlainDict
from agenttape.cassette.values import decode

Json = dict[str, Any]

KINDS = ("llm", "tool", "embedding", "retrieval", "http", "rpc")
BODIES = ("tool", "retrieval")
"""The kinds whose body is the program's own code, and may make further calls."""

FORMAT = 2
FORMAT_2_KEYS = ("settings", "headers", "class", "shape")
"""The keys of a request that format 1 never stored. They are not compared with one of its events."""

_LISTS = frozenset({"messages", "tools", "tool_calls", "documents"})
_SCALARS = frozenset(
    {"content", "reasoning", "finish_reason", "model", "usage", "chunks", "answers", "native"}
)


class Fields(PlainDict):
    """A mapping from the format whose keys can also be read as attributes."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name in _LISTS:
            return [Fields(item) if type(item) is dict else item for item in self.get(name) or ()]
        if name == "params":
            return self.get(name, {})
        if name in self:
            return Fields(self[name]) if name == "usage" else self[name]
        if name in _SCALARS:
            return None
        raise AttributeError(name)


class Turn:
    """A message and all that came before it. Requests share these, so memory grows linearly with a run."""

    __slots__ = ("before", "length", "message")

    def __init__(self, before: Turn | None, message: Json) -> None:
        self.before = before
        self.message = message
        self.length: int = before.length + 1 if before else 1

    @staticmethod
    def extend(turn: Turn | None, messages: Iterable[Json]) -> Turn | None:
        for message in messages:
            turn = Turn(turn, message)
        return turn

    @staticmethod
    def unseen(turn: Turn | None, seen: Container[Any]) -> list[Turn]:
        """The turns of a conversation that follow the last one in `seen`, oldest first."""
        found = []
        while turn is not None and turn not in seen:
            found.append(turn)
            turn = turn.before
        found.reverse()
        return found

    def messages(self) -> list[Json]:
        return [turn.message for turn in Turn.unseen(self, ())]


@dataclass(slots=True, eq=False, repr=False)
class Event:
    """One call. Its attributes are the format's fields; typed values stand as they do in the file."""

    seq: int
    kind: str
    name: str
    head: Json
    """The request without its messages."""
    turn: Turn | None = None
    """The request's last message."""
    response: Fields | None = None
    error: Fields | None = None
    parent: int | None = None
    after: tuple[int, ...] = ()
    optional: bool = False
    abandoned: str | None = None
    context: list[Json] | None = None
    started_ms: float | None = None
    duration_ms: float | None = None
    hash: str | None = None
    locate: Callable[[], int | None] | None = field(default=None)
    format: int = FORMAT
    """The format under whose rules it was recorded, and is matched."""
    borrowed: bool = False
    """Whether its answer was recorded for another request."""
    rerun: bool = False
    """Whether its body ran as a part of the program, with the calls inside it taped one by one."""
    schedule: Json = field(default_factory=dict)
    """How it fell among the run's other calls: its `order`, `task`, `timeouts` and `cancelled`."""
    plumbing: tuple[str, ...] = ()
    """The ids of this reply's tool calls that the framework answered by itself, such as a handoff."""
    unset: tuple[str, ...] = ()
    """The fields of the model object that were at their default, as `name` or `name=default`."""
    wrote: tuple[str, ...] = ()
    """The classes of the in-memory stores that its body wrote to. Where it is served, they lack those writes."""
    unkept: str | None = None
    """Which part of it a Recorder could not keep whole, and why."""
    lacks: tuple[str, ...] = ()
    """For an imported event, what its source could not hold. That is never compared."""

    @property
    def request(self) -> Fields:
        if self.turn is None:
            return Fields(self.head)
        return Fields(self.head, messages=self.turn.messages())

    @property
    def line(self) -> int | None:
        """Where the event starts in its file."""
        return self.locate() if self.locate else None

    @property
    def arguments(self) -> Any:
        """A tool call's arguments, as Python values."""
        return decode(self.head.get("arguments"))

    @property
    def result(self) -> Any:
        """A tool call's result, as a Python value."""
        return decode(self.outcome.get("result"))

    @property
    def outcome(self) -> Json:
        """The response, or an empty mapping."""
        return self.response or {}

    @property
    def succeeded(self) -> bool:
        return self.error is None and self.response is not None

    @property
    def has_ended(self) -> bool:
        return self.response is not None or self.error is not None or self.abandoned is not None

    def __repr__(self) -> str:
        return f"<Event {self.seq}: {self.kind} {self.name}>"


def reply_message(response: Json) -> Json:
    """A model's response as it stands in the next request."""
    message: Json = {"role": "assistant"}
    if response.get("content"):
        message["content"] = response["content"]
    if response.get("tool_calls"):
        message["tool_calls"] = response["tool_calls"]
    return message
