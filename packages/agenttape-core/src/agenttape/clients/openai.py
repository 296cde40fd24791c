"""The OpenAI SDK, with its Azure clients."""

from __future__ import annotations

import sys
from typing import Any

from agenttape.adapter import Patches
from agenttape.clients import sdk
from agenttape.clients.sdk_call import SdkCall


class OpenAICall(SdkCall):
    provider = "openai"

    def _prepared(self) -> tuple[Any, Any]:
        body, extra = self.options.json_data, self.options.extra_json
        return self.options, self.base._merge_mappings(body, extra) if extra else body


def install(patches: Patches) -> None:
    base = patches.require(sys.modules["openai"], "_base_client")
    patches.require(base, "_merge_mappings")
    sdk.hook(patches, base, OpenAICall)
