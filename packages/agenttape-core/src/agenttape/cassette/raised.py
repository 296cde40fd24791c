"""Exceptions to and from an event's `error`."""

from __future__ import annotations

import sys
from typing import Any, NoReturn

from agenttape.cassette import exceptions
from agenttape.cassette.values import unkeepable_outcome

__tracebackhide__ = True


def dump_error(error: BaseException) -> dict[str, Any]:
    """The `error` for an exception. Fields that cannot be kept, such as a connection, are left out."""
    return exceptions.take_apart(error, unkeepable_outcome, outcome=True)


def load_error(stored: dict[str, Any], provider: str | None = None) -> BaseException:
    """The exception for an `error`, built without running its class's own constructor."""
    return exceptions.build(stored, provider)


def raise_with_context(error: BaseException) -> NoReturn:
    """Raises a replayed error. Inside an `except` block, a plain `raise` would overwrite its recorded context."""
    handled = sys.exception()
    if handled is None:
        raise error
    # As in the real call, each chain ends in the caller's own error. A script may raise one object many times.
    earlier = _chained(handled)
    for key, each in _chained(error).items():
        if each.__context__ is None and key not in earlier:
            exceptions.link(each, "__context__", handled)
    context = error.__context__
    try:
        raise error
    finally:
        exceptions.link(error, "__context__", context)


def _chained(error: BaseException) -> dict[int, BaseException]:
    """An error and all its causes and contexts, by their ids."""
    found: dict[int, BaseException] = {}
    waiting: list[BaseException | None] = [error]
    while waiting:
        if (each := waiting.pop()) is not None and id(each) not in found:
            found[id(each)] = each
            waiting += [each.__cause__, each.__context__]
    return found
