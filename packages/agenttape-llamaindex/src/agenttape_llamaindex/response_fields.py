"""Reads the neutral fields of a `ChatResponse` or `CompletionResponse`, and makes the base template for them."""

from __future__ import annotations

import contextlib
import re
from typing import Any

from llama_index.core.base.llms.types import ChatResponse, TextBlock, ThinkingBlock
from llama_index.core.llms.utils import parse_partial_json

from agenttape.adapter import Json
from agenttape.wire import cache_counts, finish, parse_arguments, patch, spell, spelling_of
from agenttape_llamaindex.model_types import AnyLLM, Response
from agenttape_llamaindex.native import without_empty
from agenttape_llamaindex.requests import calls_of, plain

_COUNTS = {
    "input_tokens": ("prompt_tokens", "input_tokens", "prompt_token_count", "inputTokens"),
    "output_tokens": ("completion_tokens", "output_tokens", "candidates_token_count", "outputTokens"),
}
# A shorter text may stand in the answer by chance.
_SHORTEST_PART = 16


class Edited(Exception):
    """A template refers to a part of the response that an edit has taken away. That is no damage."""


def read_fields(llm: AnyLLM, result: Response) -> Json:
    """The neutral fields of a response, or of one chunk."""
    if isinstance(result, ChatResponse):
        blocks = result.message.blocks
        fields = {
            "content": plain("".join(block.text for block in blocks if isinstance(block, TextBlock))),
            "reasoning": "".join(block.content or "" for block in blocks if isinstance(block, ThinkingBlock)),
            "tool_calls": calls_of(llm, result.message),
        }
    else:
        fields = {"content": plain(result.text)}
    fields |= {"finish_reason": _finish_reason(result.raw), "usage": _usage(result)}
    return without_empty(fields)


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else getattr(value, name, None)


def _finish_reason(raw: Any) -> str | None:
    choices = _field(raw, "choices")
    holder = choices[0] if choices and isinstance(choices, list) else raw
    reasons = (plain(_field(holder, name)) for name in ("finish_reason", "stop_reason", "done_reason"))
    reason = next((each.lower() for each in reasons if isinstance(each, str)), "")
    reason = finish.neutral(reason)
    return None if reason in ("stop", "tool_calls") else reason


def _usage(result: Response) -> Json:
    for holder in (
        _field(result.raw, "usage"),
        _field(result.raw, "usage_metadata"),
        result.additional_kwargs,
    ):
        counts = {
            key: next((count for name in names if type(count := _field(holder, name)) is int), 0)
            for key, names in _COUNTS.items()
        }
        if any(counts.values()):
            return counts | cache_counts(holder, counts["input_tokens"])
    return {}


def same_fields(built: Json, response: Json, *, usage: bool) -> bool:
    def compared(fields: Json) -> Any:
        calls = [[call["name"], call.get("arguments") or {}] for call in fields.get("tool_calls") or ()]
        counts = [(fields.get("usage") or {}).get(key, 0) for key in _COUNTS] if usage else []
        return [fields.get("content") or "", fields.get("reasoning") or "", calls, counts]

    return patch.same(compared(built), compared(response))


def base_template(response: Json, chat: bool, ending: bool = True) -> Json:
    """The template of a response with nothing but these neutral fields. Only an `ending` has the usage."""
    blocks: list[Json] = []
    if response.get("reasoning"):
        blocks.append({"@": "ThinkingBlock", "content": "@reasoning"})
    if response.get("content"):
        blocks.append({"@": "TextBlock", "text": "@content"})
    for n in range(len(response.get("tool_calls") or ())):
        call = {"tool_call_id": f"@id {n}", "tool_name": f"@name {n}", "tool_kwargs": f"@arguments {n}"}
        blocks.append({"@": "ToolCallBlock", **call})
    message = {"@": "ChatMessage", "role": "@role assistant", **({"blocks": blocks} if blocks else {})}
    template: Json = {"@": "ChatResponse", "message": message} if chat else {"@": "CompletionResponse"}
    if not chat:
        template["text"] = "@content"
    raw: Json = {}
    if ending and (usage := response.get("usage")):
        # Where `TokenCountingHandler` looks.
        raw["usage"] = {names[0]: usage.get(key, 0) for key, names in _COUNTS.items()}
    if ending and response.get("finish_reason"):
        raw["finish_reason"] = response["finish_reason"]
    return {**template, "raw": raw} if raw else template


