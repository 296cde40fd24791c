"""Chat and completion models: every way of calling them."""

import copy
import pickle

import openai
import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.language_models import LLM, BaseChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, ChatMessage, HumanMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.rate_limiters import BaseRateLimiter
from langchain_openai import OpenAI
from pydantic import BaseModel

import agenttape
from tests.langchain.kit import Log, bodies, finish, kinds, lookup_order, model, twice
from tests.support.server import Calls, Dropped, Status

ANSWER = "It costs $5, and left on Monday."


class Verdict(BaseModel):
    refund: bool
    dollars: int


@kinds
@pytest.mark.parametrize(
    "reply", [ANSWER, Calls(("lookup_order", {"order_id": 1}), ("lookup_order", "{,"), text="So.")]
)
def test_each_call_shape_gives_the_same_values_and_callbacks(path, provider, kind, reply):
    if kind == "anthropic" and reply != ANSWER:
        reply = Calls(*reply.calls[:1], ("lookup_order", {}), text="So.")
    provider.respond(lambda request: reply)
    chat = model(kind).bind_tools([lookup_order])

    async def run():
        log = Log()
        config = {"callbacks": [log]}
        got = [chat.invoke("a", config), await chat.ainvoke("b", config), list(chat.stream("c", config))]
        got += [
            [chunk async for chunk in chat.astream("d", config)],
            chat.batch(["e", "f"]),
            await chat.abatch(["g"]),
        ]
        got.append([(each["event"], each["data"]) async for each in chat.astream_events("h", version="v2")])
        return got, log.seen

    _, tape = twice(path, provider, run)
    assert [event.kind for event in tape.events] == ["llm"] * 8


@kinds
def test_protocol_events_and_the_tokens_that_the_provider_fires(path, provider, kind):
    if not hasattr(BaseChatModel, "_chat_model_stream_v3"):
        pytest.skip("this langchain-core has no version 3 events")
    provider.respond(lambda request: ANSWER)
    chat = model(kind)

    def run():
        log = Log()
        stream = chat.stream_events("a", {"callbacks": [log]}, version="v3")
        return list(stream.text), stream.output.text, [each for each in log.seen if each[0] == "token"]

    (pieces, text, tokens), tape = twice(path, provider, run)
    assert "".join(pieces) == text == ANSWER
    assert tokens and not tape.events[0].abandoned


@kinds
@pytest.mark.parametrize(("recorded", "replayed"), [("invoke", "stream"), ("stream", "invoke")])
def test_streamed_and_unstreamed_replay_each_other(path, provider, kind, recorded, replayed):
    provider.replies(Calls(("lookup_order", {"order_id": 1}), ("lookup_order", {"order_id": 2}), text=ANSWER))
    chat = model(kind).bind_tools([lookup_order])

    def run(method):
        got = finish(getattr(chat, method)("a"))
        whole = got[0] + got[1:] if method == "stream" else got
        return ChatGeneration(message=whole).text, whole.tool_calls, whole.usage_metadata["total_tokens"]

    with agenttape.use_cassette(path, mode="record"):
        live = run(recorded)
    with agenttape.use_cassette(path):
        assert run(replayed) == live


@pytest.mark.parametrize(
    ("kind", "method"), [("chat", "invoke"), ("chat", "stream"), ("responses", "invoke")]
)
def test_structured_output_is_parsed_from_the_content(path, provider, kind, method):
    provider.replies('{"refund": true, "dollars": 40}')
    call = getattr(model(kind).with_structured_output(Verdict), method)
    live, tape = twice(path, provider, lambda: call("a"))
    assert live in (Verdict(refund=True, dollars=40), [Verdict(refund=True, dollars=40)])
    assert tape.events[0].request["params"]["response_format"]["json_schema"]["name"] == "Verdict"

    path.write_text(path.read_text().replace('"dollars": 40', '"dollars": 7'))
    with agenttape.use_cassette(path):
        assert finish(call("a")) in (Verdict(refund=True, dollars=7), [Verdict(refund=True, dollars=7)])


