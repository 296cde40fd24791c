"""The configuration of a LangChain agent or chat model, read for a snapshot and set from one."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, SystemMessage
from langchain_core.prompts import ChatPromptTemplate, SystemMessagePromptTemplate
from langchain_core.runnables import RunnableBinding, RunnableSequence
from langchain_core.tools import BaseTool
from langchain_core.tools import tool as make_tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from agenttape import wire
from agenttape.adapter import Json

Swap = Callable[[Any, str, Any], None]

# The fields of the providers' classes that reach the model. Anything else is in `model_kwargs`, or bound.
_FIELDS = """temperature top_p top_k max_tokens max_output_tokens num_predict presence_penalty frequency_penalty seed
stop stop_sequences n logprobs top_logprobs logit_bias reasoning reasoning_effort verbosity thinking output_config
extra_body service_tier truncation store include context_management""".split()  # noqa: SIM905
_NEUTRAL = {"max_output_tokens": "max_tokens", "stop_sequences": "stop"}


def read(target: Any) -> Json | None:
    if cells := _cells(target):
        message = cells["system_message"].cell_contents
        return _read_model(cells["model"].cell_contents) | {
            "system_prompt": _text(message) if message else "",
            "tools": [_definition(tool) for tool in cells["default_tools"].cell_contents],
        }
    if steps := _steps(target):
        model, prompt = _model_in(steps), _prompt_in(steps)
        found = _read_model(model) | {"system_prompt": _template(prompt) if prompt else None}
        if _is_executor(target) and found["tools"] is None:  # They are written into its prompt.
            found["tools"] = [_definition(tool) for tool in target.tools]
        return found
    return _read_model(target) if _chat_model(target) else None


def apply(target: Any, changes: Json, extra_tools: list[Any], swap: Swap) -> None:
    extra_tools = [each if isinstance(each, BaseTool) else make_tool(each) for each in extra_tools]
    if cells := _cells(target):
        _apply_to_graph(cells, changes, extra_tools, swap)
    elif steps := _steps(target):
        _apply_to_chain(target, steps, changes, extra_tools, swap)
    else:
        _configure(target, changes, swap)


# A chat model, bare or bound.


def _chat_model(runnable: Any) -> BaseChatModel | None:
    while isinstance(runnable, RunnableBinding):
        runnable = runnable.bound
    return runnable if isinstance(runnable, BaseChatModel) else None


def _name_field(model: BaseChatModel) -> str:
    return next(
        (name for name in ("model_name", "model", "model_id") if isinstance(vars(model).get(name), str)), ""
    )


def _fields(model: BaseChatModel) -> list[str]:
    return [name for name in _FIELDS if name in type(model).model_fields]


def _read_model(runnable: Any) -> Json:
    model: Any = _chat_model(runnable)
    if model is None:  # One that is chosen for each run.
        return {"tools": None}
    bound = dict(runnable.kwargs) if isinstance(runnable, RunnableBinding) else {}
    tools = bound.pop("tools", None)
    params = (
        {name: getattr(model, name) for name in _fields(model)} | getattr(model, "model_kwargs", {}) | bound
    )
    return {
        "model": params.pop("model", None) or getattr(model, _name_field(model), type(model).__name__),
        "params": {key: value for key, value in params.items() if not key.startswith("ls_")},
        "tools": None if tools is None else [_definition(tool) for tool in tools],
    }


def _copy(runnable: Any) -> Any:
    """Tools, middleware and other agents often share a model, and must not see the change."""
    is_bound = isinstance(runnable, RunnableBinding)
    return runnable.model_copy(update={"bound": _copy(runnable.bound)} if is_bound else {})


def _configure(runnable: Any, changes: Json, swap: Swap) -> None:
    model: Any = _chat_model(runnable)
    bound = dict(runnable.kwargs) if isinstance(runnable, RunnableBinding) else None
    if bound is not None:
        swap(runnable, "bound", _copy(runnable.bound))
        swap(runnable, "kwargs", bound)
        model, bound = _chat_model(runnable), runnable.kwargs
    if "model" in changes:
        if bound and "model" in bound:
            bound["model"] = changes["model"]
        elif name := _name_field(model):
            swap(model, name, changes["model"])
    if "params" in changes:
        _set_params(model, bound, changes["params"], swap)
    if "tools" in changes and bound is not None:
        was = {_definition(tool)["name"]: tool for tool in bound.pop("tools", ())}
        for wanted in changes["tools"]:
            tool = was.get(wanted["name"])
            if tool is None or _definition(tool) != wanted:
                tool = model.bind_tools([_as_openai(wanted)]).kwargs["tools"][0]
            bound.setdefault("tools", []).append(tool)


def _set_params(model: BaseChatModel, bound: Json | None, params: Json, swap: Swap) -> None:
    fields = type(model).model_fields
    for name in _fields(model):
        neutral = _NEUTRAL.get(name, name)
        # Anthropic's API needs a limit, which its class fills in only when it is made.
        if neutral in params or not (name == "max_tokens" and "anthropic" in model._llm_type):
            default = (
                None if fields[name].is_required() else fields[name].get_default(call_default_factory=True)
            )
            swap(model, name, params.pop(neutral, default))
    if bound is not None:
        for key in [key for key in bound if key not in ("model", "tools") and not key.startswith("ls_")]:
            del bound[key]
        bound.update(params)
    if "model_kwargs" in fields:
        swap(model, "model_kwargs", params if bound is None else {})


# Tools.


def _definition(tool: Any) -> Json:
    return wire.neutral_tool(tool if isinstance(tool, dict) else convert_to_openai_tool(tool))


def _as_openai(definition: Json) -> Json:
    function = {key: value for key, value in definition.items() if key != "native"} | definition.get(
        "native", {}
    )
    return function if "type" in function else {"type": "function", "function": function}


# The graph that `create_agent` makes keeps its configuration in the closure of its model node.


def _cells(graph: Any) -> Json | None:
    graph = graph.bound if isinstance(graph, RunnableBinding) else graph
    nodes = getattr(graph, "nodes", None)
    node = nodes.get("model") if isinstance(nodes, dict) else None
    function = getattr(getattr(node, "bound", None), "func", None)
    if getattr(function, "__module__", None) != "langchain.agents.factory":
        return None
    cells = dict(zip(function.__code__.co_freevars, function.__closure__, strict=True))  # type: ignore[union-attr]
    if not cells.keys() >= {"model", "system_message", "default_tools"}:
        return None
    return cells | {"tool node": getattr(nodes.get("tools"), "bound", None)}  # type: ignore[union-attr]


def _apply_to_graph(cells: Json, changes: Json, extra_tools: list[BaseTool], swap: Swap) -> None:
    if changes.keys() & {"model", "params"} and _chat_model(cells["model"].cell_contents):
        swap(cells["model"], "cell_contents", model := _copy(cells["model"].cell_contents))
        _configure(model, {part: value for part, value in changes.items() if part != "tools"}, swap)
    if "system_prompt" in changes:
        prompt = changes["system_prompt"]
        swap(cells["system_message"], "cell_contents", SystemMessage(prompt) if prompt else None)
    if "tools" in changes:
        node = cells["tool node"]
        code = {tool.name: tool for tool in extra_tools} | node.tools_by_name if node else {}
        known = {_definition(tool)["name"]: tool for tool in cells["default_tools"].cell_contents} | code
        chosen = [(known[each["name"]], each) for each in changes["tools"] if each["name"] in known]
        # The model is shown a changed definition as a mapping, and the node still runs the tool by its name.
        shown = [tool if _definition(tool) == wanted else _as_openai(wanted) for tool, wanted in chosen]
        swap(cells["default_tools"], "cell_contents", shown)
        if node:
            swap(
                node, "_tools_by_name", {tool.name: tool for tool, _ in chosen if isinstance(tool, BaseTool)}
            )


# `prompt | model`, alone or in an AgentExecutor.


def _is_executor(target: Any) -> bool:
    module = sys.modules.get("langchain_classic.agents.agent")
    return module is not None and isinstance(target, module.AgentExecutor)


def _chain(target: Any) -> Any:
    chain = getattr(target.agent, "runnable", None) if _is_executor(target) else target
    while isinstance(chain, RunnableBinding):
        chain = chain.bound
    return chain


def _steps(target: Any) -> list[Any] | None:
    chain = _chain(target)
    return chain.steps if isinstance(chain, RunnableSequence) and _model_in(chain.steps) else None


def _model_in(steps: list[Any]) -> Any:
    return next((step for step in steps if _chat_model(step)), None)


def _prompt_in(steps: list[Any]) -> ChatPromptTemplate | None:
    return next((step for step in steps if isinstance(step, ChatPromptTemplate)), None)


def _system(prompt: ChatPromptTemplate) -> Any:
    first = prompt.messages[0] if prompt.messages else None
    return first if isinstance(first, SystemMessage | SystemMessagePromptTemplate) else None


def _template(prompt: ChatPromptTemplate) -> str | None:
    """The system message's text. With variables it is the template; without, it is what the model gets."""
    system = _system(prompt)
    if isinstance(system, SystemMessagePromptTemplate):
        return getattr(system.prompt, "template", None) if system.input_variables else _text(system.format())
    return _text(system) if system else ""


