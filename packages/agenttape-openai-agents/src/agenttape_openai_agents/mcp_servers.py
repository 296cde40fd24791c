"""MCP servers of any transport or class. In replay none is started or connected to.

The seam is the `MCPServer` interface, so filters, approvals, meta resolvers and spans run for real above it.
"""

from __future__ import annotations

import functools
import sys
import warnings
import weakref
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Any

from agenttape import TapeWarning, wire
from agenttape.adapter import (
    Attribute,
    Call,
    Hook,
    Json,
    McpConnection,
    Needs,
    Tape,
    acall,
    mcp_settings,
    untaped,
)
from agenttape_openai_agents.mcp_calls import McpRequest, McpToolInvocation, ToolListing
from agenttape_openai_agents.mcp_cleanups import record_cleanup, repeat_cleanup
from agenttape_openai_agents.overrides import overrides
from agenttape_openai_agents.processor import active_tape, on_processor_tape

__tracebackhide__ = True

_SERVERS = "agents.mcp.server"
# A method of `MCPServer`: its name in the protocol, its result's type and its parameters.
_REQUESTS = {
    "list_prompts": ("prompts/list", "ListPromptsResult", ()),
    "get_prompt": ("prompts/get", "GetPromptResult", ("name", "arguments")),
    "list_resources": ("resources/list", "ListResourcesResult", ("cursor",)),
    "list_resource_templates": ("resources/templates/list", "ListResourceTemplatesResult", ("cursor",)),
    "read_resource": ("resources/read", "ReadResourceResult", ("uri",)),
}
_STOCK = f"{_SERVERS}:_MCPServerWithClientSession"

_states: weakref.WeakKeyDictionary[Tape, dict[int, _ServerState]] = weakref.WeakKeyDictionary()
_model_call: ContextVar[tuple[str, str, Any] | None] = ContextVar("agenttape_mcp_call", default=None)
_running_server: ContextVar[Any] = ContextVar("agenttape_mcp_server", default=None)
"""The server whose own method is running. Its calls on itself are part of that one."""


def _state_of(server: Any) -> _ServerState | None:
    """Returns what the active tape knows of a server, or None if its call is to run untouched."""
    if _running_server.get() is server or (tape := active_tape()) is None:
        return None
    known = _states.setdefault(tape, {})
    if id(server) not in known:
        known[id(server)] = _ServerState(server, len(known) + 1)
        _warn_if_started(server, tape)
    return known[id(server)]


def _taping(name: str, original: Any) -> Any:
    async def on_tape(server: Any, /, *args: Any, **kwargs: Any) -> Any:
        method = functools.partial(original, server)
        if (state := _state_of(server)) is None:
            return await method(*args, **kwargs)
        if name in _REQUESTS:
            return await state.request(name, method, *args, **kwargs)
        return await getattr(state, name)(method, *args, **kwargs)

    return on_tape


def _cleanup(server: Any, method: Any, reader: FrameType) -> Any:
    """Ties `cleanup` to the tape in which it is read, since an exit stack may call it after that has closed."""
    state = _state_of(server)
    return functools.wraps(method)(functools.partial(state.cleanup, method)) if state else method


def _warn_if_started(server: Any, tape: Tape) -> None:
    if tape.sealed and getattr(server, "session", None) is not None:
        warnings.warn(
            f"{tape.label}: an MCP server was connected before this replay began, so it really started. Its "
            "requests are served. To start none, connect inside the tape, or after add_trace_processor, and record "
            "again.",
            TapeWarning,
            stacklevel=5,
        )


def is_mcp_tool(tool: Any) -> bool:
    """Whether a function tool only passes its call on to an `MCPServer`."""
    source = tool._mcp_server_ref
    return (
        source is not None
        and _SERVERS in sys.modules
        and isinstance(source(), sys.modules[_SERVERS].MCPServer)
    )


@contextmanager
def model_called(name: str, arguments: str, context: Any) -> Iterator[None]:
    """Tells the coming `call_tool` how the model asked for it: the tool may go by another name there."""
    token = _model_call.set((name, arguments, context))
    try:
        yield
    finally:
        _model_call.reset(token)


