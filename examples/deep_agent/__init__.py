"""A deepagents agent that delegates to a subagent and keeps its notes in files."""
