"""Responses, Chat Completions and custom models."""

import asyncio
import json
from types import SimpleNamespace

import openai
import pytest
import yaml
from agents import (
    Agent,
    Model,
    ModelResponse,
    ModelSettings,
    ModelTracing,
    OpenAIChatCompletionsModel,
    OpenAIResponsesWSModel,
    Runner,
    Usage,
    function_tool,
)
from agents.testing import assistant_message
from openai.types.chat import ChatCompletion
from pydantic import BaseModel
from websockets.asyncio.server import serve

import agenttape
from agenttape import Fault, Match, MismatchError, use_cassette, use_script, wire
from tests.openai_agents.support import (
    ItemsModel,
    assert_same,
    awatch,
    client,
    edit,
    model,
    models,
    replaying,
    twice,
    watch,
    ways,
)
from tests.support.server import Calls, Dropped, Held, Status

ANSWER = "Order 17 left on Monday, by road."
LOOKUP = Calls(("lookup_order", {"order_id": 17}), text="Let me look.")
bodies = []


@function_tool
def lookup_order(order_id: int) -> dict:
    """Find an order."""
    bodies.append(order_id)
    return {"order": order_id, "status": "shipped"}


def support(model, **more):
    return Agent(name="Support", instructions="Be brief.", model=model, tools=[lookup_order], **more)


def run(api, provider, way="run", **more):
    return watch(support(model(api, provider), **more), "Where is order 17?", way)


def text_of(seen):
    return "".join(e.delta for e in seen.events if getattr(e, "type", "") == "response.output_text.delta")


@models
@ways
def test_a_run_replays_with_the_same_responses_events_items_usage_hooks_and_spans(provider, path, api, way):
    provider.replies(LOOKUP, ANSWER)
    live = twice(path, lambda: run(api, provider, way), provider, bodies)
    assert live.output == ANSWER and len(live.spans) > 4 and live.usage.requests
    first, tool, second = (event["request"] for event in yaml.safe_load(path.read_text())["events"])
    assert first.keys() == {"tools", "messages"}
    assert tool.keys() == {"answers"}
    assert second == {"continues": 1, "messages": [{"role": "tool", "result_of": 2, "as": "str"}]}
    assert [path.read_text().count(text) for text in ("by road", "Let me", "Be brief", "Find an")] == [1] * 4


@models
@pytest.mark.parametrize(("way", "other"), [("run", "run_streamed"), ("run_streamed", "run")])
def test_streamed_and_unstreamed_replay_each_other(provider, path, api, way, other):
    provider.replies(LOOKUP, ANSWER)
    settings = ModelSettings(include_usage=True)
    with use_cassette(path, mode="record"):
        live = run(api, provider, way, model_settings=settings)
    with replaying(path, provider, bodies):
        seen = run(api, provider, other, model_settings=settings)
    assert (seen.output, seen.usage.total_tokens) == (ANSWER, live.usage.total_tokens)
    assert text_of(seen) == ("Let me look." + ANSWER if other == "run_streamed" else "")


@pytest.mark.parametrize(("api", "other"), [("chat", "responses"), ("responses", "own"), ("own", "chat")])
def test_a_recording_of_one_model_replays_under_another(provider, path, api, other):
    provider.replies(LOOKUP, ANSWER)
    with use_cassette(path, mode="record"):
        run(api, provider)
    with replaying(path, provider, bodies, match=Match(portable=True)):
        assert run(other, provider, "run_streamed").output == ANSWER


@models
@ways
def test_edits_win(provider, path, api, way):
    provider.replies(LOOKUP, ANSWER)
    with use_cassette(path, mode="record"):
        run(api, provider, way)
    edit(path, "order_id: 17", "order_id: 23")
    edit(path, "status: shipped", "status: lost")
    edit(path, "left on Monday, by road", "is lost, and we are sorry about that")
    with replaying(path, provider, bodies) as tape:
        seen = run(api, provider, way)
    assert seen.output == "Order 17 is lost, and we are sorry about that."
    assert way == "run" or text_of(seen) == "Let me look." + seen.output
    assert tape.tool_calls[0].arguments == {"order_id": 23}
    assert ("tool_end", "lookup_order", {"order": 17, "status": "lost"}) in seen.hooks


