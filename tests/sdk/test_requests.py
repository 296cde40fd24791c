"""All that an SDK sends is taped above its credentials, and all that reaches the model is compared."""

import io
import os

import anthropic
import httpx
import openai
import pytest

import agenttape
from tests.sdk.apis import APIS, OPEN, BetaMessages, Chat, Messages, drained, own_transport, settled, within
from tests.sdk.traffic import seen
from tests.support.server import Status

both_ways = pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])


def mismatch(path, record, replay, about, **options):
    """What was recorded replays, and the other call does not."""
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode, **options):
            record()
    with pytest.raises(agenttape.MismatchError, match=about), agenttape.use_cassette(path, **options):
        replay()


async def outcome(call):
    try:
        return await settled(call())
    except (openai.APIError, anthropic.APIError) as error:
        return [type(error), str(error), getattr(error, "status_code", None), error.request.method]


@both_ways
async def test_allow_hosts_frees_no_request_of_an_sdk(asynchronous, provider, path):
    client, other = Chat(asynchronous).client, Messages(asynchronous).client
    asking = {"model": "m", "prompt": "Hi"}

    async def read(raw):
        return len(await settled(raw.read()))

    async def run():
        return seen(
            [
                await settled(client.completions.create(**asking)),
                await drained(await settled(client.completions.create(**asking, stream=True))),
                await within(client.completions.with_streaming_response.create(**asking), read),
                await outcome(lambda: client.responses.retrieve("resp_1")),
                await outcome(lambda: client.post("/responses/compact", body={"model": "m"}, cast_to=object)),
                await outcome(lambda: client.files.create(file=("a.txt", io.BytesIO(b"A")), purpose="batch")),
                await outcome(lambda: other.messages.count_tokens(model="m", messages=[])),
            ]
        )

    with agenttape.use_cassette(path, mode="record", allow_hosts=["127.0.0.1"]) as tape:
        live = await run()
    assert [event.kind for event in tape.events] == ["http"] * 7
    with agenttape.use_cassette(path, allow_hosts=["127.0.0.1"], gaps="error"):
        assert await run() == live
    assert provider.hits == 7
    assert "made-up" not in path.read_text()


def azure(provider, **options):
    options.setdefault("api_key", None if "azure_ad_token_provider" in options else "made-up-azure-key")
    OPEN.append(openai.AzureOpenAI(azure_endpoint=provider.root, api_version="2026-01-01", **options))
    return OPEN[-1]


async def test_no_endpoint_asks_for_a_token_in_replay(provider, path):
    tokens = []
    client = azure(provider, azure_ad_token_provider=lambda: tokens.append(1) or "made-up-azure-token")
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode), pytest.raises(openai.NotFoundError):
            client.responses.retrieve("resp_1")
    assert (tokens, provider.hits) == ([1], 1)


def test_an_endpoint_is_one_event_however_often_it_is_retried(provider, path):
    provider.replies(Status(429, headers={"retry-after-ms": "1"}), "ok")
    client = Chat(max_retries=1).client
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode) as tape:
            assert client.completions.create(model="m", prompt="Hi").choices[0].text == "ok"
        assert (len(tape.events), provider.hits) == (1, 2)


async def test_an_endpoint_fails_with_the_errors_of_its_sdk(provider, path):
    client = Chat().client
    provider.stop()
    outcomes = []
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode):
            outcomes.append(await outcome(client.models.list))
    assert outcomes == [[openai.APIConnectionError, "Connection error.", None, "GET"]] * 2
    for fault, error in (("timeout", openai.APITimeoutError), ("rate_limit", openai.RateLimitError)):
        with agenttape.use_cassette(path, mode="passthrough", faults=[agenttape.Fault("http", fault)]):
            assert (await outcome(client.models.list))[0] is error


def test_an_upload_from_a_pipe_reaches_the_provider_whole(path):
    uploads = []

    def answer(request):
        uploads.append(request.content)
        return httpx.Response(200, json={"id": "file-1"})

    client = Chat(api_key="made-up", http_client=httpx.Client(transport=own_transport(httpx, answer))).client
    for mode in ("record", "replay"):
        reading, writing = os.pipe()
        os.write(writing, b"all of it")
        os.close(writing)
        with open(reading, "rb") as pipe, agenttape.use_cassette(path, mode=mode):
            assert client.files.create(file=("a.txt", pipe), purpose="batch").id == "file-1"
    assert [b"all of it" in upload for upload in uploads] == [True]


def test_another_deployment_is_a_mismatch(provider, path):
    def by_the_sdk(deployment):
        return lambda: azure(provider, azure_deployment=deployment).chat.completions.create(
            **Chat.asking(None)
        )

    mismatch(path, by_the_sdk("big"), by_the_sdk("small"), "deployment")


def test_betas_count_and_their_order_does_not(provider, path):
    api = BetaMessages()
    mismatch(path, lambda: api.create(betas=["one", "two"]), api.create, "settings")
    with agenttape.use_cassette(path):
        BetaMessages(default_headers={"anthropic-beta": "two,one"}).resource.create(**api.asking())


