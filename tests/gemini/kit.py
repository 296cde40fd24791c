"""A google-genai client that talks to a loopback server, in each of the ways in which it can."""

import asyncio
import ssl

import pytest

genai = pytest.importorskip("google.genai")
types = genai.types

KEY = "made-up-key-for-the-gemini-tests"
MODEL = "gemini-test"
WAYS = ("sync", "httpx", "aiohttp")
# Nothing here speaks TLS, and each client would take a tenth of a second to read certificates.
_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
NO_CERTIFICATES = {"client_args": {"verify": _TLS}, "async_client_args": {"verify": _TLS, "ssl": _TLS}}


def client(root, way="sync", **options):
    """An async client uses aiohttp where that is installed, unless it is given an httpx client."""
    httpx = pytest.importorskip("httpx")
    own = httpx.AsyncClient(verify=_TLS) if way == "httpx" else None
    http_options = types.HttpOptions(base_url=root, httpx_async_client=own, **NO_CERTIFICATES)
    return genai.Client(http_options=http_options, **(options or {"api_key": KEY}))


def ask(
    root, contents="Hello", way="sync", *, stream=False, model=MODEL, seen=None, client_options=None, **config
):
    """Returns the reply's chunks, or the reply alone in a list. Each is added to `seen` as it arrives."""
    seen = [] if seen is None else seen
    arguments = {"model": model, "contents": contents, "config": config or None}

    async def awaited(made):
        try:
            if stream:
                async for chunk in await made.aio.models.generate_content_stream(**arguments):
                    seen.append(chunk)
            else:
                seen.append(await made.aio.models.generate_content(**arguments))
        finally:
            await made.aio.aclose()

    with client(root, way, **(client_options or {})) as made:
        if way != "sync":
            asyncio.run(awaited(made))
        elif stream:
            for chunk in made.models.generate_content_stream(**arguments):
                seen.append(chunk)
        else:
            seen.append(made.models.generate_content(**arguments))
    return seen


def dumped(replies):
    """Replies without their HTTP headers, such as the date."""
    return [reply.model_dump(exclude={"sdk_http_response"}, exclude_none=True) for reply in replies]


def text_of(replies):
    return "".join(part.text or "" for reply in replies for part in reply.parts or ())
