"""A model's reply, to and from an event's response. Both sides speak in records (see `records`)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any
from weakref import WeakValueDictionary

from agenttape.adapter import Json, RejectedReply
from agenttape_langchain.messages import neutral_calls
from agenttape_langchain.templates import base_templates, marks, synthetic_streams
from agenttape_langchain.templates.extract import TemplateExtractor
from agenttape_langchain.templates.records import call_fields, text_of
from agenttape_langchain.templates.render import TemplateRenderer

provisional_ids: WeakValueDictionary[str, ReplyCodec] = WeakValueDictionary()
"""The ids on the first chunks of served streams in which the provider's own id comes later."""


def native_of(response: Json) -> Json:
    return {**((response.get("native") or {}).get("langchain") or {})}


class ReplyCodec:
    """Translates one call's reply between records and an event's response.

    `name` is the model's, and `schema` is that of the structured output, if the call asks for any.
    """

    def __init__(self, name: str, provider: str | None, schema: Any) -> None:
        self._name, self._style, self._schema = name, provider or "plain", schema

    def dump(self, records: list[Json], streamed: bool, **extras: Any) -> Json:
        extracted = TemplateExtractor(records, self._name, self._schema, streamed)
        entries = base_templates.stored(self._style, extracted.templates)
        native: Json = {"style": self._style} if self._style != "plain" else {}
        native |= {key: value for key, value in (extracted.extras | extras).items() if value}
        calls = extracted.response.get("tool_calls") or ()
        if without_id := [number for number, call in enumerate(calls) if "id" not in call]:
            native["without_id"] = without_id
        native |= {"stream": entries} if streamed else {"message": entries[0]}
        return extracted.response | {"native": {"langchain": native}}

    def whole(self, response: Json) -> Json:
        """The record of the whole message, for a response that was not recorded as a stream."""
        response = _without_made_up_ids(response)
        native = native_of(response)
        if "message" in native:
            run = base_templates.run(native.get("style", "plain"), native["message"])
        else:
            run = base_templates.run(self._style, "counted" if self._style == "plain" else "whole")
        record = next(TemplateRenderer(response, native, self._name, self._schema).records([run]))
        content, calls = response.get("content"), response.get("tool_calls") or []
        if content and not text_of(record):
            record["content"] = [*record["content"], {"type": "text", "text": content}]
        if "invalid_tool_calls" not in record or neutral_calls(record) != calls:
            record.pop("tool_calls", None)
            record.pop("invalid_tool_calls", None)
            record |= call_fields(calls)
        if "message" not in native:
            if response.get("reasoning"):
                record.setdefault("additional_kwargs", {})["reasoning_content"] = response["reasoning"]
            self._complete(record, response)
        return record

    def stream(self, response: Json, whole: bool = True) -> Iterator[Json]:
        """The records of the chunks, for any response. One that is not `whole` was cut short."""
        response = _without_made_up_ids(response)
        native = native_of(response)
        if "stream" in native:
            yield from self._recorded_stream(response, native)
        elif "message" in native:
            renderer = TemplateRenderer(response, native, self._name, self._schema)
            arguments = [
                renderer.arguments(number) for number in range(len(response.get("tool_calls") or ()))
            ]
            yield from synthetic_streams.cut_up(self.whole(response), response, arguments)
        else:
            cuts = synthetic_streams.cuts(response)
            renderer = TemplateRenderer(response, {"cuts": cuts}, self._name, self._schema)
            records = list(renderer.records(synthetic_streams.runs(self._style, response, cuts, whole)))
            yield from records[:-1]
            if whole:
                self._complete(records[-1], response)
            yield from records[-1:]

    def _recorded_stream(self, response: Json, native: Json) -> Iterator[Json]:
        renderer = TemplateRenderer(response, native, self._name, self._schema)
        runs = [base_templates.run(native.get("style", "plain"), entry) for entry in native["stream"]]
        records: list[Json] = []
        try:
            records.extend(renderer.records(runs))
        except RejectedReply:  # Edited content does not fit the schema: the text arrives, then the error.
            yield from records
            raise
        ids = [record["id"] for record in records if record.get("id")]
        if ids and not all(id.startswith(("lc_", "run-")) for id in ids):
            provisional_ids[ids[0]] = self
        # What was added by hand has no place in the recorded chunks, so it gets chunks of its own.
        blocks = any(isinstance(record["content"], list) for record in records)
        added: list[Json] = []
        if (text := response.get("content")) and not renderer.has_room("content"):
            added.append({"content": [{"type": "text", "text": text}] if blocks else text})
        indexes = [item.get("index") for record in records for item in record.get("tool_call_chunks", ())]
        free_index = 1 + max((index for index in indexes if isinstance(index, int)), default=-1)
        for number, call in enumerate(response.get("tool_calls") or ()):
            if number not in renderer.named and not renderer.has_room(f"call {number}"):
                added += synthetic_streams.call_chunks(call, free_index + number, renderer.arguments(number))
            elif not renderer.has_room(f"call {number}") and call.get("arguments"):
                _add_arguments(records, call, renderer.arguments(number))
        usual = {"content": [] if blocks else "", "id": native.get("id")}
        records[-1:-1] = [usual | record for record in added]
        yield from records

    def _complete(self, last: Json, response: Json) -> None:
        """Add to a made-up reply what the request makes the provider's client add."""
        if not response.get("usage"):
            last.pop("usage_metadata", None)
        if isinstance(self._schema, type) and response.get("content") and not response.get("tool_calls"):
            last.setdefault("additional_kwargs", {})["parsed"] = marks.parsed(
                response["content"], self._schema
            )


def _without_made_up_ids(response: Json) -> Json:
    """A loaded cassette gives every tool call an id, also one that the model sent without."""
    numbers = native_of(response).get("without_id")
    if not numbers:
        return response
    calls = [
        {key: value for key, value in call.items() if key != "id" or number not in numbers}
        for number, call in enumerate(response.get("tool_calls") or ())
    ]
    return {**response, "tool_calls": calls}


def _add_arguments(records: list[Json], call: Json, text: str) -> None:
    for record in records:
        for item in record.get("tool_call_chunks", ()):
            if (item.get("id"), item.get("name")) == (call.get("id"), call["name"]):
                item["args"] = text
                return
