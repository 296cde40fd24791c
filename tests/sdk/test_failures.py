"""Error replies, broken connections, and streams that do not run to their end."""

import asyncio
import json

import pytest

import agenttape
from agenttape import wire
from tests.sdk.apis import APIS, Chat, Messages, settled
from tests.sdk.traffic import seen
from tests.support.server import Calls, Dropped, Held, Status
from tests.support.traffic import Exchange, TrafficServer

each_api = pytest.mark.parametrize("Api", APIS)
each_style = pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])


async def outcome(api, **more):
    """What a call gives, its error included."""
    got = []
    try:
        result = await settled(api.create(**more))
        if hasattr(result, "__aiter__"):
            async for event in result:
                got.append(event)
        else:
            got.extend(result if more.get("stream") else [result])
    except (api.sdk.APIError, api.http.TransportError, json.JSONDecodeError) as error:
        got.append(error)
    return got


async def twice(path, run):
    with agenttape.use_cassette(path, mode="record"):
        live = await run()
    with agenttape.use_cassette(path) as tape:
        replayed = await run()
    assert seen(replayed) == seen(live)
    return replayed, tape.events


@each_api
@each_style
@pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
async def test_an_error_reply_is_the_sdks_own_exception(Api, asynchronous, stream, provider, path):
    provider.replies(Status(429, "Slow down.", {"retry-after": "7", "Set-Cookie": "session=crumbs"}))
    api = Api(asynchronous)
    [error], [event] = await twice(path, lambda: outcome(api, stream=stream))
    assert type(error) is api.sdk.RateLimitError
    assert (error.status_code, error.response.headers["retry-after"]) == (429, "7")
    assert error.response.json()["error"]["message"] == "Slow down."
    assert (event.error["status"], provider.hits) == (429, 1)
    assert "crumbs" not in path.read_text()


@each_api
async def test_the_sdks_own_retries_are_one_event(Api, provider, path):
    provider.replies(Status(500, headers={"retry-after-ms": "1"}), "Back.")
    api = Api(max_retries=1)
    _, [event] = await twice(path, lambda: outcome(api))
    assert (event.response.content, provider.hits) == ("Back.", 2)


@each_api
@each_style
async def test_a_refused_connection(Api, asynchronous, path):
    api = Api(asynchronous, api_key="made-up")
    [error], _ = await twice(path, lambda: outcome(api))
    assert type(error) is api.sdk.APIConnectionError


@each_api
@each_style
async def test_a_connection_lost_in_mid_stream(Api, asynchronous, provider, path):
    provider.replies(Dropped("this answer is cut short"))
    api = Api(asynchronous)
    got, [event] = await twice(path, lambda: outcome(api, stream=True))
    provider.replies(Dropped("this answer is cut short"))
    assert type(got[-1]) is type((await outcome(api, stream=True))[-1])
    assert isinstance(got[-1], api.sdk.APIConnectionError | api.http.RemoteProtocolError)
    assert event.error["partial"]["content"] == api.piece(got[-2])


@each_api
@each_style
async def test_an_error_event_in_mid_stream(Api, asynchronous, path):
    body = (
        'event: error\ndata: {"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}}\n\n'
    )
    with TrafficServer() as server:
        server.queue(Exchange("", {}, body, content_type="text/event-stream"))
        api = Api(asynchronous, base_url=server.url, api_key="made-up")
        [error], [event] = await twice(path, lambda: outcome(api, stream=True))
    assert "Busy." in str(error)
    assert "Busy." in event.error["message"]
    assert path.read_text().count("overloaded_error") <= 2


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("<html>Sign in</html>", "text/html"),
        *((b, "application/json") for b in ("[1]", "", '"oops"', '{"id')),
    ],
)
async def test_a_reply_that_is_not_the_apis(body, content_type, path):
    with TrafficServer() as server:
        server.queue(Exchange("", {}, body, content_type=content_type))
        api = Chat(base_url=server.url, api_key="made-up")
        await twice(path, lambda: outcome(api))


