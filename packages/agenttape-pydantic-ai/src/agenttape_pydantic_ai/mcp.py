"""MCP servers of any transport. In replay none is started or connected to.

The seams are the methods of `MCPToolset`, above its caches, which a server's notifications would clear.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
import sys
import warnings
import weakref
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from contextvars import ContextVar
from typing import Any

from pydantic_ai import RunContext, ToolsetTool

from agenttape import TapeWarning
from agenttape.adapter import (
    Call,
    Hook,
    Json,
    McpConnection,
    McpRequest,
    Needs,
    Tape,
    ToolExecution,
    acall,
    current_tape,
    mcp_settings,
)
from agenttape_pydantic_ai import effects
from agenttape_pydantic_ai.tool_call import RunToolCall

__tracebackhide__ = True

MODULE = "pydantic_ai.mcp"
_TOOLSET = f"{MODULE}:MCPToolset"
_REQUESTS = {
    "list_tools": "tools/list",
    "list_prompts": "prompts/list",
    "get_prompt": "prompts/get",
    "list_resources": "resources/list",
    "list_resource_templates": "resources/templates/list",
    "read_resource": "resources/read",
    "read_resource_for_app": "resources/read",
    "call_tool_for_app": "tools/call",
}
_SERVER_FIELDS = ("_server_info", "_server_capabilities", "_instructions")

_model_call: ContextVar[RunContext[Any] | None] = ContextVar("agenttape_mcp_call", default=None)


class _Session(AsyncExitStack):
    """Stands where the toolset keeps its open session, and closes the connection with it."""

    def __init__(self, connection: McpConnection) -> None:
        super().__init__()
        self.push_async_callback(connection.close)
        self.connection = connection
        self.listings: weakref.WeakKeyDictionary[Tape, Json] = weakref.WeakKeyDictionary()


def _name(toolset: Any) -> str:
    """A command or an address differs from machine to machine."""
    return str(toolset._explicit_id or type(toolset.client.transport).__name__.removesuffix("Transport"))


@functools.cache
def _server_type() -> Any:
    """What a server says of itself. Its types are there only if the program uses MCP."""
    module = sys.modules[MODULE]
    types = (module.mcp_types.Implementation | None, module.ServerCapabilities, str | None)
    return dataclasses.make_dataclass(
        "Server", zip(("info", "capabilities", "instructions"), types, strict=True)
    )


def _open_session(original: Any) -> Any:
    async def open_session(toolset: Any) -> None:
        real = AsyncExitStack()

        async def connect() -> Any:
            session = toolset._exit_stack
            await original(toolset)
            real.push_async_exit(toolset._exit_stack)
            toolset._exit_stack = session
            return _server_type()(*(getattr(toolset, name) for name in _SERVER_FIELDS))

        connection = McpConnection(connect, real.aclose)
        found = await connection.open(lambda: McpRequest(_name(toolset), "initialize", _server_type()))
        vars(toolset).update(
            zip(_SERVER_FIELDS, vars(found).values(), strict=True), _exit_stack=_Session(connection)
        )

    return open_session


async def _request(toolset: Any, describe: Callable[[], Call], real: Callable[[], Awaitable[Any]]) -> Any:
    session = toolset._exit_stack
    if isinstance(session, _Session) and session.connection.served:
        return await session.connection.request(describe, real)
    if session is not None and (tape := current_tape()) and tape.sealed:
        warnings.warn(
            f"{tape.label}: an MCP server was connected before this replay began, so it really started. Its "
            "requests are served. To start none, connect inside the tape, and record again.",
            TapeWarning,
            stacklevel=1,
        )
    return await acall(describe, real)


def _taping(method: str, original: Any) -> Any:
    names = [*inspect.signature(original).parameters][1:]

    def describe(toolset: Any, params: Json) -> Call:
        if method != "tools/list":
            return McpRequest(_name(toolset), method, None, params)
        session, tape = toolset._exit_stack, current_tape()
        last = session.listings.setdefault(tape, {}) if tape and isinstance(session, _Session) else None
        return McpRequest(_name(toolset), method, list[sys.modules[MODULE].mcp_types.Tool], last=last)  # type: ignore[misc]

    async def request(toolset: Any, /, *args: Any, **kwargs: Any) -> Any:
        params = dict(zip(names, args, strict=False)) | kwargs
        real = functools.partial(original, toolset, *args, **kwargs)
        return await _request(toolset, lambda: describe(toolset, params), real)

    return request


async def call_tool(
    toolset: Any, describe: Callable[[], Call], ctx: RunContext[Any], tool: ToolsetTool[Any], real: Any
) -> Any:
    """Leaves the event to `direct_call_tool`, so that `process_tool_call` runs. An app's tool does not go there."""
    if sys.modules[MODULE].app_resource_uri(tool.tool_def) is not None:
        return await _request(toolset, lambda: _on_server(describe(), toolset), effects.counting(ctx, real))
    token = _model_call.set(ctx)
    try:
        return await real()
    finally:
        _model_call.reset(token)


def _direct_call_tool(original: Any) -> Any:
    async def call(toolset: Any, name: str, args: Any, **kwargs: Any) -> Any:
        ctx, real = _model_call.get(), functools.partial(original, toolset, name, args, **kwargs)

        def describe() -> Call:
            call = RunToolCall(name, args, ctx) if ctx else ToolExecution(name, args)
            return _on_server(call, toolset, kwargs.get("metadata"))

        return await _request(toolset, describe, effects.counting(ctx, real) if ctx else real)

    return call


def _on_server(call: Call, toolset: Any, meta: Any = None) -> Call:
    call.may_rerun = False
    settings = call.request.get("settings", {}) | mcp_settings(meta).get("settings", {})
    if toolset.tool_error_behavior != "retry":
        settings["tool_error_behavior"] = toolset.tool_error_behavior
    if (model := toolset.sampling_model) is not None:
        # The server writes the prompts for sampling, so the model is all that the program could change.
        settings["sampling_model"] = {"name": model.model_name, **(model.settings or {})}
        call.own_prompts = True
    if settings:
        call.request["settings"] = settings
    return call


SEAMS = [
    Hook(f"{_TOOLSET}._open_session", _open_session, lazy=True),
    Hook(f"{_TOOLSET}.direct_call_tool", _direct_call_tool, lazy=True),
    *(
        Hook(f"{_TOOLSET}.{name}", functools.partial(_taping, each), lazy=True)
        for name, each in _REQUESTS.items()
    ),
    Hook(f"{MODULE}:_record_sampling_request", effects.counting_sampling, lazy=True),
    # If the toolset connected through another method, a server would start.
    Needs(f"{_TOOLSET}.__aenter__._open_session", lazy=True),
    Needs(f"{_TOOLSET}.call_tool.app_resource_uri", lazy=True),
    *(Needs(f"{_TOOLSET}.{name}", lazy=True) for name in (*_SERVER_FIELDS, "_exit_stack", "_explicit_id")),
]
