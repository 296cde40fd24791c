"""The HTTP reply that an exception carries, as an `error`'s `status`, `headers`, `body` and `url`."""

from __future__ import annotations

import contextlib
import io
import json
import sys
from collections.abc import Mapping
from typing import Any

from agenttape.cassette.classes import class_name
from agenttape.cassette.instances import own_dict

Json = dict[str, Any]

_SDKS = ("openai", "anthropic")
_HEADERS = ("retry-after", "retry-after-ms", "x-should-retry", "x-request-id", "request-id", "location")
_STATUS_CLASSES = {
    400: "BadRequestError",
    401: "AuthenticationError",
    403: "PermissionDeniedError",
    404: "NotFoundError",
    409: "ConflictError",
    422: "UnprocessableEntityError",
    429: "RateLimitError",
}
_URLLIB = "urllib.error:HTTPError"
_NOWHERE = "https://agenttape.invalid/"


def is_sdk_error(cls: type, exactly: bool = False) -> bool:
    return any(_package(base) in _SDKS for base in ([cls] if exactly else cls.__mro__))


def error_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers of an error reply that programs act on."""
    lowered = {name.lower(): value for name, value in headers.items()}
    return {name: value for name, value in lowered.items() if name in _HEADERS or "ratelimit" in name}


def class_for(stored: Json, provider: str | None) -> str:
    """The name of the class that stands for an `error` that names none."""
    status = stored.get("status")
    if status is None or provider not in _SDKS or provider not in sys.modules:
        return "RuntimeError"
    name = "InternalServerError" if status >= 500 else _STATUS_CLASSES.get(status, "APIStatusError")
    return f"{provider}:{name}"


def dump(error: BaseException, attributes: Json) -> Json:
    """The reply's keys. Attributes that `load` derives from them are taken out of `attributes`."""
    if class_name(type(error)) == _URLLIB:
        return _dump_urllib(error, attributes)
    stored: Json = {}
    response = attributes.get("response")
    if _client(type(error)) and isinstance(getattr(response, "status_code", None), int):
        assert response is not None
        stored["status"] = response.status_code
        if headers := error_headers(response.headers):
            stored["headers"] = headers
        with contextlib.suppress(Exception):  # A streamed reply that nobody read has no body.
            stored["body"] = response.text
            stored["body"] = response.json()
    if not is_sdk_error(type(error)):
        with contextlib.suppress(Exception):
            stored["url"] = str(error.request.url)  # type: ignore[attr-defined]
    for name, value in _derived(type(error), stored).items():
        if name in attributes and attributes[name] == value:
            del attributes[name]
    return stored


def load(error: BaseException, stored: Json) -> None:
    """Give an SDK's or an HTTP client's exception the request and response that it always has."""
    if type(error) is getattr(sys.modules.get("urllib.error"), "HTTPError", None):
        _load_urllib(error, stored)
    client = _client(type(error))
    if client is None:
        return
    fields = own_dict(error)
    fields.update(_derived(type(error), stored))
    url, status, headers = stored.get("url", _NOWHERE), stored.get("status"), dict(stored.get("headers", {}))
    body = stored.get("body", "")
    if not isinstance(body, str):
        body = json.dumps(body)
        headers.setdefault("content-type", "application/json")
    if client.__name__ == "requests":
        fields["request"] = client.PreparedRequest()
        fields["request"].url = url
        fields["response"] = response = client.Response() if status else None
        if response is not None:
            response.status_code, response.url, response._content = status, url, body.encode()
            response.headers.update(headers)
        return
    request = client.Request("POST", url)
    fields["request" if is_sdk_error(type(error)) else "_request"] = request
    if status:
        fields["response"] = client.Response(status, headers=headers, content=body.encode(), request=request)


def _dump_urllib(error: Any, attributes: Json) -> Json:
    """urllib's error is also the open reply. Its body is read here, and put back for the program."""
    body = error.read() if error.fp else b""
    for cached in ("read", "readline"):
        vars(error).pop(cached, None)
    error.__init__(error.url, error.code, error.msg, error.hdrs, io.BytesIO(body))
    attributes.clear()
    stored = {"status": error.code, "url": error.url, "body": body.decode(errors="replace")}
    return stored | {
        "headers": error_headers(error.hdrs or {}),
        "native": {"urllib": {"reason": str(error.msg)}},
    }


def _load_urllib(error: Any, stored: Json) -> None:
    from email.message import Message

    headers = Message()
    for name, value in stored.get("headers", {}).items():
        headers[name] = value
    body = stored.get("body", "")
    content = io.BytesIO((body if isinstance(body, str) else json.dumps(body)).encode())
    reason = stored.get("native", {}).get("urllib", {}).get("reason", "")
    error.__init__(stored.get("url", _NOWHERE), stored.get("status", 500), reason, headers, content)


def _derived(cls: type, stored: Json) -> Json:
    if not is_sdk_error(cls):
        return {}
    body, headers = stored.get("body"), stored.get("headers", {})
    inner = body.get("error", body) if isinstance(body, dict) else body
    details = inner if isinstance(inner, dict) else {}
    fields: Json = {"body": body, "type": details.get("type")}
    if any(_package(base) == "openai" for base in cls.__mro__):
        fields.update(body=inner, code=details.get("code"), param=details.get("param"))
    if "status" in stored:
        request_id = headers.get("x-request-id") or headers.get("request-id")
        fields.update(status_code=stored["status"], request_id=request_id)
    return fields


def _client(cls: type) -> Any:
    """The HTTP library whose requests and responses this class of error holds."""
    for package in map(_package, cls.__mro__):
        if package in _SDKS:
            names = vars(sys.modules.get(f"{package}._base_client", sys))
            return names.get("httpx2") or names.get("httpx")
        if package in ("httpx", "httpx2", "requests"):
            return sys.modules.get(package)
    return None


def _package(cls: type) -> str:
    return cls.__module__.partition(".")[0]
