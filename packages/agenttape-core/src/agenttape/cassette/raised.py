"""Exceptions to and from an event's `error`."""

from __future__ import annotations

from typing import Any

from agenttape.cassette import exceptions
from agenttape.cassette.values import unkeepable_outcome


def dump_error(error: BaseException) -> dict[str, Any]:
    """The `error` for an exception. Fields that cannot be kept, such as a connection, are left out."""
    return exceptions.take_apart(error, unkeepable_outcome, outcome=True)


def load_error(stored: dict[str, Any], provider: str | None = None) -> BaseException:
    """The exception for an `error`, built without running its class's own constructor."""
    return exceptions.build(stored, provider)
