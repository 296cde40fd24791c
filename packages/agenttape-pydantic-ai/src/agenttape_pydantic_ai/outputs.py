"""Output functions and the actions of choices. The model calls these as it does tools, and so they are served."""

from __future__ import annotations

import copy
import inspect
from types import SimpleNamespace
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai._run_context import get_current_run_context

from agenttape.adapter import Call, Hook, Needs, Seam, ToolExecution, acall, is_taping
from agenttape.adapter.callbacks import report_callback
from agenttape_pydantic_ai import effects
from agenttape_pydantic_ai.tool_call import RunToolCall

__tracebackhide__ = True

_OUTPUT = "pydantic_ai._output"


def _process(original: Any) -> Any:
    async def process(processor: Any, /, *args: Any, **kwargs: Any) -> Any:
        if processor._function_schema and is_taping():
            processor = copy.copy(processor)
            processor._function_schema = _taped(processor._function_schema)
        return await original(processor, *args, **kwargs)

    return process


def _taped(schema: Any) -> Any:
    async def call(arguments: Any, ctx: RunContext[Any]) -> Any:
        def describe() -> Call | None:
            # How often a stream's partial output is processed depends on timing.
            if ctx.partial_output:
                return None
            return RunToolCall(name, arguments, ctx, schema.json_schema).of(schema.function)

        name = ctx.tool_name or schema.name
        if ctx.partial_output and not _expects_partial_output(schema.function):
            report_callback(
                name,
                schema.function,
                what=f"the output function {schema.name} runs for each partial output of a stream, in replay too",
                fix="Check ctx.partial_output in it, and leave any side effect to the final output.",
            )
        real = effects.counting(ctx, schema.call, arguments, ctx)
        return await effects.output_of(lambda: acall(describe, real))

    return SimpleNamespace(call=call)


def _expects_partial_output(function: Any) -> bool:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code is not None and "partial_output" in code.co_names


def _describe_action(action: Any) -> Call:
    name = getattr(action, "__name__", type(action).__name__)
    return ToolExecution(name, {}, state=getattr(get_current_run_context(), "deps", None)).of(action)


SEAMS = [
    Hook(f"{_OUTPUT}:ObjectOutputProcessor.call", _process),
    Seam(f"{_OUTPUT}:execute_choice_action", _describe_action),
    Needs(f"{_OUTPUT}:ObjectOutputProcessor.call._function_schema"),
    Needs("pydantic_ai._run_context:get_current_run_context"),
]
