"""AgentTape for LangChain and LangGraph. Installing it is enough: `agenttape.use_cassette` then covers both."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agenttape_langchain.handler import AgentTapeCallbackHandler
    from agenttape_langchain.scripted import ScriptedChatModel, as_tool

__all__ = ["AgentTapeCallbackHandler", "ScriptedChatModel", "as_tool"]

_HOMES = {"AgentTapeCallbackHandler": "handler", "ScriptedChatModel": "scripted", "as_tool": "scripted"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'agenttape_langchain' has no attribute {name!r}")
        # First, because inside a tape this wakes the adapter, which must not find its modules half imported.
        importlib.import_module("langchain_core")
        return getattr(importlib.import_module(f"agenttape_langchain.{_HOMES[name]}"), name)
