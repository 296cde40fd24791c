"""The Gemini codec, as pure functions: real traffic, and the shapes that the real traffic lacks."""

import copy
import json

import pytest

from agenttape import wire
from agenttape.protocols import http_routes
from agenttape.protocols.http import Head, Reply, Request
from agenttape.wire import patch, sse
from tests.support import traffic_cloud

MODEL = "/v1beta/models/gemini-test"
PLAIN, EVENTS, ARRAY = ":generateContent", ":streamGenerateContent?alt=sse", ":streamGenerateContent"
HELLO = {"contents": [{"role": "user", "parts": [{"text": "Hello"}]}]}


def route(ending=PLAIN, body=HELLO, model=MODEL):
    headers = [("content-type", "application/json")]
    return http_routes.classify(
        Request("POST", f"http://127.0.0.1{model}{ending}", headers, json.dumps(body).encode())
    )


def reply(data, media="text/event-stream"):
    return Reply(Head(200, [("content-type", media)]), [data])


def as_events(chunks):
    return reply(b"".join(b"data: %s\r\n\r\n" % json.dumps(chunk).encode() for chunk in chunks))


def as_json(body):
    return reply(json.dumps(body, indent=2).encode(), "application/json")


def read(served):
    data = b"".join(served.chunks)
    if "event-stream" in dict(served.head.headers)["content-type"]:
        return [json.loads(event.data) for event in sse.parse(data)]
    return json.loads(data)


def chunk(*parts, **keys):
    return {"candidates": [{"content": {"parts": list(parts), "role": "model"}, **keys}]}


def said(response):
    return {
        key: response.get(key) for key in ("content", "reasoning", "tool_calls", "finish_reason", "usage")
    }


def signatures(value):
    found = json.dumps(value).split('"thoughtSignature": "')[1:]
    return [text.partition('"')[0] for text in found]


def check(body, original):
    """A reply comes back as it was, says the same in each other form, and takes an edit in all of them."""
    streamed = isinstance(original, list)
    own = route(EVENTS if streamed else PLAIN, body)
    response = own.dump(as_events(original) if streamed else as_json(original))
    assert "unsent" not in response.get("native", {}).get("gemini", {}).get("$stream", {})
    assert patch.same(read(own.load(response)), original)
    edited = {**copy.deepcopy(response), "content": "Edited."}
    for call in edited.get("tool_calls", ()):
        call["arguments"] = {"edited": True}
    for other in (route(ending, body) for ending in (PLAIN, EVENTS, ARRAY)):
        assert other.request == own.request
        assert signatures(read(other.load(response))) == signatures(original)
        assert said(other.dump(other.load(response))) == said(response)
        again = other.dump(other.load(edited))
        assert (again["content"], again.get("tool_calls")) == ("Edited.", edited.get("tool_calls"))
    return response


def test_real_replies_come_back_as_they_were():
    exchanges = traffic_cloud.exchanges("gemini")
    assert exchanges
    for name, exchange in exchanges:
        assert route(body=exchange.request).request.keys() <= {"params", "tools", "messages"}, name
        check(exchange.request, read(reply(exchange.data, exchange.content_type)))


CALL = {"functionCall": {"name": "add", "args": {"a": 1}}}
ADD = {"id": "auto_1", "name": "add", "arguments": {"a": 1}}
CODE = [{"executableCode": {"language": "PYTHON", "code": "1"}}, {"codeExecutionResult": {"output": "1"}}]
IMAGE = {"inlineData": {"mimeType": "image/png", "data": "aGk="}, "thoughtSignature": "aW1n"}
GROUNDS = {"groundingChunks": [{"web": {"uri": "https://example.com"}}]}


def piece(*arguments, more=True, **call):
    return {"functionCall": {**call, "partialArgs": list(arguments), "willContinue": more}}


