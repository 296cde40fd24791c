"""What cannot be replayed is refused by name, before it connects to anything."""

from __future__ import annotations

from functools import partial
from types import ModuleType
from typing import Any

from agenttape.adapter import Patches, refuse
from agenttape_openai_agents.processor import bound

__tracebackhide__ = True

_LOCAL = "Use a local session, such as SQLiteSession."
_TEXT = "Test the agents behind it with Runner."
_SESSION = ("get_items", "add_items", "pop_item", "clear_session", "_get_session_id")
# A module, its class, the methods to stop, what to call it, and what to do instead.
_REFUSED = (
    ("realtime.runner", "RealtimeRunner", ("run",), "a realtime session", _TEXT),
    ("realtime.openai_realtime", "OpenAIRealtimeWebSocketModel", ("connect",), "a realtime session", _TEXT),
    ("voice.pipeline", "VoicePipeline", ("run",), "a voice pipeline", _TEXT),
    (
        "memory.openai_conversations_session",
        "OpenAIConversationsSession",
        _SESSION,
        "a server-side conversation (OpenAIConversationsSession)",
        _LOCAL,
    ),
    (
        "memory.openai_responses_compaction_session",
        "OpenAIResponsesCompactionSession",
        ("run_compaction",),
        "server-side compaction (OpenAIResponsesCompactionSession)",
        "Pass its underlying session instead.",
    ),
    (
        "sandbox.runtime_session_manager",
        "SandboxRuntimeSessionManager",
        ("ensure_session",),
        "a sandbox (SandboxAgent)",
        "Run it inside an @agenttape.tool, which replay does not enter.",
    ),
)


def install(patches: Patches) -> None:
    for module, name, methods, what, fix in _REFUSED:
        patches.when_imported(f"agents.{module}", partial(_hook, patches, name, methods, what, fix))


def _hook(
    patches: Patches, name: str, methods: tuple[str, ...], what: str, fix: str, module: ModuleType
) -> None:
    def refusing(original: Any) -> Any:
        async def method(*args: Any, **kwargs: Any) -> Any:
            with bound():
                refuse(what, fix)
            return await original(*args, **kwargs)

        return method

    for method in methods:
        patches.wrap(patches.require(module, name), method, refusing)
