"""The adapter's entry point."""

from __future__ import annotations

from agenttape.adapter import Patches
from agenttape_openai_agents import (
    computers,
    custom_models,
    export,
    function_tools,
    local_tools,
    mcp_servers,
    openai_models,
    refusals,
    runs,
)


def install(patches: Patches) -> None:
    for part in (
        runs,
        export,
        openai_models,
        custom_models,
        function_tools,
        local_tools,
        computers,
        mcp_servers,
        refusals,
    ):
        part.install(patches)
