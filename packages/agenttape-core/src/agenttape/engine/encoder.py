"""Turning what an adapter describes into an event: copied, typed and redacted.

A conversation is sent whole with every call. Only the messages that are new are worked on.
"""

from __future__ import annotations

import marshal
from collections import deque
from typing import Any, NamedTuple

from agenttape.cassette import growth
from agenttape.cassette.event import Event, Json, Turn
from agenttape.cassette.text import PLACEHOLDER, canonical, digest
from agenttape.cassette.values import BadValue, Vector, encode, encode_outcome
from agenttape.engine.call import Call
from agenttape.engine.scratchpads import Scratchpads
from agenttape.redaction import KeptValues, Redactor
from agenttape.wire import finish

_CONVERSATIONS = 32
_HEADS = 8
_LIST_HEAD = 5  # The bytes in which marshal writes that a list follows, and its length.
_MARSHAL_VERSION = 2  # Later versions also write down which objects are shared or interned.


class _Conversation(NamedTuple):
    """The messages of an earlier request, beside the turns that they became."""

    keys: list[bytes | None]
    turns: list[Turn]
    items: bytes = b""
    """The keys one after another, as they stand in the exact form of the whole list. Empty if one is None."""


class RequestEncoder:
    """Makes an event of each request. It holds the engine's one cache of conversations."""

    def __init__(self, redactor: Redactor, recorded: list[Event]) -> None:
        self.redactor = redactor
        self._conversations: deque[_Conversation] = deque(maxlen=_CONVERSATIONS)
        self._heads: deque[tuple[bytes | None, Json]] = deque(maxlen=_HEADS)
        self._cached = KeptValues(redactor)
        self._scratchpads = Scratchpads(redactor)
        self._recorded: dict[tuple[Turn | None, str], Turn] = {}
        seen: set[Turn] = set()
        for event in recorded:
            for turn in Turn.unseen(event.turn, seen):
                seen.add(turn)
                if not growth.growth_of(turn.message):
                    self._recorded.setdefault((turn.before, _label(turn.message)), turn)

    def event(self, seq: int, call: Call) -> Event:
        redactor = self.redactor
        redactor.read_environment()
        for secret in call.credentials:
            redactor.learn(secret)
        while True:
            learned = redactor.learned
            if self._cached.hold_new_secret():
                self._empty_caches()
            if call.kind == "llm":
                head = {key: value for key, value in call.request.items() if key != "messages" and value}
                event = Event(
                    seq, "llm", "", self._head(head), self._last_turn(call.request.get("messages") or [])
                )
            else:
                event = Event(seq, call.kind, "", redactor.value(encode(call.request)))
            event.name, event.unset = redactor.name(call.name), call.unset_settings
            if learned == redactor.learned:
                return event

    def _empty_caches(self) -> None:
        self._conversations.clear()
        self._heads.clear()
        self._scratchpads.forget()
        self._cached = KeptValues(self.redactor)

    def _redacted(self, value: Json) -> Json:
        """Redacts a value that is about to be cached."""
        clean: Json = self.redactor.value(value)
        self._cached.add(clean)
        return clean

    def _head(self, head: Json) -> Json:
        """The stored form of all of a model request but its messages."""
        exact = _exact(head)
        for key, clean in self._heads:
            if key == exact:
                return clean
        copy = encode(head)
        self._heads.appendleft((_cache_key(exact, copy), self._redacted(copy)))
        return self._heads[0][1]

    def _last_turn(self, messages: list[Json]) -> Turn | None:
        """As `_turn`; but where the last message extends a recent prompt, only its new text is worked on."""
        if not (messages and type(last := messages[-1]) is dict and growth.can_grow(last)):
            return self._turn(messages)
        if extension := self._scratchpads.extension(last):
            self._cached.add(extension)
            return Turn(self._turn(messages[:-1]), extension)
        turn = self._turn(messages)
        assert turn
        self._scratchpads.remember(last, turn.message)
        return turn

    def _turn(self, messages: list[Json]) -> Turn | None:
        """The last turn of a conversation. Those that an earlier request began with are used again."""
        whole = _exact(messages) if type(messages) is list else b""
        continued = self._continued(whole)
        keys, turns, _ = continued or self._shared_start([_exact(message) for message in messages])
        for index in range(len(keys), len(messages)):
            try:
                copy = encode(messages[index])
            except BadValue as error:
                error.path[:0] = ["messages", index]
                raise
            before = turns[-1] if turns else None
            keys.append(_cache_key(_exact(messages[index]), copy))
            turns.append(self._as_recorded(before, copy) or self._new_turn(before, copy))
        self._conversations.appendleft(
            _Conversation(keys, turns, b"" if None in keys else whole[_LIST_HEAD:])
        )
        return turns[-1] if turns else None

    def _new_turn(self, before: Turn | None, message: Json) -> Turn:
        clean = self._redacted(message)
        if clean.get("echoed"):
            clean["echoed"] = [_fingerprint(block) for block in clean["echoed"]]
        return Turn(before, {key: value for key, value in clean.items() if value or value == 0})

    def _as_recorded(self, before: Turn | None, message: Json) -> Turn | None:
        """The cassette's own turn, if this message is the same. It is redacted and reduced already."""
        turn = self._recorded.get((before, _label(message)))
        if turn is None or turn.message != message:
            return None
        # 1, 1.0 and True are equal, but they do not match.
        same = all(_exact(item) == _exact(turn.message[key]) for key, item in message.items())
        return turn if same else None

    def _continued(self, whole: bytes) -> _Conversation | None:
        """The earlier conversation that a list begins with. This is the usual case, and takes one comparison."""
        for index, earlier in enumerate(self._conversations):
            if earlier.items and whole.startswith(earlier.items, _LIST_HEAD):
                del self._conversations[index]
                return earlier
        return None

    def _shared_start(self, exact: list[bytes]) -> _Conversation:
        """The earlier conversation that these messages continue, or else what they share with the latest."""
        for index, earlier in enumerate(self._conversations):
            if earlier.keys and exact[: len(earlier.keys)] == earlier.keys:
                del self._conversations[index]
                return earlier
        keys, turns, _ = self._conversations[0] if self._conversations else _Conversation([], [])
        shared = 0
        while shared < min(len(keys), len(exact)) and keys[shared] == exact[shared]:
            shared += 1
        return _Conversation(keys[:shared], turns[:shared])


