"""A call of any of the SDK's tools."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, Self

from agenttape.adapter import Call, acall, asks_rerun
from agenttape_openai_agents.processor import on_processor_tape

__tracebackhide__ = True


class ToolInvocation(Call):
    """Describes one call of a tool. `context` wraps the run's context, which the tool may change."""

    _function_name: str | None = None

    def __init__(self, name: str, arguments: Any, context: Any, call_id: str | None = None) -> None:
        call_id = call_id or getattr(context, "tool_call_id", None)
        request = {"arguments": arguments}
        super().__init__("tool", name, request | {"answers": call_id} if type(call_id) is str else request)
        self.state = getattr(context, "context", None)
        self.usage = getattr(context, "usage", None)
        """The run's `Usage`, to which the tool may add."""

    def of(self, function: object) -> Self:
        """Takes on what `@agenttape.tool` says on the user's function."""
        self.rerun = asks_rerun(function)
        self._function_name = getattr(function, "__name__", None)
        return self

    def hands_on_to(self, call: Call) -> bool:
        # A call of another of the SDK's tools is an event of its own, whatever its name.
        is_decorator = call.kind == "tool" and not isinstance(call, ToolInvocation)
        return is_decorator and call.name in (self.name, self._function_name)


async def invoke_taped(describe: Callable[[], Call], function: Callable[..., Any], *args: Any) -> Any:
    """Call a function of the user's, sync or async, on the tape."""

    async def real() -> Any:
        result = function(*args)
        return await result if inspect.isawaitable(result) else result

    with on_processor_tape():
        return await acall(describe, real)
