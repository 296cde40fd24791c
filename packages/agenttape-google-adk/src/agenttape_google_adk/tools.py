"""Tools of every class, and code executors.

The event is `run_async`. Callbacks, plugins and the request for a confirmation lie outside it, and happen in replay.
"""

from __future__ import annotations

import copy
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import aclosing, closing
from contextvars import ContextVar
from typing import Any, NamedTuple

from google.adk.agents.base_agent import BaseAgent
from google.adk.code_executors.code_execution_utils import CodeExecutionInput, CodeExecutionResult, File
from google.adk.events.event import Event
from google.adk.tools._node_tool import NodeTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.utils._sync_runner import invoke_callable
from google.adk.workflow._function_node import FunctionNode

from agenttape import adapter
from agenttape.adapter import Hook, Json, Needs, Seam, ToolExecution
from agenttape_google_adk import node_events
from agenttape_google_adk.effects import Changes, ContextCall

__tracebackhide__ = True

Function = Callable[..., Any]

# The tools of these modules steer the run, or hand on to an agent or a service whose calls are events.
_RERUN = {
    *(
        f"google.adk.tools.{name}"
        for name in (
            *("agent_tool", "transfer_to_agent_tool", "exit_loop_tool", "set_model_response_tool"),
            *("get_user_choice_tool", "_request_input_tool", "load_memory_tool", "load_artifacts_tool"),
        )
    ),
    "google.adk.agents.llm.task._finish_task_tool",
}
_SKILL_READERS = ("ListSkillsTool", "LoadSkillTool", "UnloadSkillTool", "LoadSkillResourceTool")


class _NodeCall(NamedTuple):
    """A tool's call that ADK is running as a node of a workflow."""

    function: Function
    name: str
    arguments: Json
    call_id: str | None


_node_call: ContextVar[_NodeCall | None] = ContextVar("agenttape_adk_node_call", default=None)


def _is_of(cls: type, method: Function) -> bool:
    return (method.__module__, method.__qualname__) == (cls.__module__, f"{cls.__name__}.run_async")


def _reruns(tool: Any, method: Function) -> bool:
    """It goes by where the body is defined, so a subclass with a body of its own is served."""
    if _is_of(FunctionTool, method):
        return getattr(tool.func, "__module__", None) in _RERUN
    if _is_of(NodeTool, method):
        return isinstance(tool.node, BaseAgent)
    if method.__module__ == "google.adk.tools.skill_toolset":
        return method.__qualname__.partition(".")[0] in _SKILL_READERS and tool._toolset._registry is None
    return method.__module__ in _RERUN


def _node_function(tool: Any, method: Function, context: Any) -> Function | None:
    """The function of a tool that runs as one node. Such a node sends events of its own, which replay needs too."""
    if _is_of(FunctionTool, method) and tool._should_run_generator_as_node(context):
        return tool._get_generator_node()._func  # type: ignore[no-any-return]
    if _is_of(NodeTool, method) and type(tool.node) is FunctionNode:
        return tool.node._func
    return None


def _run_async(original: Function) -> Function:
    async def run_async(tool: Any, /, *positional: Any, **keywords: Any) -> Any:
        if not adapter.is_taping():
            return await original(tool, *positional, **keywords)
        given = dict(zip(("args", "tool_context"), positional, strict=False)) | keywords
        arguments, context = given.get("args") or {}, given.get("tool_context")
        call_id = getattr(context, "function_call_id", None)
        if function := _node_function(tool, original, context):
            token = _node_call.set(_NodeCall(function, tool.name, arguments, call_id))
            try:
                return await original(tool, *positional, **keywords)
            finally:
                _node_call.reset(token)
        call: ContextCall | None = None

        def describe() -> ContextCall:
            nonlocal call
            call = ContextCall(tool.name, arguments, context, call_id).of(getattr(tool, "func", None))
            call.rerun_by_default = _reruns(tool, original)
            call.may_rerun = not original.__module__.startswith("google.adk.tools.mcp_tool")
            if call.rerun_by_default:
                call.more_state = {}
            return call

        async def real() -> Any:
            changes = Changes(call)
            try:
                with node_events.recording(call):
                    return await original(tool, *positional, **keywords)
            finally:
                changes.record()

        return await adapter.acall(describe, real)

    return run_async


class _NodeExecution(ContextCall):
    """A generator may yield ADK's events. Each is stored as the fields that were set, and gets a new id and time."""

    def keep(self, chunk: Any) -> Any:
        return chunk.model_copy(deep=True) if type(chunk) is Event else copy.deepcopy(chunk)

    def dump_stream(self, kept: list[Any]) -> Json:
        events = [index for index, each in enumerate(kept) if type(each) is Event]
        items = list(kept)
        for index in events:
            items[index] = kept[index].model_dump(exclude_defaults=True, exclude={"id", "timestamp"})
        return {"items": items, "native": {"events": events}} if events else {"items": items}

    def load_stream(self, response: Json) -> list[Any]:
        items = list(super().load_stream(response))
        for index in (response.get("native") or {}).get("events", ()):
            items[index] = Event.model_validate(items[index])
        return items


