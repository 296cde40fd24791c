"""Tools of every kind, whether an agent, a flow or the program calls them.

The event is the tool's body alone. So validation, usage limits, the cache, hooks and events all happen in replay.
"""

from __future__ import annotations

import asyncio
import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import Any

from crewai.tools.base_tool import BaseTool, Tool
from crewai.utilities.agent_utils import extract_tool_call_info
from crewai.utilities.string_utils import sanitize_tool_name

from agenttape import adapter
from agenttape.adapter import Attribute, Hook, InvalidCall, Json, Needs, ToolExecution
from agenttape_crewai import flows
from agenttape_crewai.effects import ToolFields, note_model

__tracebackhide__ = True

Function = Callable[..., Any]

# These only hand on to an agent or to the memory, whose calls are events, or read what the run itself holds.
_RERUN = {
    "crewai.tools.agent_tools.delegate_work_tool.DelegateWorkTool",
    "crewai.tools.agent_tools.ask_question_tool.AskQuestionTool",
    "crewai.tools.agent_tools.add_image_tool.AddImageTool",
    "crewai.tools.agent_tools.deferred_tool_result_reader.DeferredToolResultReader",
    "crewai.tools.memory_tools.RecallMemoryTool",
    "crewai.tools.memory_tools.RememberTool",
    "crewai.skills.tool.LoadSkillTool",
}
_MCP_MODULES = ("crewai.tools.mcp_native_tool", "crewai.tools.mcp_tool_wrapper")
# Each of these has no body of its own, or reads the one that it calls from an attribute that is hooked.
_FORWARDERS = (BaseTool.run, BaseTool.arun, BaseTool._arun, Tool.run, Tool.arun, Tool._run)
_TAPED = "agenttape_taped"


@dataclass
class _ModelCall:
    """The model's native tool call that CrewAI is answering."""

    id: str
    name: str
    arguments: Any
    """A mapping, or its JSON."""
    has_event: bool = False

    def gives(self, name: str) -> bool:
        return (f'"{name}"' if isinstance(self.arguments, str) else name) in (self.arguments or ())


_model_call: ContextVar[_ModelCall | None] = ContextVar("agenttape_crewai_model_call", default=None)
_artifact_number: ContextVar[int | None] = ContextVar("agenttape_crewai_artifact", default=None)


def _describe(name: str, tool: Any, function: Function, args: Any, kwargs: Json) -> ToolExecution:
    arguments, defaults = _arguments(function, args, kwargs)
    name, call_id = sanitize_tool_name(name), None
    # CrewAI adds a number to the name of a tool whose own is taken.
    if (asked := _model_call.get()) and not asked.has_event and asked.name.startswith(name):
        name, call_id, asked.has_event = asked.name, asked.id, True
        # CrewAI fills in the defaults, and the other frameworks' events hold only what the model gave.
        for each, default in defaults.items():
            given = arguments.get(each)
            if not asked.gives(each) and type(given) is type(default) and given == default:
                arguments.pop(each, None)
    call = ToolExecution(name, arguments, call_id, defaults=defaults)
    call.of(vars(tool)["func"] if isinstance(tool, Tool) else function)
    call.rerun_by_default = f"{type(tool).__module__}.{type(tool).__qualname__}" in _RERUN
    call.may_rerun = type(tool).__module__ not in _MCP_MODULES
    if isinstance(tool, BaseTool) and not call.rerun_by_default:
        call.state = ToolFields(tool, counts=getattr(function, "__name__", None) in ("run", "arun"))
    if not call.rerun_by_default:
        call.more_state = flows.states_for(tool, function, arguments)
    return call


