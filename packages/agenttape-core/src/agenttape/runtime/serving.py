"""Telling whether code runs under a web server, which turns its errors into replies."""

from __future__ import annotations

import sys
import threading
import traceback

from agenttape.runtime import callers

_SERVERS = ("starlette.", "fastapi.", "uvicorn.", "flask.", "quart.", "django.core.handlers.", "aiohttp.web")
# These run an app in the test's own process, and can hand its errors on to the test.
_TEST_CLIENTS = ("starlette.testclient", "werkzeug.test", "django.test.client", "._transports.asgi")


def is_under_a_server() -> bool:
    """Whether the caller is handling a request."""
    # Starlette runs a plain function on one of anyio's threads, whose stack shows nothing of it.
    if threading.current_thread().name == "AnyIO worker thread" and "starlette.routing" in sys.modules:
        return True
    return any(callers.module_of(frame).startswith(_SERVERS) for frame in callers.frames())


def left_a_test_client(error: BaseException) -> bool:
    """Whether an error came out of a test client, and so reached the test."""
    modules = [callers.module_of(frame) for frame, _ in traceback.walk_tb(error.__traceback__)]
    is_client = [module.endswith(_TEST_CLIENTS) for module in modules]
    return any(is_client) and not is_client[0]
