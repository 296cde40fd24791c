"""In replay no MCP server starts, whatever its transport."""

import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated

import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from mcp.server.mcpserver import MCPServer, Resolve, Sample
from mcp.types import CreateMessageResult, SamplingMessage, TextContent
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

from agenttape import MismatchError, TapeWarning, use_cassette
from tests.pydantic_ai.support import bodies, model, seen, twice
from tests.support.server import Calls

SERVER = str(Path(__file__).parent.parent / "openai_agents" / "mcp_server.py")


@pytest.fixture
def log(tmp_path):
    return tmp_path / "server.log"


def on_stdio(log, **options):
    transport = StdioTransport(sys.executable, [SERVER, str(log)], keep_alive=False)
    return MCPToolset(transport, init_timeout=60, **options)


def look_up(provider, name="lookup_order"):
    provider.replies(Calls((name, {"order_id": -1})), Calls((name, {"order_id": 17})), "It has shipped.")


async def test_a_server_on_stdio(path, provider, log):
    tenant, processed = "north", []

    async def add_tenant(ctx, call_tool, name, arguments):
        processed.append(name)
        return await call_tool(name, arguments, metadata={"tenant": tenant})

    async def run():
        toolset = on_stdio(log, process_tool_call=add_tenant)
        async with toolset:
            result = await Agent(model(), toolsets=[toolset.prefixed("shop")]).run("Where is order 17?")
            return (
                seen(result),
                (toolset.server_info, toolset.capabilities, await toolset.list_tools()),
                (await toolset.list_prompts(), await toolset.get_prompt("greeting", {"name": "Ada"})),
                (await toolset.list_resources(), await toolset.read_resource("orders://policy")),
                await toolset.direct_call_tool("wipe", {}),
            )

    look_up(provider, "shop_lookup_order")
    live, tape = await twice(path, provider, run)
    tape.assert_tool_calls(["shop_lookup_order", "shop_lookup_order", "wipe"])
    assert (log.read_text().split(), len(processed)) == (["start", "body", "body"], 4)
    assert [path.read_text().count(text) for text in ("shipped on Monday", "inputSchema")] == [1, 2]

    with use_cassette(path, live=["tool:shop_*"]):
        assert await run() == live
    assert log.read_text().split() == ["start", "body", "body"] * 2

    tenant = "south"
    with pytest.raises(MismatchError, match="south"), use_cassette(path):
        await run()


async def test_a_server_over_http(path, provider, log):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    toolset = MCPToolset(f"http://127.0.0.1:{port}/mcp", init_timeout=60)
    agent = Agent(model(), toolsets=[toolset])
    look_up(provider)
    with subprocess.Popen([sys.executable, SERVER, log, str(port)]) as server:
        try:
            while server.poll() is None and not is_listening(port):
                time.sleep(0.05)
            with use_cassette(path, mode="record", gaps="error") as tape:
                live = seen(await agent.run("Where is order 17?"))
        finally:
            server.kill()
    assert {event.kind for event in tape.events} == {"llm", "rpc", "tool"}
    with use_cassette(path, gaps="error"):
        assert seen(await agent.run("Where is order 17?")) == live


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def in_process(name, **options):
    def count() -> str:
        bodies.append(name)
        return f"The {name} has 5."

    server = MCPServer(name)
    server.tool(name=f"count_{name}", **options)(count)
    return MCPToolset(server, init_timeout=60)


async def answer_of(agent):
    return seen(await agent.run("How many are there?"))


async def test_two_servers_of_one_kind_keep_their_own_tools(path, provider):
    provider.replies(Calls(("count_depot", {}), ("count_shop", {})), "Ten.")
    agent = Agent(model(), toolsets=[in_process("shop"), in_process("depot")])
    await twice(path, provider, lambda: answer_of(agent))
    assert sorted(bodies) == ["depot", "shop"]


async def test_a_server_that_was_connected_before_the_replay_is_served_and_told_of(path, provider):
    provider.replies(Calls(("count_shop", {})), "Five.")
    async with Agent(model(), toolsets=[in_process("shop")]) as agent:
        with pytest.warns(TapeWarning, match="really started"):
            await twice(path, provider, lambda: answer_of(agent))


async def test_the_tool_of_an_app_keeps_its_metadata(path, provider):
    provider.replies(Calls(("count_shop", {})), "Five.")
    agent = Agent(model(), toolsets=[in_process("shop", meta={"ui": {"resourceUri": "ui://stock"}})])
    _, tape = await twice(path, provider, lambda: answer_of(agent))
    assert bodies == ["shop"]
    assert "ui://stock" in str(tape.tool_calls[0].response["native"])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_usage_of_sampling_comes_back_and_its_model_is_compared(path, provider, mode):
    async def guess():
        return Sample([SamplingMessage(role="user", content=TextContent(text="Guess."))], max_tokens=9)

    async def count_shop(answer: Annotated[CreateMessageResult, Resolve(guess)]) -> str:
        return answer.content.text

    server = MCPServer("shop")
    server.tool()(count_shop)

    def run(api="openai"):
        toolset = MCPToolset(Client(server, mode=mode))
        toolset.set_sampling_model(model(api))
        return answer_of(Agent(model(), toolsets=[toolset]))

    provider.replies(Calls(("count_shop", {})), "5", "Five.")
    (_, usage, *_), _ = await twice(path, provider, run)
    assert usage.requests == 3
    with pytest.raises(MismatchError, match="claude"), use_cassette(path):
        await run("anthropic")
