"""An MCP server made with the official SDK. It notes its start, and each tool that runs, in a file."""

import socket
import sys
import warnings

import anyio
from mcp import MCPError
from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel


class Confirmation(BaseModel):
    sure: bool


def make(note):
    server = MCPServer("shop", log_level="CRITICAL")

    @server.tool()
    def add(a: int, b: int) -> int:
        note("add")
        return a + b

    @server.tool()
    async def ship(order: int, ctx: Context) -> str:
        note("ship")
        await ctx.report_progress(1, 2, "packing")
        await ctx.report_progress(2, 2, "posting")
        return f"Order {order} is on its way."

    @server.tool()
    async def refund(ctx: Context) -> str:
        note("refund")
        await ctx.report_progress(1, 2, "asking")
        answer = await ctx.elicit("Really?", Confirmation)
        await ctx.report_progress(2, 2, "asked")
        return "Refunded." if answer.data.sure else "Kept."

    @server.tool()
    async def restock(ctx: Context) -> str:
        await ctx.notify_tools_changed()
        return "Restocked."

    @server.tool()
    def forbidden() -> str:
        raise MCPError(-32001, "Not today.", {"until": "Monday"})

    @server.tool()
    async def slow() -> str:
        await anyio.sleep(60)

    @server.resource("shop://hours")
    def hours() -> str:
        return "9 to 5"

    return server


def main(log, transport="stdio"):
    def note(what):
        with open(log, "a") as file:
            print(what, file=file)

    warnings.simplefilter("ignore")
    note("started")
    if transport == "stdio":
        return make(note).run()
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(make(note).streamable_http_app(), log_level="critical")).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
