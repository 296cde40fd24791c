"""Typed streams and replies of the less usual kinds, each carrying SECRET in pieces."""

import json

from agenttape import wire
from agenttape.wire import sse

SECRET = "sk-test-9f8e7d6c5b4a39281706f5e4d3c2b1a0"
PIECES = ["Use ", SECRET[:9], SECRET[9:22], SECRET[22:], " now."]
TEXT = "".join(PIECES)
ARGUMENTS = ['{ "key": "', SECRET[:15], SECRET[15:], '",\n "n":1.50 }']
ASKED = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
DONE = sse.Event("[DONE]")


def stored(value):
    """A value as it comes back from a file."""
    return json.loads(json.dumps(value))


def comparable(events):
    def one(event):
        try:
            return event._replace(data=json.dumps(json.loads(event.data), sort_keys=True))
        except (TypeError, ValueError):
            return event

    return [one(event) for event in events]


def chunk(delta, index=0, **more):
    choice = {"index": index, "delta": delta, "finish_reason": None, **more}
    return sse.Event(
        json.dumps({"id": "c", "object": "chat.completion.chunk", "model": "m", "choices": [choice]})
    )


def chat(*middle, reason="stop"):
    return [chunk({"role": "assistant", "content": ""}), *middle, chunk({}, finish_reason=reason), DONE]


def call(index, **function):
    head = {"id": f"call_{index}", "type": "function"} if "name" in function else {}
    return chunk({"tool_calls": [{"index": index, **head, "function": function}]})


def token(text):
    rivals = [{"token": t, "logprob": -1.0, "bytes": list(t.encode())} for t in (text, "é")]
    return {"token": text, "logprob": -1.0, "bytes": list(text.encode()), "top_logprobs": rivals}


def named(*events):
    return [sse.Event(json.dumps(event), event["type"]) for event in events]


def message(*middle):
    start = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
    return named(
        {"type": "message_start", "message": {**start, "usage": {"input_tokens": 3, "output_tokens": 1}}},
        *middle,
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 9}},
        {"type": "message_stop"},
    )


def block(index, start, kind=None, key=None, pieces=()):
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        *({"type": "content_block_delta", "index": index, "delta": {"type": kind, key: p}} for p in pieces),
        {"type": "content_block_stop", "index": index},
    ]


def response(output, *middle):
    body = {"id": "resp_1", "object": "response", "model": "m", "output": [], "status": "in_progress"}
    return named(
        {"type": "response.created", "response": body},
        *middle,
        {"type": "response.completed", "response": {**body, "output": output, "status": "completed"}},
    )


def deltas(kind, pieces=PIECES, **where):
    return [{"type": f"response.{kind}.delta", "delta": piece, **where} for piece in pieces]


def said(text):
    return {
        "id": "i",
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    }


def thought(piece):
    return [{"type": "thinking", "thinking": [{"type": "text", "text": piece}]}]


