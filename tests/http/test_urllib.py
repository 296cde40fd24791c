"""Requests through urllib3 and `urllib.request`."""

import gzip
import http.client
import io
import socket
import threading
import urllib.error
import urllib.request

import httpx
import pytest
import requests
import urllib3
from urllib3.util import Retry

import agenttape
from agenttape import Fault, MismatchError, NetworkBlockedError, use_cassette
from tests.http.site import DROP, JSON, SSE, Chunks


def urlopen(method, url, body=None, headers=None, timeout=30):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return opener.open(urllib.request.Request(url, body, headers or {}, method=method), timeout=timeout)


def unloaded(method, url, body=None, headers=None, timeout=30):
    options = {"timeout": timeout, "retries": Retry(total=None, connect=0, read=0, redirect=3)}
    return urllib3.PoolManager().request(method, url, body, headers=headers, preload_content=False, **options)


def preloaded(method, url, body=None, headers=None, timeout=30):
    options = {"timeout": timeout, "retries": Retry(total=None, connect=0, read=0, redirect=3)}
    response = urllib3.PoolManager().request(method, url, body, headers=headers, **options)
    response.read = io.BytesIO(response.data).read
    return response


each_client = pytest.mark.parametrize("send", [urlopen, unloaded, preloaded])
each_streaming_client = pytest.mark.parametrize("send", [urlopen, unloaded])


@pytest.fixture
def twice(site, path):
    """Runs a program with no tape, records it, and replays it offline. All three must give the same."""

    def run(program, **arguments):
        untaped = program()
        with use_cassette(path, mode="record", gaps="error", **arguments):
            assert program() == untaped
        connections = len(site.connections), site.hits
        with use_cassette(path, gaps="error", **arguments):
            assert program() == untaped
        assert (len(site.connections), site.hits) == connections
        return untaped

    return run


def events(path):
    return agenttape.load(path).events


@each_client
def test_replies_come_back_as_they_were(send, site, twice, path):
    bodies = [b'{"n":  1}', bytes(range(256)) * 400, b""]
    urls = [site.on(f"/{number}", body, headers=JSON) for number, body in enumerate(bodies)]
    moved = site.on("/old", status=302, headers=[("Location", "/0")])

    def program():
        replies = [send("GET", url) for url in [*urls, moved]] + [send("HEAD", urls[0])]
        return [(each.status, each.reason, each.headers["content-length"], each.read()) for each in replies]

    assert [reply[3] for reply in twice(program)] == [*bodies, bodies[0], b""]
    assert [event.response["status"] for event in events(path)] == [200, 200, 200, 302, 200, 200]
    assert not any(event.abandoned for event in events(path))


@each_client
def test_bodies_are_sent_as_they_were_and_compared(send, site, twice, path):
    url = site.on("/in", lambda seen: [seen.body.decode(), seen.headers.get("transfer-encoding")])
    text = {"Content-Type": "text/plain"}

    def program(word=b"file"):
        return [
            send("PUT", url, io.BytesIO(word), text).read(),
            send("PUT", url, io.BytesIO(b"sized"), {**text, "Content-Length": "5"}).read(),
            send("PUT", url, iter([b"one ", b"two"]), text).read(),
            send("POST", url, b'{"a": 1}', JSON).read(),
        ]

    assert twice(program)[:2] == [b'["file", "chunked"]', b'["sized", null]']
    stored = [event.request.get("body") or event.request["json"] for event in events(path)]
    assert stored == ["file", "sized", "one two", {"a": 1}]
    with pytest.raises(MismatchError), use_cassette(path):
        program(b"another")


@each_client
def test_a_compressed_body_is_stored_as_text_and_reaches_the_program_as_it_did(send, site, twice, path):
    url = site.on("/z", gzip.compress(b'{"story": "long"}'), headers={**JSON, "Content-Encoding": "gzip"})

    def program():
        body = send("GET", url).read()
        return gzip.decompress(body) if send is urlopen else body

    assert twice(program) == b'{"story": "long"}'
    assert events(path)[0].response["json"] == {"story": "long"}


