"""Spares an SDK, and the codecs, from converting a conversation's earlier messages again on every call.

Walking the whole conversation is most of what a call costs. A message that is plain JSON and was converted
before need not be walked again. This is done only in a sealed replay, so it never shapes a real request.
"""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from agenttape.adapter import Hook, Json, Seams
from agenttape.engine import exact
from agenttape.runtime import scope
from agenttape.wire import Codec
from agenttape.wire.shape import with_shape

__tracebackhide__ = True

LISTS = ("messages", "input", "tools")
"""The keys of a body whose items are converted one by one."""

_MOST_BYTES = 32 * 2**20
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def applies() -> bool:
    """Whether the caller is in a tape from which no request can go out."""
    frame = scope.current()
    return bool(frame and frame.tape and frame.tape.sealed and not frame.tape.options.allow_hosts)


class Memo:
    """What messages became, by their exact value. A message that is changed in place is a new one."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, str], tuple[object, dict[bytes, bytes]]] = {}
        self._size = 0
        self._conversations: deque[_Conversation] = deque(maxlen=8)
        self._last_head: tuple[bytes, Codec, Described] | None = None

    def clear(self) -> None:
        self._known, self._size = {}, 0
        self._conversations.clear()
        self._last_head = None

    def shorten(self, body: Any, shape: object) -> tuple[Any, Callable[[Any], Any]]:
        """The body with only its new messages and tools, and a function that completes what that becomes."""
        if self._size > _MOST_BYTES:
            self._known, self._size = {}, 0
        names = [name for name in LISTS if type(body) is dict and type(body.get(name)) is list]
        if not names:
            return body, lambda converted: converted
        parts = {name: self._new_items(body[name], shape, name) for name in names}
        return (
            {**body, **{name: new for name, (new, _) in parts.items()}},
            lambda done: {**done, **{name: complete(done[name]) for name, (_, complete) in parts.items()}},
        )

    def _new_items(
        self, items: list[Any], shape: object, name: str
    ) -> tuple[list[Any], Callable[[Any], Any]]:
        # Holding the shape keeps its id from being reused.
        known = self._known.setdefault((id(shape), name), (shape, {}))[1]
        keys = exact.forms(items)
        found = list(map(known.get, keys))
        new = [index for index, form in enumerate(found) if form is None]

        def complete(converted: list[Any]) -> list[Any]:
            whole = [form and exact.value_of(form) for form in found]
            for index, item in zip(new, converted, strict=True):
                whole[index] = item
                key, form = keys[index], exact.form(item)
                if key and form and exact.is_json(items[index]) and (form == key or exact.is_json(item)):
                    known[key] = key if form == key else form
                    self._size += len(key)
            return whole

        return [items[index] for index in new], complete

    def describe(self, body: Any, codec: Codec, as_sent: Callable[[Any], Json]) -> Described:
        """What a body says. Only what is new in it is worked on. The messages of its request are constant."""
        name = codec.conversation or ""
        items = exact.items(body.get(name)) if type(body) is dict else b""
        if not items:
            return _described(as_sent(body), codec)
        known = (
            each
            for each in tuple(self._conversations)
            if each.codec is codec and items.startswith(each.items)
        )
        earlier = next(known, None) or _Conversation(codec, b"", [], b"", [], set())
        new = body[name][len(earlier.request_body) :]
        head, tail = self._head({**body, name: []}, codec, as_sent), _described(as_sent({name: new}), codec)
        sent = tail.request_body[name]
        request_body = {**head.request_body, name: earlier.request_body + sent}
        if "native" in head.request or "native" in tail.request:
            return _described(request_body, codec)
        neutral = earlier.neutral + tail.request["messages"]
        departures = {*earlier.departures, *codec.form.of_messages(sent)}
        text = b",".join(filter(None, (earlier.text, _json_bytes(sent)[1:-1])))
        # The items of one reply become one message, so a conversation that ends in a reply may yet add to it.
        if neutral and neutral[-1]["role"] != "assistant" and exact.is_json(new):
            with suppress(ValueError):
                self._conversations.remove(earlier)
            self._conversations.appendleft(
                _Conversation(codec, items, request_body[name], text, neutral, departures)
            )
        request = with_shape(head.request, [*departures, *codec.form.of_request(request_body)])
        request["messages"] = head.request["messages"] + neutral
        return Described(request_body, request, {**head.written, name: b"[%b]" % text})

    def _head(self, body: Json, codec: Codec, as_sent: Callable[[Any], Json]) -> Described:
        """What a body without its conversation says."""
        form, last = exact.form(body), self._last_head
        if last and last[0] == form and last[1] is codec:
            return last[2]
        head = _described(as_sent(body), codec)
        head.written.update({key: _json_bytes(value) for key, value in head.request_body.items()})
        if form and exact.is_json(body):
            self._last_head = form, codec, head
        return head


def _described(sent: Json, codec: Codec) -> Described:
    return Described(sent, codec.dump_request(sent)[2], {})


class Described(NamedTuple):
    """Holds one request in the forms that a call needs."""

    request_body: Json
    """The body, as the JSON that is sent."""
    request: Json
    written: dict[str, bytes]
    """By key, the values in the body that have been written already."""

    def content(self) -> bytes:
        return b"{%b}" % b",".join(
            [
                b"%b:%b" % (_json_bytes(key), self.written.get(key) or _json_bytes(value))
                for key, value in self.request_body.items()
            ]
        )


@dataclass(eq=False)
class _Conversation:
    """A conversation that has been described: as exact bytes, as sent, as text, and neutral."""

    codec: Codec
    items: bytes
    request_body: list[Json]
    text: bytes
    neutral: list[Json]
    departures: set[str]


def _json_bytes(value: Any) -> bytes:
    return _encode(value).encode(errors="backslashreplace")


def seams(package: str, memo: Memo) -> Seams:
    """The hooks that put a memo before an SDK's converters."""

    def sync(original: Any) -> Any:
        def transform(data: Any, expected_type: Any) -> Any:
            if not applies() or not _is_chat(expected_type):
                return original(data, expected_type)
            shorter, complete = memo.shorten(data, expected_type)
            return complete(original(shorter, expected_type))

        return transform

    def asynchronous(original: Any) -> Any:
        async def transform(data: Any, expected_type: Any) -> Any:
            if not applies() or not _is_chat(expected_type):
                return await original(data, expected_type)
            shorter, complete = memo.shorten(data, expected_type)
            return complete(await original(shorter, expected_type))

        return transform

    module = f"{package}._utils._transform"
    return Seams(Hook(f"{module}:transform", sync), Hook(f"{module}:async_transform", asynchronous))


def _is_chat(shape: Any) -> bool:
    names = ("CompletionCreateParams", "ResponseCreateParams", "MessageCreateParams")
    # A shape is one of these, or a union of its streaming and non-streaming forms.
    return getattr(getattr(shape, "__args__", (shape,))[0], "__name__", "").startswith(names)
