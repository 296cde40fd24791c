"""The hooks on retrievers and rerankers from outside LlamaIndex's core. The core's own run for real."""

from __future__ import annotations

import copy
import re
from contextvars import ContextVar
from typing import Any

from llama_index.core import VectorStoreIndex
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.base.embeddings.base import BaseEmbedding
from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.callbacks import CallbackManager, CBEventType, EventPayload
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import BaseNode, NodeWithScore
from llama_index.core.vector_stores.types import BasePydanticVectorStore

from agenttape import CassetteError
from agenttape.adapter import Call, Hook, Json, Needs, Seams, add_settings, current_tape, is_made_of
from agenttape.adapter.routers import fields_of
from agenttape_llamaindex import requests, templates
from agenttape_llamaindex.hooks import Function, HookedMethod, beneath_callbacks, set_during, with_async
from agenttape_llamaindex.native import native_of, with_native, without_empty
from agenttape_llamaindex.nodes import dump_node, load_node, number
from agenttape_llamaindex.versions import needs_of

__tracebackhide__ = True

_LOCAL = ("llama_index.core.", "llama_index.retrievers.bm25")
_WITH_A_MODEL = ("SentenceTransformerRerank", "NERPIINodePostprocessor")
_SOURCES = (BaseRetriever, BasePydanticVectorStore, VectorStoreIndex)
_PARTS = (*_SOURCES, BaseNodePostprocessor, BaseLLM, BaseEmbedding)
_SETTINGS = ("top_n", "top_k", "similarity_top_k", "k", "filters", "alpha")
# Any other number may be a counter, which replay does not advance.
_NUMERIC_SETTING = re.compile(r"(^|_)(threshold|cutoff|limit|top_k|top_n|weight)$|^(min|max)_")
_NOT_SETTINGS = frozenset({"callback_manager", "object_map", "verbose"})
_NEUTRAL_FIELDS = ("id_", "text", "text_resource", "metadata", "relationships")

_reranking: ContextVar[_RerankCall | None] = ContextVar("agenttape_llamaindex_rerank", default=None)


def _noting_reranking(original: Function) -> Function:
    def on_event_start(manager: CallbackManager, event_type: CBEventType, *args: Any, **kwargs: Any) -> Any:
        if event_type == CBEventType.RERANKING and (reranking := _reranking.get()):
            reranking.announced = True
        return original(manager, event_type, *args, **kwargs)

    return on_event_start


def _is_local(owner: type, name: str) -> bool:
    return owner.__module__.startswith(_LOCAL) and owner.__name__ not in _WITH_A_MODEL


def is_served(component: BaseRetriever | BaseNodePostprocessor) -> bool:
    """Whether a retriever or a postprocessor is an event, so that none of its own code runs in replay."""
    is_retriever = BaseRetriever in type(component).__mro__
    name = "_retrieve" if is_retriever else "_postprocess_nodes"
    owner = next(cls for cls in type(component).__mro__ if name in vars(cls))
    return not (_is_local(owner, name) or is_made_of(component, _SOURCES if is_retriever else _PARTS))


def _params(component: BaseRetriever | BaseNodePostprocessor) -> Json:
    fields = {name.lstrip("_"): value for name, value in fields_of(component).items()}
    model = vars(component).get("model")
    settings = {name: fields.get(name) for name in _SETTINGS}
    settings |= {
        name: value
        for name, value in fields.items()
        if type(value) in (int, float) and _NUMERIC_SETTING.search(name)
    }
    return requests.params_of(settings | {"model_name": model if isinstance(model, str) else None})


