"""Google's google-genai SDK. Its model calls are taped as HTTP; this adds the tools that it runs, and its sign-in."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, cast

from agenttape.adapter import (
    Call,
    Hook,
    McpToolExecution,
    Patches,
    Seam,
    Seams,
    current_tape,
    is_taping,
    untaped,
)
from agenttape.clients import sdk_tools
from agenttape.clients.sdk_base import replays_format_1
from agenttape.clients.versions import since
from agenttape.config.placeholder_keys import placeholder
from agenttape.engine.engine import Engine

__tracebackhide__ = True

_NEWER = (3, 12)
_UTILS = "google.genai._extra_utils"
_CLIENT = "google.genai._api_client"
_TOKEN = placeholder("google_access_token")


def _of_function(args: Any, function_to_invoke: Any) -> Call | None:
    return sdk_tools.describe(function_to_invoke.__name__, args, function_to_invoke)


class _McpCall(McpToolExecution):
    def as_format_1(self) -> Call | None:
        return None


def _of_mcp_tool(adapter: Any, function_call: Any) -> Call:
    return _McpCall(function_call.name or "", dict(function_call.args or {}))


def _is_ours() -> bool:
    """Whether to handle a sign-in. Format 1 recorded its requests like any others, and holds them."""
    return is_taping() and not replays_format_1()


def _is_all_served() -> bool:
    tape = cast("Engine | None", current_tape())
    return tape is not None and tape.options.offline and not tape.options.live and not tape.options.partial


def _signing_in(served: Callable[..., Any]) -> Callable[[Any], Any]:
    """Vertex AI's sign-in differs from run to run, and from machine to machine, so it is on no tape."""

    def make(original: Any) -> Any:
        def sign_in(*args: Any, **kwargs: Any) -> Any:
            if not _is_ours():
                return original(*args, **kwargs)
            if _is_all_served():
                return served(*args, **kwargs)
            with untaped():
                return original(*args, **kwargs)

        return sign_in

    return make


def _async_token(original: Any) -> Any:
    async def token(client: Any) -> Any:
        if not _is_ours():
            return await original(client)
        if _is_all_served():
            return _TOKEN
        with untaped():
            return await original(client)

    return token


def _no_credentials(*, project: str | None) -> tuple[None, str]:
    return None, project or placeholder("project")


@functools.cache
def seams() -> Seams:
    described: dict[str, Callable[..., Call | None]] = {
        f"{_UTILS}:invoke_function_from_dict_args": _of_function,
        f"{_UTILS}:invoke_function_from_dict_args_async": _of_function,
        "google.genai._adapters:McpToGenAiToolAdapter.call_tool": _of_mcp_tool,
    }
    hooked = {
        f"{_CLIENT}:load_auth": _signing_in(_no_credentials),
        f"{_CLIENT}:BaseApiClient._access_token": _signing_in(lambda client: _TOKEN),
        f"{_CLIENT}:BaseApiClient._async_access_token": _async_token,
    }
    return Seams(
        [Seam(target, describe, when=_when(target)) for target, describe in described.items()],
        [Hook(target, make, when=_when(target)) for target, make in hooked.items()],
    )


def _when(target: str) -> Callable[[], bool]:
    return since(_NEWER, target, "google.genai")


def install(patches: Patches) -> None:
    seams()(patches)
