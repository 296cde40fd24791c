"""The adapter's entry point."""

from __future__ import annotations

from agenttape.adapter import Patches
from agenttape_llamaindex import (
    context,
    embeddings,
    files,
    handler,
    models,
    retrieval,
    routers,
    stores,
    tools,
)


def install(patches: Patches) -> None:
    for part in (models, routers, tools, context, embeddings, retrieval, stores, files, handler):
        part.install(patches)
