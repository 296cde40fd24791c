"""Requests that an MCP server makes of its client, such as sampling. In replay they keep their place."""

from __future__ import annotations

import asyncio
import contextlib
from typing import Any, TypeGuard

from agenttape.adapter import Exchange, Json

_WAIT_SECONDS = 10.0


def is_server_request(message: Any) -> TypeGuard[Json]:
    return isinstance(message, dict) and "method" in message and isinstance(message.get("id"), str | int)


def is_client_response(message: Any) -> TypeGuard[Json]:
    return (
        isinstance(message, dict)
        and "method" not in message
        and ("result" in message or "error" in message)
        and isinstance(message.get("id"), str | int)
    )


class WaitingServerRequests:
    """The replayed requests that wait for the client, by the server's name and their id."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[str, str | int], list[asyncio.Event]] = {}

    def __bool__(self) -> bool:
        return bool(self._waiting)

    async def wait(self, server: str, id: str | int, exchange: Exchange) -> None:
        """Until the client answers; or, since the real server may have given up too, not much longer than it did."""
        answered = asyncio.Event()
        waiting = self._waiting.setdefault((server, id), [])
        waiting.append(answered)
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout((exchange.answer.duration_ms or 0) / 1000 + _WAIT_SECONDS):
                    await answered.wait()
        finally:
            waiting.remove(answered)
            if not waiting:
                del self._waiting[server, id]

    def answered(self, server: str, id: str | int) -> None:
        # Sessions number their requests alike, so several may wait under one id.
        for waiting in self._waiting.get((server, id), ()):
            if not waiting.is_set():
                return waiting.set()
