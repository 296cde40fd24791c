"""Taking a reply apart: its records become the neutral fields, and templates that hold the rest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from agenttape import wire
from agenttape.adapter import Json
from agenttape.wire import finish, spelling_of
from agenttape_langchain.messages import neutral_calls
from agenttape_langchain.templates import marks
from agenttape_langchain.templates.records import call_fields, is_text

Place = tuple[Any, Any]
"""A mapping or list, and a key in it."""

_METADATA = ("usage_metadata", "response_metadata", "generation_info", "llm_output")
_LABELS = ("type", "id", "index", "call_id", "name", "role", "status", "class")


class _Mark(str):
    """Tells a mark from ordinary text until ordinary text is escaped."""


class TemplateExtractor:
    """Splits reply records into the neutral `response` and `templates`. It mutates `records`."""

    def __init__(self, records: list[Json], name: str, schema: Any, streamed: bool) -> None:
        in_blocks = any(isinstance(record["content"], list) for record in records)
        self._index_marks = ("$block", "$index") if in_blocks else ("$index", "$block")
        self._records = records
        self._cuts: dict[str, list[int]] = {}
        self._spellings: dict[str, str] = {}
        self._firsts = [0] * len(records)
        content = self._take(
            "content", [place for record in records for place in _content(record)], "$content"
        )
        reasoning = self._take(
            "reasoning", [p for record in records for p in _reasoning(record)], "$reasoning"
        )
        self.response: Json = {"content": content, "reasoning": reasoning}
        self.response["tool_calls"] = self._streamed_calls() if streamed else self._calls(records[0])
        self.response |= _summary(records, name)
        if streamed:
            self.response["chunks"] = self._cuts.pop("content", [len(content)] if content else [])
        message_id = next((record["id"] for record in records if record.get("id")), None)
        constants = marks.constants(self.response, name, message_id)
        for record in records:
            if record.setdefault("id", None) == message_id:
                record["id"] = _Mark("$message")
            for key in _METADATA:
                _mark_constants(record.get(key), constants)
            _mark_parsed(record.get("additional_kwargs", {}), content, schema)
        texts = self._texts() if streamed else []
        self.templates: list[tuple[Json, int]] = list(zip(map(_escaped, records), self._firsts, strict=True))
        """Each with the number of the tool call from which its marks count."""
        self.extras = {"id": message_id, "cuts": self._cuts, "spellings": self._spellings, "texts": texts}

    def _take(self, channel: str, places: list[Place], mark: str) -> str:
        places = [(holder, key) for holder, key in places if holder[key]]
        pieces = [holder[key] for holder, key in places]
        for holder, key in places:
            holder[key] = _Mark(mark)
        if len(pieces) > 1:
            self._cuts[channel] = [len(piece) for piece in pieces]
        return "".join(pieces)

    def _calls(self, record: Json) -> list[Json]:
        if isinstance(record["content"], str):
            record["content"] = _Mark("$content")
        calls = neutral_calls(record)
        fields = {key: record[key] for key in ("tool_calls", "invalid_tool_calls") if key in record}
        if fields == call_fields(calls):
            for key in fields:
                del record[key]
        own = [item for key in fields for item in record.get(key, ())]
        for items in (own, *_copies(record)):
            waiting = dict(enumerate(calls))
            for item in items:
                id = item.get("call_id", item.get("id"))
                number = next((n for n, call in waiting.items() if "id" in call and call["id"] == id), None)
                if number is not None:
                    self._mark_call(item, waiting.pop(number), number, number, None)
        return calls

    def _streamed_calls(self) -> list[Json]:
        """Pieces are gathered into calls by their index, as LangChain gathers them."""
        gathered: list[Json] = []
        current: dict[Any, int] = {}
        owners: list[list[tuple[Json, int]]] = []
        for record in self._records:
            owners.append([])
            for item in record.get("tool_call_chunks", ()):
                index, id = item.get("index"), item.get("id")
                number = None if index is None else current.get(index)
                if number is None or (id and gathered[number]["id"] and gathered[number]["id"] != id):
                    number = current[index] = len(gathered)
                    gathered.append({"id": id, "name": "", "pieces": []})
                call = gathered[number]
                call["id"], call["name"] = call["id"] or id, call["name"] + (item.get("name") or "")
                call["pieces"] += [item["args"]] if item.get("args") else []
                owners[-1].append((item, number))
        calls = []
        for number, call in enumerate(gathered):
            text = "".join(call["pieces"])
            calls.append(wire.neutral_call(call["id"], call["name"], text or None))
            self._spell(number, text, calls[-1])
            if len(call["pieces"]) > 1:
                self._cuts[f"call {number}"] = [len(piece) for piece in call["pieces"]]
        for at, (record, owned) in enumerate(zip(self._records, owners, strict=True)):
            first = self._firsts[at] = owned[0][1] if owned else 0
            for item, number in owned:
                piece, call = item.get("args"), calls[number]
                for copy in [each for items in _copies(record) for each in items if _repeats(each, item)]:
                    self._mark_call(copy, call, number, number - first, piece or "")
                self._mark_call(item, call, number, number - first, "")
                if piece:
                    item["args"] = _mark("$piece", number - first)
        return calls

    def _mark_call(self, item: Json, call: Json, number: int, offset: int, piece: str | None) -> None:
        """`piece` is the part of the arguments that this chunk brought, or None outside a stream."""
        arguments = call["arguments"]
        for key, value in item.items():
            mark = None
            if key == "function" and isinstance(value, dict):
                self._mark_call(value, call, number, offset, piece)
            elif key in ("id", "call_id", "name") and value:
                field = key.removeprefix("call_")
                mark = f"${field}" if value == call.get(field) else None
            elif key == "index" and type(value) is int:
                places = {"$index": number, "$block": number + bool(self.response["content"])}
                mark = next((mark for mark in self._index_marks if places[mark] == value), None)
            elif key in ("args", "arguments", "input", "partial_json"):
                if piece is not None:
                    whole = piece and isinstance(value, dict) and value and value == arguments
                    mark = "$again" if piece and value == piece else "$arguments" if whole else None
                elif isinstance(value, dict) and value == arguments:
                    mark = "$arguments"
                elif isinstance(value, str) and wire.parse_arguments(value) == arguments:
                    mark = "$json" if self._spell(number, value, call) else None
            if mark:
                item[key] = _mark(mark, offset)

    def _spell(self, number: int, text: str, call: Json) -> bool:
        spelling = spelling_of(text, call["arguments"])
        return spelling == "compact" or self._spellings.setdefault(str(number), spelling) == spelling

    def _texts(self) -> list[str]:
        """Whatever else came in pieces is kept whole, or a secret that spans two would escape redaction."""
        channels: dict[tuple[Any, ...], list[Place]] = defaultdict(list)
        for record in self._records:
            for path, place in _leaves(record, ()):
                channels[path].append(place)
        texts: list[str] = []
        for places in channels.values():
            if len({holder[key] for holder, key in places}) > 1:
                texts.append(self._take(f"text {len(texts)}", places, _mark("$text", len(texts))))
        return texts


def _mark(name: str, offset: int) -> _Mark:
    return _Mark(f"{name}+{offset}" if offset else name)


def _content(record: Json) -> Iterator[Place]:
    content = record["content"]
    if isinstance(content, str):
        yield record, "content"
        return
    for at, block in enumerate(content):
        if isinstance(block, str):
            yield content, at
        elif is_text(block):
            yield block, "text"


def _reasoning(record: Json) -> Iterator[Place]:
    more = record.get("additional_kwargs", {})
    blocks = [*_mappings(record["content"]), *_mappings([more.get("reasoning")])]
    for block in blocks:
        if block.get("type") in ("thinking", "reasoning"):
            parts = [*_mappings(block.get("summary")), *_mappings(block.get("content"))]
            places = [(block, "thinking"), (block, "reasoning"), *((part, "text") for part in parts)]
            yield from (place for place in places if isinstance(place[0].get(place[1]), str))
    if isinstance(more.get("reasoning_content"), str):
        yield more, "reasoning_content"


def _mappings(items: Any) -> list[Json]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _copies(record: Json) -> tuple[list[Json], list[Json]]:
    """The two lists in which providers repeat tool calls in their own form."""
    return _mappings(record["content"]), _mappings(record.get("additional_kwargs", {}).get("tool_calls"))


def _repeats(copy: Json, item: Json) -> bool:
    if is_text(copy):
        return False
    if item.get("id"):
        return bool(copy.get("call_id", copy.get("id")) == item["id"])
    return item.get("index") is not None and copy.get("index") == item["index"]


def _summary(records: list[Json], name: str) -> Json:
    metadata: Json = {}
    usage = {"input_tokens": 0, "output_tokens": 0}
    for record in records:
        for key in _METADATA[1:]:
            metadata |= {field: value for field, value in (record.get(key) or {}).items() if value}
        for key in usage:
            usage[key] += record.get("usage_metadata", {}).get(key, 0)
    cached = (
        wire.cache_counts(record.get("usage_metadata"), 0) for record in records if "usage_metadata" in record
    )
    if read := sum(counts.get("cached_input_tokens", 0) for counts in cached):
        usage["cached_input_tokens"] = read
    counted = any("usage_metadata" in record for record in records)
    if not counted and isinstance(tokens := metadata.get("token_usage"), dict):
        usage = {
            "input_tokens": tokens.get("prompt_tokens") or 0,
            "output_tokens": tokens.get("completion_tokens") or 0,
        }
        usage |= wire.cache_counts(tokens, usage["input_tokens"])
        counted = True
    words = map(metadata.get, ("finish_reason", "stop_reason", "done_reason", "normalized_finish_reason"))
    reasons = [_finish_reason(word.lower()) for word in words if isinstance(word, str)]
    usual = [reason for reason in reasons if reason in finish.STOP_REASONS]
    model = metadata.get("model_name") or metadata.get("model")
    return {
        "finish_reason": next(iter(usual or reasons), None),
        "model": model if isinstance(model, str) and model != name else None,
        "usage": usage if counted else None,
    }


def _finish_reason(word: str) -> Any:
    # LangChain's `normalized_finish_reason` has a word of its own.
    return "tool_calls" if word == "tool_call" else finish.neutral(word)


def _mark_constants(holder: Any, constants: Json) -> None:
    if type(holder) is dict:
        for key, value in holder.items():
            for mark in marks.KEYS.get(key, ()) if value is not None else ():
                if type(value) is type(constants[mark]) and value == constants[mark]:
                    holder[key] = _Mark(mark)
                    break
            if key in ("usage", "token_usage"):
                _mark_constants(value, constants)


def _mark_parsed(more: Json, content: str, schema: Any) -> None:
    if more.get("parsed") is not None:
        with suppress(Exception):  # A user's validator may raise anything.
            if marks.parsed(content, schema) == more["parsed"]:
                more["parsed"] = _Mark("$parsed")


def _leaves(holder: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Place]]:
    """Each text that is no mark, by where it would stand once the chunks are merged."""
    for key, value in holder.items() if type(holder) is dict else enumerate(holder):
        if type(value) is str:
            if value and key not in _LABELS:
                yield (*path, key), (holder, key)
        elif type(value) is list or (type(value) is dict and _is_plain(value)):
            index = value.get("index") if type(holder) is list and type(value) is dict else None
            yield from _leaves(value, (*path, key if index is None else f"#{index}"))


def _is_plain(mapping: Json) -> bool:
    return all(type(key) is str and not key.startswith("$") for key in mapping)


def _escaped(value: Any) -> Any:
    if type(value) is _Mark:
        return str.__str__(value)
    if type(value) is str:
        return f"${value}" if value.startswith("$") else value
    if type(value) is list:
        return [_escaped(item) for item in value]
    if type(value) is dict:
        return (
            {key: _escaped(item) for key, item in value.items()}
            if _is_plain(value)
            else {marks.OPAQUE: (value,)}
        )
    return value
