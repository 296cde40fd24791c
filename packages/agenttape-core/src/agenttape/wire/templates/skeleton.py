"""A stream's events, stored as what sets them apart from the provider's usual stream for the same body.

| key | holds |
| --- | --- |
| `events` | runs of events: `label`, `label *count`, or either with a patch. Absent if in the usual order |
| `patches` | in place of `events`: the patch for each label that has one |
| `every` | the part of the patch that all events share |
| `joined` | by path, the texts that differ from event to event, as one text and its lengths |
| `padding` | OpenAI's `obfuscation` of each event |
| `failed` | true if the stream failed after what looked like its end |
| `unsent` | true if the content did not come in deltas |
| `cuts`, `spelling`, `instead` | see channels.py |
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.text import split
from agenttape.wire import damage, patch
from agenttape.wire.templates.channels import Channels
from agenttape.wire.templates.grammar import DONE, ENVELOPE, OTHER, Folded, Grammar, is_json

_NEXT = "$next"
_PAD = re.compile(r"[^ ]*")
_KEYS: dict[str, type] = {
    **dict.fromkeys(("patches", "every", "joined", "cuts", "spelling", "instead"), dict),
    "events": list,
    "padding": str,
    "unsent": bool,
    "failed": bool,
}


def check(stored: Json) -> None:
    """Raises `DamagedNative` unless this has the shape of a stored stream."""
    damage.check_keys(stored, _KEYS)
    with damage.reading_native():
        changes = [change for _, _, change in (_parse_run(run, {}) for run in stored.get("events", ()))]
        for change in (*changes, *stored.get("patches", {}).values()):
            damage.check_type("events", change or {}, dict)
        joined = [lengths for _, lengths in stored.get("joined", {}).values()]
        for lengths in (*stored.get("cuts", {}).values(), *joined):
            if not all(type(length) is int for length in lengths):
                raise TypeError("lengths must be whole numbers")


class StreamCodec:
    """Converts between one reply's body and the events of its stream. An instance serves one conversion."""

    def __init__(
        self, grammar: Grammar, body: Json, request_body: Json, stored: Json, chunks: list[int] | None
    ) -> None:
        self._grammar, self._body, self._request_body, self._stored = grammar, body, request_body, stored
        try:
            content = grammar.content_channels(body)
        except patch.MISSHAPEN:
            content = []
        self._channels = Channels(body, stored, content, chunks)
        self._padding: Iterator[str] = iter(stored["padding"].split(" ") if "padding" in stored else ())
        self._number = 0

    def learn(self, events: list[Json], folded: Folded) -> None:
        """Fill `stored` with what it takes to rebuild exactly these events."""
        self._channels.learn(folded)
        labels = [self._grammar.label_for_request(label, self._request_body) for label in folded.labels]
        pads = [e.get("obfuscation") for e, label in zip(events, labels, strict=True) if self._padded(label)]
        if any(pads):
            words = [pad if isinstance(pad, str) and _PAD.fullmatch(pad) else "" for pad in pads]
            self._stored["padding"], self._padding = " ".join(words), iter(words)
        patches = []
        for event, label in zip(events, labels, strict=True):
            patches.append(patch.diff(self._usual(label) or {}, event))
            self._count(event)
        if self._channels.unsent():
            self._stored["unsent"] = True
        if joined := _join(events, patches):
            self._stored["joined"] = joined
        if every := _hoist([change for label, change in zip(labels, patches, strict=True) if _shares(label)]):
            self._stored["every"] = every
        by_label = dict(zip(labels, patches, strict=True))
        if labels != self._planned(partial=False) or not patch.same([by_label[x] for x in labels], patches):
            self._stored["events"] = _runs(labels, patches)
        elif any(patches):
            self._stored["patches"] = {label: change for label, change in by_label.items() if change}

    def as_recorded(self) -> list[Json] | None:
        """The recorded events around the body's texts; `None` if these no longer fit into them."""
        every, patches = self._stored.get("every", {}), self._stored.get("patches", {})
        texts = {path: iter(split(*whole)) for path, whole in self._stored.get("joined", {}).items()}
        events = []
        for run in self._stored["events"] if "events" in self._stored else self._planned(partial=False):
            label, count, change = _parse_run(run, patches)
            for repeat in range(count):
                self._channels.fresh = self._channels.dry = False
                event = self._usual(label)
                if event is None or (repeat and self._channels.dry and not self._channels.fresh):
                    continue
                for step in (every if _shares(label) else None, change):
                    if step and texts:
                        step = _map(step, "", lambda path, text: _next(texts, path, text))
                    event = patch.apply(event, step) if step else event
                events.append(event)
                self._count(event)
        unsent = self._channels.unsent() and not self._stored.get("unsent")
        return events if self._channels.spent() and not unsent else None

    def as_usual(self, *, partial: bool) -> list[Json]:
        """The events that the provider would send."""
        events = []
        for label in self._planned(partial=partial):
            if (event := self._usual(label)) is not None:
                events.append(event)
                self._count(event)
        return events

    def _planned(self, *, partial: bool) -> list[str]:
        start, ending = self._grammar.plan(self._body, self._request_body)
        steps = start if partial else start + ending
        return [
            label for label, channel in steps for _ in range(self._channels.count(channel) if channel else 1)
        ]

    def _padded(self, label: str) -> bool:
        return _shares(label) and self._grammar.is_padded(label)

    def _usual(self, label: str) -> Json | None:
        if not _shares(label):
            return {} if label == OTHER else DONE
        event = self._grammar.event(label, self._body, self._channels.take, self._request_body)
        if event is not None:
            if self._grammar.numbered:
                event["sequence_number"] = self._number
            if self._grammar.is_padded(label) and (pad := next(self._padding, None)) is not None:
                event["obfuscation"] = pad
        return event

    def _count(self, event: Json) -> None:
        if is_json(event):
            number = event.get("sequence_number")
            self._number = (number if type(number) is int else self._number) + 1


