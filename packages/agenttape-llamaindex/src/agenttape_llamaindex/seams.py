"""The adapter's entry point."""

from agenttape.adapter import Seams
from agenttape_llamaindex import (
    context,
    embeddings,
    files,
    handler,
    hooks,
    models,
    openai_calls,
    requests,
    retrieval,
    routers,
    stores,
    tools,
)

_MODULES = (
    hooks,
    models,
    openai_calls,
    requests,
    routers,
    tools,
    context,
    embeddings,
    retrieval,
    stores,
    files,
    handler,
)

install = Seams(module.SEAMS for module in _MODULES)