def _text(message: BaseMessage) -> str | None:
    text = wire.neutral_content(message.content)
    return text if isinstance(text, str) else None


def _apply_to_chain(
    target: Any, steps: list[Any], changes: Json, extra_tools: list[BaseTool], swap: Swap
) -> None:
    model, prompt = _model_in(steps), _prompt_in(steps)
    if "tools" in changes and _is_executor(target):
        if _read_model(model)["tools"] is None:
            return
        code = {tool.name: tool for tool in (*extra_tools, *target.tools)}
        hosted = {each["name"] for each in changes["tools"] if "type" in each.get("native", {})}
        changes["tools"] = [each for each in changes["tools"] if each["name"] in {*code, *hosted}]
        swap(target, "tools", [code[each["name"]] for each in changes["tools"] if each["name"] in code])
    copies = {id(model): _copy(model)}
    _configure(copies[id(model)], changes, swap)
    if "system_prompt" in changes and prompt:
        copies[id(prompt)] = _instructed(prompt, changes["system_prompt"])
    first, *middle, last = (copies.get(id(step), step) for step in steps)
    for name, value in (("first", first), ("middle", middle), ("last", last)):
        swap(_chain(target), name, value)


def _instructed(prompt: ChatPromptTemplate, text: str) -> ChatPromptTemplate:
    old = _system(prompt)
    system: Any = SystemMessage(text)
    # Braces are variables only if the prompt is given every one of them; otherwise they are text, such as JSON.
    style: Any = getattr(getattr(old, "prompt", None), "template_format", "f-string")
    try:
        template = SystemMessagePromptTemplate.from_template(text, template_format=style)
        known = {*prompt.input_variables, *prompt.partial_variables}
        if template.input_variables and known.issuperset(template.input_variables):
            system = template
    except (ValueError, TypeError):
        pass
    return prompt.model_copy(
        update={"messages": [*([system] if text else []), *prompt.messages[bool(old) :]]}
    )
