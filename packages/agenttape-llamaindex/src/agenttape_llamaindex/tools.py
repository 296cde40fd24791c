"""The hooks on tools."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from llama_index.core.base.llms.types import TextBlock
from llama_index.core.tools import BaseTool, FunctionTool, ToolOutput, ToolSelection
from llama_index.core.workflow import Context

from agenttape.adapter import Call, Hook, Json, Needs, Seams, asks_rerun, unkeepable
from agenttape.adapter.callbacks import report_callback
from agenttape.wire import patch
from agenttape_llamaindex import context, templates
from agenttape_llamaindex.hooks import Function, HookedMethod, beneath_callbacks, set_during
from agenttape_llamaindex.versions import needs_of
from agenttape_llamaindex.wrappers import only_wraps_others

__tracebackhide__ = True

# Tools that are LlamaIndex's own machinery: one switches agents, the other builds a structured output.
_HANDOFF = ("llama_index.core.agent.workflow.multi_agent_workflow", "handoff")
_STRUCTURE = ("llama_index.core.program.function_program", "get_function_tool.<locals>.model_fn")
_CALLBACKS = ("_callback", "_async_callback")


def _selecting(original: Function) -> Function:
    """Notes which of the model's tool calls is being carried out."""

    def plain(tool_call: ToolSelection, *args: Any, **kwargs: Any) -> Any:
        with set_during(context.selected, tool_call):
            return original(tool_call, *args, **kwargs)

    async def awaited(tool_call: ToolSelection, *args: Any, **kwargs: Any) -> Any:
        with set_during(context.selected, tool_call):
            return await original(tool_call, *args, **kwargs)

    return awaited if inspect.iscoroutinefunction(original) else plain


def _delegates(owner: type, name: str) -> bool:
    return owner.__module__ == BaseTool.__module__ or (owner is FunctionTool and name == "__call__")


def _origin(tool: BaseTool) -> tuple[Any, Any]:
    function = getattr(tool, "real_fn", None)
    return getattr(function, "__module__", None), getattr(function, "__qualname__", None)


def asks_for_structure(tools: Sequence[BaseTool]) -> bool:
    """Whether these tools are only LlamaIndex's way to ask for a structured output."""
    return len(tools) == 1 and _origin(tools[0]) == _STRUCTURE


