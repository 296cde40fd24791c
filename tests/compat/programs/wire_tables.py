"""The usual bodies, events and errors of the model APIs, from which `native` stores only the difference.

The programs read plain JSON through httpx, so that no SDK hides a key.
"""

import json

import httpx

from agenttape import wire

CHAT, RESPONSES, MESSAGES = "/v1/chat/completions", "/v1/responses", "/v1/messages"
USAGE = {"input_tokens": 11, "output_tokens": 7}
ARGUMENTS = {"city": "Zürich", "tags": ["a/b", "<c>"]}
FULL = {
    "content": "Two words.",
    "reasoning": "Think first.",
    "tool_calls": [{"name": "lookup", "arguments": {"order_id": 17}}],
    "usage": USAGE,
}


def _ask(client, path, **options):
    conversation = "input" if path == RESPONSES else "messages"
    reply = client.post(
        path, json={"model": "test", conversation: [{"role": "user", "content": "Go."}], **options}
    )
    if "event-stream" not in reply.headers["content-type"]:
        return [reply.status_code, reply.headers["content-type"], reply.json()]
    lines = [line.removeprefix("data: ") for line in reply.text.splitlines() if line]
    return [json.loads(line) if line.startswith("{") else line for line in lines]


def _typed(world, path, cases):
    """Each case is an outcome to type into the cassette, and the options of the request that gets it."""
    seen = []
    with httpx.Client(base_url=world.site.root) as client:
        for outcome, options in cases:
            world.typed.append(outcome)
            world.site.say(content="Replaced.")
            seen.append(_ask(client, path, **options))
    return seen


def _without_native(dialect):
    cases = [({"response": FULL}, {}), ({"response": FULL}, {"stream": True}), ({"response": {}}, {})]
    for response in (FULL, {"content": "Bare."}):
        cases.append(({"response": {**response, "native": {dialect: {"$bare": True}}}}, {}))
    for reason in ("length", "content_filter"):
        cases.append(({"response": {"content": "Cut.", "finish_reason": reason}}, {}))
    return cases


def _whole_and_streamed(world, path, keys, **stream_options):
    world.site.say_with(**keys)
    world.site.say_with(**keys)
    with httpx.Client(base_url=world.site.root) as client:
        return [_ask(client, path), _ask(client, path, stream=True, **stream_options)]


def run_chat_defaults(world):
    counted = {"stream": True, "stream_options": {"include_usage": True}}
    return _typed(world, CHAT, [*_without_native("openai-chat"), ({"response": {"content": "Hi."}}, counted)])


def run_responses_defaults(world):
    cases = _without_native("openai-responses")
    for status in ("failed", "cancelled", "queued", "incomplete"):
        cases.append(
            ({"response": {"finish_reason": status, "native": {"openai-responses": {"$bare": True}}}}, {})
        )
    echoed = {"temperature": 0.5, "reasoning": {"effort": "low"}, "service_tier": "flex", "stream": True}
    cases.append(({"response": {"finish_reason": "length"}}, echoed))
    return _typed(world, RESPONSES, cases)


def run_messages_defaults(world):
    return _typed(world, MESSAGES, _without_native("anthropic-messages"))


def run_error_defaults(world):
    statuses = (400, 401, 403, 404, 413, 429, 500, 504, 529)
    cases = [({"error": {"status": status, "message": "No."}}, {}) for status in statuses]
    return [_typed(world, CHAT, cases), _typed(world, MESSAGES, cases)]


def run_chat_blocks(world):
    spellings = [
        json.dumps(ARGUMENTS, ensure_ascii=False, separators=(",", ":")),
        json.dumps(ARGUMENTS, ensure_ascii=False),
        json.dumps(ARGUMENTS, ensure_ascii=False, indent=2),
        json.dumps(ARGUMENTS, separators=(",", ":")),
        json.dumps(ARGUMENTS),
        '{ "city" : "Z\\u00fcrich", "tags" : ["a\\/b", "\\u003cc\\u003e"] }',
        "{not json",
    ]
    calls = [
        {"id": f"call_{number}", "type": "function", "function": {"name": "lookup", "arguments": text}}
        for number, text in enumerate(spellings)
    ]
    calls.append({"id": "call_sql", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}})
    thought = "A thought that is long enough."
    blocks = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
        {"type": "text", "text": "Yes."},
    ]
    token = {"token": "Yes", "logprob": -0.5, "bytes": [89, 101, 115]}
    details = [{"type": "reasoning.text", "text": thought, "format": "plain", "index": 0}]
    seen = []
    for message, logprobs in [
        ({"content": None, "tool_calls": calls}, None),
        ({"content": blocks}, None),
        ({"content": "Yes", "reasoning": thought, "reasoning_details": details}, None),
        ({"content": "Yes"}, {"content": [{**token, "top_logprobs": [token]}], "refusal": None}),
    ]:
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
        keys = {"choices": [{**choice, "logprobs": logprobs}], "provider": "Shop", "citations": ["a"]}
        seen += _whole_and_streamed(world, CHAT, keys)
    return seen


