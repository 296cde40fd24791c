"""Each way of calling a model through the SDKs."""

import gzip

import anthropic
import httpx
import openai
import pytest
from pydantic import BaseModel

import agenttape
from agenttape import wire
from agenttape.wire import sse
from tests.sdk.apis import (
    APIS,
    BetaMessages,
    Chat,
    Messages,
    drained,
    http_library,
    own_transport,
    settled,
    within,
)
from tests.sdk.traffic import seen
from tests.support.process import run_python
from tests.support.server import Calls

each_api = pytest.mark.parametrize("Api", APIS)
ANSWER = '{"city": "Paris is the one"}'


class Place(BaseModel):
    city: str


async def every_way(api):
    resource, asking = api.resource, api.asking()

    async def helped(helper):
        return [len(await drained(helper)), await settled(api.final(helper))]

    async def parsed(raw):
        return [type(raw), raw.status_code, raw.headers["x-request-id"], await settled(raw.parse())]

    async def parsed_stream(raw):
        return await drained(await settled(raw.parse()))

    async def lines(raw):
        return len([line for line in await drained(raw.iter_lines()) if line])

    return seen(
        [
            await settled(api.create()),
            await drained(await settled(api.create(stream=True))),
            await within(resource.stream(**asking), helped),
            await settled(resource.parse(**asking, **{api.format_key: Place})),
            await parsed(await settled(resource.with_raw_response.create(**asking))),
            await parsed_stream(await settled(resource.with_raw_response.create(**asking, stream=True))),
            await within(resource.with_streaming_response.create(**asking), parsed),
            await within(resource.with_streaming_response.create(**asking, stream=True), lines),
        ]
    )


@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
@pytest.mark.parametrize("Api", [*APIS, BetaMessages])
async def test_every_way_of_calling_replays_equal(Api, asynchronous, provider, path):
    provider.respond(lambda request: ANSWER)
    api = Api(asynchronous)
    with agenttape.use_cassette(path, mode="record"):
        live = await every_way(api)
    with agenttape.use_cassette(path) as tape:
        assert await every_way(api) == live
    assert provider.hits == 8
    assert [(e.kind, e.name, e.response.content, e.abandoned) for e in tape.events] == [
        ("llm", "test-model", ANSWER, None)
    ] * 8


@each_api
@pytest.mark.parametrize("streamed", [False, True], ids=["plain", "streamed"])
def test_a_tool_loop_continues_and_replays_streamed_or_not_under_any_api(Api, streamed, provider, path):
    ran = []

    @agenttape.tool
    def add(a, b):
        ran.append((a, b))
        return f"The sum is {a + b}."

    provider.replies(Calls(("add", {"a": 1, "b": 2}), ("add", {"a": 3, "b": 4}), text="Adding."), "3 and 7.")
    with agenttape.use_cassette(path, mode="record"):
        assert Api().agent(add, streamed=streamed) == "3 and 7."
    assert "continues: 1" in path.read_text()
    for Other in APIS:
        with agenttape.use_cassette(path, match=agenttape.Match(portable=Other is not Api)):
            assert Other().agent(add, streamed=not streamed) == "3 and 7."
    assert (provider.hits, len(ran)) == (2, 2)


@each_api
@pytest.mark.parametrize("streamed", [False, True], ids=["plain", "streamed"])
def test_edits_reach_the_program(Api, streamed, provider, path):
    provider.replies(Calls(("add", {"a": 111, "b": 2})), "Quite done now.")
    with agenttape.use_cassette(path, mode="record"):
        Api().agent(lambda a, b: "ok", streamed=streamed)
    path.write_text(path.read_text().replace("a: 111", "a: 5").replace("Quite done now.", "Edited."))
    given = []
    with agenttape.use_cassette(path):
        assert Api().agent(lambda a, b: given.append(a) or "ok", streamed=streamed) == "Edited."
    assert given == [5]


