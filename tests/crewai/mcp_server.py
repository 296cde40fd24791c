"""An MCP server that notes its start and each tool's body in a file: `mcp_server.py LOG`."""

import sys

from mcp.server.fastmcp import FastMCP

server = FastMCP("orders", log_level="CRITICAL")
log = []


def note(line):
    log.append(line)
    if __name__ == "__main__":
        with open(sys.argv[1], "a") as file:
            print(line, file=file)


@server.tool()
def lookup_order(order_id: int) -> str:
    """Find an order."""
    note("body")
    return f"Order {order_id} shipped on Monday."


if __name__ == "__main__":
    note("start")
    server.run()
