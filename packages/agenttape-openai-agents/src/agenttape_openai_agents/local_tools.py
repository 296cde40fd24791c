"""Shell, local shell, apply_patch and custom tools. Approvals and hooks run for real, and see the tool itself."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from contextvars import ContextVar
from types import FrameType
from typing import Any

from agents import ApplyPatchOperation, ApplyPatchTool, CustomTool, LocalShellTool, ShellTool

from agenttape.adapter import Attribute, Hook, Json, Needs, call
from agenttape_openai_agents.objects import to_json
from agenttape_openai_agents.processor import active_tape, on_processor_tape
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
        while isinstance(binding.handler, _TapedHandler):
            binding = dataclasses.replace(binding, handler=binding.handler.__wrapped__)
        return binding

    return capture


class _TapedHandler:
    """Stands for a function or an editor of the user's. Only calls differ: its own attributes show through."""

    _describe: Any

    def __init__(self, real: Any, describe: Any = None, **methods: Any) -> None:
        vars(self).update(methods, __wrapped__=real, _describe=describe)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("__wrapped__"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__wrapped__, name, value)

    def __eq__(self, other: object) -> bool:
        return bool(self.__wrapped__ == getattr(other, "__wrapped__", other))

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __call__(self, *args: Any) -> Any:
        real, describe = self.__wrapped__, functools.partial(self._describe, *args)
        if _executing.get() or any(map(inspect.iscoroutinefunction, (real, type(real).__call__))):
            return invoke_taped(describe, real, *args)
        with on_processor_tape():
            return call(describe, lambda: real(*args))


def _executor(tool: ShellTool | LocalShellTool, executor: Any, reader: FrameType) -> Any:
    def describe(request: Any) -> ToolInvocation:
        action = request.data.action
        arguments = to_json(action) if isinstance(tool, LocalShellTool) else vars(action)
        return ToolInvocation(tool.name, _without_none(arguments), request.ctx_wrapper, request.data.call_id)

    return _TapedHandler(executor, describe) if executor is not None and active_tape() else executor


def _editor(tool: ApplyPatchTool, editor: Any, reader: FrameType) -> Any:
    def describe(operation: ApplyPatchOperation) -> ToolInvocation:
        arguments = {name: getattr(operation, name) for name in ("type", "path", "diff", "move_to")}
        return ToolInvocation(tool.name, _without_none(arguments), operation.ctx_wrapper, operation.call_id)

    if active_tape() is None:
        return editor
    names = [name for name in _EDITS if hasattr(editor, name)]
    return _TapedHandler(editor, **{name: _TapedHandler(getattr(editor, name), describe) for name in names})


def _custom(tool: CustomTool, function: Any, reader: FrameType) -> Any:
    if active_tape() is None:
        return function
    return _TapedHandler(function, lambda context, text: ToolInvocation(tool.name, text, context))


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
