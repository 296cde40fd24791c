"""Plain HTTP, JSON-RPC and MCP. The site is each client's proxy, so the URLs are the same in every run."""

import gzip
import json

import aiohttp
import httpx
import requests

from tests.compat.world import outcome
from tests.support.server import Dropped

SHOP = "http://shop.test"
EVENTS = ': hello\n\nevent: tick\nid: 1\ndata: {"n": 1}\n\nretry: 50\ndata: two\ndata: lines\n\n'


def _seen(reply):
    return [reply.status_code, dict(reply.headers), reply.content]


def run_httpx_bodies(world):
    site = world.site
    site.send('{\n  "city": "Z\\u00fcrich",\n  "price": 1.0\n}\n')
    site.send('{"compact":[1,2]}', 201, set_cookie="session=abcdef0123456789; Path=/")
    site.send("", 302, "text/plain", location=f"{SHOP}/moved")
    site.send(gzip.compress(b"Unpacked."), content_type="text/plain", content_encoding="gzip")
    site.send(b"\x89PNG\x00\xff", 404, "image/png")
    site.send(EVENTS, content_type="text/event-stream")
    with httpx.Client(base_url=SHOP, proxy=site.root, follow_redirects=True) as client:
        seen = [
            _seen(client.get("/orders", params={"b": 2, "a": 1})),
            _seen(client.post("/orders", json={"item": "pen"})),
            _seen(client.post("/form", data={"name": "Ann"})),
            _seen(client.post("/upload", files={"file": ("a.txt", b"text")})),
        ]
        with client.stream("GET", "/events") as reply:
            return [*seen, list(reply.iter_lines())]


async def run_httpx_async(world):
    world.site.send({"ok": True})
    world.site.send("one\ntwo\n", content_type="application/x-ndjson")
    async with httpx.AsyncClient(base_url=SHOP, proxy=world.site.root) as client:
        first = await client.post("/orders", content=b"\x00\x01")
        async with client.stream("GET", "/lines") as reply:
            return [_seen(first), [line async for line in reply.aiter_lines()]]


def run_requests_session(world):
    world.site.send({"ok": True}, x_page="2")
    world.site.send(EVENTS, content_type="text/event-stream")
    proxies = {"http": world.site.root}
    with requests.Session() as session:
        first = session.post(f"{SHOP}/orders", json={"item": "pen"}, proxies=proxies)
        second = session.get(f"{SHOP}/events", stream=True, proxies=proxies)
        return [_seen(first), first.reason, list(second.iter_lines())]


async def run_aiohttp_session(world):
    world.site.send({"ok": True}, x_page="2")
    world.site.send(EVENTS, content_type="text/event-stream")
    async with aiohttp.ClientSession(proxy=world.site.root) as session:
        async with session.post(f"{SHOP}/orders", json={"item": "pen"}) as first:
            seen = [first.status, first.headers["x-page"], await first.json()]
        async with session.get(f"{SHOP}/events") as second:
            return [*seen, [line async for line in second.content]]


def run_range_request(world):
    world.site.send("0123", 206, "text/plain", content_range="bytes 0-3/8")
    world.site.send("4567", 206, "text/plain", content_range="bytes 4-7/8")
    with httpx.Client(base_url=SHOP, proxy=world.site.root) as client:
        return [_seen(client.get("/file", headers={"Range": f"bytes={part}"})) for part in ("0-3", "4-7")]


def run_redacted_secret(world):
    world.site.send({"access_token": "made-up-token-0123456789", "expires_in": 60})
    world.site.send({"name": "Ann"})
    with httpx.Client(base_url=SHOP, proxy=world.site.root) as client:
        token = client.post("/login", json={"user": "ann", "password": "made-up-password"}).json()
        headers = {"Authorization": f"Bearer {token['access_token']}"}
        return [token, client.get("/me", params={"api_key": "made-up-query-key"}, headers=headers).json()]


def run_broken_connection(world):
    world.provider.replies(Dropped())
    with httpx.Client(base_url=SHOP, proxy=world.provider.root) as client:
        return outcome(client.post, "/v1/completions", json={"prompt": "Go."})


def _messages(reply):
    return [json.loads(line.removeprefix("data: ")) for line in reply.text.splitlines() if "{" in line]


def run_json_rpc(world):
    def call(number, method, **params):
        return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}

    def answer(number, **outcome):
        return {"jsonrpc": "2.0", "id": number, **outcome}

    text = {"content": [{"type": "text", "text": "3"}], "isError": False}
    progress = '{"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progress": 1}}'
    site = world.site
    site.send(answer(1, result={"tools": [{"name": "add", "inputSchema": {"type": "object"}}]}))
    site.send(answer(2, result=text))
    site.send(answer(3, result={**text, "structuredContent": {"result": 3}}))
    site.send(answer(4, result={**text, "isError": True}))
    site.send(answer(5, error={"code": -32601, "message": "No such method."}))
    site.send([answer(6, result=1), answer(7, error={"code": 1, "message": "No."})])
    site.send(
        f'data: {progress}\n\ndata: {{"jsonrpc": "2.0", "id": 8, "result": {{}}}}\n\n',
        content_type="text/event-stream",
    )
    site.send("", 202)
    asked = [
        call(1, "tools/list"),
        *(call(number, "tools/call", name="add", arguments={"a": number}) for number in (2, 3, 4)),
        call(5, "missing"),
        [call(6, "first"), call(7, "second")],
        call(8, "slow"),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
    ]
    with httpx.Client(base_url=SHOP, proxy=site.root) as client:
        replies = [client.post("/mcp", json=message) for message in asked]
    return [[reply.status_code, _messages(reply)] for reply in replies]


def run_json_spellings(world):
    texts = [
        '{"a": [1, "ü"]}',
        '{\n\t"a": 1\n}',
        '{"a":"\\u003cb\\u003e \\u0026 c\\/d"}',
        '{"irregular" :1}',
    ]
    for text in texts:
        world.site.send(text)
    with httpx.Client(base_url=SHOP, proxy=world.site.root) as client:
        return [client.get(f"/{number}").text for number in range(len(texts))]
