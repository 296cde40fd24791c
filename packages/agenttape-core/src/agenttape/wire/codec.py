"""What every API's codec offers."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from agenttape.cassette.event import Json
from agenttape.wire import damage, failures, sse
from agenttape.wire.framing import SSE, Framing
from agenttape.wire.settings import deployment_in, settings_of
from agenttape.wire.shape import Form, with_shape


class Codec:
    """Translates one API's traffic to and from the neutral shapes of docs/format.md.

    `asked` is always the request's JSON body, after `with_path`. Replies repeat parts of it, which are then not
    stored. Where there is no body, `{"model": name}` will do. No method changes its arguments, but a result may
    share values with them.
    """

    dialect: str
    """The key under a response's `native`, such as `openai-chat`."""
    provider: str
    """`openai`, `anthropic`, `gemini` or `bedrock`."""
    kind = "llm"
    in_format_1 = True
    """False for an API whose calls format 1 stored as plain HTTP."""
    conversation: str | None = None
    """The key of a request's body that holds its messages."""
    id_headers: tuple[str, ...] = ("x-request-id", "request-id")
    """The headers in which a reply gives the id of its request."""
    form = Form()
    """Finds how a request departs from this API's usual form."""
    _marks: ClassVar[dict[str, type]] = {"$set": object, "$drop": list, "$headers": dict}
    """The keys of `native` that are not the reply's own, and the type of each one's value."""

    def serves(self, path: str) -> bool:
        """Whether a path that ends as this API's do is one of them."""
        return True

    def fits(self, body: Json) -> bool:
        """Whether a body that has one of this API's keys is a request to it."""
        return True

    def with_path(self, body: Json, path: str) -> Json:
        """The body with `model` and `stream`, for an API that says these in its path. That may end in a query."""
        return body

    def framing(self, asked: Json) -> Framing:
        """The framing in which a stream answers this request."""
        return SSE

    def dump_request(
        self, asked: Json, path: str = "", headers: Mapping[str, str] | None = None
    ) -> tuple[str, str, Json]:
        """The kind, name and neutral request.

        `path` names the model where the body does not, as on Azure. It may end in a query. What it and the
        `headers` add to the body becomes the request's `settings`.
        """
        name = str(asked.get("model") or deployment_in(path) or "default")
        try:
            messages = asked.get(self.conversation or "")
            departures = [*self.form.of_request(asked), *self.form.of_messages(messages)]
            request = with_shape(self._request(asked), departures)
        except (AttributeError, TypeError, ValueError):
            # The provider will refuse this body, and that refusal is worth recording too.
            empty = "messages" if self.kind == "llm" else "texts"
            request = {empty: [], "native": {self.dialect: asked}}
        if settings := settings_of(name, path, headers or {}):
            request = {"settings": settings, **request}
        return self.kind, name, request

    def _request(self, request_body: Json) -> Json:
        raise NotImplementedError

    def dump_reply(self, body: Any, asked: Json) -> Json:
        """The neutral response for a reply's JSON body."""
        raise NotImplementedError

    def load_reply(self, response: Json, asked: Json) -> Any:
        """The reply's JSON body for a response: recorded, edited, streamed, or with no `native` at all."""
        raise NotImplementedError

    def dump_stream(self, events: Iterable[Json | sse.Event], asked: Json, *, partial: bool = False) -> Json:
        """The neutral response for a stream, whole or cut short: its server-sent events, or just their JSON.

        Say `partial` for a stream that is known to have failed, even if it looks whole.
        """
        raise NotImplementedError

    def load_stream(self, response: Json, asked: Json, *, partial: bool = False) -> list[Json]:
        """The JSON of each event of the stream, pings apart. With `partial`, no ending is made up."""
        raise NotImplementedError

    def load_sse(self, response: Json, asked: Json, *, partial: bool = False) -> list[sse.Event]:
        """As `load_stream`, ready for `sse.write`: with event names, comments and `[DONE]`."""
        raise NotImplementedError

    def is_whole(self, events: Iterable[Json | sse.Event], asked: Json | None = None) -> bool:
        """Whether a reader that stopped after these events had seen the whole reply."""
        return False

    def dump_error(self, status: int, headers: Mapping[str, str], body: Any) -> Json:
        """The `error` for an error reply, whose body is bytes or parsed JSON. Cookies are left out."""
        return failures.dump_error(status, headers, body)

    def load_error(self, error: Json) -> tuple[int, dict[str, str], bytes]:
        """The status, headers and body for an `error`. With no `body`, one is made in the API's shape."""
        return failures.load_error(error, self.error_body(error))

    def error_body(self, error: Json) -> Any:
        """The body of an `error`. An injected fault, or one that was typed, gets one in this API's shape."""
        return failures.error_body(error, self.provider)

    def dump_error_event(self, event: sse.Event) -> Json | None:
        """The `error`, with a `body` and no `status`, if this event is one that the SDKs raise on."""
        if event.event != "error" and '"error"' not in (event.data or ""):
            return None
        try:
            body = json.loads(event.data or "")
        except ValueError:
            body = event.data
        inline = isinstance(body, dict) and bool(body.get("error"))
        if not (event.event == "error" if self.provider == "anthropic" else inline):
            return None
        return {"message": failures.message_of(body) or "The stream failed.", "body": body}

    def load_error_event(self, error: Json) -> sse.Event:
        """The event that reports an `error` in mid-stream."""
        body = self.error_body(error)
        data = body if isinstance(body, str) else json.dumps(body, default=str)
        return sse.Event(data, "error" if self.provider == "anthropic" else None)

    def dump_headers(self, response: Json, headers: Mapping[str, str], *, every: bool = False) -> Json:
        """The response with the reply's request id, or with `every` header that is safe to keep."""
        kept = failures.kept_headers(headers)
        if not every:
            kept = {name: kept[name] for name in self.id_headers if name in kept}
        if not kept:
            return response
        return {**response, "native": {self.dialect: {**self._native(response), "$headers": kept}}}

    def load_headers(self, response: Json) -> dict[str, str]:
        """The headers that `dump_headers` kept."""
        headers = self._native(response).get("$headers") or {}
        return failures.kept_headers({name: str(value) for name, value in headers.items()})

    def _native(self, response: Json) -> Json:
        """This API's part of a response's `native`. Raises `DamagedNative` if it is not in its shape."""
        native = response.get("native") or {}
        damage.check_type("native", native, dict)
        found: Json = {} if native.get(self.dialect) is None else native[self.dialect]
        damage.check_type(self.dialect, found, dict)
        damage.check_keys(found, self._marks, is_patch=True)
        return found
