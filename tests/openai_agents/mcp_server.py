"""An MCP server that notes its start and each tool's body in a file: `mcp_server.py LOG [PORT]`."""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("orders")


def note(line):
    with open(sys.argv[1], "a") as log:
        print(line, file=log)


@server.tool()
def lookup_order(order_id: int) -> str:
    """Find an order."""
    note("body")
    if order_id < 0:
        raise ValueError("no such order")
    return f"Order {order_id} shipped on Monday."


@server.tool()
def wipe() -> str:
    """Delete everything."""
    return "gone"


@server.prompt()
def greeting(name: str) -> str:
    return f"Greet {name}."


@server.resource("orders://policy")
def policy() -> str:
    return "Thirty days."


if __name__ == "__main__":
    note("start")
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2])) if sys.argv[2:] else server.run()
