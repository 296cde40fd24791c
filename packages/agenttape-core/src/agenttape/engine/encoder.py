"""Turning what an adapter describes into an event: copied, typed and redacted.

A conversation is sent whole with every call. Only the messages that are new are worked on.
"""

from __future__ import annotations

from collections import deque
from typing import Any

from agenttape.cassette.event import Event, Json, Turn
from agenttape.cassette.text import PLACEHOLDER, canonical, digest
from agenttape.cassette.values import BadValue, Settled, Vector, encode, strict_eq
from agenttape.engine.call import Call
from agenttape.redaction import Redactor
from agenttape.wire import finish

_CONVERSATIONS = 32


class RequestEncoder:
    """Makes an event of each request. It holds the engine's one cache of conversations."""

    def __init__(self, redactor: Redactor, recorded: list[Event]) -> None:
        self.redactor = redactor
        self._learned = redactor.learned
        # Unredacted copies, to compare with what comes next, beside what they became.
        self._conversations: deque[tuple[list[Any], list[Turn]]] = deque(maxlen=_CONVERSATIONS)
        self._heads: deque[tuple[Any, Json]] = deque(maxlen=8)
        self._recorded: dict[tuple[Turn | None, str], Turn] = {}
        seen: set[Turn] = set()
        for event in recorded:
            for turn in Turn.unseen(event.turn, seen):
                seen.add(turn)
                self._recorded.setdefault((turn.before, _label(turn.message)), turn)

    def event(self, seq: int, call: Call) -> Event:
        redactor = self.redactor
        redactor.read_environment()
        for secret in call.credentials:
            redactor.learn(secret)
        while True:
            if self._learned != redactor.learned:
                self._learned = redactor.learned
                self._conversations.clear()
                self._heads.clear()
            if call.kind == "llm":
                head = {key: value for key, value in call.request.items() if key != "messages" and value}
                event = Event(
                    seq, "llm", "", self._head(head), self._turn(call.request.get("messages") or [])
                )
            else:
                event = Event(seq, call.kind, "", redactor.value(encode(call.request)))
            event.name = redactor.text(call.name)
            if self._learned == redactor.learned:
                return event

    def _head(self, head: Json) -> Json:
        for copy, clean in self._heads:
            if copy == head:
                return clean
        copy = encode(head)
        self._heads.appendleft((strict_eq(copy), self.redactor.value(copy)))
        return self._heads[0][1]

    def _turn(self, messages: list[Json]) -> Turn | None:
        copies, turns = self._shared_start(messages)
        for index in range(len(copies), len(messages)):
            message = messages[index]
            if self._recorded and (turn := self._as_recorded(turns[-1] if turns else None, message)):
                copies.append(strict_eq(message if type(message) is Settled else turn.message))
                turns.append(turn)
                continue
            try:
                copy = encode(message)
            except BadValue as error:
                error.path[:0] = ["messages", index]
                raise
            clean = self.redactor.value(copy)
            if clean.get("echoed"):
                clean["echoed"] = [_fingerprint(block) for block in clean["echoed"]]
            copies.append(strict_eq(message if type(message) is Settled else copy))
            turns.append(Turn(turns[-1] if turns else None, {k: v for k, v in clean.items() if v or v == 0}))
        self._conversations.appendleft((copies, turns))
        return turns[-1] if turns else None

    def _as_recorded(self, before: Turn | None, message: Json) -> Turn | None:
        """The cassette's own turn, if this message is the same. It is typed, redacted and reduced already."""
        turn = self._recorded.get((before, _label(message)))
        if turn is None or turn.message != message:
            return None
        # 1, 1.0 and True are equal, but they do not match.
        same = all(
            type(item) is str or repr(item) == repr(turn.message[key]) for key, item in message.items()
        )
        return turn if same else None

    def _shared_start(self, messages: list[Json]) -> tuple[list[Any], list[Turn]]:
        for index, (copies, turns) in enumerate(self._conversations):
            if copies and messages[: len(copies)] == copies:
                del self._conversations[index]
                return copies, turns
        copies, turns = self._conversations[0] if self._conversations else ([], [])
        pairs = enumerate(zip(copies, messages, strict=False))
        same = next((index for index, (a, b) in pairs if a != b), min(len(copies), len(messages)))
        return copies[:same], turns[:same]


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
    return dict(encode(response))


def _fingerprint(block: Any) -> str:
    label = block.get("type", "block") if isinstance(block, dict) else "block"
    return f"{label} {digest(PLACEHOLDER.sub('', canonical(block)), 4).hex()}"
