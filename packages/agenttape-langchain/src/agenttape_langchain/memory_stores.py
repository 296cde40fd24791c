"""A tool's writes to a LangGraph `InMemoryStore`, which replay makes again."""

from __future__ import annotations

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from agenttape.adapter import BadValue, Call, Effect, Hook, Json, Needs, Seams
from agenttape.adapter.reach import reachable
from agenttape.adapter.seams import Function
from agenttape_langchain import graph_tasks, tool_inputs
from agenttape_langchain.versions import LANGGRAPH

_MODULE = "langgraph.store.memory"


def is_in_memory(store: Any) -> bool:
    """A subclass that keeps its data on disk, as LangGraph's development server has, is not."""
    module = sys.modules.get(_MODULE)
    return bool(module and isinstance(store, module.InMemoryStore) and type(store._data) is defaultdict)


def _stores_of(call: Call) -> Iterator[tuple[str, Any]]:
    """The stores that a tool reaches through its own variables and fields, nearest first, each with its path."""
    if given := getattr(call, "given", None):
        yield from _reachable(given.tool, given.value)


def _reachable(tool: Any, arguments: Any) -> Iterator[tuple[str, Any]]:
    fields = vars(tool)
    runtime = graph_tasks.runtime()
    roots = [
        *(("function", fields.get(name)) for name in ("func", "coroutine")),
        *(("function", getattr(type(tool), name)) for name in ("_run", "_arun")),
        ("tool", tool),
        ("private", tool.__pydantic_private__),
        ("arguments", arguments),
        ("context", runtime and runtime.context),
    ]
    return reachable(roots, is_in_memory)


def _path_to(store: Any, stores: Iterator[tuple[str, Any]]) -> str | None:
    return next((path for path, each in stores if each is store), None)


def _record(store: Any, write: Json) -> None:
    task, given = graph_tasks.current(), tool_inputs.current.get()
    if task and task.store is store:
        _PUT.record(write, since=task.store_mark)
    elif given and (path := _path_to(store, _reachable(given.tool, given.value))):
        _PUT.record({"store": path, **write}, to=lambda call: _path_to(store, _stores_of(call)) == path)


def _noting(apply: Function) -> Function:
    def applied(store: Any, operations: Any) -> None:
        apply(store, operations)
        if not (is_in_memory(store) and Effect.in_body()):
            return
        for namespace, key in operations:
            write: Json = {"namespace": list(namespace), "key": key}
            if item := store._data[namespace].get(key):
                write |= {"item": item.value, "created_at": item.created_at, "updated_at": item.updated_at}
            if vectors := store._vectors.get(namespace, {}).get(key):
                write["vectors"] = {field: array("d", each).tobytes() for field, each in vectors.items()}
            _record(store, write)

    return applied


def _put(call: Call, write: Json) -> None:
    """It goes past `put`, which would read the clock and embed the item: calls that the body made for real."""
    store: Any
    if path := write.pop("store", None):
        store = next((each for found, each in _stores_of(call) if found == path), None)
        if store is None:
            raise BadValue(f"it wrote to the in-memory store at {path}, and has none there. Record again")
    else:
        store = getattr(graph_tasks.runtime(), "store", None)
        if not is_in_memory(store):
            return
    namespace, key = tuple(write["namespace"]), write["key"]
    store._vectors[namespace].pop(key, None)
    for field, packed in write.get("vectors", {}).items():
        store._vectors[namespace][key][field] = array("d", packed).tolist()
    if "item" in write:
        store._data[namespace][key] = sys.modules["langgraph.store.base"].Item(
            value=write["item"],
            key=key,
            namespace=namespace,
            created_at=write["created_at"],
            updated_at=write["updated_at"],
        )
    else:
        store._data[namespace].pop(key, None)
    if Effect.in_body():
        _record(store, write)


_PUT = Effect("langchain.store_write", _put)

SEAMS = Seams(
    [Needs(f"{_MODULE}:InMemoryStore.{name}", lazy=True, when=LANGGRAPH) for name in ("_data", "_vectors")],
    Hook(f"{_MODULE}:InMemoryStore._apply_put_ops", _noting, lazy=True, when=LANGGRAPH),
)
