"""A FastAPI service with an agent, an index and a background task."""
