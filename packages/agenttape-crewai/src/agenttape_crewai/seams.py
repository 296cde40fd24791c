"""The adapter's entry point. The core records the model calls, beneath whichever client CrewAI uses."""

from agenttape.adapter import Seams
from agenttape_crewai import effects, flows, human_input, mcp_servers, stores, telemetry, token_counts, tools

install = Seams(
    tools.SEAMS,
    effects.SEAMS,
    flows.SEAMS,
    mcp_servers.SEAMS,
    stores.SEAMS,
    human_input.SEAMS,
    token_counts.SEAMS,
    telemetry.SEAMS,
)
