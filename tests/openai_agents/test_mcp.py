"""MCP servers: in replay no process starts and nothing connects."""

import asyncio
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from agents import Agent, RunState, add_trace_processor
from agents.mcp import (
    MCPServer,
    MCPServerManager,
    MCPServerStdio,
    MCPServerStreamableHttp,
    create_static_tool_filter,
)
from mcp import types

import agenttape
from agenttape import ToolCall, use_cassette, use_script
from agenttape_openai_agents import AgentTapeProcessor
from tests.openai_agents.support import awatch, edit, model, replaying, twice, ways
from tests.support.server import Calls

SCRIPT = str(Path(__file__).with_name("mcp_server.py"))


def lookup(order_id, name="lookup_order"):
    return Calls((name, {"order_id": order_id}))


async def ask(provider, server, way="run", **more):
    agent = Agent(name="Support", model=model("responses", provider), mcp_servers=[server], **more)
    return await awatch(agent, "Go", way, max_turns=20)


def test_a_server_on_stdio(provider, path, tmp_path):
    log = tmp_path / "log"

    async def run(command=sys.executable):
        async with MCPServerStdio(
            {"command": command, "args": [SCRIPT, str(log)]},
            tool_filter=create_static_tool_filter(blocked_tool_names=["wipe"]),
            custom_data_extractor=lambda context: dict(context.structured_content or {}),
            client_session_timeout_seconds=60,
        ) as server:
            seen = await ask(provider, server)
            return (
                seen,
                [getattr(item, "custom_data", None) for item in seen.result.new_items],
                server.server_initialize_result,
                server.cached_tools,
                await server.list_prompts(),
                await server.get_prompt("greeting", {"name": "Ann"}),
                await server.list_resources(),
                await server.list_resource_templates(),
                await server.read_resource("orders://policy"),
                await server.call_tool("lookup_order", {"order_id": 99}),
            )

    # Enough turns that the listings, all alike, could pass for a loop.
    provider.replies(*(lookup(number) for number in range(-1, 12)), "Done.")
    assert twice(path, lambda: asyncio.run(run()), provider)[0].output == "Done."
    assert log.read_text().split() == ["start"] + ["body"] * 14
    assert [tool["name"] for tool in provider.requests[0]["tools"]] == ["lookup_order"]
    assert path.read_text().count("Delete everything") == 1

    recorded = path.read_text()
    path.write_text(recorded.replace('"structured": "text"', '"structured": "prose"'))
    with pytest.raises(agenttape.CassetteError, match="prose"), replaying(path, provider):
        asyncio.run(run())
    path.write_text(recorded)

    edit(path, "Order 7 shipped on Monday.", "Order 7 is lost.")
    with replaying(path, provider):
        assert {"result": "Order 7 is lost."} in asyncio.run(run("/another/machine/python"))[1]

    log.unlink()
    with replaying(path, provider, live="tool"):
        assert {"result": "Order 7 shipped on Monday."} in asyncio.run(run())[1]
    assert log.read_text().split() == ["start"] + ["body"] * 14


@pytest.fixture(scope="module")
def http_server(tmp_path_factory):
    log = tmp_path_factory.mktemp("mcp") / "log"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, SCRIPT, log, str(port)], stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


@pytest.mark.parametrize("renew", [False, True])
def test_a_server_over_http(provider, path, http_server, renew):
    async def run():
        async with MCPServerStreamableHttp({"url": http_server}, renew_expired_session=renew) as server:
            return await ask(provider, server)

    provider.replies(lookup(17), "Done.")
    twice(path, lambda: asyncio.run(run()), provider)
    names = ["initialize", "tools/list", "gpt-4o-mini", "lookup_order", "tools/list", "gpt-4o-mini"]
    assert [event.name for event in agenttape.load(path).events] == names


def test_a_tool_that_needs_approval(provider, path, http_server):
    async def run():
        async with MCPServerStreamableHttp({"url": http_server}) as server:
            config = {"tool_needs_approval": True}
            agent = Agent(
                name="Support", model=model("responses", provider), mcp_servers=[server], mcp_config=config
            )
            state = await RunState.from_json(agent, (await awatch(agent, "Go")).result.to_state().to_json())
            state.approve(state.get_interruptions()[0])
            return await awatch(agent, state)

    provider.replies(lookup(17), "Done.")
    assert twice(path, lambda: asyncio.run(run()), provider).output == "Done."
    assert agenttape.load(path).tool_calls[0].result == "Order 17 shipped on Monday."


async def test_a_server_that_was_connected_before_the_tape(provider, path, http_server):
    provider.replies(lookup(17), "Done.")
    async with MCPServerStreamableHttp({"url": http_server}, cache_tools_list=True) as server:
        await server.list_tools()
        with use_cassette(path, mode="record"):
            live = await ask(provider, server)
        with pytest.warns(agenttape.TapeWarning, match="really started"), replaying(path, provider):
            assert await ask(provider, server) == live


