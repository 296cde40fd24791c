"""What must hold for any recording, whatever its shape."""

from agenttape.wire import sse
from tests.wire.shapes import comparable, stored

NEW_CALL = {"id": "call_new", "name": "added", "arguments": {"city": "Zürich", "days": [1, 2]}}


def spoken(response):
    calls = [(call["name"], call["arguments"]) for call in response.get("tool_calls") or ()]
    return response.get("content") or "", calls


def check_stream(codec, events, asked):
    response = stored(codec.dump_stream(events, asked))
    sent = b"".join(map(sse.write, codec.load_sse(response, asked)))
    assert comparable(sse.parse(sent)) == comparable(events)
    return response


def edits(response):
    calls = response.get("tool_calls") or []
    yield response
    yield {**response, "content": "No."}
    yield {**response, "content": (response.get("content") or "") + " And more besides."}
    yield {key: value for key, value in response.items() if key not in ("content", "tool_calls")}
    yield {**response, "tool_calls": [*calls, NEW_CALL]}
    if calls:
        yield {**response, "tool_calls": calls[1:]}
        yield {**response, "tool_calls": [{**calls[0], "name": "other", "arguments": {"x": 1}}, *calls[1:]]}


def told(codec, events):
    """The text in a stream's deltas, as a program that prints them would see it."""
    if codec.dialect == "openai-responses":
        return "".join(e["delta"] for e in events if e.get("type") == "response.output_text.delta")
    return None


def check_edits(codec, response, asked):
    for edited in edits(response):
        assert spoken(codec.dump_reply(codec.load_reply(edited, asked), asked)) == spoken(edited)
        events = codec.load_stream(edited, asked)
        assert spoken(codec.dump_stream(events, asked)) == spoken(edited)
        if edited.get("content") != response.get("content"):
            assert told(codec, events) in (None, spoken(edited)[0])
