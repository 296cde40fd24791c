"""Raw HTTP, to and from the `http` event of docs/format.md."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus, unquote_to_bytes, urlsplit

from agenttape.cassette.event import Json
from agenttape.cassette.text import split
from agenttape.protocols import aws, aws_events, http_body, http_json
from agenttape.wire import damage

Headers = Sequence[tuple[str, str]]

JSON = "application/json"
EVENTS = "text/event-stream"

_PORTS = {"http": 80, "https": 443}
# They describe one connection, or the way through a CDN, and would differ in each recording.
_UNKEPT = re.compile(
    r"age|alt-svc|connection|content-length|date|expires|keep-alive|nel|proxy-connection|report-to"
    r"|reporting-endpoints|server-timing|strict-transport-security|trace(?:parent|state|response)|trailer"
    r"|transfer-encoding|via|content-security-policy(?:-report-only)?|cf-(?:ray|cache-status)"
    r"|x-(?:amz-cf-.*|amz-id-2|amzn-trace-id|azure-ref|b3-.*|cache(?:-hits)?|cloud-trace-context|envoy-.*"
    r"|fastly-request-id|response-time|runtime|served-by|timer|varnish|vercel-(?:id|cache))"
)
_ESCAPED_PLACEHOLDER = re.compile(r"%3Credacted:(\d+)%3E")
_PLACEHOLDER_IN_XML = re.compile(r"(?s)<!\[CDATA\[.*?(?:]]>|\Z)|<redacted:(\d+)>")
_XML_ESCAPED_PLACEHOLDER = re.compile(rb"&lt;redacted:(\d+)&gt;")
_EXPIRES = re.compile(r"(?i); *expires=([^;]*)")


class Request(NamedTuple):
    """An HTTP request, whichever client made it."""

    method: str
    url: str
    """Absolute: through a proxy, the upstream's."""
    headers: Headers = ()
    body: bytes = b""


class Head(NamedTuple):
    """The status line and headers of a reply."""

    status: int
    headers: Headers = ()
    reason: str = ""


class Reply(NamedTuple):
    """An HTTP reply, with its body in the chunks in which it arrived."""

    head: Head
    chunks: Sequence[bytes] = ()
    """The body, compressed if the head says so."""


def header(headers: Headers, name: str) -> str:
    """The value of a header, whose name is given in lower case; empty if there is none."""
    return ", ".join(value for key, value in headers if key.lower() == name)


def by_name(headers: Headers) -> dict[str, str]:
    """Each header once, by its name in lower case, with repeated values joined."""
    return {name.lower(): header(headers, name.lower()) for name, _ in headers}


def media_type(headers: Headers) -> str:
    return header(headers, "content-type").partition(";")[0].strip().lower()


def address(url: str) -> tuple[str, int | None]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or _PORTS.get(parts.scheme)


def dump_url(url: str) -> str:
    """One spelling for every client's: no login, default port or fragment, and the query sorted by name."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower().removesuffix(f":{_PORTS.get(parts.scheme)}")
    path = "/".join(quote(unquote_to_bytes(step), "!$&'()*+,:;=@") for step in parts.path.split("/"))
    pairs = [
        [quote_plus(unquote_to_bytes(side.replace("+", " ")), "/:,@[]") for side in pair.split("=", 1)]
        for pair in parts.query.split("&")
        if pair
    ]
    query = "&".join("=".join(pair) for pair in sorted(pairs, key=lambda pair: pair[0]))
    whole = f"{parts.scheme}://{host}{path or '/'}{'?' if query else ''}{query}"
    # In replay, a program that was given a placeholder for a token sends it back.
    return _ESCAPED_PLACEHOLDER.sub(r"<redacted:\1>", whole)


def dump_body(request: Request) -> Json:
    """A request's `json`, `form`, `multipart` or `body`."""
    if not request.body:
        return {}
    data = b"".join(decoded(Reply(Head(0, request.headers), [request.body])).chunks)
    media = media_type(request.headers)
    # Matching takes an empty value for none, so `{}` and `null` stay text.
    if ("json" in media or data[:1] in b"[{") and (value := http_json.parse(data)) not in _NO_VALUE:
        return {"json": value}
    if media == "application/x-www-form-urlencoded" and (form := http_body.parse_form(data)):
        return {"form": form}
    if media.startswith("multipart/"):
        parts = http_body.parse_multipart(header(request.headers, "content-type"), data)
        if parts is not None:
            return {"multipart": parts}
    # In replay, a program that was given a placeholder sends it back, and XML escapes it.
    return {"body": http_body.text_or_bytes(_XML_ESCAPED_PLACEHOLDER.sub(rb"<redacted:\1>", data))}


