"""Putting a reply together: templates are filled with the neutral fields, which may have been edited."""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Iterator
from typing import Any

from agenttape.adapter import Json, split
from agenttape.wire import spell
from agenttape_langchain.templates import marks
from agenttape_langchain.templates.records import copied

TemplateRun = tuple[Json, int, int]
"""A template, the number of the tool call from which its marks count, and how many records in a row have it."""

_IN_PIECES = ("$content", "$reasoning", "$piece", "$text")
_CONTENT_FIRST: Json = {"content": ""}
_CALLS_FIRST: Json = {"tool_call_chunks": [], "content": ""}


class _Deleted(LookupError):
    """The mark is of a tool call that the response no longer has."""


class TemplateRenderer:
    """Makes a reply's records from its templates and its neutral fields. Each instance renders once."""

    def __init__(self, response: Json, native: Json, name: str, schema: Any) -> None:
        self._response, self._native, self._schema = response, native, schema
        self._constants = marks.constants(response, name, native.get("id"))
        self._calls: list[Json] = response.get("tool_calls") or []
        self._runs: list[TemplateRun] = []
        self._pieces: dict[str, deque[str]] = {}
        self._last: dict[str, str] = {}
        self._first = 0
        self._exhausted = False
        self.named: set[int] = set()
        """The calls that have had their name put in."""

    def records(self, runs: list[TemplateRun]) -> Iterator[Json]:
        self._runs = runs
        for template, self._first, times in runs:
            # Pieces are handed out in the order in which they were taken.
            first = _CALLS_FIRST if "tool_call_chunks" in template else _CONTENT_FIRST
            for turn in range(times):
                self._exhausted = False
                record: Json = self._fill(first | template)
                if turn and self._exhausted:
                    break
                yield record

    @functools.cached_property
    def _places(self) -> dict[str, int]:
        """How many pieces of each text the templates have a place for."""
        places: dict[str, int] = {}
        for template, first, times in self._runs:
            for mark in _piece_marks(template, []):
                channel = _channel(mark, first)
                places[channel] = places.get(channel, 0) + times
        return places

    def has_room(self, channel: str) -> bool:
        """After the first record: whether the templates have a place for this text."""
        return channel in self._places

    def arguments(self, number: int) -> str:
        spelling = self._native.get("spellings", {}).get(str(number), "compact")
        return spell(self._calls[number].get("arguments", {}), spelling)

    def _fill(self, value: Any) -> Any:
        cls = type(value)
        if cls is str:
            if value[:1] != "$":
                return value
            return self._constants[value] if value in self._constants else self._value(value)
        if cls is dict:
            if marks.OPAQUE in value:
                return copied(value[marks.OPAQUE][0])
            filled, constants = value.copy(), self._constants
            for key, item in value.items():
                if type(item) is str:
                    if item[:1] == "$":
                        filled[key] = constants[item] if item in constants else self._value(item)
                elif item is not None:
                    filled[key] = self._fill(item)
            return filled
        if cls is not list:
            return value
        items = []
        for item in value:
            try:
                items.append(self._fill(item))
            except _Deleted:
                self._exhausted = True
        return items

    def _value(self, mark: str) -> Any:
        name, _, offset = mark.partition("+")
        if mark.startswith("$$"):
            return mark[1:]
        if name == "$parsed":
            content = self._response.get("content")
            return marks.parsed(content, self._schema) if content else None
        if name in ("$content", "$reasoning", "$text"):
            return self._next(_channel(mark, self._first))
        number = self._first + int(offset or 0)
        if number >= len(self._calls):
            raise _Deleted
        call = self._calls[number]
        match name:
            case "$piece":
                return self._next(f"call {number}")
            case "$again":
                return self._last.get(f"call {number}", "")
            case "$id":
                return call.get("id")
            case "$name":
                self.named.add(number)
                return call["name"]
            case "$arguments":
                return copied(call.get("arguments", {}))
            case "$json":
                return self.arguments(number)
            case "$index" | "$block":
                return number + bool(name == "$block" and self._response.get("content"))
        raise KeyError(mark)

    def _next(self, channel: str) -> str:
        if channel not in self._pieces:
            pieces = self._cut(channel)
            if len(pieces) > 1 and len(pieces) > (room := self._places.get(channel, 0)):
                pieces[room - 1 :] = ["".join(pieces[room - 1 :])]
            self._pieces[channel] = deque(pieces)
        waiting = self._pieces[channel]
        self._exhausted |= not waiting
        piece = self._last[channel] = waiting.popleft() if waiting else ""
        return piece

    def _cut(self, channel: str) -> list[str]:
        kind, _, number = channel.partition(" ")
        cuts = self._native.get("cuts", {}).get(channel)
        if kind == "call":
            return split(self.arguments(int(number)), cuts)
        if kind == "text":
            return split(self._native["texts"][int(number)], cuts)
        return split(
            self._response.get(kind) or "", cuts or (kind == "content" and self._response.get("chunks")) or ()
        )


def _channel(mark: str, first_call: int) -> str:
    name, _, offset = mark.partition("+")
    if name in ("$piece", "$again"):
        return f"call {first_call + int(offset or 0)}"
    return f"text {offset or 0}" if name == "$text" else name[1:]


def _piece_marks(holder: Any, found: list[str]) -> list[str]:
    for item in holder.values() if type(holder) is dict else holder:
        if type(item) is str:
            if item[:1] == "$" and item.startswith(_IN_PIECES):
                found.append(item)
        elif type(item) is dict or type(item) is list:
            _piece_marks(item, found)
    return found
