"""Opens and closes a real client's stream in the way that the SDK's own models do."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress
from typing import Any

from agents.models import openai_responses

from agenttape.adapter import Json, Needs

__tracebackhide__ = True

REQUEST_ID = "x-request-id"

_closing: set[asyncio.Task[None]] = set()


async def open_stream(endpoint: Any, arguments: Json, *, chat: bool) -> tuple[Any, str | None]:
    """Makes a streamed request, and returns the stream and the request's id."""
    create_raw = None if chat else getattr(getattr(endpoint, "with_streaming_response", None), "create", None)
    async with AsyncExitStack() as stack:
        if callable(create_raw):
            raw = await stack.enter_async_context(create_raw(**arguments))
            stream, request_id = await raw.parse(), getattr(raw, "request_id", None)
        else:
            stream = await endpoint.create(**arguments)
            request_id = getattr(getattr(stream, "response", None), "headers", {}).get(REQUEST_ID)
        if not chat:
            cleanup = stack.pop_all().aclose
            stream = openai_responses._ResponseStreamWithRequestId(stream, request_id=None, cleanup=cleanup)
    return stream, request_id


async def closing_stream(stream: Any, *, closes_itself: bool) -> AsyncIterator[Any]:
    """Passes a stream on, and closes it when the reader leaves. One that `closes_itself` does so at its end."""
    try:
        async for chunk in stream:
            yield chunk
    except asyncio.CancelledError:
        _close_soon(stream)
        raise
    except GeneratorExit:
        await _close(stream)
        raise
    except BaseException:
        await _close_quietly(stream)
        raise
    if not closes_itself:
        await asyncio.shield(_close_soon(stream))


def _close_soon(stream: Any) -> asyncio.Task[None]:
    """Closes a stream in a task of its own, which a cancelled reader neither waits for nor interrupts."""
    task = asyncio.create_task(_close_quietly(stream))
    _closing.add(task)
    task.add_done_callback(_closing.discard)
    return task


async def _close_quietly(stream: Any) -> None:
    # A failure to close must not replace the reply, or the error that ended it.
    with suppress(Exception):
        await _close(stream)


async def _close(stream: Any) -> None:
    close = getattr(stream, "aclose", None) or getattr(stream, "close", None)
    if close and inspect.isawaitable(closing := close()):
        await closing


SEAMS = [Needs("agents.models.openai_responses:_ResponseStreamWithRequestId")]
