"""The official MCP client, against the official server on loopback."""

import socket
import threading

import pytest
import uvicorn
from mcp import Client
from mcp.client.sse import sse_client
from mcp.server.mcpserver import MCPServer

from agenttape import TapeError, use_cassette


@pytest.fixture
def serve():
    ran, started = [], []
    tools = MCPServer("sums", log_level="ERROR")

    @tools.tool()
    def add(a: int, b: int) -> int:
        ran.append((a, b))
        return a + b

    def start(app):
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(
            uvicorn.Config(getattr(tools, app)(), log_config=None, timeout_graceful_shutdown=1)
        )
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        started.append((server, thread))
        return f"http://127.0.0.1:{listener.getsockname()[1]}", ran

    yield start
    for server, thread in started:
        server.should_exit = True
        thread.join()


async def test_streamable_http_replays(serve, path):
    url, ran = serve("streamable_http_app")
    for mode in ("record", "replay"):
        with use_cassette(path, mode=mode) as tape:
            async with Client(f"{url}/mcp", read_timeout_seconds=10) as client:
                assert (await client.call_tool("add", {"a": 1, "b": 2})).content[0].text == "3"
        tape.assert_tool_calls(["add"])
    assert ran == [(1, 2)]


async def test_the_older_transport_records_and_its_replay_is_refused_by_name(serve, path):
    url, ran = serve("sse_app")
    with use_cassette(path, mode="record") as tape:
        async with Client(sse_client(f"{url}/sse"), read_timeout_seconds=10) as client:
            assert (await client.call_tool("add", {"a": 1, "b": 2})).content[0].text == "3"
    assert tape.events[0].response["events"][0]["event"] == "endpoint"
    with pytest.raises(TapeError, match=r"HTTP\+SSE transport cannot be replayed"), use_cassette(path):
        async with Client(sse_client(f"{url}/sse"), read_timeout_seconds=10) as client:
            await client.call_tool("add", {"a": 1, "b": 2})
    assert ran == [(1, 2)]
