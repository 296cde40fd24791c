"""The client's side of one HTTP request: checking it, reading it, and replying to it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from urllib.parse import unquote

from aiohttp import HttpVersion11, web
from aiohttp.http_exceptions import HttpProcessingError

from agenttape.protocols.http import Head, Headers, Reply
from agenttape.proxy.addresses import Addresses

# They concern one connection, and are never passed on.
_HOP_BY_HOP = frozenset(
    "connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer "  # noqa: SIM905
    "transfer-encoding upgrade http2-settings".split()
)
_NOT_FORWARDED = _HOP_BY_HOP | {"host", "origin", "content-length", "expect", "accept-encoding"}
DECOMPRESSED = ("gzip", "deflate", "br", "zstd")
"""The encodings that aiohttp undoes by itself."""


class BadRequest(Exception):
    """A request that reaches neither the tape nor an upstream."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """Wraps one incoming request, and sends its reply whole or in chunks."""

    def __init__(self, request: web.BaseRequest) -> None:
        self._request = request
        self.method = request.method
        self.response: web.StreamResponse | None = None
        self.addresses: Addresses | None = None
        """Turns the upstream's addresses in a reply back to the proxy, once the upstream is known."""
        self.on_answer: Callable[[], None] = lambda: None
        """Called before each part of the reply goes out."""

    def check_sender(self, own: Collection[str]) -> None:
        """A web page can reach loopback too, directly or by pointing its own name there."""
        headers = self._request.headers
        if (host := headers.get("host", "")).lower() not in own:
            raise BadRequest(403, f"a request for the host {host!r} was refused: that is not this proxy")
        origin = headers.get("origin")
        if origin is not None and origin.lower().removeprefix("http://") not in own:
            raise BadRequest(403, f"a request from the origin {origin!r} was refused")
        if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise BadRequest(403, "a request from another site's page was refused")

    def target(self) -> tuple[str, str, str]:
        """The upstream's name, the path beneath it, and the query with its question mark."""
        path, mark, query = self._request.raw_path.partition("?")
        if not path.startswith("/"):
            raise BadRequest(
                400, "this is a gateway, not a forward proxy: use its URL as the client's base URL"
            )
        if ".." in re.split(r"[/\\]", unquote(path)):
            raise BadRequest(400, "a path with .. in it was refused")
        name, slash, rest = path[1:].partition("/")
        return name, slash + rest, mark + query

    @property
    def wants_websocket(self) -> bool:
        return self._request.headers.get("upgrade", "").lower() == "websocket"

    def headers(self) -> Headers:
        """Those that describe the request, with its body decompressed."""
        return [
            (name, value)
            for name, value in self._request.headers.items()
            if (lower := name.lower()) not in _NOT_FORWARDED
            and not (lower == "content-encoding" and value.lower() in DECOMPRESSED)
        ]

    async def body(self, limit: int) -> bytes:
        request = self._request
        if not request.body_exists:
            return b""
        size, pieces = request.content_length or 0, []
        if size <= limit:
            if (
                request.version >= HttpVersion11
                and request.headers.get("expect", "").lower() == "100-continue"
            ):
                await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                request.writer.output_size = 0
            size = 0
            try:
                while size <= limit and (piece := await request.content.readany()):
                    pieces.append(piece)
                    size += len(piece)
            except (web.RequestPayloadError, HttpProcessingError) as error:
                raise BadRequest(400, f"the request's body cannot be read: {error}") from None
        if size > limit:
            raise BadRequest(413, f"the request's body is over the limit of {limit >> 20} MB: see --max-body")
        return b"".join(pieces)

    def reply(self, reply: Reply) -> None:
        """Send a whole reply, once the handler returns."""
        self.on_answer()
        head = reply.head
        headers = self._passed_on(head, keep_length=self.method == "HEAD")
        self.response = web.Response(
            status=head.status,
            reason=head.reason or None,
            headers=headers,
            body=b"".join(reply.chunks) or None,
        )

    async def start(self, head: Head) -> None:
        self.on_answer()
        self.response = web.StreamResponse(
            status=head.status, reason=head.reason or None, headers=self._passed_on(head, keep_length=True)
        )
        await self.response.prepare(self._request)

    async def write(self, chunk: bytes) -> None:
        assert self.response is not None
        if chunk:
            self.on_answer()
            await self.response.write(chunk)

    def hang_up(self) -> None:
        """Cut the connection, so that what was sent cannot be taken for a whole reply."""
        if self.response is None:
            self.response = web.Response(status=502)
        if transport := self._request.transport:
            transport.close()

    def _passed_on(self, head: Head, keep_length: bool) -> list[tuple[str, str]]:
        return [
            (name, self.addresses.header(lower, value) if self.addresses else value)
            for name, value in head.headers
            if (lower := name.lower()) not in _HOP_BY_HOP and (keep_length or lower != "content-length")
        ]
