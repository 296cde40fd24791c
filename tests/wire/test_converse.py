"""The codec for Bedrock's Converse. The shapes come from botocore's model of the service."""

import copy
import json

import pytest

from agenttape import wire
from agenttape.wire import patch
from agenttape.wire.converse_api import frames
from tests.support import aws, traffic_cloud
from tests.support.aws import delta, reply, start, stop, stream

CODEC = wire.CONVERSE
ASKED = {"model": "nova", "messages": [{"role": "user", "content": [{"text": "Hi"}]}]}
CALL = {"toolUseId": "tooluse_1", "name": "refund", "input": {"order": 17}}
THOUGHT = {"reasoningContent": {"reasoningText": {"text": "Let me see.", "signature": "c2lnbmVk"}}}
CITATION = {
    "title": "Terms",
    "sourceContent": [{"text": "30 days"}],
    "location": {"documentPage": {"start": 1}},
}
SERVER_CALL = {**CALL, "name": "nova_code_interpreter", "type": "server_tool_use"}

# For each kind of reply: its blocks, the events that send them, and the neutral fields.
REPLIES = {
    "text": (
        [{"text": "Hello, é."}],
        [delta(0, text="Hello"), delta(0, text=", é."), stop(0)],
        {"content": "Hello, é."},
    ),
    "reasoning": (
        [THOUGHT, {"reasoningContent": {"redactedContent": "c2VjcmV0"}}, {"text": "Yes."}],
        [
            delta(0, reasoningContent={"text": "Let me"}),
            delta(0, reasoningContent={"text": " see."}),
            delta(0, reasoningContent={"signature": "c2lnbmVk"}),
            stop(0),
            delta(1, reasoningContent={"redactedContent": "c2VjcmV0"}),
            stop(1),
            delta(2, text="Yes."),
            stop(2),
        ],
        {"content": "Yes.", "reasoning": "Let me see."},
    ),
    "one index for two blocks": (
        [{"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {"text": "Yes."}],
        [delta(0, reasoningContent={"text": "Hm."}), delta(0, text="Yes."), stop(0)],
        {"content": "Yes.", "reasoning": "Hm."},
    ),
    "calls": (
        [{"toolUse": CALL}, {"toolUse": {"toolUseId": "tooluse_2", "name": "now", "input": {}}}],
        [
            start(0, toolUse={"toolUseId": "tooluse_1", "name": "refund"}),
            start(1, toolUse={"toolUseId": "tooluse_2", "name": "now"}),
            delta(0, toolUse={"input": '{"ord'}),
            delta(1, toolUse={"input": ""}),
            delta(0, toolUse={"input": 'er":17}'}),
            stop(0),
            stop(1),
        ],
        {
            "tool_calls": [
                {"id": "tooluse_1", "name": "refund", "arguments": {"order": 17}},
                {"id": "tooluse_2", "name": "now", "arguments": {}},
            ]
        },
    ),
    "citations": (
        [
            {"text": "You have "},
            {"citationsContent": {"content": [{"text": "a month."}], "citations": [CITATION] * 2}},
        ],
        [
            *(delta(0, text="You have "), stop(0)),
            *(delta(1, citation=CITATION), delta(1, text="a month."), delta(1, citation=CITATION), stop(1)),
        ],
        {"content": "You have a month."},
    ),
    "a server's tool": (
        [
            {"toolUse": SERVER_CALL},
            {"toolResult": {"toolUseId": "tooluse_1", "content": [{"json": {"n": 1}}]}},
        ],
        [
            start(0, toolUse={key: value for key, value in SERVER_CALL.items() if key != "input"}),
            *(delta(0, toolUse={"input": '{"order": 17}'}), stop(0)),
            start(1, toolResult={"toolUseId": "tooluse_1"}),
            *(delta(1, toolResult=[{"json": {"n": 1}}]), stop(1)),
        ],
        {},
    ),
    "image": (
        [{"image": {"format": "png", "source": {"bytes": "cGl4ZWxz"}}}],
        [start(0, image={"format": "png"}), delta(0, image={"source": {"bytes": "cGl4ZWxz"}}), stop(0)],
        {},
    ),
    "nothing": ([], [], {}),
}


def neutral(response):
    return {key: response[key] for key in ("content", "reasoning", "tool_calls") if key in response}


def through_frames(events):
    return frames.EVENTS.parse(b"".join(aws.frames(events)))


@pytest.mark.parametrize("name", REPLIES)
def test_a_reply_comes_back_in_either_form(name):
    blocks, events, fields = REPLIES[name]
    body, events = reply(*blocks), stream(*events)
    whole, streamed = CODEC.dump_reply(body, ASKED), CODEC.dump_stream(through_frames(events), ASKED)
    assert neutral(whole) == neutral(streamed) == fields
    assert whole["usage"] == streamed["usage"] == {"input_tokens": 12, "output_tokens": 5}
    assert CODEC.load_reply(whole, ASKED) == CODEC.load_reply(streamed, ASKED) == body
    assert CODEC.load_stream(streamed, ASKED) == events
    assert "unsent" not in json.dumps(streamed)
    assert CODEC.load_reply(CODEC.dump_stream(CODEC.load_stream(whole, ASKED), ASKED), ASKED) == body
    for count in range(len(events)):
        cut = CODEC.dump_stream(events[:count], ASKED, partial=True)
        assert CODEC.load_stream(cut, ASKED, partial=True) == events[:count]


def test_what_is_unknown_survives():
    body = {**reply({"hologram": {"depth": 3}}, {"text": "Look.", "mood": "calm"}), "trace": {"a": 1}}
    response = CODEC.dump_reply(body, ASKED)
    assert (response["content"], CODEC.load_reply(response, ASKED)) == ("Look.", body)
    unknown = [start(0, hologram={}), delta(0, hologram={"depth": 3}), stop(0), {"newEvent": {"a": 1}}]
    events = stream(*unknown, delta(1, text="Look."), stop(1))
    response = CODEC.dump_stream(events, ASKED)
    assert (response["content"], CODEC.load_stream(response, ASKED)) == ("Look.", events)


@pytest.mark.parametrize(
    "body", [{}, [], "text", {"output": {"other": 1}}, reply({"type": "text"}), reply("a")]
)
def test_a_misshapen_reply_survives(body):
    assert CODEC.load_reply(CODEC.dump_reply(body, ASKED), ASKED) == body


def test_an_edit_reaches_both_forms_and_keeps_the_signature():
    blocks, events, _ = REPLIES["reasoning"]
    edit = {"content": "No, not today.", "tool_calls": [{"name": "refund", "arguments": {"order": 18}}]}
    for response in (CODEC.dump_reply(reply(*blocks), ASKED), CODEC.dump_stream(stream(*events), ASKED)):
        edited = {**response, **edit}
        folded = CODEC.dump_stream(CODEC.load_stream(edited, ASKED), ASKED)
        for body in (CODEC.load_reply(edited, ASKED), CODEC.load_reply(folded, ASKED)):
            thought, _, text, call = body["output"]["message"]["content"]
            assert (thought, text, body["stopReason"]) == (THOUGHT, {"text": "No, not today."}, "tool_use")
            assert (call["toolUse"]["input"], call["toolUse"]["toolUseId"][:8]) == ({"order": 18}, "tooluse_")


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("max_tokens", "length"),
        ("guardrail_intervened", "content_filter"),
        ("content_filtered", "content_filter"),
        ("stop_sequence", None),
        ("malformed_tool_use", "malformed_tool_use"),
    ],
)
def test_finish_reasons(theirs, ours):
    response = CODEC.dump_reply(reply({"text": "Hi"}, reason=theirs), ASKED)
    assert (response.get("finish_reason"), CODEC.load_reply(response, ASKED)["stopReason"]) == (ours, theirs)


