"""The Anthropic SDK, with its clients for the cloud platforms."""

from __future__ import annotations

import sys
from typing import Any

from agenttape.adapter import Patches
from agenttape.clients import sdk
from agenttape.clients.sdk_call import SdkCall
from agenttape.clients.sdk_memo import LISTS


class AnthropicCall(SdkCall):
    provider = "anthropic"

    def _prepared(self) -> tuple[Any, Any]:
        prepare = getattr(self.base.SyncAPIClient, "_copy_and_prepare", None)
        if prepare is None:
            return super()._prepared()
        options, extra = self.base.model_copy(self.options), self.options.extra_json or {}
        # This reads generators and files, so the real call must be made with what it returns.
        if not extra.keys().isdisjoint(LISTS):
            options = prepare(self.client, options)
            return options, options.json_data
        options.json_data, complete = self.memo.shorten(options.json_data, self.codec)
        options = prepare(self.client, options)
        options.json_data = complete(options.json_data)
        return options, options.json_data


def install(patches: Patches) -> None:
    sdk.hook(patches, sys.modules["anthropic"], AnthropicCall)
