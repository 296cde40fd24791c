"""In a sealed replay the SDKs do not convert earlier messages again. The requests must be just the same."""

import enum
import json
import random

import pytest

import agenttape
from agenttape import wire
from agenttape.clients import sdk_memo
from agenttape.clients.sdk_memo import Memo
from tests.sdk.apis import APIS, Chat, Responses, http_library, own_transport, settled


class Role(enum.StrEnum):
    USER = "user"


def conversations(Api):
    """One list, changed between calls in each way that could fool a cache."""
    block = {"type": "input_text" if Api is Responses else "text", "text": "one"}
    messages = [{"role": "user", "content": text} for text in ("a", "b", "a")]
    messages.append({"role": "user", "content": [block], "extra": {"n": 1, "m": 2}})
    yield messages
    yield messages
    block["text"] = "two"
    yield messages
    for extra in ({"n": True, "m": 2}, {"n": 1.0, "m": 2}, {"m": 2, "n": 1.0}, {"n": (1, 2)}):
        messages[-1]["extra"] = extra
        yield messages
    messages[0]["name"] = Api.sdk.NOT_GIVEN
    messages[1]["role"] = Role.USER
    yield messages
    for text in ("three", "four"):
        messages[2]["content"] = iter([{**block, "text": text}])
        yield messages
    del messages[2]
    messages.reverse()
    yield messages


@pytest.mark.parametrize("Api", APIS)
@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
async def test_requests_are_those_of_a_run_with_no_tape(Api, asynchronous, path):
    http = http_library(Api.sdk)

    async def run():
        sent = []

        def handler(request):
            sent.append(request.content)
            return http.Response(200, json={})

        client = (http.AsyncClient if asynchronous else http.Client)(transport=own_transport(http, handler))
        api = Api(asynchronous, api_key="made-up", http_client=client)
        seen = []
        for messages in conversations(Api):
            raw = await settled(api.resource.with_raw_response.create(**api.asking(messages)))
            seen.append(json.dumps(json.loads(raw.http_request.content)))
        return sent, seen

    sent, seen = await run()
    with agenttape.use_cassette(path, mode="record"):
        assert await run() == (sent, seen)
    with agenttape.use_cassette(path):
        assert await run() == ([], seen)


def test_a_message_changed_in_place_is_a_mismatch(provider, path):
    provider.respond(lambda request: "ok")

    def run(edit):
        messages = [{"role": "user", "content": text} for text in "abc"]
        Chat().create(messages)
        messages[0]["content"] = edit
        Chat().create(messages)

    with agenttape.use_cassette(path, mode="record"):
        run("a")
    with pytest.raises(agenttape.TapeError, match="changed"), agenttape.use_cassette(path):
        run("changed")


def test_a_growing_conversation_is_described_as_it_would_be_at_once():
    call = {"type": "function_call", "call_id": "c", "name": "add", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c", "output": "3"}
    user, said = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "So."}
    items = [user, said, call, result, said, user, {**user, "n": 1}, "misshapen", user]
    bodies = [{"input": items[:end], "instructions": "Be brief." * (end % 3)} for end in range(10)]
    bodies += [{"input": [*items[:6], {**user, "n": True}]}, {"input": "Hi"}, {}]
    memo = Memo()
    for body in bodies:
        described = memo.describe(body, wire.RESPONSES, lambda body: json.loads(json.dumps(body)))
        assert described.content().decode() == json.dumps(body, separators=(",", ":"))
        assert repr(described[:2]) == repr((body, wire.RESPONSES.dump_request(body)[2]))


def random_conversations(Api, rng):
    """One list that grows, shrinks and is edited in place, with values that `==` does not tell apart."""
    values = [1, 1.0, True, [1], (1,), {"a": 1, "b": 2}, {"b": 2, "a": 1}, "user", Role.USER]
    messages = []
    for _ in range(25):
        move = rng.random()
        if move < 0.6 or len(messages) < 2:
            role = rng.choice(["user", "user", "assistant"])
            messages.append({"role": role, "content": rng.choice("abc"), "extra": rng.choice(values)})
        elif move < 0.9:
            rng.choice(messages)["extra"] = rng.choice(values)
        else:
            del messages[rng.randrange(1, len(messages)) :]
        yield messages


@pytest.mark.parametrize("Api", APIS)
@pytest.mark.parametrize("seed", range(4))
def test_a_replay_is_the_same_with_and_without_the_memo(Api, seed, provider, path, monkeypatch):
    provider.respond(lambda request: "ok")
    api = Api()

    def run(mode):
        with agenttape.use_cassette(path, mode=mode) as tape:
            create = api.resource.with_raw_response.create
            replies = (create(**api.asking(each)) for each in random_conversations(Api, random.Random(seed)))
            bodies = [json.loads(reply.http_request.content) for reply in replies]
        return repr((bodies, [event.request for event in tape.events]))

    run("record")
    with_memo = run("replay")
    monkeypatch.setattr(sdk_memo, "applies", lambda: False)
    assert run("replay") == with_memo


@pytest.mark.parametrize("Api", APIS)
@pytest.mark.parametrize(
    ("options", "used"),
    [
        ({"mode": "replay"}, True),
        ({"mode": "record"}, False),
        ({"mode": "extend"}, False),
        ({"mode": "passthrough"}, False),
        ({"mode": "replay", "live": ["llm"]}, False),
        ({"mode": "replay", "allow_hosts": ["127.0.0.1"]}, False),
    ],
    ids=str,
)
def test_the_memo_is_used_only_where_no_request_can_go_out(Api, options, used, provider, path, monkeypatch):
    provider.respond(lambda request: "ok")
    with agenttape.use_cassette(path, mode="record"):
        Api().create()
    uses = []

    def counted(method):
        return lambda *args: uses.append(method) or method(*args)

    monkeypatch.setattr(Memo, "shorten", counted(Memo.shorten))
    monkeypatch.setattr(Memo, "describe", counted(Memo.describe))
    with agenttape.use_cassette(path, **options):
        Api().create()
    assert bool(uses) == used