class _ServerState:
    """Tracks one server's connection on one tape. Each method is handed the real one that it stands for."""

    def __init__(self, server: Any, number: int) -> None:
        self._server, self._number = server, number
        self._cleanups = 0
        self._served: bool | None = None
        """Whether the latest `connect` was served, even as a failure. None if there was none on this tape."""
        self._last_listing: Json = {}
        self._connection: McpConnection | None = None

    async def connect(self, method: Any, *args: Any, **kwargs: Any) -> None:
        server, ran = self._server, False

        async def connect() -> Any:
            nonlocal ran
            ran = True
            with _running(server):
                await method(*args, **kwargs)
            return getattr(server, "server_initialize_result", None)

        async def close() -> None:
            with _running(server):
                await server.cleanup()

        connection = self._connection = McpConnection(connect, close)
        try:
            with on_processor_tape():
                result = await connection.open(lambda: McpRequest(server, "initialize", "InitializeResult"))
        finally:
            self._served = not ran
        if connection.served and result is not None:
            server.server_initialize_result = result

    async def cleanup(self, method: Any, *args: Any, **kwargs: Any) -> None:
        connection, self._connection = self._connection, None
        self._cleanups += 1
        attempt = self._cleanups

        async def real() -> None:
            with _running(self._server), untaped():
                await method(*args, **kwargs)

        if self._served:
            if connection and connection.served:
                await connection.close()
            await repeat_cleanup(self._describe_cleanup(attempt))
        else:
            await record_cleanup(self._describe_cleanup(attempt), real)

    def _describe_cleanup(self, attempt: int) -> Call | None:
        """Returns None unless the server was connected on the tape that is open, and that has not failed."""
        tape = active_tape()
        if self._served is None or tape is None or tape.closed or tape.error:
            return None
        if self not in _states.get(tape, {}).values():
            return None
        # Servers may share a name, and a cleanup that went well has no event to count.
        return McpRequest(self._server, "cleanup", "Result", {"number": self._number, "attempt": attempt})

    async def list_tools(self, method: Any, *args: Any, **kwargs: Any) -> Any:
        server, base = self._server, sys.modules[_SERVERS]._MCPServerWithClientSession
        if not isinstance(server, base) or overrides(server, base, "list_tools"):
            return await self._taped(
                lambda: ToolListing(server, self._last_listing), lambda: method(*args, **kwargs)
            )
        given = dict(zip(("run_context", "agent"), args, strict=False)) | kwargs
        context, agent = given.get("run_context"), given.get("agent")

        async def unfiltered() -> Any:
            session = await server._session_for_request()
            return await server._list_tools(session, context, agent, apply_filter=False)

        tools = await self._taped(lambda: ToolListing(server, self._last_listing), unfiltered)
        if server.session is None or server._tools_list is None:
            server._tools_list = list(tools)  # For `cached_tools`.
        return tools if server.tool_filter is None else await server._apply_tool_filter(tools, context, agent)

    async def call_tool(self, method: Any, tool_name: str, arguments: Any, *args: Any, **kwargs: Any) -> Any:
        def describe() -> Call:
            if model_call := _model_call.get():
                call = McpToolInvocation(model_call[0], wire.parse_arguments(model_call[1]), model_call[2])
            else:
                call = McpToolInvocation(tool_name, arguments or {}, None)
            call.request |= mcp_settings(args[0] if args else kwargs.get("meta"))
            return call

        return await self._taped(describe, lambda: method(tool_name, arguments, *args, **kwargs))

    async def request(self, name: str, method: Any, /, *args: Any, **kwargs: Any) -> Any:
        protocol_name, result_type, parameters = _REQUESTS[name]
        params = dict(zip(parameters, args, strict=False)) | kwargs
        return await self._taped(
            lambda: McpRequest(self._server, protocol_name, result_type, params),
            lambda: method(*args, **kwargs),
        )

    async def _taped(self, describe: Callable[[], Call], method: Callable[[], Awaitable[Any]]) -> Any:
        async def real() -> Any:
            with _running(self._server):
                return await method()

        with on_processor_tape():
            return await (self._connection.request if self._connection else acall)(describe, real)


@contextmanager
def _running(server: Any) -> Iterator[None]:
    tokens = _running_server.set(server), _model_call.set(None)
    try:
        yield
    finally:
        _running_server.reset(tokens[0])
        _model_call.reset(tokens[1])


SEAMS = [
    *(
        Hook(f"{_SERVERS}:MCPServer.{name}", functools.partial(_taping, name), instances=True, lazy=True)
        for name in ("connect", "list_tools", "call_tool", *_REQUESTS)
    ),
    Attribute(f"{_SERVERS}:MCPServer.cleanup", _cleanup, lazy=True),
    Needs(f"{_STOCK}._list_tools.apply_filter", lazy=True),
    Needs(f"{_STOCK}._session_for_request", lazy=True),
    Needs(f"{_STOCK}._apply_tool_filter", lazy=True),
    Needs(f"{_STOCK}._tools_list", lazy=True),
    Needs("agents:FunctionTool._mcp_server_ref"),
    lambda patches: patches.on_reset(_states.clear),
]
