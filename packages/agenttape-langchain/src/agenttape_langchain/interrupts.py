"""LangGraph's `interrupt()` inside a tool's body.

The pause is an event of its own, which replay raises by calling `interrupt` again. When the graph resumes, the
tool is called anew, and the human's answer is part of that request: another answer is a mismatch.
"""

from __future__ import annotations

import contextlib
import dataclasses
import sys
from collections.abc import Iterator
from typing import Any

from langchain_core.runnables.config import var_child_runnable_config

from agenttape.adapter import Json
from agenttape_langchain.replies import native_of

_SCRATCHPAD = "__pregel_scratchpad"


class Interrupts:
    """Those of one tool call."""

    def __init__(self) -> None:
        self._config: Any = var_child_runnable_config.get() or {}
        self._pad: Any = self._config.get("configurable", {}).get(_SCRATCHPAD)
        self.answers: list[Any] = []
        """What the graph's task has been resumed with so far."""
        self.answered = 0
        """How many answers the real body asked for."""
        if self._pad is not None:
            waiting = self._pad.get_null_resume(False)
            self.answers = [*self._pad.resume, *([] if waiting is None else [waiting])]

    @contextlib.contextmanager
    def counting(self) -> Iterator[None]:
        if not self.answers:
            yield
            return

        def count() -> Any:
            self.answered += 1
            return self._pad.interrupt_counter()

        pad = dataclasses.replace(self._pad, interrupt_counter=count)
        config: Any = {**self._config, "configurable": {**self._config["configurable"], _SCRATCHPAD: pad}}
        token = var_child_runnable_config.set(config)
        try:
            yield
        finally:
            var_child_runnable_config.reset(token)

    def take(self, answered: int) -> None:
        """Use up answers as the body did, or the node's next `interrupt()` would get them."""
        for _ in range(min(answered, len(self.answers))):
            sys.modules["langgraph.types"].interrupt(None)

    def dump(self, error: BaseException) -> Json | None:
        cls = getattr(sys.modules.get("langgraph.errors"), "GraphInterrupt", None)
        if (
            self._pad is None
            or cls is None
            or not isinstance(error, cls)
            or not (error.args and error.args[0])
        ):
            return None
        asked = error.args[0][0]
        schema = getattr(asked, "response_schema", None)
        native = {"interrupt": asked.value, **({"response_schema": schema} if schema else {})}
        return {
            "type": "langgraph.errors:GraphInterrupt",
            "message": "Interrupted.",
            "native": {"langchain": native},
        }

    def load(self, error: Json) -> BaseException | None:
        native = native_of(error)
        if "interrupt" not in native or self._pad is None:
            return None
        value = native.pop("interrupt")
        try:
            for _ in range(len(self.answers) + 1):
                sys.modules["langgraph.types"].interrupt(value, **native)
        except sys.modules["langgraph.errors"].GraphInterrupt as raised:
            return raised  # type: ignore[no-any-return]
        return None
