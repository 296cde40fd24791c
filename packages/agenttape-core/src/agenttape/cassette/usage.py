"""Token counts: reading them from a provider's reply, and adding them up over a run.

Providers disagree on whether their count of input tokens holds those that a prompt cache supplied. An event keeps
that count as `input_tokens`, and adds `cached_input_tokens` and `total_input_tokens`, which mean the same everywhere.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from agenttape.cassette.event import Event, Json

PROVIDER_COUNTS = ("input_tokens", "output_tokens")
"""The keys of `usage` from which a served reply is built. The others are only for reports."""

# Where a count of cached tokens stands, if the input count holds them too.
_CACHED_WITHIN_INPUT = (
    ("prompt_tokens_details", "cached_tokens"),  # OpenAI Chat
    ("input_tokens_details", "cached_tokens"),  # OpenAI Responses
    ("input_token_details", "cache_read"),  # LangChain
    ("input_token_details", "priority_cache_read"),
    ("input_token_details", "flex_cache_read"),
    ("prompt_cache_hit_tokens",),  # DeepSeek
    ("cachedContentTokenCount",),  # Gemini
    ("cached_content_token_count",),
    ("cache_read_tokens",),  # Pydantic AI
)
# The counts of tokens read from a cache and written to it, where the input count leaves both out.
_CACHED_BESIDE_INPUT = (
    ("cache_read_input_tokens", "cache_creation_input_tokens"),  # Anthropic
    ("cacheReadInputTokens", "cacheWriteInputTokens"),  # Bedrock
)


def cache_counts(usage: Any, input_tokens: int) -> Json:
    """The keys that an event's `usage` gains from a provider's usage, which may be a mapping or an object."""
    paths = [path for path in _CACHED_WITHIN_INPUT if type(usage) is not dict or path[0] in usage]
    cached = max([_count(usage, *path) for path in paths], default=0)
    if cached:
        return {"cached_input_tokens": cached}
    for read_key, written_key in _CACHED_BESIDE_INPUT:
        if type(usage) is dict and read_key not in usage and written_key not in usage:
            continue
        read, written = _count(usage, read_key), _count(usage, written_key)
        counts = {"cached_input_tokens": read} if read else {}
        # A gateway that puts Anthropic's counts into OpenAI's reply has added them to `prompt_tokens`.
        if (read or written) and not _count(usage, "prompt_tokens"):
            counts["total_input_tokens"] = input_tokens + read + written
        if counts:
            return counts
    return {}


def _count(holder: Any, *path: str) -> int:
    for name in path:
        holder = holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
    return holder if type(holder) is int and holder > 0 else 0


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens, summed over calls."""

    input_tokens: int = 0
    """As each provider or framework counted them, so with or without cached ones."""
    output_tokens: int = 0
    cached_input_tokens: int = field(default=0, compare=False)
    """The input tokens that were read from a prompt cache."""
    total_input_tokens: int = field(default=0, compare=False)
    """All input tokens, cached ones too."""

    def __post_init__(self) -> None:
        if self.total_input_tokens < self.input_tokens:
            object.__setattr__(self, "total_input_tokens", self.input_tokens)

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def tokens_with_cache(self) -> int:
        """All input and output tokens. This is the figure that reports print."""
        return self.total_input_tokens + self.output_tokens

    def stored(self) -> Json:
        """As an event's `usage` is written: the counts for a cache stand only where they add something."""
        counts = {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens}
        if self.cached_input_tokens:
            counts["cached_input_tokens"] = self.cached_input_tokens
        if self.total_input_tokens != self.input_tokens:
            counts["total_input_tokens"] = self.total_input_tokens
        return counts

    @classmethod
    def of(cls, events: Iterable[Event], counted: set[str] | None = None) -> Usage:
        """`counted` has the ids of the responses that earlier events counted, and gains those of these."""
        counted = set() if counted is None else counted
        given = output = cached = total = 0
        for event in events:
            if usage := _usage_of(event, counted):
                own = usage.get("input_tokens") or 0
                given += own
                output += usage.get("output_tokens") or 0
                cached += usage.get("cached_input_tokens") or 0
                total += max(own, usage.get("total_input_tokens") or 0)
        return cls(given, output, cached, total)


def _usage_of(event: Event, counted: set[str]) -> Json | None:
    """An event's counts. A background response has its own in the request that fetches it, which may be repeated."""
    response = event.response
    if not response:
        return None
    if event.kind != "http":
        usage: Json | None = response.get("usage")
        if usage and (event.head.get("params") or {}).get("background"):
            dialects = (response.get("native") or {}).values()
            counted.update(str(each.get("id")) for each in dialects if isinstance(each, dict))
        return usage
    body = _background_response(response) if event.format > 1 else None
    if body is None or body["id"] in counted:
        return None
    usage = {key: _count(body, "usage", key) for key in PROVIDER_COUNTS}
    if not any(usage.values()):
        return None
    counted.add(body["id"])
    return usage | cache_counts(body["usage"], usage["input_tokens"])


def _background_response(response: Json) -> Json | None:
    """The response of OpenAI's Responses API that an HTTP reply holds, if it was made in the background."""
    body = response.get("json") or _last_streamed_response(response.get("events"))
    if not isinstance(body, dict) or body.get("object") != "response" or not body.get("background"):
        return None
    return body if isinstance(body.get("id"), str) else None


def _last_streamed_response(events: Any) -> Any:
    last = events[-1] if isinstance(events, list) and events else None
    if not isinstance(last, dict) or not str(last.get("event")).startswith("response."):
        return None
    try:
        data = json.loads(last["data"])
    except (KeyError, TypeError, ValueError, RecursionError):
        return None
    return data.get("response") if isinstance(data, dict) else None
