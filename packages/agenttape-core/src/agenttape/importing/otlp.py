"""Reading OTLP's JSON encoding: spans, and the log records that belong to them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from agenttape.cassette.event import Json
from agenttape.importing.sources import Source, expect
from agenttape.storage.syntax import Path

_FAILED = (2, "STATUS_CODE_ERROR")


class Record(NamedTuple):
    """A log record, or an event of a span."""

    name: str
    attributes: Json
    body: Any
    time: int


SpanKey = tuple[str, str]
"""The id of a trace, and that of a span in it."""


@dataclass(eq=False)
class Span:
    """A span, with its attributes as plain values."""

    source: Source
    place: Path
    key: SpanKey
    parent: SpanKey
    name: str
    start: int
    end: int
    attributes: Json
    records: list[Record]
    dropped: int
    """How many attributes the SDK dropped."""
    dropped_events: int
    failure: str | None
    """The status message of a span that failed."""

    def first(self, *names: str) -> Any:
        """The value of the first of these attributes that the span has."""
        return next((self.attributes[name] for name in names if name in self.attributes), None)


def is_otlp(data: Any) -> bool:
    if isinstance(data, list):  # JSON Lines that a tool has gathered.
        return bool(data) and all(isinstance(item, dict) and is_otlp(item) for item in data)
    return isinstance(data, dict) and bool(data.keys() & {"resourceSpans", "resourceLogs", "resourceMetrics"})


def spans(source: Source) -> Iterator[Span]:
    for place, stored in _items(source, ("resourceSpans", "scopeSpans", "spans")):
        with source.reading(place, "the span"):
            status = expect(stored.get("status") or {}, dict, "status")
            span = Span(
                source,
                place,
                _key(stored["traceId"], stored["spanId"]),
                _key(stored["traceId"], stored.get("parentSpanId") or ""),
                str(stored.get("name", "")),
                int(stored.get("startTimeUnixNano") or 0),
                int(stored.get("endTimeUnixNano") or 0),
                _attributes(stored.get("attributes")),
                [_record(event) for event in stored.get("events") or ()],
                int(stored.get("droppedAttributesCount") or 0),
                int(stored.get("droppedEventsCount") or 0),
                str(status.get("message", "")) if status.get("code") in _FAILED else None,
            )
        yield span


def log_records(source: Source) -> Iterator[tuple[SpanKey, Record]]:
    for place, stored in _items(source, ("resourceLogs", "scopeLogs", "logRecords")):
        with source.reading(place, "the log record"):
            key, record = _key(stored.get("traceId") or "", stored.get("spanId") or ""), _record(stored)
        if record.name.startswith("gen_ai."):
            yield key, record


def _items(source: Source, keys: tuple[str, ...]) -> list[tuple[Path, Json]]:
    """The mappings in the lists that these keys lead through, each with its place."""
    found: list[tuple[Path, Json]] = [((), source.data)]
    if isinstance(source.data, list):
        found = [((index,), item) for index, item in enumerate(source.data)]
    for key in keys:
        holders, found = found, []
        for place, holder in holders:
            with source.reading((*place, key), "the trace"):
                for index, item in enumerate(expect(holder.get(key) or [], list, key)):
                    found.append(((*place, key, index), expect(item, dict, f"each of {key}")))
    return found


def _key(trace: Any, span: Any) -> SpanKey:
    return expect(trace, str, "traceId").lower(), expect(span, str, "spanId").lower()


def _record(stored: Json) -> Record:
    attributes = _attributes(stored.get("attributes"))
    name = stored.get("eventName") or stored.get("name") or attributes.get("event.name") or ""
    time = int(stored.get("timeUnixNano") or 0) or int(stored.get("observedTimeUnixNano") or 0)
    return Record(str(name), attributes, _value(stored.get("body")), time)


def _attributes(pairs: Any) -> Json:
    listed = expect(pairs or [], list, "attributes")
    return {expect(pair["key"], str, "an attribute's key"): _value(pair.get("value")) for pair in listed}


def _value(wrapped: Any) -> Any:
    for kind, value in expect(wrapped or {}, dict, "a value").items():
        if kind == "kvlistValue":
            return _attributes(value.get("values"))
        if kind == "arrayValue":
            return [_value(item) for item in value.get("values") or ()]
        if kind == "intValue":
            return int(value)
        return float(value) if kind == "doubleValue" else value
    return None