def _exact(value: Any) -> bytes:
    """Bytes that tell 5 from 5.0, a list from a tuple, and one order of keys from another, as `==` does not.

    They are empty for a value that holds an instance of any class but the built-in ones. Nothing loads them.
    """
    try:
        return marshal.dumps(value, _MARSHAL_VERSION)
    except ValueError:
        return b""


def _cache_key(exact: bytes, encoded: Any) -> bytes | None:
    """A value is cached only if it is plain JSON: marshal writes bytes, arrays and other buffers all alike."""
    return exact if exact and exact == _exact(encoded) else None


def _label(message: Json) -> str:
    """Tells most messages apart, and is quick to hash."""
    content = message.get("content")
    return content[-60:] if isinstance(content, str) else ""


def stored_response(kind: str, response: Json) -> Json:
    """A copy of a response in its stored form, without the keys that say nothing."""
    if kind == "embedding":
        response = {**response, "vectors": [Vector(vector) for vector in response["vectors"]]}
    if kind == "llm":
        response = {key: value for key, value in response.items() if value}
        if response.get("finish_reason") == finish.implied(response):
            del response["finish_reason"]
    return dict(encode_outcome(response))


def _fingerprint(block: Any) -> str:
    label = block.get("type", "block") if isinstance(block, dict) else "block"
    return f"{label} {digest(PLACEHOLDER.sub('', canonical(block)), 4).hex()}"
