"""Finish reasons. A cassette has OpenAI's words: `stop`, `tool_calls`, `length` and `content_filter`."""

from __future__ import annotations

from typing import Any

from agenttape.cassette.event import Json

STOP_REASONS = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}
"""Anthropic's word for each."""
INCOMPLETE_REASONS = {"length": "max_output_tokens"}
"""The Responses API's word for each, where that is another."""

_NEUTRAL = {"stop_sequence": "stop"} | {
    theirs: ours for words in (STOP_REASONS, INCOMPLETE_REASONS) for ours, theirs in words.items()
}


def neutral(reason: Any) -> Any:
    """The cassette's word for a provider's. One that has no counterpart stays as it is."""
    return _NEUTRAL.get(reason, reason) if isinstance(reason, str) else reason


def implied(response: Json) -> str:
    """The reason that a response has when it states none."""
    return "tool_calls" if response.get("tool_calls") else "stop"


def of(response: Json) -> str:
    """A response's reason, stated or implied."""
    return response.get("finish_reason") or implied(response)