@each_client
def test_network_errors_come_back_as_they_were(send, site, twice):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        urls = [
            f"http://127.0.0.1:{closed.getsockname()[1]}/",
            site.on("/slow", lambda seen: site.stopped.wait() and DROP),
            site.on("/dropped", DROP),
            site.on("/cut", Chunks([b"half", DROP])),
        ]

        def program():
            errors = []
            for url in urls:
                with pytest.raises(
                    (OSError, http.client.HTTPException, urllib3.exceptions.HTTPError)
                ) as caught:
                    send("GET", url, timeout=0.05 if "slow" in url else 30).read()
                error = caught.value
                errors.append((type(error), type(getattr(error, "reason", None)), "cut" in url or str(error)))
            return errors

        twice(program)


def test_urllib_raises_its_error_for_a_status(site, twice):
    url = site.on("/teapot", "no\ncoffee", status=418, headers=[("X-Tag", "a"), ("X-Tag", "b")])

    def program():
        with pytest.raises(urllib.error.HTTPError) as caught:
            urlopen("GET", url)
        error = caught.value
        return str(error), error.url, error.headers.get_all("x-tag"), list(error)

    assert twice(program)[2:] == (["a", "b"], [b"no\n", b"coffee"])


def test_urllib_keeps_cookies_and_downloads_files(site, twice, tmp_path):
    url = site.on("/file", "content", headers={"Set-Cookie": "lang=en"})
    (tmp_path / "local").write_text("local")

    def program():
        cookies = urllib.request.HTTPCookieProcessor()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
        with opener.open(url) as reply, opener.open((tmp_path / "local").as_uri()) as local:
            buffer = bytearray(4)
            reply.readinto(buffer)
            seen = isinstance(reply, http.client.HTTPResponse), reply.geturl(), buffer, reply.read()
            return seen, [cookie.name for cookie in cookies.cookiejar], local.read()

    assert twice(program) == ((True, url, b"cont", b"ent"), ["lang"], b"local")


@each_streaming_client
def test_a_stream_passes_as_it_arrives_and_may_be_left(send, site, twice, path):
    url = site.on("/feed", Chunks([b"data: 1\n\n", threading.Event()]), headers=SSE)

    def program():
        reply = send("GET", url)
        line = next(iter(reply))
        reply.close()
        return line

    assert twice(program) == b"data: 1\n"
    assert (events(path)[0].abandoned, events(path)[0].response["events"]) == ("closed", [{"data": "1"}])
    with pytest.raises(MismatchError), use_cassette(path):
        send("GET", url).read()


def test_each_try_under_a_retry_is_an_event(site, twice, path):
    url = site.on("/flaky", lambda seen: seen.body, status=lambda seen: 200 if site.hits % 3 == 0 else 503)
    retries = Retry(3, status_forcelist=[503], allowed_methods=None)

    def program():
        reply = urllib3.PoolManager().request("PUT", url, io.BytesIO(b"again"), retries=retries)
        return reply.data, [each.status for each in reply.retries.history]

    assert twice(program) == (b"again", [503, 503])
    assert [(event.request["body"], event.response["status"]) for event in events(path)] == [
        ("again", status) for status in (503, 503, 200)
    ]
    faults = [Fault("http", "disconnect")]
    with use_cassette(path, faults=faults):
        assert program() == (b"again", [None, 503, 503])


@pytest.mark.parametrize("preload", [True, False])
def test_a_pool_gets_its_connection_back(site, twice, preload):
    whole, chunked = site.on("/whole", "ok"), site.on("/chunked", Chunks([b"o", b"k"]))

    def program():
        before, pools = len(site.connections), urllib3.PoolManager(maxsize=1, block=True)
        for url, size in [(whole, None), (whole, 2), (chunked, None), (whole, None)]:
            reply = pools.request("GET", url, preload_content=preload, pool_timeout=0.01)
            assert (reply.data if preload else reply.read(size)) == b"ok"
        assert len(site.connections) - before <= 1

    twice(program)


def test_chunks_are_read_one_by_one(site, twice):
    url = site.on("/chunked", Chunks([b"one", b"two"]))
    assert twice(lambda: list(unloaded("GET", url).read_chunked())) == [b"one", b"two"]


