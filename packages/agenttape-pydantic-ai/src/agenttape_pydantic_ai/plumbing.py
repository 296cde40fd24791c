"""The tool calls that Pydantic AI answers by itself. No body runs for these, so they are no gap."""

from __future__ import annotations

from typing import Any

from pydantic_ai.exceptions import ApprovalRequired, SkipToolExecution, ToolFailedError, ToolRetryError

from agenttape.adapter import Hook, plumbing

__tracebackhide__ = True

_MANAGER = "pydantic_ai.tool_manager:ToolManager"
_OWN_KINDS = ("tool-search", "capability-load")


def _validate(original: Any) -> Any:
    async def validate(manager: Any, call: Any, **kwargs: Any) -> Any:
        validated = await original(manager, call, **kwargs)
        if not validated.args_valid or _may_have_no_body(validated):
            plumbing(call.tool_call_id, call.tool_name)
        return validated

    return validate


def _may_have_no_body(validated: Any) -> bool:
    tool_def = validated.tool.tool_def
    may_be_denied = tool_def.kind == "unapproved" or isinstance(validated.deferral, ApprovalRequired)
    return may_be_denied or tool_def.tool_kind in _OWN_KINDS


def _validate_output(original: Any) -> Any:
    async def validate(manager: Any, call: Any, **kwargs: Any) -> Any:
        plumbing(call.tool_call_id, call.tool_name)
        return await original(manager, call, **kwargs)

    return validate


def _execute(original: Any) -> Any:
    async def execute(manager: Any, validated: Any, **kwargs: Any) -> Any:
        try:
            return await original(manager, validated, **kwargs)
        except (ApprovalRequired, SkipToolExecution, ToolFailedError, ToolRetryError):
            # A hook or a wrapping toolset may have refused the call.
            plumbing(validated.call.tool_call_id, validated.call.tool_name)
            raise

    return execute


SEAMS = [
    Hook(f"{_MANAGER}.validate_tool_call", _validate),
    Hook(f"{_MANAGER}.validate_output_tool_call", _validate_output),
    Hook(f"{_MANAGER}._run_execute_hooks", _execute),
]
