"""The seam that the OpenAI and Anthropic SDKs share: every call passes once through a client's `request`.

That lies above the SDK's retries and credentials, so a call is one event and replay needs no key.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

from agenttape import wire
from agenttape.adapter import Exchange, Patches, asettle, begin, is_taping, settle
from agenttape.clients import sdk_memo, sdk_streams
from agenttape.clients.sdk_call import SdkCall
from agenttape.errors import TapeError

__tracebackhide__ = True

Describe = Callable[[Any, Any, bool], SdkCall | None]

_CLIENT_NEEDS = (
    "_process_response",
    "_maybe_override_cast_to",
    "_make_status_error_from_response",
    "_prepare_url",
)


def hook(patches: Patches, package: ModuleType, kind: type[SdkCall]) -> None:
    """Wrap an SDK's clients. Calls that are not model calls go on to the HTTP layer."""
    base, memo = patches.require(package, "_base_client"), sdk_memo.Memo()

    def describe(client: Any, options: Any, stream: bool) -> SdkCall | None:
        if not is_taping() or not isinstance(options.json_data, Mapping) or options.files:
            return None
        codec = wire.find(options.method, options.url)
        return kind(base, client, codec, options, stream, memo) if codec else None

    for name in ("model_copy", "_merge_mappings", "httpx2" if hasattr(base, "httpx2") else "httpx"):
        patches.require(base, name)
    for name, wrapper in (("SyncAPIClient", _sync), ("AsyncAPIClient", _async)):
        client = patches.require(base, name)
        for method in _CLIENT_NEEDS:
            patches.require(client, method)
        patches.wrap(client, "request", partial(wrapper, describe=describe))
        if hasattr(client, "_sleep_for_retry"):
            patches.wrap(client, "_sleep_for_retry", _not_after_a_miss)
    if hasattr(base.BaseClient, "_make_connection_error"):
        patches.wrap(base.BaseClient, "_make_connection_error", _not_after_a_miss)
    sdk_memo.hook(patches, sys.modules.get(f"{package.__name__}._utils._transform"), memo)


def _not_after_a_miss(original: Any) -> Any:
    """Most releases take whatever their HTTP client raises for a lost connection, and try again."""

    def method(*args: Any, **kwargs: Any) -> Any:
        for error in (*args, sys.exception()):
            if isinstance(error, TapeError) and (error in args or _is_with_the_sdk(error)):
                raise error
        return original(*args, **kwargs)

    return method


def _is_with_the_sdk(error: BaseException) -> bool:
    """Whether it is the SDK that is handling this error, and not the program, further out."""
    frame = error.__traceback__.tb_frame if error.__traceback__ else None
    return frame is not None and frame.f_globals.get("__name__", "").endswith("._base_client")


@contextmanager
def _unburied() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error.__cause__, TapeError) and type(error).__name__ == "APIConnectionError":
            raise error.__cause__ from None
        raise


def _sync(original: Any, describe: Describe) -> Any:
    def request(client: Any, cast_to: Any, options: Any, **how: Any) -> Any:
        call = describe(client, options, how.get("stream", False))
        exchange = begin(lambda: call) if call else None
        if call is None or exchange is None:
            with _unburied():
                return original(client, cast_to, call.options if call else options, **how)
        if exchange.live:
            with exchange.running():
                result = original(client, cast_to, call.live_options(), **how)
                response = getattr(result, "http_response", result)
                if not call.streamed:
                    response.read()
            _record(exchange, call, response)
            if exchange.held or not call.lazy:
                response.read()
            if not exchange.held:
                return result if call.raw or result is response else result.parse()
        else:
            settle(exchange)
        if _waits(exchange, call):
            time.sleep(exchange.patience())
        response = _served(exchange, call)
        if not call.lazy:
            response.read()
        return _process(call, cast_to, response, how)

    return request


def _async(original: Any, describe: Describe) -> Any:
    async def request(client: Any, cast_to: Any, options: Any, **how: Any) -> Any:
        call = describe(client, options, how.get("stream", False))
        exchange = begin(lambda: call) if call else None
        if call is None or exchange is None:
            with _unburied():
                return await original(client, cast_to, call.options if call else options, **how)
        if exchange.live:
            with exchange.running():
                result = await original(client, cast_to, call.live_options(), **how)
                response = getattr(result, "http_response", result)
                if not call.streamed:
                    await response.aread()
            _record(exchange, call, response)
            if exchange.held or not call.lazy:
                await response.aread()
            if not exchange.held:
                return result if call.raw or result is response else await result.parse()
        else:
            await asettle(exchange)
        if _waits(exchange, call):
            await sdk_streams.wait(exchange.patience())
        response = _served(exchange, call)
        if not call.lazy:
            await response.aread()
        return await _process(call, cast_to, response, how)

    return request


def _record(exchange: Exchange, call: SdkCall, response: Any) -> None:
    if call.streamed:
        sdk_streams.relay(exchange, call, response)
    else:
        exchange.finish(response)


def _waits(exchange: Exchange, call: SdkCall) -> bool:
    """Whether the recorded call was cancelled before it gave anything."""
    return exchange.answer.abandoned == "cancelled" and not (call.streamed and sdk_streams.opens(exchange))


def _served(exchange: Exchange, call: SdkCall) -> Any:
    if call.streamed and sdk_streams.opens(exchange):
        return sdk_streams.served(exchange, call)
    return exchange.result()


def _process(call: SdkCall, cast_to: Any, response: Any, how: dict[str, Any]) -> Any:
    """Let the SDK turn a served response into whatever the program asked for."""
    options = call.base.model_copy(call.options)
    return call.client._process_response(
        cast_to=call.client._maybe_override_cast_to(cast_to, options),
        options=options,
        response=response,
        stream=how.get("stream", False),
        stream_cls=how.get("stream_cls"),
    )
