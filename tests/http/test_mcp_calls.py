"""MCP calls that carry `_meta`, are cancelled, are resumed or fail: in this process and through the proxy."""

import contextlib
import socket
import threading

import anyio
import pytest
import uvicorn
from mcp import Client
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.streamable_http import EventMessage, EventStore

import agenttape
from agenttape import MismatchError, use_cassette
from tests.proxy.support import Proxy
from tests.proxy.support import agenttape as command


class Events(EventStore):
    def __init__(self):
        self.stored = []

    async def store_event(self, stream_id, message):
        self.stored.append((stream_id, message))
        return str(len(self.stored))

    async def replay_events_after(self, last_event_id, send_callback):
        stream = self.stored[int(last_event_id) - 1][0]
        for number, (stream_id, message) in enumerate(self.stored, 1):
            if number > int(last_event_id) and stream_id == stream and message is not None:
                await send_callback(EventMessage(message, str(number)))
        return stream


class Shop:
    def __init__(self, **options):
        self.ran, self.broken, tools = [], False, MCPServer("shop", log_level="CRITICAL")

        @tools.tool()
        def stock() -> str:
            self.ran.append("stock")
            if self.broken:
                raise ValueError("no stock")
            return "In stock."

        @tools.tool()
        async def slow() -> str:
            self.ran.append("slow")
            await anyio.sleep(60)
            return "Late."

        @tools.tool()
        async def interrupted(ctx: Context) -> str:
            self.ran.append("interrupted")
            await ctx.report_progress(1)
            await ctx.close_sse_stream()
            await anyio.sleep(0.1)
            await ctx.report_progress(2)
            return "Resumed."

        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        app = tools.streamable_http_app(**options)
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()

    def close(self):
        self._server.should_exit = True
        self._thread.join()


@pytest.fixture
def shop(request):
    with contextlib.closing(Shop(**getattr(request, "param", {}))) as shop:
        yield shop


@pytest.fixture(params=["python", "proxy"])
def taped(request, shop, path):
    """Opens a tape in a mode, and gives the URL at which the shop is then found."""

    @contextlib.contextmanager
    def opened(mode):
        if request.param == "python":
            with use_cassette(path, mode=mode):
                yield shop.url
        else:
            with Proxy(path, f"--mode={mode}", f"--upstream=shop={shop.url}") as proxy:
                yield f"{proxy.url}/shop"
            assert proxy.status == 0

    return opened


@pytest.mark.parametrize("era", ["auto", "legacy"])
async def test_the_programs_own_meta_is_compared(shop, path, era):
    async def run(**meta):
        async with Client(shop.url, mode=era) as client:
            await client.list_tools(meta={"tenant": meta["tenant"]})
            await client.call_tool("stock", meta=meta)

    with use_cassette(path, mode="record"):
        await run(tenant="alice", traceparent="00-1-1-01", role="a")
    assert agenttape.load(path).tool_calls[0].request["settings"] == {
        "meta": {"tenant": "alice", "role": "a"}
    }
    with use_cassette(path):
        await run(tenant="alice", traceparent="00-2-2-01", role="a")
    for tenant, role, where in (("bob", "a", "rpc tools/list"), ("alice", "b", "tool stock")):
        with pytest.raises(MismatchError, match=f"{where} differs.*\n *settings.meta"), use_cassette(path):
            await run(tenant=tenant, role=role)
    assert shop.ran == ["stock"]


@pytest.mark.parametrize("shop", [{}, {"json_response": True}], indirect=True, ids=["stream", "json"])
@pytest.mark.parametrize("era", ["auto", "legacy"])
async def test_a_cancelled_call(shop, taped, era):
    for mode in ("record", "replay"):
        with taped(mode) as url:
            async with Client(url, mode=era) as client:
                with anyio.move_on_after(0.5) as limit:
                    await client.call_tool("slow")
                assert limit.cancelled_caught
                await anyio.sleep(0.2)  # The server answers the cancelled call meanwhile.
                assert (await client.call_tool("stock")).content[0].text == "In stock."
    assert shop.ran == ["slow", "stock"]


@pytest.mark.parametrize("shop", [{"event_store": Events(), "retry_interval": 10}], indirect=True, ids=[""])
async def test_a_resumed_stream(shop, taped):
    async def note(progress, total, message):
        heard.append(progress)

    for mode in ("record", "replay"):
        heard = []
        with taped(mode) as url:
            async with Client(url, mode="legacy", read_timeout_seconds=10) as client:
                result = await client.call_tool("interrupted", progress_callback=note)
        assert (result.content[0].text, heard) == ("Resumed.", [1, 2])
    assert shop.ran == ["interrupted"]


async def test_a_tool_that_turns_to_an_error_is_breaking(shop, tmp_path):
    old, new = tmp_path / "old.yaml", tmp_path / "new.yaml"
    for path in (old, new):
        shop.broken = path is new
        with use_cassette(path, mode="record"):
            async with Client(shop.url) as client:
                await client.list_tools()
                assert (await client.call_tool("stock")).is_error is shop.broken
    assert [(each.severity, each.kind) for each in agenttape.diff(old, new).changes] == [
        ("breaking", "failed")
    ]
    assert command("diff", old, new, "--fail-on", "breaking").returncode == 1
