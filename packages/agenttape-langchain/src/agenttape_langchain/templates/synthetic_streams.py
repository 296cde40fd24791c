"""Streams that were never recorded as such: for an event with no `native`, or one recorded unstreamed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from agenttape.adapter import Json, split
from agenttape.wire import finish, spell
from agenttape_langchain.templates.base_templates import STYLES
from agenttape_langchain.templates.records import MARKS_LAST_CHUNK, is_text
from agenttape_langchain.templates.render import TemplateRun

_WORD = re.compile(r"\s*\S{1,24}|\s+")
_TOKEN = re.compile(r'[\s{}\[\]:,"]*[^\s{}\[\]:,"]{1,12}|.+?$', re.DOTALL)
_FINISH_KEYS = ("finish_reason", "stop_reason", "normalized_finish_reason")


def cuts(response: Json) -> dict[str, list[int]]:
    """Where each text is cut: where the event says, or else about as a model cuts it."""
    content = response.get("content") or ""
    pieces = {
        "content": split(content, response["chunks"]) if response.get("chunks") else _WORD.findall(content),
        "reasoning": _WORD.findall(response.get("reasoning") or ""),
    }
    for number, call in enumerate(response.get("tool_calls") or ()):
        pieces[f"call {number}"] = _TOKEN.findall(spell(call.get("arguments", {})))
    return {channel: [len(piece) for piece in texts] for channel, texts in pieces.items()}


def runs(style: str, response: Json, lengths: dict[str, list[int]], whole: bool) -> list[TemplateRun]:
    """The provider's own sequence of chunks. Unless it is `whole`, it ends before the closing ones."""
    calls = range(len(response.get("tool_calls") or ()))
    plan = [
        ("start" if style == "anthropic" else "empty", 0, int(style != "plain")),
        ("reasoning", 0, len(lengths["reasoning"])),
        ("block" if style == "anthropic" and calls else "text", 0, len(lengths["content"])),
    ]
    for number in calls:
        plan += [("call", number, 1), ("piece", number, len(lengths[f"call {number}"]))]
    if whole:
        plan += [("finish", 0, 1), ("usage", 0, int(style != "anthropic" and bool(response.get("usage"))))]
    return [(STYLES[style][name], call, times) for name, call, times in plan if times]


def call_chunks(call: Json, index: int, text: str) -> Iterator[Json]:
    yield {"tool_call_chunks": [{"name": call["name"], "args": "", "id": call.get("id"), "index": index}]}
    for piece in _TOKEN.findall(text):
        yield {"tool_call_chunks": [{"name": None, "args": piece, "id": None, "index": index}]}


def cut_up(record: Json, response: Json, arguments: list[str]) -> list[Json]:
    """A whole message's record as the records of chunks that add up to it."""
    content = record["content"]
    records: list[Json] = []
    if isinstance(content, str):
        records = [{"content": piece} for piece in split(content, cuts(response)["content"])]
    calls = dict(enumerate(response.get("tool_calls") or ()))
    for index, block in enumerate(() if isinstance(content, str) else content):
        if is_text(block):
            first, *rest = _WORD.findall(block["text"]) or [""]
            records.append({"content": [{**block, "text": first, "index": index}]})
            records += [{"content": [{"type": "text", "text": piece, "index": index}]} for piece in rest]
            continue
        records.append({"content": [block]})
        id = block.get("call_id", block.get("id")) if isinstance(block, dict) else None
        # LangChain translates a block that repeats a call only if the call is in the same chunk.
        if id and calls and calls[number := min(calls)].get("id") == id:
            call = {"name": calls.pop(number)["name"], "args": arguments[number], "id": id, "index": number}
            records[-1]["tool_call_chunks"] = [call]
    for number, call in calls.items():
        records += call_chunks(call, number, arguments[number])
    skipped = ("content", "tool_calls", "invalid_tool_calls", "llm_output", "class")
    last = {key: value for key, value in record.items() if key not in skipped}
    if "additional_kwargs" in last:  # A chunk would read these as further calls.
        last["additional_kwargs"] = {k: v for k, v in last["additional_kwargs"].items() if k != "tool_calls"}
    metadata = last["response_metadata"] = {
        **(record.get("llm_output") or {}),
        **last.get("response_metadata", {}),
    }
    if not any((metadata | (last.get("generation_info") or {})).get(key) for key in _FINISH_KEYS):
        metadata["finish_reason"] = finish.of(response)
    usual = {"content": content[:0], "id": record.get("id")}
    dialect = {key: metadata[key] for key in ("model_provider", "output_version") if key in metadata}
    if not MARKS_LAST_CHUNK:  # These releases would join the repeats into one long word.
        dialect = {}
    return [*({**usual, "response_metadata": dict(dialect), **each} for each in records), usual | last]
