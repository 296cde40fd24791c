"""The LangGraph task that the caller runs in, and what a tool's body writes through it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakValueDictionary

from langchain_core.runnables.config import var_child_runnable_config

from agenttape import adapter
from agenttape.adapter import Call, Effect, Hook, Needs, Seams
from agenttape.adapter.seams import Function
from agenttape_langchain.versions import LANGGRAPH

_CONSTANTS = "langgraph._internal._constants"


class GraphTask:
    """One run of a node. It stands in the node's config for the function that writes to the graph's state."""

    def __init__(self, send: Callable[[Any], None], runtime: Any, nodes: Any) -> None:
        self._send = send
        self.nodes = nodes
        """The nodes of its graph, by name."""
        self.bound_tools: set[str] = set()
        """The tools that `create_agent` has offered a model in this task."""
        self.store = runtime.store
        self._mark = Effect.mark()
        parent = current()
        self.store_mark: int = parent.store_mark if parent and parent.store is self.store else self._mark
        """When the outermost graph with this store began its task."""

    def __call__(self, writes: Iterable[tuple[str, Any]]) -> None:
        writes = list(writes)
        for channel, value in writes if Effect.in_body() else ():
            if not channel.startswith("__"):  # LangGraph's own, such as the answers to interrupts.
                _STATE_WRITE.record({"key": channel, "update": value}, since=self._mark)
        self._send(writes)


class _StreamWriter:
    """Stands for a graph's stream writer, and notes what a tool's body writes."""

    def __init__(self, write: Callable[[Any], None]) -> None:
        self._write, self._mark = write, Effect.mark()

    def __call__(self, chunk: Any) -> None:
        _STREAM.record(chunk, since=self._mark)
        self._write(chunk)


_tasks: WeakValueDictionary[str, GraphTask] = WeakValueDictionary()


def _configurable() -> dict[str, Any]:
    return (var_child_runnable_config.get() or {}).get("configurable", {})


def current() -> GraphTask | None:
    return _tasks.get(_configurable().get("checkpoint_ns", ""))


def runtime() -> Any:
    """The caller's `Runtime`, or None outside a graph."""
    constants = sys.modules.get(_CONSTANTS)
    return _configurable().get(constants.CONFIG_KEY_RUNTIME) if constants else None


def _write_state(call: Call, write: Any) -> None:
    constants = sys.modules.get(_CONSTANTS)
    if constants and (send := _configurable().get(constants.CONFIG_KEY_SEND)):
        send([(write["key"], write["update"])])


def _write_stream(call: Call, chunk: Any) -> None:
    if found := runtime():
        found.stream_writer(chunk)


_STATE_WRITE = Effect("langchain.state_write", _write_state)
_STREAM = Effect("langchain.stream_writer", _write_stream)


def _watching(prepare: Function) -> Function:
    def prepared(*args: Any, **kwargs: Any) -> Any:
        task = prepare(*args, **kwargs)
        configurable = getattr(task, "config", {}).get("configurable")
        if not configurable or not adapter.is_taping():
            return task
        send_key, runtime_key = (
            sys.modules[_CONSTANTS].CONFIG_KEY_SEND,
            sys.modules[_CONSTANTS].CONFIG_KEY_RUNTIME,
        )
        given = configurable[runtime_key]
        if isinstance(configurable[send_key], GraphTask):
            return task
        watched = GraphTask(configurable[send_key], given, kwargs["processes"])
        configurable[send_key] = _tasks[configurable["checkpoint_ns"]] = watched
        if not isinstance(given.stream_writer, _StreamWriter):  # A subgraph may share its parent's.
            configurable[runtime_key] = given.override(stream_writer=_StreamWriter(given.stream_writer))
        return task

    return prepared


SEAMS = Seams(
    [
        Needs(target, lazy=True, when=LANGGRAPH)
        for target in (
            f"{_CONSTANTS}:CONFIG_KEY_SEND",
            f"{_CONSTANTS}:CONFIG_KEY_RUNTIME",
        )
    ],
    [
        Hook(f"langgraph.pregel.{module}:prepare_single_task", _watching, lazy=True, when=LANGGRAPH)
        for module in ("_algo", "_loop")
    ],
    Needs("langgraph.pregel._algo:prepare_single_task.processes", lazy=True, when=LANGGRAPH),
)
