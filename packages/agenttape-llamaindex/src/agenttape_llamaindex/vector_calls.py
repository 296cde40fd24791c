"""The calls of a vector store that name nodes, whose ids LlamaIndex draws anew in every run."""

from __future__ import annotations

import weakref
from typing import Any

from llama_index.core.schema import BaseNode
from llama_index.core.vector_stores.types import VectorStoreQuery, VectorStoreQueryResult

from agenttape.adapter import Call, Json, current_tape
from agenttape.adapter.store_calls import StoreCall, arguments_of, identity_of, vector_name
from agenttape.adapter.stores import StoreUse
from agenttape_llamaindex import requests
from agenttape_llamaindex.native import native_of, with_native, without_empty
from agenttape_llamaindex.nodes import dump_node, load_node, number

__tracebackhide__ = True

# For each tape: the recorded ids, and this run's.
_ids: weakref.WeakKeyDictionary[Any, dict[str, str]] = weakref.WeakKeyDictionary()


def describe_vector_call(use: StoreUse) -> Call:
    if use.method in ("delete", "delete_nodes", "clear"):
        return _NodeCall(use, arguments_of(use))
    kind = {"query": _Query, "add": _Add, "get_nodes": _Get}.get(use.method)
    return kind(use, arguments_of(use)) if kind else StoreCall(use)


class _NodeCall(Call):
    """Translates a call of a vector store, and maps recorded node ids to this run's. It returns nothing."""

    def __init__(self, use: StoreUse, given: Json, **request: Any) -> None:
        self.store, self._use = use.store, use
        self.ids = _ids.setdefault(current_tape(), {})
        recorded = {now: then for then, now in self.ids.items()} if given else {}
        given = {name: _renamed(requests.plain(value), recorded) for name, value in given.items()}
        request["params"] = requests.params_of(given | {"show_progress": None})
        request["settings"] = identity_of(use.store)
        super().__init__("retrieval", use.name, without_empty(request))
        self.credentials = requests.secrets_of(use.store, given)

    def as_format_1(self) -> Call | None:
        # It had no hook on the methods that a store inherits from the core.
        return None if self._use.function.__module__.startswith("llama_index.core.") else self

    def dump(self, result: Any) -> Json:
        return {"documents": []}

    def load(self, response: Json) -> Any:
        return None

    def node(self, document: Json) -> BaseNode:
        node = load_node(document)
        node.id_ = self.ids.get(node.id_, node.id_)
        for related in node.relationships.values():
            for each in related if isinstance(related, list) else [related]:
                each.node_id = self.ids.get(each.node_id, each.node_id)
        return node


def _renamed(value: Any, ids: dict[str, str]) -> Any:
    if isinstance(value, list):
        return [_renamed(each, ids) for each in value]
    return ids.get(value, value) if isinstance(value, str) else value


class _Add(_NodeCall):
    """Stores the id that each added node got, so that later calls can refer to it."""

    def __init__(self, use: StoreUse, given: Json) -> None:
        self._nodes = list(given.pop(next(iter(given))))
        super().__init__(use, given, documents=[node.get_content() for node in self._nodes])

    def dump(self, result: Any) -> Json:
        documents = []
        for index, (node, given) in enumerate(zip(self._nodes, result or (), strict=False)):
            native = {"node": node.node_id if node.node_id != given else None, "source": node.ref_doc_id}
            documents.append(with_native({"index": index, "id": given}, without_empty(native)))
        return {"documents": documents}

    def load(self, response: Json) -> Any:
        documents = response.get("documents")
        for document in documents or ():
            node = self._nodes[document["index"]]
            native = native_of(document)
            self.ids[native.get("node", document["id"])] = node.node_id
            if native.get("source") and node.ref_doc_id:
                self.ids[native["source"]] = node.ref_doc_id
        if not documents:
            return [node.node_id for node in self._nodes]
        return [self.ids.get(document["id"], document["id"]) for document in documents]


class _Get(_NodeCall):
    """Stores the nodes that were fetched by id or by filter."""

    def dump(self, result: Any) -> Json:
        return {"documents": [dump_node(node) for node in result]}

    def load(self, response: Json) -> Any:
        return [self.node(document) for document in response.get("documents", ())]


class _Query(_NodeCall):
    """Stores a search by its text, or by a hash of its vector if it has no text."""

    def __init__(self, use: StoreUse, given: Json) -> None:
        query = given.pop(next(iter(given)))
        defaults = vars(VectorStoreQuery(similarity_top_k=0))
        fields = {name: value for name, value in vars(query).items() if name != "query_embedding"}
        fields = {name: value for name, value in fields.items() if value != defaults.get(name)}
        text = fields.pop("query_str", None)
        if not text and query.query_embedding is not None:
            text = vector_name(query.query_embedding)
        super().__init__(use, fields | given, query=requests.plain(text))

    def dump(self, result: Any) -> Json:
        nodes, ids = result.nodes, None if result.ids is None else list(result.ids)
        scores = () if result.similarities is None else result.similarities
        documents = [dump_node(node) for node in nodes] if nodes else [{"id": each} for each in ids or ()]
        for document, score in zip(documents, scores, strict=False):
            document["score"] = number(score)
        native = {} if ids == [document["id"] for document in documents] else {"ids": ids}
        return with_native({"documents": documents}, native)

    def load(self, response: Json) -> Any:
        documents = response.get("documents", [])
        native = native_of(response)
        nodes = (
            [self.node(each) for each in documents] if all("content" in each for each in documents) else None
        )
        ids = (
            [node.node_id for node in nodes] if nodes is not None else [each.get("id") for each in documents]
        )
        scored = all("score" in each for each in documents)
        return VectorStoreQueryResult(
            nodes=nodes,
            similarities=[each["score"] for each in documents] if scored else None,
            ids=_renamed(native.get("ids", ids), self.ids),
        )