def _arguments(function: Function, args: Any, kwargs: Json) -> tuple[Json, Json]:
    """A call's arguments by name, and the function's defaults."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # A built-in that does not say what it takes.
        signature = inspect.signature(lambda *args, **kwargs: None)
    try:
        arguments = dict(signature.bind(*args, **kwargs).arguments)
    except TypeError as error:
        raise InvalidCall from error
    defaults = {}
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            arguments.update(arguments.pop(name, {}))
        elif parameter.default is not parameter.empty:
            defaults[name] = parameter.default
    return arguments, defaults


def _taped(name: str, tool: Any, function: Function) -> Function:
    """A function of the same kind whose calls are events."""

    def finished(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        # CrewAI would run it next, when the event has ended.
        return asyncio.run(result) if asyncio.iscoroutine(result) and not _has_loop() else result

    def plain(*args: Any, **kwargs: Any) -> Any:
        describe = functools.partial(_describe, name, tool, function, args, kwargs)
        return adapter.call(describe, functools.partial(finished, *args, **kwargs))

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        describe = functools.partial(_describe, name, tool, function, args, kwargs)
        return await adapter.acall(describe, functools.partial(function, *args, **kwargs))

    taped = functools.wraps(function)(awaited if inspect.iscoroutinefunction(function) else plain)
    setattr(taped, _TAPED, True)
    return taped


def _has_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _is_body(function: Any) -> bool:
    is_forwarder = getattr(function, "__func__", None) in _FORWARDERS
    return callable(function) and not is_forwarder and getattr(function, _TAPED, None) is not True


def _body(tool: Any, function: Any, reader: FrameType) -> Any:
    return _taped(tool.name, tool, function) if _is_body(function) else function


def _structured_body(tool: Any, function: Any, reader: FrameType) -> Any:
    """A structured tool holds the body that it was given, perhaps before the tape opened."""
    return _body(tool._original_tool or tool, function, reader)


def _answering(original: Function) -> Function:
    """Goes around the answering of one native tool call, which the cache, a hook or a limit may answer instead."""

    def answer(*args: Any, **kwargs: Any) -> Any:
        info = extract_tool_call_info(args[-1] if args else kwargs.get("tool_call"))
        asked = _ModelCall(*info) if info else None
        token = _model_call.set(asked)
        try:
            return original(*args, **kwargs)
        finally:
            _model_call.reset(token)
            if asked and not asked.has_event:
                adapter.plumbing(asked.id, asked.name)

    return answer


def _calling_model(original: Function) -> Function:
    """A model object runs the `available_functions` that it is given, and these may be any functions."""
    original = adapter.routed(original)

    def taped(functions: Json | None) -> Json | None:
        if not functions:
            return functions
        return {name: _taped(name, None, f) if _is_the_users(f) else f for name, f in functions.items()}

    def plain(model: Any, /, *args: Any, **kwargs: Any) -> Any:
        note_model(model)
        if "available_functions" in kwargs:
            kwargs["available_functions"] = taped(kwargs["available_functions"])
        elif len(args) > 3:
            args = (*args[:3], taped(args[3]), *args[4:])
        return original(model, *args, **kwargs)

    async def awaited(model: Any, /, *args: Any, **kwargs: Any) -> Any:
        return await plain(model, *args, **kwargs)

    return awaited if inspect.iscoroutinefunction(original) else plain


def _is_the_users(function: Any) -> bool:
    return (
        _is_body(function) and getattr(function, "__module__", None) != "crewai.utilities.reasoning_handler"
    )


def _numbering_artifacts(original: Function) -> Function:
    """A large result goes to a temporary file, whose random name the model is told. On a tape it is a number."""

    def store(artifacts: Any, *args: Any, **kwargs: Any) -> Any:
        token = _artifact_number.set(len(artifacts._artifact_ids) + 1 if adapter.may_intervene() else None)
        try:
            return original(artifacts, *args, **kwargs)
        finally:
            _artifact_number.reset(token)

    return store


def _artifact_name(original: Function) -> Function:
    return lambda *args: str(_artifact_number.get() or original(*args))


_TOOLS = "crewai.tools.base_tool"
_STRUCTURED = "crewai.tools.structured_tool:CrewStructuredTool"
_ARTIFACTS = "crewai.utilities.tool_result_artifacts"

SEAMS = [
    *(Attribute(f"{_TOOLS}:BaseTool.{name}", _body) for name in ("run", "arun", "_run", "_arun")),
    Attribute(f"{_TOOLS}:Tool.func", _body),
    Attribute(f"{_STRUCTURED}.func", _structured_body),
    Needs(f"{_STRUCTURED}._original_tool"),
    # If one of these found the body under another name, the body would run.
    Needs(f"{_TOOLS}:BaseTool.run._run"),
    Needs(f"{_TOOLS}:BaseTool.arun._arun"),
    Needs(f"{_TOOLS}:Tool.run.func"),
    Needs(f"{_TOOLS}:Tool._run.func"),
    Needs(f"{_STRUCTURED}.invoke.func"),
    Needs(f"{_STRUCTURED}.ainvoke.func"),
    Hook("crewai.agents.agent_executor:AgentExecutor._execute_single_native_tool_call", _answering),
    Hook("crewai.agents.step_executor:execute_single_native_tool_call", _answering),
    Hook("crewai.llms.base_llm:BaseLLM.call", _calling_model, subclasses=True),
    Hook("crewai.llms.base_llm:BaseLLM.acall", _calling_model, subclasses=True),
    Hook(f"{_ARTIFACTS}:ToolResultArtifactStore.store", _numbering_artifacts),
    Hook(f"{_ARTIFACTS}:token_urlsafe", _artifact_name),
    Needs(f"{_ARTIFACTS}:ToolResultArtifactStore._artifact_ids"),
]