class Own(MCPServer):
    name = "own"

    def __init__(self):
        super().__init__()
        self.ran = []

    async def connect(self):
        self.ran.append("connect")

    async def cleanup(self):
        self.ran.append("cleanup")

    async def list_tools(self, run_context=None, agent=None):
        self.ran.append("list")
        names = ["lookup_order", *(["refund"] if "call" in self.ran else [])]
        return [types.Tool(name=name, input_schema={"type": "object"}) for name in names]

    async def call_tool(self, tool_name, arguments, meta=None):
        self.ran.append("call")
        image = types.ImageContent(type="image", data="AA==", mime_type="image/png")
        return types.CallToolResult(content=[types.TextContent(type="text", text="A parcel."), image])

    list_prompts = get_prompt = None


@ways
def test_a_users_own_server_whose_tools_change_and_go_by_other_names(provider, path, way):
    servers = []

    async def run():
        servers.append(Own())
        async with MCPServerManager(servers[-1:]):
            return await ask(provider, servers[-1], way, mcp_config={"include_server_in_tool_names": True})

    provider.replies(lookup(17, "mcp_own__lookup_order"), "Done.")
    twice(path, lambda: asyncio.run(run()), provider)
    assert [server.ran for server in servers] == [["connect", "list", "call", "list", "cleanup"], []]
    assert agenttape.load(path).tool_calls[0].name == "mcp_own__lookup_order"


async def test_a_processor_covers_the_connection_that_comes_before_any_run(provider, path):
    provider.replies(lookup(17), "Done.")
    for mode in ("record", "replay"):
        add_trace_processor(processor := AgentTapeProcessor(path, mode=mode))
        server = Own()
        await server.connect()
        assert (await ask(provider, server)).output == "Done."
        await server.cleanup()
        processor.close()
    assert (server.ran, provider.hits) == ([], 2)


async def test_a_script_stands_in_for_the_tools_of_a_live_server(provider):
    server = Own()
    with use_script(
        [ToolCall("lookup_order", {"order_id": 1}), "Done."], {"lookup_order": "Lost."}, live="rpc"
    ) as tape:
        await ask(provider, server)
    assert (tape.llm_calls[1].request["messages"][-1]["content"], server.ran) == ("Lost.", ["list", "list"])


async def test_the_meta_of_a_call_is_compared_without_its_trace(provider, path):
    async def run(**meta):
        server = Own()
        server.tool_meta_resolver = lambda context: meta
        await server.connect()
        await ask(provider, server)
        return server.ran

    provider.replies(lookup(17), "Done.")
    with use_cassette(path, mode="record"):
        await run(tenant="alice", traceparent="00-1-1-01")
    with use_cassette(path):
        assert await run(tenant="alice", traceparent="00-2-2-01") == []
    with pytest.raises(agenttape.MismatchError, match=r"settings\.meta\.tenant"), use_cassette(path):
        await run(tenant="bob")


class Stubborn(Own):
    async def cleanup(self):
        await super().cleanup()
        if self.ran.count("cleanup") == 2:
            raise RuntimeError("It would not stop.")


def test_a_cleanup_that_failed_fails_again_for_the_same_server_and_turn(path):
    servers = []

    async def run():
        servers[:], errors = [Stubborn(), Own()], []
        for _ in range(3):
            async with MCPServerManager(servers) as manager:
                pass
            errors.append([repr(manager.errors.get(server)) for server in servers])
        return errors

    assert twice(path, lambda: asyncio.run(run()))[1] == ["RuntimeError('It would not stop.')", "None"]
    assert [server.ran for server in servers] == [[], []]
    assert [event.name for event in agenttape.load(path).events].count("cleanup") == 1


def test_a_server_whose_failure_to_connect_was_served_is_not_cleaned_up(path):
    class Unreachable(Own):
        async def connect(self):
            raise ConnectionError("Nobody is there.")

    ran = []
    for mode in ("record", "replay"):
        server = Unreachable()
        with use_cassette(path, mode=mode):
            with pytest.raises(ConnectionError):
                asyncio.run(server.connect())
            asyncio.run(server.cleanup())
        ran.append(server.ran)
    assert ran == [["cleanup"], []]


def test_a_cleanup_that_timed_out_times_out_again(path):
    class Hanging(Own):
        async def cleanup(self):
            await asyncio.Event().wait()

    async def run():
        async with MCPServerManager([Hanging()], cleanup_timeout_seconds=0.05) as manager:
            pass
        return [type(error) for error in manager.errors.values()]

    assert twice(path, lambda: asyncio.run(run())) == [TimeoutError]


class Slow(Own):
    """A server whose cleanup takes until the test lets it end."""

    def __init__(self):
        super().__init__()
        self.may_stop = asyncio.Event()

    async def cleanup(self):
        await self.may_stop.wait()


@pytest.mark.parametrize("ends", [True, False])
async def test_a_cleanup_that_outlasted_its_waiter_is_still_running(path, ends):
    for mode in ("record", "replay"):
        server = Slow()
        with use_cassette(path, mode=mode):
            await server.connect()
            cleanup = asyncio.create_task(server.cleanup())
            done, _ = await asyncio.wait([cleanup], timeout=0.05)
            assert not done
            if ends:
                server.may_stop.set()
                await cleanup
        cleanup.cancel()


def test_a_cleanup_that_went_well_leaves_no_trace_in_the_cassette(path):
    async def run():
        server = Own()
        await server.connect()
        await server.cleanup()
        await server.connect()
        await server.cleanup()

    twice(path, lambda: asyncio.run(run()))
    assert [event.name for event in agenttape.load(path).events] == ["initialize", "initialize"]
    assert "after:" not in path.read_text()