_NO_VALUE: tuple[Any, ...] = (http_json.ABSENT, None, "", [], {})


def decoded(reply: Reply) -> Reply:
    """The reply without its compression, where that can be undone."""
    encodings = header(reply.head.headers, "content-encoding")
    chunks = http_body.decompress(encodings, reply.chunks) if encodings else None
    return reply if chunks is None else Reply(unencoded(reply.head), chunks)


def unencoded(head: Head) -> Head:
    """The head for a body that has been decompressed."""
    stale = ("content-encoding", "content-length")
    return head._replace(headers=[pair for pair in head.headers if pair[0].lower() not in stale])


def has_body(method: str, status: int) -> bool:
    return method != "HEAD" and status >= 200 and status not in (204, 304)


def is_whole(reply: Reply, method: str) -> bool:
    """Whether the head shows that no more is to come."""
    length = header(reply.head.headers, "content-length")
    return not has_body(method, reply.head.status) or length == str(sum(map(len, reply.chunks)))


def dump_head(head: Head) -> Json:
    stored: Json = {"status": head.status}
    if head.reason and head.reason != _phrase(head.status):
        stored["reason"] = head.reason
    pairs = sorted(((name.lower(), value) for name, value in head.headers), key=lambda pair: pair[0])
    headers = http_body.grouped(
        (name, _EXPIRES.sub(_unless_future, value) if name == "set-cookie" else value)
        for name, value in pairs
        if not _UNKEPT.fullmatch(name)
    )
    return {**stored, "headers": headers} if headers else stored


def _unless_future(found: re.Match[str]) -> str:
    """A cookie that was good when it was recorded must be good in every replay."""
    from email.utils import mktime_tz, parsedate_tz

    try:
        date = parsedate_tz(found[1])
        return "" if date and mktime_tz(date) > time.time() else found[0]
    except (ValueError, OverflowError):
        return found[0]


def load_head(stored: Json, content_type: str = "", length: int | None = None) -> Head:
    """`content_type` is for a head that has none. A `length` that is given replaces the stored one."""
    status = stored.get("status") or 200
    headers = [
        (_one_line(name).lower(), _one_line(each))
        for name, value in (stored.get("headers") or {}).items()
        for each in (value if isinstance(value, list) else [value])
        if name.lower() not in ("content-length", "transfer-encoding")
    ]
    if content_type and not header(headers, "content-type"):
        headers.append(("content-type", content_type))
    if length is not None:
        headers.append(("content-length", str(length)))
    return Head(status, headers, _one_line(stored.get("reason") or _phrase(status)))


def _one_line(value: Any) -> str:
    return re.sub(r"[\r\n\0]+", " ", str(value))


def _phrase(status: int) -> str:
    try:
        return HTTPStatus(status).phrase
    except ValueError:
        return ""


