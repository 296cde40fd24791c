"""The tools that the SDKs run by themselves are `tool` events, and their bodies do not run in replay."""

import importlib
from types import SimpleNamespace

import anthropic
import openai
import pytest
from anthropic.lib.tools import ToolError
from anthropic.lib.tools import _beta_builtin_memory_tool as memory
from pydantic import BaseModel

import agenttape
from tests.sdk.apis import SCHEMA, BetaMessages, Responses, http_library, settled
from tests.support.server import Calls

both_ways = pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
ADD = Calls(("add", {"a": 1, "b": 2}))


async def twice(path, run, **options):
    """Records and replays with gaps as errors. Returns the replay's tool events."""
    results = []
    for mode in ("record", "replay"):
        with agenttape.use_cassette(path, mode=mode, gaps="error", **options) as tape:
            results.append(await settled(run()))
    assert results[0] == results[1]
    return [event for event in tape.events if event.kind == "tool"]


def maybe_async(function, asynchronous):
    async def awaited(*args):
        return function(*args)

    return awaited if asynchronous else function


async def run_anthropic(tools, asynchronous=False, **more):
    api = BetaMessages(asynchronous)
    runner = api.resource.tool_runner(**api.asking(), tools=tools, **more)
    return api.text(await settled(runner.until_done()))


def anthropic_add(ran, asynchronous=False, give=str):
    def add(a: int, b: int):
        """Adds."""
        ran.append((a, b))
        return give(a + b)

    async def add_later(a: int, b: int):
        """Adds."""
        return add(a, b)

    return anthropic.beta_async_tool(add_later, name="add") if asynchronous else anthropic.beta_tool(add)


@both_ways
@pytest.mark.parametrize("stream", [False, True])
async def test_a_beta_tool_is_served(asynchronous, stream, provider, path):
    ran = []
    provider.replies(ADD, "It is 3.")
    tools = [anthropic_add(ran, asynchronous)]
    [event] = await twice(path, lambda: run_anthropic(tools, asynchronous, stream=stream))
    assert (event.name, event.request["arguments"], event.response["result"]) == (
        "add",
        {"a": 1, "b": 2},
        "3",
    )
    assert (ran, provider.hits) == ([(1, 2)], 2)


def refuse(total):
    raise ToolError([{"type": "text", "text": f"{total} is too much."}])


def blocks(total):
    yield {"type": "text", "text": str(total)}


@pytest.mark.parametrize("give", [refuse, blocks, lambda total: total / 0])
async def test_errors_and_blocks_reach_the_model_as_they_did(give, provider, path):
    ran = []
    provider.replies(ADD, Calls(("add", {"a": "one"})), "Sorry.")
    assert len(await twice(path, lambda: run_anthropic([anthropic_add(ran, give=give)]))) == 2
    assert ran == [(1, 2)]


@both_ways
async def test_rerun_runs_a_beta_tool_and_compares_its_result(asynchronous, provider, path):
    ran = []
    provider.replies(ADD, "It is 3.")
    await twice(
        path, lambda: run_anthropic([anthropic_add(ran, asynchronous)], asynchronous), rerun=["tool:add"]
    )
    assert len(ran) == 2
    with pytest.raises(agenttape.MismatchError), agenttape.use_cassette(path, rerun=["tool:add"]):
        await run_anthropic([anthropic_add(ran, asynchronous, give=hex)], asynchronous)


@pytest.mark.parametrize("rerun", [False, True])
async def test_a_beta_tool_over_the_decorator_is_one_event(rerun, provider, path):
    ran = []

    @anthropic.beta_tool
    @agenttape.tool(rerun=rerun)
    def add(a: int, b: int):
        """Adds."""
        return ran.append(a) or "3"

    provider.replies(ADD, "It is 3.")
    assert len(await twice(path, lambda: run_anthropic([add]))) == 1
    assert len(ran) == 1 + rerun


@both_ways
async def test_the_memory_tool_neither_writes_nor_clears_in_replay(asynchronous, provider, path, tmp_path):
    kind = getattr(memory, f"Beta{'Async' * asynchronous}LocalFilesystemMemoryTool")
    provider.replies(
        Calls(("memory", {"command": "create", "path": "/memories/a.md", "file_text": "A"})), "Ok."
    )
    for mode in ("record", "replay"):
        tool, folder = kind(base_path=str(tmp_path / mode)), tmp_path / mode / "memories"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "old.md").write_text("Old")
        with agenttape.use_cassette(path, mode=mode, gaps="error"):
            await settled(tool.clear_all_memory())
            await run_anthropic([tool], asynchronous)
        assert [file.name for file in folder.iterdir()] == ["a.md" if mode == "record" else "old.md"]


