"""HTTP, JSON-RPC and MCP messages, to and from events. Pure functions."""
