"""Placeholder API keys, so that clients can be built where no real key is set. Standard library only."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Iterable

_PROVIDERS = (
    "OPENAI AZURE_OPENAI ANTHROPIC GOOGLE GEMINI GROQ MISTRAL COHERE CO DEEPSEEK OPENROUTER TOGETHER "
    "FIREWORKS XAI CEREBRAS PPLX VOYAGE TAVILY"
)
USUAL = tuple(f"{provider}_API_KEY" for provider in _PROVIDERS.split())
AWS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
"""These are supplied only where nothing can reach AWS, since they hide the credentials that are kept elsewhere."""

# Google's clients read either variable, so a placeholder in one would hide a real key in the other.
_TWINS = {"GOOGLE_API_KEY": "GEMINI_API_KEY", "GEMINI_API_KEY": "GOOGLE_API_KEY"}
_PREFIX = "agenttape-placeholder-"
_holders: Counter[str] = Counter()
_inherited: dict[str, str] = {}
_lock = threading.Lock()


def placeholder(name: str) -> str:
    return _PREFIX + name.lower().removesuffix("_api_key").replace("_", "-")


def is_placeholder_key(value: str | None) -> bool:
    """Whether this is one of the keys that a replay supplies."""
    return isinstance(value, str) and value.startswith(_PREFIX)


def _is_set(name: str) -> bool:
    return os.environ.get(name, "") not in ("", placeholder(name))


def supply(names: Iterable[str] = USUAL) -> list[str]:
    """Set those of the variables that have no value. Pass the result to `withdraw`."""
    with _lock:
        supplied = [
            name for name in names if not (_is_set(name) or (name in _TWINS and _is_set(_TWINS[name])))
        ]
        for name in supplied:
            if not _holders[name] and name in os.environ:
                _inherited[name] = os.environ[name]
            _holders[name] += 1
            os.environ[name] = placeholder(name)
    return supplied


def withdraw(supplied: Iterable[str]) -> None:
    with _lock:
        for name in supplied:
            _holders[name] -= 1
            if not _holders[name]:
                before = _inherited.pop(name, None)
                if os.environ.get(name) != placeholder(name):
                    continue
                if before is None:
                    del os.environ[name]
                else:
                    os.environ[name] = before