def word_by_word(text: str) -> list[str]:
    """The pieces of a text that was never streamed."""
    return re.findall(r"\s*\S+|\s+", text)


class ResponseTexts:
    """The texts of a response that a template can refer to, and how far a stream has come in each.

    `content`, `reasoning` and `json N` (a call's arguments as text) are what has come so far, `piece NAME` is
    what has just come, and `whole NAME` is all. `id N`, `name N` and `arguments N` belong to a tool call.
    """

    def __init__(self, response: Json, spellings: Json | None = None) -> None:
        self.calls = response.get("tool_calls") or []
        self.whole = {name: response.get(name) or "" for name in ("content", "reasoning")}
        for n, call in enumerate(self.calls):
            self.whole[f"json {n}"] = spell(call["arguments"], (spellings or {}).get(str(n), "spaced"))
        self.so_far = self.whole
        self.pieces: dict[str, str] = {}

    def after(self, pieces: dict[str, str], *, first: bool = False) -> ResponseTexts:
        """Returns the texts as they are once these further pieces have come."""
        texts = object.__new__(ResponseTexts)
        texts.calls, texts.whole, texts.pieces = self.calls, self.whole, pieces
        texts.so_far = {
            name: ("" if first else text) + pieces.get(name, "") for name, text in self.so_far.items()
        }
        return texts

    def reference(self, value: Any, key: str) -> str | None:
        if isinstance(value, dict):
            if "@" in value or not self.calls:
                return None
            names = (
                f"{kind} {n}" for kind in ("arguments", "whole_arguments") for n in range(len(self.calls))
            )
            return next((name for name in names if patch.same(value, self.resolve(name))), None)
        pieces = [(f"piece {name}", piece) for name, piece in self.pieces.items()]
        candidates = (
            [*pieces, *self.so_far.items()]
            if "delta" in key or key == "partial_json"
            else [*self.so_far.items(), *pieces]
        )
        candidates += [(f"whole {name}", text) for name, text in self.whole.items()]
        labels = [(f"{k} {n}", call.get(k)) for n, call in enumerate(self.calls) for k in ("id", "name")]
        # Two calls may name one tool. Then an edit of either name falls back on the base template.
        found_name = next((name for name, text in (*candidates, *labels) if text == value), None)
        if found_name is None and len(value) >= _SHORTEST_PART:
            found_name = self._part(value, "content") or self._part(value, "reasoning")
        if found_name is None and value[0] == "{":
            parsed = parse_arguments(value)
            same = (n for n, call in enumerate(self.calls) if patch.same(parsed, call["arguments"]))
            return next((f"spelt {n} {spelling_of(value, parsed)}" for n in same), None)
        return found_name

    def _part(self, value: str, name: str) -> str | None:
        """A block of a text that has several. The end of one that still grows is counted from the text so far."""
        so_far = self.so_far[name]
        at = len(so_far) - len(value) if so_far.endswith(value) else self.whole[name].find(value)
        if at < 0:
            return None
        end = at + len(value)
        return f"part {name} {at} " + (
            f"{end - len(so_far):+}" if abs(end - len(so_far)) < _SHORTEST_PART else str(end)
        )

    def resolve(self, name: str) -> Any:
        if name in self.so_far:
            return self.so_far[name]
        kind, _, rest = name.partition(" ")
        if kind == "piece":
            return self.pieces.get(rest, "")
        if kind == "whole":
            return self.whole[rest] if rest in self.whole else self.resolve(rest)
        if kind == "part":
            text, start, end = rest.split()
            return self.whole[text][int(start) : int(end) + (len(self.so_far[text]) if end[0] in "+-" else 0)]
        if kind not in ("json", "spelt", "arguments", "whole_arguments", "id", "name"):
            raise ValueError(f"native has the unknown reference @{name}")
        number, _, style = rest.partition(" ")
        if int(number) >= len(self.calls):
            raise Edited
        call = self.calls[int(number)]
        if kind == "spelt":
            return spell(call["arguments"], style)
        return self._arguments(int(number)) if kind == "arguments" else call[kind.removeprefix("whole_")]

    def _arguments(self, number: int) -> Any:
        """All of a call's arguments, or as many as can be read from a text that is still coming."""
        text = self.so_far[f"json {number}"]
        if text == self.whole[f"json {number}"]:
            return self.calls[number]["arguments"]
        with contextlib.suppress(ValueError, TypeError):
            if isinstance(parsed := parse_partial_json(text), dict):
                return parsed
        return {}
