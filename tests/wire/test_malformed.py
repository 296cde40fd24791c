"""Within one API, a request that the provider refuses never reads the same as one that it accepts."""

import copy
import random

import pytest

from agenttape import wire
from tests.support.traffic import PATHS, exchanges, needs_traffic
from tests.wire.test_requests import BODIES, PNG, SCHEMA, TOOL

CHAT_TOOL = {"type": "function", "function": {**TOOL, "parameters": SCHEMA}}
RESPONSES_TOOL = {"type": "function", **TOOL, "parameters": SCHEMA, "strict": False}
MESSAGES_TOOL = {**TOOL, "input_schema": SCHEMA}
CHAT_IMAGE = {"type": "image_url", "image_url": {"url": PNG}}
RESPONSES_IMAGE = {"type": "input_image", "image_url": PNG}
MESSAGES_IMAGE = BODIES[wire.MESSAGES]["messages"][0]["content"][0]
RESULT, TEXT = BODIES[wire.MESSAGES]["messages"][2]["content"]
GONE = object()

# For each API: a place in its well-formed body, and what the provider refuses there.
MISTAKES = {
    wire.CHAT: {
        "tools.0": [RESPONSES_TOOL, MESSAGES_TOOL, {**TOOL, "parameters": SCHEMA}],
        "messages.1.content.0": [RESPONSES_IMAGE, MESSAGES_IMAGE, {"type": "image_url", "image_url": PNG}],
        "messages.2.content": [["Look."], {"type": "text", "text": "Look."}],
        "messages.2.tool_calls.0.type": [GONE, "tool"],
        "messages.2.tool_calls.0.function.arguments": [{"a": 1}],
        "messages.3.content": [["2"]],
        "messages.4.content.0.type": ["input_text", "output_text"],
        "stream_options": [{"include_usage": True}],
    },
    wire.RESPONSES: {
        "tools.0": [CHAT_TOOL, MESSAGES_TOOL, {**TOOL, "parameters": SCHEMA}],
        "instructions": [["Be brief."]],
        "input.0.content.0": [CHAT_IMAGE, MESSAGES_IMAGE, {**RESPONSES_IMAGE, "image_url": {"url": PNG}}],
        "input.1.content.0.type": ["input_text", "text"],
        "input.2.arguments": [{"a": 1}],
        "input.3.type": ["custom_tool_call_output"],
        "input.3.output": [[{"type": "text", "text": "2"}], {"type": "input_text", "text": "2"}],
        "input.4.type": ["text"],
    },
    wire.MESSAGES: {
        "tools.0": [CHAT_TOOL, RESPONSES_TOOL, {**TOOL, "parameters": SCHEMA}],
        "system.0": ["Be brief.", {"type": "input_text", "text": "Be brief."}],
        "messages.0.content.0": [CHAT_IMAGE, RESPONSES_IMAGE, {"type": "image", "url": PNG}],
        "messages.1.content.0.type": ["output_text"],
        "messages.1.content.1.input": ['{"a": 1}'],
        "messages.2.content": [[TEXT, RESULT], [RESULT, "And?"], [{**RESULT, "content": ["2"]}, TEXT]],
    },
}


def changed(body, place, value):
    body = holder = copy.deepcopy(body)
    *steps, last = [int(step) if step.isdigit() else step for step in place.split(".")]
    for step in steps:
        holder = holder[step]
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value
    return body


def request_of(codec, body):
    return codec.dump_request(body)[2]


@pytest.mark.parametrize("codec", MISTAKES, ids=lambda codec: codec.dialect)
def test_each_mistake_shows_in_the_shape_alone(codec):
    usual = request_of(codec, BODIES[codec])
    for place, values in MISTAKES[codec].items():
        for value in values:
            request = request_of(codec, changed(BODIES[codec], place, value))
            assert request.pop("shape"), (place, value)
            assert request == usual, (place, value)