@pytest.mark.parametrize("Api", APIS)
def test_the_query_the_extra_body_and_named_headers_count(Api, provider, path):
    api, named = Api(), agenttape.Match(headers=["X-Tenant"])
    for extra, key in (("extra_query", "route"), ("extra_body", "route"), ("extra_headers", "x-tenant")):
        one, other = ({extra: {key: value}} for value in ("eu", "us"))
        mismatch(path, lambda one=one: api.create(**one), lambda o=other: api.create(**o), key, match=named)
    with agenttape.use_cassette(path, match=named):
        Api(default_headers={"X-Tenant": "eu", "X-Other": "1"}, default_query={"api_key": "made-up"}).create()


def test_a_malformed_request_is_a_mismatch_late_in_a_conversation(provider, path):
    api = Chat()

    def talk(arguments):
        call = {"id": "c", "type": "function", "function": {"name": "add", "arguments": arguments}}
        messages = [{"role": "user", "content": "Add."}]
        api.create(messages)
        messages += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "3"},
        ]
        api.create(messages)
        api.create([*messages, {"role": "user", "content": "Again."}])

    mismatch(path, lambda: talk('{"a": 1}'), lambda: talk({"a": 1}), "arguments are not a string")
    mismatch(path, lambda: talk({"a": 1}), lambda: talk('{"a": 1}'), "arguments are not a string")


def with_middleware(system, statuses, asynchronous):
    if not hasattr(anthropic, "Middleware"):
        pytest.skip("this release has no middleware")

    class Prompting(anthropic.Middleware):
        def handle(self, request, call_next):
            response = call_next(request.copy(body={**request.json, "system": system}))
            statuses.append(response.status_code)
            return response

        async def handle_async(self, request, call_next):
            response = await call_next(request.copy(body={**request.json, "system": system}))
            statuses.append(response.status_code)
            return response

    return Messages(asynchronous, middleware=[Prompting()], max_retries=1)


@both_ways
async def test_middleware_runs_in_replay_and_what_it_sends_is_compared(asynchronous, provider, path):
    async def run(system):
        statuses = []
        api = with_middleware(system, statuses, asynchronous)
        streamed = await drained(await settled(api.create(stream=True)))
        return seen([streamed, await settled(api.create()), await outcome(api.create), statuses])

    provider.replies("One.", Status(429, headers={"retry-after-ms": "1"}), "Two.", Status(400))
    with agenttape.use_cassette(path, mode="record"):
        live = await run("Be brief.")
    with agenttape.use_cassette(path):
        assert await run("Be brief.") == live
    with pytest.raises(agenttape.MismatchError, match="Be rude"), agenttape.use_cassette(path):
        await run("Be rude.")
    assert provider.hits == 4


COMPLETION = {"id": "1", "choices": [{"index": 0, "message": {"role": "assistant", "content": "Mocked."}}]}


def test_a_mock_transport_is_reached_in_replay_as_when_recording(provider, path):
    reached = []
    mock = httpx.MockTransport(lambda request: reached.append(1) or httpx.Response(200, json=COMPLETION))
    mocked, real = Chat(http_client=httpx.Client(transport=mock)), Chat()
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode) as tape:
            assert [api.text(api.create()) for api in (mocked, real)] == ["Mocked.", "ok"]
            mocked.client.responses.retrieve("resp_1")
        assert len(tape.events) == 1
    assert (len(reached), provider.hits) == (4, 1)


def test_respx_is_reached_in_replay_as_when_recording(provider, path):
    respx = pytest.importorskip("respx")
    api = Chat(http_client=httpx.Client())
    for mode in ("record", "replay"):
        with respx.mock as router, agenttape.use_cassette(path, mode=mode):
            route = router.post(f"{provider.url}/chat/completions").respond(json=COMPLETION)
            assert api.text(api.create()) == "Mocked."
            assert httpx.post(f"{provider.url}/chat/completions", json={}).json() == COMPLETION
            assert route.call_count == 2
            router.post(f"{provider.url}/responses").pass_through()
            assert api.client.responses.create(model="m", input="Hi").output_text == "ok"
    assert provider.hits == 1


@pytest.mark.parametrize("cloud", ["Bedrock", "Vertex", "Foundry"])
def test_a_cloud_client_of_anthropic_is_served_and_fetches_no_token(cloud, provider, path):
    tokens, http = [], Messages().http
    options = {
        "Bedrock": {"api_key": "made-up", "aws_region": "us-east-1"},
        "Vertex": {"access_token": "made-up", "region": "us-east5", "project_id": "made-up"},
        "Foundry": {"azure_ad_token_provider": lambda: tokens.append(1) or "made-up"},
    }[cloud]
    reached, content = [], [{"type": "text", "text": "ok"}]

    def answer(request):
        reached.append(request.url.path)
        return http.Response(200, json={"id": "msg_1", "role": "assistant", "content": content})

    http_client = http.Client(transport=own_transport(http, answer))
    with getattr(anthropic, f"Anthropic{cloud}")(
        base_url=provider.root, http_client=http_client, **options
    ) as client:
        for mode in ("record", "replay"):
            with agenttape.use_cassette(path, mode=mode) as tape:
                assert client.messages.create(model="m", max_tokens=1, messages=[]).content[0].text == "ok"
    assert [(event.kind, event.name) for event in tape.events] == [("llm", "m")]
    assert (len(reached), len(tokens)) == (1, cloud == "Foundry")
