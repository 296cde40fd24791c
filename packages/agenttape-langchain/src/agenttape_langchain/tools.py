"""The seam of tools: `_run` and `_arun`. Validation, callbacks and error handling around them run for real."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, Tool

from agenttape import adapter
from agenttape.adapter import Call, Hook, Json, Seams
from agenttape.adapter.seams import Function
from agenttape_langchain import commands, graph_tasks, reruns, run_labels, tool_inputs, versions
from agenttape_langchain.interrupts import Interrupts
from agenttape_langchain.targets import TOOL
from agenttape_langchain.templates import native_of
from agenttape_langchain.tool_inputs import ToolInput

__tracebackhide__ = True

# AgentExecutor's own replies to an unknown tool and to output that it cannot parse.
_EXECUTOR_TOOLS = ("InvalidTool", "ExceptionTool")
_HANDED_IN = ("run_manager", "callbacks", "config")


class ToolRunCall(Call):
    """Stands for one run of a tool's body, with its artifact, its commands and its interrupts."""

    def __init__(self, given: ToolInput, interrupts: Interrupts, paired: bool) -> None:
        """`paired`: the result is content and an artifact."""
        arguments = _arguments(given.tool, given.value)
        request: Json = {"arguments": arguments}
        if given.call_id:
            request["answers"] = given.call_id
        if interrupts.answers:
            request["native"] = {"langchain": {"resume": interrupts.answers[-1]}}
        super().__init__("tool", given.tool.name, request)
        self._call_id, self._interrupts, self._paired = given.call_id, interrupts, paired
        fields = given.value if isinstance(given.value, dict) else {}
        self._injected = [value for name, value in fields.items() if name not in arguments]
        runtimes = [value for value in self._injected if _is_runtime(value)]
        self.given, self.runtime = given, runtimes[0] if runtimes else None
        self._labels = run_labels.of_latest("tool")
        self._functions = reruns.functions_of(given.tool)
        self.rerun = any(map(adapter.asks_rerun, self._functions))
        self.rerun_by_default = reruns.by_default(given.tool)
        if not self.rerun_by_default:
            graph_runtime = self.runtime or graph_tasks.runtime()
            self.state = graph_runtime.context if graph_runtime else None
            if changeable := _changeable({k: v for k, v in fields.items() if k not in arguments}):
                self.more_state = {"state": changeable}

    def hands_on_to(self, call: Call) -> bool:
        names = {self.name, *(getattr(each, "__name__", None) for each in self._functions)}
        return call.kind == "tool" and call.name in names and not isinstance(call, ToolRunCall)

    def dump(self, result: Any) -> Json:
        native: Json = {"run": self._labels}
        if self._paired:
            if isinstance(result, tuple) and len(result) == 2:
                result, native["artifact"] = result
            else:
                native["unpaired"] = True
        if commands.is_directive(result):
            result, native["around"] = commands.dump(result, self._call_id, self._injected)
        if self._interrupts.answered:
            native["answered"] = self._interrupts.answered
        native = {key: value for key, value in native.items() if value is not None}
        return {"result": result, **({"native": {"langchain": native}} if native else {})}

    def load(self, response: Json) -> Any:
        native, result = native_of(response), super().load(response)
        self._interrupts.take(native.get("answered", 0))
        if "around" in native:
            result = commands.load(native["around"], result, self._call_id, self._injected)
        elif isinstance(result, ToolMessage) and self._call_id:
            result.tool_call_id = self._call_id
        if not self._paired or "unpaired" in native:
            return result
        scripted_pair = not native and isinstance(result, tuple) and len(result) == 2
        return result if scripted_pair else (result, native.get("artifact"))

    def dump_error(self, error: BaseException) -> Json:
        return self._interrupts.dump(error) or super().dump_error(error)

    def load_error(self, error: Json) -> BaseException:
        return self._interrupts.load(error) or self._interrupts.readdressed(super().load_error(error))


def _arguments(tool: BaseTool, value: Any) -> Json:
    """As the model sent them, without what LangChain or LangGraph injected."""
    if not isinstance(value, dict):
        names = [] if isinstance(tool, Tool) and tool.args_schema is None else list(tool.args)
        return {names[0] if names else "__arg1": value}
    hidden = _injected_names(tool, value)
    # `ToolNode` also injects its runtime into any parameter that is called so.
    return {name: item for name, item in value.items() if name not in hidden and not _is_runtime(item)}