def test_the_request_holds_only_what_reaches_the_model(path, provider):
    chat = model(temperature=0, timeout=9, api_key="own-key-0123456789", model_kwargs={"user": "ann"})
    image = {"type": "image", "source_type": "base64", "data": "AAAA", "mime_type": "image/png"}
    messages = [
        SystemMessage("Be brief."),
        HumanMessage([{"type": "text", "text": "Look"}, image], name="ann"),
    ]
    provider.replies("The key is own-key-0123456789, or header-9876543210.")
    with agenttape.use_cassette(path, mode="record") as tape:
        chat.invoke(messages, stop=["."], extra_headers={"Authorization": "Bearer header-9876543210"})
    assert tape.events[0].request == {
        "params": {"temperature": 0, "user": "ann", "stop": ["."]},
        "messages": [
            {"role": "system", "content": "Be brief."},
            {
                "role": "user",
                "name": "ann",
                "content": [
                    {"type": "text", "text": "Look"},
                    {"type": "image", "url": "data:image/png;base64,AAAA"},
                ],
            },
        ],
    }
    assert not any(text in path.read_text() for text in ("own-key-01", "header-98", "127.0.0.1"))


def test_a_setting_that_the_integration_does_not_report_is_matched(path, provider):
    with agenttape.use_cassette(path, mode="record"):
        model("anthropic", stop_sequences=["a"]).invoke("a")
    with pytest.raises(agenttape.MismatchError, match="stop_sequences"), agenttape.use_cassette(path):
        model("anthropic", stop_sequences=["b"]).invoke("a")


def test_a_stream_that_broke_breaks_again_after_the_same_chunks(path, provider):
    provider.replies(Dropped(ANSWER))
    chat = model()

    def run():
        chunks = []
        with pytest.raises(Exception) as raised:
            chunks.extend(chat.stream("a"))
        return chunks, raised.type

    (chunks, _), _ = twice(path, provider, run)
    assert chunks[-1].content == "It"


def test_retries_and_fallbacks_replay_step_by_step(path, provider):
    provider.replies(Status(429), Status(500), "From the spare.")
    chain = model().with_retry(stop_after_attempt=2, wait_exponential_jitter=False)
    chain = chain.with_fallbacks([model(model="spare")], exceptions_to_handle=(openai.InternalServerError,))
    live, tape = twice(path, provider, lambda: chain.invoke("a"))
    assert live.content == "From the spare."
    assert [event.name for event in tape.events] == ["gpt-4o-mini", "gpt-4o-mini", "spare"]


def test_a_miss_that_retries_and_fallbacks_swallow_still_fails(path, provider):
    with agenttape.use_cassette(path, mode="record"):
        model().invoke("a")
    chain = model().with_retry(wait_exponential_jitter=False).with_fallbacks([model(model="spare")])
    with pytest.raises(agenttape.MismatchError, match="changed"), agenttape.use_cassette(path):
        chain.batch(["changed"], return_exceptions=True)
    assert provider.hits == 1


def test_retries_after_a_replayed_answer_report_both_errors(path, provider):
    with agenttape.use_cassette(path, mode="record"):
        model().invoke("a")
    chain = (model() | (lambda reply: int(reply.content))).with_retry(wait_exponential_jitter=False)
    with pytest.raises(agenttape.MismatchError) as raised, agenttape.use_cassette(path):
        try:
            (model() | (lambda reply: int(reply.content))).invoke("a")
        except ValueError:
            chain.invoke("a")
    assert isinstance(raised.value.__context__, ValueError)


@pytest.mark.parametrize("make", [model, lambda **fields: OpenAI(model="instruct", **fields)])
def test_a_warm_cache_hides_no_call_and_takes_no_replayed_answer(path, provider, make):
    cache = InMemoryCache()
    chat = make(cache=cache)
    chat.invoke("a")
    _, tape = twice(path, provider, lambda: [chat.invoke("a"), chat.invoke("b"), chat.cache is cache])
    assert (len(tape.events), provider.hits, len(cache._cache)) == (2, 3, 1)


def test_the_rate_limiter_is_asked_only_for_real_calls(path, provider):
    class Limiter(BaseRateLimiter):
        asked = 0

        def acquire(self, *, blocking=True):
            self.asked += 1

        async def aacquire(self, *, blocking=True):
            self.asked += 1

    chat = model(rate_limiter=Limiter())
    twice(path, provider, lambda: [chat.invoke("a"), finish(chat.astream("b")), finish(chat.ainvoke("c"))])
    assert chat.rate_limiter.asked == 3

    # Its `_stream` calls its own `_generate`.
    fake = GenericFakeChatModel(messages=iter(["one", "two"]), rate_limiter=Limiter())
    twice(path, provider, lambda: [finish(each("a"))[0].content for each in (fake.stream, fake.astream)])
    assert fake.rate_limiter.asked == 2


