"""Giving one test a LlamaIndex with no global state."""

from __future__ import annotations

import contextlib
import random
import uuid
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import llama_index.core
from llama_index.core import Settings, SimpleDirectoryReader, schema
from llama_index.core.node_parser import node_utils
from llama_index_instrumentation import root_manager

from agenttape_llamaindex.files import with_short_paths

if TYPE_CHECKING:
    import pytest


def isolated(monkeypatch: pytest.MonkeyPatch, seed: str) -> Any:
    """Resets `Settings` and returns it. Undoing `monkeypatch` puts everything back."""
    monkeypatch.setattr(Settings, "__dict__", vars(type(Settings)()))
    monkeypatch.setattr(llama_index.core, "global_handler", None)
    # Not None: that would load the default tokenizer's tables again for every test.
    tokenizer = llama_index.core.global_tokenizer
    monkeypatch.setattr(llama_index.core, "global_tokenizer", tokenizer if _is_default(tokenizer) else None)
    dispatchers = root_manager.dispatchers
    for dispatcher in dispatchers.values():
        for name in ("event_handlers", "span_handlers"):
            kept = [each for each in getattr(dispatcher, name) if type(each).__name__.startswith("Null")]
            monkeypatch.setattr(dispatcher, name, kept)
    # With this set, LlamaIndex picks mock models in silence.
    monkeypatch.delenv("IS_TESTING", raising=False)
    ids = _Ids(seed)
    for module in (schema, node_utils):
        monkeypatch.setattr(module, "uuid", ids)
    return Settings


@contextlib.contextmanager
def short_paths() -> Iterator[None]:
    """For files that a test reads before it opens a tape."""
    original, active = SimpleDirectoryReader._exclude_metadata, True
    reader: Any = SimpleDirectoryReader
    reader._exclude_metadata = wrapper = with_short_paths(original, lambda: active)
    try:
        yield
    finally:
        active = False
        # A tape's own hook may lie over this one still, and must stay.
        if reader._exclude_metadata is wrapper:
            reader._exclude_metadata = original


def _is_default(tokenizer: Any) -> bool:
    encoding = getattr(getattr(tokenizer, "func", None), "__self__", None)
    return getattr(encoding, "name", None) == "cl100k_base" and tokenizer.keywords == {
        "allowed_special": "all"
    }


class _Ids:
    """Stands in for the `uuid` module where nodes get their ids, so that a test draws the same ones each time."""

    def __init__(self, seed: str) -> None:
        self._chance = random.Random(seed)

    def uuid4(self) -> uuid.UUID:
        return uuid.UUID(int=self._chance.getrandbits(128), version=4)

    def __getattr__(self, name: str) -> Any:
        return getattr(uuid, name)
