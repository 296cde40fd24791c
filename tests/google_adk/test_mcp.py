"""In replay no MCP server is started."""

import asyncio
import sys
from pathlib import Path

import pytest
from google.adk.agents.mcp_instruction_provider import McpInstructionProvider
from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams
from mcp import StdioServerParameters

from agenttape import use_cassette
from tests.google_adk.support import LOOKUP, SHIPPED, agent, ask, twice

SERVER = Path(__file__).parents[1] / "openai_agents" / "mcp_server.py"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


@pytest.fixture
def server(log):
    command = StdioServerParameters(command=sys.executable, args=[str(SERVER), str(log)])
    return StdioConnectionParams(server_params=command, timeout=120)


def test_a_toolset_is_served_and_a_tool_can_go_live(provider, path, server, log):
    def run():
        return ask(
            agent(McpToolset(connection_params=server, tool_filter=["lookup_order"], use_mcp_resources=True))
        )

    provider.replies(LOOKUP, "Shipped.")
    _, tape = twice(provider, path, run, rerun=["tool:lookup_order"])
    assert SHIPPED in str(tape.tool_calls[0].result)
    assert log.read_text().split() == ["start", "body"]
    with use_cassette(path, mode="replay", live=["tool:lookup_order"]):
        assert asyncio.run(run()).text == "Shipped."
    assert log.read_text().split() == ["start", "body"] * 2


def test_an_instruction_from_a_server_is_served(provider, path, server, log):
    async def run():
        instruction = McpInstructionProvider(server, "greeting", arguments={"name": "Ann"})
        try:
            return await ask(agent(instruction=instruction))
        finally:
            await instruction._mcp_session_manager.close()

    _, tape = twice(provider, path, run)
    assert "Greet Ann." in str(tape.llm_calls[0].request["messages"])
    assert log.read_text().split() == ["start"]
