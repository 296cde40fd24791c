"""The token counts that each chunk of a stream reports so far, written as a few numbers."""

from __future__ import annotations

from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire import patch

_COUNTS = ("promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount", "toolUsePromptTokenCount")
_DETAILS = {
    "promptTokenCount": "promptTokensDetails",
    "toolUsePromptTokenCount": "toolUsePromptTokensDetails",
}


def dump(usage: Any) -> str:
    """The numbers for a chunk's `usageMetadata`."""
    counts = [patch.dig(usage, [key]) for key in _COUNTS]
    numbers = [count if type(count) is int and count > 0 else 0 for count in counts]
    while len(numbers) > 1 and not numbers[-1]:
        numbers.pop()
    return " ".join(map(str, numbers))


def load(numbers: str, final: Json) -> Json:
    """The usual `usageMetadata` for these numbers, in a stream that ends with the `final` one."""
    counts = {key: int(text) for key, text in zip(_COUNTS, numbers.split(), strict=False) if int(text)}
    usage: Json = {**counts, "totalTokenCount": sum(counts.values())} if counts else {}
    for key, details in _DETAILS.items():
        if key in counts and details in final:
            as_text = [{"modality": "TEXT", "tokenCount": counts[key]}]
            usage[details] = final[details] if counts[key] == final.get(key) else as_text
    return usage | {key: value for key, value in final.items() if isinstance(value, str)}
