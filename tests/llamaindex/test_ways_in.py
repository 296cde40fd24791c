"""The callback handler, the pytest fixtures, and replay in a fresh process."""

import asyncio
import json
import shutil

import pytest
from llama_index.core import Document, PromptTemplate, VectorStoreIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.callbacks import CallbackManager
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.tools import FunctionTool
from pydantic import BaseModel

import agenttape
from agenttape_llamaindex import AgentTapeCallbackHandler
from tests.llamaindex.support import ask, ask_agent, chat_model, embedder, responses_model, text_of
from tests.support.process import run_python
from tests.support.server import Calls

ran = []


def lookup(order_id: int) -> str:
    ran.append(order_id)
    return "Shipped."


@pytest.fixture
def use(settings, path):
    ran.clear()

    def use(**arguments):
        handler = AgentTapeCallbackHandler(path, **arguments)
        settings.callback_manager = CallbackManager([handler])
        return handler

    return use


@pytest.mark.parametrize("made_first", [False, True])
def test_the_handler_saves_as_each_run_ends_and_replays_them_all(path, provider, use, made_first):
    provider.replies(Calls(("lookup", {"order_id": 17})))
    early = chat_model()

    def runs():
        llm = early if made_first else chat_model()
        yield str(ask_agent(FunctionAgent(llm=llm, tools=[lookup])))
        for shape in ("chat", "stream_complete", "astream_chat"):
            yield text_of(ask(llm, shape)[-1])
        yield FunctionTool.from_defaults(lookup)(order_id=4).content
        index = VectorStoreIndex.from_documents([Document(text="A text.")], embed_model=embedder())
        yield len(index.docstore.docs)
        yield str(index.as_query_engine(llm=llm).query("What?"))
        yield "".join(SimpleChatEngine.from_defaults(llm=llm).stream_chat("Hello.").response_gen)

    recorder = use(mode="record")
    live = [(result, len(agenttape.load(path).events)) for result in runs()]
    assert [count for _, count in live] == [3, 4, 5, 6, 7, 8, 10, 11]
    hits, player = provider.hits, use()
    assert list(runs()) == [result for result, _ in live]
    player.close()
    recorder.close()
    assert (provider.hits, ran, len(player.tape.events)) == (hits, [17, 4], 11)
    assert chat_model().complete("Live again?").text == "ok" and provider.hits == hits + 1


def test_the_handler_raises_a_swallowed_miss_as_the_run_ends(path, provider, use):
    provider.replies(Calls(("lookup", {"order_id": 17})))
    tool = FunctionTool.from_defaults(lookup, return_direct=True)
    with agenttape.use_cassette(path, mode="record"):
        ask_agent(FunctionAgent(llm=chat_model(), tools=[tool]))

    async def only_watch():
        async for _ in FunctionAgent(llm=chat_model(), tools=[tool]).run("Something else.").stream_events():
            pass

    handler = use()
    with pytest.raises(agenttape.MismatchError, match="Something else"):
        asyncio.run(only_watch())
    with pytest.raises(agenttape.MismatchError):
        handler.close()
    with pytest.raises(agenttape.UnplayedError):
        use().close()
    assert (provider.hits, ran) == (1, [17])


def test_the_handler_covers_a_method_that_goes_straight_to_the_sdk(provider, use):
    class Order(BaseModel):
        number: int

    provider.respond(lambda request: '{"number": 17}')
    for mode in ("record", "replay"):
        handler, llm, prompt = use(mode=mode), responses_model(), PromptTemplate("Which?")
        orders = [llm.structured_predict(Order, prompt), asyncio.run(llm.astructured_predict(Order, prompt))]
        handler.close()
        assert (orders, provider.hits) == ([Order(number=17)] * 2, 2)


def test_a_handler_on_one_llm_covers_its_agent(path, provider):
    provider.replies(Calls(("lookup", {"order_id": 17})))
    ran.clear()
    for mode in ("record", "replay"):
        handler = AgentTapeCallbackHandler(path, mode=mode)
        llm = chat_model(callback_manager=CallbackManager([handler]))
        assert str(ask_agent(FunctionAgent(llm=llm, tools=[lookup]))) == "ok"
        handler.close()
    assert (provider.hits, ran) == (2, [17])


