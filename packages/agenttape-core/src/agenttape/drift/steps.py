"""A run as it is compared: no ids, timings or chunks, and each message traced to the call that made it."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from agenttape.cassette import growth
from agenttape.cassette.event import Event, Json, Turn
from agenttape.cassette.render import AnyStyle, render
from agenttape.cassette.stored import TAG
from agenttape.cassette.text import canonical, dotted
from agenttape.drift.masks import Masks
from agenttape.matching.functions import Deferred
from agenttape.matching.keys import Reducer

_NOT_COMPARED = ("native", "usage", "chunks", "reason", "headers", "tool_calls", "vectors", "model")
_IDS = ("previous_response_id", "conversation_id", "conversation")
SYSTEM_ROLES = ("system", "developer")


@dataclass(slots=True, eq=False)
class RequestedCall:
    """A tool call in a model's response."""

    by: Step
    name: str
    arguments: Any
    key: str
    ran: Step | None = None


@dataclass(slots=True, eq=False)
class TracedMessage:
    """A message in a request."""

    value: Json
    key: str
    source: Step | None = None
    """The call whose response or result it repeats."""
    answers: RequestedCall | None = None
    any_style: bool = False
    left_out: Json = field(default_factory=dict)
    """What replay compares in the message although `value` leaves it out or sorts it."""
    may_be_reply: bool = False
    """Whether a model had answered in this run before the message was first sent."""
    place: str = ""
    """Where a tool's result stands among those of parallel calls, if no event tells."""

    @property
    def role(self) -> str:
        return str(self.value.get("role"))


@dataclass(slots=True, eq=False)
class Step:
    """One event as it is compared, linked to the calls that it follows and to its partner in the other run."""

    event: Event
    index: int
    name: str
    head: Json
    head_key: str
    conversation_ids: Json
    """The ids by which the provider finds the conversation so far, each under its path. `head` lacks them."""
    turn: Turn | None
    response: Json
    failure: Json | None
    context: list[Json] = field(default_factory=list)
    outcome: str = ""
    """Equal for two calls that ended alike."""
    requested_calls: list[RequestedCall] = field(default_factory=list)
    answers: RequestedCall | None = None
    after: list[Step] = field(default_factory=list)
    children: list[Step] = field(default_factory=list)
    prompts: tuple[int, int] = (0, 0)
    """Hashes of the system messages and of the user's. They only guide the alignment."""
    partner: Step | None = None
    out_of_order: bool = False


