"""Finding the tool calls that a program answered with no `tool` event. Their bodies run in replay."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple

from agenttape.cassette.event import Event, Json, Turn
from agenttape.cassette.render import STYLES, render
from agenttape.wire.call_ids import is_numbered

# By these, Pydantic AI and smolagents ask a model for its structured answer.
_OUTPUT_NAME = re.compile(r"final_answer|final_result(_[A-Z]\w*)?")
_OUTPUT_DESCRIPTION = "The final response which ends this conversation"
# Pydantic AI gives these answers without running a tool: to an output, a skipped or denied call, or bad arguments.
_NO_BODY_RAN = re.compile(
    r"Final result processed\.$|Output tool (not used|processed)\b|Tool not executed - |The tool call was denied\.$"
    r'|\d+ validation errors?:\n|\{"error":\[\{"type":"\w+","loc":'
)


class Definition(NamedTuple):
    """What tells a tool from another of its name."""

    name: str
    description: str
    parameters: frozenset[str]


class Untaped(NamedTuple):
    """A tool call that was answered with no event."""

    asked_in: Event
    """The model call whose reply made it."""
    tool: Definition


class ToolAudit:
    """Is shown a run's events in order. It pairs each tool result in a prompt with the model's tool call."""

    def __init__(self) -> None:
        self.taped: set[Definition] = set()
        """The tools that have answered the model with an event. A call of one that has none was refused."""
        self._open: dict[str | None, list[tuple[Event, Json]]] = defaultdict(list)
        self._last_seq: dict[str, int] = {}
        self._taped_ids: set[str] = set()
        self._unpaired: list[Event] = []
        self._seen: set[Turn] = set()

    def note_tool(self, event: Event) -> None:
        """A tool call has begun."""
        self._last_seq[event.name] = event.seq
        if answers := event.head.get("answers"):
            self._taped_ids.add(answers)
        else:
            self._unpaired = [*self._unpaired[-63:], event]

    def note_reply(self, event: Event, skip: Container[str] = ()) -> None:
        """A model has replied. Calls of the tools named in `skip` are of no concern."""
        offered = [tool.get("name") for tool in event.head.get("tools") or ()]
        if "computerUse" in offered:
            offered = []  # With this tool, Gemini calls functions that no request declares.
        for call in event.outcome.get("tool_calls") or ():
            name = call["name"]
            # A tool that the model made up has no body.
            if not (
                (offered and name not in offered) or name in skip or _is_output(_definition(event, name))
            ):
                self._taped_ids.discard(call.get("id"))
                # A numbered id is the same in every conversation, so such a call is found by its name.
                self._open[None if is_numbered(call.get("id")) else call.get("id") or None].append(
                    (event, call)
                )

    def asked_in(self, call_id: str) -> Event | None:
        """The model call that made this tool call, if it is still unanswered."""
        waiting = self._open.get(call_id)
        return waiting[-1][0] if waiting else None

    def numbered_call(self, name: str) -> tuple[Event | None, str | None]:
        """The model call and the id of the latest unanswered call of a tool, among those that came with no id."""
        for event, call in reversed(self._open.get(None, ())):
            if call["name"] == name and call.get("id") not in event.plumbing:
                return event, call.get("id")
        return None, None

    def check(self, event: Event) -> list[Untaped]:
        """The untaped calls whose results this model call is the first to carry."""
        found = []
        for turn in Turn.unseen(event.turn, self._seen):
            self._seen.add(turn)
            for asked_in, call in self._answered_by(turn):
                tool = _definition(asked_in, call["name"])
                if self._was_taped(asked_in, call, turn.message):
                    self.taped.add(tool)
                elif call.get("id") not in asked_in.plumbing and not _says_no_body_ran(turn.message):
                    found.append(Untaped(asked_in, tool))
        return [each for each in found if each.tool not in self.taped]

    def _answered_by(self, turn: Turn) -> Iterator[tuple[Event, Json]]:
        if turn.message.get("role") != "tool":
            yield from self._take_retold(turn)
        elif found := self._take(turn):
            yield found

    def _take_retold(self, turn: Turn) -> Iterator[tuple[Event, Json]]:
        """smolagents retells a reply's calls as the assistant's text, and gives their results as the user's."""
        reply = turn.before.message if turn.before else {}
        text = reply.get("content")
        if reply.get("role") == "assistant" and isinstance(text, str):
            for call_id, waiting in self._open.items():
                if call_id and waiting and call_id in text and waiting[-1][1]["name"] in text:
                    yield waiting.pop()

    def _take(self, turn: Turn) -> tuple[Event, Json] | None:
        """The open call that a tool message answers: by its id, or else by what the reply above it asked."""
        call_id = str(turn.message.get("tool_call_id") or "") or None
        if call_id and self._open.get(call_id):
            found = self._open[call_id].pop()
            if not self._open[call_id]:
                del self._open[call_id]
            return found
        reply: Turn | None = turn
        while reply and reply.message.get("role") == "tool":
            reply = reply.before
        calls = (reply.message.get("tool_calls") if reply else None) or ()
        names = [call["name"] for call in calls if call_id is None or call.get("id") == call_id]
        # A loaded cassette has made up ids for calls that had none.
        for waiting in self._open.values() if call_id is None or is_numbered(call_id) else [self._open[None]]:
            for index, (_, call) in enumerate(waiting):
                if call["name"] in names:
                    return waiting.pop(index)
        return None

    def _was_taped(self, asked_in: Event, call: Json, answer: Json) -> bool:
        if call.get("id") in self._taped_ids or self._last_seq.get(call["name"], -1) > asked_in.seq:
            return True
        # The model may know a taped function by another name.
        for event in self._unpaired:
            result = event.outcome.get("result", event.outcome.get("items"))
            if event.head.get("arguments") == call.get("arguments") and (
                event.error or any(render(result, style) == answer.get("content") for style in STYLES)
            ):
                return True
        return False


def _definition(event: Event, name: str) -> Definition:
    """The tool of this name, as a model call offered it."""
    tool: Json = next((each for each in event.head.get("tools") or () if each.get("name") == name), {})
    schema = tool.get("parameters")
    properties = schema.get("properties") if isinstance(schema, dict) else None
    parameters = frozenset(properties if isinstance(properties, dict) else ())
    return Definition(name, str(tool.get("description") or ""), parameters)


def _is_output(tool: Definition) -> bool:
    return bool(_OUTPUT_NAME.fullmatch(tool.name)) or tool.description.endswith(_OUTPUT_DESCRIPTION)


def _says_no_body_ran(answer: Json) -> bool:
    text = answer.get("content")
    return answer.get("role") == "tool" and isinstance(text, str) and bool(_NO_BODY_RAN.match(text))


class CassetteAudit:
    """The audit of a whole cassette, which can look ahead."""

    def __init__(self, events: list[Event]) -> None:
        audit = ToolAudit()
        found: list[Untaped] = []
        for event in events:
            if event.kind == "tool":
                audit.note_tool(event)
            elif event.kind == "llm":
                found += audit.check(event)
                audit.note_reply(event)
        self.taped = audit.taped
        self.untaped: dict[int, list[str]] = {}
        """For the `seq` of each model call, the untaped tools that its reply calls."""
        for asked_in, tool in found:
            if tool not in self.taped:
                self.untaped.setdefault(asked_in.seq, []).append(tool.name)
