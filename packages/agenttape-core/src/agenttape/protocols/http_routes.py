"""What kind of event an HTTP request is: a model call, JSON-RPC, or plain HTTP."""

from __future__ import annotations

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from agenttape import wire
from agenttape.cassette.event import Json
from agenttape.protocols import aws, http, http_body, http_json, mcp, rpc, rpc_streams
from agenttape.protocols.http import EVENTS, JSON, Head, Reply, Request
from agenttape.wire import patch, sse


def classify(request: Request) -> Route:
    body = http.dump_body(request)
    payload: Any = body.get("json")
    path = urlsplit(request.url).path
    if request.method == "POST" and rpc.is_call(payload):
        return (McpToolRoute if mcp.is_tool_call(payload) else RpcRoute)(request, payload)
    codec = wire.find(request.method, path, payload)
    if codec and wire.is_model_call(path, payload):
        return ModelRoute(request, payload, codec)
    return Route(request, body)


def in_format_1(route: Route) -> Route:
    """The route that format 1 took. It knew fewer model APIs.

    It also took another service's `/responses` or `/embeddings` for a model's, anywhere beneath `/v1/`, and
    it kept the signature of a presigned URL.
    """
    if isinstance(route, ModelRoute) and not route.codec.in_format_1:
        return Route(route.sent, http.dump_body(route.sent))
    path, payload = urlsplit(route.sent.url).path, route.request.get("json")
    codec = wire.find(route.sent.method, path, payload) if route.kind == "http" else None
    if codec and codec.in_format_1 and payload and ("/v1/" in path or "/deployments/" in path):
        return ModelRoute(route.sent, payload, codec)
    if route.kind == "http" and route.request["url"] != (signed := http.dump_url(route.sent.url)):
        route = Route(route.sent, {**route.request, "url": signed})
    return route


class Route:
    """One request as an event's `kind`, `name` and `request`, and the translation of its reply.

    This base class handles plain HTTP.
    """

    kind = "http"
    provider: str | None = None

    def __init__(self, sent: Request, body: Json) -> None:
        self.sent = sent
        self.name = f"{sent.method} {http.address(sent.url)[0]}"
        self.request: Json = {
            "method": sent.method,
            "url": aws.without_signature(http.dump_url(sent.url)),
            **body,
        }
        if settings := aws.parameters_in(sent.headers):
            self.request["settings"] = settings

    def streams(self, head: Head) -> bool:
        """Whether a part of this reply can be stored. If not, it must be read whole."""
        return True

    def is_whole(self, reply: Reply) -> bool:
        """Whether a reader that stopped here had seen all that matters."""
        return http.is_whole(reply, self.sent.method)

    def may_report_failure(self, data: bytes) -> bool:
        """Whether these bytes of a stream may begin an error, at which its reader leaves without a word."""
        return False

    def dump(self, reply: Reply, *, partial: bool = False) -> Json:
        return http.dump_response(reply, self.sent.method, partial=partial)

    def load(self, response: Json, *, partial: bool = False) -> Reply:
        return http.load_response(response, self.sent.method, partial=partial)

    def dump_error(self, reply: Reply) -> Json | None:
        """The `error`, if this reply is stored as one."""
        return None

    def load_error(self, error: Json) -> Reply | None:
        """The reply that reports an `error`; after a `partial`, its last chunks. None for a failed connection."""
        return http.load_error(error) if error.get("status") else None