def _run_node(original: Function) -> Function:
    def run(node: Any, *, ctx: Any, **more: Any) -> Any:
        if (asked := _node_call.get()) and asked.function is node._func:
            node = copy.copy(node)
            node._func = _taped_node_function(asked, node._unwrapped_func, ctx)
            if not inspect.isgeneratorfunction(node._unwrapped_func):
                node._unwrapped_func = node._func
        return original(node, ctx=ctx, **more)

    return run


def _taped_node_function(asked: _NodeCall, unwrapped: Function, context: Any) -> Function:
    call = _NodeExecution(asked.name, asked.arguments, context, asked.call_id).of(asked.function)

    def items(arguments: Json) -> Generator[Any, None, None]:
        changes = Changes(call)
        try:
            with closing(asked.function(**arguments)) as stream:
                for item in stream:
                    changes.record()
                    yield item
                    changes.start()
        finally:
            changes.record()

    async def aitems(arguments: Json) -> AsyncGenerator[Any, None]:
        changes = Changes(call)
        try:
            async with aclosing(asked.function(**arguments)) as stream:
                async for item in stream:
                    changes.record()
                    yield item
                    changes.start()
        finally:
            changes.record()

    async def result(arguments: Json) -> Any:
        changes = Changes(call)
        try:
            with node_events.recording(call):
                return await invoke_callable(asked.function, arguments, unwrapped=unwrapped)
        finally:
            changes.record()

    async def astream(**arguments: Any) -> AsyncGenerator[Any, None]:
        async with aclosing(adapter.aiterate(lambda: call, lambda: aitems(arguments))) as stream:
            async for item in stream:
                yield item

    async def awaited(**arguments: Any) -> Any:
        return await adapter.acall(lambda: call, lambda: result(arguments))

    if inspect.isgeneratorfunction(unwrapped):
        return lambda **arguments: adapter.iterate(lambda: call, lambda: items(arguments))
    return astream if inspect.isasyncgenfunction(unwrapped) else awaited


def _answering(original: Function) -> Function:
    """Goes around the answering of one tool call, which a callback or a request for confirmation may answer."""

    async def answer(invocation: Any, prepared: Any, *args: Any, tool_runner: Function, **kwargs: Any) -> Any:
        is_reached = False

        def run_tool() -> Any:
            nonlocal is_reached
            is_reached = True
            return tool_runner()

        try:
            return await original(invocation, prepared, *args, tool_runner=run_tool, **kwargs)
        finally:
            if not is_reached:
                adapter.plumbing(prepared.function_call.id, prepared.function_call.name)

    return answer


def _answering_task(original: Function) -> Function:
    """ADK hands a task to a subagent, and answers the model's call with its result, without any tool."""

    def answer(call: Any, output: Any) -> Any:
        adapter.plumbing(call.id, call.name)
        return original(call, output)

    return answer


class _CodeExecution(ToolExecution):
    """Describes one run of the model's code. The id of a stateful execution is the session's, and is not compared."""

    may_rerun = False

    def __init__(
        self, executor: Any, invocation_context: Any, code_execution_input: CodeExecutionInput
    ) -> None:
        files = [vars(each) for each in code_execution_input.input_files]
        arguments = {"code": code_execution_input.code, **({"files": files} if files else {})}
        super().__init__("execute_code", arguments)
        self.request["class"] = type(executor).__name__

    def dump(self, result: CodeExecutionResult) -> Json:
        fields = vars(result) | {"output_files": [vars(each) for each in result.output_files]}
        return {"result": {name: value for name, value in fields.items() if value or value == 0}}

    def load(self, response: Json) -> CodeExecutionResult:
        fields = response.get("result") or {}
        if isinstance(fields, str):
            return CodeExecutionResult(stdout=fields)
        files = [File(**each) for each in fields.get("output_files", ())]
        return CodeExecutionResult(**fields | {"output_files": files})


_ANSWERING = "google.adk.flows.llm_flows.tools._caller:_execute_single_prepared_call"
_NODE = "google.adk.workflow._function_node:FunctionNode"
_SKILLS = "google.adk.tools.skill_toolset"

SEAMS = [
    Hook("google.adk.tools.base_tool:BaseTool.run_async", _run_async, subclasses=True),
    Hook(_ANSWERING, _answering),
    Needs(f"{_ANSWERING}.tool_runner"),
    Hook("google.adk.workflow._llm_agent_wrapper:_synthesize_task_fr_event", _answering_task),
    Hook(f"{_NODE}._run_impl", _run_node),
    # If the node found its function under another name, the body would run.
    Needs(f"{_NODE}._run_impl._func"),
    Needs(f"{_NODE}._unwrapped_func"),
    Needs("google.adk.tools._node_tool:NodeTool"),
    Needs("google.adk.tools._request_input_tool:request_input", lazy=True),
    Needs("google.adk.utils._sync_runner:invoke_callable"),
    Needs("google.adk.tools.function_tool:FunctionTool._should_run_generator_as_node"),
    Needs("google.adk.tools.function_tool:FunctionTool._get_generator_node"),
    Needs(f"{_SKILLS}:LoadSkillTool._toolset", lazy=True),
    Needs(f"{_SKILLS}:SkillToolset._registry", lazy=True),
    Seam(
        "google.adk.code_executors.base_code_executor:BaseCodeExecutor.execute_code",
        _CodeExecution,
        subclasses=True,
    ),
]