@each_api
@each_style
async def test_a_stream_passes_as_it_arrives_and_may_be_left(Api, asynchronous, provider, path):
    provider.replies(Held("first and the rest"))
    api = Api(asynchronous, timeout=10)

    async def run():
        stream = await settled(api.create(stream=True))
        while not (piece := api.piece(await anext(stream) if asynchronous else next(stream))):
            pass
        await settled(stream.close())
        return piece

    piece, [event] = await twice(path, run)
    assert (event.abandoned, event.response.content) == ("closed", piece)


@each_api
def test_a_stream_that_is_never_read_does_not_block_the_tape(Api, provider, path):
    provider.replies(Held())
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode) as tape:
            stream = Api(timeout=10).create(stream=True)
        stream.close()
        assert tape.events[0].abandoned
    assert provider.hits == 1


async def test_a_cancelled_call(provider, path):
    provider.replies(Held())
    api = Chat(asynchronous=True)
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode) as tape, pytest.raises(TimeoutError):
            await asyncio.wait_for(api.create(), 0.2)
    assert tape.events[0].abandoned == "cancelled"


@each_api
@pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
async def test_a_typed_error_needs_only_a_status(Api, stream, provider, path):
    api = Api()
    with agenttape.use_cassette(path, mode="record"):
        api.create()
    path.write_text(path.read_text().split("    response:")[0] + "    error: {status: 503, message: Away.}\n")
    with agenttape.use_cassette(path):
        [error] = await outcome(api, stream=stream)
    assert isinstance(error, api.sdk.InternalServerError)
    assert (error.status_code, error.response.json()["error"]["message"]) == (503, "Away.")


@pytest.mark.parametrize("Api", [Chat, Messages])
@each_style
@pytest.mark.parametrize("retries", [0, 5])
async def test_a_miss_on_another_endpoint_is_neither_retried_nor_buried(
    Api, asynchronous, retries, provider, path
):
    path.write_text("agenttape: 1\nevents: []\n")
    client = Api(asynchronous, max_retries=retries).client
    waits = []
    client._calculate_retry_timeout = lambda *_, **__: waits.append(0) or 0
    with pytest.raises(agenttape.TapeError), agenttape.use_cassette(path):
        with pytest.raises(Exception) as raised:
            await settled(client.models.retrieve("m"))
    assert isinstance(raised.value, agenttape.TapeError)
    assert (waits, provider.hits) == ([], 0)


@each_api
@each_style
@pytest.mark.parametrize("mode", ["record", "replay"])
async def test_injected_faults_are_the_sdks_own_errors(Api, asynchronous, mode, provider, path):
    provider.respond(lambda request: "one two three four")
    api = Api(asynchronous)
    with agenttape.use_cassette(path, mode="record"):
        await outcome(api, stream=True)
    errors = {
        "rate_limit": api.sdk.RateLimitError,
        "server_error": api.sdk.InternalServerError,
        "timeout": api.sdk.APITimeoutError,
        "disconnect": api.sdk.APIConnectionError,
    }
    faults = [agenttape.Fault("llm", name, nth=nth) for nth, name in enumerate(errors, 1)]
    with agenttape.use_cassette(path, mode=mode, faults=faults):
        *failed, retried = [await outcome(api, stream=True) for _ in range(5)]
    assert [type(got[-1]) for got in failed] == list(errors.values())
    assert failed[0][-1].response.headers["retry-after"] == "1"
    assert "".join(filter(None, map(api.piece, retried))) == "one two three four"
    if mode == "replay":
        assert "".join(filter(None, map(api.piece, failed[-1][:-1]))).strip() == "one two"


@each_api
@each_style
@pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
async def test_a_spoilt_answer_is_recorded_whole(Api, asynchronous, stream, provider, path):
    provider.replies("12345678")
    api = Api(asynchronous)
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode, faults=[agenttape.Fault("llm", "truncate")]):
            got = await outcome(api, stream=stream)
        assert "".join(filter(None, map(api.piece if stream else api.text, got))) == "1234"
    assert agenttape.load(path).events[0].response.content == "12345678"


