"""AgentTape's adapter for LlamaIndex. Once it is installed, `agenttape.use_cassette` covers LlamaIndex."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agenttape_llamaindex.handler import AgentTapeCallbackHandler
    from agenttape_llamaindex.scripted import ScriptedLLM, as_tool

__all__ = ["AgentTapeCallbackHandler", "ScriptedLLM", "as_tool"]

# pytest imports this package in every run, and LlamaIndex takes seconds to import.
_MODULES = {"AgentTapeCallbackHandler": "handler", "ScriptedLLM": "scripted", "as_tool": "scripted"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
