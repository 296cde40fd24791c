"""The OpenAI SDK, with its Azure clients."""

from __future__ import annotations

import sys

from agenttape.adapter import Patches
from agenttape.clients import sdk
from agenttape.clients.sdk_call import SdkCall


class OpenAICall(SdkCall):
    provider = "openai"


def install(patches: Patches) -> None:
    sdk.hook(patches, sys.modules["openai"], OpenAICall)
