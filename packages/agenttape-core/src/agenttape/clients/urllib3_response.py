"""urllib3's response, which requests uses too: reading a real one, and making one over a relayed body."""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from agenttape.adapter import Needs
from agenttape.adapter.http import Body, Head
from agenttape.clients.files import BLOCK, BodyFile, message_of
from agenttape.clients.versions import since

_SHUTDOWN = "urllib3:HTTPResponse._sock_shutdown"

NEEDS = [
    Needs("urllib3:HTTPResponse._original_response"),
    Needs("urllib3:HTTPResponse._fp"),
    Needs(_SHUTDOWN, when=since((2, 3), _SHUTDOWN)),
]


def arriving(raw: Any) -> Iterator[bytes]:
    """A real body, still compressed, as it arrives."""
    if raw.chunked or not hasattr(raw, "read1"):
        chunks: Iterator[bytes] = raw.stream(BLOCK, decode_content=False)
        return chunks
    return iter(lambda: raw.read1(BLOCK, decode_content=False) or b"", b"")


def raw_response(method: str, url: str, head: Head, body: Body, real: Any) -> Any:
    """Returns an unread response. `real` is the one that `body` comes from, or None if that is served."""
    file = BodyFile(body, real)
    raw = _raw_class()(
        file,
        headers=head.headers,
        status=head.status,
        reason=head.reason,
        version=getattr(real, "version", 11),
        retries=getattr(real, "retries", None),
        preload_content=False,
        decode_content=False,
        enforce_content_length=False,
        request_method=method,
        request_url=url,
    )
    length = raw.length_remaining
    # The cookie jar reads its headers from here, and urllib3 asks here whether the connection is free again.
    raw._original_response = SimpleNamespace(
        msg=message_of(head), close=file.close, isclosed=lambda: file.closed or file.delivered == length
    )
    raw._sock_shutdown = getattr(real, "_sock_shutdown", None)
    raw.version_string = getattr(real, "version_string", "HTTP/1.1")
    return raw


def real_response(raw: Any) -> Any:
    """Returns the response that has the socket. It is None if the reply is served."""
    return raw._fp.real if isinstance(raw._fp, BodyFile) else raw


@functools.cache
def _raw_class() -> Any:
    base = sys.modules["urllib3"].HTTPResponse

    def stream(raw: Any, amt: int | None = BLOCK, decode_content: bool | None = None) -> Iterator[bytes]:
        """A body with no stated length is passed on as it arrives, as urllib3 does with a chunked one."""
        if "content-length" not in raw.headers:
            if hasattr(raw, "read1"):
                return iter(lambda: raw.read1(amt, decode_content), b"")
            if "content-encoding" not in raw.headers:
                # Before urllib3 2.2, `read` waits for as much as it is asked for.
                return iter(lambda: raw.read(len(raw._fp.peek()[:amt]) or 1), b"")
        return base.stream(raw, amt, decode_content)  # type: ignore[no-any-return]

    def read_chunked(raw: Any, amt: int | None = None, decode_content: bool | None = None) -> Iterator[bytes]:
        return stream(raw, amt, bool(decode_content))

    return type("HTTPResponse", (base,), {"stream": stream, "read_chunked": read_chunked})