@models
def test_with_no_native_a_stream_has_the_real_sequence_of_events(provider, path, api):
    provider.replies(LOOKUP, ANSWER)
    with use_cassette(path, mode="record"):
        live = run(api, provider, "run_streamed")
    stored = yaml.safe_load(path.read_text())
    for event in stored["events"]:
        event["response"].pop("native", None)
    path.write_text(json.dumps(stored))
    with replaying(path, provider, bodies):
        seen = run(api, provider, "run_streamed")

    def kinds(events):
        names = [getattr(event, "type", event) for event in events]
        return [name for name, before in zip(names, [None, *names], strict=False) if name != before]

    assert (seen.output, kinds(seen.events)) == (ANSWER, kinds(live.events))


@models
@ways
@pytest.mark.parametrize(
    "reply", [Status(429, headers={"retry-after": "3"}), Dropped()], ids=["429", "dropped"]
)
def test_a_failure_replays(provider, path, api, way, reply):
    provider.replies(reply)
    assert twice(path, lambda: run(api, provider, way), provider).error


@models
def test_a_cancelled_stream_replays_as_far_as_it_went(provider, path, api):
    async def first_piece():
        result = Runner.run_streamed(support(model(api, provider)), "Hello")
        async for event in result.stream_events():
            if getattr(getattr(event, "data", None), "type", "") == "response.output_text.delta":
                piece = event.data.delta
                result.cancel()
        return piece

    provider.replies(Held("Good morning to you"))
    assert twice(path, lambda: asyncio.run(first_piece()), provider).strip() == "Good"
    assert agenttape.load(path).events[0].abandoned


@models
@ways
def test_an_output_type(provider, path, api, way):
    class Verdict(BaseModel):
        refund: bool

    provider.replies('{"refund": true}')
    assert twice(path, lambda: run(api, provider, way, output_type=Verdict), provider).output == Verdict(
        refund=True
    )
    with pytest.raises(MismatchError, match="final_output"), replaying(path):
        run(api, provider, way)


@models
def test_params_hold_only_what_reaches_the_model(provider, path, api):
    settings = ModelSettings(
        temperature=0,
        include_usage=True,
        timeout=30,
        retry={"max_retries": 2},
        extra_headers={"x-api-key": "k3y-0f-the-gateway-91"},
        extra_args={"prompt_cache_key": "one-run"},
        extra_body={"top_k": 5},
    )
    with use_cassette(path, mode="record") as tape:
        run(api, provider, "run_streamed", model_settings=settings)
    assert (tape.events[0].name, tape.events[0].request["params"]) == (
        "gpt-4o-mini",
        {"temperature": 0, "top_k": 5},
    )
    assert "k3y" not in path.read_text()


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_recording_from_another_endpoint_replays_with_the_default_one(provider, path, api):
    """For its own endpoint the SDK adds `store` and a random cache key, and renames `max_tokens`."""
    settings = ModelSettings(max_tokens=50)
    with use_cassette(path, mode="record"):
        run(api, provider, model_settings=settings)
    official = model(api, provider)
    official._supports_default_prompt_cache_key = lambda: True
    with pytest.MonkeyPatch.context() as patch, replaying(path, provider):
        patch.setattr("agents.models.chatcmpl_helpers.ChatCmplHelpers.is_openai", lambda client: True)
        assert watch(support(official, model_settings=settings), "Where is order 17?").output == "ok"


def test_a_model_given_by_name_replays_with_no_key(provider, path, monkeypatch):
    with use_cassette(path, mode="record"):
        Runner.run_sync(support("gpt-4o-mini"), "Hello")
    monkeypatch.delenv("OPENAI_API_KEY")
    with replaying(path, provider):
        assert Runner.run_sync(support("gpt-4o-mini"), "Hello").final_output == "ok"


def test_previous_response_id(provider, path):
    async def conversation():
        agent = support(model("responses", provider))
        first = (await awatch(agent, "Hello")).result
        return await awatch(agent, "Again", previous_response_id=first.last_response_id)

    twice(path, lambda: asyncio.run(conversation()), provider)
    assert provider.requests[1]["previous_response_id"]


@models
def test_a_direct_call_of_the_model(provider, path, api):
    async def ask():
        own = model(api, provider)
        arguments = (None, "Hello", ModelSettings(), [], None, [], ModelTracing.DISABLED)
        return await own.get_response(*arguments), [event async for event in own.stream_response(*arguments)]

    twice(path, lambda: asyncio.run(ask()), provider)
    assert [event.kind for event in agenttape.load(path).events] == ["llm", "llm"]


@ways
def test_a_custom_model_does_not_run_in_replay(path, way):
    fake = ItemsModel([assistant_message("Hello.")])
    assert twice(path, lambda: watch(Agent(name="A", model=fake), "Hi", way)).output == "Hello."
    assert agenttape.load(path).events[0].name == "ItemsModel"


