"""Finding the tool calls that a program answered with no `tool` event. Their bodies run in replay."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from agenttape.cassette.event import Event, Json, Turn
from agenttape.cassette.render import STYLES, render

# By these, frameworks that have no adapter ask a model for its structured answer.
_OUTPUT_TOOLS = ("final_result", "final_answer")


class Untaped(NamedTuple):
    """A tool call that was answered with no event."""

    asked_in: Event
    """The model call whose reply made it."""
    name: str


class ToolAudit:
    """Is shown a run's events in order. It pairs each tool result in a prompt with the model's tool call."""

    def __init__(self, taped_names: Iterable[str] = ()) -> None:
        self._open: dict[str | None, list[tuple[Event, Json]]] = defaultdict(list)
        self._taped_names = set(taped_names)
        self._taped_ids: set[str] = set()
        self._unpaired: list[Event] = []
        self._seen: set[Turn] = set()

    def note_tool(self, event: Event) -> None:
        """A tool call has begun."""
        self._taped_names.add(event.name)
        if answers := event.head.get("answers"):
            self._taped_ids.add(answers)
        else:
            self._unpaired = [*self._unpaired[-63:], event]

    def note_reply(self, event: Event, skip: Container[str] = ()) -> None:
        """A model has replied. Calls of the tools named in `skip` are of no concern."""
        offered = [tool.get("name") for tool in event.head.get("tools") or ()]
        for call in event.outcome.get("tool_calls") or ():
            name = call["name"]
            # A tool that the model made up has no body.
            if not ((offered and name not in offered) or name in skip or name.startswith(_OUTPUT_TOOLS)):
                self._taped_ids.discard(call.get("id"))
                self._open[call.get("id") or None].append((event, call))

    def asked_in(self, call_id: str) -> Event | None:
        """The model call that made this tool call, if it is still unanswered."""
        waiting = self._open.get(call_id)
        return waiting[-1][0] if waiting else None

    def check(self, event: Event) -> Iterator[Untaped]:
        """The untaped calls whose results this model call is the first to carry."""
        for turn in Turn.unseen(event.turn, self._seen):
            self._seen.add(turn)
            if turn.message.get("role") == "tool" and (found := self._take(turn)):
                asked_in, call = found
                if call.get("id") not in asked_in.plumbing and not self._was_taped(call, turn.message):
                    yield Untaped(asked_in, call["name"])

    def _take(self, turn: Turn) -> tuple[Event, Json] | None:
        """The open call that a tool message answers: by its id, or else by what the reply above it asked."""
        call_id = str(turn.message.get("tool_call_id") or "") or None
        if call_id and self._open.get(call_id):
            return self._open[call_id].pop()
        reply: Turn | None = turn
        while reply and reply.message.get("role") == "tool":
            reply = reply.before
        calls = (reply.message.get("tool_calls") if reply else None) or ()
        names = [call["name"] for call in calls if call_id is None or call.get("id") == call_id]
        # A loaded cassette has made up ids for calls that had none.
        for waiting in self._open.values() if call_id is None else [self._open[None]]:
            for index, (_, call) in enumerate(waiting):
                if call["name"] in names:
                    return waiting.pop(index)
        return None

    def _was_taped(self, call: Json, answer: Json) -> bool:
        if call.get("id") in self._taped_ids or call["name"] in self._taped_names:
            return True
        # The model may know a taped function by another name.
        for event in self._unpaired:
            result = event.outcome.get("result", event.outcome.get("items"))
            if event.head.get("arguments") == call.get("arguments") and (
                event.error or any(render(result, style) == answer.get("content") for style in STYLES)
            ):
                return True
        return False


def untaped_in(events: list[Event]) -> dict[int, list[str]]:
    """For the `seq` of each model call in a cassette, the untaped tools that its reply calls."""
    audit = ToolAudit(event.name for event in events if event.kind == "tool")
    found = defaultdict(list)
    for event in events:
        if event.kind == "tool":
            audit.note_tool(event)
        elif event.kind == "llm":
            for asked_in, name in audit.check(event):
                found[asked_in.seq].append(name)
            audit.note_reply(event)
    return found
