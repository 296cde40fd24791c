"""The OpenAI SDK, with its Azure clients."""

from __future__ import annotations

import sys

from agenttape.adapter import Patches
from agenttape.clients import sdk
from agenttape.clients.sdk_call import SdkCall


class OpenAICall(SdkCall):
    provider = "openai"


def install(patches: Patches) -> None:
    base = patches.require(sys.modules["openai"], "_base_client")
    patches.require(base, "_merge_mappings")
    sdk.hook(patches, base, OpenAICall)
