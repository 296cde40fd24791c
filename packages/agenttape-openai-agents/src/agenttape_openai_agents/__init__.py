"""AgentTape's adapter for the OpenAI Agents SDK. Once it is installed, `use_cassette` covers the SDK."""

# First, because inside a tape this import wakes the adapter, which must find none of its modules half made.
import agents  # noqa: F401

from agenttape_openai_agents.processor import AgentTapeProcessor
from agenttape_openai_agents.scripted import ScriptedModel, as_tool

__all__ = ["AgentTapeProcessor", "ScriptedModel", "as_tool"]
