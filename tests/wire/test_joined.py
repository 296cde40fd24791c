"""An Anthropic stream that is replayed unstreamed gives the message that the SDK joins from its events."""

import pytest

from agenttape import wire
from tests.wire.shapes import stored

ASKED = {"model": "m", "messages": []}
MESSAGE = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
USE = {"type": "tool_use", "id": "toolu_1", "name": "pay", "input": {}}
COMPACTION = {"type": "compaction", "content": None, "encrypted_content": None}


def block(start, *deltas, **stop):
    events = [{"type": "content_block_delta", "delta": delta} for delta in deltas]
    return [
        {"type": "content_block_start", "content_block": start},
        *events,
        {"type": "content_block_stop", **stop},
    ]


def text(words, **stop):
    return block({"type": "text", "text": ""}, {"type": "text_delta", "text": words}, **stop)


def use(arguments, **stop):
    return block(USE, {"type": "input_json_delta", "partial_json": arguments}, **stop)


def compacted(content, encrypted):
    return {"type": "compaction_delta", "content": content, "encrypted_content": encrypted}


def stream(*blocks):
    usage = {"input_tokens": 3, "output_tokens": 1}
    return [
        {"type": "message_start", "message": {**MESSAGE, "usage": usage}},
        *({**event, "index": index} for index, events in enumerate(blocks) for event in events),
        {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}, "usage": {"output_tokens": 9}},
        {"type": "message_stop"},
    ]


STREAMS = {
    "incomplete call": stream(text("Paying."), use('{"sum": 1', incomplete=True)),
    "incomplete text": stream(text("Payi", incomplete=True)),
    "incomplete thinking": stream(
        block(
            {"type": "thinking", "thinking": "", "signature": ""},
            {"type": "thinking_delta", "thinking": "Hm"},
            incomplete=True,
        )
    ),
    "compaction": stream(block(COMPACTION, compacted("So far.", "opaque")), text("Go on.")),
    "failed compaction": stream(block(COMPACTION, compacted(None, "opaque"))),
    "two compaction deltas": stream(block(COMPACTION, compacted("One.", "a"), compacted("Two.", "b"))),
}


def joined_by_the_sdk(events):
    helpers = pytest.importorskip("anthropic.lib.streaming._beta_messages")
    message, buffers = None, {}
    for event in events:
        message = helpers.accumulate_event(
            event=event, current_snapshot=message, json_bufs=buffers, request_headers={}
        )
    return message.to_dict(exclude_none=True)


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_replays_as_it_came_and_unstreamed_as_the_sdk_joins_it(name):
    events = STREAMS[name]
    response = stored(wire.MESSAGES.dump_stream(events, ASKED))
    assert "tool_calls" not in response
    assert wire.MESSAGES.load_stream(response, ASKED) == events
    assert without_nulls(wire.MESSAGES.load_reply(response, ASKED)) == joined_by_the_sdk(events)


def test_a_compaction_that_came_unstreamed_keeps_its_encrypted_content_in_a_stream():
    content = [{"type": "compaction", "content": "So far.", "encrypted_content": "opaque"}]
    response = stored(
        wire.MESSAGES.dump_reply({**MESSAGE, "content": content, "usage": {"output_tokens": 1}}, ASKED)
    )
    assert joined_by_the_sdk(wire.MESSAGES.load_stream(response, ASKED))["content"] == content


def test_a_stream_that_format_1_stored_with_its_incomplete_call_replays_as_it_came():
    assert wire.MESSAGES.load_stream(FORMAT_1, ASKED) == STREAMS["incomplete call"]


# What the released codec stored for that stream.
FORMAT_1 = {
    "content": "Paying.",
    "tool_calls": [{"id": "toolu_1", "name": "pay", "arguments": '{"sum": 1'}],
    "finish_reason": "length",
    "usage": {"input_tokens": 3, "output_tokens": 9},
    "chunks": [7],
    "native": {
        "anthropic-messages": {
            "id": "msg_1",
            "$drop": ["stop_sequence"],
            "$bare": True,
            "$stream": {
                "cuts": {"content.1.input": [9]},
                "events": [
                    {"message_start": {"message": {"$drop": ["stop_reason"]}}},
                    "start 0",
                    "text_delta 0",
                    "stop 0",
                    "start 1",
                    "input_json_delta 1",
                    {"stop 1": {"incomplete": True}},
                    {"message_delta": {"usage": {"$drop": ["input_tokens"]}}},
                    "message_stop",
                ],
            },
        }
    },
}
