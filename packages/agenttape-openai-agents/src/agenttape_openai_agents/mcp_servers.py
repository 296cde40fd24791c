"""MCP servers of any transport or class. In replay none is started or connected to.

The seam is the `MCPServer` interface, so filters, approvals, meta resolvers and spans run for real above it.
"""

from __future__ import annotations

import asyncio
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
from agenttape.adapter import Attribute, Call, Hook, Json, Needs, Tape, acall, mcp_settings, untaped
from agenttape_openai_agents.mcp_calls import McpRequest, McpToolInvocation, ToolListing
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
        known[id(server)] = _ServerState(server)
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

    def __init__(self, server: Any) -> None:
        self._server = server
        self._last_listing: Json = {}
        self._connect: Callable[[], Awaitable[Any]] | None = None
        """Set while the connection is only a recorded one."""
        self._late: _LateConnection | None = None

    async def connect(self, method: Any, *args: Any, **kwargs: Any) -> None:
        server, connect = self._server, functools.partial(method, *args, **kwargs)
        live = False

        async def real() -> Any:
            nonlocal live
            live = True
            with untaped():  # The connection's own tasks carry what is recorded here once already.
                await connect()
            return getattr(server, "server_initialize_result", None)

        self._connect = None
        result = await self._taped(lambda: McpRequest(server, "initialize", "InitializeResult"), real)
        if not live:
            self._connect = connect
            if result is not None:
                server.server_initialize_result = result

    async def cleanup(self, method: Any, *args: Any, **kwargs: Any) -> None:
        connect, late, self._connect, self._late = self._connect, self._late, None, None
        if late:
            await late.close()
        elif connect is None:
            with _running(self._server), untaped():
                await method(*args, **kwargs)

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
                if self._connect:
                    self._late = self._late or _LateConnection(self._connect, self._server.cleanup)
                    await asyncio.shield(self._late.ready)
                return await method()

        with on_processor_tape():
            return await acall(describe, real)


@contextmanager
def _running(server: Any) -> Iterator[None]:
    tokens = _running_server.set(server), _model_call.set(None)
    try:
        yield
    finally:
        _running_server.reset(tokens[0])
        _model_call.reset(tokens[1])


class _LateConnection:
    """Connects for a live call in a replay, in a task of its own: only the opening task may close it."""

    def __init__(self, connect: Callable[[], Awaitable[Any]], cleanup: Callable[[], Awaitable[Any]]) -> None:
        self.ready = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        with untaped():
            self._task = asyncio.create_task(self._hold(connect, cleanup))

    async def _hold(
        self, connect: Callable[[], Awaitable[Any]], cleanup: Callable[[], Awaitable[Any]]
    ) -> None:
        try:
            await connect()
        except Exception as error:
            self.ready.set_exception(error)
            return
        self.ready.set_result(None)
        try:
            await self._closing.wait()
        finally:
            await cleanup()

    async def close(self) -> None:
        self._closing.set()
        await self._task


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
    lambda patches: patches.on_undo(_states.clear),
]