class RpcRoute(Route):
    """Translates a JSON-RPC request, notification or batch that is sent by POST."""

    kind = "rpc"
    cancelled = False
    """Whether the client has sent the notification that cancels this request."""

    def __init__(self, sent: Request, payload: Any) -> None:
        self.sent, self.payload = sent, payload
        self.name, self.request = rpc.dump_request(payload, http.dump_url(sent.url))

    def streams(self, head: Head) -> bool:
        return http.media_type(head.headers) == EVENTS

    def is_whole(self, reply: Reply) -> bool:
        received = self._received(reply, True) or []
        return super().is_whole(reply) or (bool(received) and rpc.is_answered(received, self.payload))

    def _received(self, reply: Reply, partial: bool) -> list[Any] | None:
        """The messages in a reply; None if it holds anything else."""
        if self.streams(reply.head):
            bodies = [event.data.encode() for event in _events(reply, partial) if event.data]
        else:
            bodies = [body] if (body := _body(reply)) else []
        received = [http_json.parse(body) for body in bodies]
        fit = all(
            type(message) is dict and message.get("jsonrpc") == "2.0" for message in rpc.flattened(received)
        )
        return received if fit else None

    def dump(self, reply: Reply, *, partial: bool = False) -> Json:
        received = self._received(reply, partial)
        if received is None:
            return {"native": {"http": {"reply": super().dump(reply, partial=partial)}}}
        response = rpc.dump_response(received, self.payload)
        head, usual = http.dump_head(http.decoded(reply).head), http.dump_head(self._usual(bool(received)))
        if self.cancelled:
            head["cancelled"] = True
        unanswered = self.streams(reply.head) and not rpc.is_answered(received, self.payload)
        if unanswered and (ids := rpc_streams.dump_ids(_events(reply, partial))):
            head["event_ids"] = ids
        if head != usual or "messages" in response:
            response["native"] = {**response.get("native", {}), "http": head}
        return response

    def _usual(self, answers: bool) -> Head:
        return Head(200, [("content-type", JSON)]) if answers else Head(202)

    def load(self, response: Json, *, partial: bool = False) -> Reply:
        stored = http.native_of(response)
        if "reply" in stored:
            return super().load(stored["reply"], partial=partial)
        messages = rpc.load_response(response, self.payload)
        if not stored:
            streamed = partial or (len(messages) > 1 and EVENTS in http.header(self.sent.headers, "accept"))
            stored = http.dump_head(_STREAM if streamed else self._usual(bool(messages)))
        bodies = [http_json.write(message) for message in messages]
        pause = [rpc_streams.PAUSE] if stored.get("cancelled") else []
        if self.streams(head := http.load_head(stored)):
            before = len(response.get("messages") or ())
            bodies[before:before] = pause
            return Reply(head, rpc_streams.load_events(bodies, stored.get("event_ids", ())))
        if isinstance(self.payload, list) and len(messages) > 1:
            # Errors that name no id stand in a batch's one list.
            bodies = [http_json.write(rpc.flattened(messages))]
        head, chunks = super().load({**stored, "body": bodies[-1] if bodies else b""})
        return Reply(head, [*pause, *chunks])


class McpToolRoute(RpcRoute):
    """An MCP `tools/call`."""

    kind = "tool"

    def __init__(self, sent: Request, payload: Json) -> None:
        self.sent, self.payload = sent, payload
        self.name, self.request = mcp.dump_request(payload)

    def dump(self, reply: Reply, *, partial: bool = False) -> Json:
        return mcp.dump_response(super().dump(reply, partial=partial))

    def load(self, response: Json, *, partial: bool = False) -> Reply:
        return super().load(mcp.load_response(response, self.payload), partial=partial)

    def dump_error(self, reply: Reply) -> Json | None:
        return mcp.dump_error(super().dump(reply))

    def load_error(self, error: Json) -> Reply | None:
        if error.get("status") or "type" in error:
            return super().load_error(error)
        return super().load(mcp.load_error(error))


