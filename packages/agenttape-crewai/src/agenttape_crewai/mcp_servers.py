"""MCP servers. In replay none is started or connected to.

A call of an MCP tool is served like any tool's, with the connection that CrewAI makes for it. What is left is the
discovery of a server's tools, and a client that the program uses itself.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from importlib.util import find_spec
from typing import Any

from crewai.mcp import client as clients
from crewai.mcp import tool_resolver

from agenttape import adapter
from agenttape.adapter import Hook, Json, McpConnection, McpRequest, Needs

__tracebackhide__ = True

# A method of `MCPClient`: its name in the protocol, its result's type and the parameters that are compared.
_REQUESTS = {
    "list_tools": ("tools/list", list[Json], ()),
    "call_tool_result": ("tools/call", clients._MCPToolResult, ("tool_name", "arguments")),
    "list_prompts": ("prompts/list", list[Json], ()),
    "get_prompt": ("prompts/get", Json, ("prompt_name", "arguments")),
}

_connections: weakref.WeakKeyDictionary[Any, McpConnection] = weakref.WeakKeyDictionary()


def _request(client: Any, method: str, result_type: Any, params: Json | None = None) -> McpRequest:
    # A server's command and address differ between machines.
    call = McpRequest(client.transport.transport_type.value, method, result_type, params)
    call.credentials = adapter.credentials_of(vars(client.transport))
    return call


def _connect(original: Any) -> Any:
    async def connect(client: Any) -> Any:
        # A live request of a served connection makes the real one, off the tape.
        if not adapter.is_taping() or client.connected:
            return await original(client)

        async def real() -> None:
            await original(client)

        _connections[client] = connection = McpConnection(real, client.disconnect)
        await connection.open(lambda: _request(client, "initialize", None))
        return client

    return connect


def _disconnect(original: Any) -> Any:
    async def disconnect(client: Any) -> None:
        connection = _connections.pop(client, None)
        await (connection.close() if connection else original(client))

    return disconnect


def _asking(name: str, original: Any) -> Any:
    method, result_type, parameters = _REQUESTS[name]

    async def ask(client: Any, /, *args: Any, **kwargs: Any) -> Any:
        given = dict(zip(parameters, args, strict=False)) | {
            k: v for k, v in kwargs.items() if k in parameters
        }
        send = _connections[client].request if client in _connections else adapter.acall
        return await send(
            lambda: _request(client, method, result_type, given), lambda: original(client, *args, **kwargs)
        )

    return ask


def _without_cache(original: Any) -> Any:
    """A server that is named by its address is recorded as HTTP. A warm cache would leave those requests out."""

    def schemas(resolver: Any, server: Json) -> Any:
        if not adapter.may_intervene():
            return original(resolver, server)
        tool_resolver._mcp_schema_cache.pop(server["url"], None)
        try:
            return original(resolver, server)
        finally:
            tool_resolver._mcp_schema_cache.pop(server["url"], None)

    return schemas


class _AdaptedSession:
    """Stands for the session that `mcpadapt` keeps open, as it does beneath `MCPServerAdapter`."""

    def __init__(self, opening: Callable[[], AbstractAsyncContextManager[Any]]) -> None:
        self._opening, self._stack = opening, AsyncExitStack()
        self.connection = McpConnection(self._connect, self._stack.aclose)

    async def _connect(self) -> None:
        self._real, _ = await self._stack.enter_async_context(self._opening())

    async def list_tools(self) -> Any:
        from mcp.types import ListToolsResult

        return await self.connection.request(
            lambda: McpRequest("adapter", "tools/list", ListToolsResult), lambda: self._real.list_tools()
        )

    async def call_tool(self, name: str, arguments: Json | None = None) -> Any:
        from mcp.types import CallToolResult

        return await self.connection.request(
            lambda: McpRequest(
                "adapter", "tools/call", CallToolResult, {"name": name, "arguments": arguments}
            ),
            lambda: self._real.call_tool(name, arguments),
        )


def _adapted(original: Any) -> Any:
    @asynccontextmanager
    async def served(server: Any, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        def describe() -> McpRequest:
            call = McpRequest("adapter", "initialize", None)
            call.credentials = adapter.credentials_of(server if isinstance(server, dict) else vars(server))
            return call

        session = _AdaptedSession(lambda: original(server, *args, **kwargs))
        await session.connection.open(describe)
        try:
            yield session, []  # `mcpadapt` lists the tools again before it uses them.
        finally:
            await session.connection.close()

    return lambda *args, **kwargs: (served if adapter.is_between_calls() else original)(*args, **kwargs)


@functools.cache
def _has_mcpadapt() -> bool:
    return find_spec("mcpadapt") is not None


_CLIENT = "crewai.mcp.client:MCPClient"

SEAMS = [
    Hook(f"{_CLIENT}.connect", _connect),
    Hook(f"{_CLIENT}.disconnect", _disconnect),
    *(Hook(f"{_CLIENT}.{name}", functools.partial(_asking, name)) for name in _REQUESTS),
    Hook("crewai.mcp.tool_resolver:MCPToolResolver._get_mcp_tool_schemas", _without_cache),
    Needs("crewai.mcp.tool_resolver:_mcp_schema_cache"),
    Needs("crewai.mcp.client:_MCPToolResult"),
    Hook("mcpadapt.core:mcptools", _adapted, lazy=True, when=_has_mcpadapt),
]