def _on_tape(method: HookedMethod, tool: BaseTool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if method.owner is not FunctionTool:
        return _run(
            method.awaited, _OutputCall, tool, args, kwargs, lambda: method.function(tool, *args, **kwargs)
        )
    if _origin(tool) in (_HANDOFF, _STRUCTURE):
        return method.function(tool, *args, **kwargs)
    for callback in (getattr(tool, name) for name in _CALLBACKS):
        # LlamaIndex makes the one that the program did not give from the other.
        if callback and not str(getattr(callback, "__module__", "")).startswith("llama_index."):
            report_callback(f"{tool.metadata.name}.callback", callback)
    # Only the function is stood in for. LlamaIndex makes the output from its result, as it always does.
    name = "_async_fn" if method.awaited else "_fn"
    body, stand_in = getattr(tool, name), copy.copy(tool)
    vars(stand_in)[name] = lambda *a, **k: _run(
        method.awaited, context.ToolInvocation, tool, args, kwargs, lambda: body(*a, **k)
    )
    return method.function(stand_in, *args, **kwargs)


def _run(
    awaited: bool,
    kind: type[context.ToolInvocation],
    tool: BaseTool,
    args: Any,
    kwargs: Json,
    real: Callable[[], Any],
) -> Any:
    ctx = kwargs.get(getattr(tool, "ctx_param_name", None) or "")
    if ctx is None:
        ctx = next((each for each in (*args, *kwargs.values()) if isinstance(each, Context)), None)
    described = kind(tool, _request(tool, args, kwargs, ctx), ctx)
    described.rerun = asks_rerun(getattr(tool, "real_fn", None))
    described.rerun_by_default = only_wraps_others(tool)
    if awaited:
        return described.arun(real)
    return described.run(real)


def _request(tool: BaseTool, args: tuple[Any, ...], kwargs: Json, ctx: Context | None) -> Json:
    """The arguments as the model sent them: without the context, or what the tool was made with."""
    selected = context.selected.get()
    from_model = selected is not None and selected.tool_name == tool.metadata.name
    fixed = getattr(tool, "partial_params", {})
    arguments = {
        key: value
        for key, value in kwargs.items()
        if not (value is ctx is not None or value is fixed.get(key, ...))
    }
    if positional := [each for each in args if ctx is None or each is not ctx]:
        schema = tool.metadata.fn_schema
        names = list(selected.tool_kwargs if from_model else schema.model_fields if schema else ["input"])
        names += [f"argument_{number}" for number in range(len(names) + 1, len(positional) + 1)]
        arguments = dict(zip(names, positional, strict=False)) | arguments
    if from_model:
        # A value that the model sent stays, even if it is the very one that the tool was made with.
        arguments |= {key: kwargs[key] for key in selected.tool_kwargs if key in fixed and key in kwargs}
    return (
        {"arguments": arguments, "answers": selected.tool_id}
        if from_model and selected.tool_id
        else {"arguments": arguments}
    )


class _OutputCall(context.ToolInvocation):
    """Translates a call of a tool that is no `FunctionTool`, and so returns a whole `ToolOutput`."""

    def dump_result(self, output: Any) -> Json:
        if not isinstance(output, ToolOutput):
            return {"result": output, "native": {"bare": True}}
        raw, text = output.raw_output, output.content
        # A query engine's response prints as its text too, but brings every source with it.
        own = not type(raw).__module__.startswith("llama_index.") and not unkeepable(raw) and str(raw) == text
        result = raw if own else text
        without_raw = output.model_copy(update={"raw_output": None, "raw_input": {}})

        def with_text_referred(value: Any) -> Any:
            return templates.refer(
                templates.flatten(value), lambda part, key: "text" if part == text else None
            )

        template = with_text_referred(without_raw)
        template["raw_output"] = "@result" if own else with_text_referred(raw)
        template["raw_input"] = templates.refer(templates.flatten(output.raw_input), self._argument)
        native = patch.diff(self._base_template(), template)
        if getattr(output, "exception", None) is not None:
            native["exception"] = output.exception
        return {"result": result, "native": native}

    def load_result(self, response: Json, native: Json) -> Any:
        result = Call.load(self, response)
        if native.get("bare"):
            return result
        exception = native.pop("exception", None)
        values = {f"argument {key}": value for key, value in self.request["arguments"].items()}
        values |= {"result": result, "text": str(result), "arguments": self.request["arguments"]}

        def resolve(name: str) -> Any:
            # With loose matching, this call may lack an argument that the recorded one had.
            return values.get(name) if name.startswith("argument ") else values[name]

        output = templates.build(patch.apply(self._base_template(), native), resolve)
        if output.content != str(result):
            output.blocks = [
                TextBlock(text=str(result)),
                *(b for b in output.blocks if type(b) is not TextBlock),
            ]
        if exception is not None:
            output._exception = exception
        return output

    def _argument(self, value: Any, key: str) -> str | None:
        arguments = self.request["arguments"]
        if patch.same(value, arguments):
            return "arguments"
        return next((f"argument {name}" for name, each in arguments.items() if patch.same(value, each)), None)

    def _base_template(self) -> Json:
        return {
            "@": f"{ToolOutput.__module__}:ToolOutput",
            "blocks": [{"@": "TextBlock", "text": "@text"}],
            "tool_name": self.name,
            "raw_input": "@arguments",
            "raw_output": "@result",
        }


_FUNCTION_TOOL = "llama_index.core.tools:FunctionTool"

SEAMS = Seams(
    beneath_callbacks(
        "llama_index.core.tools:BaseTool", (), _on_tape, _delegates, also=["call", "acall", "__call__"]
    ),
    (Needs(f"llama_index.core.tools:AsyncBaseTool.{name}") for name in ("call", "acall")),
    Hook("llama_index.core.tools.calling:call_tool_with_selection", _selecting),
    Hook("llama_index.core.tools.calling:acall_tool_with_selection", _selecting),
    (Needs(f"{_FUNCTION_TOOL}.{name}") for name in ("_fn", "_async_fn", "_metadata", *_CALLBACKS)),
    (Needs(f"{_FUNCTION_TOOL}.{name}") for name in ("real_fn", "ctx_param_name", "partial_params")),
    # The body is stood in for under these names, so the methods must reach it through them.
    (Needs(f"{_FUNCTION_TOOL}.{name}") for name in ("call._fn", "acall._async_fn", "__call__.call")),
    Needs("llama_index.core.agent.workflow.multi_agent_workflow:handoff", lazy=True),
    Needs("llama_index.core.program.function_program:get_function_tool.model_fn", lazy=True),
    needs_of("llama-index-core", "llama_index.core.tools.types:ToolOutput._exception", since=(0, 14, 26)),
)
