"""An `Agent`'s configuration, read for a snapshot and set from one."""

from __future__ import annotations

import copy
import dataclasses
import inspect
from collections.abc import Callable
from typing import Any, cast

from agents import Agent, FunctionTool, Handoff, ModelSettings, function_tool, handoff
from agents.models import get_default_model
from pydantic import TypeAdapter

from agenttape.adapter import Json
from agenttape_openai_agents.llm_call import SENT_SETTINGS


def read(agent: Any) -> Json | None:
    if not isinstance(agent, Agent):
        return None
    model, settings = agent.model or get_default_model(), agent.model_settings
    params = TypeAdapter(ModelSettings).dump_python(
        settings, mode="json", include=set(SENT_SETTINGS), exclude_none=True
    )
    return {
        "model": model if isinstance(model, str) else str(getattr(model, "model", type(model).__name__)),
        "params": params | (settings.extra_args or {}),
        "system_prompt": None if callable(agent.instructions) else agent.instructions or "",
        "tools": [_definition(tool) for tool in (*agent.tools, *agent.handoffs)],
    }


def apply(
    agent: Agent[Any], changes: Json, extra_tools: list[Any], swap: Callable[[Any, str, Any], None]
) -> None:
    if "model" in changes:
        model = changes["model"]
        if hasattr(agent.model, "model"):  # It holds the client.
            model = copy.copy(cast("Any", agent.model))
            model.model = changes["model"]
        swap(agent, "model", model)
    if "model" in changes or "params" in changes:
        # Also for a new model alone: the SDK would otherwise bring in that model's default settings.
        params: Json = (changes if "params" in changes else read(agent) or {})["params"]
        fields: Json = {name: params.pop(name, None) for name in SENT_SETTINGS}
        swap(
            agent,
            "model_settings",
            dataclasses.replace(agent.model_settings, **fields, extra_args=params or None),
        )
    if "system_prompt" in changes:
        swap(agent, "instructions", changes["system_prompt"] or None)
    if "tools" in changes:
        extra_tools = [function_tool(each) if inspect.isroutine(each) else each for each in extra_tools]
        known = {_definition(tool)["name"]: tool for tool in (*extra_tools, *agent.tools, *agent.handoffs)}
        tools = [
            _with_definition(known[each["name"]], each) for each in changes["tools"] if each["name"] in known
        ]
        swap(agent, "tools", [tool for tool in tools if not isinstance(tool, Agent | Handoff)])
        swap(agent, "handoffs", [tool for tool in tools if isinstance(tool, Agent | Handoff)])


def _definition(tool: Any) -> Json:
    tool = handoff(tool) if isinstance(tool, Agent) else tool
    if isinstance(tool, Handoff):
        name, description, parameters = tool.tool_name, tool.tool_description, tool.input_json_schema
    elif isinstance(tool, FunctionTool):
        name, description, parameters = tool.name, tool.description, tool.params_json_schema
    else:
        return {"name": getattr(tool, "name", type(tool).__name__)}
    return {
        "name": name,
        "description": description,
        "parameters": parameters,
        "strict": tool.strict_json_schema,
    }


def _with_definition(tool: Any, wanted: Json) -> Any:
    """The tool, or a copy that shows the model another definition."""
    now, description, parameters = (
        _definition(tool),
        wanted.get("description", ""),
        wanted.get("parameters", {}),
    )
    if "parameters" not in now or (now["description"], now["parameters"]) == (description, parameters):
        return tool
    tool = handoff(tool) if isinstance(tool, Agent) else copy.copy(tool)
    if isinstance(tool, Handoff):
        tool.tool_description, tool.input_json_schema = description, parameters
    else:
        tool.description, tool.params_json_schema = description, parameters
    tool.strict_json_schema = bool(wanted.get("native", {}).get("strict"))
    return tool