def run_responses_items(world):
    cited = {
        "type": "url_citation",
        "url": "https://shop.test",
        "title": "Shop",
        "start_index": 0,
        "end_index": 1,
    }
    parts = [
        {"type": "output_text", "text": "Yes.", "annotations": [cited], "logprobs": []},
        {"type": "refusal", "refusal": "No."},
    ]
    done = {"status": "completed"}
    output = [
        {"id": "rs_0", "type": "reasoning", "summary": []},
        {
            "id": "rs_1",
            "type": "reasoning",
            "summary": [{"type": "summary_text", "text": "Short."}],
            "content": [{"type": "reasoning_text", "text": "Long."}],
        },
        {"id": "msg_1", "type": "message", "role": "assistant", "content": parts, **done},
        {
            "id": "fc_1",
            "type": "function_call",
            "call_id": "call_1",
            "name": "lookup",
            "arguments": "{}",
            **done,
        },
        {
            "id": "ctc_1",
            "type": "custom_tool_call",
            "call_id": "call_2",
            "name": "sql",
            "input": "GO",
            **done,
        },
        {"id": "mcp_1", "type": "mcp_call", "name": "find", "arguments": "{}", "output": "Found."},
        {"id": "mcp_2", "type": "mcp_list_tools", "tools": [{"name": "find"}]},
        {"id": "ci_1", "type": "code_interpreter_call", "code": "1+1", "outputs": [], **done},
    ]
    return _whole_and_streamed(world, RESPONSES, {"output": output, "completed_at": 1_767_225_601})


def run_messages_blocks(world):
    content = [
        {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"},
        {"type": "redacted_thinking", "data": "aGlkZGVu"},
        {"type": "compaction", "content": "Earlier."},
        {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "shop"}},
        {"type": "text", "text": "Yes.", "citations": [{"type": "char_location", "cited_text": "Y"}]},
        {"type": "text", "text": "More."},
        {"type": "tool_use", "id": "toolu_1", "name": "lookup", "input": {"order_id": 17}},
    ]
    usage = {
        **USAGE,
        "cache_creation": {"ephemeral_5m_input_tokens": 3},
        "service_tier": "standard",
        "inference_geo": "eu",
        "server_tool_use": {"web_search_requests": 1},
        "output_tokens_details": {"thinking_tokens": 2},
        "iterations": [],
    }
    ending = {"stop_reason": "stop_sequence", "stop_sequence": "END", "stop_details": {"type": "none"}}
    more = {"container": {"id": "box_1"}, "context_management": {"applied_edits": []}}
    return _whole_and_streamed(world, MESSAGES, {"content": content, "usage": usage, **ending, **more})


def _events(*events):
    return "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)


