"""In replay no MCP server is started or connected to."""

import asyncio
import socket
import sys
import threading

import pytest
import uvicorn
from crewai.mcp import MCPClient, MCPServerHTTP, MCPServerStdio
from crewai.mcp.tool_resolver import MCPToolResolver
from crewai.mcp.transports.http import HTTPTransport
from crewai.utilities.logger import Logger
from mcpadapt.core import MCPAdapt
from mcpadapt.crewai_adapter import CrewAIAdapter

from agenttape import use_cassette
from tests.crewai import mcp_server
from tests.crewai.support import agent, crew, twice
from tests.support.server import Calls

TOKEN = "k3Jx9QvLm2Zp7RtYw4Nc8HbD"


@pytest.fixture(scope="module")
def web_server():
    """The server's address, and a list with an entry for each request that has reached it."""
    app, hits = mcp_server.server.streamable_http_app(), []

    async def counting(scope, receive, send):
        hits.append(scope["type"])
        await app(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(counting, log_level="critical", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", hits
        server.should_exit = True
        thread.join()


def looking_up(*orders):
    def respond(request):
        name = request.body["tools"][0]["function"]["name"]
        return Calls((name, {"order_id": orders[request.turn]})) if request.turn < len(orders) else "Done."

    return respond


def test_a_stdio_server_is_not_started(provider, path, tmp_path):
    log = tmp_path / "log"
    config = MCPServerStdio(command=sys.executable, args=[mcp_server.__file__, str(log)])
    provider.respond(looking_up(17))
    _, tape = twice(provider, path, lambda: crew(agent(mcps=[config])).kickoff().raw)
    assert log.read_text().split() == ["start", "start", "body"]
    assert [each.result for each in tape.tool_calls] == ["Order 17 shipped on Monday."]


def test_a_web_server_is_not_connected_to(provider, path, web_server):
    url, hits = web_server
    config = MCPServerHTTP(url=url, headers={"Authorization": f"Bearer {TOKEN}"}, cache_tools_list=True)
    provider.respond(looking_up(17, 18))
    mcp_server.log.clear()
    with use_cassette(path, mode="record", gaps="error"):
        crew(agent(mcps=[config])).kickoff()
    before = len(hits)
    with use_cassette(path, mode="replay", gaps="error", rerun=["tool:*"]) as tape:
        assert crew(agent(mcps=[config])).kickoff().raw == "Done."
    assert [each.arguments["order_id"] for each in tape.tool_calls] == [17, 18]
    assert mcp_server.log == ["body", "body"]
    assert len(hits) == before
    assert TOKEN not in path.read_text()


def test_a_client_of_the_programs_own_is_served_and_can_go_live(provider, path, web_server):
    url, _ = web_server

    async def run():
        async with MCPClient(HTTPTransport(url)) as client:
            names = [each["name"] for each in await client.list_tools()]
            return names, await client.call_tool("lookup_order", {"order_id": 3})

    mcp_server.log.clear()
    result, _ = twice(provider, path, lambda: asyncio.run(run()))
    assert (result, mcp_server.log) == ((["lookup_order"], "Order 3 shipped on Monday."), ["body"])
    with use_cassette(path, mode="replay", live=["rpc:tools/call"]):
        assert asyncio.run(run()) == result
    assert mcp_server.log == ["body", "body"]


def test_a_server_that_is_named_by_its_address_is_recorded_despite_the_cache(provider, path, web_server):
    url, hits = web_server

    def run():
        # An agent takes only an https address here.
        (found,) = MCPToolResolver(None, Logger())._resolve_external(url)
        return found.run(order_id=17)

    run()
    with use_cassette(path, mode="record", gaps="error") as tape:
        live = run()
    assert "tools/list" in [event.name for event in tape.events]
    before = len(hits)
    with use_cassette(path, mode="replay", gaps="error"):
        assert run() == live == "Order 17 shipped on Monday."
    assert len(hits) == before


def test_the_server_of_an_mcp_adapter_is_not_connected_to_unless_a_tool_is_live(provider, path, web_server):
    url, hits = web_server

    def run():
        # This is what MCPServerAdapter from crewai-tools opens.
        with MCPAdapt({"url": url, "transport": "streamable-http"}, CrewAIAdapter()) as tools:
            return crew(agent(*tools)).kickoff().raw

    provider.respond(looking_up(17))
    mcp_server.log.clear()
    with use_cassette(path, mode="record", gaps="error"):
        run()
    before = len(hits)
    with use_cassette(path, mode="replay", gaps="error") as tape:
        assert run() == "Done."
    assert (tape.tool_calls[0].result, len(hits)) == ("Order 17 shipped on Monday.", before)
    with use_cassette(path, mode="replay", live=["tool"]):
        assert run() == "Done."
    assert mcp_server.log == ["body", "body"]
