"""Plain requests through each client."""

import gzip
import io
import socket
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import brotli
import httpx
import httpx2
import pytest
import requests
import zstandard

import agenttape
from agenttape import Fault, MismatchError, use_cassette
from agenttape.cassette.values import decode
from tests.http.clients import CLIENTS
from tests.http.site import DROP, JSON, Chunks
from tests.support.process import run_python

BINARY = bytes(range(256)) * 200
BODIES = {
    "json": (b'{"name": "Zo\\u00eb", "n": [1, 2.5]}', "application/json"),
    "odd-json": (b'{ "price":1.10,  "a":1, "a":2}', "application/json"),
    "text": ("first\r\n\tsecond é\n".encode(), "text/plain; charset=utf-8"),
    "latin": ("café".encode("latin-1"), "text/plain; charset=latin-1"),
    "binary": (BINARY, "image/png"),
    "empty": (b"", "application/json"),
}


async def test_bodies_come_back_byte_for_byte(client, site, twice, path):
    urls = [
        site.on(f"/{name}", body, headers={"Content-Type": kind}) for name, (body, kind) in BODIES.items()
    ]

    async def program():
        got = [await client.fetch("GET", url) for url in urls]
        return [(each.content, each.headers["content-type"], each.headers["content-length"]) for each in got]

    live, replayed = await twice(program)
    assert replayed == live == [(body, kind, str(len(body))) for body, kind in BODIES.values()]
    first = agenttape.load(path).events[0]
    assert (first.kind, first.name, first.response["json"]) == (
        "http",
        "GET 127.0.0.1",
        {"name": "Zoë", "n": [1, 2.5]},
    )
    assert path.stat().st_size < 4000


async def test_requests_are_stored_alike_by_every_client(client, site, twice, path):
    url = site.on("/in", "ok")

    async def program():
        await client.fetch("GET", url, params={"q": "a b/é", "page": "2"}, headers={"X-Trace": "abc"})
        await client.fetch("POST", url, json={"b": 1, "a": [True]})
        await client.fetch("POST", url, data={"city": "São Paulo"})
        await client.fetch(
            "POST", url, data={"note": "hi"}, files={"doc": ("a.bin", io.BytesIO(b"\0\1"), "x/y")}
        )
        await client.fetch("PUT", url, content=client.pieces(b"one ", b"two"))
        await client.fetch("PUT", url, content=b"\xff\xfe")

    await twice(program)
    assert [decode(dict(event.request)) for event in agenttape.load(path).events] == [
        {"method": "GET", "url": f"{url}?page=2&q=a+b/%C3%A9"},
        {"method": "POST", "url": url, "json": {"b": 1, "a": [True]}},
        {"method": "POST", "url": url, "form": {"city": "São Paulo"}},
        {
            "method": "POST",
            "url": url,
            "multipart": {"note": "hi", "doc": {"filename": "a.bin", "content_type": "x/y", "body": b"\0\1"}},
        },
        {"method": "PUT", "url": url, "body": "one two"},
        {"method": "PUT", "url": url, "body": b"\xff\xfe"},
    ]
    assert b"\0\1" in site.seen[3].body
    assert site.seen[4].body == b"one two"


@pytest.mark.parametrize(
    ("method", "query", "body"),
    [("PUT", "a=1&b=2", {"n": 1}), ("POST", "a=1&b=3", {"n": 1}), ("POST", "a=1&b=2", {"n": 2})],
)
async def test_a_changed_request_misses_on_a_connection_that_was_already_open(
    client, site, path, method, query, body
):
    url = site.on("/in", "ok")
    with use_cassette(path, mode="record"):
        await client.fetch("POST", f"{url}?a=1&b=2", json={"n": 1})
    with use_cassette(path):
        assert (await client.fetch("POST", f"{url}?b=2&a=1", json={"n": 1})).content == b"ok"
    with pytest.raises(MismatchError), use_cassette(path):
        await client.fetch(method, f"{url}?{query}", json=body)
    assert site.hits == 1


async def test_recording_keeps_the_connection_alive(client, site, path):
    urls = [site.on("/whole", "ok"), site.on("/chunked", Chunks([b"o", b"k"]))]
    with use_cassette(path, mode="record"):
        for url in urls * 2:
            await client.fetch("GET", url)
    assert len(site.connections) == 1