def run_chat_rare_streams(world):
    details = [{"type": "note", "id": "n1", "name": "first", "channel": "aside", "role": "x", "text": "Hm."}]
    messages = [
        {"extra": "Before.", "content": "One.", "seed": 7, "reasoning_details": details},
        {"content": "Two.", "name": "Bob"},
    ]
    choices = [
        {"index": index, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
        for index, message in enumerate(messages)
    ]
    seen = _whole_and_streamed(world, CHAT, {"choices": choices}, n=2)

    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "test"}
    deltas = [{"role": "assistant", "content": ""}, {"content": "One"}, {"content": " two."}]
    chunks = [
        {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}], "obfuscation": "abc"}
        for delta in deltas
    ]
    finish = {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}
    unasked_usage = {**head, "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 2}}
    failure = {"error": {"message": "Overloaded."}}
    with httpx.Client(base_url=world.site.root) as client:
        for events in (
            [*chunks, finish, unasked_usage, "[DONE]"],
            [*chunks, failure],
            [{"odd": 1}, "[DONE]"],
        ):
            world.site.send(_events(*events), content_type="text/event-stream")
            seen.append(_ask(client, CHAT, stream=True))
    return seen


def run_chat_edited_blocks(world):
    native = {"openai-chat": {"$content": ["thinking"], "$reasoning": "content"}}
    return _typed(
        world, CHAT, [({"response": {"content": "Added.", "reasoning": "Hm.", "native": native}}, {})]
    )


def run_responses_rare_items(world):
    def bare(layout, **response):
        return {"response": {**response, "native": {"openai-responses": {"$bare": True, "$layout": layout}}}}

    call = {"id": "call_1", "name": "sql", "arguments": "GO"}
    cases = [
        (bare(["reasoning", "custom_tool_call", {"type": "note", "id": ""}], tool_calls=[call]), {}),
        (
            {"response": {"finish_reason": "failed", "native": {"openai-responses": {"$bare": True}}}},
            {"stream": True},
        ),
    ]
    return _typed(world, RESPONSES, cases)


def run_responses_rare_stream(world):
    token = {"token": "Yes", "logprob": -0.5}
    part = {"type": "output_text", "text": "Yes", "annotations": [], "logprobs": [token]}
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }
    call = {"id": "fc_1", "type": "function_call", "call_id": "call_1", "name": "lookup", "arguments": "{}"}
    body = {
        "id": "resp_1",
        "object": "response",
        "model": "test",
        "status": "completed",
        "output": [message, call],
    }
    place = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    events = [
        ("queued", {"response": {**body, "status": "in_progress", "output": []}}),
        (
            "output_item.added",
            {"output_index": 0, "item": {**message, "status": "in_progress", "content": []}},
        ),
        ("output_text.delta", {**place, "delta": "", "logprobs": []}),
        ("output_text.delta", {**place, "delta": "Yes", "logprobs": [token], "obfuscation": "abc"}),
        ("output_text.done", {**place, "text": "Yes", "logprobs": [token]}),
        ("output_item.added", {"output_index": 1, "item": call}),
        ("completed", {"response": body}),
    ]
    text = _events(*({"type": f"response.{kind}", **fields} for kind, fields in events))
    world.site.send(text, content_type="text/event-stream")
    with httpx.Client(base_url=world.site.root) as client:
        return _ask(client, RESPONSES, stream=True)


def run_responses_opening_events(world):
    """The opening events leave out what only the finished response has."""
    part = {
        "type": "output_text",
        "text": "Yes",
        "annotations": [],
        "logprobs": [{"token": "Yes", "logprob": -0.5}],
    }
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }
    world.site.say_with(
        output=[message], status="cancelled", error={"code": "late"}, moderation={"flagged": False}
    )
    with httpx.Client(base_url=world.site.root) as client:
        return _ask(client, RESPONSES, stream=True)


def run_messages_unknown_delta(world):
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "test", "content": []}
    events = [
        {"type": "message_start", "message": {**message, "usage": {"input_tokens": 1, "output_tokens": 0}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "song", "tune": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "song_delta", "tune": "La."}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_stop"},
    ]
    text = "".join(f"event: {event['type']}\n{_events(event)}" for event in events)
    world.site.send(text, content_type="text/event-stream")
    with httpx.Client(base_url=world.site.root) as client:
        return _ask(client, MESSAGES, stream=True)


def run_chat_replayed_another_way(world):
    """A whole reply is streamed, a stream's usage is not asked for, and errors lack their envelopes."""
    messages = [{"extra": "Before.", "content": "One.", "seed": 7}, {"content": "Two."}]
    choices = [
        {"index": index, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
        for index, message in enumerate(messages)
    ]
    whole = wire.CHAT.dump_reply({"id": "chatcmpl-1", "model": "test", "choices": choices}, {"model": "test"})
    stream = {"$stream": {"events": ["start", "content", "finish", "+usage", "[DONE]"]}}
    cases = [
        ({"response": whole}, {"stream": True}),
        (
            {"response": {"content": "Hi.", "usage": USAGE, "native": {"openai-chat": stream}}},
            {"stream": True},
        ),
        ({"error": {"status": 400, "message": "No.", "body": {"detail": "Typed."}}}, {}),
        ({"error": {"status": 400}}, {}),
    ]
    return _typed(world, CHAT, cases)
