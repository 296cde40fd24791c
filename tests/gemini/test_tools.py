"""The tools that google-genai calls by itself, and those that a program answers with its own code."""

import asyncio
import contextlib
import socket
import threading
import uuid

import mcp
import pytest

import agenttape
from agenttape import GapError, ToolCall, adapter, use_cassette, use_script
from agenttape.clients import google_genai
from tests.gemini.kit import MODEL, ask, client, dumped, genai, text_of, types
from tests.importing.support import imported
from tests.proxy import mcp_server
from tests.support.removal import applicable, removed
from tests.support.server import Calls

ROUNDS = (
    Calls(("stock", {"item": "pen"}), ("stock", {"item": "ink"})),
    Calls(("order", {"count": 0})),
    "Sorry.",
)


class Shop:
    def __init__(self):
        self.ran = []

    def stock(self, item: str) -> dict:
        """Counts an item."""
        self.ran.append(item)
        return {"left": len(self.ran) * 100}

    def order(self, count: int) -> int:
        """Orders more."""
        self.ran.append(count)
        return 12 // count

    def tools(self, way="sync"):
        def stock(item: str) -> dict:
            return self.stock(item)

        def order(count: int) -> int:
            return self.order(count)

        async def awaited(count: int) -> int:
            return self.order(count)

        awaited.__name__ = "order"
        return [stock, order if way == "sync" else awaited]


@pytest.mark.parametrize(
    ("way", "stream", "model"),
    [
        ("sync", False, MODEL),
        ("sync", True, "gemini-3-test"),
        ("aiohttp", False, "gemini-3-test"),
        ("httpx", True, MODEL),
    ],
)
def test_no_body_runs_and_edits_carry_on(provider, path, way, stream, model):
    provider.replies(*ROUNDS)
    shop = Shop()

    def run(mode, streamed=stream):
        with use_cassette(path, mode=mode, gaps="error") as tape:
            replies = ask(provider.root, "Restock.", way, stream=streamed, model=model, tools=shop.tools(way))
        assert [event.kind for event in tape.events] == ["llm", "tool", "tool", "llm", "tool", "llm"]
        assert text_of(replies) == "Sorry."
        return dumped(replies)

    live = run("record")
    assert "thought_signature" in str(live)
    assert run("replay") == live
    run("replay", not stream)
    text = path.read_text()
    assert (text.count("left: 200"), text.count("item: ink"), text.count("continues:")) == (1, 1, 2)
    path.write_text(text.replace("left: 200", "left: 7").replace("item: ink", "item: nib"))
    edited = str(run("replay"))
    assert "{'left': 7}" in edited
    assert "nib" in edited
    assert (shop.ran, provider.hits) == (["pen", "ink", 0], 3)


def test_a_script_drives_a_chat(provider):
    shop = Shop()
    script = use_script(
        [ToolCall("stock", {"item": "pen"}), lambda request: "Some."], tools={"stock": {"left": 3}}
    )
    with script as tape, client(provider.root) as made:
        reply = made.chats.create(model=MODEL, config={"tools": shop.tools()}).send_message("Pens?")
    assert tape.events[-1].request["messages"][-1]["content"] == '{"left": 3}'
    assert (reply.text, shop.ran, provider.hits) == ("Some.", [], 0)


def test_a_rerun_tool_runs(provider, path):
    provider.replies(Calls(("order", {"count": 4})), "Done.")
    shop = Shop()
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, rerun=["tool:order"]):
            ask(provider.root, tools=shop.tools())
    assert shop.ran == [4, 4]


def by_hand(root, answer, **config):
    """Answers the model's call itself, under an id that it makes up, as some frameworks do."""
    contents = [types.UserContent("Restock.")]
    [reply] = ask(root, contents, **config)
    call = reply.function_calls[0]
    call.id = f"mine_{uuid.uuid4().hex}"
    result = types.FunctionResponse(id=call.id, name=call.name, response={"output": answer(call)})
    contents += [reply.candidates[0].content, types.UserContent(types.Part(function_response=result))]
    return text_of(ask(root, contents, **config))