def _is_runtime(value: Any) -> bool:
    return type(value).__name__ == "ToolRuntime"


def _changeable(injected: Json) -> Json:
    """The lists, dicts and sets of the graph's state that a tool was handed, but for the conversation."""
    found: Json = {}
    for name, value in injected.items():
        state = value.state if _is_runtime(value) else value
        is_whole_state = _is_runtime(value) or (isinstance(state, dict) and "messages" in state)
        found |= (
            (state if isinstance(state, dict) else getattr(state, "__dict__", {}))
            if is_whole_state
            else {name: value}
        )
    return {
        name: value
        for name, value in found.items()
        if type(value) in (list, dict, set) and name != "messages" and not commands.is_conversation(value)
    }


def _injected_names(tool: Any, value: Json) -> set[str]:
    if versions.FILTERS_INJECTED():
        return set(value).difference(tool._filter_injected_args(value))
    if isinstance(tool.args_schema, dict):
        return set()
    declared, shown = (
        schema.model_fields if hasattr(schema, "model_fields") else getattr(schema, "__fields__", {})
        for schema in (tool.get_input_schema(), tool.tool_call_schema)
    )
    return set(declared) - set(shown)


@contextlib.contextmanager
def _noted(tool: BaseTool, args: tuple[Any, ...], kwargs: Json) -> Iterator[None]:
    value = args[0] if args else kwargs.get("tool_input")
    given = ToolInput(
        tool, value, kwargs.get("tool_call_id"), kwargs.get("metadata"), tool_inputs.current.get()
    )
    token = tool_inputs.current.set(given)
    try:
        yield
    finally:
        tool_inputs.current.reset(token)


def _noting(run: Function) -> Function:
    """Wraps `BaseTool.run`, the last place where the input is as the model sent it."""

    def noted(tool: BaseTool, /, *args: Any, **kwargs: Any) -> Any:
        with _noted(tool, args, kwargs):
            return run(tool, *args, **kwargs)

    return noted


def _anoting(arun: Function) -> Function:
    async def noted(tool: BaseTool, /, *args: Any, **kwargs: Any) -> Any:
        with _noted(tool, args, kwargs):
            return await arun(tool, *args, **kwargs)

    return noted


def _validating(convert: Function) -> Function:
    """Arguments that are rejected never reach the body, so the call has no event."""

    def converted(tool: BaseTool, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return convert(tool, *args, **kwargs)
        except Exception:
            if given := tool_inputs.current.get():
                adapter.plumbing(given.call_id)
            raise

    return converted


def _describe(tool: BaseTool, args: tuple[Any, ...], kwargs: Json, interrupts: Interrupts) -> Call | None:
    if isinstance(tool, run_labels.Reenactment):
        return None
    given = tool_inputs.current.get()
    if given is None or given.tool is not tool:
        named = dict(zip(tool.args, args, strict=False)) | kwargs
        given = ToolInput(
            tool, {name: value for name, value in named.items() if name not in _HANDED_IN}, None
        )
    return ToolRunCall(given, interrupts, tool.response_format == "content_and_artifact")


def _is_executor_tool(function: Function) -> bool:
    owner = getattr(function, "__qualname__", "").partition(".")[0]
    return owner in _EXECUTOR_TOOLS and function.__module__.startswith(("langchain.", "langchain_classic."))


def _running(function: Function) -> Function:
    def run(tool: BaseTool, /, *args: Any, **kwargs: Any) -> Any:
        interrupts = Interrupts()

        def real() -> Any:
            with interrupts.counting():
                return function(tool, *args, **kwargs)

        return adapter.call(functools.partial(_describe, tool, args, kwargs, interrupts), real)

    return function if _is_executor_tool(function) else run


def _arunning(function: Function) -> Function:
    async def arun(tool: BaseTool, /, *args: Any, **kwargs: Any) -> Any:
        interrupts = Interrupts()

        async def real() -> Any:
            with interrupts.counting():
                return await function(tool, *args, **kwargs)

        return await adapter.acall(functools.partial(_describe, tool, args, kwargs, interrupts), real)

    return function if _is_executor_tool(function) else arun


SEAMS = Seams(
    Hook(f"{TOOL}.run", _noting),
    Hook(f"{TOOL}.arun", _anoting),
    Hook(f"{TOOL}._to_args_and_kwargs", _validating, instances=True),
    Hook(f"{TOOL}._run", _running, instances=True),
    Hook(f"{TOOL}._arun", _arunning, instances=True),
)