async def test_compressed_bodies_are_stored_decoded(client, site, twice, path):
    text = b'{"story":"' + b"long " * 50 + b'"}'
    packed = {"gzip": gzip.compress(text), "deflate": zlib.compress(text), "br": brotli.compress(text)}
    if client.library is httpx:
        packed["zstd"] = zstandard.compress(text)
    urls = [
        site.on(f"/{name}", body, headers={**JSON, "Content-Encoding": name}) for name, body in packed.items()
    ]

    async def program():
        return [await client.fetch("GET", url) for url in urls]

    live, replayed = await twice(program)
    assert {each.content for each in live + replayed} == {text}
    assert not any("content-encoding" in each.headers for each in replayed)
    assert all(event.response["json"]["story"] for event in agenttape.load(path).events)


def test_brotli_replays_without_its_decoder(site, path):
    url = site.on("/br", brotli.compress(b"unpacked"), headers={"Content-Encoding": "br"})
    with use_cassette(path, mode="record"):
        requests.get(url)
    source = f"""
import sys, agenttape
sys.modules.update(brotli=None, brotlicffi=None)
with agenttape.use_cassette({str(path)!r}):
    import requests
    print(requests.get({url!r}).text)
"""
    assert (run_python("-c", source).stdout, site.hits) == ("unpacked\n", 1)


async def test_redirects_and_cookies(client, site, twice, path):
    cookies = [
        ("SeT-CooKie", "session=f00dfacecafe1234; Path=/; Expires=Wed, 01 Jan 2098 00:00:00 GMT"),
        ("Set-Cookie", "lang=en; Path=/"),
    ]
    site.on("/home", lambda seen: {"you": seen.headers.get("cookie")})
    login = site.on("/login", status=303, headers=[("Location", "/home?access_token=tok-12345678"), *cookies])

    async def program():
        got = await client.fetch("POST", login, data={"user": "ann", "password": "hunter2"})
        return got.history, got.status, client.cookies()

    live, replayed = await twice(program)
    assert live == ([303], 200, {"session": "f00dfacecafe1234", "lang": "en"})
    assert replayed[:2] == live[:2]
    assert replayed[2].keys() == live[2].keys()
    assert replayed[2]["session"].startswith("<redacted:")
    assert not [word for word in ("f00dface", "hunter2", "tok-1234", "2098") if word in path.read_text()]


async def test_statuses_and_heads(client, site, twice):
    site.on("/page", "twelve bytes")
    site.on("/teapot", "no", status=418, headers=[("X-Tag", "a"), ("X-Tag", "b")])

    async def program():
        head, teapot = (
            await client.fetch("HEAD", f"{site.url}/page"),
            await client.fetch("GET", f"{site.url}/teapot"),
        )
        return head.content, head.headers["content-length"], teapot.status, teapot.headers["x-tag"]

    live, replayed = await twice(program)
    assert replayed == live
    assert live[:3] == (b"", "12", 418)


async def test_recording_again_changes_no_header(client, site, path):
    responses = []
    for number in "12":
        url = site.on("/", "ok", headers={"CF-Ray": number, "Age": number, "X-Runtime": number})
        with use_cassette(path, mode="record") as tape:
            await client.fetch("GET", url)
        responses.append(tape.events[0].response)
    assert responses[0] == responses[1]
    assert list(responses[0]["headers"]) == ["server"]


async def test_network_errors_come_back_as_they_were(client, site, twice):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cases = {
            f"http://127.0.0.1:{closed.getsockname()[1]}/": client.connect_error,
            site.on("/slow", lambda seen: site.stopped.wait() and DROP): client.timeout_error,
            site.on("/cut", Chunks([b"half", DROP])): client.broken_error,
        }

        async def program():
            errors = []
            for url, name in cases.items():
                with pytest.raises(getattr(client.library, name)) as caught:
                    await client.fetch("GET", url, timeout=0.05 if "slow" in url else 30)
                request = getattr(caught.value, "request", None)
                errors.append(
                    (type(caught.value), str(caught.value), request and (request.method, str(request.url)))
                )
            return errors

        live, replayed = await twice(program)
    assert replayed == live


async def test_a_cassette_replays_through_any_other_client(client, site, path):
    url, slow = site.on("/in", {"n": 1}), site.on("/slow", lambda seen: site.stopped.wait() and DROP)
    with use_cassette(path, mode="record"):
        await client.fetch("POST", url, params={"q": "a b+c"}, data={"x": "1 2"})
        with pytest.raises(getattr(client.library, client.timeout_error)):
            await client.fetch("GET", slow, timeout=0.05)
    hits = site.hits
    for make in CLIENTS.values():
        other = make()
        with use_cassette(path):
            assert (await other.fetch("POST", url, params={"q": "a b+c"}, data={"x": "1 2"})).json == {"n": 1}
            with pytest.raises(getattr(other.library, other.timeout_error)):
                await other.fetch("GET", slow)
        await other.close()
    assert site.hits == hits