def test_a_handler_made_inside_a_tape_owns_its_calls(provider, use, tmp_path):
    with agenttape.use_cassette(tmp_path / "outer.yaml", mode="record") as outer:
        handler = use(mode="record")
        ask_agent(FunctionAgent(llm=chat_model()))
        chat_model().complete("Hello?")
        handler.close()
        chat_model().complete("And now?")
    assert (len(handler.tape.events), len(outer.events)) == (2, 1)


PROJECT = """
import asyncio, json, pathlib, sys

import agenttape

HERE = pathlib.Path(__file__).parent


def lookup(order_id: int) -> str:
    (HERE / "ran").touch()
    return "Shipped."


def ask():
    from llama_index.core.agent.workflow import FunctionAgent
    from llama_index.llms.openai import OpenAI

    async def main():
        return str(await FunctionAgent(llm=OpenAI(model="gpt-4o-mini"), tools=[lookup]).run("Where?"))

    return asyncio.run(main())


def test_the_framework_is_imported_inside_the_tape():
    assert "llama_index.core" not in sys.modules
    with agenttape.use_cassette(HERE / "with.yaml"):
        assert ask() == "So: Shipped."


def test_the_handler():
    import llama_index.core as core
    from agenttape_llamaindex import AgentTapeCallbackHandler

    core.Settings.callback_manager = core.callbacks.CallbackManager([AgentTapeCallbackHandler(HERE / "handler.yaml")])
    assert ask() == "So: Shipped."
    core.Settings.chunk_size = 77
    core.set_global_handler("simple")
    core.set_global_tokenizer(str.split)


def test_rag(llamaindex_tape, llamaindex_settings):
    import llama_index.core as core

    assert (core.global_handler, core.global_tokenizer, llamaindex_settings.chunk_size) == (None, None, 1024)
    assert llamaindex_settings.callback_manager.handlers == []
    index = core.VectorStoreIndex.from_documents(core.SimpleDirectoryReader(HERE / "data").load_data())
    response = index.as_query_engine().query("When?")
    (HERE / "seen.json").write_text(json.dumps([str(response), response.source_nodes[0].node_id]))
    assert [event.kind for event in llamaindex_tape.events] == ["embedding", "embedding", "llm"]
    root = core.instrumentation.get_dispatcher()
    root.add_span_handler(type(root.span_handlers[0])())


def test_all_is_put_back():
    import llama_index.core as core

    assert (core.Settings.chunk_size, core.Settings._llm, core.global_tokenizer) == (77, None, str.split)
    assert core.global_handler is not None
    assert len(core.instrumentation.get_dispatcher().span_handlers) == 1
"""


def test_a_project_replays_in_a_fresh_process_from_another_folder_with_no_key(provider, tmp_path):
    def reply(request):
        if request.body.get("tools") and not request.tool_results:
            return Calls(("lookup", {"order_id": 17}))
        return f"So: {request.tool_results[0]}" if request.tool_results else "At nine."

    def run(folder, *flags, env):
        env = {**env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "IS_TESTING": "1"}
        plugins = ("-p", "agenttape.pytest_plugin", "-p", "agenttape_llamaindex.pytest_plugin")
        assert "4 passed" in run_python("-m", "pytest", *plugins, *flags, cwd=folder, env=env).stdout
        return json.loads((folder / "seen.json").read_text())

    here, there = tmp_path / "here", tmp_path / "somewhere" / "far" / "away"
    (here / "data").mkdir(parents=True)
    (here / "data" / "hours.txt").write_text("The shop opens at nine.")
    (here / "test_project.py").write_text(PROJECT)
    provider.respond(reply)
    live = run(here, "--tape-mode=record", env=provider.env)
    (here / "ran").unlink()
    shutil.move(here, there)
    assert (run(there, env={}), live[0]) == (live, "At nine.")
    assert (provider.hits, (there / "ran").exists()) == (7, False)
