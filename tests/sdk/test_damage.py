"""A damaged `native` is a `CassetteError` with the line. No reply is made up in its place."""

import json

import pytest

import agenttape
from agenttape import wire
from tests.sdk.apis import APIS, Chat, Messages, Responses, http_library

CODECS = {Chat: wire.CHAT, Responses: wire.RESPONSES, Messages: wire.MESSAGES}
DAMAGE = [
    "text",
    [1],
    {"$layout": 7},
    {"$layuot": []},
    {"$bare": "perhaps"},
    {"$headers": "none"},
    {"$drop": "id"},
    {"usage": {"$drop": "total"}},
    {"id": {"$same": "nothing"}},
    {"id": {"$tokens": "text"}},
    {"$stream": []},
    {"$stream": {"evnets": []}},
    {"$stream": {"events": [7]}},
    {"$stream": {"events": ["other *many"]}},
    {"$stream": {"patches": {"other": 7}}},
    {"$stream": {"cuts": {"text": ["three"]}}},
    {"$stream": {"joined": {"text": 7}}},
]


def record(path, Api, native):
    """Records one call, replaces its `native`, and returns the event's line."""
    with agenttape.use_cassette(path, mode="record"):
        Api().create()
    text = path.read_text()
    start = text.rindex("native:")
    path.write_text(f"{text[:start]}native: {json.dumps({CODECS[Api].dialect: native})}\n")
    return agenttape.load(path).events[0].line


def through_sdk(api, stream):
    reply = api.create(stream=stream)
    return list(reply) if stream else reply


def through_http(api, stream):
    path = {Chat: "chat/completions", Responses: "responses", Messages: "v1/messages"}[type(api)]
    url = api.client.base_url.join(path)
    return http_library(api.sdk).post(str(url), json={**api.asking(), "stream": stream})


@pytest.mark.parametrize("codec", CODECS.values(), ids=lambda codec: codec.dialect)
@pytest.mark.parametrize("native", DAMAGE, ids=json.dumps)
def test_no_reply_is_made_from_a_damaged_native(codec, native):
    response = {"content": "Hello.", "native": {codec.dialect: native}}
    for load in (codec.load_reply, codec.load_stream, codec.load_sse):
        with pytest.raises(wire.damage.DamagedNative):
            load(response, {"model": "test-model"})


@pytest.mark.parametrize("Api", APIS)
@pytest.mark.parametrize(
    "native", ["text", {"$headers": "none"}, {"$stream": {"events": [7]}}], ids=json.dumps
)
def test_damage_is_reported_with_its_line(Api, native, provider, path):
    provider.replies("Hello.")
    line, api = record(path, Api, native), Api()
    for ask in (through_sdk, through_http):
        for stream in (False, True):
            with pytest.raises(agenttape.CassetteError) as raised, agenttape.use_cassette(path):
                ask(api, stream)
            assert "`native` is damaged" in str(raised.value)
            assert f"{path.name}:{line}" in str(raised.value) or f"line {line}" in str(raised.value)
    assert provider.hits == 1


@pytest.mark.parametrize(
    ("Api", "native"),
    [(Chat, {"choices": 5}), (Responses, {"$layout": ["no such block"]}), (Messages, {"$layout": [7]})],
)
def test_damaged_blocks(Api, native, provider, path):
    provider.replies("Hello.")
    record(path, Api, native)
    with pytest.raises(agenttape.CassetteError, match="`native` is damaged"), agenttape.use_cassette(path):
        Api().create()


def test_damaged_embeddings():
    damaged = {"vectors": [[0.5]], "native": {wire.EMBEDDINGS.dialect: {"$each": 7}}}
    with pytest.raises(wire.damage.DamagedNative, match=r"`\$each` must be a mapping"):
        wire.EMBEDDINGS.load_reply(damaged, {})


@pytest.mark.parametrize("stream", [False, True])
def test_content_typed_into_a_reply_that_had_no_choices_keeps_its_id(stream, provider, path):
    provider.replies("Hello.")
    record(path, Chat, {"id": "recorded", "choices": None, "error": {"message": "No."}})
    with agenttape.use_cassette(path):
        api = Chat()
        reply = through_sdk(api, stream)
    text = "".join(api.piece(chunk) or "" for chunk in reply) if stream else api.text(reply)
    assert (text, (reply[0] if stream else reply).id) == ("Hello.", "recorded")
