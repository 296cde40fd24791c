"""The adapter's entry point."""

from __future__ import annotations

from agenttape.adapter import Seams
from agenttape_openai_agents import (
    codex,
    computers,
    custom_models,
    export,
    function_tools,
    local_tools,
    mcp_servers,
    openai_models,
    refusals,
    runs,
    scripted,
    session_state,
    sessions,
    tool_calls,
    tool_spans,
    tool_usage,
)

install = Seams(
    runs.SEAMS,
    export.SEAMS,
    openai_models.SEAMS,
    custom_models.SEAMS,
    function_tools.SEAMS,
    local_tools.SEAMS,
    tool_calls.SEAMS,
    tool_spans.SEAMS,
    tool_usage.SEAMS,
    computers.SEAMS,
    codex.SEAMS,
    sessions.SEAMS,
    session_state.SEAMS,
    mcp_servers.SEAMS,
    refusals.SEAMS,
    scripted.SEAMS,
)