async def test_an_mcp_tool_is_served_without_its_session(provider, path):
    types, ran = pytest.importorskip("mcp.types"), []
    helpers = importlib.import_module("anthropic.lib.tools.mcp")

    async def call_tool(name, arguments):
        ran.append(name)
        return types.CallToolResult(content=[types.TextContent(type="text", text="3")])

    listed = types.Tool.model_validate({"name": "add", "inputSchema": SCHEMA})
    tool = helpers.async_mcp_tool(listed, SimpleNamespace(call_tool=call_tool))
    provider.replies(ADD, "It is 3.")
    assert len(await twice(path, lambda: run_anthropic([tool], True))) == 1
    assert ran == ["add"]


async def test_a_member_of_an_anthropic_toolset_is_served(path):
    runnable, ran = pytest.importorskip("anthropic.lib.tools._toolsets._runnable"), []

    class Desk(runnable.BetaRunnableToolset):
        toolset_name = "computer"

        def to_dict(self):
            return {"type": "computer_toolset_20260801"}

        def call(self, context, name, input):
            return ran.append(name) or "Clicked."

    use = anthropic.types.beta.BetaToolUseBlock(
        type="tool_use", id="toolu_1", name="left_click", input={"x": 1}, toolset_name="computer"
    )
    [event] = await twice(path, lambda: Desk().tool_result(use))
    assert (event.name, ran) == ("computer.left_click", ["left_click"])


async def test_a_change_to_an_anthropic_toolsets_confirm_is_a_mismatch(path):
    computer, ran = pytest.importorskip("anthropic.lib.tools._toolsets._computer"), []

    class Desk(computer.BetaAbstractComputerToolset20260801):
        def left_click(self, context, input):
            ran.append("click")

    def click(allowed):
        use = anthropic.types.beta.BetaToolUseBlock(
            type="tool_use", id="toolu_1", name="left_click", input={}, toolset_name="computer"
        )
        return Desk(confirm=lambda context: allowed).tool_result(use)

    await twice(path, lambda: click(True))
    with pytest.raises(agenttape.MismatchError, match="confirm"), agenttape.use_cassette(path):
        click(False)
    assert ran == ["click"]


class Add(BaseModel):
    a: int
    b: int


def openai_class(module, name, asynchronous):
    return getattr(pytest.importorskip(f"openai.lib.{module}"), "Async" * asynchronous + name)


def run_openai(asynchronous, **tools):
    runner = openai_class("responses_tool_runner", "ResponsesToolRunner", asynchronous)(**tools)

    async def run():
        api = Responses(asynchronous)
        return (await settled(runner.run(api.client, api.asking()))).output_text

    return run()


@both_ways
@pytest.mark.parametrize("rerun", [[], ["tool:add"]])
@pytest.mark.parametrize("typed", [False, True])
async def test_a_registered_function_is_served(asynchronous, rerun, typed, provider, path):
    kind, ran = openai_class("responses_tool_runner", "RegisteredFunction", asynchronous), []
    execute = maybe_async(lambda arguments: ran.append(arguments) or "3", asynchronous)
    if typed:
        function = kind.from_tool(openai.pydantic_responses_function_tool(Add, name="add"), execute=execute)
    else:
        function = kind({**Responses.tools[0], "strict": False}, execute)
    provider.replies(ADD, "It is 3.")
    [event] = await twice(path, lambda: run_openai(asynchronous, functions=[function]), rerun=rerun)
    assert event.request["arguments"] == {"a": 1, "b": 2}
    assert ran == [Add(a=1, b=2) if typed else {"a": 1, "b": 2}] * (1 + len(rerun))


@both_ways
async def test_a_ledgers_save_is_a_gap_until_it_is_taped(asynchronous, provider, path):
    ledger, saved = openai_class("responses_tool_runner", "ResponsesToolLedger", asynchronous), []
    save = maybe_async(lambda checkpoint: saved.append(checkpoint), asynchronous)

    async def run(save):
        runner = openai_class("responses_tool_runner", "ResponsesToolRunner", asynchronous)(functions=[])
        api = Responses(asynchronous)
        return (await settled(runner.run(api.client, api.asking(), ledger=ledger("run", save)))).output_text

    with pytest.raises(agenttape.GapError, match=r"ledger\.save"):
        await twice(path, lambda: run(save))
    assert saved == []
    events = await twice(path, lambda: run(agenttape.tool(save)))
    assert len(saved) == len(events) > 0


def driver(ran, asynchronous, **results):
    def member(name):
        return maybe_async(lambda *args: ran.append(name) or results[name], asynchronous)

    return SimpleNamespace(**{name: member(name) for name in results})


