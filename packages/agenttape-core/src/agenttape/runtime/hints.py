"""Sentences for misses whose cause lies outside the call itself."""

from __future__ import annotations

import re
import sys
from types import FrameType
from typing import Any

from agenttape.cassette.event import Event
from agenttape.config.fixes import Fixes
from agenttape.errors import TapeError

_DOWNLOADS = re.compile(
    r"openaipublic\.blob\.core\.windows\.net|\.tiktoken\b|huggingface\.co|\bhf\.co\b|nltk_data"
    r"|/resolve/[^/]+/|/api/models/|/(?:vocab\.bpe|encoder\.json|tokenizer\.json)\b"
)
_DOWNLOADERS = ("tiktoken", "huggingface_hub", "nltk", "transformers", "tokenizers")


def about(event: Event, fixes: Fixes) -> list[str]:
    url = str(event.head.get("url", "")) if event.kind in ("http", "rpc") else ""
    host = re.match(r"\w+://(?:[^/@]*@)?([^/?#]+)", url)
    if not host:
        return []
    return [*download(url), f"To let this host through unrecorded: {fixes.allow_host(host[1])}"]


def download(address: str) -> list[str]:
    """Says so if the address, or the code that asks for it, shows a tokenizer or model being fetched."""
    packages = (str(frame.f_globals.get("__name__")).partition(".")[0] for frame in _frames())
    library = next((package for package in packages if package in _DOWNLOADERS), None)
    if not (library or _DOWNLOADS.search(address)):
        return []
    return [
        f"This is a tokenizer or model download{f' by {library}' if library else ''}, which a warm cache hides. "
        "Fetch it before the tape opens, keep its cache (TIKTOKEN_CACHE_DIR, HF_HOME, NLTK_DATA), "
        "or add its host to allow_hosts."
    ]


def cached(event: Event, fixes: Fixes) -> list[str]:
    if event.kind == "llm":
        return []
    return [
        "If the program caches this call, another test may have recorded it: clear the cache between tests, "
        f"or share one cassette with {fixes.match('unplayed', 'allow')}."
    ]


def earlier_failure() -> list[str]:
    """A retry buries the error that caused it. Retry loops keep that error in a local variable."""
    errors = [sys.exception(), *(_error_in(value) for frame in _frames()[:80] for value in _locals(frame))]
    error = next(
        (each for each in errors if isinstance(each, Exception) and not isinstance(each, TapeError)), None
    )
    if error is None:
        return []
    return [f"This may be a retry after {type(error).__name__}: {' '.join(str(error).split())[:200]}"]


def _locals(frame: FrameType) -> list[Any]:
    own = str(frame.f_globals.get("__name__")).startswith(("agenttape.", "_pytest", "pluggy"))
    return [] if own or frame.f_locals is frame.f_globals else list(frame.f_locals.values())


def _error_in(value: Any) -> Any:
    """The value if it is an error, or the last error of a list or of tenacity's retry state."""
    if type(value) is list and value:
        value = value[-1]
    if type(value).__name__ == "RetryCallState":
        # tenacity drops its outcome before each attempt, but its iterator still holds the last one.
        outcome = value.outcome
        return outcome.exception() if outcome is not None and outcome.done() else None
    return value if issubclass(type(value), Exception) else None


def _frames() -> list[FrameType]:
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        frames.append(frame)
        frame = frame.f_back
    return frames
