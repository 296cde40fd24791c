"""A model call made through the OpenAI or the Anthropic SDK. The two are built alike."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import cached_property
from typing import Any

from agenttape.adapter import Call, Json
from agenttape.clients import sdk_base
from agenttape.clients.sdk_memo import Described, Memo
from agenttape.wire import Codec, patch, sse
from agenttape.wire.converse_api import frames
from agenttape.wire.framing import SSE, Framing
from agenttape.wire.settings import settings_of

OPENED = sse.Event()
"""Stands first among a stream's chunks, so that a stream with no event yet differs from a refused call."""


class ErrorEvent(Exception):
    """A stream reported an error, given here in its stored form."""


class SdkCall(Call):
    """Results are HTTP responses and chunks are server-sent events: the SDK itself parses both."""

    provider: str
    on_wire = True

    def __init__(self, client: Any, codec: Codec, options: Any, stream: bool, memo: Memo | None) -> None:
        # Beneath a framework's model call only `kind` and `name` are read, so the rest waits until asked for.
        self.base = sys.modules[f"{self.provider}._base_client"]
        self.client, self.codec, self.options, self.memo = client, codec, options, memo
        given = {**options.json_data, **(options.extra_json or {})}
        self.constant_messages = memo is not None
        self.kind, self.name = codec.kind, str(given.get("model") or "default")
        self.streamed = stream or given.get("stream") is True
        self.raw = self._headers().get(self.base.RAW_RESPONSE_HEADER)
        """Set when the program asked for the response itself, not only for what it holds."""
        self.lazy = stream or self.raw == "stream"
        """Whether it is the program that reads the body."""
        self.reply_headers: Mapping[str, str] = {}
        self._failed = False

    def _prepared(self) -> tuple[Any, Any]:
        """The options to make the real call with, and the body that it will send."""
        body, extra = self.options.json_data, self.options.extra_json
        return self.options, self.base._merge_mappings(body, extra) if extra else body

    @cached_property
    def _described(self) -> Described:
        self.options, body = self._prepared()
        dumps = getattr(self.base, "openapi_dumps", json.dumps)
        if self.memo:
            return self.memo.describe(body, self.codec, lambda part: json.loads(dumps(part)))
        sent = json.loads(dumps(body))
        return Described(sent, self.codec.dump_request(sent)[2], {})

    @property
    def request_body(self) -> Json:
        return self._described.request_body

    @cached_property
    def request(self) -> Json:  # type: ignore[override]
        settings = settings_of(self.name, self._path(), self.headers)
        return {"settings": settings, **self._described.request} if settings else self._described.request

    @cached_property
    def headers(self) -> Mapping[str, str]:  # type: ignore[override]
        layers = (self.client._client.headers, self.client.default_headers, self.options.headers or {})
        merged = {name.lower(): value for layer in layers for name, value in layer.items()}
        return {name: value for name, value in merged.items() if isinstance(value, str)}

    @cached_property
    def _url(self) -> Any:
        return self.client._prepare_url(self.options.url)

    def _path(self) -> str:
        """The path and query that the call goes to."""
        given = self.base._merge_mappings(self.client.default_query, self.options.params)
        queries = (self._url.query.decode(), given and self.client.qs.stringify(given))
        return f"{self._url.path}?{'&'.join(filter(None, queries))}"

    @cached_property
    def credentials(self) -> list[str]:  # type: ignore[override]
        return sdk_base.secrets_of(self.client, self._headers())

    @cached_property
    def http(self) -> Any:
        return sdk_base.http_library(self.client)

    def _headers(self) -> dict[str, str]:
        return {name: value for name, value in (self.options.headers or {}).items() if isinstance(value, str)}

    def reply(self, status: int, headers: Mapping[str, str], **body: Any) -> Any:
        """An HTTP response to this call. Its request has no credentials, so none are fetched."""
        url = str(self._url)  # The SDK's URL may be of another HTTP library than the program's client.
        request = self.http.Request("POST", url, headers=self._headers(), content=self._described.content())
        response = self.http.Response(status, headers=headers, request=request, **body)
        response.elapsed = timedelta()
        return response

    def dump(self, result: Any) -> Json:
        try:
            body = result.json()
        except ValueError:
            body = ""
        head = {} if result.status_code == 200 else {"status": result.status_code}
        if isinstance(body, str):
            # What the SDK makes of such a body depends on what it claimed to be.
            body, head["content_type"] = result.text, result.headers.get("content-type", "").partition(";")[0]
        response = self.codec.dump_headers(
            self.codec.dump_reply(body, self.request_body), result.headers, every=bool(self.raw)
        )
        return {**response, "native": {**response.get("native", {}), "http": head}} if head else response

    def load(self, response: Json) -> Any:
        body = self.codec.load_reply(response, self.request_body)
        head = patch.dig(response, ("native", "http")) or {}
        kind = head.get("content_type", "text/html") if isinstance(body, str) else "application/json"
        text = body if isinstance(body, str) else json.dumps(body, default=str)
        headers = self.codec.load_headers(response) | ({"content-type": kind} if kind else {})
        return self.reply(head.get("status", 200), headers, content=text.encode())

    @cached_property
    def framing(self) -> Framing:
        """Bedrock's client reads AWS's frames, unless it has middleware, for which it turns them into events."""
        is_for_aws = type(self.client._make_sse_decoder()).__name__ == "AWSEventStreamDecoder"
        return frames.ANTHROPIC_CHUNKS if is_for_aws else SSE

    def parser(self) -> sse.Parser | frames.Parser:
        """Returns a parser for the bytes of this call's stream."""
        return frames.Parser(self.framing) if isinstance(self.framing, frames.EventStream) else sse.Parser()

    def dump_stream(self, kept: list[sse.Event]) -> Json:
        response = self.codec.dump_stream(kept[1:], self.request_body, partial=self._failed)
        return self.codec.dump_headers(response, self.reply_headers, every=bool(self.raw))

    def load_stream(self, response: Json) -> Iterator[bytes]:
        return iter(self.framing.write(self.codec.load_sse(response, self.request_body)))

    def load_partial(self, response: Json) -> Iterator[bytes]:
        return iter(self.framing.write(self.codec.load_sse(response, self.request_body, partial=True)))

    def is_whole(self, kept: list[sse.Event]) -> bool:
        return self.codec.is_whole(kept[1:], self.request_body)

    def dump_error(self, error: BaseException) -> Json:
        self._failed = True
        if isinstance(error, ErrorEvent):
            return {"type": f"{self.provider}:APIError", **error.args[0]}
        translates = hasattr(sys.modules.get(f"{self.provider}._streaming"), "APIConnectionError")
        if translates and isinstance(error, self.http.RequestError) and self.raw != "stream":
            # The program got this from the SDK's stream, as the SDK's own error. Older releases let it through.
            sdk, cause = sys.modules[self.provider], error
            timed_out = isinstance(error, self.http.TimeoutException)
            error = (sdk.APITimeoutError if timed_out else sdk.APIConnectionError)(
                request=self.reply(200, {}).request
            )
            error.__cause__ = error.__context__ = cause
        return super().dump_error(error)

    def load_error(self, error: Json) -> BaseException:
        if "status" in error and "type" not in error:
            status, headers, body = self.codec.load_error(error)
            made: BaseException = self.client._make_status_error_from_response(
                self.reply(status, headers, content=body)
            )
            return made
        made = super().load_error(error)
        if isinstance(made, sys.modules[self.provider].APIError):
            made.request = self.reply(200, {}).request
        return made
