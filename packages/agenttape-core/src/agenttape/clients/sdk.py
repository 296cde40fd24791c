"""The seam that the OpenAI and Anthropic SDKs share: every call passes once through a client's `request`.

That lies above the SDK's retries and credentials, so a call is one event and replay needs no key.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from agenttape import wire
from agenttape.adapter import Exchange, Hook, Needs, Seams, asettle, begin, is_taping, settle
from agenttape.clients import sdk_memo, sdk_streams
from agenttape.clients.sdk_call import SdkCall
from agenttape.errors import TapeError
from agenttape.runtime.waiting import sleep

__tracebackhide__ = True

Describe = Callable[[Any, Any, bool], SdkCall | None]

_CLIENT_NEEDS = (
    "_client",
    "_custom_headers",
    "_make_status_error_from_response",
    "_maybe_override_cast_to",
    "_prepare_url",
    "_process_response",
)
_OPTIONS_NEEDS = ("extra_json", "files", "headers", "json_data", "method", "url")


def seams(kind: type[SdkCall], memo: sdk_memo.Memo) -> Seams:
    """The hooks on an SDK's clients. Calls that are not model calls go on to the HTTP layer."""
    base = f"{kind.provider}._base_client"

    def describe(client: Any, options: Any, stream: bool) -> SdkCall | None:
        if not is_taping() or not isinstance(options.json_data, Mapping) or options.files:
            return None
        codec = wire.find(options.method, options.url)
        return kind(client, codec, options, stream, memo if sdk_memo.applies() else None) if codec else None

    def of_client(name: str, wrapper: Callable[..., Any]) -> Seams:
        return Seams(
            Hook(f"{base}:{name}.request", partial(wrapper, describe=describe)),
            Hook(f"{base}:{name}._sleep_for_retry", not_after_a_miss),
            [Needs(f"{base}:{name}.{needed}") for needed in _CLIENT_NEEDS],
        )

    return Seams(
        of_client("SyncAPIClient", _sync),
        of_client("AsyncAPIClient", _async),
        [Needs(f"{base}:{name}") for name in ("RAW_RESPONSE_HEADER", "model_copy", "_merge_mappings")],
        [Needs(f"{base}:FinalRequestOptions.{name}") for name in _OPTIONS_NEEDS],
    )


def not_after_a_miss(original: Any) -> Any:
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
            await sleep(exchange.patience())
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
