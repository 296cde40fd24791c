"""The official MCP client and server, with `agenttape mcp` or the proxy between them."""

import os
import subprocess
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import ElicitResult, Implementation

import agenttape
from tests.proxy.support import Proxy, warm_agenttape
from tests.support.process import warm_python

SERVER = str(Path(__file__).with_name("mcp_server.py"))


@pytest.fixture
def log(tmp_path):
    return tmp_path / "server.log"


def stand_in(path, log, *flags):
    server = [warm_python("mcp.server.mcpserver"), SERVER, str(log)]
    command, *arguments = *warm_agenttape(), "mcp", str(path), *flags, "--", *server
    return StdioServerParameters(command=command, args=arguments, env=dict(os.environ))


async def shop(server, era, version="1.0"):
    """All that the client sees, in order."""
    seen = []

    async def progress(done, total, message):
        seen.append(message)

    async def confirm(context, params):
        seen.append(params.message)
        return ElicitResult(action="accept", content={"sure": True})

    info = Implementation(name="test", version=version)
    trace = {"baggage": f"release={version}"}
    async with Client(
        server, mode=era, client_info=info, elicitation_callback=confirm, read_timeout_seconds=30
    ) as client:
        seen.append((await client.list_tools()).model_dump())
        seen.append((await client.call_tool("add", {"a": 1, "b": 2}, meta=trace)).model_dump())
        seen.append((await client.call_tool("add", {"a": "x"})).model_dump())
        seen.append((await client.call_tool("ship", {"order": 17}, progress_callback=progress)).model_dump())
        seen.append((await client.read_resource("shop://hours")).model_dump())
        with pytest.raises(MCPError) as refused:
            await client.call_tool("forbidden")
        seen.append(refused.value.error.model_dump())
        if era == "legacy":
            seen.append((await client.call_tool("refund", progress_callback=progress)).model_dump())
        else:
            async with client.listen(tools_list_changed=True) as changes:
                await client.call_tool("restock")
                seen.append(type(await anext(aiter(changes))).__name__)
    return seen


def texts(seen):
    return [each for each in seen if isinstance(each, str)]


@pytest.mark.parametrize(
    ("era", "heard"),
    [
        ("legacy", ["packing", "posting", "asking", "Really?", "asked"]),
        ("auto", ["packing", "posting", "ToolsListChanged"]),
    ],
)
async def test_stdio(path, log, era, heard):
    live = await shop(stand_in(path, log, "--mode=record"), era)
    ran = log.read_text()
    assert texts(live) == heard
    assert await shop(stand_in(path, log), era, version="2.0") == live
    assert log.read_text() == ran and ran.startswith("started\nadd\nship\n")

    add, _, ship, forbidden, _ = agenttape.load(path).tool_calls
    assert (add.name, add.request["arguments"], add.response["result"]) == ("add", {"a": 1, "b": 2}, "3")
    assert (ship.response["result"], forbidden.error["message"]) == ("Order 17 is on its way.", "Not today.")
    assert path.read_text().count("on its way") == 1


async def test_an_edited_result_is_served_and_a_miss_is_an_error(path, log):
    async with Client(stand_in(path, log, "--mode=record")) as client:
        await client.call_tool("ship", {"order": 17})
    path.write_text(path.read_text().replace("is on its way", "is lost"))
    async with Client(stand_in(path, log)) as client:
        result = await client.call_tool("ship", {"order": 17})
        with pytest.raises(MCPError, match="The tool did not run"):
            await client.call_tool("ship", {"order": 18})
    assert result.content[0].text == result.structured_content["result"] == "Order 17 is lost."
    assert log.read_text() == "started\nship\n"


async def test_streamable_http(path, log):
    eras = ("auto", "legacy")
    with subprocess.Popen(
        [warm_python("mcp.server.mcpserver"), SERVER, log, "http"], stdout=subprocess.PIPE
    ) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"
            with Proxy(path, "--mode=record", f"--upstream=shop={url}") as proxy:
                live = [await shop(f"{proxy.url}/shop", era) for era in eras]
        finally:
            server.kill()
    assert proxy.status == 0
    assert texts(live[1]) == ["packing", "posting", "asking", "Really?", "asked"]
    assert [event.name for event in agenttape.load(path).tool_calls][:4] == [
        "add",
        "add",
        "ship",
        "forbidden",
    ]
    with Proxy(path, "--upstream=shop") as proxy:
        assert [await shop(f"{proxy.url}/shop", era, version="2.0") for era in eras] == live
    assert proxy.status == 0
    with agenttape.use_cassette(path, match=agenttape.Match(order="any", unplayed="allow")):
        async with Client(url) as client:
            assert (await client.call_tool("add", {"a": 1, "b": 2})).structured_content == {"result": 3}
