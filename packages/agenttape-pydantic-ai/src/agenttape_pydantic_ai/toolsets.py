"""The tools of every toolset. The event lies beneath validation, approval, hooks and timeouts, which all run."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

from pydantic_ai import (
    AbstractToolset,
    CombinedToolset,
    FunctionToolset,
    RunContext,
    ToolsetTool,
    WrapperToolset,
)
from pydantic_ai.toolsets._dynamic import DynamicToolset

from agenttape.adapter import Call, Hook, Needs, acall, is_taping
from agenttape_pydantic_ai import effects, mcp, tool_call
from agenttape_pydantic_ai.tool_call import RunToolCall

__tracebackhide__ = True

_ROUTERS = (WrapperToolset, CombinedToolset, DynamicToolset)
# These only run an agent of their own, whose model calls are served.
_SUBAGENTS = (
    "pydantic_ai.common_tools.x_search:XSearchSubagentTool",
    "pydantic_ai.common_tools.image_generation:ImageGenerationSubagentTool",
)


def _call_tool(original: Any) -> Any:
    """Hooks one class's own `call_tool`. A class that is not known to pass the call on is taped whole."""
    module = original.__module__

    async def call_tool(
        toolset: AbstractToolset[Any], name: str, tool_args: Any, ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        real = functools.partial(original, toolset, name, tool_args, ctx)
        if not is_taping() or _passes_on(toolset, tool, module):
            return await real(tool)
        schema = tool.tool_def.parameters_json_schema
        describe = functools.partial(RunToolCall, name, tool_args, ctx, schema)
        if module == FunctionToolset.__module__:
            return await real(_with_taped_function(tool, describe))
        if module == mcp.MODULE:
            return await mcp.call_tool(toolset, describe, ctx, tool, functools.partial(real, tool))
        return await acall(describe, effects.counting(ctx, real, tool))

    return call_tool


def _passes_on(toolset: AbstractToolset[Any], tool: ToolsetTool[Any], module: str) -> bool:
    """A user's wrapper is a part of the program, except for a tool that it has added itself."""
    return isinstance(toolset, _ROUTERS) and (
        module.startswith("pydantic_ai.") or tool.toolset is not toolset
    )


def _with_taped_function(tool: Any, describe: Any) -> Any:
    function = getattr(getattr(tool.call_func, "__self__", None), "function", None)
    owner = type(getattr(function, "__self__", None))

    def described() -> Call:
        call: Call = describe().of(function)
        call.rerun_by_default = f"{owner.__module__}:{owner.__name__}" in _SUBAGENTS
        return call

    async def call_func(tool_args: Any, ctx: RunContext[Any]) -> Any:
        return await acall(described, effects.counting(ctx, tool.call_func, tool_args, ctx))

    return dataclasses.replace(tool, call_func=call_func)


SEAMS = [
    Hook("pydantic_ai:AbstractToolset.call_tool", _call_tool, subclasses=True),
    # If the toolset found the function under another name, the real one would run.
    Needs("pydantic_ai:FunctionToolset.call_tool.call_func"),
    Needs("pydantic_ai.toolsets._dynamic:DynamicToolset"),
    Needs("pydantic_ai._function_schema:FunctionSchema.function"),
    *(Needs(target, lazy=True) for target in _SUBAGENTS),
    *tool_call.SEAMS,
]
