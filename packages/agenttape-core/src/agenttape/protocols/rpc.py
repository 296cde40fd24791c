"""JSON-RPC 2.0 messages, to and from the `rpc` event of docs/format.md. Any transport can use these.

`payload` is always what the caller sent: a request, a notification, or a list of them. Its ids are not stored.
A batch is one event named `batch`, whose `params` and `result` list its calls and their outcomes in step.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire import patch

BATCH = "batch"
INTERNAL_ERROR = -32603
LISTEN = "subscriptions/listen"
_SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"
_OWN_ID = "this call"
_OUTCOMES = ("result", "error")
_PROGRESS = "notifications/progress"
# The keys of `_meta` that MCP keeps for itself, and those that carry a trace.
_PLUMBING = re.compile(
    r"progress_?token|(?:io\.modelcontextprotocol|dev\.mcp|modelcontextprotocol\.io|mcp\.dev)/.*"
    r"|(?:.*[./])?(?:traceparent|tracestate|baggage)"
    r"|b3|x-b3-.*|sentry-trace|uber-trace-id|x-amzn-trace-id|x-datadog-.*|_dd_trace_context|langsmith-trace",
    re.IGNORECASE,
)


def is_call(payload: Any) -> bool:
    """Whether this is a request, a notification, or a batch of them."""
    calls = unbatched(payload)
    return bool(calls) and all(
        isinstance(call, dict) and call.get("jsonrpc") == "2.0" and isinstance(call.get("method"), str)
        for call in calls
    )


def expects_answer(payload: Any) -> bool:
    return any("id" in call for call in unbatched(payload))


def dump_request(payload: Any, url: str = "") -> tuple[str, Json]:
    """The event's name and request."""
    if isinstance(payload, list):
        name, request = BATCH, {"params": [{"method": call["method"], **_params(call)} for call in payload]}
    else:
        name, request = payload["method"], _params(payload)
    request |= dump_meta(payload)
    return name, {**request, "url": url} if url else request


def dump_meta(payload: Any) -> Json:
    """The `settings` for the `_meta` of a request, or of each request in a batch."""
    metas = [patch.dig(call, ("params", "_meta")) for call in unbatched(payload)]
    if not isinstance(payload, list):
        return mcp_settings(metas[0])
    own = [_own_keys(meta) for meta in metas]
    return {"settings": {"meta": own}} if any(own) else {}


def mcp_settings(meta: Any) -> Json:
    """The part of a request that holds an MCP `_meta`, without the protocol's own keys and those of a trace."""
    own = _own_keys(meta)
    return {"settings": {"meta": own}} if own else {}


def _own_keys(meta: Any) -> Any:
    if not isinstance(meta, dict):
        return meta
    return {key: value for key, value in meta.items() if not _PLUMBING.fullmatch(str(key))}


def _params(call: Json) -> Json:
    """Without `_meta`, which is stored apart, and without ids and the client's versions."""
    params = call.get("params")
    if isinstance(params, dict):
        unkept = ("_meta", "requestId") if call["method"] == "notifications/cancelled" else ("_meta",)
        params = {key: value for key, value in params.items() if key not in unkept}
        if call["method"] == "initialize":
            params.pop("protocolVersion", None)
            if isinstance(client := params.get("clientInfo"), dict):
                params["clientInfo"] = {key: value for key, value in client.items() if key != "version"}
    return {} if params in (None, {}, []) else {"params": params}


def is_answered(received: Iterable[Any], payload: Any) -> bool:
    """Whether these messages answer every request in `payload`."""
    places = {_place(message, payload) for message in flattened(received)}
    return all(place in places for place, call in enumerate(unbatched(payload)) if "id" in call)


def dump_response(received: Iterable[Any], payload: Any) -> Json:
    """The `response` for what the server sent, in order: answers, lists of answers, and its own messages."""
    outcomes: dict[int, Json] = {}
    before: list[Any] = []
    native: Json = {}
    due = sum("id" in call for call in unbatched(payload))
    for message in flattened(received):
        message = resubscribed(message, _subscription(payload), [_OWN_ID])
        place = _place(message, payload, outcomes)
        if place is not None:
            outcomes[place] = {key: value for key, value in message.items() if key not in ("jsonrpc", "id")}
            if message.get("id") is None and unbatched(payload)[place]["id"] is not None:
                native["no_id"] = True
        elif due and len(outcomes) == due:
            native.setdefault("later", []).append(_dump_message(message, payload))
        else:
            before.append(_dump_message(message, payload))
    response: Json = {"messages": before} if before else {}
    if isinstance(payload, list):
        if outcomes:
            response["result"] = [outcomes.get(place) for place in range(len(payload))]
        if list(outcomes) != sorted(outcomes):
            native["order"] = list(outcomes)
    elif outcomes:
        response |= {key: value for key, value in outcomes[0].items() if key in _OUTCOMES}
        if extra := {key: value for key, value in outcomes[0].items() if key not in _OUTCOMES}:
            native["extra"] = extra
    return {**response, "native": {"rpc": native}} if native else response


