"""JSON-RPC and model calls, made with a bare HTTP client."""

import json

import anthropic
import httpx
import openai
import pytest

import agenttape
from agenttape import Fault, MismatchError, use_cassette
from agenttape.wire import sse
from tests.http.site import SSE, Chunks
from tests.support.server import Dropped, Status
from tests.support.traffic import PATHS, TrafficServer, conversations, needs_traffic

ASKED = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}


def rpc(method, params=None, **more):
    return {"jsonrpc": "2.0", "method": method, **({"params": params} if params else {}), **more}


def answer(call):
    outcome = {"result": sum(call["params"])} if call["method"] == "add" else {"error": {"code": -32601}}
    return {"jsonrpc": "2.0", "id": call["id"], **outcome}


async def test_the_callers_own_id_comes_back(client, site, path):
    url, note = site.on("/rpc", lambda seen: answer(seen.json)), site.on("/note", status=202)
    for mode, id in (("record", 1), ("replay", "other")):
        with use_cassette(path, mode=mode):
            for call in (rpc("add", [1, 2], id=id), rpc("nope", id=id)):
                assert (await client.fetch("POST", url, json=call)).json == answer(call)
            noted = await client.fetch("POST", note, json=rpc("log", {"level": 1}))
            assert (noted.status, noted.content) == (202, b"")
    first = agenttape.load(path).events[0]
    assert (first.kind, first.name, first.request["params"], first.response["result"]) == (
        "rpc",
        "add",
        [1, 2],
        3,
    )
    with pytest.raises(MismatchError, match="params"), use_cassette(path):
        await client.fetch("POST", url, json=rpc("add", [1, 3], id=1))
    assert site.hits == 3


def test_a_batch_answered_in_another_order(site, path):
    url = site.on("/rpc", lambda seen: [answer(call) for call in reversed(seen.json) if "id" in call])
    for mode, (a, b) in (("record", (1, 2)), ("replay", (2, 1))):
        batch = [rpc("add", [1, 2], id=a), rpc("log"), rpc("nope", id=b)]
        with use_cassette(path, mode=mode):
            assert httpx.post(url, json=batch).json() == [answer(batch[2]), answer(batch[0])]
    assert (site.hits, agenttape.load(path).events[0].name) == (1, "batch")


def test_messages_before_the_answer_keep_their_place(site, path):
    def messages(call):
        progress = rpc(
            "notifications/progress", {"progressToken": call["params"]["_meta"]["progressToken"], "n": 1}
        )
        return [progress, {"jsonrpc": "2.0", "id": call["id"], "result": {}}]

    def stream(seen):
        return Chunks(b"data: %s\n\n" % json.dumps(message).encode() for message in messages(seen.json))

    url = site.on("/rpc", stream, headers=SSE)
    for mode, id in (("record", 1), ("replay", 9)):
        call = rpc("resources/read", {"uri": "a", "_meta": {"progressToken": id}}, id=id)
        with use_cassette(path, mode=mode):
            assert [
                json.loads(event.data) for event in sse.parse(httpx.post(url, json=call).content)
            ] == messages(call)
    assert site.hits == 1


async def test_replies_that_are_not_the_protocols(client, site, twice):
    html = {"Content-Type": "text/html"}
    asked = {
        site.on("/rpc", "<p>Down</p>", status=502, headers=html): rpc("add", id=1),
        site.on("/v1/chat/completions", "<p>Log in</p>", headers=html): ASKED,
        site.on("/v1/embeddings", "No vectors", headers=html): {"model": "m", "input": "a"},
        site.on("/old/chat/completions", status=307, headers={"Location": "/v1/chat/completions"}): ASKED,
    }

    async def program():
        got = [await client.fetch("POST", url, json=body) for url, body in asked.items()]
        return [(each.status, each.headers["content-type"], each.content) for each in got]

    live, replayed = await twice(program)
    assert replayed == live


async def test_a_model_call_is_an_llm_event_that_the_sdk_replays(client, provider, path):
    provider.replies("One.", "Two words.", Status(400, "Bad."))
    url = f"{provider.url}/chat/completions"

    async def program():
        whole = await client.fetch("POST", url, json=ASKED)
        streamed = await client.fetch("POST", url, json={**ASKED, "stream": True})
        refused = await client.fetch("POST", url, json=ASKED)
        events = [json.loads(event.data) for event in sse.parse(streamed.content)[:-1]]
        return whole.json, events, refused.status, refused.json

    with use_cassette(path, mode="record", allow_hosts=["127.0.0.1"]) as tape:
        live = await program()
    assert [event.response and event.response["content"] for event in tape.llm_calls] == [
        "One.",
        "Two words.",
        None,
    ]
    with use_cassette(path, allow_hosts=["127.0.0.1"]):
        assert await program() == live
    with use_cassette(path):
        create = openai.OpenAI(http_client=httpx.Client(verify=False)).chat.completions.create
        assert create(**ASKED).choices[0].message.content == "One."
        assert "".join(c.choices[0].delta.content or "" for c in create(**ASKED, stream=True)) == "Two words."
        with pytest.raises(openai.BadRequestError, match="Bad"):
            create(**ASKED)
    assert provider.hits == 3