class Steps:
    """Turns a run's events into steps, and traces each message to the call that produced it."""

    def __init__(self, events: list[Event], reducer: Reducer, masks: Masks) -> None:
        self._reducer, self._masks = reducer, masks
        self.all: list[Step] = []
        self.top: list[Step] = []
        self.vectors: dict[str, Any] = {}
        """For each embedded text, its vector."""
        self._traced: dict[int, TracedMessage] = {}
        self._prompts: dict[Turn | None, tuple[int, int]] = {None: (0, 0)}
        self._heads: dict[int, tuple[Json, str, Json]] = {}
        self._masked: dict[int, tuple[Json, Json]] = {}
        self._digests = growth.Digests()
        self._replies: dict[str, Step] = {}
        self._results: dict[str, Step] = {}
        self._ids: dict[str, RequestedCall] = {}
        self._waiting: dict[str, list[RequestedCall]] = defaultdict(list)
        by_seq: dict[int | None, Step] = {}
        for event in events:
            step = self._step(event)
            step.after += [by_seq[seq] for seq in event.after if seq in by_seq]
            (by_seq[event.parent].children if event.parent in by_seq else self.top).append(step)
            by_seq[event.seq] = step
            self.all.append(step)

    def message_at(self, turn: Turn) -> TracedMessage:
        return self._traced[id(turn.message)]

    def _step(self, event: Event) -> Step:
        head, turn = event.head, event.turn
        if self._reducer.rules.need_whole_request:
            head = dict(self._reducer.rules.on_whole(dict(event.request), []))
            turn = Turn.extend(None, head.pop("messages", None) or ())
        reduced = self._head(dataclasses.replace(event, head=head, turn=None))
        response, failure = self._masks(_response(event)), self._masks(failure_of(event))
        step = Step(event, len(self.all), self._name(event, reduced[0]), *reduced, turn, response, failure)
        step.context = [
            {k: self._masks(v) for k, v in c.items() if k != "version"} for c in event.context or ()
        ]
        if event.kind == "llm":
            self._read_messages(step)
            self._note_reply(step)
        elif event.kind == "tool":
            self._note_result(step)
        elif event.kind == "embedding":
            vectors = (event.response.get("vectors") if event.response else None) or []
            for index, text in enumerate(step.head.get("texts", ())):
                if index < len(vectors) or canonical(text) not in self.vectors:
                    self.vectors[canonical(text)] = vectors[index] if index < len(vectors) else None
        step.outcome = canonical([response, failure, sorted(call.key for call in step.requested_calls)])
        return step

    def _name(self, event: Event, head: Json) -> str:
        """An `http` event is named by its method and host, unless a rule has freed the host."""
        name: str = self._masks(event.name)
        if event.kind == "http" and self._reducer.rules:
            method, _, host = name.partition(" ")
            url = head.get("url", "")
            if isinstance(url, Deferred) or host not in str(url):
                return method
        return name

    def _head(self, event: Event) -> tuple[Json, str, Json]:
        value = self._reducer.reduce(event).head.value
        if id(value) not in self._heads or self._reducer.rules.need_whole_request:
            head = self._masks(value)
            ids: Json = {}
            if event.kind == "llm":
                head = _without_ids(head, ids)
            self._heads[id(value)] = head, canonical(head), ids
        return self._heads[id(value)]

    def _read_messages(self, step: Step) -> None:
        fresh, turn = [], step.turn
        while turn not in self._prompts:
            assert turn
            fresh.append(turn)
            turn = turn.before
        system, user = self._prompts[turn]
        for turn in reversed(fresh):
            if (traced := self._traced.get(id(turn.message))) is None:
                traced = self._traced[id(turn.message)] = self._message(turn)
                if traced.source and (traced.answers or traced.value.get("tool_calls")):
                    step.after.append(traced.source)
            if traced.role in SYSTEM_ROLES:
                system = hash((system, traced.key))
            elif traced.role != "tool" and not traced.source:
                user = hash((user, traced.key))
            self._prompts[turn] = system, user
        step.prompts = system, user

    def _message(self, turn: Turn) -> TracedMessage:
        message, rules = turn.message, self._reducer.rules
        if rules and not rules.need_whole_request:
            message = rules.on_message(message, turn.length - 1, [])
        own = growth.added_part(message)
        value = {k: self._masks(v) for k, v in own.items() if (v or v == 0) and k != "tool_call_id"}
        if growth.can_grow(message):
            return self._long_message(message, value)
        traced = TracedMessage(value, "", any_style=type(message.get("content")) is AnyStyle)
        if value.get("role") == "assistant":
            traced.left_out = _take_providers_parts(value)
            traced.source = self._replies.get(_reply_key(turn.message))
            traced.may_be_reply = bool(self._replies)
        elif value.get("role") == "tool":
            traced.answers, content = self._ids.get(message.get("tool_call_id", "")), message.get("content")
            traced.source = traced.answers.ran if traced.answers else None
            if traced.source is None and isinstance(content, str):
                traced.source = self._results.get(content)
            asked, call_id = _ids_asked_before(turn), message.get("tool_call_id")
            if traced.answers:
                traced.place = traced.answers.key
            elif call_id and asked.count(call_id) == 1:
                traced.place = f"{asked.index(call_id):09}"
            if call_id and asked and call_id not in asked:
                traced.left_out = {"tool_call_id": "(of no call)"}
        traced.key = canonical(value)
        return traced

    def _long_message(self, message: Json, fields: Json) -> TracedMessage:
        """A prompt that extends another is masked and hashed only where it is new."""
        for each in growth.unseen(message, self._masked):
            if grew := growth.growth_of(each):
                masked = growth.grown({}, self._masked[id(grew.earlier)][1], self._masks(grew.added))
            else:
                masked = {"content": self._masks(each["content"])}
            self._masked[id(each)] = each, masked
        masked = self._masked[id(message)][1]
        masked.update((key, item) for key, item in fields.items() if key != "content")
        key = canonical({**fields, "content": [self._digests.of(masked)]})
        return TracedMessage(masked, key, None, None, False)

    def _note_reply(self, step: Step) -> None:
        response: Json = step.event.response or {}
        self._replies[_reply_key(response)] = step
        for call in response.get("tool_calls") or ():
            name, arguments = call.get("name", ""), self._masks(call.get("arguments", {}))
            tool_call = RequestedCall(step, name, arguments, canonical([name, arguments]))
            step.requested_calls.append(tool_call)
            self._ids[call.get("id")] = tool_call
            self._waiting[tool_call.name].append(tool_call)

    def _note_result(self, step: Step) -> None:
        event = step.event
        waiting = self._waiting[event.name]
        tool_call = self._ids.get(event.head.get("answers", ""))
        if tool_call is None:
            # A plain function does not know which call it answers.
            arguments = self._masks(event.head.get("arguments"))
            tool_call = next((each for each in reversed(waiting) if _within(each.arguments, arguments)), None)
            if event.response and "result" in event.response:
                self._results[render(event.response["result"])] = step
        if tool_call:
            tool_call.ran, step.answers = step, tool_call
            step.after.append(tool_call.by)
            if tool_call in waiting:
                waiting.remove(tool_call)


