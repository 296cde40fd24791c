"""Telling whether a mock answers a request. The tape leaves those alone, so replay reaches them as recording does.

What a mock sends on to the network is taped or guarded like any other request.
"""

from __future__ import annotations

import sys
from typing import Any

from agenttape.adapter import current_tape
from agenttape.clients.sdk_base import http_library, replays_format_1


def respx_answers(http: Any, request: Any) -> bool:
    """Whether respx, which patches beneath the transports of `httpx`, keeps this request from the network."""
    if not (routers := _respx_routers(http)) or replays_format_1():
        return False
    for router in routers:
        for route in router.routes:
            if not route.pattern or route.pattern.match(request):
                return not route.is_pass_through
    return True


def _respx_routers(http: Any) -> list[Any]:
    mocks = sys.modules.get("respx.mocks")
    if mocks is None or http is not mocks.httpx:
        return []
    return [router for mocker in mocks.Mocker.registry.values() for router in mocker.routers]


def is_mocked(client: Any, options: Any) -> bool:
    """Whether a mock answers this request of an SDK's client. A script answers in the mock's place."""
    http, tape = http_library(client), current_tape()
    if tape is None or tape.mode == "script" or replays_format_1():
        return False
    if _respx_routers(http):
        return respx_answers(http, http.Request(options.method, str(client._prepare_url(options.url))))
    return isinstance(client._client._transport_for_url(client.base_url), http.MockTransport)
