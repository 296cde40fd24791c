import pytest

from agenttape import wire
from agenttape.wire.arguments import parse_arguments, spell, spelling_of

SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}}
TOOL = {"name": "f", "description": "Does it."}
PNG = "data:image/png;base64,AAAA"
BODIES = {
    wire.CHAT: {
        "tools": [{"type": "function", "function": {**TOOL, "parameters": SCHEMA}}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": PNG}}]},
            {
                "role": "assistant",
                "content": "Look.",
                "refusal": None,
                "annotations": [],
                "tool_calls": [
                    {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
                ],
            },
            {"role": "tool", "tool_call_id": "c", "content": "2"},
            {"role": "user", "content": [{"type": "text", "text": "And?"}]},
        ],
    },
    wire.RESPONSES: {
        "tools": [{"type": "function", **TOOL, "parameters": SCHEMA, "strict": False}],
        "instructions": "Be brief.",
        "input": [
            {"role": "user", "content": [{"type": "input_image", "image_url": PNG, "detail": "auto"}]},
            {"id": "msg_1", "role": "assistant", "content": [{"type": "output_text", "text": "Look."}]},
            {"id": "fc_1", "type": "function_call", "call_id": "c", "name": "f", "arguments": '{"a":1}'},
            {"type": "function_call_output", "call_id": "c", "output": "2"},
            {"role": "user", "content": "And?"},
        ],
    },
    wire.MESSAGES: {
        "tools": [{**TOOL, "input_schema": SCHEMA}],
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [
            {
                "role": "user",
                "content": [
                    {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
                ],
            },
            {
                "role": "assistant",
                "content": [
                    {"type": "text", "text": "Look.", "citations": None},
                    {
                        "type": "tool_use",
                        "id": "c",
                        "name": "f",
                        "input": {"a": 1},
                        "caller": {"type": "direct"},
                    },
                ],
            },
            {
                "role": "user",
                "content": [
                    {"type": "tool_result", "tool_use_id": "c", "content": "2", "is_error": False},
                    {"type": "text", "text": "And?"},
                ],
            },
        ],
    },
}


@pytest.mark.parametrize("codec", BODIES, ids=lambda codec: codec.dialect)
def test_every_api_gives_the_same_request(codec):
    body = {
        **BODIES[codec],
        "model": "m",
        "temperature": 0,
        "stream": True,
        "stream_options": {},
        "stop": None,
    }
    assert codec.dump_request(body) == (
        "llm",
        "m",
        {
            "params": {"temperature": 0},
            "tools": [{**TOOL, "parameters": SCHEMA}],
            "messages": [
                {"role": "system", "content": "Be brief."},
                {"role": "user", "content": [{"type": "image", "url": PNG}]},
                {
                    "role": "assistant",
                    "content": "Look.",
                    "tool_calls": [{"id": "c", "name": "f", "arguments": {"a": 1}}],
                },
                {"role": "tool", "tool_call_id": "c", "content": "2"},
                {"role": "user", "content": "And?"},
            ],
        },
    )


def test_what_else_is_sent_is_kept():
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    cached = {"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}
    failed = {"type": "tool_result", "tool_use_id": "c", "is_error": True}
    sent = [{"role": "assistant", "content": [thinking]}, {"role": "user", "content": [failed, cached]}]
    assert wire.anthropic_messages(sent) == [
        {"role": "assistant", "echoed": [thinking]},
        {"role": "tool", "tool_call_id": "c", "native": {"is_error": True}},
        {"role": "user", "content": "Hi", "native": {"cache_control": {"type": "ephemeral"}}},
    ]
    assert wire.neutral_tool({"type": "web_search"}) == {
        "name": "web_search",
        "native": {"type": "web_search"},
    }


def test_a_malformed_request_is_still_a_request():
    assert wire.CHAT.dump_request({"messages": [7]})[2]["native"] == {"openai-chat": {"messages": [7]}}


def test_finding_a_codec():
    azure = "/openai/deployments/my%20model/chat/completions?api-version=1"
    assert wire.find("post", azure).dump_request({"messages": []}, azure)[1] == "my model"
    assert wire.find("POST", "/anthropic/v1/messages?beta=true") is wire.MESSAGES
    assert wire.find("POST", "embeddings", {"input": "a"}) is wire.EMBEDDINGS
    assert wire.find("POST", "/survey/responses", {"answer": 3}) is None
    for path in ("/v1/messages/count_tokens", "/v1/threads/1/messages", "/v1/responses/1/cancel"):
        assert wire.find("POST", path) is None
    assert wire.find("GET", "/v1/chat/completions") is None


@pytest.mark.parametrize(
    "text",
    [
        '{"a":"é"}',
        '{"a": "\\u00e9"}',
        '{ "a" :[1.50,"hush\\/"],\n"b":"\\u003c"}',
        '{"a":1,"a":2}',
        "[1]",
        "",
        '{"a":NaN}',
        "{",
    ],
)
def test_arguments_keep_their_spelling_until_edited(text):
    arguments = parse_arguments(text)
    spelling = spelling_of(text, arguments)
    assert spell(arguments, spelling) == text
    assert "hush" not in spelling
    assert parse_arguments(spell({"z": [True]}, spelling)) == {"z": [True]}
