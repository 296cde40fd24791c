"""From the events as a file stores them to events with their references resolved."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from typing import Any

from agenttape.cassette import growth, verbatim
from agenttape.cassette.event import FORMAT, FORMAT_2_KEYS, Event, Fields, Json, Turn, reply_message
from agenttape.cassette.render import AnyStyle, render
from agenttape.cassette.text import brief, canonical
from agenttape.cassette.validate import Invalid, Path

MAX_MESSAGES = 20_000_000
MAX_CHARACTERS = 256_000_000
MAX_GROWN_CHARACTERS = 2_000_000_000

_USUAL_KEYS = frozenset({"seq", "kind", "name", "request", "response", "duration_ms", "hash"})
_HEAD_KEYS = ("params", "tools", "native", *FORMAT_2_KEYS)
_REFERENCE_KEYS = ("response_of", "result_of", "as", "parts", "messages_of", "first", "count")


def resolve(stored: list[Json], format: int) -> list[Event]:
    """`format` is the file's."""
    return _Resolver(stored, format, {}).events()


class Rereader:
    """Resolves a cassette's model calls again, in order, once references to some calls mean other responses."""

    def __init__(self, stored: list[Json], events: list[Event]) -> None:
        self._events = events
        self._places = {event.seq: at for at, event in enumerate(events)}
        self._replaced: dict[int, Fields] = {}
        self._resolver = _Resolver(stored, FORMAT, self._replaced)
        self._resolver.above = {event.seq: event for event in events}
        self._first_stale = len(events)

    def replace(self, seq: int, response: Fields) -> None:
        """From here on, a reference to this event means this response."""
        self._replaced[seq] = response
        self._first_stale = min(self._first_stale, self._places[seq] + 1)

    def is_fresh(self, seq: int) -> bool:
        return self._places[seq] < self._first_stale

    def refreshed(self) -> Iterator[Event]:
        """Yields each model call whose request may be out of date, made anew. The caller may stop at any."""
        resolver = self._resolver
        resolver.messages = resolver.characters = resolver.grown = 0
        while (at := self._first_stale) < len(self._events):
            self._first_stale += 1
            if self._events[at].kind == "llm":
                event = dataclasses.replace(self._events[at], head=resolver.stored[at]["request"])
                resolver.conversation(event, ("events", at, "request"))
                resolver.above[event.seq] = event
                yield event