def test_malformed_arguments_reach_the_program_as_text(provider, path):
    provider.replies(Calls(("add", '{"a": 1,')))
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode):
            assert Chat().create().choices[0].message.tool_calls[0].function.arguments == '{"a": 1,'


def test_an_embeddings_reply_with_no_vectors(path):
    with TrafficServer() as server:
        server.queue(Exchange("", {}, '{"error": {"message": "No credit."}}'))
        create = Chat(base_url=server.url, api_key="made-up").client.embeddings.create
        for mode in ("record", "replay"):
            with agenttape.use_cassette(path, mode=mode):
                assert create(model="e", input="a", encoding_format="float").error == {
                    "message": "No credit."
                }


@each_api
@pytest.mark.parametrize("missing", [1, 2, 9, 40])
async def test_a_stream_that_ends_inside_its_last_event(Api, missing, path):
    codec = dict(zip(APIS, (wire.CHAT, wire.RESPONSES, wire.MESSAGES), strict=True))[Api]
    events = codec.load_sse({"content": "Two words."}, {"model": "test-model"})
    body = b"".join(map(wire.sse.write, events))[:-missing].decode()
    with TrafficServer() as server:
        server.queue(Exchange("", {}, body, content_type="text/event-stream"))
        api = Api(base_url=server.url, api_key="made-up")
        _, [event] = await twice(path, lambda: outcome(api, stream=True))
    assert event.response.content == "Two words."


@pytest.mark.parametrize("id", [{}, {"id": None}, {"id": ""}])
@pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
async def test_a_tool_call_with_no_id(id, stream, path):
    call = {**id, "type": "function", "function": {"name": "add", "arguments": "{}"}}
    message = {"role": "assistant", "tool_calls": [call]}
    choice = {"index": 0, "finish_reason": "tool_calls", "delta" if stream else "message": message}
    body = json.dumps({"id": "real", "model": "test-model", "choices": [choice]})
    reply = Exchange("", {}, body)
    if stream:
        reply = Exchange("", {}, f"data: {body}\n\ndata: [DONE]\n\n", content_type="text/event-stream")
    history = [{"role": "user", "content": "Hi"}, message, {"role": "tool", "content": "3"}]

    async def run():
        return await outcome(api, stream=stream) + await outcome(api, messages=history, stream=stream)

    with TrafficServer() as server:
        server.queue(reply, reply)
        api = Chat(base_url=server.url, api_key="made-up")
        await twice(path, run)


def test_edited_reasoning_that_is_sent_back_matches_once_it_is_ignored(path):
    def run():
        messages = [{"role": "user", "content": "Hi"}]
        said = api.create(messages).choices[0].message
        api.create([*messages, said, {"role": "user", "content": "More."}])
        return said.reasoning_content

    body = wire.CHAT.load_reply({"content": "Yes.", "reasoning": "Hm."}, {"model": "test-model"})
    with TrafficServer() as server, agenttape.use_cassette(path, mode="record"):
        server.queue(*[Exchange("", {}, json.dumps(body))] * 2)
        api = Chat(base_url=server.url, api_key="made-up")
        run()
    path.write_text(path.read_text().replace("Hm.", "Aha."))
    with pytest.raises(agenttape.TapeError, match="echoed"), agenttape.use_cassette(path):
        run()
    with agenttape.use_cassette(path, match=agenttape.Match(ignore=["messages[*].echoed"])):
        assert run() == "Aha."


@pytest.mark.parametrize(("wait", "seconds", "ms"), [(0.5, "1", "500"), (2e6, "2000000", "2000000000")])
def test_an_injected_rate_limit_has_valid_headers(wait, seconds, ms, provider):
    fault = agenttape.Fault("llm", "rate_limit", retry_after=wait)
    with agenttape.use_script(["ok"], faults=[fault]), pytest.raises(Chat.sdk.RateLimitError) as raised:
        Chat().create()
    headers = raised.value.response.headers
    assert (headers["retry-after"], headers["retry-after-ms"]) == (seconds, ms)