TEXT_BLOCK = {"type": "text", "text": ""}
TOOL_BLOCK = {"type": "tool_use", "id": "toolu_1", "name": "f", "input": {}}
CHAT = {
    "two choices": [
        *(chunk({"content": piece}, index) for piece in PIECES for index in (1, 0)),
        *(chunk({}, index, finish_reason="stop") for index in (0, 1)),
        DONE,
    ],
    "logprobs": chat(
        *(chunk({"content": p}, logprobs={"content": [token(p)], "refusal": None}) for p in PIECES)
    ),
    "refusal": chat(*(chunk({"refusal": piece}) for piece in PIECES)),
    "audio": chat(*(chunk({"audio": {"id": "a", "transcript": piece, "data": "AAAA"}}) for piece in PIECES)),
    "function_call": chat(*(chunk({"function_call": {"arguments": piece}}) for piece in ARGUMENTS)),
    "interleaved calls": chat(
        call(0, name="f", arguments=""),
        call(1, name="g", arguments=""),
        *(call(index, arguments=piece) for piece in ARGUMENTS for index in (0, 1)),
        reason="tool_calls",
    ),
    "calls with no index or id": chat(
        *(chunk({"tool_calls": [{"function": {"name": n, "arguments": "".join(ARGUMENTS)}}]}) for n in "fg")
    ),
    "arguments cut short": chat(
        call(0, name="f"), *(call(0, arguments=p) for p in ARGUMENTS[:3]), reason="length"
    ),
    "reasoning details": chat(
        *(
            chunk({"reasoning": p, "reasoning_details": [{"type": "t", "text": p, "index": 0}]})
            for p in PIECES
        )
    ),
    "content as blocks": chat(
        *(chunk({"content": thought(p)}) for p in PIECES), *(chunk({"content": p}) for p in PIECES)
    ),
    "text beside the delta": chat(*(chunk({"content": piece}, text=piece) for piece in PIECES)),
    "unknown field": chat(*(chunk({"x.y": piece, "notes": {"draft": piece}}) for piece in PIECES)),
    "azure's empty first chunk": [
        sse.Event('{"id": "", "model": "", "object": "", "choices": [], "prompt_filter_results": [{}]}'),
        *chat(*(chunk({"content": piece}) for piece in PIECES)),
    ],
    "comments and ids": [
        sse.Event(comment="keep alive"),
        *(chunk({"content": p})._replace(id=str(n), event="message") for n, p in enumerate(PIECES)),
        sse.Event(retry="10"),
    ],
    "error": [*(chunk({"content": piece}) for piece in PIECES), sse.Event('{"error": {"message": "No."}}')],
    "not json": [sse.Event(piece) for piece in PIECES],
    "nonsense": [sse.Event(json.dumps({"choices": [{"delta": piece}], "$drop": 1})) for piece in PIECES],
}
MESSAGES = {
    "interleaved blocks": message(
        *(
            event
            for pair in zip(
                block(0, TEXT_BLOCK, "text_delta", "text", PIECES),
                block(1, TOOL_BLOCK, "input_json_delta", "partial_json", ["", *ARGUMENTS]),
                strict=True,
            )
            for event in pair
        )
    ),
    "citations": message(
        *block(0, {**TEXT_BLOCK, "citations": []}, "citations_delta", "citation", [{"n": 1}, {"n": 2}]),
        *block(1, TEXT_BLOCK, "text_delta", "text", PIECES),
    ),
    "server tool": message(
        *block(0, {**TOOL_BLOCK, "type": "server_tool_use"}, "input_json_delta", "partial_json", ARGUMENTS)
    ),
    "input cut short": message(*block(0, TOOL_BLOCK, "input_json_delta", "partial_json", ARGUMENTS[:3])),
    "whole blocks": message(
        *block(0, {**TEXT_BLOCK, "text": TEXT}), *block(1, {**TOOL_BLOCK, "input": {"a": 1}})
    ),
    "unknown delta": message(*block(0, {"type": "poem"}, "poem_delta", "verse", PIECES)),
    "unknown event": message(*({"type": "whisper", "text": piece} for piece in PIECES)),
    "no block start": message(*block(0, TEXT_BLOCK, "text_delta", "text", PIECES)[1:]),
}
RESPONSES = {
    "deltas alone": response([said(TEXT)], *deltas("output_text", output_index=0, content_index=0)),
    "no final output": response([], *deltas("output_text", output_index=0, content_index=0)),
    "no indices": response([said(TEXT)], *deltas("output_text")),
    "another final text": response(
        [said("Withheld.")], *deltas("output_text", output_index=0, content_index=0)
    ),
    "audio": response([], *deltas("audio.transcript")),
    "custom tool": response(
        [{"type": "custom_tool_call", "call_id": "c", "name": "f", "input": TEXT}],
        *deltas("custom_tool_call_input", output_index=0),
    ),
    "refusal": response(
        [{**said(""), "content": [{"type": "refusal", "refusal": TEXT}]}],
        *deltas("refusal", output_index=0, content_index=0),
    ),
}
STREAMS = {
    f"{codec.dialect}: {name}": (codec, events)
    for codec, streams in ((wire.CHAT, CHAT), (wire.MESSAGES, MESSAGES), (wire.RESPONSES, RESPONSES))
    for name, events in streams.items()
}
