"""CrewAI's telemetry, traces and version check. A replay sends none of them, and a recording holds none."""

from __future__ import annotations

import functools
from typing import Any

from agenttape import adapter
from agenttape.adapter import OTLP_EXPORTS, Hook

_BATCHES = "crewai.events.listeners.tracing.trace_batch_manager:TraceBatchManager"

_SENDING = (
    "crewai.telemetry.telemetry:Telemetry._should_execute_telemetry",
    "crewai_core.telemetry:Telemetry._should_execute_telemetry",
    "crewai.execution:_start_tracing",
    f"{_BATCHES}._initialize_backend_batch",
    "crewai.events.listeners.tracing.first_time_trace_handler:FirstTimeTraceHandler.handle_execution_completion",
    "crewai.events.utils.console_formatter:ConsoleFormatter._show_version_update_message_if_needed",
)
# These deliver what was gathered earlier, or start a thread that outlives any tape.
_IN_THE_BACKGROUND = (
    "crewai_core.telemetry:SafeOTLPSpanExporter.export",
    "crewai.execution:ExecutionTrace.finish",
    "crewai.telemetry.tracing.grants:GrantSpanExporter.export",
    f"{_BATCHES}.finalize_batch",
    f"{_BATCHES}._finalize_backend_batch",
    "crewai.events.event_bus:CrewAIEventsBus._ensure_executor_initialized",
)


def _off_the_tape(original: Any, *, in_replay: bool) -> Any:
    def run(*args: Any, **kwargs: Any) -> Any:
        if not in_replay and (tape := adapter.current_tape()) and tape.options.offline:
            return None
        with adapter.untaped():
            return original(*args, **kwargs)

    return run


SEAMS = [
    OTLP_EXPORTS,
    *(Hook(target, functools.partial(_off_the_tape, in_replay=False), lazy=True) for target in _SENDING),
    *(
        Hook(target, functools.partial(_off_the_tape, in_replay=True), lazy=True)
        for target in _IN_THE_BACKGROUND
    ),
]
