"""The name, tags and metadata that handlers saw on a call inside a tool. A replay needs them to report that call."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from agenttape.adapter import Effect, Hook, Json, Seams, unkeepable
from agenttape.adapter.seams import Function
from agenttape_langchain import tool_inputs
from agenttape_langchain.handler_runs import TapedHandler
from agenttape_langchain.targets import CALLBACK_MANAGERS

_latest: ContextVar[tuple[str, Json] | None] = ContextVar("agenttape_langchain_run_labels", default=None)


class Reenactment:
    """Marks a model, tool or retriever that only acts out a recorded call for the handlers. Its calls are not taped."""


def of_latest(kind: str) -> Json | None:
    """The labels of the run that the caller has just started, if that is inside a tool and has handlers."""
    latest = _latest.get()
    return latest[1] if latest and latest[0] == kind else None


def labelled(response: Json, labels: Json | None) -> Json:
    if labels is None:
        return response
    native = response.get("native") or {}
    return response | {"native": native | {"langchain": (native.get("langchain") or {}) | {"run": labels}}}


def _labels(kind: str, manager: Any, name: str | None) -> Json:
    inherited = _metadata_of_enclosing_tools(kind)
    metadata = {
        key: value
        for key, value in manager.metadata.items()
        if not (unkeepable(value) or _is_inherited(key, value, inherited))
    }
    labels = {"name": name, "tags": list(manager.tags), "metadata": metadata}
    return {key: value for key, value in labels.items() if value}


def _metadata_of_enclosing_tools(kind: str) -> list[Json]:
    given = tool_inputs.current.get()
    if given and kind == "tool":
        given = given.outer
    found = []
    while given:
        found.append(given.metadata or {})
        given = given.outer
    return found


def _is_inherited(key: str, value: Any, inherited: list[Json]) -> bool:
    """Whether the replay has this entry too, whichever of the enclosing tools it serves."""
    return bool(inherited) and all(key in each and each[key] == value for each in inherited)


def _noting(kind: str) -> Callable[[Function], Function]:
    def wrap(original: Function) -> Function:
        def on_start(manager: Any, /, *args: Any, **kwargs: Any) -> Any:
            if Effect.in_body() and not all(isinstance(each, TapedHandler) for each in manager.handlers):
                serialized = (args[0] if args else kwargs.get("serialized")) or {}
                _latest.set((kind, _labels(kind, manager, kwargs.get("name") or serialized.get("name"))))
            elif _latest.get():
                _latest.set(None)
            return original(manager, *args, **kwargs)

        return on_start

    return wrap


_STARTS = {"llm": "on_chat_model_start", "tool": "on_tool_start", "retrieval": "on_retriever_start"}

SEAMS = Seams(
    [
        Hook(f"{manager}.{start}", _noting(kind))
        for manager in CALLBACK_MANAGERS
        for kind, start in _STARTS.items()
    ]
)
