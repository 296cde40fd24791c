"""The events of an OpenAI response.

A label is the event's type without `response.`, then the positions of its item, part and annotation.
"""

from __future__ import annotations

import re
from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire.patch import dig, put
from agenttape.wire.templates.grammar import DONE, OTHER, Folded, Grammar, Plan, Take, last_type

_OPENING = ("created", "queued", "in_progress")
_CLOSING = ("completed", "incomplete", "failed")
# The stem of a `.delta` and `.done` event, the item's list that holds its part, and the text's key.
_TEXTS: dict[str, tuple[str | None, str]] = {
    "output_text": ("content", "text"),
    "refusal": ("content", "refusal"),
    "reasoning_text": ("content", "text"),
    "reasoning_summary_text": ("summary", "text"),
    "function_call_arguments": (None, "arguments"),
    "mcp_call_arguments": (None, "arguments"),
    "custom_tool_call_input": (None, "input"),
    "code_interpreter_call_code": (None, "code"),
}
_PARTS = {"content_part": "content", "reasoning_summary_part": "summary"}
_ANNOTATION = "output_text.annotation.added"
_TYPE = re.compile(r"response\.([\w.]+)").fullmatch


class ResponsesGrammar(Grammar):
    """Describes the numbered events of a streamed response."""

    numbered = True

    def fold(self, events: list[Json]) -> Folded:
        folded, items = Folded(), _Items()
        for event in events:
            if (kind := _kind(event)) in _OPENING + _CLOSING:
                folded.body = dict(event["response"])
            elif kind and "output_index" in event:
                items.add(kind, event)
        final, streamed = folded.body.get("output") or [], items.gathered()
        # Some providers close with no items, or with others than they streamed.
        if all(dig(final, (index, "type")) == item.get("type") for index, item in streamed.items()):
            folded.body["output"], places = final, {index: index for index in range(len(final))}
        else:
            folded.body["output"] = [streamed[index] for index in sorted(streamed)]
            places = {index: at for at, index in enumerate(sorted(streamed))}
        folded.labels = [_label(event, folded, places) for event in events]
        return folded

    def event(self, label: str, body: Json, take: Take, request_body: Json) -> Json | None:
        kind, *words = label.split()
        event: Json = {"type": f"response.{kind}"}
        if kind in _CLOSING:
            return {**event, "response": body}
        if kind in _OPENING:
            later: Json = {
                key: None
                for key in ("usage", "completed_at", "incomplete_details", "error", "moderation")
                if key in body
            }
            if "service_tier" in body:
                later["service_tier"] = request_body.get("service_tier") or "auto"
            return {**event, "response": {**body, **later, "status": "in_progress", "output": []}}
        at, *numbers = (int(word) for word in words if word.isdigit())
        item = body["output"][at]
        stem, _, step = kind.rpartition(".")
        event["output_index"] = at
        if stem == "output_item":
            return {**event, "item": _emptied(item) if step == "added" and "whole" not in words else item}
        event["item_id"] = item.get("id")
        if not (listed := _list_of(kind)):
            holder, path = item, f"output.{at}"
        else:
            event[f"{listed}_index"] = numbers[0]
            holder, path = item[listed][numbers[0]], f"output.{at}.{listed}.{numbers[0]}"
        if kind == _ANNOTATION:
            event.update(annotation_index=numbers[1], annotation=holder["annotations"][numbers[1]])
        elif stem in _PARTS:
            event["part"] = _emptied(holder) if step == "added" else holder
        elif stem in _TEXTS and step in ("delta", "done"):
            key = _TEXTS[stem][1]
            if step == "delta":
                event["delta"] = "" if "empty" in words else take(f"{path}.{key}")
            else:
                event[key] = holder.get(key)
            if stem == "output_text" and "logprobs" in holder:
                taken = take(f"{path}.logprobs") if "logprobs" in words else []
                event["logprobs"] = holder["logprobs"] if step == "done" else taken
        return event

    def plan(self, body: Json, request_body: Json) -> tuple[Plan, Plan]:
        steps: Plan = [("created", None), ("in_progress", None)]
        for at, item in enumerate(body.get("output") or ()):
            steps.append((f"output_item.added {at}", None))
            for part_stem, listed in (
                reversed(_PARTS.items()) if item.get("type") in ("message", "reasoning") else ()
            ):
                for number, part in enumerate(item.get(listed) or ()):
                    stem = "reasoning_summary_text" if listed == "summary" else part.get("type")
                    where = f"{at} {number}"
                    steps.append((f"{part_stem}.added {where}", None))
                    if stem in _TEXTS:
                        steps.append(
                            (f"{stem}.delta {where}", f"output.{at}.{listed}.{number}.{_TEXTS[stem][1]}")
                        )
                        steps += [
                            (f"{_ANNOTATION} {where} {n}", None)
                            for n in range(len(part.get("annotations") or ()))
                        ]
                        steps.append((f"{stem}.done {where}", None))
                    steps.append((f"{part_stem}.done {where}", None))
            for stem, (listed_in, key) in _TEXTS.items():
                if not listed_in and stem == f"{item.get('type')}_{key}":
                    steps += [(f"{stem}.delta {at}", f"output.{at}.{key}"), (f"{stem}.done {at}", None)]
            steps.append((f"output_item.done {at}", None))
        ending: Plan = [(body["status"] if body.get("status") in _CLOSING else "completed", None)]
        while ".done " in steps[-1][0]:
            ending.insert(0, steps.pop())
        return steps, ending

    def content_channels(self, body: Json) -> list[str]:
        return [
            f"output.{at}.content.{number}.text"
            for at, item in enumerate(body.get("output") or ())
            if item.get("type") == "message"
            for number in range(len(item.get("content") or ()))
        ]

    def is_padded(self, label: str) -> bool:
        return ".delta " in label

    def is_whole(self, events: list[Json], request_body: Json) -> bool:
        return _kind({"type": last_type(events)}) in _CLOSING


