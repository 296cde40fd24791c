"""A tape for programs in any language: an HTTP gateway, and a stand-in for a stdio MCP server.

Only `serve` and the modules beneath it import aiohttp.
"""
