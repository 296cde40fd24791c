"""Shell, local shell, apply_patch and custom tools. Approvals and hooks run for real, and see the tool itself."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from types import FrameType
from typing import Any

from agents import ApplyPatchOperation, ApplyPatchTool, CustomTool, LocalShellTool, ShellTool

from agenttape.adapter import Attribute, Hook, Json, Needs, call
from agenttape_openai_agents.objects import to_json
from agenttape_openai_agents.processor import active_tape, on_processor_tape
from agenttape_openai_agents.stand_ins import StandIn, unwrapped
from agenttape_openai_agents.tool_invocation import ToolInvocation, invoke_taped

__tracebackhide__ = True

_EDITS = ("create_file", "update_file", "delete_file")

_executing: ContextVar[bool] = ContextVar("agenttape_executing", default=False)
"""Whether the runner is making the call. It takes an awaitable even from a function that gives none."""


def _execute(original: Any) -> Any:
    async def execute(*args: Any, **kwargs: Any) -> Any:
        token = _executing.set(True)
        try:
            return await original(*args, **kwargs)
        finally:
            _executing.reset(token)

    return execute


def _capture(original: Any) -> Any:
    """On resume the SDK checks that the executor or editor is the very one that was approved."""

    def capture(tool: Any) -> Any:
        binding = original(tool)
        return dataclasses.replace(binding, handler=unwrapped(binding.handler))

    return capture


def _taped(real: Any, describe: Callable[..., ToolInvocation]) -> StandIn:
    """A stand-in for a function of the user's, whose calls are events."""

    def invoke(*args: Any) -> Any:
        def described() -> ToolInvocation:
            return describe(*args).of(real)

        if _executing.get() or any(map(inspect.iscoroutinefunction, (real, type(real).__call__))):
            return invoke_taped(described, real, *args)
        with on_processor_tape():
            return call(described, lambda: real(*args))

    return StandIn(real, invoke)


def _executor(tool: ShellTool | LocalShellTool, executor: Any, reader: FrameType) -> Any:
    def describe(request: Any) -> ToolInvocation:
        action = request.data.action
        arguments = to_json(action) if isinstance(tool, LocalShellTool) else vars(action)
        return ToolInvocation(tool.name, _without_none(arguments), request.ctx_wrapper, request.data.call_id)

    return _taped(executor, describe) if executor is not None and active_tape() else executor


def _editor(tool: ApplyPatchTool, editor: Any, reader: FrameType) -> Any:
    def describe(operation: ApplyPatchOperation) -> ToolInvocation:
        arguments = {name: getattr(operation, name) for name in ("type", "path", "diff", "move_to")}
        return ToolInvocation(tool.name, _without_none(arguments), operation.ctx_wrapper, operation.call_id)

    if active_tape() is None:
        return editor
    names = [name for name in _EDITS if hasattr(editor, name)]
    return StandIn(editor, **{name: _taped(getattr(editor, name), describe) for name in names})


def _custom(tool: CustomTool, function: Any, reader: FrameType) -> Any:
    if active_tape() is None:
        return function
    return _taped(function, lambda context, text: ToolInvocation(tool.name, text, context))


def _without_none(arguments: Json) -> Json:
    return {name: value for name, value in arguments.items() if value is not None}


SEAMS = [
    Hook("agents.run_internal.tool_actions:ShellAction.execute", _execute),
    Hook("agents.run_internal.tool_actions:LocalShellAction.execute", _execute),
    Hook("agents.run_internal.tool_actions:ApplyPatchAction.execute", _execute),
    Hook("agents.run_internal.tool_actions:CustomToolAction.execute", _execute),
    Hook("agents.run_internal.run_steps:_NativeToolBinding.capture", _capture),
    Needs("agents.run_internal.run_steps:_NativeToolBinding.handler"),
    Attribute("agents:ShellTool.executor", _executor),
    Attribute("agents:LocalShellTool.executor", _executor),
    Attribute("agents:ApplyPatchTool.editor", _editor),
    Attribute("agents:CustomTool.on_invoke_tool", _custom),
    *(Needs(f"agents:ApplyPatchEditor.{name}") for name in _EDITS),
]