@both_ways
async def test_the_computer_is_not_touched_and_its_approvals_still_run(asynchronous, path):
    kind, ran, asked = openai_class("computer", "ComputerToolset", asynchronous), [], []
    actions = dict.fromkeys(("click", "double_click", "drag", "keypress", "move", "scroll", "type", "wait"))
    shot = {"type": "computer_screenshot", "file_id": "file-1"}
    toolset = kind(driver(ran, asynchronous, **actions, screenshot=shot))
    call = openai.types.responses.ResponseComputerToolCall(
        type="computer_call",
        id="cu_1",
        call_id="call_1",
        status="completed",
        pending_safety_checks=[],
        actions=[{"type": "click", "button": "left", "x": 1, "y": 2}],
    )
    approve = maybe_async(lambda action: asked.append(action.type) or True, asynchronous)
    events = await twice(path, lambda: toolset.execute(call, before_action=approve))
    assert [event.name for event in events] == ["computer.click", "computer.screenshot"]
    assert (ran, asked) == (["click", "screenshot"], ["click", "screenshot"] * 2)


@both_ways
async def test_the_browser_is_not_touched_and_its_policy_still_counts(asynchronous, provider, path):
    kind, ran = openai_class("browser", "BrowserToolset", asynchronous), []
    state = {"tabs": [{"id": "1", "title": "Shop", "url": "https://shop.example/", "active": True}]}

    def run(allowed=True):
        browser = kind(
            driver(ran, asynchronous, state=state, navigate=None),
            confirm=maybe_async(lambda context: True, asynchronous),
            url_policy=maybe_async(lambda context, url: allowed, asynchronous),
        )
        return run_openai(asynchronous, browser=browser)

    navigate = ("browser_navigate", {"url": "https://shop.example/cart", "tab_id": "1"})
    provider.replies(Calls(("browser_list_tabs", {})), Calls(navigate), "Done.")
    await twice(path, run)
    assert ran == ["state", "state", "state", "navigate", "state"]
    with pytest.raises(agenttape.MismatchError), agenttape.use_cassette(path):
        await run(allowed=False)


@both_ways
async def test_a_decided_action_and_its_observations_are_served(asynchronous, path):
    kind, ran = openai_class("decisions_tool_runner", "DecisionsToolRunner", asynchronous), []
    world = driver(ran, asynchronous, observe="A door.", open=None)
    answer = {"name": "next_action", "type": "choice", "choice": "open", "confidence": 1.0}
    answer["probabilities"] = [{"value": "open", "probability": 1.0}, {"value": "done", "probability": 0.0}]
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    http = http_library(openai)
    reply = {"model": "m", "answers": [answer], "usage": usage}
    mock = http.MockTransport(lambda request: http.Response(200, json=reply))
    http_client = (http.AsyncClient if asynchronous else http.Client)(transport=mock)
    client = Responses(asynchronous, api_key="made-up", http_client=http_client).client
    done = {"id": "done", "description": "Stop.", "done": True}

    async def run():
        offers = [[done], [{"id": "open", "description": "Open it.", "execute": world.open}, done]]
        runner = kind(observe=world.observe, candidates=maybe_async(lambda seen: offers.pop(), asynchronous))
        return (await settled(runner.run(client, {"model": "m", "input": "Leave."})))["status"]

    assert [event.name for event in await twice(path, run)] == ran == ["observe", "open", "observe"]


@both_ways
async def test_the_handler_of_an_agent_session_is_served(asynchronous, path):
    pytest.importorskip(
        "openai.lib.beta.agents"
    )  # The dispatcher's module cannot be the first to be imported.
    kind, ran, sent = openai_class("streaming.agents._dispatch", "ToolDispatcher", asynchronous), [], []

    def create(session_id, events, **options):
        sent.append(events[0]["output"])

    async def create_later(*args, **kwargs):
        create(*args, **kwargs)

    sessions = SimpleNamespace(events=SimpleNamespace(create=create_later if asynchronous else create))
    handler = maybe_async(lambda arguments: ran.append(arguments) or "3", asynchronous)
    call = SimpleNamespace(name="add", arguments={"a": 1}, turn_id="turn_1", call_id="call_1")
    await twice(path, lambda: kind(sessions, {}).dispatch(("session_1", call, handler)))
    assert (ran, sent) == ([{"a": 1}], ["3", "3"])


@both_ways
async def test_a_websocket_session_is_refused_on_an_allowed_host(asynchronous, provider, path):
    manager = Responses(asynchronous).client.realtime.connect(model="m")
    with (
        pytest.raises(agenttape.TapeError, match="WebSocket session"),
        agenttape.use_cassette(path, mode="record", allow_hosts=["127.0.0.1"]),
    ):
        await settled(manager.enter())
    assert provider.hits == 0
