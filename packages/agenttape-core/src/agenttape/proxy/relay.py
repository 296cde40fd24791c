"""Live calls: the only place where the proxy opens a connection."""

from __future__ import annotations

import asyncio
import urllib.request
from collections.abc import AsyncIterator

import aiohttp
from yarl import URL

from agenttape.adapter import Exchange, untaped
from agenttape.adapter.http_call import HttpCall, Recorder, Refusal
from agenttape.protocols import http
from agenttape.protocols.http import Head
from agenttape.proxy.client import DECOMPRESSED, Client
from agenttape.proxy.command_session import CommandSession
from agenttape.proxy.refusals import refusal
from agenttape.proxy.upstreams import is_local

_CONNECT_SECONDS = 30


class _Broken(Exception):
    """The upstream failed, as opposed to the client."""


class Relay:
    """Forwards live calls to their upstream, and records each reply as it passes."""

    def __init__(self, session: CommandSession, limit: int) -> None:
        self._session, self._limit = session, limit
        self._http: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        if self._http:
            await self._http.close()

    async def forward(self, client: Client, call: HttpCall, url: str, exchange: Exchange | None) -> None:
        """With no exchange, the call passes through unrecorded."""
        recorder = None
        try:
            async with await self._send(call.route.sent, url) as response:
                head = _head(response)
                recorder = Recorder(exchange, head) if exchange else None
                whole = recorder is not None and recorder.whole
                if not whole:
                    await client.start(head)
                async for chunk in self._chunks(response, limited=recorder is not None):
                    if recorder:
                        recorder.add(chunk)
                    if not whole:
                        await client.write(chunk)
            if recorder:
                reply = recorder.finish()
                if whole:
                    client.reply(reply)
        except _Broken as error:
            message = self._session.warn(f"the upstream at {URL(url).origin()} {error}")
            self._report(client, call, exchange, message)
        except (asyncio.CancelledError, ConnectionError):
            if recorder and not recorder.whole:
                recorder.abandon()
            elif exchange:
                exchange.abandon("cancelled")
            raise

    def _report(self, client: Client, call: HttpCall, exchange: Exchange | None, message: str) -> None:
        """What the client is given is what is recorded, so that replay gives it the same."""
        failure: Exception = ConnectionError(message)
        if client.response is None:
            reply = refusal(call.route, 502, message)
            client.reply(reply)
            failure = Refusal({"message": message, "status": 502}, reply)
        else:
            client.hang_up()
        if exchange:
            exchange.fail(failure)

    async def _send(self, sent: http.Request, url: str) -> aiohttp.ClientResponse:
        with untaped():
            if self._http is None:
                self._http = aiohttp.ClientSession(
                    connector=aiohttp.TCPConnector(limit=0),
                    cookie_jar=aiohttp.DummyCookieJar(),
                    timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
                    skip_auto_headers=("Accept", "Content-Type", "User-Agent"),
                    max_field_size=1 << 16,
                )
            try:
                return await self._http.request(
                    sent.method,
                    URL(url, encoded=True),
                    headers=sent.headers,
                    data=sent.body or None,
                    allow_redirects=False,
                    proxy=_outer_proxy(url),
                )
            except (aiohttp.ClientError, OSError, ValueError) as error:
                raise _Broken(f"cannot be reached: {_cause(error)}") from None

    async def _chunks(self, response: aiohttp.ClientResponse, limited: bool) -> AsyncIterator[bytes]:
        size = 0
        try:
            async for chunk in response.content.iter_any():
                size += len(chunk)
                if limited and size > self._limit:
                    raise _Broken(f"sent a reply over the limit of {self._limit >> 20} MB: see --max-body")
                yield chunk
        except (aiohttp.ClientError, OSError) as error:
            raise _Broken(f"broke off its reply: {_cause(error)}") from None


def _head(response: aiohttp.ClientResponse) -> Head:
    head = Head(response.status, list(response.headers.items()), response.reason or "")
    encoding = response.headers.get("content-encoding", "").lower()
    return http.unencoded(head) if encoding in DECOMPRESSED else head


def _outer_proxy(url: str) -> str | None:
    """HTTPS_PROXY and its kin. aiohttp's own `trust_env` would also send the logins in ~/.netrc."""
    target = URL(url)
    if is_local(url) or urllib.request.proxy_bypass(target.host or ""):
        return None
    return urllib.request.getproxies().get(target.scheme)


def _cause(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientResponseError):
        return error.message  # Its text has the whole URL, of the request or of HTTPS_PROXY with its login.
    if isinstance(error, aiohttp.InvalidURL):
        return "its URL, or that of HTTPS_PROXY, is not valid"
    return str(error) or type(error).__name__
