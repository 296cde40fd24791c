"""The proxy's own replies, each in the error shape of the protocol that was spoken."""

from __future__ import annotations

from typing import Any

from agenttape.cassette.event import Json
from agenttape.protocols import http, rpc
from agenttape.protocols.http import Reply
from agenttape.protocols.http_routes import ModelRoute, Route, RpcRoute

PARSE_ERROR = -32700
INVALID_REQUEST = -32600


def rpc_error(payload: Any, message: str, code: int = rpc.INTERNAL_ERROR) -> Any:
    """The answer to each request in `payload`; where there is none, one that names no id."""
    error = {"code": code, "message": message}
    if payload is None or not rpc.expects_answer(payload):
        return {"jsonrpc": "2.0", "id": None, "error": error}
    return rpc.load_error({"error": error}, payload)[0]


def refusal(route: Route | None, status: int, message: str) -> Reply:
    """Below 500, the status and a header both tell a client not to try again."""
    headers = {"x-should-retry": "false"} if status < 500 else {}
    body: Json = {"error": {"message": message, "type": "agenttape_error"}}
    if isinstance(route, ModelRoute):
        reply = route.load_error({"status": status, "message": message, "headers": headers})
        assert reply
        return reply
    if isinstance(route, RpcRoute):
        body = rpc_error(route.payload, message)
        # Many JSON-RPC clients read the error only from a 200.
        status = 200 if status < 500 and rpc.expects_answer(route.payload) else status
    return json_reply(status, body, headers)


def json_reply(status: int, body: Any, headers: dict[str, str] | None = None) -> Reply:
    return http.load_response({"status": status, "headers": headers, "json": body})
