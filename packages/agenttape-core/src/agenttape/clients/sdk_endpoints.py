"""An SDK's requests that no codec knows, such as `files.create` or `responses.retrieve`, as `http` events.

They are taped above the SDK's retries and credentials, as its model calls are. `allow_hosts` frees none of them.
"""

from __future__ import annotations

import copy
import io
import sys
from collections.abc import AsyncIterator, Iterator, Mapping
from datetime import timedelta
from typing import Any

from agenttape.adapter import Call, Exchange, Json, begin
from agenttape.adapter.http_call import HttpCall, trouble
from agenttape.adapter.http_relay import Body, BodyStream, arelay, relay
from agenttape.clients import sdk_base
from agenttape.clients.mocks import is_mocked
from agenttape.clients.sdk_streams import for_library
from agenttape.protocols import http
from agenttape.protocols.http import Head, Request
from agenttape.runtime import scope

__tracebackhide__ = True


class _EndpointCall(HttpCall):
    """Its failures are the SDK's own errors."""

    def __init__(self, endpoint: Endpoint) -> None:
        sent = self._sent = endpoint.request
        super().__init__(Request(sent.method, str(sent.url), sent.headers.multi_items(), sent.content))
        self.host = None
        self.credentials = [*self.credentials, *sdk_base.secrets_of(endpoint.client, {})]
        self._sdk, self._http = endpoint.sdk, endpoint.http

    def as_format_1(self) -> Call | None:
        """Format 1 holds these as the HTTP library sent them, so one that is described here was never taped."""
        return None

    def load_error(self, error: Json) -> BaseException:
        made = super().load_error(error)
        kind = None if error.get("status") else trouble(error, self._sdk.__name__, self._http.__name__)
        if kind and self.answering:
            broken = self._http.ReadTimeout if kind == "timeout" else self._http.ReadError
            made = broken(error.get("message", ""))
        elif kind:
            failed = self._sdk.APITimeoutError if kind == "timeout" else self._sdk.APIConnectionError
            made = failed(request=self._sent)
        if isinstance(made, self._sdk.APIError | self._http.RequestError):
            made.request = self._sent
        return made


class Endpoint:
    """One such request of one client. `send` and `asend` take the client's original `request`."""

    def __init__(
        self, provider: str, client: Any, cast_to: Any, options: Any, how: Mapping[str, Any]
    ) -> None:
        self.sdk, self.base = sys.modules[provider], sys.modules[f"{provider}._base_client"]
        self.client, self.cast_to, self.options, self.how = client, cast_to, options, how
        self.http = sdk_base.http_library(client)
        self.request: Any = None
        self._real: Any = None
        self._lazy = (
            how.get("stream") or (options.headers or {}).get(self.base.RAW_RESPONSE_HEADER) == "stream"
        )

    def is_wanted(self) -> bool:
        """Whether the request is taped here. If not, it goes on to the hook on the HTTP library."""
        frame = scope.current()
        if (
            not frame
            or not frame.tape
            or scope.enclosing(frame.inside)
            or is_mocked(self.client, self.options)
        ):
            return False
        if not sdk_base.replays_format_1():
            return True
        return frame.tape.options.allow_hosts.allow(
            *http.address(str(self.client._prepare_url(self.options.url)))
        )

    def send(self, original: Any) -> Any:
        self._build_unsigned().read()
        if (exchange := self._begin()) is None:
            return original(self.client, self.cast_to, self.options, **self.how)

        def send_real() -> tuple[Head, Iterator[bytes]]:
            try:
                result = original(self.client, self.cast_to, self._raw_options(), **self.how)
            except self.sdk.APIStatusError as error:
                result = error.response
            return self._head_of(result), self._real.iter_bytes()

        response = self._response(*relay(exchange, send_real))
        if not (self._lazy and response.is_success):
            response.read()
        return self._result(response)

    async def asend(self, original: Any) -> Any:
        await self._build_unsigned().aread()
        if (exchange := self._begin()) is None:
            return await original(self.client, self.cast_to, self.options, **self.how)

        async def send_real() -> tuple[Head, AsyncIterator[bytes]]:
            try:
                result = await original(self.client, self.cast_to, self._raw_options(), **self.how)
            except self.sdk.APIStatusError as error:
                result = error.response
            return self._head_of(result), self._real.aiter_bytes()

        response = self._response(*await arelay(exchange, send_real))
        if not (self._lazy and response.is_success):
            await response.aread()
        return await self._result(response)

    def _build_unsigned(self) -> Any:
        """Builds the request as the SDK would, but fetches no credentials and does not miss them."""
        prepare = getattr(self.base.SyncAPIClient, "_copy_and_prepare", None)
        self.options = prepare(self.client, self.options) if prepare else self.base.model_copy(self.options)
        if self.options.files:
            files = self.options.files
            pairs = files.items() if isinstance(files, Mapping) else files
            self.options.files = [(name, _readable_twice(file)) for name, file in pairs]
        lenient = copy.copy(self.client)
        lenient._validate_headers = lambda *args, **kwargs: None
        self.request = lenient._build_request(self.base.model_copy(self.options))
        return self.request

    def _begin(self) -> Exchange | None:
        if getattr(self.options, "content", None) is not None:
            self.options.content = self.request.content  # It may have been an iterator, which is now used up.
        return begin(lambda: _EndpointCall(self))

    def _raw_options(self) -> Any:
        return sdk_base.raw_options(self.base, self.options)

    def _head_of(self, result: Any) -> Head:
        """Keeps the real response. Its body is passed on decoded, so the head must not say otherwise."""
        real = self._real = getattr(result, "http_response", result)
        if self.base.RAW_RESPONSE_HEADER not in self.request.headers:
            real.request.headers.pop(self.base.RAW_RESPONSE_HEADER, None)  # The program did not ask for that.
        stale = ("content-encoding", "content-length") if "content-encoding" in real.headers else ()
        headers = [(name, value) for name, value in real.headers.multi_items() if name not in stale]
        return Head(real.status_code, headers, real.reason_phrase)

    def _response(self, head: Head, body: Body) -> Any:
        response = self.http.Response(
            head.status,
            headers=[(name.encode(), value.encode("utf-8", "replace")) for name, value in head.headers],
            stream=for_library(BodyStream, self.http)(body, self._real),
            request=self._real.request if self._real else self.request,
        )
        response.elapsed = timedelta()
        return response

    def _result(self, response: Any) -> Any:
        if not response.is_success:
            raise self.client._make_status_error_from_response(response) from None
        return sdk_base.processed(self.base, self.client, self.cast_to, self.options, response, self.how)


def _readable_twice(file: Any) -> Any:
    """An upload is read once for the tape and once for the provider. The HTTP library rewinds what it can."""
    if isinstance(file, tuple):
        return (file[0], _readable_twice(file[1]), *file[2:])
    if not isinstance(file, io.IOBase) or file.seekable():
        return file
    buffer = io.BytesIO(file.read())
    buffer.name = getattr(file, "name", "upload")
    return buffer