def dump_response(reply: Reply, method: str = "GET", *, partial: bool = False) -> Json:
    """The `response` for a reply. `partial`: the rest of its body never arrived, or was never read."""
    length = header(reply.head.headers, "content-length")
    streamed = not length and not header(reply.head.headers, "content-encoding")
    # A range of a compressed body cannot be unpacked, and a head alone describes the body as it is kept.
    is_unpackable = has_body(method, reply.head.status) and reply.head.status != HTTPStatus.PARTIAL_CONTENT
    head, chunks = decoded(reply) if is_unpackable else reply
    stored, data, media = dump_head(head), b"".join(chunks), media_type(head.headers)
    native: Json = {}
    if media == EVENTS and (parsed := http_body.dump_events(data, partial=partial)):
        stored["events"], native["spelling"] = parsed
    elif media == aws_events.MEDIA_TYPE and (events := aws_events.dump_events(data)):
        stored["events"] = events
    elif "json" in media and not partial and (parsed_json := _json_and_spelling(data)):
        stored["json"], native["spelling"] = parsed_json
    elif data:
        stored["body"] = http_body.text_or_bytes(data, partial=partial)
        if streamed and len(chunks) > 1:
            stored["chunks"] = [len(chunk) for chunk in chunks]
    if length.isdecimal() and (partial or not has_body(method, head.status)):
        native["length"] = header(head.headers, "content-length")
    native = {key: value for key, value in native.items() if value}
    return {**stored, "native": {"http": native}} if native else stored


def with_encoding(response: Json, head: Head) -> Json:
    """Notes the compression that `dump_response` undid, for a program that expects to undo it itself."""
    encoding = header(head.headers, "content-encoding").lower()
    if encoding not in http_body.COMPRESSIONS or "content-encoding" in response.get("headers", {}):
        return response
    return {**response, "native": {"http": {**native_of(response), "encoding": encoding}}}


def _json_and_spelling(data: bytes) -> tuple[Any, str] | None:
    value = http_json.parse(data)
    spelling = None if value is http_json.ABSENT else http_json.spelling_of(value, data)
    return None if spelling is None else (value, spelling)


def load_response(response: Json, method: str = "GET", *, partial: bool = False) -> Reply:
    """The reply for a `response`, recorded or typed. Its body is compressed only if `with_encoding` asked for that."""
    native = native_of(response)
    spelling, content_type = str(native.get("spelling") or ""), ""
    if "events" in response and media_type(load_head(response).headers) == aws_events.MEDIA_TYPE:
        chunks = aws_events.load_events(response["events"] or ())
    elif "events" in response:
        chunks, content_type = http_body.load_events(response["events"] or (), spelling), EVENTS
    elif "json" in response:
        chunks, content_type = [http_json.write(response["json"], spelling)], JSON
    else:
        data = http_body.to_bytes(response.get("body") or b"").decode("latin-1")
        if "<redacted:" in data and _is_xml(data, load_head(response).headers):
            data = _PLACEHOLDER_IN_XML.sub(_escaped, data)
        chunks = [piece.encode("latin-1") for piece in split(data, response.get("chunks")) if piece]
    status = response.get("status") or 200
    if encoding := native.get("encoding"):
        chunks = http_body.compress(encoding, chunks, partial=partial)
        response = {**response, "headers": {**(response.get("headers") or {}), "content-encoding": encoding}}
    length: int | None = sum(map(len, chunks))
    if not has_body(method, status):
        chunks, length = [], None
    if partial or "events" in response or response.get("chunks"):
        length = None
    if length is None and str(native.get("length")).isdecimal():
        length = int(native["length"])
    head = load_head(response, content_type, length)
    if chunks and not partial:
        is_object = (method, status) == ("GET", 200)
        head = head._replace(headers=aws.with_checksums(head.headers, chunks, is_object=is_object))
    return Reply(head, chunks)


def _is_xml(text: str, headers: Headers) -> bool:
    return media_type(headers).endswith("xml") or text.startswith("<?xml")


def _escaped(found: re.Match[str]) -> str:
    """A parser would take a placeholder for a tag, except in a CDATA section."""
    return f"&lt;redacted:{found[1]}&gt;" if found[1] else found[0]


def native_of(stored: Json) -> Json:
    """Returns `native.http`. One that is no mapping is damaged, and is not taken for absent."""
    found: Json | None = (stored.get("native") or {}).get("http")
    if found is None:
        return {}
    damage.check_type("http", found, dict)
    return found


def load_error(error: Json) -> Reply:
    """The reply for an `error` that has a `status`."""
    body = error.get("body", error.get("message", ""))
    key = "body" if isinstance(body, str | bytes) else "json"
    return load_response({"status": error["status"], "headers": error.get("headers"), key: body})
