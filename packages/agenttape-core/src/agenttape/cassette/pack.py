"""From events to what a file stores: each text once, and the order that the program fixed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from agenttape.cassette.event import FORMAT, Event, Json
from agenttape.cassette.references import References
from agenttape.cassette.stored import TAG
from agenttape.cassette.text import canonical, digest

_PAYLOAD = ("kind", "name", "request", "response", "error", "abandoned", "context")
# The keys under which the format's own mappings stand. Elsewhere, a key called `native` is the user's.
_OWN_PARTS = {"llm": ("messages", "reply", "tools", "tool_calls"), "retrieval": ("documents",)}

Span = tuple[float, float]


def payload_hash(stored: Json) -> str:
    """The `hash` of an event as it stands in the file."""
    return digest(canonical({key: stored[key] for key in _PAYLOAD if stored.get(key) is not None}), 8).hex()


def pack(events: list[Event], labels: Mapping[int, int] | None = None) -> list[Json]:
    """The stored form of each event. They are numbered from 1, unless `labels` gives a number for each `seq`."""
    numbers = {event.seq: labels[event.seq] if labels else at for at, event in enumerate(events, 1)}
    references = References()
    last: dict[int | None, int] = {}
    after: dict[int, set[int]] = {}
    parents: dict[int, int | None] = {}
    timed = _overlap(events, _times)
    ordered, twins = _overlap(events, _ticks), _twins(events, references)
    unset: dict[tuple[str, str], set[str]] = {}
    packed = []
    for at, event in enumerate(events, 1):
        seq = labels[event.seq] if labels else at
        own = {numbers[earlier] for earlier in event.after if numbers.get(earlier) in parents}
        parent = parents[seq] = None if event.parent is None else numbers.get(event.parent)
        stored: Json = {"seq": seq, "kind": event.kind, "name": event.name}
        if parent is not None:
            stored["parent"] = parent
        request, causes = references.request(seq, event, own)
        if event.kind != "embedding":
            needed = {earlier for earlier in own | causes if parents[earlier] == parent}
            after[seq] = needed
            direct = sorted(needed.difference(*(after.get(earlier, ()) for earlier in needed)))
            if direct != ([last[parent]] if parent in last else []):
                stored["after"] = direct
            last[parent] = seq
        if event.optional:
            stored["optional"] = True
        if event.format != FORMAT:
            stored["format"] = event.format
        if event.borrowed:
            stored["borrowed"] = True
        if event.rerun:
            stored["rerun"] = True
        if event.plumbing:
            stored["plumbing"] = list(event.plumbing)
        if event.wrote:
            stored["wrote"] = list(event.wrote)
        if event.unkept:
            stored["unkept"] = event.unkept
        if event.lacks:
            stored["lacks"] = " ".join(event.lacks)
        stored["request"] = _native_last(request, event.kind)
        for key in ("response", "error"):
            if (outcome := getattr(event, key)) is not None:
                stored[key] = _native_last(dict(outcome), event.kind)
        if event.abandoned:
            stored["abandoned"] = event.abandoned
        if event.context:
            stored["context"] = event.context
        needed_keys = {"order": ordered and _ticks(event), "task": event in twins}
        if schedule := {key: item for key, item in event.schedule.items() if needed_keys.get(key, item)}:
            stored["schedule"] = schedule
        if timed and event.started_ms is not None:
            stored["started_ms"] = round(event.started_ms)
        if event.duration_ms is not None:
            stored["duration_ms"] = round(event.duration_ms)
        said = unset.setdefault((event.kind, event.name), set())
        if unsaid := set(event.unset) - said:
            stored["unset"] = " ".join(sorted(unsaid))
            said |= unsaid
        stored["hash"] = payload_hash(stored)
        packed.append(stored)
    return packed


def _native_last(part: Any, kind: str) -> Any:
    """A request or an outcome in which each `native` follows the fields that people read."""
    if isinstance(part, list):
        return [_native_last(item, kind) for item in part]
    if not isinstance(part, dict) or TAG in part:
        return part
    inner = (*_OWN_PARTS.get(kind, ()), "partial", "cause")
    ordered = {key: _native_last(item, kind) if key in inner else item for key, item in part.items()}
    if "native" in ordered:
        ordered["native"] = ordered.pop("native")
    return ordered


def _times(event: Event) -> Span | None:
    return (
        None if event.started_ms is None else (event.started_ms, event.started_ms + (event.duration_ms or 0))
    )


def _ticks(event: Event) -> Span | None:
    order = event.schedule.get("order", ())
    return (order[0], order[-1]) if len(order) > 1 else None


def _overlap(events: list[Event], span_of: Callable[[Event], Span | None]) -> bool:
    """Whether any two calls ran side by side. Otherwise their places in time only add noise to a diff."""
    ends: dict[int | None, float] = {}
    for event in events:
        if span := span_of(event):
            if span[0] < ends.get(event.parent, 0):
                return True
            ends[event.parent] = span[1]
    return False


def _twins(events: list[Event], references: References) -> set[Event]:
    """The events that need their task's name: another task made an equal request, and got another answer."""
    if len({event.schedule.get("task") for event in events}) < 2:
        return set()
    alike: dict[Any, list[Event]] = defaultdict(list)
    for event in events:
        if event.kind != "embedding" and "task" in event.schedule:
            # Model calls are told apart by their conversations, since their tools are long.
            request = references.chain(event.turn) if event.turn else canonical(event.head)
            alike[event.kind, event.name, request].append(event)
    return {
        event
        for first, *others in alike.values()
        if any(other.schedule["task"] != first.schedule["task"] for other in others)
        and any((other.response, other.error) != (first.response, first.error) for other in others)
        for event in (first, *others)
    }
