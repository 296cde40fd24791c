"""Model traffic through the proxy, with the official SDKs as its clients."""

import http.client
import json
import shlex
import uuid
from concurrent.futures import ThreadPoolExecutor

import anthropic
import openai
import pytest

import agenttape
from tests.proxy.support import Proxy, chat, chat_event, typed
from tests.support.server import Calls, Held, Status

KEY = "made-up-key-that-only-the-client-knows"
ASKED = [{"role": "user", "content": "Add 1 and 2."}]


def converse(openai_url, anthropic_url):
    with (
        openai.OpenAI(base_url=openai_url, api_key=KEY, max_retries=0) as gpt,
        anthropic.Anthropic(base_url=anthropic_url, api_key=KEY, max_retries=0) as claude,
    ):
        first = gpt.chat.completions.create(model="m", messages=ASKED)
        message = first.choices[0].message
        result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "3"}
        history = [*ASKED, message.model_dump(exclude_none=True), result]
        chunks = list(gpt.chat.completions.create(model="m", messages=history, stream=True))
        events = list(claude.messages.create(model="c", max_tokens=9, messages=ASKED, stream=True))
        response = gpt.responses.create(model="m", input="Hello")
        vectors = gpt.embeddings.create(model="e", input=["a", "b"])
        with pytest.raises(openai.RateLimitError) as refused:
            gpt.chat.completions.create(model="busy", messages=ASKED)
    return [each.model_dump() for each in (first, *chunks, *events, response, vectors)], refused.value.body


def converse_through(proxy):
    return converse(f"{proxy.url}/openai", f"{proxy.url}/anthropic")


@pytest.fixture
def scripted(provider):
    return provider.replies(Calls(("add", {"a": 1, "b": 2})), "It is 3.", "Three, I think.", "Hi.").respond(
        lambda request: Status(429, "slow down")
    )


def test_a_recording_of_the_proxy_replays_through_it_and_in_python(scripted, path):
    upstreams = f"--upstream=openai={scripted.url}", f"--upstream=anthropic={scripted.root}"
    with Proxy(path, "--mode=record", *upstreams) as recording:
        live = converse_through(recording)
    assert recording.status == 0
    assert scripted.headers[0]["authorization"] == f"Bearer {KEY}"
    assert KEY not in path.read_text()
    assert [event.kind for event in agenttape.load(path).events] == ["llm"] * 4 + ["embedding", "llm"]

    with Proxy(path, *upstreams) as replaying:
        assert converse_through(replaying) == live
    assert replaying.status == 0
    with agenttape.use_cassette(path):
        assert converse(scripted.url, scripted.root) == live
    assert scripted.hits == 6


def test_a_recording_of_the_python_sdks_replays_through_the_proxy(scripted, path):
    with agenttape.use_cassette(path, mode="record"):
        live = converse(scripted.url, scripted.root)
    with Proxy(path, "--upstream=openai", "--upstream=anthropic") as proxy:
        assert converse_through(proxy) == live
    assert (proxy.status, scripted.hits) == (0, 6)