class _Resolver:
    def __init__(self, stored: list[Json], format: int, replaced: Mapping[int, Fields]) -> None:
        self.format = format
        self.stored = stored
        self.replaced = replaced
        self.labels = {event["seq"] for event in stored if event.get("seq") is not None}
        self.above: dict[int, Event] = {}
        self.asked: dict[str, Json] = {}
        self.last: dict[int | None, int] = {}
        self.messages = self.characters = self.grown = 0

    def events(self) -> list[Event]:
        spare = max(self.labels, default=0)
        events = []
        for index, stored in enumerate(self.stored):
            path = ("events", index)
            seq = stored.get("seq")
            if seq is None:
                seq = spare = spare + 1
            elif seq in self.above:
                raise Invalid((*path, "seq"), f"seq {seq} is used twice: give this event another number")
            event = self.event(seq, stored, path)
            events.append(event)
            self.above[seq] = event
        return events

    def event(self, seq: int, stored: Json, path: Path) -> Event:
        kind, response = stored["kind"], stored.get("response")
        event = Event(seq, kind, stored["name"], stored["request"])
        if response is not None:
            event.response = Fields(response)
        event.duration_ms, event.format = stored.get("duration_ms"), self.format
        if (digest := stored.get("hash")) is not None:
            event.hash = str(digest)
        if not _USUAL_KEYS.issuperset(stored):
            _set_rare_fields(event, stored)
        if event.parent is not None:
            self.target(event.parent, (*path, "parent"))
        after = stored.get("after")
        if after is not None:
            labels = after if isinstance(after, list) else [after]
            event.after = tuple(self.target(label, (*path, "after")).seq for label in labels)
        elif kind != "embedding" and event.parent in self.last:
            event.after = (self.last[event.parent],)
        if kind != "embedding":
            self.last[event.parent] = seq
        if kind == "llm":
            self.conversation(event, (*path, "request"))
            self.note_tool_calls(event)
        elif kind == "tool":
            self.arguments(event, (*path, "request"))
        return event

    def target(self, seq: int, path: Path, kind: str | None = None) -> Event:
        event = self.above.get(seq) if seq in self.labels else None
        if event is None:
            why = (
                "does not stand above this one" if seq in self.labels else "is missing: no event has that seq"
            )
            raise Invalid(path, f"{path[-1]} refers to event {seq}, which {why}")
        if kind and event.kind != kind:
            raise Invalid(path, f"{path[-1]} needs an event of kind {kind}, but event {seq} is {event.kind}")
        return event

    def response(self, seq: int, path: Path, kind: str) -> Json:
        event = self.target(seq, path, kind)
        response = self.replaced.get(seq, event.response)
        # An edit may have turned the answer into an error. The requests that used it then match nothing.
        return {} if response is None else response

    def note_tool_calls(self, event: Event) -> None:
        if event.response and (calls := event.response.get("tool_calls")):
            calls = event.response["tool_calls"] = [
                {"id": f"call_{event.seq}_{index}", "name": "", "arguments": {}, **call}
                for index, call in enumerate(calls)
            ]
            self.asked.update((call["id"], call) for call in calls)

    def arguments(self, event: Event, path: Path) -> None:
        if "arguments" in event.head:
            return
        answers = event.head.get("answers")
        if answers is not None and answers not in self.asked:
            raise Invalid(
                (*path, "answers"),
                f"answers refers to the tool call {brief(answers, 60)}, which no response above makes",
            )
        event.head = {**event.head, "arguments": {} if answers is None else self.asked[answers]["arguments"]}

    def conversation(self, event: Event, path: Path) -> None:
        request = event.head
        head: Json = {}
        turn = None
        if (seq := request.get("continues")) is not None:
            base = self.target(seq, (*path, "continues"), "llm")
            reply = reply_message(self.response(seq, path, "llm")) | (request.get("reply") or {})
            head, turn = base.head, Turn(base.turn, reply)
        for key in _HEAD_KEYS:
            if key in request:
                value = request[key]
                if key != "native" and isinstance(value, dict) and list(value) == ["same_as"]:
                    seq = value["same_as"] if type(value["same_as"]) is int else -1
                    value = self.target(seq, (*path, key, "same_as"), "llm").head.get(key)
                elif key == "tools" and value:
                    value = verbatim.unwrap_tools(value)
                head = {**head, key: value}
        for index, message in enumerate(request.get("messages") or ()):
            where = (*path, "messages", index)
            if message.get("messages_of") is not None:
                turn = self.range(turn, message, where)
            else:
                turn = Turn(turn, self.message(message, where))
        event.head, event.turn = head, turn

    def range(self, turn: Turn | None, message: Json, path: Path) -> Turn | None:
        source = self.target(message["messages_of"], (*path, "messages_of"), "llm").turn
        first, count = message.get("first", 0), message.get("count", 1)
        length = source.length if source else 0
        if source is None or count < 1 or first + count > length:
            raise Invalid(
                path, f"event {message['messages_of']} has {length} messages, so this range is not in it"
            )
        self.messages += length
        if self.messages > MAX_MESSAGES:
            raise Invalid(path, f"the references expand to more than {MAX_MESSAGES:,} messages")
        while source.before and source.length > first + count:
            source = source.before
        if turn is None and first == 0:
            return source
        return Turn.extend(turn, source.messages()[first:])

    def message(self, stored: Json, path: Path) -> Json:
        if stored.get(verbatim.KEY) is not None:
            return dict(stored[verbatim.KEY])
        message = {key: value for key, value in stored.items() if key not in _REFERENCE_KEYS}
        if (seq := stored.get("response_of")) is not None:
            return reply_message(self.response(seq, (*path, "response_of"), "llm")) | message
        if (seq := stored.get("result_of")) is not None:
            message.setdefault("role", "tool")
            self.spend(text := self.part(stored, path), path)
            message.setdefault("content", text)
            if message["role"] == "tool" and (answers := self.above[seq].head.get("answers")) is not None:
                message.setdefault("tool_call_id", answers)
        elif stored.get("parts") is not None:
            message = self.joined(message, stored["parts"], path)
        if not message.get("role"):
            raise Invalid(path, "the message has no role")
        return message

    def joined(self, fields: Json, parts: list[Any], path: Path) -> Json:
        """A message whose content is given in parts. Where it extends a long prompt, that is not copied."""
        earlier = self.extended(parts[0], (*path, "parts", 0)) if parts else None
        texts = []
        for index in range(1 if earlier else 0, len(parts)):
            part = parts[index]
            texts.append(part if isinstance(part, str) else self.part(part, (*path, "parts", index)))
            self.spend(texts[-1], path)
        if earlier is None:
            return {**fields, "content": "".join(texts)}
        message = growth.grown(fields, earlier, "".join(texts))
        if growth.can_grow(earlier) and growth.can_grow(message):
            return message
        if growth.length_of(earlier) >= growth.LONG:
            self.spend(earlier["content"], path)
        return dict(message)

    def extended(self, part: Any, path: Path) -> Json | None:
        """The prompt that a first part names, if it fits the larger allowance for prompts that grow."""
        if not (isinstance(part, dict) and list(part) == ["prompt_of"] and part["prompt_of"] is not None):
            return None
        turn = self.target(part["prompt_of"], (*path, "prompt_of"), "llm").turn
        length = growth.length_of(turn.message) if turn else 0
        self.grown += length
        if (
            turn
            and length
            and self.grown <= MAX_GROWN_CHARACTERS
            and (length < 10_000 or length <= 2 * self.size)
        ):
            return turn.message
        return None

    def part(self, part: Json, path: Path) -> str:
        text: Any
        if (seq := part.get("result_of")) is not None:
            response = self.response(seq, (*path, "result_of"), "tool")
            result = response.get("result", response.get("items"))
            text = render(result, part.get("as") or "json")
            if not (part.get("as") or isinstance(result, str)):
                text = AnyStyle(text)
        elif (seq := part.get("content_of")) is not None:
            text = self.response(seq, (*path, "content_of"), "llm").get("content") or ""
        elif (seq := part.get("prompt_of")) is not None:
            turn = self.target(seq, (*path, "prompt_of"), "llm").turn
            text = turn.message.get("content") if turn else None
        else:
            raise Invalid(path, "a part is text, or one of prompt_of, content_of and result_of")
        if not isinstance(text, str):
            raise Invalid(path, f"event {seq} has no plain text to refer to")
        return text

    @functools.cached_property
    def size(self) -> int:
        return len(canonical(self.stored))

    def spend(self, text: str, path: Path) -> None:
        self.characters += len(text)
        if self.characters > MAX_CHARACTERS:
            raise Invalid(path, f"the references expand to more than {MAX_CHARACTERS:,} characters")


def _set_rare_fields(event: Event, stored: Json) -> None:
    if stored.get("error") is not None:
        event.error = Fields(stored["error"])
    for key in ("parent", "optional", "abandoned", "context", "started_ms", "borrowed", "rerun", "unkept"):
        if key in stored:
            setattr(event, key, stored[key])
    event.format = stored.get("format") or event.format
    event.schedule = stored.get("schedule") or {}
    event.plumbing, event.wrote = tuple(stored.get("plumbing", ())), tuple(stored.get("wrote", ()))
    event.lacks, event.unset = tuple(stored.get("lacks", "").split()), tuple(stored.get("unset", "").split())