def _retrieve(
    method: HookedMethod, retriever: BaseRetriever, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if is_made_of(retriever, _SOURCES):
        return method.function(retriever, *args, **kwargs)
    return method.drive(
        lambda: _RetrievalCall(retriever, (*args, *kwargs.values())[0]), retriever, *args, **kwargs
    )


class _RetrievalCall(Call):
    """Translates a retriever's query and the scored nodes that it finds."""

    def __init__(self, component: BaseRetriever | BaseNodePostprocessor, query: Any, **more: Any) -> None:
        request = {
            "query": requests.plain(getattr(query, "query_str", query)),
            "params": _params(component),
            **more,
        }
        super().__init__("retrieval", type(component).__name__, without_empty(request))
        self.credentials = requests.secrets_of(component)
        add_settings(self, component, skip=_NOT_SETTINGS)

    def dump(self, result: list[NodeWithScore]) -> Json:
        return {"documents": [dump_node(each.node, each.score) for each in result]}

    def load(self, response: Json) -> list[NodeWithScore]:
        return [
            NodeWithScore(node=load_node(each), score=each.get("score"))
            for each in response.get("documents", ())
        ]


def _rerank(
    method: HookedMethod, reranker: BaseNodePostprocessor, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if is_made_of(reranker, _PARTS):
        return method.function(reranker, *args, **kwargs)
    given = dict(zip(("nodes", "query_bundle"), args, strict=False)) | kwargs
    described = _RerankCall(reranker, given["nodes"], given.get("query_bundle"))

    def real() -> Any:
        with set_during(_reranking, _reranking.get() or described):
            return method.function(reranker, *args, **kwargs)

    async def areal() -> Any:
        with set_during(_reranking, _reranking.get() or described):
            return await method.function(reranker, *args, **kwargs)

    return method.driver(lambda: described, areal if method.awaited else real)


class _RerankCall(_RetrievalCall):
    """A result that is one of the given nodes is kept as its place among them, so ids need not repeat."""

    def __init__(self, reranker: BaseNodePostprocessor, nodes: list[NodeWithScore], query: Any) -> None:
        self._reranker, self._nodes = reranker, list(nodes)
        self._before = [(each.node.get_content(), dict(each.node.metadata)) for each in nodes]
        self._fields = [_other_fields(each.node) for each in nodes]
        self.announced = False
        """Whether the reranker fired the `RERANKING` callback."""
        super().__init__(reranker, query, documents=[content for content, _ in self._before])

    def dump(self, result: list[NodeWithScore]) -> Json:
        places = {each.node.node_id: index for index, each in reversed(list(enumerate(self._nodes)))}
        documents = [self._document(each, places.get(each.node.node_id)) for each in result]
        return with_native({"documents": documents}, without_empty({"announced": self.announced}))

    def _document(self, result: NodeWithScore, index: int | None) -> Json:
        if index is None:
            return dump_node(result.node, result.score)
        (content, metadata), node = self._before[index], result.node
        document: Json = {"index": index, "score": number(result.score)}
        if node.get_content() != content:
            document["content"] = node.get_content()
        if changed := {key: value for key, value in node.metadata.items() if metadata.get(key, ...) != value}:
            document["metadata"] = changed
        native = {
            "fields": {
                name: templates.flatten(value)
                for name, value in _other_fields(node).items()
                if self._fields[index].get(name, ...) != value
            },
            "dropped": [key for key in metadata if key not in node.metadata],
        }
        return with_native(document, without_empty(native))

    def load(self, response: Json) -> list[NodeWithScore]:
        result = [self._node(document) for document in response.get("documents", ())]
        if native_of(response).get("announced"):
            payload: Json = {
                EventPayload.NODES: self._nodes,
                EventPayload.MODEL_NAME: getattr(self._reranker, "model", None),
                EventPayload.QUERY_STR: self.request.get("query"),
                EventPayload.TOP_K: getattr(self._reranker, "top_n", None),
            }
            with self._reranker.callback_manager.event(CBEventType.RERANKING, payload=payload) as event:
                event.on_end(payload={EventPayload.NODES: result})
        return result

    def _node(self, document: Json) -> NodeWithScore:
        if document.get("index") is None:
            return NodeWithScore(node=load_node(document), score=document.get("score"))
        if document["index"] >= len(self._nodes):
            raise CassetteError(
                f"{getattr(current_tape(), 'label', '')}: a document of retrieval {self.name} has the index "
                f"{document['index']}, but only {len(self._nodes)} were given to it"
            )
        given = self._nodes[document["index"]]
        node = given.node
        if document.keys() & {"content", "metadata", "native"}:
            native = native_of(document)
            kept = {
                key: value for key, value in node.metadata.items() if key not in native.get("dropped", ())
            }
            fields = templates.build(native.get("fields", {}))
            node = node.model_copy(update={**fields, "metadata": kept | document.get("metadata", {})})
            node.set_content(document.get("content", node.get_content()))
        return NodeWithScore(node=node, score=document.get("score", given.score))


def _other_fields(node: BaseNode) -> Json:
    """Copies the fields that a document does not show, such as the metadata keys kept out of the prompt."""
    return {name: copy.copy(value) for name, value in vars(node).items() if name not in _NEUTRAL_FIELDS}


_POSTPROCESSOR = "llama_index.core.postprocessor.types:BaseNodePostprocessor"

SEAMS = Seams(
    beneath_callbacks(
        "llama_index.core.base.base_retriever:BaseRetriever", with_async("_retrieve"), _retrieve, _is_local
    ),
    beneath_callbacks(_POSTPROCESSOR, with_async("_postprocess_nodes"), _rerank, _is_local),
    (Needs(f"{_POSTPROCESSOR}._postprocess_nodes.{name}") for name in ("nodes", "query_bundle")),
    (Needs(f"llama_index.core.postprocessor:{name}") for name in _WITH_A_MODEL),
    needs_of("llama-index-retrievers-bm25", "llama_index.retrievers.bm25:BM25Retriever"),
    Hook("llama_index.core.callbacks:CallbackManager.on_event_start", _noting_reranking),
)
