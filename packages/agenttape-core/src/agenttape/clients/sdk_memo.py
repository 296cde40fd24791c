"""Spares an SDK, and the codecs, from converting a conversation's earlier messages again on every call.

Walking the whole conversation is most of what a call costs. A message that is plain JSON and was converted
before need not be walked again. This is done only in a sealed replay, so it never shapes a real request.
"""

from __future__ import annotations

import json
import marshal
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

from agenttape.adapter import Hook, Json, Seams
from agenttape.runtime import scope
from agenttape.wire import Codec
from agenttape.wire.shape import with_shape

__tracebackhide__ = True

LISTS = ("messages", "input", "tools")
"""The keys of a body whose items are converted one by one."""

_MOST_BYTES = 32 * 2**20
# Unlike `==`, marshal tells 1 from True, minds the order of keys and refuses subclasses. This version of it
# writes no back-references, so equal values give equal bytes.
_VERSION = 2
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def applies() -> bool:
    """Whether the caller is in a tape from which no request can go out."""
    frame = scope.current()
    return bool(frame and frame.tape and frame.tape.sealed and not frame.tape.options.allow_hosts)


class Memo:
    """What messages became, by their exact value. A message that is changed in place is a new one."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, str], tuple[object, dict[bytes | None, bytes]]] = {}
        self._size = 0
        self._conversations: deque[_Conversation] = deque(maxlen=8)

    def clear(self) -> None:
        self._known, self._size = {}, 0
        self._conversations.clear()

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
        try:
            keys: list[bytes | None] = list(map(marshal.dumps, items, repeat(_VERSION)))
        except ValueError:
            keys = list(map(_exact_bytes, items))
        found = list(map(known.get, keys))
        new = [index for index, exact in enumerate(found) if exact is None]

        def complete(converted: list[Any]) -> list[Any]:
            whole = [exact and marshal.loads(exact) for exact in found]
            for index, item in zip(new, converted, strict=True):
                whole[index] = item
                key, exact = keys[index], _exact_bytes(item)
                if key and exact and _is_json(key) and (exact == key or _is_json(exact)):
                    known[key] = key if exact == key else exact
                    self._size += len(key)
            return whole

        return [items[index] for index in new], complete

    def describe(self, body: Any, codec: Codec, as_sent: Callable[[Any], Json]) -> Described:
        """What a body says. Only the messages that are new are worked on."""
        name = codec.conversation or ""
        messages = body.get(name) if type(body) is dict else None
        exact = _exact_bytes(messages) if type(messages) is list else None
        # Past its first five bytes, which hold the count, a list is its items one after another.
        items = (exact or b"")[5:]
        earlier = next(
            (t for t in tuple(self._conversations) if t.codec is codec and items.startswith(t.items)), None
        )
        new = body[name][len(earlier.request_body) :] if earlier else messages
        tail = as_sent({**body, name: new} if earlier else body)
        request = codec.dump_request(tail)[2]
        request_body = {**tail, name: earlier.request_body + tail[name]} if earlier else tail
        if not exact or "native" in request:
            return Described(request_body, codec.dump_request(request_body)[2] if earlier else request, {})
        lead = len(codec.dump_request({**request_body, name: [], "tools": None})[2]["messages"])
        neutral = (earlier.neutral if earlier else []) + request["messages"][lead:]
        departures = {*(earlier.departures if earlier else ()), *codec.form.of_messages(tail[name])}
        request = with_shape(request, [*departures, *codec.form.of_request(request_body)])
        text = b",".join(filter(None, (earlier.text if earlier else b"", _json_bytes(tail[name])[1:-1])))
        # The items of one reply become one message, so a conversation that ends in a reply may yet add to it.
        if neutral and neutral[-1]["role"] != "assistant" and _is_json(_exact_bytes(new) or b""):
            with suppress(ValueError):
                self._conversations.remove(earlier)  # type: ignore[arg-type]
            self._conversations.appendleft(
                _Conversation(codec, items, request_body[name], text, neutral, departures)
            )
        return Described(
            request_body, {**request, "messages": request["messages"][:lead] + neutral}, {name: text}
        )


class Described(NamedTuple):
    """Holds one request in the forms that a call needs."""

    request_body: Json
    """The body, as the JSON that is sent."""
    request: Json
    written: dict[str, bytes]
    """By key, the items of lists in the body, where they have been written already."""

    def content(self) -> bytes:
        return b"{%b}" % b",".join(
            b"%b:[%b]" % (_json_bytes(key), self.written[key])
            if key in self.written
            else _json_bytes({key: value})[1:-1]
            for key, value in self.request_body.items()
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


def _exact_bytes(value: Any) -> bytes | None:
    try:
        return marshal.dumps(value, _VERSION)
    except ValueError:
        return None


def _is_json(exact: bytes) -> bool:
    """Marshal also takes sets, and writes anything that has a buffer as bytes."""
    with suppress(EOFError, TypeError, ValueError, RecursionError):
        json.dumps(marshal.loads(exact))
        return True
    return False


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