def _kind(event: Json) -> str | None:
    found = _TYPE(str(event.get("type")))
    return found[1] if found else None


def _list_of(kind: str) -> str | None:
    """The item's list that an event of this kind speaks of."""
    stem = kind.partition(".")[0]
    return _PARTS.get(stem) or _TEXTS.get(stem, (None,))[0]


def _emptied(whole: Json) -> Json:
    """An item or a part as it is first announced."""
    keys = (
        "text",
        "refusal",
        "arguments",
        "input",
        "code",
        "annotations",
        "logprobs",
        "content",
        "summary",
        "tools",
    )
    empty = {key: whole[key][:0] for key in keys if isinstance(whole.get(key), (str, list))}
    empty.update({key: None for key in ("output", "outputs") if key in whole})
    return {**whole, **empty, **({"status": "in_progress"} if "status" in whole else {})}


def _label(event: Json, folded: Folded, places: dict[int, int]) -> str:
    kind = _kind(event)
    if kind is None or kind in _OPENING + _CLOSING:
        return kind or ("[DONE]" if event == DONE else OTHER)
    if (at := places.get(event.get("output_index", -1))) is None:
        return OTHER
    item, listed = folded.body["output"][at], _list_of(kind)
    holder, path, words = item, f"output.{at}", [kind, str(at)]
    if listed:
        number = event.get(f"{listed}_index") or 0
        holder, path = dig(item, (listed, number)), f"{path}.{listed}.{number}"
        words.append(str(number))
    if kind == _ANNOTATION:
        words.append(str(event.get("annotation_index")))
        holder = dig(holder, ("annotations", event.get("annotation_index", "")))
    if not isinstance(holder, dict):
        return OTHER
    stem, _, step = kind.rpartition(".")
    if kind == "output_item.added" and any(
        event["item"].get(key) for key in ("arguments", "input", "content")
    ):
        words.append("whole")
    elif step == "delta" and stem in _TEXTS:
        if event.get("delta") and isinstance(event["delta"], str):
            folded.add(f"{path}.{_TEXTS[stem][1]}", event["delta"])
        else:
            words.append("empty")
        if stem == "output_text" and event.get("logprobs") and "logprobs" in holder:
            folded.add(f"{path}.logprobs", event["logprobs"])
            words.append("logprobs")
    return " ".join(words)


class _Items:
    """The output items that the events so far add up to."""

    def __init__(self) -> None:
        self._items: dict[int, Json] = {}
        self._texts: dict[int, dict[tuple[Any, ...], list[str]]] = {}

    def add(self, kind: str, event: Json) -> None:
        index, (stem, _, step), listed = event["output_index"], kind.rpartition("."), _list_of(kind)
        if stem == "output_item":
            self._items[index] = event["item"]
            self._texts.pop(index, None)
            return
        if stem == "output_text":
            self._items.setdefault(
                index, {"id": event.get("item_id"), "type": "message", "role": "assistant"}
            )
        if index not in self._items:
            return
        path: tuple[Any, ...] = ()
        if listed:
            parts = list(self._items[index].get(listed) or ())
            path = (listed, min(event.get(f"{listed}_index") or 0, len(parts)))
            if stem in _PARTS or path[1] == len(parts):
                parts[path[1] : path[1] + 1] = [event.get("part") or {"type": stem}]
                self._items[index] = {**self._items[index], listed: parts}
        if step == "delta" and stem in _TEXTS and isinstance(event.get("delta"), str):
            self._texts.setdefault(index, {}).setdefault((*path, _TEXTS[stem][1]), []).append(event["delta"])

    def gathered(self) -> dict[int, Json]:
        for index, texts in self._texts.items():
            for path, pieces in texts.items():
                self._items[index] = put(self._items[index], path, "".join(pieces))
        return self._items
