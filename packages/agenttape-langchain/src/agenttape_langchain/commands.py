"""Tool results that steer the agent: a `ToolMessage`, LangGraph's `Command`, or a list of them.

The text that answers the tool call is the event's `result`. What stands around it goes under `native`, where
a message from the graph's state is only its position: the graph gives messages new ids in every run.
"""

from __future__ import annotations

import dataclasses
import sys
from typing import Any, TypeGuard

from langchain_core.messages import BaseMessage, RemoveMessage, ToolMessage
from langchain_core.messages.tool import ToolOutputMixin

from agenttape.adapter import Json
from agenttape_langchain.templates.records import fields_of


def is_directive(result: Any) -> bool:
    items = result if type(result) is list else [result]
    return bool(items) and all(isinstance(item, ToolOutputMixin) for item in items)


def dump(result: Any, call_id: str | None, injected: list[Any]) -> tuple[Any, Any]:
    """The answer's content, and what stands around it."""
    history = _history(injected)
    places = {message.id: at for at, message in enumerate(history) if message.id}
    answers: list[Any] = []
    graph = sys.modules.get("langgraph.types")

    def stored(value: Any) -> Any:
        if type(value) is ToolMessage and not answers and call_id in (None, value.tool_call_id):
            answers.append(value.content)
            given = ("content", "tool_call_id") if call_id else ("content",)
            return {"$answer": {key: item for key, item in fields_of(value).items() if key not in given}}
        if isinstance(value, BaseMessage) and value.id in places:
            if isinstance(value, RemoveMessage):
                return {"$remove": places[value.id]}
            if value == history[places[value.id]]:
                return {"$message": places[value.id]}
            return {"$replace": [places[value.id], value.model_copy(update={"id": None})]}
        if graph and type(value) is graph.Command:
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return {
                "$command": stored(
                    {key: item for key, item in fields.items() if item is not None and item != ()}
                )
            }
        if graph and type(value) is graph.Send:
            return {"$send": [value.node, stored(value.arg)]}
        return _mapped(value, stored)

    around = stored(result)
    return answers[0] if answers else None, around


def load(around: Any, content: Any, call_id: str | None, injected: list[Any]) -> Any:
    history = _history(injected)

    def built(value: Any) -> Any:
        match value:
            case {"$answer": fields}:
                return ToolMessage(**{"tool_call_id": call_id, **fields, "content": content or ""})
            case {"$message": at}:
                return history[at]
            case {"$remove": at}:
                return RemoveMessage(id=history[at].id)
            case {"$replace": [at, message]}:
                return message.model_copy(update={"id": history[at].id})
            case {"$command": fields}:
                command, fields = sys.modules["langgraph.types"].Command, built(fields)
                if fields.get("graph") == command.PARENT:  # `ToolNode` tests for it by identity.
                    fields["graph"] = command.PARENT
                return command(**fields)
            case {"$send": [node, argument]}:
                return sys.modules["langgraph.types"].Send(node, built(argument))
        return _mapped(value, built)

    return built(around)


def _mapped(value: Any, change: Any) -> Any:
    if type(value) is dict:
        return {key: change(item) for key, item in value.items()}
    return type(value)(map(change, value)) if type(value) in (list, tuple) else value


def _history(injected: list[Any]) -> list[BaseMessage]:
    """The conversation in whatever was injected: the runtime, the state, or the list itself."""
    for value in injected:
        state: Json | Any = getattr(value, "state", value)
        messages = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", state)
        if is_conversation(messages):
            return messages
    return []


def is_conversation(value: Any) -> TypeGuard[list[BaseMessage]]:
    return isinstance(value, list) and bool(value) and all(isinstance(each, BaseMessage) for each in value)
