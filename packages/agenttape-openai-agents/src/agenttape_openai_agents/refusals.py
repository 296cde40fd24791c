"""What cannot be replayed is refused by name, before it connects to anything."""

from agenttape.adapter import Refusal
from agenttape_openai_agents.processor import on_processor_tape

_USE_RUNNER = "Test the agents behind it with Runner."


def _refused(target: str, what: str, fix: str) -> Refusal:
    return Refusal(f"agents.{target}", what, fix, lazy=True, around=on_processor_tape)


SEAMS = [
    _refused("realtime.runner:RealtimeRunner.run", "a realtime session", _USE_RUNNER),
    _refused(
        "realtime.openai_realtime:OpenAIRealtimeWebSocketModel.connect", "a realtime session", _USE_RUNNER
    ),
    _refused("voice.pipeline:VoicePipeline.run", "a voice pipeline", _USE_RUNNER),
    *(
        _refused(
            f"memory.openai_conversations_session:OpenAIConversationsSession.{method}",
            "a server-side conversation (OpenAIConversationsSession)",
            "Use a local session, such as SQLiteSession.",
        )
        for method in ("get_items", "add_items", "pop_item", "clear_session", "_get_session_id")
    ),
    _refused(
        "memory.openai_responses_compaction_session:OpenAIResponsesCompactionSession.run_compaction",
        "server-side compaction (OpenAIResponsesCompactionSession)",
        "Pass its underlying session instead.",
    ),
    _refused(
        "sandbox.runtime_session_manager:SandboxRuntimeSessionManager.ensure_session",
        "a sandbox (SandboxAgent)",
        "Run it inside an @agenttape.tool, which replay does not enter.",
    ),
]
