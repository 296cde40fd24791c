"""AgentTape's adapter for Pydantic AI. Once it is installed, `use_cassette` covers the framework."""