SHAPES = {
    "code": (
        [chunk(CODE[0]), chunk(CODE[1], {"text": "One"}), chunk({"text": "."}, finishReason="STOP")],
        {"content": "One."},
    ),
    "image": (
        [chunk({"text": "Here"}), chunk(IMAGE), chunk({"text": "!"}, finishReason="STOP")],
        {"content": "Here!"},
    ),
    "grounding": (
        [
            chunk({"text": "a"}, groundingMetadata=GROUNDS),
            chunk({"text": "b"}, finishReason="STOP", groundingMetadata={}),
        ],
        {"content": "ab"},
    ),
    "citations": (
        [chunk({"text": text}, citationMetadata={"citationSources": [{"uri": text}]}) for text in "ab"],
        {"content": "ab"},
    ),
    "thoughts": (
        [
            chunk({"text": "Hm.\n\n", "thought": True}),
            chunk({"text": "So.", "thought": True}),
            chunk({**CALL, "thoughtSignature": "c2ln"}, CALL, finishReason="STOP"),
        ],
        {"reasoning": "Hm.\n\nSo.", "tool_calls": [ADD, {**ADD, "id": "auto_2"}]},
    ),
    "no arguments": (
        [chunk({"functionCall": {"name": "add", "id": "k3"}}, finishReason="STOP")],
        {"tool_calls": [{"id": "k3", "name": "add", "arguments": {}}]},
    ),
    "streamed arguments": (
        [
            chunk({**piece(name="add"), "thoughtSignature": "c2ln"}),
            chunk(piece({"jsonPath": "$.to.city", "stringValue": "Ut", "willContinue": True})),
            chunk(
                piece(
                    {"jsonPath": "$.to.city", "stringValue": "recht"},
                    {"jsonPath": "$.n[0]", "numberValue": 2},
                )
            ),
            chunk({"functionCall": {}}, finishReason="STOP"),
        ],
        {"tool_calls": [{**ADD, "arguments": {"to": {"city": "Utrecht"}, "n": [2]}}]},
    ),
    "candidates": (
        [
            chunk({"text": "x"}, index=1),
            {"candidates": chunk({"text": "a"})["candidates"] + chunk({"text": "y"}, index=1)["candidates"]},
            chunk({"text": "b"}, finishReason="STOP"),
        ],
        {"content": "ab"},
    ),
    "blocked prompt": ([{"promptFeedback": {"blockReason": "SAFETY"}}], {"finish_reason": "content_filter"}),
    "recitation": ([{"candidates": [{"finishReason": "RECITATION"}]}], {"finish_reason": "content_filter"}),
    "own reason": (
        [chunk(finishReason="MALFORMED_FUNCTION_CALL")],
        {"finish_reason": "MALFORMED_FUNCTION_CALL"},
    ),
    "unknown": (
        [
            {
                **chunk({"hologram": {"a": 1}}, {"text": "a", "mood": 1}, novel=[1], finishReason="STOP"),
                "extra": {"b": 2},
            }
        ],
        {"content": "a"},
    ),
    "usage last": (
        [
            chunk({"text": "a"}, finishReason="MAX_TOKENS"),
            {"usageMetadata": {"promptTokenCount": 3, "thoughtsTokenCount": 4}},
        ],
        {"content": "a", "finish_reason": "length", "usage": {"input_tokens": 3, "output_tokens": 4}},
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_other_shapes(name):
    chunks, expected = SHAPES[name]
    response = check(HELLO, chunks)
    assert said(response) == said(expected)
    assert said(check(HELLO, read(route().load(response)))) == said(expected)
    assert read(route(ARRAY).load(route(ARRAY).dump(as_json(chunks)))) == chunks


def test_a_stream_served_whole_has_all_of_each_candidate():
    def whole(name):
        return read(route().load(route(EVENTS).dump(as_events(SHAPES[name][0]))))["candidates"]

    assert [each["content"]["parts"] for each in whole("candidates")] == [[{"text": "ab"}], [{"text": "xy"}]]
    assert whole("grounding")[0]["groundingMetadata"] == GROUNDS
    assert whole("citations")[0]["citationMetadata"] == {"citationSources": [{"uri": "a"}, {"uri": "b"}]}


@pytest.mark.parametrize(
    "odd",
    [
        {},
        {"candidates": 1},
        {"candidates": [None]},
        chunk(None),
        chunk({"type": "x", "text": "a"}),
        chunk({"text": 1}),
        chunk({"functionCall": {"args": [1]}}),
        chunk(finishReason=[]),
        {"$set": 1},
    ],
)
def test_a_misshapen_reply_survives(odd):
    assert read(route().load(route().dump(as_json(odd)))) == odd
    chunks = [chunk({"text": "a"}), odd]
    assert read(route(EVENTS).load(route(EVENTS).dump(as_events(chunks)))) == chunks


FAILURE = {"error": {"code": 503, "message": "Overloaded.", "status": "UNAVAILABLE"}}
FIRST, LAST = json.dumps(chunk({"text": "a"})), json.dumps(FAILURE)


@pytest.mark.parametrize(
    ("ending", "text"),
    [
        (EVENTS, f"data: {FIRST}\r\n\r\ndata: {LAST}\r\n\r\n"),
        (EVENTS, f"data: {FIRST}\r\n\r\n{json.dumps(FAILURE, indent=2)}\n"),
        (ARRAY, f"[{FIRST}\n,\r\n{LAST}\n]"),
        (ARRAY, f"[{LAST}]"),
    ],
)
def test_an_error_in_mid_stream(ending, text):
    own = route(ending)
    live = reply(text.encode(), "application/json" if ending == ARRAY else "text/event-stream")
    error = {**own.dump_error(live), "partial": own.dump(live, partial=True)}
    assert (error["message"], error["partial"].get("content")) == (
        "Overloaded.",
        "a" if FIRST in text else None,
    )
    served = b"".join([*own.load(error["partial"], partial=True).chunks, *own.load_error(error).chunks])
    assert "".join(served.decode().split()) == "".join(text.split())


@pytest.mark.parametrize("text", [f"[{FIRST}", f'[{FIRST},{{"cand', "[]", FIRST, "<html>"])
def test_an_array_that_is_not_whole_is_not_mended(text):
    own = route(ARRAY)
    served = b"".join(own.load(own.dump(reply(text.encode(), "application/json"))).chunks)
    assert served.decode().replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/v1/projects/p/locations/eu/publishers/google/models/gemini-test", "gemini-test"),
        ("/v1beta1/publishers/meta/models/llama%40001", "meta/llama@001"),
        ("/v1/projects/p/locations/eu/endpoints/123", "endpoints/123"),
        ("/v1beta/tunedModels/mine", "tunedModels/mine"),
    ],
)
def test_the_path_names_the_model(path, name):
    found = route(EVENTS + "&key=made-up", model=path)
    assert (found.kind, found.name, found.request) == (
        "llm",
        name,
        {"messages": [{"role": "user", "content": "Hello"}]},
    )
    assert wire.find("POST", f"{path}:countTokens") is None


