"""The events of ConverseStream, each as boto3 gives it: `{name: payload}`.

The labels are `messageStart`, `start 0`, a kind of delta and its block such as `text 0` or `text 0 empty`,
`stop 0`, `messageStop` and `metadata`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from agenttape.cassette.event import Json
from agenttape.wire import patch
from agenttape.wire.arguments import parse_arguments
from agenttape.wire.templates.grammar import OTHER, Folded, Grammar, Plan, Take

CONTENT = ("output", "message", "content")


class _Delta(NamedTuple):
    """One kind of delta: the kind of block that it adds to, and the paths of its piece in each."""

    block: str
    in_delta: tuple[str, ...]
    in_block: tuple[str, ...]


_DELTAS = {
    "reasoning": _Delta("reasoningContent", ("reasoningContent", "text"), ("reasoningText", "text")),
    "signature": _Delta(
        "reasoningContent", ("reasoningContent", "signature"), ("reasoningText", "signature")
    ),
    "redacted": _Delta("reasoningContent", ("reasoningContent", "redactedContent"), ("redactedContent",)),
    "text": _Delta("text", ("text",), ()),
    "cited": _Delta("citationsContent", ("text",), ("content", "0", "text")),
    "citation": _Delta("citationsContent", ("citation",), ("citations",)),
    "input": _Delta("toolUse", ("toolUse", "input"), ("input",)),
    "result": _Delta("toolResult", ("toolResult",), ("content",)),
}
# The blocks that begin with an event of their own, and their keys that come later.
_STARTED = {"toolUse": ("input",), "toolResult": ("content",), "image": ("source", "error")}
_AT_STOP = ("stopReason", "additionalModelResponseFields")


class ConverseGrammar(Grammar):
    """Describes the events of a streamed Converse reply."""

    def fold(self, events: list[Json]) -> Folded:
        folding = _Folding(events)
        for event in events:
            folding.folded.labels.append(
                folding.add(*next(iter(event.items()))) if len(event) == 1 else OTHER
            )
        return folding.finish()

    def event(self, label: str, body: Json, take: Take, request_body: Json) -> Json | None:
        kind, *words = label.split()
        if kind == "messageStart":
            return {kind: {"role": "assistant"}}
        if kind == "messageStop":
            return {kind: {key: body[key] for key in _AT_STOP if key in body}}
        if kind == "metadata":
            return {kind: {key: value for key, value in body.items() if key not in ("output", *_AT_STOP)}}
        at = int(words[0])
        [(name, fields)] = _blocks(body)[at].items()
        if kind == "stop":
            return {"contentBlockStop": {"contentBlockIndex": at}}
        if kind == "start":
            start = {key: value for key, value in fields.items() if key not in _STARTED.get(name, ())}
            return {"contentBlockStart": {"contentBlockIndex": at, "start": {name: start}}}
        if kind == "image":
            delta: Any = {kind: {key: fields[key] for key in _STARTED[kind] if key in fields}}
        else:
            delta = "" if words[-1] == "empty" else take(_channel(kind, at))
            delta = delta[0] if kind == "citation" else delta
            for key in reversed(_DELTAS[kind].in_delta):
                delta = {key: delta}
        return {"contentBlockDelta": {"contentBlockIndex": at, "delta": delta}}

    def plan(self, body: Json, request_body: Json) -> tuple[Plan, Plan]:
        steps: Plan = [("messageStart", None)]
        for at, block in enumerate(_blocks(body)):
            if len(block) == 1 and (planned := _plan_of(next(iter(block)), at, body)):
                steps += [*planned, (f"stop {at}", None)]
        ending: Plan = [steps.pop()] if steps[1:] else []
        return steps, [*ending, ("messageStop", None), ("metadata", None)]

    def content_channels(self, body: Json) -> list[str]:
        return [
            _channel(kind, at)
            for at, block in enumerate(_blocks(body))
            for kind in ("text", "cited")
            if _DELTAS[kind].block in block
        ]

    def is_whole(self, events: list[Json], request_body: Json) -> bool:
        return {"messageStop", "metadata"} <= {name for event in events for name in event}


def _blocks(body: Json) -> list[Json]:
    return patch.dig(body, CONTENT) or []


def _channel(kind: str, at: int) -> str:
    return ".".join((*CONTENT, str(at), _DELTAS[kind].block, *_DELTAS[kind].in_block))


def _plan_of(name: str, at: int, body: Json) -> Plan:
    """The events of a block before its stop. There are none for a kind of block that no stream is known to send."""
    steps: Plan = [(f"start {at}", None)] if name in _STARTED else []
    for kind, delta in _DELTAS.items():
        if delta.block == name:
            if patch.dig(body, _channel(kind, at).split(".")):
                steps.append((f"{kind} {at}", _channel(kind, at)))
            elif kind in ("text", "input"):
                steps.append((f"{kind} {at} empty", None))
    return [*steps, (f"image {at}", None)] if name == "image" else steps


class _Folding:
    """Adds events up to the body that Converse would have given for the same reply."""

    def __init__(self, events: list[Json]) -> None:
        self.folded = Folded()
        self._blocks: list[Json] = []
        self._open: dict[Any, int] = {}
        """By a stream's own index, the place of its latest block. Some models use one index for several."""
        deltas = [event["contentBlockDelta"] for event in events if "contentBlockDelta" in event]
        self._cited = {each.get("contentBlockIndex") for each in deltas if "citation" in each["delta"]}

    def add(self, name: str, payload: Json) -> str:
        """Takes in one event, and returns its label."""
        index = payload.get("contentBlockIndex")
        if name == "contentBlockDelta":
            return self._add_delta(index, payload["delta"])
        if (
            name == "contentBlockStart"
            and len(start := payload["start"]) == 1
            and start.keys() <= _STARTED.keys()
        ):
            [(kind, fields)] = start.items()
            return f"start {self._begin(index, {kind: {**fields}})}"
        if name == "contentBlockStop" and index in self._open:
            return f"stop {self._open.pop(index)}"
        if name in ("messageStop", "metadata"):
            self.folded.body.update(payload)
        return name if name in ("messageStart", "messageStop", "metadata") else OTHER

    def _begin(self, index: Any, block: Json) -> int:
        self._open[index] = len(self._blocks)
        self._blocks.append(block)
        return self._open[index]

    def _add_delta(self, index: Any, delta: Json) -> str:
        at = self._open.get(index)
        current = self._blocks[at] if at is not None else {}
        if "image" in delta and "image" in current:
            current["image"].update(delta["image"])
            return f"image {at}"
        unfit = "text" if index in self._cited else "cited"
        pieces = ((kind, patch.dig(delta, each.in_delta)) for kind, each in _DELTAS.items() if kind != unfit)
        kind, piece = next(((kind, piece) for kind, piece in pieces if piece is not None), ("", None))
        if not kind:
            return OTHER
        name = _DELTAS[kind].block
        if at is None or name not in current:
            if name in _STARTED:
                return OTHER
            at = self._begin(index, {name: _empty(name)})
        if piece == "":
            return f"{kind} {at} empty"
        self.folded.add(_channel(kind, at), [piece] if kind == "citation" else piece)
        return f"{kind} {at}"

    def finish(self) -> Folded:
        folded = self.folded
        for block in self._blocks:
            if "toolUse" in block:
                block["toolUse"].setdefault("input", {})
        folded.body["output"] = {"message": {"role": "assistant", "content": self._blocks}}
        for channel in folded.pieces:
            *path, key = channel.split(".")
            holder: Any = folded.body
            for step in path:
                holder = holder[int(step)] if isinstance(holder, list) else holder.setdefault(step, {})
            whole = folded.joined(channel)
            holder[key] = parse_arguments(whole) if key == "input" else whole
            if path[-1] == "reasoningText":
                holder.setdefault("text", "")
        return folded


def _empty(name: str) -> Any:
    """Returns what a block holds before its first piece."""
    return {"text": "", "citationsContent": {"content": [{"text": ""}]}}.get(name, {})
