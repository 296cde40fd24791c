"""Where runs begin and end. The SDK swallows errors in tools and guardrails, so each end checks the tape."""

from __future__ import annotations

import asyncio
import weakref
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from agents import RunResultStreaming, StreamEvent

from agenttape import TapeError
from agenttape.adapter import Hook, Relay, Tape, WayIn, current_tape
from agenttape_openai_agents.processor import active_tape, active_way_in

__tracebackhide__ = True

_streaming: weakref.WeakKeyDictionary[asyncio.Task[Any], Tape] = weakref.WeakKeyDictionary()


@contextmanager
def _tape_error_first(tape: Tape | None) -> Iterator[None]:
    """Raises the tape's error, if it has one, in place of the SDK's wrapping of it."""
    try:
        yield
    except Exception as error:
        if tape is None or tape.error is None or tape.error is error:
            raise
        raise tape.error  # noqa: B904 (which of the two caused the other is not known)


def _raise_tape_error(tape: Tape | None) -> None:
    if tape is not None and tape.error is not None:
        raise tape.error


@contextmanager
def _raising_tape_error(tape: Tape | None) -> Iterator[None]:
    """End with the tape's error, if it has one, in place of a result or of another error."""
    with _tape_error_first(tape):
        yield
    _raise_tape_error(tape)


def _run(original: Any) -> Any:
    async def run(*args: Any, **kwargs: Any) -> Any:
        if found := active_way_in():
            with found.run(), _raising_tape_error(found.tape):
                return await original(*args, **kwargs)
        with _raising_tape_error(current_tape()):
            return await original(*args, **kwargs)

    return run


def _run_streamed(original: Any) -> Any:
    def run_streamed(*args: Any, **kwargs: Any) -> Any:
        found, tape = active_way_in(), active_tape()
        if found and not found.is_current:
            with found.entered():
                result = original(*args, **kwargs)
            result.run_loop_task.add_done_callback(lambda task: _save(found, task))
        else:
            result = original(*args, **kwargs)
        if tape:
            _streaming[result.run_loop_task] = tape
        return result

    return run_streamed


def _save(found: WayIn, task: asyncio.Task[Any]) -> None:
    # No caller is here to raise to. The error sticks, so `stream_events` and `close` raise it.
    try:
        found.run_ended(None if task.cancelled() else task.exception())
    except TapeError as error:
        found.tape.stick(error)


def _stream_events(original: Any) -> Any:
    def stream_events(result: RunResultStreaming) -> AsyncIterator[StreamEvent]:
        task = result.run_loop_task
        if (tape := _streaming.get(task) if task else None) is None:
            events: AsyncIterator[StreamEvent] = original(result)
            return events
        relay = Relay(partial(_tape_error_first, tape))
        return relay.aover(partial(original, result), partial(_raise_tape_error, tape))

    return stream_events


SEAMS = [
    Hook("agents.run:AgentRunner.run", _run),  # `run_sync` goes through it.
    Hook("agents.run:AgentRunner.run_streamed", _run_streamed),
    Hook("agents:RunResultStreaming.stream_events", _stream_events),
]
