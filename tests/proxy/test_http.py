"""Plain HTTP and JSON-RPC through the proxy, and what it does with bad requests."""

import gzip
import http.client
import signal
import socket

import httpx
import pytest

import agenttape
from tests.proxy.support import Proxy, Site, chat, typed
from tests.support.server import Dropped


@pytest.fixture
def site():
    with Site() as site:
        yield site


def call(id, *params):
    return {"jsonrpc": "2.0", "method": "sum", "params": params} | ({} if id is None else {"id": id})


def browse(base, first_id=1):
    with httpx.Client(base_url=base) as client:
        pages = [
            client.get("/items?b=2&a=%2F"),
            client.put("/items/a%20b", content=b"\x00\xff"),
            client.get("/zipped"),
            client.head("/items"),
            client.post("/rpc", json=call(None, 5)),
        ]
        one = client.post("/rpc", json=call(first_id, 1, 2)).json()
        batch = client.post("/rpc", json=[call(first_id + 1, 3), call(None, 0), call("z", 4, 4)]).json()
    assert (one["id"], one["result"]) == (first_id, 3)
    assert [(each["id"], each["result"]) for each in batch] == [("z", 8), (first_id + 1, 3)]
    return [(page.status_code, page.content) for page in pages]


def test_a_recording_replays_with_no_url_on_another_port_and_in_python(site, path):
    with Proxy(path, "--mode=once", f"--upstream=shop={site.url}/api", stop=signal.SIGINT) as proxy:
        live = browse(f"{proxy.url}/shop")
    assert proxy.status == 0
    assert live[:3] == [
        (200, b"site GET /api/items?b=2&a=%2F "),
        (200, b"site PUT /api/items/a%20b \x00\xff"),
        (200, b"squeezed"),
    ]
    assert site.seen[0][1]["host"] == site.url.removeprefix("http://")
    assert [event.kind for event in agenttape.load(path).events] == ["http"] * 4 + ["rpc"] * 3

    with Site() as moved:
        for upstream in ("shop", f"shop={moved.url}/api"):
            with Proxy(path, "--mode=once", "--upstream", upstream) as proxy:
                assert browse(f"{proxy.url}/shop", first_id=50) == live
            assert proxy.status == 0
    with agenttape.use_cassette(path):
        assert browse(f"{site.url}/api") == live
    assert (len(site.seen), moved.seen) == (7, [])


def test_a_recording_made_in_python_replays_through_the_proxy(site, path):
    with agenttape.use_cassette(path, mode="record"):
        live = browse(f"{site.url}/api")
    with Site() as moved:
        for upstream in ("shop", f"shop={moved.url}/api"):
            with Proxy(path, "--upstream", upstream) as proxy:
                assert browse(f"{proxy.url}/shop") == live
            assert proxy.status == 0
    assert (len(site.seen), moved.seen) == (7, [])


def test_upstreams_with_the_same_paths_are_told_apart(site, path):
    with Site("other") as other:
        with Proxy(path, "--mode=record", f"--upstream=a={site.url}", f"--upstream=b={other.url}") as proxy:
            live = [proxy.ask("/a/x").body, proxy.ask("/b/x").body]
    with Proxy(path, "--order=any") as proxy:
        assert [proxy.ask("/b/x").body, proxy.ask("/a/x").body] == live[::-1]
    assert (proxy.status, live) == (0, [b"site GET /x ", b"other GET /x "])


def test_an_upstream_that_could_be_either_of_two_is_not_guessed(path):
    events = [
        {
            "kind": "http",
            "name": f"GET {host}",
            "request": {"method": "GET", "url": f"https://{host}/x"},
            "response": {},
        }
        for host in ("one.example", "two.example")
    ]
    with Proxy(typed(path, *events), "--upstream=shop") as proxy:
        assert b"--upstream shop=https://one.example" in proxy.ask("/shop/x").body
    assert proxy.status == 1