def _take_providers_parts(message: Json) -> Json:
    """Takes the provider's ids and signatures out of an assistant's message, and sorts its tool calls."""
    taken: Json = {key: message.pop(key) for key in ("native", "echoed") if key in message}
    if isinstance(calls := message.pop("tool_calls", None), list):
        plain = [{"name": call.get("name"), "arguments": call.get("arguments", {})} for call in calls]
        message["tool_calls"] = sorted(plain, key=canonical)
        taken["tool_calls"] = [
            each | {"native": call["native"]} if call.get("native") else each
            for each, call in zip(plain, calls, strict=True)
        ]
    return taken


def _ids_asked_before(result: Turn) -> list[Any]:
    """The ids of the tool calls in the assistant's message before a tool's result."""
    turn = result.before
    while turn and turn.message.get("role") != "assistant":
        turn = turn.before
    return [call.get("id") for call in turn.message.get("tool_calls") or ()] if turn else []


def failure_of(event: Event) -> Json | None:
    """How a call failed: by raising, or with an answer that says so."""
    if event.error is not None:
        return {key: event.error[key] for key in ("type", "status", "message") if event.error.get(key)}
    response: Json = event.response or {}
    if event.kind == "http" and response.get("status", 200) >= 400:
        return {"status": response["status"]}
    if event.kind == "llm" and response.get("finish_reason") in ("failed", "error"):
        return {"message": f"the reply ended with the reason {response['finish_reason']}"}
    if event.kind == "rpc":
        if response.get("error") is not None:
            return {"message": render(response["error"])}
        if _is_error(response.get("result")):
            return {"message": render(response["result"].get("content"))}
    if event.kind == "tool":
        native, result = _native(response), response.get("result")
        # An MCP result is stored whole, or as its text with the rest in `native`.
        if _is_error(native) or _is_error(native.get("rest")) or _is_error_message(native):
            return {"message": render(result)}
        if isinstance(result, dict) and TAG in result:  # Such as the MCP library's own class for a result.
            result = result.get("value")
        if _is_error(result) and isinstance(result.get("content"), list):
            return {"message": render(result["content"])}
    return None


def _is_error(result: Any) -> TypeGuard[Json]:
    return isinstance(result, dict) and any(result.get(key) is True for key in ("isError", "is_error"))


def _is_error_message(native: Json) -> bool:
    """Whether a LangChain tool returned a `ToolMessage` whose status is an error."""
    match native:
        case {"around": {"$answer": {"status": "error"}}}:
            return True
    return False


def _native(response: Json) -> Json:
    """What a tool's framework kept beside its result, whichever framework that was."""
    parts = (response.get("native") or {}).values()
    return {key: item for part in parts if isinstance(part, dict) for key, item in part.items()}


def _response(event: Event) -> Json:
    if event.abandoned:
        return {}  # How much had arrived is a matter of timing.
    response = {key: item for key, item in (event.response or {}).items() if key not in _NOT_COMPARED}
    if event.kind == "llm":
        if response.get("finish_reason") in ("stop", "tool_calls"):
            del response["finish_reason"]
        return {key: item for key, item in response.items() if item}
    if event.kind == "tool" and event.response is not None:
        response.setdefault("result", None)
        if (artifact := _native(event.response).get("artifact")) is not None:
            response["artifact"] = artifact
    elif event.kind == "http" and event.response is not None:
        response.setdefault("status", 200)
    elif event.kind == "retrieval":
        documents = response.get("documents") or ()
        response["documents"] = [{k: v for k, v in d.items() if k not in ("id", "native")} for d in documents]
    return response


def _without_ids(head: Json, ids: Json, path: tuple[str, ...] = ()) -> Json:
    """A request less the ids by which a provider finds the conversation so far. Those are put into `ids`."""
    kept = {}
    for key, item in head.items():
        if isinstance(item, dict) and item and len(path) < 2:
            if inner := _without_ids(item, ids, (*path, key)):
                kept[key] = inner
        elif key in _IDS and isinstance(item, str):
            ids[dotted((*path, key))] = item
        else:
            kept[key] = item
    return kept


def _reply_key(reply: Json) -> str:
    calls = reply.get("tool_calls") or ()
    return canonical([reply.get("content") or "", [[call.get("id"), call.get("name")] for call in calls]])


def _within(requested: Any, given: Any) -> bool:
    if isinstance(requested, dict) and isinstance(given, dict):
        return all(name in given and given[name] == value for name, value in requested.items())
    return bool(requested == given)
