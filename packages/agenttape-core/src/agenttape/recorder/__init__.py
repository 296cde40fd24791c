"""Recording in production: `Recorder`, and its ASGI middleware."""
