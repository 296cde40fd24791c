"""What the three chat APIs share: a reply is its neutral fields, plus how it differs from the usual one.

Under `native`, keys that begin with `$` say how to build the usual reply (`$layout`, `$bare`) or its stream
(`$stream`). The others are a patch of that reply.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, ClassVar

from agenttape.cassette.event import Json
from agenttape.cassette.text import canonical, digest
from agenttape.cassette.usage import PROVIDER_COUNTS, cache_counts
from agenttape.wire import damage, finish, patch, sse
from agenttape.wire.codec import Codec
from agenttape.wire.templates import repeats, skeleton
from agenttape.wire.templates.grammar import DONE, ENVELOPE, OTHER, Folded, Grammar, is_json
from agenttape.wire.templates.layout import Path
from agenttape.wire.templates.skeleton import StreamCodec

CREATED = 1_767_225_600
"""The time of a reply that was never recorded."""

_STREAMED_FIELDS = ("content", "reasoning", "tool_calls", "finish_reason")
_IDENTITY = ("id", "created", "created_at")
_dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode
_UNREADABLE = (*patch.MISSHAPEN, RecursionError)
_SHAPE_KEYS = {"$layout": list, "$content": list, "$reasoning": str, "$bare": bool, "$stream": dict}


class LlmCodec(Codec):
    """Base class of the chat APIs' codecs. A subclass reads and builds a body; this class does the rest."""

    grammar: Grammar
    owned: ClassVar[dict[str, tuple[Path, ...]]]
    """Where each neutral field stands in a body."""
    _marks: ClassVar = {**Codec._marks, **_SHAPE_KEYS}

    def _read(self, body: Json) -> Json:
        """A body's neutral fields, empty ones too."""
        raise NotImplementedError

    def _shape(self, body: Json) -> Json:
        """The `$` keys with which `_build` lays out the neutral fields as this body does."""
        raise NotImplementedError

    def _build(self, response: Json, request_body: Json, shape: Json, seed: str) -> Json:
        """The usual body: with every key that the provider sends, or under `$bare` with the required ones."""
        raise NotImplementedError

    def dump_reply(self, body: Any, asked: Json) -> Json:
        response, native = self._dump(body, asked)
        return self._with_native(response, native)

    def load_reply(self, response: Json, asked: Json) -> Any:
        return self._load(_complete(response, asked), self._unpacked(response), asked)

    def dump_stream(self, events: Iterable[Json | sse.Event], asked: Json, *, partial: bool = False) -> Json:
        given = list(events)
        parsed = [self._parse(event) for event in given]
        whole = self.grammar.is_whole(parsed, asked)
        if whole and not partial and not self.grammar.named and all(isinstance(e, dict) for e in given):
            parsed.append(DONE)
        try:
            folded = self.grammar.fold(parsed)
        except _UNREADABLE:
            folded = Folded(labels=[OTHER] * len(parsed))
        response, native = self._dump(folded.body, asked)
        marks = {"failed": True} if partial and whole else {}
        with suppress(damage.DamagedNative, *_UNREADABLE):
            channels = self.grammar.content_channels(folded.body)
            chunks = [len(piece) for channel in channels for piece in folded.pieces.get(channel, ())]
            if chunks and sum(chunks) == len(response.get("content", "")):
                response["chunks"] = chunks
            stored = dict(marks)
            StreamCodec(self.grammar, folded.body, asked, stored, response.get("chunks")).learn(
                parsed, folded
            )
            dumped = self._with_native(response, {**native, "$stream": stored} if stored else native)
            if patch.same(self._stream_events(dumped, asked, False), parsed):
                return dumped
        # A shape that the grammar cannot express: each event is kept as it came, with its texts joined.
        stored = {**marks, "unsent": True}
        StreamCodec(self.grammar, {}, asked, stored, None).learn(parsed, Folded(labels=[OTHER] * len(parsed)))
        return self._with_native(response, {**native, "$stream": stored})

    def load_stream(self, response: Json, asked: Json, *, partial: bool = False) -> list[Json]:
        events = self._stream_events(response, asked, partial)
        return [
            _without_envelope(event) for event in events if is_json(event) and event.get("type") != "ping"
        ]

    def load_sse(self, response: Json, asked: Json, *, partial: bool = False) -> list[sse.Event]:
        return [self._render(event) for event in self._stream_events(response, asked, partial)]

    def is_whole(self, events: Iterable[Json | sse.Event], asked: Json | None = None) -> bool:
        # A stream's ending is in its last few events.
        return self.grammar.is_whole([self._parse(event) for event in list(events)[-8:]], asked or {})

    def _neutral(self, body: Any, request_body: Json) -> Json:
        try:
            fields = self._read(body)
        except _UNREADABLE:
            return {}
        if fields["finish_reason"] == finish.implied(fields):
            del fields["finish_reason"]
        if fields["model"] == request_body.get("model"):
            del fields["model"]
        texts = ("content", "reasoning", "finish_reason", "model")
        return {
            key: value for key, value in fields.items() if value and (key not in texts or type(value) is str)
        }

    def _dump(self, body: Any, request_body: Json) -> tuple[Json, Json]:
        response = self._neutral(body, request_body)
        complete, seed = _complete(response, request_body), _seed(response, request_body)
        try:
            usual = self._shape(self._build(complete, request_body, {}, seed))
            shape = {key: value for key, value in self._shape(body).items() if value != usual.get(key)}
            self._build(complete, request_body, shape, seed)
        except _UNREADABLE:
            shape = {}
        natives = [
            {**patch.diff(self._build(complete, request_body, choice, seed), body), **choice}
            for choice in (shape, {**shape, "$bare": True})
        ]
        return response, min(natives, key=lambda native: len(repr(native)))

    def _load(self, response: Json, native: Json, request_body: Json) -> Any:
        with damage.reading_native():
            usual = self._build(response, request_body, native, _seed(response, request_body))
            change = {key: value for key, value in native.items() if key not in (*_SHAPE_KEYS, "$headers")}
            body = patch.apply(usual, change)
        with suppress(*_UNREADABLE):
            outdated = self._outdated_fields(body, response, request_body, self.owned) if native else ()
            # The patch spoke of a field that has been edited since.
            for path in (path for field in outdated for path in self.owned[field]):
                body = patch.put(body, path, patch.dig(usual, path))
            if not outdated or not self._outdated_fields(body, response, request_body, outdated):
                return body
        # An edit may give content to a reply that had null there, or nothing. No provider sends a scalar.
        key = str(self.owned["content"][0][0])
        if native.get(key) is not None and not isinstance(native[key], dict):
            damage.check_type(key, native[key], list)
        return self._rebuilt(response, native, request_body)

    def _rebuilt(self, response: Json, native: Json, request_body: Json) -> Json:
        """The usual body, where the recorded one has no place for the neutral fields. It keeps its id and time."""
        body = self._build(response, request_body, {}, _seed(response, request_body))
        return body | {key: native[key] for key in _IDENTITY if key in body and native.get(key) is not None}

    def _outdated_fields(
        self, body: Any, response: Json, request_body: Json, fields: Iterable[str]
    ) -> list[str]:
        """The fields in which a body does not say what the response does."""
        decoded = _complete(self._neutral(body, request_body), request_body)
        return [field for field in fields if not _same_field(field, decoded.get(field), response.get(field))]

    def _stream_events(self, response: Json, request_body: Json, partial: bool) -> list[Json]:
        native, complete = self._unpacked(response), _complete(response, request_body)
        body = self._load(complete, native, request_body)
        stored, chunks = native.get("$stream") or {}, response.get("chunks")
        with suppress(*_UNREADABLE):
            if "events" in stored or (stored and not partial):
                events = self._as_recorded(body, complete, request_body, stored)
                whole = events and self.grammar.is_whole(events, request_body)
                if events is not None and not (partial and whole and not stored.get("failed")):
                    return events
            cuts = {key: stored[key] for key in ("cuts", "spelling") if key in stored}
            return StreamCodec(self.grammar, body, request_body, cuts, chunks).as_usual(partial=partial)
        body = self._rebuilt(complete, native, request_body)
        return StreamCodec(self.grammar, body, request_body, {}, chunks).as_usual(partial=partial)

    def _as_recorded(self, body: Json, response: Json, request_body: Json, stored: Json) -> list[Json] | None:
        """The recorded events, unless an edit has left them saying something else than the response."""
        try:
            events = StreamCodec(
                self.grammar, body, request_body, stored, response.get("chunks")
            ).as_recorded()
        except _UNREADABLE:
            return None
        if events is None or not stored.keys() & {"events", "patches", "every"}:
            return events
        try:
            bodies = self.grammar.readings(events)
        except _UNREADABLE:
            bodies = [{}]
        edited = all(self._outdated_fields(each, response, request_body, _STREAMED_FIELDS) for each in bodies)
        return None if edited else events

    def _with_native(self, response: Json, native: Json) -> Json:
        return {**response, "native": {self.dialect: repeats.pack(native, response)}} if native else response

    def _unpacked(self, response: Json) -> Json:
        with damage.reading_native():
            native = dict(repeats.unpack(self._native(response), response))
        skeleton.check(native.get("$stream", {}))
        return native

    def _parse(self, event: Json | sse.Event) -> Json:
        if isinstance(event, dict):
            return event
        fields = {key: value for key, value in event._asdict().items() if value is not None}
        try:
            data = json.loads(event.data or "")
        except (ValueError, RecursionError):
            data = None
        if not isinstance(data, dict) or not data or ENVELOPE in data:
            return {ENVELOPE: fields}
        del fields["data"]
        if fields.pop("event", None) != self._name(data):
            fields["event"] = event.event
        return {**data, ENVELOPE: fields} if fields else data

    def _render(self, event: Json) -> sse.Event:
        if not is_json(event):
            return sse.Event(**event[ENVELOPE])
        data = _dumps(_without_envelope(event))
        return sse.Event(data, **{"event": self._name(event), **event.get(ENVELOPE, {})})

    def _name(self, event: Json) -> Any:
        return event.get("type") if self.grammar.named else None


