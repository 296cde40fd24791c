"""What the hook on an HTTP client is made of. docs/adapters.md shows a whole one.

A hook asks `is_wanted` before it reads a request's body, and calls `begin` once it has. `relay` or `arelay` then
gives it the head and the body of the reply, whether that is real or served.
"""

from __future__ import annotations

from agenttape.adapter import drivers
from agenttape.adapter.http_call import Failure, HttpCall, client_error, is_wanted
from agenttape.adapter.http_relay import Body, arelay, relay
from agenttape.engine.exchange import Exchange
from agenttape.protocols.http import Head, Request

__all__ = ["Body", "Head", "Request", "arelay", "begin", "client_error", "is_wanted", "relay"]

__tracebackhide__ = True


def begin(
    request: Request, failure: Failure | None = None, *, decodes: bool = True, in_format_1: bool = False
) -> Exchange | None:
    """Returns the exchange for a request, or None if the client is to send it untouched.

    `failure` makes the client's own exception for a stored `error` or an injected fault. Pass `decodes=False` for
    a client that hands the program a compressed body as it is, so that replay compresses it again. `in_format_1`
    says that format 1 cassettes hold this client's requests.
    """
    return drivers.begin(lambda: HttpCall(request, failure, decodes=decodes, in_format_1=in_format_1))
