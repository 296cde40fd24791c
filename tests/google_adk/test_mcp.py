"""In replay no MCP server is started."""

import asyncio
import socket
import sys
import threading

import pytest
import uvicorn
from google.adk.agents.mcp_instruction_provider import McpInstructionProvider
from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams, StreamableHTTPConnectionParams
from mcp import StdioServerParameters

from agenttape import use_cassette
from tests.google_adk import bodies
from tests.google_adk.support import LOOKUP, SHIPPED, agent, ask, twice
from tests.openai_agents import mcp_server


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


@pytest.fixture
def server(log):
    command = StdioServerParameters(command=sys.executable, args=[mcp_server.__file__, str(log)])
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


def test_a_web_server_is_not_connected_to(provider, path, log, monkeypatch):
    token, hits = "k3Jx9QvLm2Zp7RtYw4Nc8HbD", []
    app = mcp_server.server.streamable_http_app()
    monkeypatch.setattr(mcp_server, "note", bodies.append)

    async def counting(scope, receive, send):
        hits.append(scope["type"])
        await app(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        params = StreamableHTTPConnectionParams(
            url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120
        )
        server = uvicorn.Server(uvicorn.Config(counting, log_level="critical", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        provider.replies(LOOKUP, f"Shipped, {token}.")
        try:
            for mode in ("record", "replay"):
                before = len(hits)
                with use_cassette(path, mode=mode, gaps="error") as tape:
                    asyncio.run(ask(agent(McpToolset(connection_params=params))))
        finally:
            server.should_exit = True
            thread.join()
    assert (len(hits), bodies) == (before, ["body"])
    assert "http" not in [event.kind for event in tape.events]
    assert token not in path.read_text()
