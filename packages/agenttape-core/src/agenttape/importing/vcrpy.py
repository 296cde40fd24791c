"""Reading vcrpy's cassettes. Each request is translated as if an HTTP client had just made it."""

from __future__ import annotations

import contextlib
import json
import re
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlencode, urlsplit

from agenttape.cassette.event import Json
from agenttape.importing.sources import GZIP, Damaged, Source, expect, gunzip, too_large
from agenttape.importing.steps import Run, Step
from agenttape.matching import lacks
from agenttape.matching.match import Match
from agenttape.protocols import http, http_body, http_routes
from agenttape.protocols.http import Head, Headers, Reply, Request
from agenttape.protocols.telemetry import is_trace_upload
from agenttape.redaction import credentials
from agenttape.storage.documents import MAX_BYTES

MAX_BODY_BYTES = 64 * 1024 * 1024

_LACKS = ("settings", "class", "draws", "order", lacks.FRAMEWORK_CALLS)
_COMPARED_HEADERS = Match().compared_headers


def is_cassette(data: Any) -> bool:
    return isinstance(data, dict) and "interactions" in data


def read(source: Source) -> Run:
    """Returns the calls in a cassette, without trace uploads and without the attempts that an SDK repeated."""
    with source.reading(("interactions",), "the cassette"):
        interactions = expect(source.data["interactions"], list, "interactions")
    run = Run([], "the vcrpy cassette")
    failed: dict[tuple[str, bytes], Step] = {}
    size = 0
    for index, interaction in enumerate(interactions):
        with source.reading(("interactions", index), f"interaction {index + 1}"):
            expect(interaction, dict, "it")
            request = _request(expect(interaction["request"], dict, "request"))
            run.credentials += credentials(request.headers, request.url)
            if is_trace_upload(request.method, request.url):
                continue
            reply = _reply(expect(interaction["response"], dict, "response"))
            size += len(request.body) + sum(map(len, reply.chunks))
            if size > MAX_BYTES:
                raise too_large(MAX_BYTES)
            step = _step(request, reply)
            attempt = failed.pop((request.url, request.body), None)
            if attempt and _may_be_sdk_retry(request.headers):
                run.steps.remove(attempt)
            if step.kind in ("llm", "embedding") and _is_retried(reply.head):
                failed[request.url, request.body] = step
            run.steps.append(step)
            run.recorded_at = run.recorded_at or _date(reply.head)
    return run


def _step(request: Request, reply: Reply) -> Step:
    route = http_routes.classify(request)
    stored = dict(route.request)
    named = {
        name: value for name, value in http.by_name(request.headers).items() if name in _COMPARED_HEADERS
    }
    if named:
        stored["headers"] = dict(sorted(named.items()))
    step = Step(route.kind, route.name, stored, _LACKS, provider=route.provider)
    # google-genai signs in on no tape, so its replay does not make this request.
    step.optional = route.name == "POST oauth2.googleapis.com"
    step.error = route.dump_error(reply)
    if step.error is None:
        step.response = route.dump(reply)
    elif route.streams(reply.head):
        step.error["partial"] = route.dump(reply, partial=True)
    return step


def _request(stored: Json) -> Request:
    url = expect(stored["uri"], str, "uri")
    if urlsplit(url).scheme not in ("http", "https") or not http.address(url)[0]:
        raise Damaged("uri must be an http or https address")
    method = expect(stored["method"], str, "method").upper()
    if not re.fullmatch("[A-Z_-]+", method):
        raise Damaged("method must be an HTTP method, such as POST")
    headers, body = _headers(stored), stored.get("body")
    if isinstance(body, dict):  # For aiohttp, vcrpy keeps the program's own argument.
        is_form = http.media_type(headers) == "application/x-www-form-urlencoded"
        body = urlencode(body, doseq=True) if is_form else json.dumps(body)
    headers, body = _unpacked(headers, body)
    return Request(method, url, headers, body)


def _reply(stored: Json) -> Reply:
    if "status_code" in stored:  # Older releases wrote this for httpx.
        status, reason, content = stored["status_code"], "", stored["content"]
    else:
        line = expect(stored["status"], dict, "status")
        status, reason = line["code"], str(line.get("message") or "")
        content = expect(stored["body"], dict, "body").get("string")
    if not 100 <= expect(status, int, "the status code") <= 999:
        raise Damaged(f"{status} is no status code")
    headers, body = _unpacked(_headers(stored), content)
    return Reply(Head(status, headers, reason), [body] if body else [])


def _headers(stored: Json) -> Headers:
    return [
        (name.lower(), value.decode("latin-1") if isinstance(value, bytes) else str(value))
        for name, values in expect(stored.get("headers") or {}, dict, "headers").items()
        for value in (values if isinstance(values, list) else [values])
    ]


def _unpacked(headers: Headers, body: Any) -> tuple[Headers, bytes]:
    """Returns a body without its compression, and the headers for that."""
    if isinstance(body, list) and all(isinstance(piece, str | bytes) for piece in body):
        body = b"".join(map(http_body.to_bytes, body))
    if not isinstance(body, str | bytes | None):
        raise Damaged("a body must be text or !!binary")
    data, encodings = http_body.to_bytes(body or b""), http.header(headers, "content-encoding").lower()
    if not (encodings and data):
        return headers, data
    if encodings in ("gzip", "x-gzip") and data.startswith(GZIP):
        data = gunzip(data, MAX_BODY_BYTES)
    elif isinstance(http_body.text_or_bytes(data), bytes):  # Text was decoded, and kept its header.
        try:
            chunks = http_body.decompress(encodings, [data], limit=MAX_BODY_BYTES)
        except OverflowError:
            raise too_large(MAX_BODY_BYTES) from None
        if not chunks:
            raise Damaged(f"its {encodings} body is damaged, or the package that unpacks it is not installed")
        data = b"".join(chunks)
    return http.unencoded(Head(0, headers)).headers, data


def _is_retried(head: Head) -> bool:
    """Whether the SDKs try again after this reply."""
    told = http.header(head.headers, "x-should-retry")
    return head.status >= 400 and (told == "true" or head.status in (408, 409, 429) or head.status >= 500)


def _may_be_sdk_retry(headers: Headers) -> bool:
    """A program's own second attempt is a call of its own. Where headers were filtered, the SDK is assumed."""
    if count := http.header(headers, "x-stainless-retry-count"):
        return count != "0"
    agent = http.header(headers, "user-agent")
    return not agent or re.search("OpenAI|Anthropic", agent) is not None


def _date(head: Head) -> str | None:
    with contextlib.suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(http.header(head.headers, "date"))
        return date.isoformat() if date.tzinfo else None
    return None