def load_response(response: Json, payload: Any) -> list[Any]:
    """What the server sends, in order, with the caller's own ids. The answer to a batch is one list."""
    native = (response.get("native") or {}).get("rpc") or {}
    answer: Any = None
    if not isinstance(payload, list):
        outcome = {key: response[key] for key in _OUTCOMES if key in response}
        if outcome and "id" in payload:
            answer = _answer(
                None if native.get("no_id") else payload["id"], outcome | native.get("extra", {})
            )
    elif isinstance(outcomes := response.get("result"), list):
        order = [place for place in native.get("order", ()) if place in range(len(payload))]
        answer = [
            _answer(payload[place]["id"], outcomes[place])
            for place in dict.fromkeys([*order, *range(len(payload))])
            if place < len(outcomes) and isinstance(outcomes[place], dict) and "id" in payload[place]
        ]
    elif "error" in response:
        answer = _answer(None, {"error": response["error"]})
    messages = [
        *(_load_message(message, payload) for message in response.get("messages") or ()),
        *([answer] if answer else []),
        *(_load_message(message, payload) for message in native.get("later", ())),
    ]
    own = _subscription(payload)
    return [resubscribed(message, [_OWN_ID], own) for message in messages] if own else messages


def load_error(response: Json, payload: Any) -> list[Any]:
    """As `load_response`, for a response with an `error`. In a batch, each call gets that error."""
    if isinstance(payload, list):
        response = {"result": [{"error": response["error"]}] * len(payload)}
    return load_response(response, payload)


def resubscribed(message: Any, old: list[Any], new: list[Any]) -> Any:
    """MCP names a subscription by the id of the request that made it. This swaps an `old` name for its `new` one."""
    if not old or not isinstance(message, dict):
        return message
    for part in ("params", "result"):
        meta = message[part].get("_meta") if isinstance(message.get(part), dict) else None
        if isinstance(meta, dict) and meta.get(_SUBSCRIPTION) in old:
            meta = {**meta, _SUBSCRIPTION: new[old.index(meta[_SUBSCRIPTION])]}
            return {**message, part: {**message[part], "_meta": meta}}
    return message


def _subscription(payload: Any) -> list[Any]:
    return [payload.get("id")] if isinstance(payload, dict) and payload.get("method") == LISTEN else []


def _answer(id: Any, outcome: Json) -> Json:
    return {"jsonrpc": "2.0", "id": id, **outcome}


def unbatched(payload: Any) -> list[Any]:
    """Returns the messages of a batch, or a single message as a list of one."""
    return payload if isinstance(payload, list) else [payload]


def flattened(received: Iterable[Any]) -> list[Any]:
    return [message for each in received for message in unbatched(each)]


def _place(message: Any, payload: Any, taken: Iterable[int] = ()) -> int | None:
    """Which call a message answers. An error with no id answers a call that stands alone."""
    if not isinstance(message, dict) or "method" in message or not message.keys() & set(_OUTCOMES):
        return None
    anonymous = message.get("id") is None and not isinstance(payload, list)
    for place, call in enumerate(unbatched(payload)):
        if "id" in call and (anonymous or call["id"] == message.get("id")) and place not in taken:
            return place
    return None


def _token(payload: Any) -> Any:
    params = payload.get("params") if isinstance(payload, dict) else None
    meta = params.get("_meta") if isinstance(params, dict) else None
    return meta.get("progressToken") if isinstance(meta, dict) else None


def _dump_message(message: Any, payload: Any) -> Any:
    """A progress token is the caller's, like an id."""
    if not isinstance(message, dict):
        return message
    stored = {key: value for key, value in message.items() if key != "jsonrpc"}
    params = stored.get("params")
    is_progress = stored.get("method") == _PROGRESS and isinstance(params, dict)
    if is_progress and params and params.get("progressToken") == _token(payload):
        stored["params"] = {key: value for key, value in params.items() if key != "progressToken"}
    return stored


def _load_message(stored: Any, payload: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    message = {"jsonrpc": "2.0", **stored}
    token = _token(payload)
    if stored.get("method") == _PROGRESS and isinstance(stored.get("params"), dict) and token is not None:
        message["params"] = {"progressToken": token, **stored["params"]}
    return message
