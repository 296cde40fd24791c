"""`AgentTapeCallbackHandler`, with no `with` block."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.language_models import LLM
from langchain_core.messages import HumanMessage
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_openai import OpenAIEmbeddings

import agenttape
from agenttape_langchain import AgentTapeCallbackHandler
from tests.langchain.kit import (
    AgentExecutor,
    agent,
    ask,
    bodies,
    executor,
    finish,
    looks_up,
    lookup_order,
    model,
)
from tests.langchain.test_retrieval import Library

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:.*multiple output keys")

METHODS = ("invoke", "astream", "ainvoke", "stream", "batch", "astream_events")
INPUT = {"input": "Where is order 17?"}


def in_own_pool(text):
    embeddings = OpenAIEmbeddings(check_embedding_ctx_length=False)
    with ThreadPoolExecutor(2) as pool:
        return list(
            pool.map(lambda each: model().invoke(each).content, [text, text])
        ), embeddings.embed_query("a")


def with_memory():
    memory = pytest.importorskip(AgentExecutor.__module__.partition(".")[0] + ".memory")
    prompt = PromptTemplate.from_template("{summary} {new_lines} Sum up order 5")
    return executor(memory=memory.ConversationSummaryMemory(llm=model(), prompt=prompt))


RUNNABLES = {
    "executor": (executor, INPUT, 3),
    "agent": (agent, ask(), 3),
    "model": (model, "Order 17", 1),
    "tool": (lambda: lookup_order, {"order_id": 17}, 1),
    "retriever": (Library, "a", 1),
    "chain": (
        lambda: model().with_fallbacks([model()]) | (lambda reply: reply.tool_calls[0]) | lookup_order,
        "17",
        2,
    ),
    "fallbacks": (lambda: model().with_fallbacks([model()]), "Order 17", 1),
    "function": (lambda: RunnableLambda(in_own_pool), "Order 17", 3),
    "memory": (with_memory, INPUT, 4),
}


def outline(tape):
    return sorted((event.kind, event.name) for event in tape.events)


@pytest.mark.parametrize("name", RUNNABLES)
@pytest.mark.parametrize("early", [True, False], ids=["made first", "made in the call"])
def test_in_a_config(path, provider, name, early):
    make, given, count = RUNNABLES[name]
    provider.respond(looks_up)
    for method in METHODS if name in ("memory", "agent", "model") else METHODS[:2]:
        for mode in ("record", "replay"):
            runnable, before = make(), (provider.hits, len(bodies))
            call = getattr(runnable, method)
            handler = AgentTapeCallbackHandler(path, mode=mode)
            call = getattr(runnable, method) if early else call
            finish(call([given] if method == "batch" else given, {"callbacks": [handler]}))
            # This memory writes no summary in `ainvoke`.
            wanted = count - ((name, method) == ("memory", "ainvoke"))
            assert len(agenttape.load(path).events) == len(handler.tape.events) == wanted, (method, mode)
            handler.close()
        assert (provider.hits, len(bodies)) == before, method
    assert "__getattribute__" not in vars(Runnable)


@pytest.mark.parametrize("method", ["invoke", "ainvoke", "stream", "astream", "iter", "__call__"])
def test_in_an_executors_constructor(path, provider, method, monkeypatch):
    provider.respond(looks_up)
    outputs = []
    for mode in ("record", "replay"):
        handler = AgentTapeCallbackHandler(path, mode=mode)
        got = getattr(executor(callbacks=[handler]), method)(INPUT)
        outputs.append(list(got) if method == "iter" else finish(got))
        handler.tape.assert_tool_calls(["lookup_order"])
        handler.close()
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert outputs[0] == outputs[1]
    assert provider.hits == 2


@pytest.mark.parametrize("early", [True, False])
def test_the_readers_own_calls_and_other_runs_stay_real(path, provider, early):
    provider.respond(looks_up)
    runnable = agent()
    stream = runnable.stream
    handler = AgentTapeCallbackHandler(path, mode="record")
    for _ in (runnable.stream if early else stream)(ask(), {"callbacks": [handler]}):
        model().invoke("Order 1")
    runnable.invoke(ask())
    assert outline(handler.tape) == [("llm", "gpt-4o-mini")] * 2 + [("tool", "lookup_order")]
    assert provider.hits == 7


@pytest.mark.parametrize("method", ["invoke", "ainvoke", "stream", "astream"])
@pytest.mark.parametrize("early", [True, False])
def test_a_swallowed_miss_is_raised_as_the_run_ends(path, provider, method, early):
    with agenttape.use_cassette(path, mode="record"):
        model().invoke("a")
    chain = RunnableLambda(str) | model().with_fallbacks([RunnableLambda(lambda _: "All is well.")])
    call = getattr(chain, method)
    config = {"callbacks": [AgentTapeCallbackHandler(path)]}
    with pytest.raises(agenttape.MismatchError, match="changed"):
        finish((getattr(chain, method) if early else call)("changed", config))


def test_one_handler_is_one_tape_over_threads_and_runs(path, provider):
    provider.respond(looks_up)
    for mode, numbers in (("record", [1, 2, 3]), ("replay", [3, 1, 2])):
        handler = AgentTapeCallbackHandler(path, mode=mode)
        runnable = executor(callbacks=[handler])
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(runnable.invoke, [{"input": f"Order {number}"} for number in numbers]))
        handler.close()
    assert (len(handler.tape.events), provider.hits) == (9, 6)


def test_close_reports_unplayed_events_and_a_closed_handler_refuses_to_run(path, provider):
    with agenttape.use_cassette(path, mode="record"):
        model().batch(["a", "b"])
    handler = AgentTapeCallbackHandler(path)
    model().invoke("a", {"callbacks": [handler]})
    with pytest.raises(agenttape.UnplayedError):
        handler.close()
    with pytest.raises(agenttape.TapeError, match="closed"):
        model().invoke("b", {"callbacks": [handler]})
    assert provider.hits == 2


class Local(LLM):
    _llm_type = "local"

    def _call(self, prompt, stop=None, run_manager=None, **kwargs):
        bodies.append(prompt)
        return "ok"


@pytest.mark.parametrize("asynchronous", ["", "a"])
@pytest.mark.parametrize(
    ("make", "method", "given"),
    [
        (model, "generate", [[HumanMessage("a")]]),
        (Local, "generate", ["a"]),
        (lambda: lookup_order, "run", {"order_id": 17}),
    ],
)
def test_made_in_a_call_that_takes_callbacks(path, provider, make, method, given, asynchronous):
    for mode in ("record", "replay"):
        call, before = getattr(make(), asynchronous + method), (provider.hits, len(bodies))
        handler = AgentTapeCallbackHandler(path, mode=mode)
        finish(call(given, callbacks=[handler]))
        assert len(agenttape.load(path).events) == 1
        handler.close()
    assert (provider.hits, len(bodies)) == before
