"""LangGraph's `interrupt()` inside a tool's body.

The pause is an event of its own, which replay raises by calling `interrupt` again. When the graph resumes, the
tool is called anew, and the human's answer is part of that request: another answer is a mismatch.

A graph that the tool runs may pause too. Its interrupts have ids of their own, by which the answers are found.
"""

from __future__ import annotations

import contextlib
import dataclasses
import sys
import traceback
import uuid
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from langchain_core.runnables.config import var_child_runnable_config

from agenttape.adapter import Json
from agenttape_langchain.templates import native_of

_REMEMBERED = 4096

_inner_ids: OrderedDict[str, list[str]] = OrderedDict()
"""For each paused task, the interrupts of the graph that its tool ran."""


class Interrupts:
    """Records the pauses of one tool call, and raises them again in replay."""

    def __init__(self) -> None:
        self._config: Any = var_child_runnable_config.get() or {}
        configurable = self._config.get("configurable", {})
        # The defaults are for the releases before this module.
        constants = sys.modules.get("langgraph._internal._constants")
        self._scratchpad_key = getattr(constants, "CONFIG_KEY_SCRATCHPAD", "__pregel_scratchpad")
        answers_key = getattr(constants, "CONFIG_KEY_RESUME_MAP", "__pregel_resume_map")
        self._scratchpad: Any = configurable.get(self._scratchpad_key)
        self._task: str = configurable.get("checkpoint_ns", "")
        self.answers: list[Any] = []
        """What the graph's task has been resumed with so far."""
        self.answered = 0
        """How many answers the real body took."""
        if self._scratchpad is not None:
            waiting = self._scratchpad.get_null_resume(False)
            self.answers = [*self._scratchpad.resume, *([] if waiting is None else [waiting])]
            by_id, ids = configurable.get(answers_key) or {}, _inner_ids.get(self._task, [])
            if any(id in by_id for id in ids):
                self.answers.append([by_id.get(id) for id in ids] if ids[1:] else by_id[ids[0]])

    @contextlib.contextmanager
    def counting(self) -> Iterator[None]:
        if not self.answers:
            yield
            return

        def count() -> Any:
            self.answered += 1
            return self._scratchpad.interrupt_counter()

        pad = dataclasses.replace(self._scratchpad, interrupt_counter=count)
        config: Any = {
            **self._config,
            "configurable": {**self._config["configurable"], self._scratchpad_key: pad},
        }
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
            self._scratchpad is None
            or cls is None
            or not isinstance(error, cls)
            or not (error.args and error.args[0])
        ):
            return None
        pauses = [_stored(each) for each in error.args[0]]
        native = pauses[0]
        if _is_from_a_graph(error):
            native = {"inner": pauses}
            self._remember(error.args[0])
        return {
            "type": "langgraph.errors:GraphInterrupt",
            "message": "Interrupted.",
            "native": {"langchain": native},
        }

    def load(self, error: Json) -> BaseException | None:
        native = native_of(error)
        if "inner" in native and self._scratchpad is not None:
            return self._inner(native["inner"])
        if "interrupt" not in native or self._scratchpad is None:
            return None
        value = native.pop("interrupt")
        try:
            for _ in range(len(self.answers) + 1):
                sys.modules["langgraph.types"].interrupt(value, **native)
        except sys.modules["langgraph.errors"].GraphInterrupt as raised:
            return raised  # type: ignore[no-any-return]
        return None

    def _inner(self, stored: list[Json]) -> BaseException:
        self._scratchpad.get_null_resume(True)  # The inner graph used it up before it paused again.
        pauses = tuple(
            sys.modules["langgraph.types"].Interrupt(
                each.pop("interrupt"), id=uuid.uuid5(uuid.NAMESPACE_OID, f"{self._task} {at}").hex, **each
            )
            for at, each in enumerate(stored)
        )
        self._remember(pauses)
        return sys.modules["langgraph.errors"].GraphInterrupt(pauses)  # type: ignore[no-any-return]

    def _remember(self, pauses: Any) -> None:
        _inner_ids[self._task] = [getattr(each, "id", "") for each in pauses]
        if len(_inner_ids) > _REMEMBERED:
            _inner_ids.popitem(last=False)

    def readdressed(self, error: BaseException) -> BaseException:
        """An inner graph's `Command` for its parent names the task, which has a new id in every run."""
        if type(error) is getattr(sys.modules.get("langgraph.errors"), "ParentCommand", None):
            command = error.args[0]
            if ":" in (command.graph or ""):
                task = "|".join(self._task.split("|")[: command.graph.count("|") + 1])
                error.args = (dataclasses.replace(command, graph=task),)
        return error


def _stored(pause: Any) -> Json:
    schema = getattr(pause, "response_schema", None)
    return {"interrupt": pause.value, **({"response_schema": schema} if schema else {})}


def _is_from_a_graph(error: BaseException) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__", "").startswith("langgraph.pregel") for frame, _ in frames)
