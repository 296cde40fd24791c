"""What could lead a client past the proxy or hide a change from it: links, headers, bad requests and tools."""

import contextlib

import httpx
import pytest

import agenttape
from tests.http.site import Site
from tests.proxy.support import Proxy, chat, chat_event, typed
from tests.proxy.support import agenttape as command

REPLY = {"choices": [{"message": {"role": "assistant", "content": "Hello."}, "finish_reason": "stop"}]}


@pytest.fixture
def site():
    with contextlib.ExitStack() as stack:
        site = Site()
        stack.callback(site.stop)
        yield site


def test_addresses_in_headers_lead_back_to_the_proxy(site, path):
    api = f"{site.url}/api"
    site.on("/api/two", lambda seen: f"page 2 for {seen.headers['cookie']}")
    site.on(
        "/api/one",
        headers={
            "Link": f'<{api}/two?a=1,2>; rel="next", </api/one>; rel="first", <{site.url}/apiary>; rel="up"',
            "Content-Location": "/api/one",
            "Refresh": "5; url=/api/two",
            "Operation-Location": f"//{site.host}/api/job",
            "X-Next": f"{site.url}/files/a and https://example.com/api/b",
            "Set-Cookie": "lang=en; Domain=shop.example; Path=/api",
        },
    )
    live = f"--upstream=shop={api}", f"--upstream=files={site.url}/files"
    for flags in (("--mode=record", *live), ("--upstream=shop", live[1])):
        with Proxy(path, *flags) as proxy, httpx.Client() as client:
            shop = f"{proxy.url}/shop"
            first = client.get(f"{shop}/one")
            assert [link["url"] for link in first.links.values()] == [
                f"{shop}/two?a=1,2",
                f"{shop}/one",
                f"{site.url}/apiary",
            ]
            assert [
                first.headers[name] for name in ("content-location", "refresh", "operation-location")
            ] == [
                f"{shop}/one",
                f"5; url={shop}/two",
                f"{shop}/job",
            ]
            assert first.headers["x-next"] == f"{proxy.url}/files/a and https://example.com/api/b"
            assert client.get(first.links["next"]["url"]).text == "page 2 for lang=en"
        assert proxy.status == 0 and proxy.said.count(f"links to {site.url}/apiary") == 1
    assert site.hits == 2


def test_headers_that_count(site, path):
    site.on("/file", lambda seen: seen.headers["range"] + seen.headers["x-tenant"])
    flags = f"--upstream=shop={site.url}", "--match-header=X-Tenant", "--order=any"
    asked = [("A", "1"), ("B", "1"), ("A", "2")]
    for mode, order in (("record", asked), ("replay", asked[::-1])):
        with Proxy(path, f"--mode={mode}", *flags) as proxy:
            for part, tenant in order:
                answer = proxy.ask("/shop/file", headers={"Range": part, "X-Tenant": tenant})
                assert answer.body.decode() == part + tenant
        assert proxy.status == 0
    assert site.hits == 3


@pytest.mark.parametrize("status", [200, 400])
def test_a_malformed_request_is_recorded_and_fails_no_other(site, path, status):
    site.on("/chat/completions", REPLY, status=lambda seen: status if "tools" in seen.json else 200)
    for mode in ("record", "replay"):
        with Proxy(path, f"--mode={mode}", f"--upstream=openai={site.url}") as proxy:
            for tools in ("a", ["a"], {"a": 1}, 7):
                assert proxy.ask("/openai/chat/completions", chat("Hi", tools=tools)).status == status
            assert proxy.ask("/openai/chat/completions", chat("Hi")).status == 200
        assert proxy.status == 0
    assert site.hits == 5


def test_a_malformed_request_that_was_never_recorded_fails_alone(path):
    with Proxy(typed(path, chat_event("Hi", "Hello."))) as proxy:
        assert proxy.ask("/openai/chat/completions", chat("Hi", tools="a")).status == 400
        assert proxy.ask("/openai/chat/completions", chat("Hi")).status == 200
    assert proxy.status == 0 and "not in the shape" in proxy.said


def test_another_services_responses_are_plain_http(site, path):
    one, two = (site.on(f"/v1/surveys/{number}/responses", {"saved": True}) for number in (1, 2))
    with agenttape.use_cassette(path, mode="record") as tape:
        httpx.post(one, json={"input": "x"})
    assert tape.events[0].kind == "http"
    with pytest.raises(agenttape.MismatchError, match="url"), agenttape.use_cassette(path):
        httpx.post(two, json={"input": "x"})
    with agenttape.use_cassette(typed(path, {**chat_event("x", "Saved."), "name": "default"})):
        assert "Saved." in httpx.post(one, json={"input": "x"}).text
    assert site.hits == 1


def with_a_tool(path, *flags):
    """Replays two rounds in which the program answers a call of `mail` by itself."""
    sent = stored = chat("Hi")["messages"]
    events, requests = [], []
    for id in ("c1", "c2", None):
        call = {"id": id, "name": "mail", "arguments": {}}
        response = {"tool_calls": [call]} if id else {"content": "Done."}
        events.append({"kind": "llm", "name": "m", "request": {"messages": stored}, "response": response})
        requests.append({"model": "m", "messages": sent})
        result = {"role": "tool", "tool_call_id": id, "content": "Sent."}
        spelt = {"id": id, "type": "function", "function": {"name": "mail", "arguments": "{}"}}
        stored = [*stored, {"role": "assistant", "tool_calls": [call]}, result]
        sent = [*sent, {"role": "assistant", "tool_calls": [spelt]}, result]
    with Proxy(typed(path, *events), *flags) as proxy:
        statuses = [proxy.ask("/openai/chat/completions", request).status for request in requests]
    return proxy, statuses


@pytest.mark.parametrize(("policy", "status", "exit"), [("warn", 200, 0), ("error", 400, 1)])
def test_a_gap_is_printed_once_with_fixes_that_work_here(path, policy, status, exit):
    proxy, statuses = with_a_tool(path, "--gaps", policy)
    assert (statuses, proxy.status) == ([status] * 3, exit)
    assert proxy.said.count("untaped_tool") == 1 and "@agenttape.tool" not in proxy.said
    assert all(fix in proxy.said for fix in ("--rerun tool:mail", "--allow-gap tool:mail", "agenttape mcp"))


@pytest.mark.parametrize("flag", ["--rerun", "--allow-gap"])
def test_each_fix_closes_the_gap(path, flag):
    proxy, statuses = with_a_tool(path, "--gaps=error", flag, "tool:mail")
    assert (statuses, proxy.status) == ([200] * 3, 0) and "untaped_tool" not in proxy.said


def test_the_command_that_run_starts_is_no_gap(path):
    done = command("run", typed(path), "--gaps=error", "--", "true")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("flag", ["--rerun=llm", "--allow-gap=nothing", "--match-header=a b"])
def test_a_wrong_flag(path, flag):
    done = command("run", typed(path), flag, "--", "true")
    assert done.returncode == 2 and flag.partition("=")[2] in done.stderr and "Traceback" not in done.stderr


def test_a_tool_on_a_server_is_never_rerun(site, path):
    site.on("/mcp", {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": "Sent."}]}})
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "mail"}}
    for mode in ("record", "replay"):
        with Proxy(path, f"--mode={mode}", f"--upstream=shop={site.url}", "--rerun=tool:*") as proxy:
            assert b"Sent." in proxy.ask("/shop/mcp", call).body
        assert proxy.status == 0
    with agenttape.use_cassette(path, rerun=["tool:*"]):
        assert "Sent." in httpx.post(f"{site.url}/mcp", json=call).text
    assert site.hits == 1
