"""The events of an Anthropic message.

The labels are `message_start`, `start 0` (an empty block), `block 0` (one that comes whole), a delta's type
and its block such as `text_delta 0`, `stop 0`, `message_delta`, `message_stop` and `ping`.
"""

from __future__ import annotations

import re
from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire.arguments import parse_arguments
from agenttape.wire.templates.grammar import OTHER, Folded, Grammar, Plan, Take, last_type

# A delta's type, its key that holds the piece, and the block's key that the pieces add up to.
_DELTAS = {
    "thinking_delta": ("thinking", "thinking"),
    "signature_delta": ("signature", "signature"),
    "citations_delta": ("citation", "citations"),
    "text_delta": ("text", "text"),
    "input_json_delta": ("partial_json", "input"),
    "compaction_delta": ("content", "content"),
}
_ENDING = ("stop_reason", "stop_sequence", "stop_details", "container")
_USAGE_AT_START = ("cache_creation", "service_tier", "inference_geo")
_USAGE_AT_END = ("server_tool_use", "output_tokens_details", "iterations")
_WORD = re.compile(r"\w+").fullmatch


class MessagesGrammar(Grammar):
    """Describes the events of a streamed Anthropic message."""

    def fold(self, events: list[Json]) -> Folded:
        folded = Folded()
        blocks: list[Json] = []
        places: dict[Any, int] = {}
        starts: dict[int, int] = {}
        unfinished = _unfinished_blocks(events)
        for number, event in enumerate(events):
            kind, label = event.get("type"), OTHER
            if number in unfinished:
                if kind == "content_block_stop":
                    folded.body["incomplete_content"] = self._incomplete_content(unfinished[number])
            elif kind == "message_start" and not folded.body:
                folded.body, label = dict(event["message"]), kind
            elif kind == "content_block_start":
                places[event.get("index")] = len(blocks)
                starts[len(blocks)] = len(folded.labels)
                block = dict(event["content_block"])
                label = f"{'start' if block == _emptied(block) and _deltas(block) else 'block'} {len(blocks)}"
                blocks.append(block)
                if folded.body.get("incomplete_content"):
                    folded.body["incomplete_content"] = []
                if block.get("type") == "fallback":
                    folded.body["model"] = block["to"]["model"]
            elif kind == "content_block_delta" and event.get("index") in places:
                place, delta = places[event["index"]], event["delta"]
                if delta.get("type") == "compaction_delta":
                    _replace_compaction(folded, blocks[place], delta, place)
                label = _add(folded, delta, place)
            elif kind == "content_block_stop" and event.get("index") in places:
                label = f"stop {places[event['index']]}"
            elif kind == "message_delta":
                counts = {
                    key: value for key, value in (event.get("usage") or {}).items() if value is not None
                }
                folded.body.update(
                    event.get("delta") or {}, usage={**(folded.body.get("usage") or {}), **counts}
                )
                folded.body.update({key: event[key] for key in ("context_management",) if key in event})
                if event.get("input_transformations") is not None:
                    folded.body["input_transformations"] = event["input_transformations"]
                label = kind
            elif kind in ("message_stop", "ping"):
                label = kind
            folded.labels.append(label)
        for channel in folded.pieces:
            _, at, key = channel.split(".")
            block, text = blocks[int(at)], folded.joined(channel)
            block[key] = parse_arguments(text) if key == "input" else (block.get(key) or text[:0]) + text
            folded.labels[starts[int(at)]] = f"start {at}"
        folded.body["content"] = blocks or folded.body.get("content") or []
        return folded

    def readings(self, events: list[Json]) -> list[Json]:
        # Format 1 took an incomplete block for a whole one.
        as_whole = [{key: value for key, value in event.items() if key != "incomplete"} for event in events]
        return [self.fold(each).body for each in ([events] if as_whole == events else [events, as_whole])]

    def _incomplete_content(self, events: list[Json]) -> list[Json]:
        """What the SDK keeps of a block that the model did not finish, given its start and its deltas."""
        [block] = self.fold(events).body["content"]
        kind = block.get("type")
        block["type"] = f"incomplete_{kind}"
        if kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
            block.pop("input", None)
            pieces = (event["delta"].get("partial_json") or "" for event in events[1:])
            block.update(tool_use_id=block.pop("id"), partial_json="".join(pieces))
        elif kind == "thinking":
            block.pop("signature", None)
        elif kind == "text":
            block["citations"] = block.get("citations") or None
        else:
            return []
        return [block]

    def event(self, label: str, body: Json, take: Take, request_body: Json) -> Json | None:
        kind, *words = label.split()
        usage = body.get("usage") or {}
        if kind == "message_start":
            message = {
                key: value for key, value in body.items() if key not in ("context_management", "container")
            }
            message.update({key: None for key in _ENDING if key in message}, content=[])
            counts = {key: value for key, value in usage.items() if key not in _USAGE_AT_END}
            return {
                "type": kind,
                "message": {
                    **message,
                    "usage": {**counts, "output_tokens": min(1, usage.get("output_tokens") or 0)},
                },
            }
        if kind == "message_delta":
            return {
                "type": kind,
                "delta": {key: body[key] for key in _ENDING if key in body},
                "usage": {key: value for key, value in usage.items() if key not in _USAGE_AT_START},
                **{key: body[key] for key in ("context_management",) if key in body},
            }
        if not words:
            return {"type": kind}
        at = int(words[0])
        block = body["content"][at]
        if kind in ("start", "block"):
            block = _emptied(block) if kind == "start" else block
            return {"type": "content_block_start", "index": at, "content_block": block}
        if kind == "stop":
            return {"type": "content_block_stop", "index": at}
        key, held = _DELTAS.get(kind) or (words[1], words[1])
        piece = "" if words[-1] == "empty" else take(f"content.{at}.{held}")
        delta = {"type": kind, key: piece[0] if isinstance(piece, list) else piece}
        if kind == "compaction_delta" and block.get("encrypted_content"):
            delta["encrypted_content"] = block["encrypted_content"]
        return {"type": "content_block_delta", "index": at, "delta": delta}

    def plan(self, body: Json, request_body: Json) -> tuple[Plan, Plan]:
        steps: Plan = [("message_start", None)]
        for at, block in enumerate(body.get("content") or ()):
            deltas = _deltas(block)
            steps.append((f"{'start' if deltas else 'block'} {at}", None))
            steps += [] if at else [("ping", None)]
            for kind in deltas:
                held = _DELTAS[kind][1]
                if held == "input":
                    steps.append((f"{kind} {at} empty", None))
                if block.get(held):
                    steps.append((f"{kind} {at}", f"content.{at}.{held}"))
            steps.append((f"stop {at}", None))
        ending: Plan = [steps.pop()] if steps[1:] else []
        return steps, [*ending, ("message_delta", None), ("message_stop", None)]

    def content_channels(self, body: Json) -> list[str]:
        blocks = enumerate(body.get("content") or ())
        return [f"content.{at}.text" for at, block in blocks if block.get("type") == "text"]

    def is_whole(self, events: list[Json], request_body: Json) -> bool:
        return bool(last_type(events) == "message_stop")


