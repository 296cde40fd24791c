"""A LangGraph store as a run's starting state. In replay an `InMemoryStore` stands in for it."""

from __future__ import annotations

import copy
import functools
import sys
from collections.abc import Callable
from typing import Any

from agenttape.adapter import (
    Call,
    Effect,
    Json,
    Needs,
    Patches,
    Seams,
    StartingState,
    StateCall,
    StateKeeper,
    starting_state,
    untaped,
)
from agenttape.adapter.subclasses import each_lookup
from agenttape_langchain.versions import LANGGRAPH

_BASE = "langgraph.store.base"
_METHODS = ("get", "search", "put", "delete", "list_namespaces", "batch")


def _through(call: StateCall, batch: Callable[[list[Any]], list[Any]]) -> Any:
    """Makes a call on a store whose `batch` is this function. Each method of a store ends in that one."""
    store = _batch_store()(batch)
    with untaped():
        return getattr(store, call.name)(*call.args, **call.kwargs)


@functools.cache
def _batch_store() -> Any:
    def __init__(store: Any, batch: Any) -> None:
        store.batch = lambda ops: batch(list(ops))

    members = {"__init__": __init__, "batch": None, "abatch": None, "supports_ttl": True}
    return type("BatchStore", (sys.modules[_BASE].BaseStore,), members)


def _operations(call: StateCall) -> list[Any]:
    found: list[Any] = []

    def collect(operations: list[Any]) -> list[Any]:
        found.extend(operations)
        return [None] * len(operations)

    _through(call, collect)
    return found


def _item_key(item: Any) -> list[Any]:
    return ["item", list(item.namespace), item.key]


def _dump_item(item: Any) -> Json | None:
    return item and {"item": item.value, "created_at": item.created_at, "updated_at": item.updated_at}


class LongTermStore(StateKeeper):
    """Keeps each item that was read. Of a search it keeps the order and the scores, which only a database knows.

    A search is named by its arguments and by the number of writes before it. All of a run's stores count as one.
    """

    source = "langgraph.store"

    def __init__(self, state: StartingState, owner: Any) -> None:
        super().__init__(state, owner)
        self._base = sys.modules[_BASE]
        self._writes = 0
        if not state.is_replay:
            return
        from langgraph.store.memory import InMemoryStore

        self._store: Any = InMemoryStore()
        self._found: dict[str, Any] = {}
        for key, value in state.values(self.source):
            if key[0] != "item":
                self._found[state.as_stored(key)] = value
            elif value:
                namespace, times = tuple(key[1]), {k: value[k] for k in ("created_at", "updated_at")}
                item = self._base.Item(value=value["item"], key=key[2], namespace=namespace, **times)
                self._store._data[namespace][key[2]] = item

    def _listing_key(self, op: Any) -> list[Any]:
        if isinstance(op, self._base.SearchOp):
            asked = ["search", list(op.namespace_prefix), op.query, op.filter]
        else:
            asked = [
                "namespaces",
                [[kind, list(path)] for kind, path in op.match_conditions or ()],
                op.max_depth,
            ]
        return [*asked, op.limit, op.offset, self._writes]

    def before(self, call: StateCall) -> None:
        if call.name == "batch":  # They may be an iterator.
            call.args, call.kwargs = (list(call.argument(0, "ops")),), {}

    def after(self, call: StateCall, result: Any) -> None:
        results = result if call.name == "batch" else [result]
        answered = list(zip(_operations(call), results, strict=True))
        for op, each in answered:
            if not isinstance(op, self._base.PutOp):
                self._note(op, each)
        for op, _ in answered:
            if isinstance(op, self._base.PutOp):
                self._writes += 1
                self.state.written(self.source, _item_key(op))
                _PUT.record({"namespace": list(op.namespace), "name": op.key, "item": op.value})

    def _note(self, op: Any, result: Any) -> None:
        note = functools.partial(self.state.note, self.source)
        if isinstance(op, self._base.GetOp):
            note(_item_key(op), lambda: _dump_item(result))
        elif isinstance(op, self._base.SearchOp):
            for item in result:
                note(_item_key(item), functools.partial(_dump_item, item))
            note(
                self._listing_key(op),
                lambda: [[list(each.namespace), each.key, each.score] for each in result],
            )
        else:
            note(self._listing_key(op), lambda: [list(namespace) for namespace in result])

    def answer(self, call: StateCall) -> Any:
        return _through(call, self.batch)

    def batch(self, operations: list[Any]) -> list[Any]:
        is_write = [isinstance(op, self._base.PutOp) for op in operations]
        results = [None if write else self._read(op) for op, write in zip(operations, is_write, strict=True)]
        self._store.batch(
            [copy.deepcopy(op) for op, write in zip(operations, is_write, strict=True) if write]
        )
        self._writes += sum(is_write)
        return copy.deepcopy(results)

    def _read(self, op: Any) -> Any:
        is_get = isinstance(op, self._base.GetOp)
        found = None if is_get else self._found.get(self.state.as_stored(self._listing_key(op)))
        if found is None:
            return self._store.batch([op])[0]
        if not isinstance(op, self._base.SearchOp):
            return [tuple(namespace) for namespace in found]
        items = ((self._store.get(tuple(namespace), key), score) for namespace, key, score in found)
        return [
            self._base.SearchItem(
                item.namespace, item.key, item.value, item.created_at, item.updated_at, score
            )
            for item, score in items
            if item
        ]


def _put(call: Call, write: Json) -> None:
    """A served tool has written to the store."""
    if (state := starting_state()) and _BASE in sys.modules:
        keeper = LongTermStore.of(state, None)
        with state.serving():
            keeper.batch([sys.modules[_BASE].PutOp(tuple(write["namespace"]), write["name"], write["item"])])


_PUT = Effect("langchain.store_put", _put)

_SUBSTITUTES = {
    each: [LongTermStore.hook(name, awaited=each != name)] for name in _METHODS for each in (name, f"a{name}")
}


def _hook(patches: Patches) -> None:
    patches.when_imported(_BASE, lambda base: each_lookup(patches, base.BaseStore, _SUBSTITUTES))


SEAMS = Seams([Needs(f"{_BASE}:BaseStore.{name}", lazy=True, when=LANGGRAPH) for name in _METHODS], _hook)
