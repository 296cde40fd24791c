"""Reporting a `native` that was damaged by hand."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from agenttape.adapter import BadValue


@contextlib.contextmanager
def reading_native() -> Iterator[None]:
    """The engine adds the file and line. A ValueError passes: it is structured output that does not parse."""
    try:
        yield
    except (LookupError, TypeError, AttributeError) as error:
        raise BadValue(
            f"its native.langchain is damaged ({error!r}). The event also replays without it"
        ) from None
