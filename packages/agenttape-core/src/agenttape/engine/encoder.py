"""Turning what an adapter describes into an event: copied, typed and redacted.

A conversation is sent whole with every call. Only the messages that are new are worked on.
"""

from __future__ import annotations

import operator
from collections import deque
from itertools import compress, count
from typing import Any, NamedTuple

from agenttape.cassette import growth
from agenttape.cassette.event import Event, Json, Turn
from agenttape.cassette.text import PLACEHOLDER, canonical, digest
from agenttape.cassette.values import BadValue, Vector, encode, encode_outcome
from agenttape.engine import exact
from agenttape.engine.call import Call
from agenttape.engine.scratchpads import Scratchpads
from agenttape.redaction import KeptValues, Redactor
from agenttape.wire import finish

_CONVERSATIONS = 32
_HEADS = 8


class _Conversation(NamedTuple):
    """The messages of an earlier request, beside the turns that they became."""

    keys: list[bytes | None]
    turns: list[Turn]
    items: bytes = b""
    """The keys one after another, where the whole list had an exact form and none of them is None."""


class RequestEncoder:
    """Makes an event of each request. It holds the engine's one cache of conversations."""

    def __init__(self, redactor: Redactor, recorded: list[Event]) -> None:
        self.redactor = redactor
        self._conversations: deque[_Conversation] = deque(maxlen=_CONVERSATIONS)
        self._heads: deque[tuple[bytes | None, Json]] = deque(maxlen=_HEADS)
        self._cached = KeptValues(redactor)
        self._scratchpads = Scratchpads(redactor)
        self._constant: tuple[list[Json], list[bytes]] = ([], [])
        self._events = recorded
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
                event = Event(seq, "llm", "", self._head(seq, head), self._last_turn(call))
            else:
                head = self._recorded_head(seq, call.request) or redactor.value(encode(call.request))
                event = Event(seq, call.kind, "", head)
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

    def _head(self, seq: int, head: Json) -> Json:
        """The stored form of all of a model request but its messages."""
        form = exact.form(head)
        for key, clean in self._heads:
            if key == form:
                return clean
        if recorded := self._recorded_head(seq, head):
            self._heads.appendleft((form, recorded))
        else:
            copy = encode(head)
            self._heads.appendleft((_cache_key(form, copy), self._redacted(copy)))
        return self._heads[0][1]

    def _recorded_head(self, seq: int, head: Json) -> Json | None:
        """The head of the cassette's event in this place, if it is the same. It is redacted and reduced already."""
        if not 0 < seq <= len(self._events) or type(head) is not dict:
            return None
        recorded = self._events[seq - 1].head
        return recorded if _is_stored_as(head, exact.form(head), recorded) else None

    def _last_turn(self, call: Call) -> Turn | None:
        """As `_turn`; but where the last message extends a recent prompt, only its new text is worked on."""
        messages, constant = call.request.get("messages") or [], call.constant_messages
        if not (messages and type(last := messages[-1]) is dict and growth.can_grow(last)):
            return self._turn(messages, constant)
        if extension := self._scratchpads.extension(last):
            self._cached.add(extension)
            return Turn(self._turn(messages[:-1], constant), extension)
        turn = self._turn(messages, constant)
        assert turn
        self._scratchpads.remember(last, turn.message)
        return turn

    def _turn(self, messages: list[Json], constant: bool) -> Turn | None:
        """The last turn of a conversation. Those that an earlier request began with are used again."""
        items = b"" if constant else exact.items(messages)
        if conversation := self._continued(items):
            new = exact.forms(messages[len(conversation.keys) :])
        else:
            forms = self._constant_forms(messages) if constant else exact.forms(messages)
            conversation = self._shared_start(forms)
            new = forms[len(conversation.keys) :]
        keys, turns, _ = conversation
        for index, form in enumerate(new, len(keys)):
            message, before = messages[index], turns[-1] if turns else None
            if turn := self._as_recorded(before, message, form):
                keys.append(form)
                turns.append(turn)
                continue
            try:
                copy = encode(message)
            except BadValue as error:
                error.path[:0] = ["messages", index]
                raise
            keys.append(_cache_key(form, copy))
            turns.append(self._new_turn(before, copy))
        self._conversations.appendleft(_Conversation(keys, turns, b"" if None in keys else items))
        return turns[-1] if turns else None

    def _constant_forms(self, messages: list[Json]) -> list[bytes]:
        """The exact form of each message. One that stood in the same place last time is not read again."""
        earlier, forms = self._constant
        del forms[len(messages) :]
        for index in compress(count(), map(operator.is_not, messages, earlier)):
            forms[index] = exact.form(messages[index])
        forms += exact.forms(messages[len(forms) :])
        self._constant = list(messages), forms
        return forms

    def _new_turn(self, before: Turn | None, message: Json) -> Turn:
        clean = self._redacted(message)
        if clean.get("echoed"):
            clean["echoed"] = [_fingerprint(block) for block in clean["echoed"]]
        return Turn(before, {key: value for key, value in clean.items() if value or value == 0})

    def _as_recorded(self, before: Turn | None, message: Json, form: bytes) -> Turn | None:
        """The cassette's own turn, if this message is the same. It is redacted and reduced already."""
        turn = self._recorded.get((before, _label(message))) if type(message) is dict else None
        return turn if turn and _is_stored_as(message, form, turn.message) else None

    def _continued(self, items: bytes) -> _Conversation | None:
        """The earlier conversation that a list begins with. This is the usual case, and takes one comparison."""
        for index, earlier in enumerate(self._conversations):
            if earlier.items and items.startswith(earlier.items):
                del self._conversations[index]
                return earlier
        return None

    def _shared_start(self, forms: list[bytes]) -> _Conversation:
        """As `_continued`, message by message; or else what these share with the latest conversation."""
        for index, earlier in enumerate(self._conversations):
            if earlier.keys and forms[: len(earlier.keys)] == earlier.keys:
                del self._conversations[index]
                return earlier
        keys, turns, _ = self._conversations[0] if self._conversations else _Conversation([], [])
        shared = 0
        while shared < min(len(keys), len(forms)) and keys[shared] == forms[shared]:
            shared += 1
        return _Conversation(keys[:shared], turns[:shared])


def _is_stored_as(given: Json, form: bytes, stored: Json) -> bool:
    """Whether a mapping of this exact form is plain JSON, and the same as a stored one but for its keys' order."""
    if not form or exact.may_be_typed(form) or given.keys() != stored.keys():
        return False
    return exact.form({key: stored[key] for key in given}) == form


def _cache_key(form: bytes, encoded: Any) -> bytes | None:
    """A value is cached only if it is plain JSON, which is stored as it is."""
    return form if form and form == exact.form(encoded) else None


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
