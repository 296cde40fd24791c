"""The seams of retrievers and embeddings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from langchain_core.documents import Document

from agenttape import adapter
from agenttape.adapter import Call, Json, unkeepable
from agenttape_langchain import settings
from agenttape_langchain.lookups import Catch, Function, method
from agenttape_langchain.replies import native_of

__tracebackhide__ = True

Describe = Callable[[Any, tuple[Any, ...], Json], Call]

_SEARCH_SETTINGS = ("search_type", "k", "top_k", "top_k_results", "top_n", "filter", "filters")
_EMBEDDING_SETTINGS = ("dimensions", "output_dimensionality", "task_type", "encode_kwargs")


class RetrievalCall(Call):
    def __init__(self, retriever: Any, args: tuple[Any, ...], kwargs: Json) -> None:
        options = {key: value for key, value in kwargs.items() if key not in ("run_manager", "config")}
        query = args[0] if args else options.pop("query" if "query" in options else "input", None)
        fields = vars(retriever)
        params = _kept(
            {key: fields.get(key) for key in _SEARCH_SETTINGS} | (fields.get("search_kwargs") or {}) | options
        )
        super().__init__(
            "retrieval", retriever.get_name(), {"query": query, **({"params": params} if params else {})}
        )

    def dump(self, result: Any) -> Json:
        return {"documents": [_stored(document) for document in result]}

    def load(self, response: Json) -> list[Any]:
        return [_document(stored) for stored in response.get("documents", ())]


def _stored(document: Any) -> Json:
    if not isinstance(document, Document):
        return {"content": document, "native": {"langchain": {"bare": True}}}
    stored = {"id": document.id, "metadata": document.metadata}
    if type(document) is not Document:
        blank = document.model_copy(update={"page_content": "", "id": None, "metadata": {}})
        stored["native"] = {"langchain": {"like": blank}}
    return {"content": document.page_content, **{key: value for key, value in stored.items() if value}}


def _document(stored: Json) -> Any:
    native = native_of(stored)
    if "bare" in native:
        return stored.get("content")
    id = stored.get("id")
    fields: Json = {"page_content": stored.get("content") or "", "metadata": stored.get("metadata") or {}}
    fields |= {} if id is None else {"id": str(id)}
    return native["like"].model_copy(update=fields) if "like" in native else Document(**fields)


class EmbeddingCall(Call):
    def __init__(self, model: Any, args: tuple[Any, ...], kwargs: Json) -> None:
        options = {key: value for key, value in kwargs.items() if key != "chunk_size"}
        given = args[0] if args else options.pop("texts" if "texts" in options else "text", None)
        fields = getattr(model, "__dict__", {})
        params = _kept(
            {key: fields.get(key) for key in _EMBEDDING_SETTINGS} | settings.wrapped(model) | options
        )
        params.pop("extra_headers", None)
        self.provider = settings.provider_of(model)
        self.credentials = settings.credentials(model, kwargs)
        request = {**self._texts(given), **({"params": params} if params else {})}
        super().__init__("embedding", settings.name_of(model, options), request)

    def _texts(self, given: Any) -> Json:
        return {"texts": [str.__str__(text) if isinstance(text, str) else text for text in given]}

    def dump(self, result: Any) -> Json:
        return {"vectors": [[float(number) for number in vector] for vector in result]}

    def load(self, response: Json) -> Any:
        return [list(vector) for vector in response["vectors"]]


class QueryCall(EmbeddingCall):
    def _texts(self, given: Any) -> Json:
        # Many models embed a query differently from a document with the same text. OpenAI's do not.
        return super()._texts([given]) | (
            {} if self.provider == "openai" else {"native": {"langchain": "query"}}
        )

    def dump(self, result: Any) -> Json:
        return super().dump([result])

    def load(self, response: Json) -> Any:
        return super().load(response)[0]


def _kept(params: Json) -> Json:
    """A filter may be a function, of which only the name can be kept."""
    return {
        key: getattr(value, "__name__", type(value).__name__) if unkeepable(value) else value
        for key, value in params.items()
        if value is not None and not (isinstance(value, dict) and not value)
    }


def calling(describe: Describe) -> Catch:
    def make(function: Function) -> Function:
        def call(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
            return adapter.call(
                lambda: describe(owner, args, kwargs), lambda: function(owner, *args, **kwargs)
            )

        return call

    return method(make)


def awaiting(describe: Describe) -> Catch:
    def make(function: Function) -> Function:
        async def call(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
            return await adapter.acall(
                lambda: describe(owner, args, kwargs), lambda: function(owner, *args, **kwargs)
            )

        return call

    return method(make)


RETRIEVER = {
    "_get_relevant_documents": calling(RetrievalCall),
    "_aget_relevant_documents": awaiting(RetrievalCall),
}
EMBEDDINGS = {
    "embed_documents": calling(EmbeddingCall),
    "aembed_documents": awaiting(EmbeddingCall),
    "embed_query": calling(QueryCall),
    "aembed_query": awaiting(QueryCall),
}
