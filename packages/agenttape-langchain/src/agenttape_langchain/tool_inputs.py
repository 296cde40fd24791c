"""What the running tool was given, as the model sent it."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, NamedTuple

from langchain_core.tools import BaseTool


class ToolInput(NamedTuple):
    """What a tool was given, before validation converted it and filled in defaults."""

    tool: BaseTool
    value: Any
    call_id: str | None
    metadata: dict[str, Any] | None = None
    """That of its config, which the calls in its body inherit."""
    outer: ToolInput | None = None
    """The input of the tool in whose body it runs."""


current: ContextVar[ToolInput | None] = ContextVar("agenttape_langchain_tool_input", default=None)
