"""The configuration of a LlamaIndex agent or LLM, read for a snapshot and set from one."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable
from typing import Any

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent, CodeActAgent, ReActAgent
from llama_index.core.agent.workflow.react_agent import default_formatter
from llama_index.core.llms import LLM
from llama_index.core.tools import FunctionTool, ToolMetadata

from agenttape.adapter import Json

Swap = Callable[[Any, str, Any], None]

_FIELDS = (
    "temperature",
    "max_tokens",
    "top_p",
    "top_k",
    "seed",
    "reasoning_effort",
    "modalities",
    "thinking_dict",
)
_MORE = "additional_kwargs"


@dataclasses.dataclass
class _SchemaMetadata(ToolMetadata):
    """Shows the model a schema that has no class."""

    parameters: Json = dataclasses.field(default_factory=dict)

    def get_parameters_dict(self) -> Json:
        return copy.deepcopy(self.parameters)


def read(target: Any) -> Json | None:
    agent = _agent(target)
    llm = agent.llm if agent else target
    if not isinstance(llm, LLM):
        return None
    params = {name: getattr(llm, name) for name in _fields(llm) if getattr(llm, name) != {}}
    return {
        "model": getattr(llm, _name_field(llm), None) or llm.metadata.model_name,
        "params": params | getattr(llm, _MORE, {}),
        "system_prompt": (agent.system_prompt or "") if agent else llm.system_prompt,
        "tools": [_definition(tool) for tool in agent.tools or ()] if agent else None,
    }


def apply(target: Any, changes: Json, extra_tools: list[Any], swap: Swap) -> None:
    agent = _agent(target)
    if agent is None:
        _configure(target, changes, swap)
        if "system_prompt" in changes:
            swap(target, "system_prompt", changes["system_prompt"])
        return
    if "model" in changes or "params" in changes:
        # A copy, since tools and other agents often share the LLM.
        swap(agent, "llm", agent.llm.model_copy())
        _configure(agent.llm, changes, swap)
    if "system_prompt" in changes:
        _set_system_prompt(agent, changes["system_prompt"], swap)
    if "tools" in changes:
        tools = [
            each if hasattr(each, "metadata") else FunctionTool.from_defaults(each) for each in extra_tools
        ]
        known = {tool.metadata.name: tool for tool in (*tools, *(agent.tools or ()))}
        swap(
            agent,
            "tools",
            [_with_definition(known[t["name"]], t) for t in changes["tools"] if t["name"] in known],
        )


def _agent(target: object) -> BaseWorkflowAgent | None:
    if isinstance(target, AgentWorkflow):
        return target.agents[target.root_agent]
    return target if isinstance(target, BaseWorkflowAgent) else None


def _fields(llm: LLM) -> list[str]:
    return [name for name in _FIELDS if name in type(llm).model_fields]


def _name_field(llm: LLM) -> str:
    return next((name for name in ("model", "model_name") if isinstance(vars(llm).get(name), str)), "")


def _configure(llm: LLM, changes: Json, swap: Swap) -> None:
    if "model" in changes and (name := _name_field(llm)):
        swap(llm, name, changes["model"])
    if "params" in changes:
        params, fields = changes["params"], type(llm).model_fields
        for name in _fields(llm):
            if name in params or not fields[name].is_required():
                swap(llm, name, params.pop(name, fields[name].get_default(call_default_factory=True)))
        if _MORE in fields:
            swap(llm, _MORE, params)


def _set_system_prompt(agent: BaseWorkflowAgent, prompt: str, swap: Swap) -> None:
    """Two kinds of agent copy the prompt into a template when they are made."""
    before = agent.system_prompt or ""
    if isinstance(agent, ReActAgent):
        formatter = agent.formatter.model_copy()
        rest = formatter.context.replace(before, "", 1).strip() if before else formatter.context.strip()
        formatter.context = "\n\n".join(filter(None, (prompt, rest)))
        bare, framed = (default_formatter({"system_prompt": text}).system_header for text in ("", "context"))
        if formatter.system_header in (bare, framed) or "{context}" not in formatter.system_header:
            formatter.system_header = framed if formatter.context else bare
        swap(agent, "formatter", formatter)
    elif isinstance(agent, CodeActAgent):
        template: Any = copy.copy(agent.code_act_system_prompt)
        base = template.template.removesuffix(f"\n{before}") if before else template.template
        template.template = f"{base}\n{prompt}" if prompt else base
        swap(agent, "code_act_system_prompt", template)
    swap(agent, "system_prompt", prompt or None)


def _definition(tool: Any) -> Json:
    metadata = tool.metadata
    return {
        "name": metadata.name,
        "description": metadata.description,
        "parameters": metadata.get_parameters_dict(),
    }


def _with_definition(tool: Any, wanted: Json) -> Any:
    """The tool, or a copy that shows the model another definition."""
    metadata, description, parameters = (
        tool.metadata,
        wanted.get("description", ""),
        wanted.get("parameters", {}),
    )
    if (metadata.description, metadata.get_parameters_dict()) != (description, parameters):
        tool = copy.copy(tool)
        tool._metadata = _SchemaMetadata(
            description, metadata.name, metadata.fn_schema, metadata.return_direct, parameters
        )
    return tool
