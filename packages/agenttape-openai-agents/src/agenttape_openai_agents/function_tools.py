"""Function tools, called by the runner or directly through `on_invoke_tool`.

The event lies inside the SDK's own handling. So validation, `failure_error_function`, timeouts and the span's
error all happen for real in replay, and an exception is recorded as one.
"""

from __future__ import annotations

import functools
import weakref
from types import FrameType
from typing import Any

from agents import FunctionTool

from agenttape import wire
from agenttape.adapter import Attribute, Hook, Needs, raise_stuck
from agenttape_openai_agents import mcp_servers
from agenttape_openai_agents.processor import active_tape, on_processor_tape
from agenttape_openai_agents.stand_ins import StandIn, unwrapped
from agenttape_openai_agents.tool_invocation import ToolInvocation, invoke_taped

__tracebackhide__ = True

_INVOKER = "agents.tool:_FailureHandlingFunctionToolInvoker"

_validators: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
# The SDK compares invokers by identity, so each gets one stand-in.
_stand_ins: dict[tuple[int, str], StandIn] = {}


def _on_invoke_tool(tool: FunctionTool, function: Any, reader: FrameType) -> Any:
    if _is_the_sdks(function) or _runs_in_replay(tool) or active_tape() is None:
        return function
    function = unwrapped(function)
    key = (id(function), tool.name)
    if key not in _stand_ins:
        _stand_ins[key] = _taped_function(tool.name, function)
    return _stand_ins[key]


def _is_the_sdks(invoker: Any) -> bool:
    """Whether it is one of the SDK's own invokers, all of which lead to the one that is hooked."""
    module = type(invoker).__call__.__module__ if hasattr(invoker, "__agents_bind_function_tool__") else ""
    return module.startswith("agents.")


def _runs_in_replay(tool: FunctionTool) -> bool:
    """An agent as a tool runs for real, so that its own steps replay. So does the SDK's decoder of JSON answers."""
    return tool._is_agent_tool or not tool._emit_tool_origin


def _taped_function(name: str, function: Any) -> StandIn:
    """For a `FunctionTool` that was built by hand, from a function or from an object."""

    async def invoke(*args: Any, **kwargs: Any) -> Any:
        context, text, *_ = (*args, *kwargs.values())
        return await invoke_taped(
            lambda: ToolInvocation(name, wire.parse_arguments(text), context).of(function),
            functools.partial(function, *args, **kwargs),
        )

    return StandIn(function, invoke)


def _invoke(original: Any) -> Any:
    async def call(invoker: Any, ctx: Any, input: str) -> Any:
        tool = invoker._function_tool
        if tool is None or _runs_in_replay(tool) or active_tape() is None:
            return await original(invoker, ctx, input)
        with on_processor_tape():
            if mcp_servers.is_mcp_tool(tool):
                with mcp_servers.model_called(tool.name, input, ctx):
                    result = await original(invoker, ctx, input)
            else:
                stand_in = object.__new__(type(invoker))
                vars(stand_in).update(vars(invoker), _invoke_tool_impl=functools.partial(_body, invoker))
                result = await original(stand_in, ctx, input)
            raise_stuck()  # The failure handler has turned it into an answer for the model.
        return result

    return call


async def _body(invoker: Any, context: Any, text: str) -> Any:
    name, body = invoker._function_tool.name, invoker._invoke_tool_impl
    validate = _validator(invoker)
    if validate and context._function_tool_arguments is None:
        # Arguments that the SDK rejects never reach the tool, so they are no event.
        context._function_tool_arguments = validate(text, context.tool_name)

    def describe() -> ToolInvocation:
        call = ToolInvocation(name, wire.parse_arguments(text), context).of(invoker._get_wrapped_callable())
        # The Codex tool only drives the Codex process, which has a hook of its own.
        call.rerun_by_default = invoker._function_tool._is_codex_tool
        return call

    try:
        return await invoke_taped(describe, body, context, text)
    finally:
        if validate:
            context._function_tool_arguments = None


def _validator(invoker: Any) -> Any:
    body = invoker._invoke_tool_impl
    if not hasattr(body, "__agents_prepare_arguments__"):
        return None
    if body not in _validators:
        # Text that is not JSON fails before any of the user's validators can run.
        _validators[body] = invoker.prepare_arguments("-", invoker._function_tool.name).owner
    return _validators[body]


SEAMS = [
    Hook(f"{_INVOKER}.__call__", _invoke),
    Attribute("agents:FunctionTool.on_invoke_tool", _on_invoke_tool),
    # If the invoker found the body under another name, the stand-in would run the real one.
    Needs(f"{_INVOKER}.__call__._invoke_tool_impl"),
    Needs(f"{_INVOKER}._invoke_tool_impl"),
    Needs(f"{_INVOKER}._function_tool"),
    Needs(f"{_INVOKER}._get_wrapped_callable"),
    Needs(f"{_INVOKER}.prepare_arguments"),
    Needs(f"{_INVOKER}.__agents_bind_function_tool__"),
    Needs("agents.tool:function_tool.__agents_prepare_arguments__"),
    Needs("agents.tool_context:ToolContext._function_tool_arguments"),
    Needs("agents._function_tool_arguments:PreparedFunctionArguments.owner"),
    Needs("agents:FunctionTool._is_agent_tool"),
    Needs("agents:FunctionTool._is_codex_tool"),
    Needs("agents:FunctionTool._emit_tool_origin"),
    lambda patches: patches.on_reset(_stand_ins.clear),
]
