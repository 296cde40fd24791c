"""A call of any of the SDK's tools."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from agenttape.adapter import Call, ToolExecution, acall
from agenttape_openai_agents.processor import on_processor_tape

__tracebackhide__ = True


class ToolInvocation(ToolExecution):
    """Describes one call of a tool. `context` wraps the run's context, which the tool may change."""

    def __init__(self, name: str, arguments: Any, context: Any, call_id: str | None = None) -> None:
        call_id = call_id or getattr(context, "tool_call_id", None)
        super().__init__(name, arguments, call_id, state=getattr(context, "context", None))
        self.usage = getattr(context, "usage", None)
        """The run's `Usage`, to which the tool may add."""


async def invoke_taped(describe: Callable[[], Call], function: Callable[..., Any], *args: Any) -> Any:
    """Call a function of the user's, sync or async, on the tape."""

    async def real() -> Any:
        result = function(*args)
        return await result if inspect.isawaitable(result) else result

    with on_processor_tape():
        return await acall(describe, real)
