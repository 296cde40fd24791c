"""Order and loops, for a client whose tasks the proxy cannot see."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from agenttape import load
from tests.proxy.support import Proxy, Site, chat, typed
from tests.proxy.test_stdio import Talk, piped, request, tool
from tests.support.server import Held


@pytest.fixture
def site():
    with Site() as site:
        yield site


def test_a_sequential_client_may_not_swap_calls_and_a_concurrent_one_may(site, path):
    steps = ["charge", *(f"pack{number}" for number in range(20)), "ship"]
    with Proxy(path, "--mode=record", f"--upstream=shop={site.url}") as proxy:
        live = [proxy.ask(f"/shop/{step}").body for step in steps]

    with Proxy(path) as proxy:
        assert b"out of order" in proxy.ask("/shop/ship").body
    assert proxy.status == 1

    with Proxy(path) as proxy, ThreadPoolExecutor(len(steps)) as pool:
        assert list(pool.map(lambda step: proxy.ask(f"/shop/{step}").body, steps[::-1])) == live[::-1]
    assert (proxy.status, len(site.seen)) == (0, len(steps))


def test_a_client_that_gives_up_on_an_early_request_still_fails(path):
    def page(name):
        asked = {"method": "GET", "url": f"https://shop.example/{name}"}
        return {"kind": "http", "name": "GET shop.example", "request": asked, "response": {}}

    with Proxy(typed(path, page("charge"), page("ship")), "--upstream=shop") as proxy:
        connection = proxy.open("/shop/ship")
        assert proxy.ask("/other").status == 404  # By now the first request has arrived.
        connection.close()
    assert (proxy.status, "out of order" in proxy.said) == (1, True)


def test_a_recording_in_which_requests_overlapped_fixes_no_order(provider, path):
    def ask(question, **more):
        return proxy.open("/openai/chat/completions", chat(question, **more)).getresponse()

    held = Held("one two three")
    provider.replies("A", held, "C", "D")
    with Proxy(path, "--mode=record", f"--upstream=openai={provider.url}") as proxy:
        ask("a").read()
        stream = ask("b", stream=True)
        ask("c").read()
        held.release()
        stream.read()
        ask("d").read()
    with Proxy(path) as proxy:
        assert [b'"choices"' in ask(each, stream=each == "b").read() for each in "dcba"] == [True] * 4
    assert proxy.status == 0


def test_a_loop_of_plain_calls_is_stopped(site, path):
    with Proxy(path, "--mode=record", "--max-repeats=3", f"--upstream=shop={site.url}") as proxy:
        answers = [proxy.ask(f"/shop/{step}") for step in ["charge", "ship"] * 4]
    assert [answer.status for answer in answers] == [200] * 6 + [400] * 2
    assert (proxy.status, "--max-repeats 30" in proxy.said, len(site.seen)) == (1, True, 6)


def test_stdio_calls_keep_their_order(path):
    with Talk(path, "--mode=record") as client:
        client.say(request(1, "initialize"))
        client.say(request(None, "notifications/initialized"), answers=0)
        client.say(tool(2, "charge"))
        client.say(request(3, "ping"))
        client.say(tool(4, "ship"))
    assert [event.after for event in load(path).events] == [(), (), (1,), (), (3,)]

    opening = [request(1, "initialize"), request(None, "notifications/initialized"), request(3, "ping")]
    done, _ = piped(path, messages=[*opening, tool(2, "ship"), tool(4, "charge")])
    assert done.returncode == 0

    with Talk(path) as client:
        client.say(opening[0])
        assert "out of order" in json.dumps(client.say(tool(2, "ship")))
    assert client.returncode == 1


def test_a_loop_of_stdio_calls_is_stopped_but_pings_are_none(path):
    with Talk(path, "--mode=passthrough", "--max-repeats=2") as client:
        assert all("result" in client.say(request(id, "ping"))[0] for id in range(5))
        answers = [client.say(tool(id, "poll"))[0] for id in range(5, 8)]
    assert ["error" in answer for answer in answers] == [False, False, True]
    assert (client.returncode, "LoopError" in answers[2]["error"]["message"]) == (1, True)