def _unfinished_blocks(events: list[Json]) -> dict[int, list[Json]]:
    """For the number of each event of a block whose stop says `incomplete`: that block's start and deltas."""
    found: dict[int, list[Json]] = {}
    numbers: dict[Any, list[int]] = {}
    for number, event in enumerate(events):
        kind, index = event.get("type"), event.get("index")
        if kind == "content_block_start":
            numbers[index] = [number]
        elif kind == "content_block_delta" and index in numbers:
            numbers[index].append(number)
        elif kind == "content_block_stop" and event.get("incomplete") and index in numbers:
            own = numbers.pop(index)
            block_events = [events[at] for at in own]
            found.update(dict.fromkeys([*own, number], block_events))
    return found


def _replace_compaction(folded: Folded, block: Json, delta: Json, at: int) -> None:
    """Unlike other deltas, a compaction's takes the place of all that came before it."""
    if folded.pieces.pop(f"content.{at}.content", None):
        folded.labels[:] = [OTHER if label == f"compaction_delta {at}" else label for label in folded.labels]
    block["content"] = "" if delta.get("content") == "" else None
    if "encrypted_content" in delta:
        block["encrypted_content"] = delta["encrypted_content"]


def _deltas(block: Json) -> tuple[str, ...]:
    """The deltas in which a block arrives."""
    kind = str(block.get("type"))
    if kind.endswith("tool_use"):
        return ("input_json_delta",)
    return {
        "text": ("citations_delta", "text_delta"),
        "thinking": ("thinking_delta", "signature_delta"),
        "compaction": ("compaction_delta",),
    }.get(kind, ())


def _emptied(block: Json) -> Json:
    blanks: Json = {"input": {}, "citations": [], "content": None}
    keys = (_DELTAS[kind][1] for kind in _deltas(block))
    return {**block, **{key: blanks.get(key, "") for key in keys if block.get(key)}}


def _add(folded: Folded, delta: Json, at: int) -> str:
    kind = str(delta.get("type"))
    texts = (key for key, value in delta.items() if key != "type" and isinstance(value, str))
    key, held = _DELTAS.get(kind) or (next(texts, ""),) * 2
    piece: Any = delta.get(key)
    if not (_WORD(kind) and _WORD(key) and kind.endswith("_delta")) or piece is None:
        return OTHER
    label = f"{kind} {at}" if kind in _DELTAS else f"{kind} {at} {key}"
    if piece == "":
        return f"{label} empty"
    folded.add(f"content.{at}.{held}", [piece] if key == "citation" else piece)
    return label
