"""One run: its modes, its scope, and the engine that answers its calls."""
