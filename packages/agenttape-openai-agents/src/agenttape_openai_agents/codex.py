"""Codex, an agent in a process of its own. Each turn of it is a `tool` event that holds the lines it printed.

The SDK's code above the process runs in replay, so the Codex tool's `on_stream`, spans and usage are its own.
"""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from agenttape.adapter import Call, Hook, Json, aiterate, credentials_of
from agenttape_openai_agents.processor import on_processor_tape

__tracebackhide__ = True

# Where the process runs and how it is reached differ from machine to machine.
_TRANSPORT = frozenset(
    {"base_url", "api_key", "signal", "idle_timeout_seconds", "working_directory", "additional_directories"}
)


class _CodexTurn(Call):
    """Describes one run of `codex exec`, by its prompt and its options."""

    may_rerun = False

    def __init__(self, options: Any) -> None:
        given = {k: v for k, v in vars(options).items() if v is not None and k not in _TRANSPORT}
        if schema_file := given.pop("output_schema_file", None):
            given["output_schema"] = json.loads(Path(schema_file).read_bytes())
        if images := given.pop("images", None):
            given["images"] = [Path(image).name for image in images]
        super().__init__("tool", "codex_exec", {"arguments": given})
        self.credentials = credentials_of(options)

    def as_format_1(self) -> None:
        return None

    def keep(self, chunk: str) -> Any:
        with suppress(ValueError):
            if isinstance(event := json.loads(chunk), dict):
                return event
        return chunk

    def load_stream(self, response: Json) -> Iterable[str]:
        return [item if isinstance(item, str) else json.dumps(item) for item in super().load_stream(response)]


def _run(original: Any) -> Any:
    def run(process: Any, args: Any) -> AsyncIterator[str]:
        with on_processor_tape():
            return aiterate(lambda: _CodexTurn(args), lambda: original(process, args))

    return run


SEAMS = [Hook("agents.extensions.experimental.codex.exec:CodexExec.run", _run, lazy=True)]
