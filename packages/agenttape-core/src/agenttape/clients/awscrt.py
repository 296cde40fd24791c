"""The AWS Common Runtime has native sockets, so the network guard is told where it is about to connect."""

from __future__ import annotations

from typing import Any

from agenttape.adapter import Hook, Seams
from agenttape.clients.versions import since
from agenttape.protocols import http
from agenttape.runtime import guard

__tracebackhide__ = True

_ANY_CONNECTION = "awscrt.http:HttpClientConnectionBase._generic_new"


def _s3_requester(original: Any) -> Any:
    def make_request(client: Any, *, request: Any, **options: Any) -> Any:
        guard.check(*http.address(f"https://{request.headers.get('host') or 's3.amazonaws.com'}"))
        return original(client, request=request, **options)

    return make_request


def _connector(original: Any) -> Any:
    def connect(host_name: str, port: int, *args: Any, **kwargs: Any) -> Any:
        guard.check(host_name, port)
        return original(host_name, port, *args, **kwargs)

    return connect


def _class_connector(original: Any) -> Any:
    def new(cls: Any, host_name: str, port: int, *args: Any, **kwargs: Any) -> Any:
        guard.check(host_name, port)
        return original(cls, host_name, port, *args, **kwargs)

    return new


install = Seams(
    Hook("awscrt.s3:S3Client.make_request", _s3_requester, lazy=True),
    Hook(_ANY_CONNECTION, _connector, when=since((0, 28), _ANY_CONNECTION)),
    # In older releases, this is the only way to connect.
    Hook("awscrt.http:HttpClientConnection.new", _class_connector),
)
