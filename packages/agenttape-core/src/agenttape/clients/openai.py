"""The OpenAI SDK, with its Azure clients."""

from __future__ import annotations

from agenttape.adapter import Needs, Patches, Seams
from agenttape.clients import sdk, sdk_memo
from agenttape.clients.sdk_call import SdkCall
from agenttape.clients.versions import since

_NEWER = (3, 76)
_NEWER_NAMES = ("openai._base_client:openapi_dumps", "openai._streaming:APIConnectionError")


class OpenAICall(SdkCall):
    """A model call made through the OpenAI SDK."""

    provider = "openai"


def seams() -> Seams:
    memo = sdk_memo.Memo()
    return Seams(
        sdk.seams(OpenAICall, memo),
        sdk_memo.seams("openai", memo),
        [Needs(target, when=since(_NEWER, target)) for target in _NEWER_NAMES],
        Needs("openai.lib.azure:AzureOpenAI._azure_ad_token"),
        Needs("openai.lib.azure:AsyncAzureOpenAI._azure_ad_token"),
    )


def install(patches: Patches) -> None:
    seams()(patches)
