"""Over HTTP, an MCP client cancels a call by a second request. This tells the first one of it."""

from __future__ import annotations

import weakref
from collections.abc import Hashable
from typing import Any

from agenttape.cassette.text import canonical
from agenttape.protocols import http
from agenttape.protocols.http_routes import RpcRoute
from agenttape.runtime import scope
from agenttape.wire import patch

_in_flight: weakref.WeakValueDictionary[Hashable, RpcRoute] = weakref.WeakValueDictionary()


def note(route: RpcRoute) -> None:
    """Remembers a request, or marks the request that a notification cancels."""
    payload = route.payload
    if not isinstance(payload, dict):
        return
    if "id" in payload:
        _in_flight[_key(route, payload["id"])] = route
    elif payload["method"] == "notifications/cancelled":
        target = _in_flight.get(_key(route, patch.dig(payload, ("params", "requestId"))))
        if target:
            target.cancelled = True


def _key(route: RpcRoute, request_id: Any) -> Hashable:
    """Parallel replays of one cassette have the same URL, session and ids, so the tape is a part of it."""
    session = http.header(route.sent.headers, "mcp-session-id")
    return id(scope.own_tape()), route.sent.url, session, canonical(request_id)