@each_api
@pytest.mark.parametrize("streamed", [False, True], ids=["plain", "streamed"])
def test_the_file_grows_by_little_a_step(Api, streamed, provider, path):
    provider.respond(lambda r: "Done." if r.turn == 20 else Calls(("add", {"a": r.turn, "b": 1})))
    with agenttape.use_cassette(path, mode="record"):
        Api().agent(agenttape.tool(name="add")(lambda a, b: f"{a:<500}."), streamed=streamed)
    assert path.stat().st_size < 20 * 1500


@each_api
def test_a_changed_prompt_is_a_mismatch(Api, provider, path):
    with agenttape.use_cassette(path, mode="record"):
        Api().create("One")
    with pytest.raises(agenttape.MismatchError, match="Two"), agenttape.use_cassette(path):
        Api(max_retries=2).create("Two")
    assert provider.hits == 1


def test_messages_may_be_a_generator_and_hold_extra_body(provider, path):
    for mode in ("record", "replay"):
        for api in (Chat(), Messages()):
            with agenttape.use_cassette(path.with_stem(type(api).__name__), mode=mode) as tape:
                api.create(iter([{"role": "user", "content": "Hi"}]), extra_body={"top_k": 3})
            assert tape.events[0].request.params["top_k"] == 3
    assert [request["messages"] for request in provider.requests] == [[{"role": "user", "content": "Hi"}]] * 2


@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
async def test_embeddings_replay_in_any_batch_and_encoding(asynchronous, provider, path):
    create = Chat(asynchronous).client.embeddings.create
    with agenttape.use_cassette(path, mode="record") as tape:
        live = await settled(create(model="e", input=["a", "b"]))
    assert tape.events[0].kind == "embedding"
    with agenttape.use_cassette(path):
        assert seen(await settled(create(model="e", input=["a", "b"]))) == seen(live)
    with agenttape.use_cassette(path):
        second = await settled(create(model="e", input="b", encoding_format="float"))
        first = await settled(create(model="e", input="a"))
    assert [first.data[0].embedding, second.data[0].embedding] == [item.embedding for item in live.data]
    assert provider.hits == 1


def test_azure_asks_for_no_token_in_replay(provider, path):
    tokens = []

    def ask():
        client = openai.AzureOpenAI(
            azure_endpoint=provider.root,
            api_version="2026-01-01",
            azure_ad_token_provider=lambda: tokens.append(1) or "made-up-azure-token",
        )
        return seen(client.chat.completions.create(model="deployed", messages=[]))

    with agenttape.use_cassette(path, mode="record"):
        live = ask()
    with agenttape.use_cassette(path):
        assert ask() == live
    assert provider.paths == ["/openai/deployments/deployed/chat/completions?api-version=2026-01-01"]
    assert tokens == [1]


def test_a_legacy_httpx_client_is_covered(provider, path):
    api = Chat(http_client=httpx.Client())
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode):
            assert api.text(api.create()) == "ok"
            assert "".join(filter(None, map(api.piece, api.create(stream=True)))) == "ok"
    assert provider.hits == 2


def test_replay_needs_no_key_and_the_sdks_may_be_imported_late(provider, path):
    with agenttape.use_cassette(path, mode="record"):
        Chat().create()
        Messages().create()
    program = f"""
import agenttape
from agenttape import wire
from agenttape.wire import sse
with agenttape.use_cassette({str(path)!r}):
    from tests.sdk.apis import http_library, Chat, Messages
    print(*(api.text(api.create()) for api in (Chat(), Messages())))
"""
    assert run_python("-c", program).stdout == "ok ok\n"
    assert provider.hits == 2