def test_what_an_sdk_recorded_replays_through_a_bare_client(provider, path):
    provider.replies("One.", Status(429))
    create = anthropic.Anthropic(max_retries=0).messages.create
    with use_cassette(path, mode="record") as tape:
        create(**ASKED, max_tokens=5)
        with pytest.raises(anthropic.RateLimitError):
            create(**ASKED, max_tokens=5)
    assert [event.kind for event in tape.events] == ["llm", "llm"]
    with use_cassette(path, faults=[Fault("llm", "timeout")]), httpx.Client(base_url=provider.url) as bare:
        with pytest.raises(httpx.ReadTimeout):
            bare.post("/messages", json={**ASKED, "max_tokens": 5})
        assert bare.post("/messages", json={**ASKED, "max_tokens": 5}).json()["content"][0]["text"] == "One."
        assert bare.post("/messages", json={**ASKED, "max_tokens": 5}).status_code == 429
    assert provider.hits == 2


def test_a_model_stream_that_fails(site, provider, path):
    provider.replies(Dropped("Two words."))
    chunk = b'data: {"choices":[{"index":0,"delta":{"content":"Hi"}}]}\n\n'
    failing = site.on(
        "/chat/completions", Chunks([chunk, b'data: {"error":{"message":"Oops"}}\n\n']), headers=SSE
    )
    heard = []
    for mode in ("record", "replay"):
        lines = []
        with use_cassette(path, mode=mode), httpx.Client() as bare:
            lines += bare.post(failing, json={**ASKED, "stream": True}).text.splitlines()
            with pytest.raises(httpx.RemoteProtocolError):
                with bare.stream(
                    "POST", f"{provider.url}/chat/completions", json={**ASKED, "stream": True}
                ) as reply:
                    for line in reply.iter_lines():
                        lines.append(line)
        heard.append([json.loads(line[5:]) for line in lines if line])
    assert heard[0] == heard[1]
    assert agenttape.load(path).events[0].error["message"] == "Oops"


def test_a_model_call_inside_a_tool_is_kept_with_its_parent(provider, path):
    @agenttape.tool
    def ask():
        return httpx.post(f"{provider.url}/chat/completions", json=ASKED).json()["choices"][0]["message"][
            "content"
        ]

    with use_cassette(path, mode="record") as tape:
        ask()
    assert [(event.kind, event.parent) for event in tape.events] == [("tool", None), ("llm", 1)]
    with use_cassette(path, live=["tool"]):
        assert ask() == "ok"
    assert provider.hits == 1


@pytest.mark.usefixtures("many_tapes")
@needs_traffic
def test_real_traffic_through_a_bare_client(path):
    def heard(reply):
        if "event-stream" not in reply.headers["content-type"]:
            return reply.status_code, reply.json()
        return [
            (e.event, json.loads(e.data) if e.data and e.data[0] == "{" else e.data)
            for e in sse.parse(reply.content)
        ]

    unequal = []
    with TrafficServer() as server, httpx.Client(base_url=server.root) as bare:
        for conversation in conversations():
            server.queue(*conversation.exchanges)
            runs = []
            for mode in ("record", "replay"):
                path.unlink(missing_ok=True) if mode == "record" else None
                with use_cassette(path, mode=mode) as tape:
                    runs.append(
                        [
                            heard(bare.post(PATHS[each.api], json=each.request))
                            for each in conversation.exchanges
                        ]
                    )
            if runs[0] != runs[1] or {event.kind for event in tape.events} - {"llm", "embedding"}:
                unequal.append(conversation.name)
    assert not unequal


def test_an_allowed_host_frees_no_mcp_tool(site, path):
    url = site.on("/mcp", {"jsonrpc": "2.0", "id": 1, "result": {"content": []}})
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, allow_hosts=[site.host]):
            httpx.post(url, json=rpc("tools/call", {"name": "refund"}, id=1))
    assert site.hits == 1
