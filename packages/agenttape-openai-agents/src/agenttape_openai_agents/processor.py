"""`AgentTapeProcessor`: the way in through the SDK's list of trace processors."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, Unpack

from agents import Span, Trace, TracingProcessor, tracing

from agenttape.adapter import Arguments, Tape, WayIn, current_tape

__tracebackhide__ = True

_processors: list[AgentTapeProcessor] = []


class AgentTapeProcessor(TracingProcessor):
    """Records or replays every run while it is registered. It takes the arguments of `use_cassette`.

    Its callbacks do nothing: the SDK skips them when tracing is off, and when a run is resumed. The adapter's
    hooks look the processor up instead.
    """

    def __init__(self, path: str | os.PathLike[str], **arguments: Unpack[Arguments]) -> None:
        self._way_in = WayIn(path, **arguments)
        _processors[:] = [*(each for each in _processors if not each.tape.closed), self]

    @property
    def tape(self) -> Tape:
        """The one tape of all its runs."""
        return self._way_in.tape

    def close(self) -> None:
        """Unregister, save, and raise for a mismatch or an event that was never played."""
        with suppress(NotImplementedError):
            tracing.remove_trace_processor(self)
        with suppress(ValueError):
            _processors.remove(self)
        self._way_in.close()

    def on_trace_start(self, trace: Trace) -> None: ...

    def on_trace_end(self, trace: Trace) -> None: ...

    def on_span_start(self, span: Span[Any]) -> None: ...

    def on_span_end(self, span: Span[Any]) -> None: ...

    def force_flush(self) -> None: ...

    def shutdown(self) -> None: ...


def active_way_in() -> WayIn | None:
    """Finds the processor that owns the caller: the last one registered, unless a tape was opened since."""
    candidates = _processors and [each for each in _processors if not each.tape.closed]
    if not candidates:
        return None
    # A provider that cannot list its processors may well have this one.
    with suppress(NotImplementedError):
        candidates = [each for each in tracing.get_trace_processors() if each in candidates]
    if not candidates:
        return None
    current = current_tape()
    tape: Tape | None = candidates[-1].tape
    while tape is not None and tape is not current:
        tape = tape.outer
    return candidates[-1]._way_in if tape is current else None


def on_processor_tape() -> AbstractContextManager[None]:
    """Puts a call made outside any run, such as an MCP server's `connect`, on the processor's tape."""
    found = active_way_in()
    return found.entered() if found else nullcontext()


def active_tape() -> Tape | None:
    """The tape that a call made now would be on."""
    found = active_way_in()
    return found.tape if found else current_tape()