def usage_of(usage: Any, input_key: str, output_key: str) -> Json:
    counts = {"input_tokens": patch.dig(usage, [input_key]), "output_tokens": patch.dig(usage, [output_key])}
    counts = {key: count for key, count in counts.items() if type(count) is int and count >= 0}
    return counts | cache_counts(usage, counts.get("input_tokens", 0))


def counts_of(response: Json) -> tuple[int, int]:
    usage = response.get("usage") or {}
    return usage.get("input_tokens") or 0, usage.get("output_tokens") or 0


def with_ids(response: Json, prefix: str, seed: str) -> Json:
    """The response with an id for each call that was typed without one."""
    calls = response.get("tool_calls") or ()
    if all(call.get("id") is not None for call in calls):
        return response
    named = [
        call if call.get("id") is not None else {**call, "id": f"{prefix}{seed}{n}"}
        for n, call in enumerate(calls)
    ]
    return {**response, "tool_calls": named}


def _without_envelope(event: Json) -> Json:
    return {key: value for key, value in event.items() if key != ENVELOPE} if ENVELOPE in event else event


def _complete(response: Json, request_body: Json) -> Json:
    """The response with the fields that the format leaves out when they are as expected."""
    model = response.get("model") or request_body.get("model") or "default"
    return {**response, "finish_reason": finish.of(response), "model": model}