def test_a_subclass_that_is_defined_inside_the_tape_and_never_asks_its_client(provider, path):
    ran = []

    def ask():
        class Local(OpenAIChatCompletionsModel):
            async def get_response(self, *args, **kwargs):
                ran.append(1)
                return ModelResponse([assistant_message("Local.")], Usage(), None, raw_usage={"cost": 2})

        return watch(Agent(name="A", model=Local("tiny", client(provider.url))), "Hi")

    assert twice(path, ask, provider, ran).output == "Local."


def test_a_model_that_routes_to_others_runs_for_real(provider):
    class Fallback(Model):
        def __init__(self, *models):
            self.models = models

        async def get_response(self, *args, **kwargs):
            try:
                return await self.models[0].get_response(*args, **kwargs)
            except openai.RateLimitError:
                return await self.models[1].get_response(*args, **kwargs)

        stream_response = None

    pair = [OpenAIChatCompletionsModel(name, client(provider.url)) for name in ("large", "small")]
    with use_script(["Hello."], faults=[Fault("llm:large", "rate_limit")]) as tape:
        assert watch(Agent(name="A", model=Fallback(*pair)), "Hi").output == "Hello."
    assert ([event.name for event in tape.events], provider.hits) == (["large", "small"], 0)


@ways
@pytest.mark.parametrize("gives_usage", [True, False])
async def test_the_websocket_transport(path, way, gives_usage):
    asked = []

    async def answer(socket):
        async for message in socket:
            asked.append(json.loads(message))
            for event in wire.RESPONSES.load_stream({"content": ANSWER}, asked[-1]):
                if not gives_usage:
                    event.get("response", {}).pop("usage", None)
                await socket.send(json.dumps(event))

    async def ask():
        socket_model = OpenAIResponsesWSModel("gpt-4o-mini", client(url))
        seen = await awatch(support(socket_model), "Hello", way)
        await socket_model.close()
        return seen

    async with serve(answer, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        with use_cassette(path, mode="record"):
            live = await ask()
    with replaying(path):
        assert_same(await ask(), live)
    assert (live.output, len(asked)) == (ANSWER, 1)


def test_a_model_that_makes_another_on_first_use_is_taped_as_a_whole(provider, path):
    class Lazy(Model):
        inner = stream_response = None

        async def get_response(self, *args, **kwargs):
            self.inner = self.inner or model("chat", provider)
            return await self.inner.get_response(*args, **kwargs)

    provider.replies(LOOKUP, ANSWER)
    assert twice(path, lambda: watch(support(Lazy()), "Go").output, provider, bodies) == ANSWER

    async def record_two_tests(shared):
        for reply in ("First.", "Second."):
            provider.replies(reply)
            with use_cassette(path, mode="record"):
                await awatch(support(shared), "Go")

    asyncio.run(record_two_tests(Lazy()))
    with replaying(path, provider):
        assert watch(support(Lazy()), "Go").output == "Second."


@ways
def test_a_model_that_holds_another_but_answers_itself_is_reported(provider, path, way):
    local = ItemsModel([assistant_message("Hello.")])
    local.spare = model("chat", provider)
    with (
        pytest.warns(agenttape.TapeWarning, match="ItemsModel.* runs in replay"),
        use_cassette(path, mode="record"),
    ):
        assert watch(Agent(name="A", model=local), "Hi", way).output == "Hello."


@ways
@pytest.mark.filterwarnings("error::agenttape.TapeWarning")
def test_a_wrapper_runs_over_a_served_model(provider, path, way):
    class Wrapper(Model):
        def __init__(self, inner):
            self.inner = inner

        async def get_response(self, *args, **kwargs):
            return await self.inner.get_response(*args, **kwargs)

        def stream_response(self, *args, **kwargs):
            return self.inner.stream_response(*args, **kwargs)

    provider.replies(LOOKUP, ANSWER)
    live = twice(path, lambda: watch(support(Wrapper(model("chat", provider))), "Go", way), provider, bodies)
    assert live.output == ANSWER


def test_a_subclass_with_a_client_of_its_own_does_not_run_in_replay(provider, path):
    ran = []

    async def create(**asked):
        ran.append(1)
        return ChatCompletion.model_validate(wire.CHAT.load_reply({"content": "Local."}, asked))

    class Local(OpenAIChatCompletionsModel):
        def _get_client(self):
            return SimpleNamespace(
                base_url="", chat=SimpleNamespace(completions=SimpleNamespace(create=create))
            )

    def ask():
        return watch(Agent(name="A", model=Local("tiny", client(provider.url))), "Hi").output

    assert twice(path, ask, provider, ran) == "Local."
