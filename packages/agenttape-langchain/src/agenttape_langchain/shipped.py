"""Telling the classes that LangChain ships from a user's own."""

from __future__ import annotations

_PACKAGES = frozenset(
    {
        "langchain",
        "langchain_core",
        "langchain_classic",
        "langchain_community",
        "langchain_qdrant",
        "langchain_chroma",
    }
)


def shipped_name(cls: type) -> str | None:
    """The name of a class that LangChain ships. None for anyone else's, even if it derives from such a one."""
    return cls.__name__ if cls.__module__.partition(".")[0] in _PACKAGES else None
