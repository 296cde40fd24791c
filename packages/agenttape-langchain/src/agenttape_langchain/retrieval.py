"""The seams of retrievers and embeddings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever

from agenttape import adapter
from agenttape.adapter import (
    Call,
    InvalidCall,
    Json,
    Seam,
    Seams,
    add_settings,
    credentials_of,
    headers_of,
    unkeepable_in_format_1,
)
from agenttape_langchain import run_labels, settings
from agenttape_langchain.client_errors import ClientCall
from agenttape_langchain.documents import dump_document, load_document
from agenttape_langchain.targets import EMBEDDINGS, RETRIEVER, async_name
from agenttape_langchain.wrappers import set_rerun

__tracebackhide__ = True

_SEARCH_SETTINGS = ("search_type", "k", "top_k", "top_k_results", "top_n", "filter", "filters")
_SIGNATURE_NOTES = ("new_arg_supported", "expects_other_args")  # LangChain sets these from the class.
_EMBEDDING_SETTINGS = ("dimensions", "output_dimensionality", "task_type", "encode_kwargs")


class RetrievalCall(Call):
    """Stands for one query to a retriever. It takes the arguments of the retriever's method."""

    def __init__(self, retriever: BaseRetriever, /, *args: Any, **kwargs: Any) -> None:
        options = {key: value for key, value in kwargs.items() if key not in ("run_manager", "config")}
        query = args[0] if args else options.pop("query" if "query" in options else "input", None)
        fields = vars(retriever)
        params = _kept(
            {key: fields.get(key) for key in _SEARCH_SETTINGS} | (fields.get("search_kwargs") or {}) | options
        )
        super().__init__(
            "retrieval", retriever.get_name(), {"query": query, **({"params": params} if params else {})}
        )
        self._labels = run_labels.of_latest("retrieval")
        set_rerun(self, retriever)
        if not self.rerun_by_default:  # Otherwise its fields show in the calls that it makes.
            add_settings(self, retriever, options, skip=_SIGNATURE_NOTES)

    def dump(self, result: Any) -> Json:
        return run_labels.labelled({"documents": [dump_document(each) for each in result]}, self._labels)

    def load(self, response: Json) -> list[Any]:
        return [load_document(stored) for stored in response.get("documents", ())]


class EmbeddingCall(ClientCall):
    """Stands for one call of `embed_documents`, whose arguments it takes."""

    def __init__(self, model: Embeddings, /, *args: Any, **kwargs: Any) -> None:
        options = {key: value for key, value in kwargs.items() if key != "chunk_size"}
        given = args[0] if args else options.pop("texts" if "texts" in options else "text", None)
        fields = getattr(model, "__dict__", {})
        params = _kept(
            {key: fields.get(key) for key in _EMBEDDING_SETTINGS} | settings.wrapped(model) | options
        )
        params.pop("extra_headers", None)
        self.model, self.provider = model, settings.provider_of(model)
        self.credentials = credentials_of(model, kwargs)
        request = {**self._texts(given), **({"params": params} if params else {})}
        super().__init__("embedding", settings.name_of(model, options), request)
        add_settings(self, model, options, skip={"chunk_size"})  # It is the size of a batch.
        self.headers = headers_of(model, kwargs)

    def _texts(self, given: Any) -> Json:
        try:
            return {"texts": [str.__str__(text) if isinstance(text, str) else text for text in given]}
        except TypeError as error:
            raise InvalidCall from error

    def dump(self, result: Any) -> Json:
        return {"vectors": [[float(number) for number in vector] for vector in result]}

    def load(self, response: Json) -> Any:
        return [list(vector) for vector in response["vectors"]]


class QueryCall(EmbeddingCall):
    """Stands for one call of `embed_query`, which has one text and one vector."""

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
        key: getattr(value, "__name__", type(value).__name__) if unkeepable_in_format_1(value) else value
        for key, value in params.items()
        if value is not None and not (isinstance(value, dict) and not value)
    }


def _retrieval(retriever: BaseRetriever, /, *args: Any, **kwargs: Any) -> Call | None:
    return (
        None if isinstance(retriever, run_labels.Reenactment) else RetrievalCall(retriever, *args, **kwargs)
    )


def _with_twin(owner: str, name: str, describe: Callable[..., Call | None]) -> list[Seam]:
    """Declares a method and its async twin. The drivers are named, since a decorator can hide a method's kind."""
    return [
        Seam(f"{owner}.{name}", describe, instances=True, driver=adapter.call),
        Seam(f"{owner}.{async_name(name)}", describe, instances=True, driver=adapter.acall),
    ]


SEAMS = Seams(
    _with_twin(RETRIEVER, "_get_relevant_documents", _retrieval),
    _with_twin(EMBEDDINGS, "embed_documents", EmbeddingCall),
    _with_twin(EMBEDDINGS, "embed_query", QueryCall),
)
