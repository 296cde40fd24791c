"""Tests of the installed versions, for names that only some releases have."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from importlib import metadata
from importlib.util import find_spec


def since(distribution: str, first: str, before: str | None = None) -> Callable[[], bool]:
    """Returns a test of whether the distribution is installed, in a version from `first` up to `before`."""

    def test() -> bool:
        version = _installed(distribution)
        return version >= _numbers(first) and (before is None or version < _numbers(before))

    return test


@functools.cache
def _installed(distribution: str) -> tuple[int, ...]:
    try:
        return _numbers(metadata.version(distribution))
    except metadata.PackageNotFoundError:
        return ()


@functools.cache
def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


CORE_1 = since("langchain-core", "1")
CORE_0 = since("langchain-core", "0", before="1")
FILTERS_INJECTED = since("langchain-core", "1.0.2")
STREAMS_EVENTS = since("langchain-core", "1.3.2")
PICKS_STREAM_ID = since("langchain-core", "1.8.5")
LANGGRAPH = since("langgraph", "0.6.3")


def has_decisions() -> bool:
    """Whether langchain-core has decision models."""
    return find_spec("langchain_core.decisions") is not None