def test_no_way_through_a_proxy_is_opened_in_replay(site, path):
    path.write_text("""agenttape: 2
events:
  - {kind: http, name: GET shop.invalid, request: {method: GET, url: "https://shop.invalid/a"}, response: {body: ok}}
""")
    with use_cassette(path):
        assert urllib3.ProxyManager(site.url).request("GET", "https://shop.invalid/a").data == b"ok"
    assert not site.connections
    site.on(site.url, "ok")  # A proxy is asked for the whole URL.
    with use_cassette(path, mode="record"):
        pools = urllib3.ProxyManager(site.url)
        assert pools.request("GET", site.url).data == b"ok"
        with pytest.raises(urllib3.exceptions.ProxyError, match="Tunnel connection failed: 501"):
            pools.request("GET", "https://shop.invalid/a", retries=False)


@each_client
def test_the_other_clients_replay_its_cassette_and_it_theirs(send, site, path):
    url, slow = site.on("/in", {"n": 1}), site.on("/slow", lambda seen: site.stopped.wait() and DROP)
    timeouts = (TimeoutError, urllib3.exceptions.MaxRetryError)

    def own():
        assert send("POST", f"{url}?b=2&a=1", b'{"q": 1}', JSON).read() == b'{"n": 1}'
        with pytest.raises(timeouts, match=r"(?i)timed out|timeout|^$"):
            send("GET", slow, timeout=0.05)

    def through(library):
        assert library.post(f"{url}?a=1&b=2", json={"q": 1}).json() == {"n": 1}
        with pytest.raises(library.ReadTimeout):
            library.get(slow, timeout=0.05)

    with use_cassette(path, mode="record"):
        own()
    for library in (httpx, requests):
        with use_cassette(path):
            through(library)
    with use_cassette(path, mode="record") as tape:
        through(requests)
    assert len(tape.events) == 2
    with use_cassette(path):
        own()


def test_faults_arrive_as_urllibs_own_errors(site, path):
    url = site.on("/in", "ok")
    with use_cassette(path, mode="record"):
        urlopen("GET", url).read()
    faults = [Fault("http", name, nth=n) for n, name in enumerate(["rate_limit", "timeout", "disconnect"], 1)]
    with use_cassette(path, faults=faults):
        for error in (urllib.error.HTTPError, TimeoutError, urllib.error.URLError):
            with pytest.raises(error):
                urlopen("GET", url)
        assert urlopen("GET", url).read() == b"ok"


@each_client
def test_a_models_call_is_an_llm_event(send, provider, path):
    provider.respond(lambda request: "Hello.")
    body = b'{"model": "m", "messages": [{"role": "user", "content": "Hi"}]}'
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode) as tape:
            assert b"Hello." in send("POST", f"{provider.root}/v1/chat/completions", body, JSON).read()
        assert [event.kind for event in tape.events] == ["llm"]
    assert provider.hits == 1


@each_client
def test_a_format_1_cassette_never_held_these_requests(send, site, path):
    url = site.on("/in", "ok")
    path.write_text("agenttape: 1\nevents: []\n")
    with use_cassette(path, allow_hosts=[site.host]):
        assert send("GET", url).read() == b"ok"
    with pytest.raises(NetworkBlockedError), use_cassette(path):
        send("GET", url)
    assert site.hits == 1


def test_an_upload_of_traces_is_named_when_it_is_recorded_and_when_it_misses(site, path):
    url = site.on("/api/17/envelope/", "")
    with pytest.warns(agenttape.TapeWarning, match="upload of traces"), use_cassette(path, mode="record"):
        urllib3.request("POST", url, body=b"sent at noon")
    with pytest.raises(agenttape.MismatchError, match="Switch that library off"), use_cassette(path):
        urllib3.request("POST", url, body=b"sent at one")
    path.unlink()
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, allow_hosts=["localhost"], gaps="error") as tape:
            urllib3.request("POST", url, body=mode)
        assert tape.events == []
    assert site.hits == 3