REQUEST = {
    "system": [{"text": "Be brief."}],
    "inferenceConfig": {"temperature": 0, "maxTokens": 50},
    "toolConfig": {
        "tools": [{"toolSpec": {"name": "refund", "inputSchema": {"json": {"type": "object"}}}}],
        "toolChoice": {"auto": {}},
    },
    "messages": [
        {"role": "user", "content": [{"text": "Refund it."}]},
        {"role": "assistant", "content": [THOUGHT, {"text": "Sure."}, {"toolUse": CALL}]},
        {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": "tooluse_1", "content": [{"text": "Done."}]}}],
        },
    ],
}


def dumped(body, path="/model/nova/converse"):
    return CODEC.dump_request(CODEC.with_path(body, path), path)


def test_a_request_is_neutral():
    arn = "arn:aws:bedrock:us-east-1:1:inference-profile/nova"
    kind, name, request = dumped(REQUEST, f"/gateway/model/{arn.replace('/', '%2F')}/converse-stream")
    assert (kind, name, request) == ("llm", arn, dumped(REQUEST)[2])
    assert request["messages"][2].pop("echoed") == [{"type": "reasoningContent", "block": THOUGHT}]
    assert request == {
        "params": {"maxTokens": 50, "temperature": 0, "toolChoice": {"auto": {}}},
        "tools": [{"name": "refund", "parameters": {"type": "object"}}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Refund it."},
            {
                "role": "assistant",
                "content": "Sure.",
                "tool_calls": [{"id": "tooluse_1", "name": "refund", "arguments": {"order": 17}}],
            },
            {"role": "tool", "tool_call_id": "tooluse_1", "content": "Done."},
        ],
    }


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path


