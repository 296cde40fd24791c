"""A run as a reader wants it: when each call ran, and what was new in it. `show` and `view` both print this."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agenttape.cassette.event import FORMAT_2_KEYS, Event, Json, Turn
from agenttape.cassette.render import STYLES, render
from agenttape.cassette.values import TAG
from agenttape.drift.masks import Masks
from agenttape.drift.steps import Step, Steps, TracedMessage
from agenttape.matching.keys import Reducer
from agenttape.matching.match import Match
from agenttape.text import counted

_DATA_URL = re.compile(r"(data:[\w/.+-]+;base64,)[A-Za-z0-9+/=]{200,}")
_BINARY = ("bytes", "bytearray", "float32", "float64", "numpy")
_ONE_LINE = 80


class Part(NamedTuple):
    """A labelled text: a message, a tool's arguments, a result."""

    label: str
    text: str
    is_data: bool = False


@dataclass
class Entry:
    """One call as `agenttape show` and the viewer present it."""

    event: Event
    depth: int
    start_ms: float
    failed: bool
    sent: list[Part] = field(default_factory=list)
    """The request, less what an entry above shows."""
    received: list[Part] = field(default_factory=list)

    @property
    def end_ms(self) -> float:
        return self.start_ms + (self.event.duration_ms or 0)

    @property
    def tokens(self) -> tuple[int, int] | None:
        usage = self.event.response.get("usage") if self.event.response else None
        return (usage.get("input_tokens", 0), usage.get("output_tokens", 0)) if usage else None


def transcript(events: list[Event]) -> list[Entry]:
    """One entry for each event, with nested calls right below the call that made them."""
    steps = Steps(events, Reducer(Match()), Masks(()))
    seen: set[int] = set()
    configured: dict[str, Json] = {}
    entries: list[Entry] = []
    clocks: dict[int, float] = {}
    stack: list[tuple[Step, Entry | None]] = [(step, None) for step in reversed(steps.top)]
    while stack:
        step, parent = stack.pop()
        event = step.event
        # A cassette has start times only where calls overlapped. Otherwise each follows the last.
        follows = clocks.get(id(parent), parent.start_ms if parent else 0)
        start = follows if event.started_ms is None else event.started_ms
        entry = Entry(event, parent.depth + 1 if parent else 0, start, step.failure is not None)
        clocks[id(parent)] = max(follows, entry.end_ms)
        if event.kind == "llm":
            entry.sent = _configuration(event, configured) + _prompt(step, steps, seen)
        else:
            entry.sent = _request(event)
        entry.received = _outcome(event)
        entries.append(entry)
        stack += [(child, entry) for child in reversed(step.children)]
    return entries


def part(label: str, value: Any) -> Part:
    value = _readable(value)
    if isinstance(value, str):
        return Part(label, value)
    text = json.dumps(value, ensure_ascii=False)
    return Part(
        label, text if len(text) <= _ONE_LINE else json.dumps(value, ensure_ascii=False, indent=2), True
    )


def message_parts(message: Json) -> list[Part]:
    role, content = str(message.get("role")), message.get("content")
    parts = []
    for block in content if isinstance(content, list) else [content] if content else []:
        is_text = isinstance(block, dict) and block.get("type") == "text"
        parts.append(part(role, block.get("text") if is_text else block))
    return parts + _calls(message) or [Part(role, "")]


def _calls(message: Json) -> list[Part]:
    calls = message.get("tool_calls") or ()
    return [
        Part("calls", f"{call.get('name')} {part('', call.get('arguments', {})).text}", True)
        for call in calls
    ]


def _configuration(event: Event, configured: dict[str, Json]) -> list[Part]:
    """A model's settings and headers, at its first call and wherever they change."""
    before = configured.get(event.name, {})
    now = configured[event.name] = {key: event.head[key] for key in FORMAT_2_KEYS if event.head.get(key)}
    return [part(key, now.get(key, {})) for key in FORMAT_2_KEYS if now.get(key) != before.get(key)]


def _prompt(step: Step, steps: Steps, seen: set[int]) -> list[Part]:
    fresh: list[Turn] = []
    turn = step.turn
    while turn and id(turn) not in seen:
        seen.add(id(turn))
        # The last message is the question, even if it was asked before.
        if (turn is step.turn or id(turn.message) not in seen) and not _repeats_a_call(
            turn, steps.message_at(turn)
        ):
            fresh.append(turn)
        seen.add(id(turn.message))
        turn = turn.before
    if not fresh and step.turn and not steps.message_at(step.turn).source:
        fresh = [step.turn]
    return [each for turn in reversed(fresh) for each in message_parts(turn.message)]


def _repeats_a_call(turn: Turn, traced: TracedMessage) -> bool:
    if traced.source is None or traced.role != "tool":
        return traced.source is not None
    result = traced.source.response.get("result")
    return any(turn.message.get("content") == render(result, style) for style in STYLES)


def _request(event: Event) -> list[Part]:
    fields = event.head.items()
    return [part(key, value) for key, value in fields if key not in ("answers", "native", "method")]


def _outcome(event: Event) -> list[Part]:
    error: Json = event.error or {}
    response: Json = event.response or error.get("partial") or {}
    if event.kind == "llm":
        texts = (("reasoning", "reasoning"), ("assistant", "content"), ("finish", "finish_reason"))
        parts = [part(label, response[key]) for label, key in texts if response.get(key)] + _calls(response)
    elif event.kind == "embedding":
        parts = [Part("result", counted(len(response["vectors"]), "vector"))] if "vectors" in response else []
    else:
        parts = [part(key, value) for key, value in response.items() if key not in ("native", "chunks")]
    if event.context:
        parts.append(part("context", event.context))
    if event.error is not None:
        words = (error.get("type"), error.get("status"), error.get("message"))
        parts.append(Part("error", ": ".join(str(word) for word in words if word)))
    if event.abandoned:
        parts.append(Part("abandoned", event.abandoned))
    return parts


def _readable(value: Any) -> Any:
    """Typed values as their content, and binary content as its size."""
    if isinstance(value, str):
        return _DATA_URL.sub(lambda found: f"{found[1]}<{len(found[0]) * 3 // 4000:,} kB>", value)
    if isinstance(value, list):
        return [_readable(item) for item in value]
    if not isinstance(value, dict):
        return value
    if TAG not in value:
        return {key: _readable(item) for key, item in value.items()}
    if value[TAG] in _BINARY and isinstance(text := value.get("value"), str):
        return f"<{value[TAG]}: {counted(len(text.rstrip('=')) * 3 // 4, 'byte')}>"
    return _readable(value.get("value"))