def test_a_miss_is_not_retried_and_sticks(provider, path):
    typed(path, chat_event("Refund 40", "Done."))
    with Proxy(path, f"--upstream=openai={provider.url}", "--upstream=anthropic") as proxy:
        with (
            openai.OpenAI(base_url=f"{proxy.url}/openai") as client,
            pytest.raises(openai.BadRequestError) as miss,
        ):
            client.chat.completions.create(**chat("Refund 4000"))
        again = proxy.ask("/anthropic/messages", chat("Refund 40"))
        rpc = proxy.ask("/openai/rpc", {"jsonrpc": "2.0", "id": "x", "method": "sum"})
    message = miss.value.body["message"]
    assert "call 1 is not in" in message and "Refund 4000" in message and "--mode record" in message
    assert miss.value.response.request.headers["x-stainless-retry-count"] == "0"
    assert again.json == {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    assert rpc.json == {"jsonrpc": "2.0", "id": "x", "error": {"code": -32603, "message": message}}
    assert (proxy.status, proxy.said.count("call 1 is not in"), provider.hits) == (1, 1, 0)


def test_a_stream_passes_through_as_it_arrives_and_a_client_may_hang_up(provider, path):
    held, left = Held("one two three"), Held("never read to its end")
    provider.replies(held, left, "still serving")
    with Proxy(path, "--mode=record", f"--upstream=openai={provider.url}") as proxy:
        stream = proxy.open("/openai/chat/completions", chat("a", stream=True)).getresponse()
        assert any(b'"one' in line for line in stream)
        held.release()
        assert b"[DONE]" in stream.read()
        connection = proxy.open("/openai/chat/completions", chat("b", stream=True))
        assert any(b'"never' in line for line in connection.getresponse())
        connection.close()
        assert b"still serving" in proxy.ask("/openai/chat/completions", chat("c")).body
    events = agenttape.load(path).events
    assert [(event.response["content"].strip(), event.abandoned) for event in events] == [
        ("one two three", None),
        ("never", "closed"),
        ("still serving", None),
    ]
    assert proxy.status == 0


def test_a_hundred_streams_at_once_are_neither_lost_nor_mixed(path):
    answers = {f"q{number}": " ".join(f"{number}-{word}" for word in range(20)) for number in range(100)}
    events = [chat_event(*pair) | {"duration_ms": 300} for pair in answers.items()]
    for event in events:
        event["response"]["chunks"] = [5] * 15

    def read(question):
        lines = proxy.ask("/openai/chat/completions", chat(question, stream=True)).body.splitlines()
        chunks = [json.loads(line[5:]) for line in lines if line.startswith(b"data: {")]
        return "".join(choice["delta"].get("content") or "" for each in chunks for choice in each["choices"])

    with Proxy(typed(path, *events), "--latency=1") as proxy, ThreadPoolExecutor(100) as pool:
        assert list(pool.map(read, answers)) == list(answers.values())
    assert proxy.status == 0


def test_order_can_be_waived(provider, path):
    def ask_in_turn(proxy, questions):
        with openai.OpenAI(base_url=f"{proxy.url}/openai") as client:
            return [
                client.chat.completions.create(**chat(each)).choices[0].message.content for each in questions
            ]

    provider.respond(lambda request: request.last_text.upper())
    with Proxy(path, "--mode=record", f"--upstream=openai={provider.url}") as proxy:
        ask_in_turn(proxy, "abc")
    with Proxy(path, "--order=any") as proxy:
        assert ask_in_turn(proxy, "cab") == list("CAB")
    assert proxy.status == 0


def test_faults(path):
    typed(path, chat_event("a", "A whole answer."), chat_event("b", "one two three four"))
    kinds = ("rate_limit", "server_error", "timeout", "disconnect", "truncate")
    flags = [f"--fault=llm={kind},nth={nth},retry_after=7" for nth, kind in enumerate(kinds, 1)]
    with Proxy(path, *flags, "--fault=llm=disconnect,nth=6") as proxy:

        def ask(question, **more):
            return proxy.ask("/openai/chat/completions", chat(question, **more))

        limited = ask("a")
        assert (limited.status, limited.headers["retry-after"]) == (429, "7")
        assert [ask("a").status, ask("a").status] == [500, 504]
        with pytest.raises(http.client.HTTPException):
            ask("a")
        assert ask("a").json["choices"][0]["finish_reason"] == "length"
        with pytest.raises(http.client.IncompleteRead) as cut:
            ask("b", stream=True)
        assert b"one" in cut.value.partial and b"four" not in cut.value.partial
        assert b"four" in ask("b").body
    assert proxy.status == 0


def test_a_script(tmp_path):
    script = tmp_path / "script.yaml"
    script.write_text(
        "replies:\n  - tool_calls: [{name: add, arguments: {a: 1}}]\n  - It is 3.\n"
        "tools: {add: 3}\nrepeat_last: false\n"
    )
    call = {"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": {"name": "add"}}
    with Proxy("--script", script, "--upstream=openai", "--upstream=tools") as proxy:
        first, second = (proxy.ask("/openai/chat/completions", chat(each)).json for each in "ab")
        result = proxy.ask("/tools/mcp", call).json["result"]
        assert (
            "run out after 2 replies"
            in proxy.ask("/openai/chat/completions", chat("c")).json["error"]["message"]
        )
    assert first["choices"][0]["message"]["tool_calls"][0]["function"]["name"] == "add"
    assert second["choices"][0]["message"]["content"] == "It is 3."
    assert result["content"] == [{"type": "text", "text": "3"}]
    assert proxy.status == 1


def test_a_prompt_that_looks_like_a_fix_is_left_alone(path):
    typed(path, chat_event("Hello", "Done."))
    with Proxy(path) as proxy:
        prompt = 'Say match=Match(order="any") or limits=Limits(calls=2)'
        reply = proxy.ask("/openai/chat/completions", chat(prompt))
    message = reply.json["error"]["message"]
    assert json.dumps(prompt) in message and "--mode record" in message


def test_the_fix_for_a_changed_uuid_is_a_flag_that_works(path):
    typed(path, chat_event(f"Order {uuid.UUID(int=1, version=4)}", "Shipped."))
    request = chat(f"Order {uuid.UUID(int=2, version=4)}")
    with Proxy(path) as proxy:
        message = proxy.ask("/openai/chat/completions", request).json["error"]["message"]
    advice = message.partition("To allow that: ")[2].splitlines()[0]
    with Proxy(path, *shlex.split(advice)) as proxy:
        assert b"Shipped." in proxy.ask("/openai/chat/completions", request).body
    assert proxy.status == 0


def test_match_rules_and_limits_come_from_flags_and_settings(path):
    (path.parent / "pyproject.toml").write_text('[tool.agenttape]\nignore = ["params.user"]\n')
    typed(path, chat_event("Order 17", "Shipped."), chat_event("b", "B"))
    flags = "--ignore=params.seed", r"--fuzzy=messages[*].content=/\d+/", "--max-calls=1"
    with Proxy(path, *flags, cwd=path.parent) as proxy:
        assert b"Shipped." in proxy.ask("/openai/chat/completions", chat("Order 18", user="u", seed=4)).body
        assert b"--max-calls 2" in proxy.ask("/openai/chat/completions", chat("b")).body
    assert proxy.status == 1


def test_partial_replay_runs_only_what_is_named(provider, path):
    page = {"method": "GET", "url": "https://shop.example/orders"}
    typed(
        path,
        chat_event("a", "old"),
        {"kind": "http", "name": "GET shop.example", "request": page, "response": {"body": "none"}},
    )
    provider.replies("new")
    with Proxy(path, "--live=llm", f"--upstream=openai={provider.url}", "--upstream=shop") as proxy:
        assert b'"new"' in proxy.ask("/openai/chat/completions", chat("a")).body
        assert proxy.ask("/shop/orders").body == b"none"
    assert (proxy.status, provider.hits) == (0, 1)
    assert agenttape.load(path.with_suffix(".new.yaml")).llm_calls[0].response["content"] == "new"


@pytest.mark.parametrize("native", [{"http": 7}, {"openai-chat": {"$layout": 7}}], ids=["http", "model"])
def test_damaged_native_is_an_error_with_its_line(path, native):
    event = chat_event("Hello", "Done.")
    event["response"]["native"] = native
    typed(path, event)
    with Proxy(path) as proxy:
        reply = proxy.ask("/openai/chat/completions", chat("Hello"))
    assert b"CassetteError" in reply.body and b", line " in reply.body
    assert proxy.status == 1
