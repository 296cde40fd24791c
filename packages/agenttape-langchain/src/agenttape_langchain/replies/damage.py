"""Reporting a `native` that was damaged by hand."""

from __future__ import annotations

import contextlib

from agenttape.adapter import BadValue

DAMAGE = (LookupError, TypeError, AttributeError)
"""A ValueError is not among them: it is structured output that does not parse."""


def damaged(error: BaseException) -> BadValue:
    """The engine adds the file and line."""
    return BadValue(f"its native.langchain is damaged ({error!r}). The event also replays without it")


class reading_native(contextlib.ContextDecorator):
    def __enter__(self) -> None:
        pass

    def __exit__(self, cls: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, DAMAGE):
            raise damaged(error) from None