@pytest.mark.parametrize("streaming", [False, True])
def test_a_completion_model(path, provider, streaming):
    provider.respond(lambda request: f"You said {request.last_text}")
    llm = OpenAI(model="instruct", streaming=streaming)

    async def run():
        log = Log()
        config = {"callbacks": [log]}
        got = [llm.invoke("a", config), await llm.ainvoke("b", config), list(llm.stream("c", config))]
        return got, [piece async for piece in llm.astream("d", config)], log.seen

    (got, _, seen), tape = twice(path, provider, run)
    assert got[:2] == ["You said a", "You said b"]
    assert any(each[0] == "token" for each in seen)
    assert tape.events[0].request["messages"] == [{"role": "user", "content": "a"}]


def test_each_prompt_of_a_completion_batch_is_an_event(path, provider):
    class Shouter(LLM):
        _llm_type = property(lambda self: "shouter")

        def _call(self, prompt, stop=None, run_manager=None, **kwargs):
            bodies.append(prompt)
            return prompt.upper()

    live, tape = twice(
        path, provider, lambda: [Shouter().batch(["a", "b"]), finish(Shouter().abatch(["c", "d"]))]
    )
    assert live == [["A", "B"], ["C", "D"]]
    assert [event.response["content"] for event in tape.events] == list("ABCD")


class Speaks:
    def _generate(self, messages, stop=None):
        bodies.append("model")
        first = AIMessage("$content", additional_kwargs={"odd": {1: "$$", "$set": (2,)}}, id="own")
        return ChatResult(
            generations=[ChatGeneration(message=first), ChatGeneration(message=ChatMessage("b", role="x"))]
        )


class Own(BaseChatModel):
    _llm_type = property(lambda self: "own")

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        raise NotImplementedError


def test_a_class_defined_inside_the_tape_with_its_method_in_a_mixin(path, provider):
    def run():
        class Late(Speaks, Own):
            pass

        return [
            (each.message.content, type(each.message), each.message.additional_kwargs)
            for each in Late().generate([[HumanMessage("a")]]).generations[0]
        ]

    live, _ = twice(path, provider, run)
    assert live[1] == ("b", ChatMessage, {})


def test_no_streamed_text_is_stored_in_pieces(path, provider):
    secret = "sk-" + "a1B2c3D4" * 5

    class Leaks(Own):
        def _stream(self, messages, stop=None, run_manager=None, **kwargs):
            for piece in (secret[:9], secret[9:]):
                more = {"reasoning_content": piece, "function_call": {"arguments": piece}}
                yield ChatGenerationChunk(message=AIMessageChunk(piece, additional_kwargs=more))

    with agenttape.use_cassette(path, mode="record"):
        list(Leaks().stream("a"))
    assert secret[9:] not in path.read_text()
    with agenttape.use_cassette(path):
        assert Leaks().invoke("a").content.startswith("<redacted")


def test_langchains_own_fake_model(path, provider):
    reply = AIMessage(
        "a b", additional_kwargs={"function_call": {"name": "f", "arguments": '{"a": 1, "b": 2}'}}
    )
    twice(path, provider, lambda: GenericFakeChatModel(messages=iter([reply])).astream("a"))


class Direct(Own):
    def invoke(self, input, config=None, **kwargs):
        bodies.append("invoke")
        return AIMessage(f"Direct to {input}", id="own")

    def stream(self, input, config=None, **kwargs):
        bodies.append("stream")
        yield AIMessageChunk("real")


def test_an_override_of_invoke_is_recorded(path, provider):
    live, tape = twice(path, provider, lambda: Direct().invoke("a"))
    assert (live.content, tape.events[0].name) == ("Direct to a", "Direct")


def test_an_override_that_calls_super_keeps_its_callbacks(path, provider):
    class Polite(type(model())):
        def invoke(self, input, config=None, **kwargs):
            return super().invoke(f"Please: {input}", config, **kwargs)

    def run():
        log = Log()
        return Polite(model="m").invoke("a", {"callbacks": [log]}), log.seen

    (_, seen), tape = twice(path, provider, run)
    assert seen and tape.events[0].request["messages"][0]["content"] == "Please: a"


def test_an_override_of_stream_is_refused_by_name(path):
    before = len(bodies)
    with (
        pytest.raises(agenttape.TapeError, match=r"Direct\.stream"),
        agenttape.use_cassette(path, mode="record"),
    ):
        list(Direct().stream("a"))
    assert len(bodies) == before


def test_a_model_can_be_copied_and_pickled_inside_a_tape():
    with agenttape.use_script(["Scripted."]):
        assert pickle.loads(pickle.dumps(copy.deepcopy(Own()))).invoke("a").content == "Scripted."
