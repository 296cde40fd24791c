"""A scripted `ToolCall` for a `ReActAgent`, which offers no tools and reads its actions from the text."""

from __future__ import annotations

from agenttape import MismatchError
from agenttape.adapter import Json
from agenttape.wire import spell


def with_action_text(request: Json, response: Json) -> Json:
    """The response, with its tool call spelt out if the request's instructions ask for that."""
    calls = response.get("tool_calls")
    if not calls or request.get("tools") or "native" in response:
        return response
    if not any("Action Input:" in str(message.get("content")) for message in request["messages"][:1]):
        return response
    if len(calls) > 1:
        names = ", ".join(call["name"] for call in calls)
        raise MismatchError(f"a ReAct agent takes one action a step, but the reply calls {names} at once")
    thought = (response.get("content") or "I need a tool.").removeprefix("Thought: ")
    arguments = spell(calls[0].get("arguments") or {}, "spaced")
    rest = {key: value for key, value in response.items() if key in ("usage", "reasoning")}
    return {**rest, "content": f"Thought: {thought}\nAction: {calls[0]['name']}\nAction Input: {arguments}"}
