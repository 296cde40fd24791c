"""LangChain's documents as a cassette's."""

from __future__ import annotations

from typing import Any

from langchain_core.documents import Document

from agenttape.adapter import Json
from agenttape_langchain.templates import native_of


def dump_document(document: Any) -> Json:
    if not isinstance(document, Document):
        return {"content": document, "native": {"langchain": {"bare": True}}}
    stored = {"id": document.id, "metadata": document.metadata}
    if type(document) is not Document:
        blank = document.model_copy(update={"page_content": "", "id": None, "metadata": {}})
        stored["native"] = {"langchain": {"like": blank}}
    return {"content": document.page_content, **{key: value for key, value in stored.items() if value}}


def load_document(stored: Json) -> Any:
    native = native_of(stored)
    if "bare" in native:
        return stored.get("content")
    id = stored.get("id")
    fields: Json = {"page_content": stored.get("content") or "", "metadata": stored.get("metadata") or {}}
    fields |= {} if id is None else {"id": str(id)}
    return native["like"].model_copy(update=fields) if "like" in native else Document(**fields)
