"""Which of LangChain's retrievers only wrap others, and so run in replay over served calls."""

from __future__ import annotations

from typing import Any

from agenttape.adapter import Call
from agenttape.adapter.stores import lacks_writes
from agenttape_langchain.shipped import shipped_name
from agenttape_langchain.stores import in_memory

_OVER_RETRIEVERS = frozenset({"MultiQueryRetriever", "RePhraseQueryRetriever", "MergerRetriever"})
_OVER_STORES = frozenset({"SelfQueryRetriever", "MultiVectorRetriever", "ParentDocumentRetriever"})
_OVER_MODELS = frozenset(
    {
        *("LLMChainExtractor", "LLMChainFilter", "LLMListwiseRerank", "EmbeddingsFilter"),
        *("EmbeddingsRedundantFilter", "LongContextReorder"),
    }
)


def set_rerun(call: Call, retriever: Any) -> None:
    """Says in a retriever's call whether its body runs in replay."""
    call.rerun_by_default = _only_wraps_others(retriever)
    if shipped_name(type(retriever)) == "VectorStoreRetriever":
        # It does nothing but search its store, so that search is a part of this event.
        vars(call)["store"] = retriever.vectorstore
        call.may_rerun = in_memory(retriever.vectorstore)


def _only_wraps_others(retriever: Any) -> bool:
    """Whether LangChain ships this retriever, and all that it reaches is served or lives in memory."""
    name = shipped_name(type(retriever))
    if name == "VectorStoreRetriever":
        return in_memory(retriever.vectorstore) and not lacks_writes(retriever.vectorstore)
    if name == "ContextualCompressionRetriever":
        return _only_asks_models(retriever.base_compressor)
    if name in _OVER_STORES:
        return not lacks_writes(retriever.vectorstore)
    return name in _OVER_RETRIEVERS


def _only_asks_models(compressor: Any) -> bool:
    name = shipped_name(type(compressor))
    if name == "DocumentCompressorPipeline":
        return all(map(_only_asks_models, compressor.transformers))
    return name in _OVER_MODELS
