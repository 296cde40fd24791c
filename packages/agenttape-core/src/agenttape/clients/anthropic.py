"""The Anthropic SDK, with its clients for the cloud platforms."""

from __future__ import annotations

from functools import cache, partial
from typing import Any

from agenttape.adapter import Hook, Needs, Patches, Seams
from agenttape.clients import sdk, sdk_anthropic_tools, sdk_memo
from agenttape.clients.sdk_call import SdkCall
from agenttape.clients.versions import since

_NEWER = (2, 25)
_PREPARE = "anthropic._base_client:SyncAPIClient._copy_and_prepare"
_DUMPS = "anthropic._base_client:openapi_dumps"
_CONNECTION_ERROR = "anthropic._base_client:BaseClient._make_connection_error"
_ATTEMPTS = {
    "anthropic._base_client:SyncAPIClient._attempt_request": sdk.beneath_middleware,
    "anthropic._base_client:AsyncAPIClient._attempt_request": sdk.beneath_async_middleware,
}
_NEWER_NAMES = (_PREPARE, "anthropic._streaming:APIConnectionError")


class AnthropicCall(SdkCall):
    """Newer releases convert a request's body inside `request`, so the call has to do that first."""

    provider = "anthropic"

    def _prepared(self) -> tuple[Any, Any]:
        prepare = getattr(self.base.SyncAPIClient, "_copy_and_prepare", None)
        if prepare is None:
            return super()._prepared()
        # This reads generators and files, so the real call must be made with what it returns.
        if self.memo is None or not (self.options.extra_json or {}).keys().isdisjoint(sdk_memo.LISTS):
            options = prepare(self.client, self.options)
            return options, options.json_data
        options = self.base.model_copy(self.options)
        options.json_data, complete = self.memo.shorten(options.json_data, self.codec)
        options = prepare(self.client, options)
        options.json_data = complete(options.json_data)
        return options, options.json_data


def seams() -> Seams:
    return _seams(converts_in_request=since(_NEWER, _PREPARE)())


@cache
def _seams(*, converts_in_request: bool) -> Seams:
    calls = sdk.Calls(AnthropicCall)
    return Seams(
        sdk.seams(calls),
        [
            Hook(target, partial(make, calls=calls), when=since(_NEWER, target))
            for target, make in _ATTEMPTS.items()
        ],
        sdk_anthropic_tools.seams(_NEWER),
        [] if converts_in_request else sdk_memo.seams("anthropic", calls.memo),
        Hook(_CONNECTION_ERROR, sdk.not_after_a_miss, when=since(_NEWER, _CONNECTION_ERROR)),
        [Needs(target, when=since(_NEWER, target)) for target in _NEWER_NAMES],
        Needs(_DUMPS, when=since((0, 89), _DUMPS)),
    )


def install(patches: Patches) -> None:
    seams()(patches)
