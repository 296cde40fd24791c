"""Google's google-genai SDK. Its model calls are taped as HTTP; this adds the tools that it runs, and its sign-in."""

from __future__ import annotations

import functools
import logging
import os
from collections.abc import Callable
from typing import Any

from agenttape.adapter import Call, Hook, McpToolExecution, Patches, Seam, Seams, is_placeholder_key
from agenttape.clients import google_sign_in, sdk_tools
from agenttape.clients.google_sign_in import TOKEN, answered_by
from agenttape.clients.versions import since

__tracebackhide__ = True

_NEWER = (3, 12)
_UTILS = "google.genai._extra_utils"
_CLIENT = "google.genai._api_client"


def _of_function(args: Any, function_to_invoke: Any) -> Call | None:
    return sdk_tools.describe(function_to_invoke.__name__, args, function_to_invoke)


class _McpCall(McpToolExecution):
    def as_format_1(self) -> Call | None:
        return None


def _of_mcp_tool(adapter: Any, function_call: Any) -> Call:
    return _McpCall(function_call.name or "", dict(function_call.args or {}))


def _no_credentials(*, project: str | None) -> tuple[None, str]:
    return None, google_sign_in.project_or_placeholder(project)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A replay puts a placeholder in both of Google's variables, since a program may read either."""
    is_about_both = str(record.msg).startswith("Both GOOGLE_API_KEY and GEMINI_API_KEY")
    return not (is_about_both and is_placeholder_key(os.environ.get("GOOGLE_API_KEY")))


def _filter_log(patches: Patches) -> None:
    def filtering(original: Any) -> Any:
        return lambda record: _is_worth_logging(record) and original(record)

    patches.wrap(logging.getLogger("google_genai._api_client"), "filter", filtering)


@functools.cache
def seams() -> Seams:
    described: dict[str, Callable[..., Call | None]] = {
        f"{_UTILS}:invoke_function_from_dict_args": _of_function,
        f"{_UTILS}:invoke_function_from_dict_args_async": _of_function,
        "google.genai._adapters:McpToGenAiToolAdapter.call_tool": _of_mcp_tool,
    }
    hooked = {
        f"{_CLIENT}:load_auth": answered_by(_no_credentials),
        f"{_CLIENT}:BaseApiClient._access_token": answered_by(lambda client: TOKEN),
        f"{_CLIENT}:BaseApiClient._async_access_token": answered_by(lambda client: TOKEN),
        # With mutual TLS, google-auth would send the request, and would need credentials and a certificate.
        f"{_CLIENT}:BaseApiClient._use_google_auth_sync": answered_by(lambda client: False),
    }
    return Seams(
        [Seam(target, describe, when=_when(target)) for target, describe in described.items()],
        [Hook(target, make, when=_when(target)) for target, make in hooked.items()],
        _filter_log,
    )


def _when(target: str) -> Callable[[], bool]:
    return since(_NEWER, target, "google.genai")


def install(patches: Patches) -> None:
    seams()(patches)