class ModelRoute(Route):
    """Translates a request to a model's API through the codec of that API."""

    def __init__(self, sent: Request, payload: Json, codec: wire.Codec) -> None:
        self.sent, self.codec, self.provider = sent, codec, codec.provider
        url = urlsplit(sent.url)
        target = f"{url.path}?{url.query}" if url.query else url.path
        self.payload = codec.with_path(payload, target)
        self.framing = codec.framing(self.payload)
        headers = http.by_name(sent.headers)
        self.kind, self.name, self.request = codec.dump_request(self.payload, target, headers)

    @property
    def is_unreadable(self) -> bool:
        """Whether the body is so far from its API's shape that the codec stored it as it is."""
        return any(part is self.payload for part in self.request.get("native", {}).values())

    def streams(self, head: Head) -> bool:
        return (
            self.kind == "llm" and head.status == 200 and self.framing.carries(http.media_type(head.headers))
        )

    def is_whole(self, reply: Reply) -> bool:
        return self.codec.is_whole(self.framing.parse(_body(reply), partial=True), self.payload)

    def may_report_failure(self, data: bytes) -> bool:
        return self.framing.may_report_failure(data)

    def dump(self, reply: Reply, *, partial: bool = False) -> Json:
        streamed = self.streams(reply.head)
        if streamed:
            events = self.framing.parse(_body(reply), partial=partial)
            failed = next((n for n, event in enumerate(events) if self.codec.dump_error_event(event)), None)
            response = self.codec.dump_stream(events[:failed], self.payload, partial=partial)
        else:
            response = self.codec.dump_reply(http_json.parse(_body(reply)), self.payload)
        response = self.codec.dump_headers(response, dict(reply.head.headers))
        if streamed != bool(self.payload.get("stream")):
            response = {**response, "native": {**response.get("native", {}), "http": {"streamed": streamed}}}
        return response

    def load(self, response: Json, *, partial: bool = False) -> Reply:
        head = {"headers": self.codec.load_headers(response)}
        if self.kind == "llm" and http.native_of(response).get("streamed", self.payload.get("stream")):
            events = self.codec.load_sse(response, self.payload, partial=partial)
            chunks = self.framing.write(events, partial=partial)
            return Reply(http.load_head(head, self.framing.content_type), chunks)
        if partial:
            return Reply(http.load_head(head, JSON))
        return super().load({**head, "json": self.codec.load_reply(response, self.payload)})

    def dump_error(self, reply: Reply) -> Json | None:
        if self.streams(reply.head):
            return self._failure_in([each._replace(lacks=None) for each in self.framing.parse(_body(reply))])
        body = _body(reply)
        if reply.head.status == 200 and isinstance(parsed := http_json.parse(body), dict):
            if self.kind == "llm":
                return None
            with suppress(*patch.MISSHAPEN):
                if len(self.codec.dump_reply(parsed, self.payload)["vectors"]) == len(self.request["texts"]):
                    return None
        # A refusal, a redirect, or a page that is not the API's at all.
        error = self.codec.dump_error(reply.head.status, http.dump_head(reply.head).get("headers", {}), body)
        headers = {
            name: ", ".join(v) if type(v) is list else v for name, v in error.pop("headers", {}).items()
        }
        usual = not isinstance(error["body"], str) and http.media_type(reply.head.headers) == JSON
        if not usual and (content_type := http.header(reply.head.headers, "content-type")):
            headers["content-type"] = content_type
        return {**error, "headers": headers} if headers else error

    def load_error(self, error: Json) -> Reply | None:
        if error.get("status"):
            status, headers, body = self.codec.load_error(error)
            if content_type := (error.get("headers") or {}).get("content-type"):
                headers["content-type"] = content_type
            return super().load({"status": status, "headers": headers, "body": body})
        if error.get("body") is None:
            return None
        event, native = self.codec.load_error_event(error), http.native_of(error)
        later = sse.parse(b"".join(http_body.load_events(native.get("later", ()))))
        events = [event._replace(event=native.get("event", event.event)), *later]
        continues = bool(error.get("partial") and self.load(error["partial"], partial=True).chunks)
        chunks = self.framing.write(events, continues=continues)
        return Reply(http.load_head({}, self.framing.content_type), chunks)

    def _failure_in(self, events: list[sse.Event]) -> Json | None:
        for at, event in enumerate(events, 1):
            if error := self.codec.dump_error_event(event):
                native: Json = (
                    {} if event.event == self.codec.load_error_event(error).event else {"event": event.event}
                )
                if later := [
                    {k: v for k, v in each._asdict().items() if v is not None} for each in events[at:]
                ]:
                    native["later"] = later
                return {**error, "native": {"http": native}} if native else error
        return None


_STREAM = Head(200, [("content-type", EVENTS)])


def _body(reply: Reply) -> bytes:
    return b"".join(http.decoded(reply).chunks)


def _events(reply: Reply, partial: bool) -> list[sse.Event]:
    return sse.Parser().feed(_body(reply)) if partial else sse.parse(_body(reply))
