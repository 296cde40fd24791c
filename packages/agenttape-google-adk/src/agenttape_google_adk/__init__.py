"""AgentTape's adapter for Google ADK. Once it is installed, `use_cassette` covers ADK's tools and services."""

# First, because inside a tape this import wakes the adapter, which must find none of its modules half made.
import google.adk  # noqa: F401
