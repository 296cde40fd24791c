import json
import random

import pytest

from agenttape import wire
from agenttape.cassette.text import canonical, map_text
from agenttape.wire import sse
from tests.wire.checks import NEW_CALL, check_edits, check_stream
from tests.wire.shapes import ASKED, SECRET, STREAMS, TEXT, chat, chunk, stored

each_stream = pytest.mark.parametrize(("codec", "events"), STREAMS.values(), ids=STREAMS)


@each_stream
def test_a_stream_comes_back_equal_wherever_it_was_cut_off(codec, events):
    for end in range(len(events) + 1):
        check_stream(codec, events[:end], ASKED)


@each_stream
def test_edits_win(codec, events):
    check_edits(codec, stored(codec.dump_stream(events, ASKED)), ASKED)


@each_stream
def test_no_piece_of_a_secret_outlives_redaction_of_whole_texts(codec, events):
    redacted = map_text(
        stored(codec.dump_stream(events, ASKED)), lambda text: text.replace(SECRET, "<redacted:1>")
    )
    replayed = [codec.load_reply(redacted, ASKED), codec.load_stream(redacted, ASKED)]
    text = json.dumps([redacted, replayed])
    for at in range(0, len(SECRET) - 5, 3):
        assert SECRET[at : at + 6] not in text
        assert str(list(SECRET[at : at + 6].encode()))[1:-1] not in text


def test_neutral_fields_of_odd_streams():
    def response(name):
        codec, events = STREAMS[name]
        return codec.dump_stream(events, ASKED)

    assert response("openai-chat: two choices")["content"] == TEXT
    assert response("openai-chat: content as blocks")["content"] == TEXT
    assert response("openai-chat: content as blocks")["reasoning"] == TEXT
    assert response("openai-responses: no final output")["chunks"] == [4, 9, 13, 18, 5]
    for name in ("interleaved calls", "calls with no index or id"):
        calls = response(f"openai-chat: {name}")["tool_calls"]
        assert [(c["name"], c["arguments"]) for c in calls] == [(n, {"key": SECRET, "n": 1.5}) for n in "fg"]
    for name in ("openai-chat: arguments cut short", "anthropic-messages: input cut short"):
        assert response(name)["tool_calls"][0]["arguments"] == '{ "key": "' + SECRET


def test_a_long_stream_costs_a_length_a_chunk():
    response = wire.CHAT.dump_stream(chat(*[chunk({"content": "word "})] * 5000), ASKED)
    assert response["chunks"] == [5] * 5000
    assert len(json.dumps(response["native"])) < 300


def mangled(value, draw):
    """The value with one of its parts missing, or of another type."""
    odd = [
        None,
        "",
        "$next",
        0,
        1.0,
        True,
        [],
        {},
        [None],
        "a b",
        {"$set": 1},
        {"$same": "content"},
        -1,
        [{}],
    ]
    if not isinstance(value, dict | list) or not value or draw.random() < 0.15:
        return draw.choice(odd)
    copy = value.copy()
    key = draw.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if draw.random() < 0.15:
        del copy[key]
    else:
        copy[key] = mangled(value[key], draw)
    return copy


@pytest.mark.parametrize("codec", [wire.CHAT, wire.MESSAGES, wire.RESPONSES], ids=lambda codec: codec.dialect)
def test_any_shape_at_all_comes_back_equal(codec):
    draw = random.Random(1)
    typed = {"content": "Two words.", "chunks": [4, 6], "reasoning": "Hm.", "tool_calls": [NEW_CALL]}
    streams = [codec.load_sse(typed, ASKED)] * 5 + [e for owner, e in STREAMS.values() if owner is codec]
    for _ in range(150):
        events = list(draw.choice(streams))
        body = mangled(codec.load_reply(codec.dump_stream(events, ASKED), ASKED), draw)
        assert canonical(codec.load_reply(stored(codec.dump_reply(body, ASKED)), ASKED)) == canonical(body)
        at = draw.randrange(len(events))
        if (events[at].data or "").startswith("{"):
            events[at] = sse.Event(json.dumps(mangled(json.loads(events[at].data), draw)), events[at].event)
        check_stream(codec, events, ASKED)
