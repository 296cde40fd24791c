"""The adapter's entry point."""

from __future__ import annotations

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel, BaseLLM, chat_models
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool

from agenttape.adapter import Patches
from agenttape_langchain import entries, lookups, models, overrides, recent, retrieval, tools

_MODEL_SEAMS = ("_generate", "_agenerate", "_stream", "_astream")
_HOOKS = [
    (base, required, lookups.hook(catches, entries.NAMES))
    for base, required, catches in (
        (BaseChatModel, _MODEL_SEAMS, models.CHAT | overrides.of_models(chat=True)),
        (BaseLLM, _MODEL_SEAMS, models.TEXT | overrides.of_models(chat=False)),
        (BaseTool, tuple(tools.TOOL), tools.TOOL | overrides.TOOL),
        (BaseRetriever, tuple(retrieval.RETRIEVER), retrieval.RETRIEVER | overrides.RETRIEVER),
        (Embeddings, tuple(retrieval.EMBEDDINGS), retrieval.EMBEDDINGS),
    )
]


def install(patches: Patches) -> None:
    for base, required, hook in _HOOKS:
        for name in required:
            patches.require(base, name)
        patches.set(base, "__getattribute__", hook)
    patches.on_undo(recent.forget)
    patches.wrap(BaseTool, "run", tools.noting)
    patches.wrap(BaseTool, "arun", tools.anoting)
    if hasattr(chat_models, "_provider_message_id"):
        patches.wrap(chat_models, "_provider_message_id", models.keeping_run_ids)
