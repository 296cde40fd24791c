"""MCP servers. In replay none is started or connected to.

A call of an MCP tool is served like any tool's. What is left is the listing of tools, resources and prompts.
"""

from __future__ import annotations

import functools
from collections.abc import Awaitable, Callable
from typing import Any

from agenttape import adapter
from agenttape.adapter import Hook, Json, McpRequest, Needs

__tracebackhide__ = True

# A method of a session: its name in the protocol, its result's type and its parameters.
_REQUESTS = {
    "list_tools": ("tools/list", "ListToolsResult", ("cursor",)),
    "call_tool": ("tools/call", "CallToolResult", ("name", "arguments")),
    "list_prompts": ("prompts/list", "ListPromptsResult", ("cursor",)),
    "get_prompt": ("prompts/get", "GetPromptResult", ("name", "arguments")),
    "list_resources": ("resources/list", "ListResourcesResult", ("cursor",)),
    "read_resource": ("resources/read", "ReadResourceResult", ("uri",)),
}


class _Session:
    """Stands for a session. It connects when a request is live, which `initialize` is while recording."""

    def __init__(self, server: str, connect: Callable[[], Awaitable[Any]]) -> None:
        self._server, self._connect = server, connect

    def __getattr__(self, name: str) -> Any:
        if name not in _REQUESTS:
            adapter.refuse(f"{name} on an MCP session", "Use it inside an @agenttape.tool.")
            raise AttributeError(name)
        return functools.partial(self._request, name)

    async def _request(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        import mcp.types

        method, result_type, parameters = _REQUESTS[name]
        params: Json = dict(zip(parameters, args, strict=False)) | kwargs

        async def real() -> Any:
            return await getattr(await self._connect(), name)(*args, **kwargs)

        return await adapter.acall(
            lambda: McpRequest(self._server, method, getattr(mcp.types, result_type), params), real
        )


def _create_session(original: Any) -> Any:
    async def create_session(manager: Any, headers: dict[str, str] | None = None) -> Any:
        async def connect() -> Any:
            with adapter.untaped():  # The session's own tasks carry what is recorded here once already.
                return await original(manager, headers)

        async def initialize() -> None:
            await connect()

        def describe() -> McpRequest:
            call = McpRequest(server, "initialize", None)
            call.credentials = adapter.credentials_of({"headers": headers}, vars(manager._connection_params))
            return call

        if not adapter.is_between_calls():
            return await connect()
        # A server's command and address differ between machines.
        server = type(manager._connection_params).__name__.removesuffix("ConnectionParams").lower()
        await adapter.acall(describe, initialize)
        return _Session(server, connect)

    return create_session


def _without_cache(original: Any) -> Any:
    """A warm cache would leave the listing out of a recording."""
    return lambda *args: None if adapter.may_intervene() else original(*args)


_MANAGER = "google.adk.tools.mcp_tool.mcp_session_manager:MCPSessionManager"

SEAMS = [
    Hook(f"{_MANAGER}.create_session", _create_session, lazy=True),
    Needs(f"{_MANAGER}._connection_params", lazy=True),
    Hook("google.adk.tools.mcp_tool.mcp_toolset:McpToolset._read_tool_list_cache", _without_cache, lazy=True),
]