def _shares(label: str) -> bool:
    return label not in (OTHER, "[DONE]")


def _parse_run(run: str | Json, patches: Json) -> tuple[str, int, Json | None]:
    """A run's label, its number of events, and their patch."""
    [(name, change)] = run.items() if isinstance(run, dict) else [(run, patches.get(run))]
    label, _, count = name.partition(" *")
    return label, int(count or 1), change


def _runs(labels: list[str], patches: list[Json]) -> list[Any]:
    runs: list[list[Any]] = []
    for label, change in zip(labels, patches, strict=True):
        if runs and runs[-1][0] == label and patch.same(runs[-1][1], change):
            runs[-1][2] += 1
        else:
            runs.append([label, change, 1])
    named = ((f"{label} *{count}" if count > 1 else label, change) for label, change, count in runs)
    return [{name: change} if change else name for name, change in named]


def _hoist(patches: list[Json]) -> Json:
    """Take out of the patches what all of them have."""
    if len(patches) < 2 or any("$set" in change for change in patches):
        return {}
    every = {
        key: value
        for key, value in patches[0].items()
        if key != "$drop" and all(key in change and patch.same(change[key], value) for change in patches)
    }
    dropped = [key for key in patches[0].get("$drop", ()) if all(key in p.get("$drop", ()) for p in patches)]
    for change in patches:
        kept = [key for key in change.pop("$drop", ()) if key not in dropped]
        for key in every:
            del change[key]
        change.update({"$drop": kept} if kept else {})
    return {**every, "$drop": dropped} if dropped else every


def _join(events: list[Json], patches: list[Json]) -> Json:
    """Move out of the patches each text that changes from event to event: it may be a secret in pieces."""
    seen: dict[tuple[str, str], set[str]] = {}
    joined: dict[str, list[str]] = {}
    kinds = [str(event.get("type")) if is_json(event) else ENVELOPE for event in events]

    def note(path: str, text: str) -> str:
        seen.setdefault((kind, path), set()).add(text)
        return text

    def move(path: str, text: str) -> str:
        if text != _NEXT and len(seen[kind, path] - {""}) < 2:
            return text
        joined.setdefault(path, []).append(text)
        return _NEXT

    for visit in (note, move):
        for index, kind in enumerate(kinds):  # noqa: B007
            patches[index] = _map(patches[index], "", visit)
    return {path: ["".join(texts), [len(text) for text in texts]] for path, texts in joined.items()}


def _next(texts: dict[str, Iterator[str]], path: str, text: str) -> str:
    if text == _NEXT and path not in texts:
        raise damage.DamagedNative(f"`joined` lacks {path}")
    return next(texts[path], "") if text == _NEXT else text


def _map(value: Any, path: str, change: Callable[[str, str], str]) -> Any:
    if isinstance(value, str):
        return change(path[1:], value)
    if isinstance(value, dict):
        return {k: v if k == "$drop" else _map(v, f"{path}.{k}", change) for k, v in value.items()}
    if isinstance(value, list):
        return [_map(item, f"{path}.{index}", change) for index, item in enumerate(value)]
    return value