def test_every_part_of_a_request_is_compared():
    body = copy.deepcopy(REQUEST)
    result = {"toolUseId": "tooluse_1", "status": "error", "content": [{"json": {"n": 1}}]}
    body["messages"][2]["content"] += [
        {"toolResult": result},
        {"image": {"format": "png", "source": {"bytes": "cGl4ZWxz"}}},
        {"image": {"format": "png", "source": {"s3Location": {"uri": "s3://a/b"}}}},
        {
            "document": {
                "format": "csv",
                "name": "a",
                "source": {"bytes": "YSxi"},
                "citations": {"enabled": True},
            }
        },
        {"guardContent": {"text": {"text": "Is it?", "qualifiers": ["query"]}}},
        {"cachePoint": {"type": "default"}},
        {"hologram": {"depth": 3}},
        {"type": "text", "text": "Another API's form."},
    ]
    body["messages"][1]["content"] += [{"toolUse": SERVER_CALL}, {"hologram": {}}]
    body["toolConfig"]["tools"] += [
        {"systemTool": {"name": "nova_grounding"}},
        {"cachePoint": {"type": "default"}},
    ]
    body["inferenceConfig"]["topK"] = 3
    body.update(guardrailConfig={"guardrailIdentifier": "g"}, stream=True, model="other", newField=1)
    usual = dumped(body)
    assert "native" not in usual[2]
    assert [path for path in leaves(body) if dumped(patch.put(body, path, "changed")) == usual] == []


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("messages", 0, "content"), "Refund it."),
        (("messages", 1, "content"), [{"toolUse": CALL}, THOUGHT, {"text": "Sure."}]),
        (("messages", 1, "content"), [THOUGHT, {"text": ""}, {"text": "Sure."}, {"toolUse": CALL}]),
        (("messages", 1, "content", 2, "toolUse", "input"), '{"order": 17}'),
        (("system",), "Be brief."),
    ],
)
def test_a_form_that_bedrock_refuses_is_another_request(path, value):
    assert dumped(patch.put(REQUEST, path, value)) != dumped(REQUEST)


def test_only_bedrocks_paths_are_its_calls():
    body = {"messages": []}
    assert wire.find("POST", "/model/nova/converse-stream", body) is CODEC
    assert wire.find("POST", "/bots/1/converse", body) is None
    assert wire.find("POST", "/chain/invoke", body) is None
    assert wire.find("POST", "/model/amazon.nova/invoke", body) is None


def test_frames_may_be_cut_anywhere_and_botocore_reads_ours():
    buffer = pytest.importorskip("botocore.eventstream").EventStreamBuffer()
    failures = [
        aws.frame("throttlingException", {"message": "é"}, "exception"),
        aws.frame("Lost", "Gone", "error"),
    ]
    data = b"".join([*aws.frames([delta(0, text="é")]), *failures])
    parser = frames.Parser(frames.EVENTS)
    events = [event for at in range(len(data)) for event in parser.feed(data[at : at + 1])]
    assert events == frames.EVENTS.parse(data + b"\0\0\0\0 is no frame at all")
    buffer.add_data(data + b"".join(frames.EVENTS.write(events)))
    read = [({**message.headers, "sent": 0}, message.payload) for message in buffer]
    assert (len(read), read[:3]) == (6, read[3:])
    assert frames.EVENTS.parse(data.replace(b"Gone", b"Here")) == events[:2]


@traffic_cloud.needs_cloud_traffic
def test_real_replies_come_back_and_stand_once():
    for name, exchange in traffic_cloud.exchanges("bedrock-converse"):
        asked = CODEC.with_path(exchange.request, exchange.path)
        assert not CODEC.dump_request(asked, exchange.path)[2].keys() & {"native", "settings"}, name
        if exchange.status != 200:
            continue
        if exchange.streamed:
            events = frames.EVENTS.parse(exchange.data)
            response = CODEC.dump_stream(events, asked)
            unpadded = [{each.event: {**json.loads(each.data), "p": 0}} for each in events]
            again = [
                {each.event: {**json.loads(each.data), "p": 0}} for each in CODEC.load_sse(response, asked)
            ]
            assert again == unpadded, name
        else:
            response = CODEC.dump_reply(json.loads(exchange.data), asked)
            assert CODEC.load_reply(response, asked) == json.loads(exchange.data), name
        text = response.get("content", "")
        assert len(text) < 20 or json.dumps(text)[1:-1] not in json.dumps(response["native"]), name
