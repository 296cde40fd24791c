"""The adapter's entry point. The core records the model calls, beneath whichever client ADK uses."""

from agenttape.adapter import OTLP_EXPORTS, Refusal, Seams
from agenttape_google_adk import effects, mcp_servers, services, sessions, tools

install = Seams(
    tools.SEAMS,
    effects.SEAMS,
    services.SEAMS,
    sessions.SEAMS,
    mcp_servers.SEAMS,
    OTLP_EXPORTS,
    Refusal("google.adk.runners:Runner.run_live", "a live session", "Test the agent with run_async."),
)
