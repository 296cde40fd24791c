"""The adapter's entry point. The core records the model calls, beneath whichever client ADK uses."""

import functools

from agenttape.adapter import OTLP_EXPORTS, Hook, Refusal, Seams, aiterate, routed
from agenttape_google_adk import effects, mcp_servers, node_events, services, sessions, tools

install = Seams(
    Hook(
        "google.adk.models.base_llm:BaseLlm.generate_content_async",
        functools.partial(routed, driver=aiterate),
        subclasses=True,
    ),
    tools.SEAMS,
    effects.SEAMS,
    node_events.SEAMS,
    services.SEAMS,
    sessions.SEAMS,
    mcp_servers.SEAMS,
    OTLP_EXPORTS,
    Refusal("google.adk.runners:Runner.run_live", "a live session", "Test the agent with run_async."),
)
