"""In a tape the SDKs do not convert earlier messages again. What they send must be the same to the byte."""

import enum
import json

import pytest

import agenttape
from agenttape import wire
from agenttape.clients.sdk_memo import Memo
from tests.sdk.apis import APIS, Chat, Responses, http_library, settled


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

        client = (http.AsyncClient if asynchronous else http.Client)(transport=http.MockTransport(handler))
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
