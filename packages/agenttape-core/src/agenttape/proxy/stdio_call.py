"""A JSON-RPC message over stdio as a call of the engine. Its chunks are the messages that the server sends."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from agenttape.adapter import Call, Json
from agenttape.cassette.values import BadValue
from agenttape.protocols import mcp, rpc
from agenttape.wire import patch


class StoredError(Exception):
    """An `error` in its stored form, on its way to or from the engine."""


class StdioCall(Call):
    """Describes one message of the client as a call.

    `subscriptions` are the ids of the client's subscriptions so far. A cassette has their numbers instead.
    """

    may_rerun = False  # An MCP tool runs on its server, out of the guard's reach.

    def __init__(self, payload: Any, subscriptions: list[Any]) -> None:
        self.payload, self._subscriptions = payload, subscriptions
        if mcp.is_tool_call(payload):
            super().__init__("tool", *mcp.dump_request(payload))
        else:
            super().__init__("rpc", *rpc.dump_request(payload))

    def _numbers(self) -> list[str]:
        return [f"subscription {number}" for number, _ in enumerate(self._subscriptions, 1)]

    def _answered(self, kept: list[Any]) -> Json:
        numbers = self._numbers()
        return rpc.dump_response(
            [rpc.resubscribed(each, self._subscriptions, numbers) for each in kept], self.payload
        )

    def stored_error(self, kept: list[Any]) -> StoredError | None:
        """The failure, if these messages end in one that is stored as an `error`."""
        error = mcp.dump_error(self._answered(kept)) if self.kind == "tool" else None
        return StoredError(error) if error else None

    def dump_stream(self, kept: list[Any]) -> Json:
        answered = self._answered(kept)
        return mcp.dump_response(answered) if self.kind == "tool" else answered

    def load_stream(self, response: Json) -> Iterable[Any]:
        numbers = self._numbers()
        try:
            answered = mcp.load_response(response, self.payload) if self.kind == "tool" else response
            messages = rpc.load_response(answered, self.payload)
        except patch.MISSHAPEN as error:
            raise BadValue(f"its response is not in the shape of an MCP answer ({error!r})") from None
        return [rpc.resubscribed(each, numbers, self._subscriptions) for each in messages]

    def is_whole(self, kept: list[Any]) -> bool:
        return rpc.is_answered(kept, self.payload)

    def dump_error(self, error: BaseException) -> Json:
        return error.args[0] if isinstance(error, StoredError) else super().dump_error(error)

    def failure(self, error: Json) -> list[Any]:
        """The messages that report a stored `error`."""
        return rpc.load_error(mcp.load_error(error), self.payload)
