"""The Anthropic SDK, with its clients for the cloud platforms."""

from __future__ import annotations

import sys
from typing import Any

from agenttape.adapter import Patches
from agenttape.clients import sdk
from agenttape.clients.sdk_call import SdkCall
from agenttape.errors import TapeError


class AnthropicCall(SdkCall):
    provider = "anthropic"

    def _prepared(self) -> tuple[Any, Any]:
        prepare = getattr(self.base.SyncAPIClient, "_copy_and_prepare", None)
        if prepare is None:
            return super()._prepared()
        # This reads generators and files, so the real call must be made with what it returns.
        options = prepare(self.client, self.options)
        return options, options.json_data


def install(patches: Patches) -> None:
    base = patches.require(sys.modules["anthropic"], "_base_client")
    sdk.hook(patches, base, AnthropicCall)
    if hasattr(base.BaseClient, "_make_connection_error"):
        patches.wrap(base.BaseClient, "_make_connection_error", _unburying)


def _unburying(original: Any) -> Any:
    """The SDK takes whatever its HTTP client raises for a lost connection, and tries again."""

    def make_connection_error(client: Any, request: Any, cause: Exception) -> Any:
        if isinstance(cause, TapeError):
            raise cause
        return original(client, request, cause)

    return make_connection_error