def _same_field(field: str, decoded: Any, wanted: Any) -> bool:
    if field == "usage":
        return all(
            (decoded or {}).get(key) == wanted[key] for key in PROVIDER_COUNTS if key in (wanted or ())
        )
    if field == "finish_reason":
        return patch.same(finish.neutral(decoded), finish.neutral(wanted))
    if field != "tool_calls":
        return patch.same(decoded or None, wanted or None)
    return len(decoded or ()) == len(wanted or ()) and all(
        patch.same(one.get(key), other[key])
        for one, other in zip(decoded or (), wanted or (), strict=True)
        for key in ("id", "name", "arguments")
        # A call that came with no id is given one when its cassette is read. The reply still has none.
        if other.get(key) is not None and (key != "id" or key in one)
    )


def _seed(response: Json, request_body: Json) -> str:
    """The stem of a made-up reply's ids. It is the same in every run, and differs from step to step."""
    turns = request_body.get("messages") or request_body.get("input") or ""
    last = turns[-1:] if isinstance(turns, list) else turns
    calls = [(call.get("id"), call.get("name")) for call in response.get("tool_calls") or ()]
    parts = (
        len(str(turns) if not isinstance(turns, list) else turns),
        request_body.get("previous_response_id"),
        calls,
    )
    try:
        return digest(canonical([parts, last, response.get("content") or ""]), 10).hex()
    except TypeError:
        return digest(repr(parts), 10).hex()