@each_api
def test_the_clients_key_is_written_nowhere(Api, provider, path):
    key, other = "an-unshaped-credential-0123456789", "another-credential-of-a-colleague"
    provider.respond(lambda request: f"You sent {key} today.")
    api = Api(api_key=key)
    with agenttape.use_cassette(path, mode="record"):
        assert key in api.text(api.create(f"My key is {key}"))
        list(api.create(stream=True))
    assert "0123456789" not in path.read_text()
    api = Api(api_key=other)
    with agenttape.use_cassette(path):
        api.create(f"My key is {other}")
        assert "".join(filter(None, map(api.piece, api.create(stream=True)))).endswith(" today.")


@pytest.mark.parametrize("buffered", [False, True])
def test_a_compressed_stream_from_a_transport_of_the_programs_own(buffered, path):
    events = wire.CHAT.load_sse({"content": "In pieces.", "chunks": [3, 7]}, {})
    data = gzip.compress(b"".join(map(sse.write, events)))

    def answer(request):
        content = data if buffered else iter([data[:20], data[20:]])
        return http_library(openai).Response(200, headers={"content-encoding": "gzip"}, content=content)

    for mode, handler in (("record", answer), ("replay", None)):
        api = Chat(
            api_key="made-up",
            http_client=http_library(openai).Client(transport=own_transport(http_library(openai), handler)),
        )
        with agenttape.use_cassette(path, mode=mode):
            assert list(filter(None, map(api.piece, api.create(stream=True)))) == ["In ", "pieces."]


@pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
def test_anthropics_tool_runner(stream, provider, path):
    ran = []

    @anthropic.beta_tool
    @agenttape.tool
    def add(a: int, b: int) -> str:
        """Add two numbers."""
        ran.append(a)
        return str(a + b)

    provider.replies(Calls(("add", {"a": 1, "b": 2})), "It is 3.")
    api = BetaMessages()
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode):
            runner = api.resource.tool_runner(**api.asking(), tools=[add], stream=stream)
            assert api.text(runner.until_done()) == "It is 3."
    assert (provider.hits, ran) == (2, [1])


def test_a_change_to_any_of_several_built_in_tools_is_a_mismatch(provider, path):
    def ask(first):
        tools = [{"type": "mcp", "server_label": label} for label in (first, "b")]
        Chat().client.responses.create(model="m", input="Hi", tools=tools)

    with agenttape.use_cassette(path, mode="record"):
        ask("a")
    with pytest.raises(agenttape.MismatchError), agenttape.use_cassette(path):
        ask("c")


@each_api
@pytest.mark.parametrize("streamed", [False, True], ids=["plain", "streamed"])
def test_a_script_drives_the_sdk_and_its_stream_helper(Api, streamed):
    calls = [agenttape.ToolCall("add", {"a": a, "b": 1}) for a in (1, 2)]
    given = []
    with agenttape.use_script([calls, "Both added."]) as tape:
        assert Api().agent(lambda a, b: given.append(a), streamed=streamed) == "Both added."
    assert given == [1, 2]
    assert [message["role"] for message in tape.llm_calls[1].request.messages] == [
        "user",
        "assistant",
        "tool",
        "tool",
    ]


@pytest.mark.parametrize("Api", APIS)
@pytest.mark.parametrize("place", ["call", "client", "http client", "cookie jar"])
def test_a_reply_that_repeats_the_session_cookie_is_redacted(Api, place, provider, path):
    secret = "f3Kq9ZxW7pLm2VbN8rTd"
    headers, http = {"Cookie": f"theme=midnight; session={secret}"}, http_library(Api.sdk)
    options = {
        "call": dict,
        "client": lambda: {"default_headers": headers},
        "http client": lambda: {"http_client": http.Client(headers=headers)},
        "cookie jar": lambda: {"http_client": http.Client(cookies={"session": secret})},
    }[place]()
    provider.replies(f"You are {secret}, at midnight.")
    with agenttape.use_cassette(path, mode="record"):
        api = Api(**options)
        assert secret in api.text(api.create(extra_headers=headers if place == "call" else None))
    assert secret not in path.read_text()
    assert "You are <redacted:1>, at midnight." in path.read_text()
