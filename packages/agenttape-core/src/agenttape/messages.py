"""Builders for messages as cassettes have them, to compare with what a model was sent.

assert tape.llm_calls[0].request.messages == [messages.system("Be brief."), messages.user("Hello")]
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from agenttape.cassette.render import render
from agenttape.cassette.values import encode
from agenttape.engine.fakes.replies import ToolCall

__all__ = ["assistant", "system", "tool", "user"]


def system(content: str) -> dict[str, Any]:
    """A system prompt."""
    return {"role": "system", "content": content}


def user(content: str | list[dict[str, Any]]) -> dict[str, Any]:
    """What the user says: text, or content blocks."""
    return {"role": "user", "content": content}


def assistant(content: str = "", tool_calls: Iterable[ToolCall] = ()) -> dict[str, Any]:
    """A tool call with no id of its own gets the one that a script gives it in its first reply."""
    calls = [call.stored(f"call_1_{index}") for index, call in enumerate(tool_calls, 1)]
    message = {"role": "assistant", "content": content, "tool_calls": calls}
    return {key: value for key, value in message.items() if value}


def tool(result: Any, tool_call_id: str = "call_1_1") -> dict[str, Any]:
    """A result that is not text is written as JSON."""
    return {"role": "tool", "content": render(encode(result)), "tool_call_id": tool_call_id}
