"""Which clients of vector databases keep their data in memory. Every framework wraps the same ones."""

from __future__ import annotations

from typing import Any


def is_memory_client(client: Any) -> bool:
    """Whether a client is known to keep its data in this process alone. Any doubt counts as no."""
    package = type(client).__module__.partition(".")[0]
    if package == "qdrant_client":
        return getattr(client, "init_options", {}).get("location") == ":memory:"
    if package == "chromadb":
        # A collection has its client.
        settings = getattr(getattr(client, "_client", client), "get_settings", None)
        return settings is not None and _is_ephemeral(settings())
    if package == "sqlalchemy":
        url = getattr(client, "url", None)
        return (
            url is not None and url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:")
        )
    return False


def _is_ephemeral(settings: Any) -> bool:
    in_process = str(getattr(settings, "chroma_api_impl", "")).endswith(("RustBindingsAPI", "SegmentAPI"))
    return in_process and getattr(settings, "is_persistent", True) is False