def test_bad_requests_are_refused_and_nothing_recorded_is_lost(site, path):
    flags = "--mode=record", f"--upstream=shop={site.url}/api", "--max-body=1", "--redact=/card-\\d+/"
    json_type = {"content-type": "application/json"}
    with Proxy(path, *flags) as proxy:
        proxy.ask("/shop/before/card-4242")
        refused = [
            (proxy.ask("/shop/x", headers={"host": f"elsewhere.example:{proxy.port}"}), 403, "host"),
            (proxy.ask("/shop/x", headers={"origin": "https://elsewhere.example"}), 403, "origin"),
            (proxy.ask("/shop/x", headers={"origin": "null"}), 403, "origin"),
            (proxy.ask("/shop/x", headers={"sec-fetch-site": "cross-site"}), 403, "another site"),
            (proxy.ask("/other/x"), 404, "serves /shop"),
            (proxy.ask("/shop/%2e%2e/x"), 400, ".."),
            (
                proxy.ask(f"{site.url}/x", headers={"host": f"localhost:{proxy.port}"}),
                400,
                "not a forward proxy",
            ),
            (proxy.ask("/shop/chat/completions", b'{"model": '), 400, "not valid JSON"),
            (proxy.ask("/shop/x", b"[" * 100_000, json_type), 400, "not valid JSON"),
            (proxy.ask("/shop/rpc", b'{"jsonrpc": ', json_type), 400, "not valid JSON"),
            (proxy.ask("/shop/x", b"x" * (2 << 20)), 413, "--max-body"),
            (proxy.ask("/shop/x", iter([b"x" * (1 << 20)] * 2)), 413, "--max-body"),
            (
                proxy.ask("/shop/x", gzip.compress(b"x" * (2 << 20)), {"content-encoding": "gzip"}),
                413,
                "--max-body",
            ),
            (proxy.ask("/shop/x", b"not gzip", {"content-encoding": "gzip"}), 400, "cannot be read"),
        ]
        with socket.create_connection(("127.0.0.1", proxy.port)) as raw:
            raw.sendall(b"this is not HTTP\r\n\r\n")
            assert b" 400 " in raw.recv(100)
        proxy.open("/shop/x", b"half", {"content-length": "100"}).close()
        assert proxy.ask("/shop/after", headers={"origin": proxy.url}).status == 200
    for answer, status, cause in refused:
        assert (answer.status, cause in answer.json["error"]["message"]) == (status, True), answer
    assert refused[9][0].json["error"]["code"] == -32700
    assert (proxy.status, len(site.seen), len(agenttape.load(path).events)) == (0, 2, 2)
    assert "card-4242" not in path.read_text()


def test_a_failing_upstream_is_reported_and_replays_the_same(provider, site, path):
    def ask_all(proxy):
        down = proxy.ask("/down/chat/completions", chat("a"))
        assert (down.status, "cannot be reached" in down.json["error"]["message"]) == (502, True)
        assert proxy.ask("/down/x").status == 502
        assert proxy.ask("/down/rpc", call(7)).json["id"] == 7
        assert b"broke off" in proxy.ask("/openai/chat/completions", chat("b")).body
        for request in (("/openai/chat/completions", chat("c", stream=True)), ("/shop/huge",)):
            with pytest.raises(http.client.IncompleteRead):
                proxy.ask(*request)
        assert proxy.ask("/shop/moved").headers["location"] == f"{proxy.url}/shop/there"

    provider.replies(Dropped(), Dropped())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        flags = [
            f"--upstream=down=http://127.0.0.1:{closed.getsockname()[1]}",
            f"--upstream=openai={provider.url}",
            f"--upstream=shop={site.url}/api",
        ]
        with Proxy(path, "--mode=record", "--max-body=1", *flags) as proxy:
            ask_all(proxy)
        assert (proxy.status, "over the limit of 1 MB" in proxy.said) == (0, True)
        with Proxy(path, "--upstream=down", "--upstream=openai", "--upstream=shop") as proxy:
            ask_all(proxy)
        assert proxy.status == 0


def test_a_stream_that_stays_open_is_saved_without_waiting_for_it(site, path):
    for flags in (["--mode=record"], []):
        with Proxy(path, f"--upstream=shop={site.url}", *flags) as proxy:
            connection = proxy.open("/shop/feed", headers={"accept": "text/event-stream"})
            assert connection.getresponse().readline() == b"data: first\n"
        connection.close()
        assert proxy.status == 0
    (event,) = agenttape.load(path).events
    assert (event.response["events"], event.abandoned, len(site.seen)) == ([{"data": "first"}], "closed", 1)


def test_an_mcp_client_may_open_a_side_stream_that_the_recorded_one_did_not(path):
    with Proxy(typed(path), "--upstream=shop") as proxy:
        assert (
            proxy.ask("/shop", headers={"accept": "text/event-stream", "mcp-session-id": "1"}).status == 405
        )
    assert proxy.status == 0


def test_an_allowed_host_passes_through_and_a_websocket_fails_the_run(site, path):
    with Proxy(typed(path), f"--upstream=shop={site.url}", "--allow-host=127.0.0.1") as proxy:
        assert proxy.ask("/shop/x").body == b"site GET /x "
        upgrade = {"connection": "upgrade", "upgrade": "websocket"}
        assert b"WebSocket" in proxy.ask("/shop/x", headers=upgrade).body
    assert (proxy.status, len(site.seen)) == (1, 1)


def test_an_upstream_that_speaks_no_http_does_not_give_the_query_away(site, path):
    with Proxy(typed(path), f"--upstream=shop={site.url}", "--allow-host=127.0.0.1") as proxy:
        answer = proxy.ask("/shop/garbled?pass=swordfish")
    assert (answer.status, "cannot be reached" in proxy.said, "swordfish" in proxy.said) == (502, True, False)