def turn(role, *parts):
    return {"role": role, "parts": list(parts)}


def result(value, name="add", **keys):
    return {"functionResponse": {"name": name, "response": value, **keys}}


def asking(*later, **keys):
    return {"contents": [*HELLO["contents"], *later], **keys}


def test_requests_that_differ_are_told_apart():
    called = turn("model", CALL, CALL)
    answers = [
        {"result": 1},
        {"result": "1"},
        {"output": 1},
        {"result": {"a": 1}},
        {"a": 1},
        {"result": ""},
        {},
    ]
    declared = [
        {"parameters": {"type": "object"}},
        {"parametersJsonSchema": {"type": "object"}},
        {"behavior": "BLOCKING"},
    ]
    bodies = [
        asking(),
        *(asking(**{key: 1}) for key in ("temperature", "novel", "stream", "model", "cachedContent")),
        *(asking(generationConfig={key: 1}) for key in ("temperature", "novel", "cachedContent")),
        asking(systemInstruction=turn("user", {"text": "Be brief."})),
        *(
            asking(tools=[tool])
            for tool in ({"googleSearch": {}}, {"googleSearch": {"a": 1}}, {"urlContext": {}})
        ),
        *(asking(tools=[{"functionDeclarations": [{"name": "add", **each}]}]) for each in declared),
        *(asking(turn(role, {"text": "a"})) for role in ("user", "model", "assistant")),
        *(
            asking(turn(role, part))
            for role in ("user", "model")
            for part in (IMAGE, CALL, *CODE, {"text": "a", "novel": 1})
        ),
        asking(turn("user", {"fileData": {"fileUri": "a"}})),
        asking(turn("user", {"fileData": {"fileUri": "a"}, "videoMetadata": {"fps": 1}})),
        asking(turn("model", {"text": "a", "thought": True})),
        asking(called),
        asking(turn("model", {**CALL, "thoughtSignature": "c2ln"}, CALL)),
        asking(turn("model", CALL, {**CALL, "thoughtSignature": "c2ln"})),
        *(asking(called, turn("user", result(answer))) for answer in answers),
        asking(called, turn("user", result({}, "other"))),
        asking(called, turn("user", result({}, parts=[IMAGE]))),
        asking(called, turn("user", result({}), result({}))),
        asking(called, turn("user", result({})), turn("user", result({}))),
        asking(called, turn("user", result({}), {"text": "a"})),
        asking(called, turn("user", {"text": "a"}, result({}))),
        {"contents": "Hello"},
    ]
    requests = [json.dumps(route(body=body).request, sort_keys=True) for body in bodies]
    assert [each for each in requests if requests.count(each) > 1] == []


def test_invented_ids_spellings_and_chunks_make_no_difference():
    def conversation(first=None, second=None):
        calls = [
            {"functionCall": {"name": "add", "args": {"a": a}, "id": id}}
            for a, id in ((1, first), (2, second))
        ]
        results = [result({"result": 1}, id=first), result({"result": 2}, id=second)]
        return asking(turn("model", {"text": "On it."}, *calls), turn("user", *results))

    usual = route(body=conversation()).request
    assert [(each["tool_call_id"], each["content"]) for each in usual["messages"][2:]] == [
        ("auto_1", "1"),
        ("auto_2", "2"),
    ]
    invented = conversation("pyd_ai_" + "a1" * 16, "adk-0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f")
    snake = json.loads(
        json.dumps(invented).replace("functionC", "function_c").replace("functionR", "function_r")
    )
    chunked = conversation()
    _, *calls = chunked["contents"][1]["parts"]
    chunked["contents"][1:2] = [
        turn("model", part) for part in ({"text": "On"}, {"text": " it."}, *calls, {"text": ""})
    ]
    assert [route(body=body).request for body in (invented, snake, chunked)] == [usual] * 3
