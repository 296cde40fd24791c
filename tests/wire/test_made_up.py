"""Replies for a response with no `native`: a typed cassette, a script, another framework's recording."""

import anthropic
import openai
import pytest
from pydantic import TypeAdapter

from agenttape import wire
from agenttape.wire import sse

CALLS = [
    {"id": "call_1", "name": "add", "arguments": {"a": 1, "b": 2}},
    {"id": "call_2", "name": "now", "arguments": {}},
]
USAGE = {"input_tokens": 5, "output_tokens": 7}
RESPONSES = [
    {"content": "It is 3.", "chunks": [2, 3, 3], "usage": USAGE},
    {"tool_calls": CALLS, "usage": USAGE},
    {"content": "Cut sho", "chunks": [7], "finish_reason": "length", "model": "other", "usage": USAGE},
    {"content": "Adding.", "chunks": [7], "reasoning": "One.\n\nTwo.", "tool_calls": CALLS, "usage": USAGE},
]
ASKED = {"model": "asked-for", "stream_options": {"include_usage": True}}
TYPES = {
    wire.CHAT: (openai.types.chat.ChatCompletion, openai.types.chat.ChatCompletionChunk),
    wire.RESPONSES: (openai.types.responses.Response, openai.types.responses.ResponseStreamEvent),
    wire.MESSAGES: (anthropic.types.Message, anthropic.types.RawMessageStreamEvent),
}
each_codec = pytest.mark.parametrize("codec", TYPES, ids=lambda codec: codec.dialect)


@each_codec
def test_they_pass_the_sdks_strict_validation(codec):
    reply, event = map(TypeAdapter, TYPES[codec])
    for response in RESPONSES:
        body = reply.validate_python(codec.load_reply(response, ASKED))
        assert body.model == response.get("model", "asked-for")
        for item in codec.load_stream(response, ASKED):
            event.validate_python(item)


@each_codec
@pytest.mark.parametrize("response", RESPONSES)
def test_they_read_back_as_the_response(codec, response):
    for events in (codec.load_sse(response, ASKED), codec.load_stream(response, ASKED)):
        again = codec.dump_stream(events, ASKED)
        again.pop("native", None)
        assert again == response
        assert codec.is_whole(events, ASKED)


@each_codec
def test_a_partial_stream_has_no_ending(codec):
    recorded = codec.dump_stream(codec.load_sse(RESPONSES[0], ASKED), ASKED)
    for response in (RESPONSES[0], recorded):
        events = codec.load_sse({**response, "content": "It is"}, ASKED, partial=True)
        assert not codec.is_whole(events, ASKED)
        assert '" is"' in events[-1].data


@each_codec
def test_arguments_come_in_pieces_and_calls_get_ids(codec):
    events = codec.load_sse({"tool_calls": [{"name": "f", "arguments": {"city": "Paris"}}] * 2}, ASKED)
    assert not any(
        "Paris" in event.data for event in events if "delta" in event.data and "city" in event.data
    )
    first, second = codec.dump_stream(events, ASKED)["tool_calls"]
    assert first["arguments"] == {"city": "Paris"}
    assert first["id"] != second["id"]


@each_codec
def test_each_step_has_its_own_id(codec):
    asked = [{"model": "m", "messages": [{"role": "user", "content": "Hi"}] * n} for n in (1, 2, 2)]
    first, second, again = (codec.load_reply({"content": "ok"}, body)["id"] for body in asked)
    assert first != second == again


def test_a_usage_chunk_is_sent_only_to_who_asks():
    recorded = wire.CHAT.dump_stream(wire.CHAT.load_sse(RESPONSES[0], ASKED), ASKED)
    assert wire.CHAT.load_stream(recorded, ASKED)[-1]["usage"]["total_tokens"] == 12
    assert all(chunk["choices"] for chunk in wire.CHAT.load_stream(recorded, {"model": "m"}))


def test_embeddings_follow_the_encoding_that_is_asked_for():
    packed = wire.EMBEDDINGS.load_reply(
        {"vectors": [[0.5, -2.0]]}, {"model": "e", "encoding_format": "base64"}
    )
    assert packed["data"][0]["embedding"] == "AAAAPwAAAMA="
    response = wire.EMBEDDINGS.dump_reply(packed, {"model": "e", "encoding_format": "base64"})
    assert wire.EMBEDDINGS.load_reply(response, {"model": "e"})["data"][0]["embedding"] == [0.5, -2.0]


@each_codec
def test_errors(codec):
    status, headers, body = codec.load_error(
        {"status": 429, "message": "Slow.", "headers": {"Retry-After": 2}}
    )
    assert (status, headers["retry-after"]) == (429, "2")
    error = codec.dump_error(status, {**headers, "Set-Cookie": "a=b"}, body)
    assert (error["message"], error["headers"]) == ("Slow.", {"retry-after": "2"})
    assert error["body"]["error"]["type"] == "rate_limit_error"
    assert codec.load_error(codec.dump_error(502, {}, b"<html>"))[2] == b"<html>"
    assert codec.dump_error_event(codec.load_error_event({"message": "Lost."}))["message"] == "Lost."
    assert codec.dump_error_event(sse.Event('{"delta": "error", "error": null}')) is None
