"""AgentTape's adapter for CrewAI. Once it is installed, `use_cassette` covers CrewAI's tools, memory and knowledge."""

# First, because inside a tape this import wakes the adapter, which must find none of its modules half made.
import crewai  # noqa: F401
