"""Each HTTP client behind one async face, so that a test runs against them all."""

import contextlib
import json
import ssl
from dataclasses import dataclass

import aiohttp
import httpx
import httpx2
import requests

_CONTEXT = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Loading the system's certificates is slow.


@dataclass
class Got:
    status: int
    headers: object
    content: bytes
    history: list

    @property
    def json(self):
        return json.loads(self.content)


class Httpx:
    timeout_error, connect_error, broken_error = "ReadTimeout", "ConnectError", "RemoteProtocolError"

    def __init__(self, library):
        self.library = library
        self.client = library.Client(verify=_CONTEXT, follow_redirects=True, trust_env=False)

    def cookies(self):
        return dict(self.client.cookies)

    async def fetch(self, method, url, **given):
        return self._got(self.client.request(method, url, **given))

    def _got(self, response):
        return Got(
            response.status_code,
            response.headers,
            response.content,
            [r.status_code for r in response.history],
        )

    def pieces(self, *pieces):
        return iter(pieces)

    @contextlib.asynccontextmanager
    async def stream(self, method, url, **given):
        with self.client.stream(method, url, **given) as response:
            yield _awaited(response.iter_bytes())

    async def close(self):
        self.client.close()


class AsyncHttpx(Httpx):
    def __init__(self, library):
        self.library = library
        self.client = library.AsyncClient(verify=_CONTEXT, follow_redirects=True, trust_env=False)

    async def fetch(self, method, url, **given):
        return self._got(await self.client.request(method, url, **given))

    def pieces(self, *pieces):
        return _awaited(pieces)

    @contextlib.asynccontextmanager
    async def stream(self, method, url, **given):
        async with self.client.stream(method, url, **given) as response:
            yield response.aiter_bytes()

    async def close(self):
        await self.client.aclose()


class Requests(Httpx):
    library = requests.exceptions
    connect_error, broken_error = "ConnectionError", "ChunkedEncodingError"

    def __init__(self):
        self.client = requests.Session()
        self.client.trust_env = False

    async def fetch(self, method, url, content=None, data=None, **given):
        return self._got(self.client.request(method, url, data=content or data, **given))

    @contextlib.asynccontextmanager
    async def stream(self, method, url, **given):
        with self.client.request(method, url, stream=True, **given) as response:
            yield _awaited(response.iter_content(None))


class Aiohttp(AsyncHttpx):
    library = aiohttp
    timeout_error, connect_error, broken_error = (
        "SocketTimeoutError",
        "ClientConnectorError",
        "ClientPayloadError",
    )

    def __init__(self):
        self.client = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))

    def cookies(self):
        return {cookie.key: cookie.value for cookie in self.client.cookie_jar}

    async def fetch(self, method, url, content=None, data=None, files=None, timeout=None, **given):
        if files:
            data = aiohttp.FormData(data or {})
            for name, (filename, body, content_type) in files.items():
                data.add_field(name, body, filename=filename, content_type=content_type)
        limit = aiohttp.ClientTimeout(sock_read=timeout)
        async with self.client.request(method, url, data=content or data, timeout=limit, **given) as response:
            return Got(
                response.status, response.headers, await response.read(), [r.status for r in response.history]
            )

    @contextlib.asynccontextmanager
    async def stream(self, method, url, **given):
        async with self.client.request(method, url, **given) as response:
            yield response.content.iter_any()

    async def close(self):
        await self.client.close()


async def _awaited(items):
    for item in items:
        yield item


CLIENTS = {
    "httpx": lambda: Httpx(httpx),
    "httpx-async": lambda: AsyncHttpx(httpx),
    "httpx2": lambda: Httpx(httpx2),
    "httpx2-async": lambda: AsyncHttpx(httpx2),
    "requests": Requests,
    "aiohttp": Aiohttp,
}
