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
from agenttape.adapter.drivers import unless_it_fails
from agenttape.clients import sdk_memo, sdk_streams
from agenttape.clients.mocks import is_mocked
from agenttape.clients.sdk_base import processed, raw_options, replays_format_1
from agenttape.clients.sdk_call import SdkCall
from agenttape.clients.sdk_endpoints import Endpoint
from agenttape.errors import TapeError
from agenttape.runtime.waiting import sleep

__tracebackhide__ = True

_CLIENT_NEEDS = (
    "_build_request",
    "_client",
    "_custom_headers",
    "_make_sse_decoder",
    "_make_status_error_from_response",
    "_maybe_override_cast_to",
    "_prepare_url",
    "_process_response",
    "_validate_headers",
)
_OPTIONS_NEEDS = ("extra_json", "files", "headers", "json_data", "method", "params", "url")


class Calls:
    """Describes the requests of one SDK."""

    def __init__(self, kind: type[SdkCall]) -> None:
        self.kind, self.memo = kind, sdk_memo.Memo()

    def model_call(self, client: Any, options: Any, how: Mapping[str, Any]) -> SdkCall | None:
        if not is_taping() or (codec := _codec_of(options)) is None or is_mocked(client, options):
            return None
        memo = self.memo if sdk_memo.applies() else None
        return unless_it_fails(lambda: self.kind(client, codec, options, how.get("stream", False), memo))

    def endpoint(self, client: Any, cast_to: Any, options: Any, how: Mapping[str, Any]) -> Endpoint | None:
        if not is_taping() or _codec_of(options):
            return None
        endpoint = unless_it_fails(lambda: Endpoint(self.kind.provider, client, cast_to, options, how))
        return endpoint if endpoint and unless_it_fails(endpoint.is_wanted) else None


def _codec_of(options: Any) -> wire.Codec | None:
    is_json = isinstance(options.json_data, Mapping) and not options.files
    codec = wire.find(options.method, options.url) if is_json else None
    # A request to another provider's API, made with `client.post`, is left to the HTTP hooks.
    return codec if codec and codec.provider in ("openai", "anthropic") else None


def seams(calls: Calls) -> Seams:
    """The hooks on an SDK's clients."""
    base = f"{calls.kind.provider}._base_client"

    def of_client(name: str, wrapper: Callable[..., Any]) -> Seams:
        return Seams(
            Hook(f"{base}:{name}.request", partial(wrapper, calls=calls)),
            Hook(f"{base}:{name}._sleep_for_retry", not_after_a_miss),
            [Needs(f"{base}:{name}.{needed}") for needed in _CLIENT_NEEDS],
        )

    return Seams(
        lambda patches: patches.on_reset(calls.memo.clear),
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


def _sync(original: Any, calls: Calls) -> Any:
    def request(client: Any, cast_to: Any, options: Any, **how: Any) -> Any:
        if endpoint := calls.endpoint(client, cast_to, options, how):
            return endpoint.send(original)
        call = None if _has_middleware(client) else calls.model_call(client, options, how)
        exchange = begin(lambda: call) if call else None
        if call is None or exchange is None:
            with _unburied():
                return original(client, cast_to, call.options if call else options, **how)
        result, response = _exchanged(
            exchange, call, lambda: original(client, cast_to, raw_options(call.base, call.options), **how)
        )
        if result is None:
            return processed(call.base, client, cast_to, call.options, response, how)
        return result if call.raw or result is response else result.parse()

    return request


def _async(original: Any, calls: Calls) -> Any:
    async def request(client: Any, cast_to: Any, options: Any, **how: Any) -> Any:
        if endpoint := calls.endpoint(client, cast_to, options, how):
            return await endpoint.asend(original)
        call = None if _has_middleware(client) else calls.model_call(client, options, how)
        exchange = begin(lambda: call) if call else None
        if call is None or exchange is None:
            with _unburied():
                return await original(client, cast_to, call.options if call else options, **how)
        result, response = await _aexchanged(
            exchange, call, lambda: original(client, cast_to, raw_options(call.base, call.options), **how)
        )
        if result is None:
            return await processed(call.base, client, cast_to, call.options, response, how)
        return result if call.raw or result is response else await result.parse()

    return request


def _has_middleware(client: Any) -> bool:
    """Middleware is a part of the program: it may change a request or its reply. So the tape lies beneath it."""
    return (
        bool(getattr(client, "middleware", ()))
        and hasattr(client, "_attempt_request")
        and not replays_format_1()
    )


def beneath_middleware(original: Any, calls: Calls) -> Any:
    """The hook on one attempt of a sync client. An attempt gives a refusal as a response, and does not raise."""

    def attempt(client: Any, options: Any, **how: Any) -> Any:
        call = calls.model_call(client, options, how) if _has_middleware(client) else None
        exchange = begin(lambda: call) if call else None
        if call is None or exchange is None:
            return original(client, call.options if call else options, **how)

        def send() -> Any:
            response, _ = original(client, call.options, **how)
            if not response.is_success:
                response.read()
                raise client._make_status_error_from_response(response)
            return response

        try:
            return _exchanged(exchange, call, send)[1], call.options
        except sys.modules[call.provider].APIStatusError as error:
            return _refusal(exchange, call, error.response), call.options

    return attempt


def beneath_async_middleware(original: Any, calls: Calls) -> Any:
    """As `beneath_middleware`, for an async client."""

    async def attempt(client: Any, options: Any, **how: Any) -> Any:
        call = calls.model_call(client, options, how) if _has_middleware(client) else None
        exchange = begin(lambda: call) if call else None
        if call is None or exchange is None:
            return await original(client, call.options if call else options, **how)

        async def send() -> Any:
            response, _ = await original(client, call.options, **how)
            if not response.is_success:
                await response.aread()
                raise client._make_status_error_from_response(response)
            return response

        try:
            return (await _aexchanged(exchange, call, send))[1], call.options
        except sys.modules[call.provider].APIStatusError as error:
            return _refusal(exchange, call, error.response), call.options

    return attempt


def _refusal(exchange: Exchange, call: SdkCall, response: Any) -> Any:
    """The response of a served error belongs to no request, and the SDK reads that request's headers."""
    return (
        response
        if exchange.live
        else call.reply(response.status_code, response.headers, content=response.content)
    )


def _exchanged(exchange: Exchange, call: SdkCall, send: Callable[[], Any]) -> tuple[Any, Any]:
    """What `send` gave, or None if the tape made the reply; and the HTTP response."""
    if exchange.live:
        with exchange.running():
            result = send()
            response = getattr(result, "http_response", result)
            if not call.streamed:
                response.read()
        _record(exchange, call, response)
        if exchange.held or not call.lazy:
            response.read()
        if not exchange.held:
            return result, response
    else:
        settle(exchange)
    if _waits(exchange, call):
        time.sleep(exchange.patience())
    response = _served(exchange, call)
    if not call.lazy:
        response.read()
    return None, response


async def _aexchanged(exchange: Exchange, call: SdkCall, send: Callable[[], Any]) -> tuple[Any, Any]:
    if exchange.live:
        with exchange.running():
            result = await send()
            response = getattr(result, "http_response", result)
            if not call.streamed:
                await response.aread()
        _record(exchange, call, response)
        if exchange.held or not call.lazy:
            await response.aread()
        if not exchange.held:
            return result, response
    else:
        await asettle(exchange)
    if _waits(exchange, call):
        await sleep(exchange.patience())
    response = _served(exchange, call)
    if not call.lazy:
        await response.aread()
    return None, response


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
