"""A provider's error replies, to and from the format's `error`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from agenttape.cassette.event import Json

# Credentials, the account's identity, and what only describes one connection or encoding.
_UNKEPT = frozenset(
    """alt-svc anthropic-organization-id authorization cf-cache-status cf-ray connection content-encoding
    content-length content-type date keep-alive openai-organization openai-project server set-cookie
    strict-transport-security transfer-encoding vary via x-content-type-options""".split()  # noqa: SIM905
)
_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


def kept_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers of a reply that are worth keeping, and safe to keep."""
    return {name.lower(): value for name, value in headers.items() if name.lower() not in _UNKEPT}


def message_of(body: Any) -> str | None:
    error = body.get("error", body) if isinstance(body, dict) else body
    message = error.get("message") if isinstance(error, dict) else error
    return message if isinstance(message, str) and message != body else None


def dump_error(status: int, headers: Mapping[str, str], body: Any) -> Json:
    if isinstance(body, bytes):
        text = body.decode("utf-8", "replace")
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            parsed = None
        body = parsed if isinstance(parsed, (dict, list)) else text
    error: Json = {"message": message_of(body) or f"HTTP {status}", "status": status}
    if kept := kept_headers(headers):
        error["headers"] = kept
    return {**error, "body": body}


def error_body(error: Json, provider: str) -> Any:
    """The body of an error, put into the provider's envelope where it has none."""
    body, status = error.get("body"), error.get("status") or 500
    if body is not None:
        # OpenAI's exceptions hold only the inside of the envelope, and so do recordings of them.
        bare = provider == "openai" and "type" in error and isinstance(body, dict) and "error" not in body
        return {"error": body} if bare else body
    message = error.get("message") or error.get("type") or f"HTTP {status}"
    if provider == "anthropic":
        kind = _TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message}}
    kind = (
        "server_error" if status >= 500 else "rate_limit_error" if status == 429 else "invalid_request_error"
    )
    code = "rate_limit_exceeded" if status == 429 else None
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def load_error(error: Json, body: Any) -> tuple[int, dict[str, str], bytes]:
    headers = kept_headers({name: str(value) for name, value in (error.get("headers") or {}).items()})
    headers["content-type"] = "text/plain; charset=utf-8" if isinstance(body, str) else "application/json"
    text = body if isinstance(body, str) else json.dumps(body, default=str)
    return error.get("status") or 500, headers, text.encode("utf-8", "replace")