async def test_injected_faults(client, site, path):
    url = site.on("/in", {"items": [1, 2, 3]})
    with use_cassette(path, mode="record"):
        await client.fetch("GET", url)
    lost = "ClientConnectionError" if "Client" in client.connect_error else client.connect_error
    faults = [Fault("http", name, nth=n) for n, name in enumerate(["rate_limit", "timeout", "disconnect"], 1)]
    with use_cassette(path, faults=faults):
        limited = await client.fetch("GET", url)
        assert (limited.status, limited.headers["retry-after"]) == (429, "1")
        for name in (client.timeout_error, lost):
            with pytest.raises(getattr(client.library, name)):
                await client.fetch("GET", url)
        assert (await client.fetch("GET", url)).json == {"items": [1, 2, 3]}
    assert site.hits == 1
    for mode in ("replay", "record"):
        with use_cassette(path, mode=mode, faults=[Fault("http", "truncate")]):
            assert (await client.fetch("GET", url)).content == b'{"items": '
    assert agenttape.load(path).events[0].response["json"] == {"items": [1, 2, 3]}


async def test_a_typed_cassette(client, site, path):
    path.write_text(f"""agenttape: 1
events:
  - kind: http
    name: GET 127.0.0.1
    request: {{method: GET, url: "{site.url}/a"}}
    response: {{json: {{ok: true}}, headers: {{X-Count: 3, X-Note: "a\\r\\nb: c"}}}}
""")
    with use_cassette(path):
        got = await client.fetch("GET", f"{site.url}/a")
    assert (got.status, got.json, got.headers["content-type"]) == (200, {"ok": True}, "application/json")
    assert (got.headers["x-count"], got.headers["x-note"], site.hits) == ("3", "a b: c", 0)


async def test_allowed_hosts_are_reached_and_not_recorded(client, site, path):
    url = site.on("/in", "ok")
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, allow_hosts=[site.host]) as tape:
            assert (await client.fetch("GET", url)).content == b"ok"
        assert not tape.events
    assert site.hits == 2


def test_an_upload_inside_a_tool_is_left_to_stream(site, path):
    url, connected = site.on("/in", "ok"), []

    def pieces():
        connected.append(site.asked.acquire(timeout=10))
        yield b"data"

    @agenttape.tool
    def upload():
        return httpx.post(url, content=pieces()).text + requests.post(url, data=pieces()).text

    with use_cassette(path, mode="record") as tape:
        assert upload() == "okok"
    assert [event.kind for event in tape.events] == ["tool"]
    assert connected == [True, True]


@pytest.mark.parametrize("library", [httpx, httpx2])
async def test_transports_that_stay_in_the_process_pass_through(library, path):
    async def asgi(scope, receive, send):
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": b"asgi"})

    def wsgi(environ, start):
        start("200 OK", [])
        return [b"wsgi"]

    path.write_text("agenttape: 1\nevents: []\n")
    mock = library.MockTransport(lambda request: library.Response(200, text="mock"))
    with use_cassette(path):
        assert library.Client(transport=mock).get("http://app/").text == "mock"
        assert library.Client(transport=library.WSGITransport(wsgi)).get("http://app/").text == "wsgi"
        assert (
            await library.AsyncClient(transport=library.ASGITransport(asgi)).get("http://app/")
        ).text == "asgi"


def test_eight_threads_are_all_recorded(site, path):
    url, local = site.on("/echo", lambda seen: seen.body), threading.local()

    def post(number):
        local.session = getattr(local, "session", None) or requests.Session()
        return local.session.post(url, data=f"prompt {number}").text

    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode), ThreadPoolExecutor(8) as pool:
            assert list(pool.map(post, range(50))) == [f"prompt {number}" for number in range(50)]
    assert site.hits == len(agenttape.load(path).events) == 50


def test_the_raw_file_of_requests(site, path):
    url = site.on("/file", BINARY)
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode):
            raw = requests.get(url, stream=True).raw
            assert raw.read(10) + raw.read() == BINARY
    assert agenttape.load(path).events[0].abandoned is None


async def test_nothing_is_hooked_after_the_tape(client, site, path):
    url = site.on("/in", "ok")
    before = (httpx.HTTPTransport.handle_request, requests.adapters.HTTPAdapter.send)
    with use_cassette(path, mode="record"):
        await client.fetch("GET", url)
    await client.fetch("GET", url)
    assert before == (httpx.HTTPTransport.handle_request, requests.adapters.HTTPAdapter.send)
    assert (site.hits, len(agenttape.load(path).events)) == (2, 1)
