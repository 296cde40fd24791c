"""The OpenAI SDK, with its Azure clients."""

from __future__ import annotations

import functools

from agenttape.adapter import Needs, Patches, Refusal, Seams
from agenttape.clients import sdk, sdk_memo, sdk_openai_tools
from agenttape.clients.sdk_call import SdkCall
from agenttape.clients.versions import since

_NEWER = (3, 76)
_NEWER_NAMES = ("openai._base_client:openapi_dumps", "openai._streaming:APIConnectionError")
_SOCKETS = (
    *("realtime.realtime:Realtime", "realtime.translations.translations:Translations"),
    *(
        "responses.responses:Responses",
        "beta.realtime.realtime:Realtime",
        "beta.responses.responses:Responses",
    ),
    *("live.live:Live", "live.forks:Forks", "live.sideband:Sideband"),
)


class OpenAICall(SdkCall):
    """A model call made through the OpenAI SDK."""

    provider = "openai"


@functools.cache
def seams() -> Seams:
    calls = sdk.Calls(OpenAICall)
    return Seams(
        sdk.seams(calls),
        sdk_openai_tools.seams(_NEWER),
        _socket_refusals(),
        sdk_memo.seams("openai", calls.memo),
        [Needs(target, when=since(_NEWER, target)) for target in _NEWER_NAMES],
        Needs("openai.lib.azure:AzureOpenAI._azure_ad_token"),
        Needs("openai.lib.azure:AsyncAzureOpenAI._azure_ad_token"),
    )


def _socket_refusals() -> list[Refusal]:
    """A WebSocket session talks to a model, so `allow_hosts` must not let it through."""
    targets = []
    for module, _, name in (socket.partition(":") for socket in _SOCKETS):
        for prefix, enter in (("", "__enter__"), ("Async", "__aenter__")):
            manager = f"openai.resources.{module}:{prefix}{name}ConnectionManager"
            targets += [f"{manager}.{enter}", f"{manager}.enter"]
    what = "a WebSocket session of the OpenAI SDK"
    fix = "Put @agenttape.tool on the function that holds the whole session."
    return [Refusal(target, what, fix, lazy=True, when=since(_NEWER, target)) for target in targets]


def install(patches: Patches) -> None:
    seams()(patches)