@pytest.mark.parametrize("codec", MISTAKES, ids=lambda codec: codec.dialect)
def test_no_mix_of_mistakes_reads_as_well_formed(codec):
    chance, usual = random.Random(13), request_of(codec, BODIES[codec])
    for _ in range(200):
        body = BODIES[codec]
        for place in chance.sample(sorted(MISTAKES[codec]), chance.randint(1, 4)):
            body = changed(body, place, chance.choice(MISTAKES[codec][place]))
        assert request_of(codec, body) != usual, body


def places_in(value, above=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if type(value) is list else ()
    for key, child in children:
        yield ".".join(map(str, (*above, key))), child
        yield from places_in(child, (*above, key))


@pytest.mark.parametrize("codec", MISTAKES, ids=lambda codec: codec.dialect)
def test_a_value_of_another_type_anywhere_is_another_request(codec):
    usual = request_of(codec, BODIES[codec])
    for place, value in places_in(BODIES[codec]):
        if not value or (codec is wire.RESPONSES and place.endswith(".id")):  # These say nothing.
            continue
        others = [7, [value], {"value": value}, *(value[:1] if type(value) is list else ())]
        for other in others:
            assert request_of(codec, changed(BODIES[codec], place, other)) != usual, (place, other)


THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
USE = {"type": "tool_use", "id": "c", "name": "f", "input": {}}
REASONING = {"type": "reasoning", "summary": []}
CALL = {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"}


def reply(*content, **more):
    return {"messages": [{"role": "assistant", "content": list(content) or "Hi", **more}]}


@pytest.mark.parametrize(
    ("codec", "good", "bad"),
    [
        (wire.MESSAGES, reply(THINKING, USE), reply(USE, THINKING)),
        (wire.MESSAGES, reply(USE), reply({"type": "text", "text": ""}, USE)),
        (wire.MESSAGES, {"system": "Hi"}, {"messages": [{"role": "system", "content": "Hi"}]}),
        (wire.CHAT, reply(), reply(tool_calls=[])),
        (wire.CHAT, {"messages": [{"role": "user", "content": ""}]}, {"messages": [{"role": "user"}]}),
        (wire.RESPONSES, {"input": [REASONING, CALL]}, {"input": [CALL, REASONING]}),
        (wire.RESPONSES, {"tools": [RESPONSES_TOOL]}, {"tools": [changed(RESPONSES_TOOL, "strict", GONE)]}),
    ],
)
def test_order_and_emptiness_count_where_the_provider_minds(codec, good, bad):
    request = request_of(codec, bad)
    assert request.pop("shape")
    assert request == request_of(codec, good)


@needs_traffic
@pytest.mark.parametrize("api", PATHS)
def test_requests_that_real_providers_accepted_have_no_shape(api):
    codec = wire.find("POST", PATHS[api])
    found = {
        (name, phrase)
        for name, exchange in exchanges(api)
        if exchange.status == 200
        for phrase in request_of(codec, exchange.request).get("shape", ())
        if "omits strict" not in phrase
    }
    # OpenAI refuses an empty list of calls, and Mistral does not.
    assert {each for each in found if "mistral" not in each[0] or "empty list" not in each[1]} == set()


def test_a_survey_is_no_model_call():
    assert not wire.is_model_call("/v1/surveys/1/responses", {"input": "x"})
    assert wire.is_model_call("/openai/v1/responses?a=1", {"input": "x"})
    assert wire.is_model_call("/openai/deployments/big/embeddings", {"input": "x"})
    assert wire.is_model_call("/gateway/responses", {"model": "m"})


def test_what_a_call_says_outside_its_body():
    path = "/openai/deployments/big/chat/completions?api-version=1&api_key=k&route=eu"
    headers = {"Anthropic-Beta": "b, a,oauth-2025-04-20"}
    request = wire.CHAT.dump_request({"model": "m", "messages": []}, path, headers)[2]
    assert request["settings"] == {"deployment": "big", "query": {"route": "eu"}, "betas": ["a", "b"]}
    assert "settings" not in wire.CHAT.dump_request({"model": "big"}, "/deployments/big/chat/completions")[2]