def test_an_untaped_tool_is_a_gap_and_plumbing_is_none(provider, path):
    provider.respond(lambda request: "Done." if request.tool_results else Calls(("order", {"count": 4})))
    shop = Shop()
    with use_cassette(path, mode="record", freeze=()) as tape:
        by_hand(provider.root, lambda call: shop.order(**call.args))
    assert [gap.kind for gap in tape.gaps] == ["untaped_tool"]
    with pytest.raises(GapError, match="order"), use_cassette(path, mode="replay", gaps="error", freeze=()):
        by_hand(provider.root, lambda call: shop.order(**call.args))
    assert shop.ran == [4]
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode, gaps="error", freeze=()):
            assert by_hand(provider.root, lambda call: adapter.plumbing(call.id, call.name)) == "Done."


def test_an_untaped_action_of_the_computer_tool_is_a_gap(provider, path):
    provider.replies(Calls(("click_at", {"x": 1, "y": 2})), "Done.")
    with use_cassette(path, mode="record") as tape:
        by_hand(
            provider.root,
            lambda call: "Clicked.",
            tools=[{"computer_use": {"environment": "ENVIRONMENT_BROWSER"}}],
        )
    assert [gap.kind for gap in tape.gaps] == ["untaped_tool"]


def test_a_tool_that_answers_an_invented_id_is_tied_to_its_call(provider, path):
    def order(asked):
        return adapter.call(
            lambda: adapter.ToolExecution(asked.name, asked.args, asked.id), lambda: "Ordered."
        )

    provider.replies(Calls(("order", {"count": 4})), "Done.")
    with use_cassette(path, mode="record", gaps="error", freeze=()):
        by_hand(provider.root, order)
    text = path.read_text()
    assert (text.count("count: 4"), text.count("Ordered."), text.count("mine_")) == (1, 1, 0)
    path.write_text(text.replace("count: 4", "count: 5"))
    with use_cassette(path, mode="replay", gaps="error", freeze=()) as tape:
        assert by_hand(provider.root, order) == "Done."
    assert tape.events[1].request["arguments"] == {"count": 5}


@pytest.mark.parametrize("over_http", [False, True])
def test_an_mcp_tool_is_not_called(provider, path, over_http):
    ran = []
    server = mcp_server.make(ran.append)

    async def run(target):
        async with mcp.Client(target) as connected, client(provider.root, "httpx").aio as made:
            config = {"tools": [connected.session]}
            return dumped([await made.models.generate_content(model=MODEL, contents="Add.", config=config)])

    provider.replies(Calls(("add", {"a": 1, "b": 2})), Calls(("add", {"a": "one"})), "It is 3.")
    with served(server) if over_http else contextlib.nullcontext(server) as target:
        with use_cassette(path, mode="record", gaps="error"):
            live = asyncio.run(run(target))
    with use_cassette(path, mode="replay", gaps="error") as tape:
        assert asyncio.run(run(target)) == live
    assert [event.name for event in tape.events if event.kind == "tool"] == ["add", "add"]
    assert (ran, provider.hits) == (["add"], 3)


@contextlib.contextmanager
def served(server):
    """Serves an MCP server on loopback, and gives its URL."""
    uvicorn = pytest.importorskip("uvicorn")
    config = uvicorn.Config(server.streamable_http_app(), log_config=None, timeout_graceful_shutdown=1)
    running = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            running.should_exit = True
            thread.join()


def test_a_vcrpy_cassette_is_imported_with_its_tools(provider, tmp_path):
    vcr = pytest.importorskip("vcr")
    httpx = pytest.importorskip("httpx")
    provider.replies(Calls(("order", {"count": 4})), *ROUNDS)
    shop = Shop()

    def run():
        options = types.HttpOptions(base_url=provider.root, httpx_client=httpx.Client())
        with genai.Client(api_key="made-up-key-in-vcrpy", http_options=options) as made:
            config = {"tools": shop.tools()}
            return dumped([made.models.generate_content(model=MODEL, contents="Restock.", config=config)])

    with vcr.use_cassette(str(tmp_path / "old.yaml")):
        live = run()
    path = imported(tmp_path / "old.yaml")
    assert "made-up-key" not in path.read_text()
    with use_cassette(path, gaps="error") as tape:
        assert run() == live
    assert {event.kind for event in tape.events} == {"llm", "tool"}
    assert (shop.ran, provider.hits) == ([4, "pen", "ink", 0], 4)


def test_a_release_that_lacks_a_hooked_name_is_refused(path):
    for target in applicable(google_genai.seams()):
        with removed(target), pytest.raises(agenttape.TapeError, match=f"google.genai {genai.__version__}"):
            with use_cassette(path, mode="record"):
                pass
