"""Example agents, their cassettes and the local model that they are recorded from."""
