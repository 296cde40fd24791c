"""Reducing a request to what is compared, and that to a key.

Each message is reduced once, however many requests repeat it, so a key costs only what is new.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import json
import re
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

from agenttape.cassette import growth
from agenttape.cassette.event import Event, Json, Turn
from agenttape.cassette.render import AnyStyle, untyped
from agenttape.cassette.scalars import from_base64
from agenttape.cassette.stored import TAG
from agenttape.cassette.text import PLACEHOLDER, canonical, digest, unnumbered
from agenttape.matching.match import Match
from agenttape.matching.required import with_sorted_required
from agenttape.matching.rules import Rules

_REDACTED_IN_BASE64 = re.compile("cmVkYWN0|ZWRhY3Rl|ZGFjdGVk")  # One for each alignment.


class Piece(NamedTuple):
    """A message, or a request without its messages, as it is compared."""

    value: Json
    text: str
    fuzzy: tuple[Any, ...]
    """The values that fuzzy rules masked."""
    secrets: tuple[str, ...]
    """The numbers of its placeholders."""


class Round:
    """An assistant message and what followed it, on top of the rounds before."""

    __slots__ = ("_digest", "before", "calls", "loose", "masked", "own", "pieces")

    def __init__(self, before: Round | None, pieces: tuple[Piece, ...], calls: list[Any], like: Round | None):
        self.before = before
        self.pieces = pieces
        self.calls = calls
        self.loose: bool = like.loose if like else False
        """Whether the conversation so far holds text that can match without being equal."""
        self.masked: bool = like.masked if like else False
        self.own = b""
        """A digest of this round alone; set with `digest`."""
        self._digest = b""

    def digest(self) -> bytes:
        if not self._digest:
            self.own = digest("\n".join(piece.text for piece in self.pieces))
            self._digest = digest((self.before.digest() if self.before else b"").hex() + self.own.hex())
        return self._digest


class Reduced(NamedTuple):
    """A request as it is compared. Two match if their keys are equal."""

    key: tuple[Any, ...]
    head: Piece
    last: Round | None

    @property
    def loose(self) -> bool:
        return bool(self.head.secrets or (self.last and self.last.loose))

    @property
    def masked(self) -> bool:
        return bool(self.head.secrets or self.head.fuzzy or (self.last and self.last.masked))

    def pieces(self) -> list[Piece]:
        rounds, current = [], self.last
        while current:
            rounds.append(current)
            current = current.before
        return [self.head, *(piece for each in reversed(rounds) for piece in each.pieces)]

    def view(self) -> Json:
        if self.last is None:
            return self.head.value
        return {**self.head.value, "messages": [piece.value for piece in self.pieces()[1:]]}


class Reducer:
    """Reduces a request to the parts that a `Match` compares."""

    def __init__(self, match: Match, more_headers: Iterable[str] = ()) -> None:
        self.rules = Rules(match.ignore, match.fuzzy)
        self._whole = self.rules.need_whole_request
        self._portable = match.portable
        self._headers = match.compared_headers | {name.lower() for name in more_headers}
        self._rounds: dict[Turn, Round] = {}
        self._heads: dict[int, tuple[Json, Piece]] = {}
        self._digests = growth.Digests(_unnumbered)
        self._secrets: dict[int, tuple[str, ...]] = {}  # Of the messages that `_digests` keeps alive.

    def reduce(self, event: Event) -> Reduced:
        if self._whole:
            found: list[Any] = []
            request = dict(self.rules.on_whole(dict(event.request), found))
            turn = Turn.extend(None, request.pop("messages", None) or ())
            head, last = self._head(event.kind, request, found), self._round(turn, {})
        else:
            if id(event.head) not in self._heads:
                self._heads[id(event.head)] = (event.head, self._head(event.kind, event.head, []))
            head, last = self._heads[id(event.head)][1], self._round(event.turn, self._rounds)
        key = (event.kind, self._name(event), event.parent is None, head.text, last and last.digest())
        return Reduced(key, head, last)

    def _name(self, event: Event) -> str:
        if event.kind == "http" and "url" in event.head:
            return ""  # It only repeats the method and the host, which rules must be able to free.
        return "" if self._portable and event.kind == "llm" else _unnumbered(event.name)

    def _head(self, kind: str, head: Json, found: list[Any]) -> Piece:
        if isinstance(headers := head.get("headers"), dict):
            head = {
                **head,
                "headers": {k.lower(): v for k, v in headers.items() if k.lower() in self._headers},
            }
        head = self.rules.on_head(head, found) if self.rules else head
        value = _filled(with_sorted_required(head) if kind == "llm" else head)
        value.pop("answers", None)
        if "settings" in value:
            value["settings"] = _whole_numbers(value["settings"])
        if kind == "tool":
            value["arguments"] = head.get("arguments", {})
        if kind in ("llm", "embedding", "retrieval") and isinstance(value.get("params"), dict):
            params = {name: item for name, item in value.pop("params").items() if item is not None}
            if params and not self._portable:
                value = {"params": _whole_numbers(params), **value}
        if kind == "llm" and isinstance(value.get("tools"), list):
            value["tools"] = [_filled(tool) if isinstance(tool, dict) else tool for tool in value["tools"]]
        if self._portable:
            value = {} if kind == "llm" else {k: _whole_numbers(untyped(v)) for k, v in value.items()}
            for key in ("native", "settings", "class", "shape"):
                value.pop(key, None)
        return _piece(value, found)

    def _round(self, turn: Turn | None, memo: dict[Turn, Round]) -> Round | None:
        if turn is None:
            return None
        if turn not in memo:
            for each in Turn.unseen(turn, memo):
                memo[each] = self._add(memo[each.before] if each.before else None, each)
        return memo[turn]

    def _add(self, current: Round | None, turn: Turn) -> Round:
        found: list[Any] = []
        message = self.rules.on_message(turn.message, turn.length - 1, found) if self.rules else turn.message
        value = _filled(growth.added_part(message))
        is_long = growth.can_grow(message)
        call_id = value.pop("tool_call_id", None)
        calls = value.get("tool_calls")
        calls = calls if isinstance(calls, list) else []
        if calls:
            value["tool_calls"] = [self._call(call) if isinstance(call, dict) else call for call in calls]
        if self._portable:
            value = _portable(value)
        make_piece = functools.partial(self._long_piece, message) if is_long else _piece
        if current is None or value.get("role") == "assistant":
            if current:
                current.digest()  # Now, so that it never recurses.
            piece = make_piece(value, found)
            ids = [call.get("id") if isinstance(call, dict) else None for call in calls]
            result = Round(current, (piece,), ids, current)
        else:
            pieces, at = current.pieces, len(current.pieces)
            if value.get("role") == "tool":
                # Results of parallel calls arrive in any order. Each is filed under the call it answers.
                start = at
                while start and "answers_call" in pieces[start - 1].value:
                    start -= 1
                count = current.calls.count(call_id) if call_id else 2
                place = (
                    0 if count == 0 else current.calls.index(call_id) + 1 if count == 1 else at - start + 1
                )
                value["answers_call"] = place
                while at > start and pieces[at - 1].value["answers_call"] > place:
                    at -= 1
            piece = make_piece(value, found)
            result = Round(current.before, (*pieces[:at], piece, *pieces[at:]), current.calls, current)
        result.loose |= bool(piece.secrets) or type(value.get("content")) is AnyStyle
        result.masked |= bool(piece.secrets or piece.fuzzy)
        return result

    def _long_piece(self, message: Json, value: Json, found: list[Any]) -> Piece:
        """A long prompt stands in the key as a digest, which costs only what it adds to an earlier one."""
        piece = _piece({**value, "content": {"long": self._digests.of(message)}}, found)
        for each in growth.unseen(message, self._secrets):
            grew = growth.growth_of(each)
            text = grew.added if grew else each["content"]
            numbers = tuple(PLACEHOLDER.findall(text)) if "redacted" in text else ()
            self._secrets[id(each)] = self._secrets[id(grew.earlier)] + numbers if grew else numbers
        grew = growth.growth_of(message)
        whole = growth.grown(value, *grew) if grew else {**value, "content": message["content"]}
        return piece._replace(value=whole, secrets=self._secrets[id(message)] + piece.secrets)

    def _call(self, call: Json) -> Json:
        arguments = call.get("arguments", {})
        if self._portable:
            return {"name": call.get("name"), "arguments": _whole_numbers(arguments)}
        reduced = {"name": call.get("name"), "arguments": arguments}
        return reduced | {"native": call["native"]} if call.get("native") else reduced


def _unnumbered(text: str) -> str:
    return str(unnumbered(text)) if "redacted" in text else text


def _piece(value: Json, found: list[Any]) -> Piece:
    text = canonical(value)
    in_bytes = _numbers_in_bytes(value) if '"byte' in text and _REDACTED_IN_BASE64.search(text) else []
    if "redacted" not in text:
        return Piece(value, text, tuple(found), tuple(in_bytes))
    return Piece(value, unnumbered(text), tuple(found), (*PLACEHOLDER.findall(text), *in_bytes))


def _numbers_in_bytes(value: Any) -> list[str]:
    """The placeholders inside stored bytes. They stay in the key, so only a loose match frees them."""
    if (text := text_of_bytes(value)) is not None:
        return PLACEHOLDER.findall(text)
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [number for item in items for number in _numbers_in_bytes(item)]


def text_of_bytes(stored: Any) -> str | None:
    """Returns stored bytes as text, and None for any other value."""
    if isinstance(stored, dict) and stored.get(TAG) in ("bytes", "bytearray"):
        with contextlib.suppress(ValueError):
            return from_base64(str(stored.get("value"))).decode("utf-8", "surrogateescape")
    return None


def _filled(mapping: Json) -> Json:
    return {key: item for key, item in mapping.items() if item or item == 0}


def _portable(message: Json) -> Json:
    value: Json = {key: message[key] for key in ("role", "content", "tool_calls") if key in message}
    if value.get("role") == "developer":
        value["role"] = "system"
    if value.get("role") == "tool" and isinstance(value.get("content"), str):
        value["content"] = as_data(value["content"])
    return value


def as_data(text: str) -> str:
    """One spelling for a result, whether a framework wrote it as JSON or as Python prints it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for parse in (json.loads, ast.literal_eval):
            try:
                return canonical(_whole_numbers(json.loads(json.dumps(parse(text)))))
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return text


def _whole_numbers(value: Any) -> Any:
    """`temperature: 0` and `temperature: 0.0` are one setting."""
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
