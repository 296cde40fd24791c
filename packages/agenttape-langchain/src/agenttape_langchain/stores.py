"""The seams of vector stores, record managers, key-value stores and chat histories.

The core has the rule. This module says which of LangChain's stores live in memory.
"""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.messages import BaseMessage

from agenttape import adapter
from agenttape.adapter import Call, Json, Patches, Seams, Subclasses, add_settings
from agenttape.adapter.adapter_errors import sticking
from agenttape.adapter.kinds import driver_for
from agenttape.adapter.store_calls import StoreCall, arguments_of, with_lists
from agenttape.adapter.store_clients import is_memory_client
from agenttape.adapter.stores import StoreUse, class_name, use_store
from agenttape_langchain import settings
from agenttape_langchain.documents import dump_document, load_document
from agenttape_langchain.shipped import shipped_name

__tracebackhide__ = True

_BASES = (
    "langchain_core.vectorstores:VectorStore",
    "langchain_core.indexing:RecordManager",
    "langchain_core.indexing:DocumentIndex",
    "langchain_core.stores:BaseStore",
    "langchain_core.chat_history:BaseChatMessageHistory",
)
_IN_MEMORY = frozenset(
    {
        *("InMemoryVectorStore", "InMemoryRecordManager", "InMemoryDocumentIndex"),
        *("InMemoryBaseStore", "InMemoryStore", "InMemoryByteStore"),
        *("DocArrayInMemorySearch", "SKLearnVectorStore"),
        "EncoderBackedStore",  # It only converts for another store, which has a hook of its own.
    }
)
_CLIENTS = {
    "QdrantVectorStore": "client",
    "Qdrant": "client",
    "Chroma": "_client",
    "SQLRecordManager": "engine",
    "SQLChatMessageHistory": "engine",
    "SQLStore": "engine",
}
_CHROMA_PLACES = ("persist_directory", "host", "client_settings", "chroma_cloud_api_key")
# The classes that a store derives from, but that do not make it a store.
_PLUMBING = ("builtins", "abc", "typing", "pydantic", "langchain_core.runnables", "langchain_core.load")
_NOT_DATA = re.compile(r"as_retriever|a?invoke|model_|get_lc_|is_lc_|lc_")
# These only open what exists, as a constructor does.
_OPENS = re.compile(r"a?(from_existing|load|deserialize|connect)")


def in_memory(store: Any) -> bool:
    """Whether a store is known to keep its data in this process. A subclass of the user's may not."""
    name = shipped_name(type(store))
    if name == "FAISS":
        return shipped_name(type(store.docstore)) == "InMemoryDocstore"
    if name in _CLIENTS:
        return is_memory_client(getattr(store, _CLIENTS[name], None))
    # A history whose messages are a plain list has nowhere else to keep them.
    return name in _IN_MEMORY or (hasattr(store, "add_user_message") and "messages" in vars(store))


def _makes_in_memory(use: StoreUse) -> bool:
    name, given = shipped_name(use.store), arguments_of(use)
    given |= given.get("client_options") or {}
    if name in _CLIENTS and given.get("client") is not None:
        return is_memory_client(given["client"])
    if name == "Chroma":
        return not any(given.get(key) for key in _CHROMA_PLACES)
    if name == "FAISS":
        return "docstore" not in given or shipped_name(type(given["docstore"])) == "InMemoryDocstore"
    return given.get("location") == ":memory:" if name in _CLIENTS else name in _IN_MEMORY


class _StoreCall(StoreCall):
    """Shows the documents that are written and found as a retriever's event does."""

    def __init__(self, use: StoreUse) -> None:
        super().__init__(use)
        # The store embeds for itself, so that call lies beneath this one and nothing else would compare it.
        held = {} if isinstance(use.store, type) else vars(use.store)
        models = {name.lstrip("_"): each for name, each in held.items() if isinstance(each, Embeddings)}
        if models:
            self.request["settings"] = self.request.get("settings", {}) | self.plain(models)

    def plain(self, value: Any) -> Any:
        if isinstance(value, Document):
            return super().plain(dump_document(value))
        if isinstance(value, Embeddings):
            name = settings.name_of(value, {})
            model = Call("embedding", name, {})
            add_settings(model, value)
            fields = model.request.get("settings", {})
            return {"name": name} | {k: v for k, v in fields.items() if k not in model.default_settings}
        if isinstance(value, BaseMessage):
            # Its id is drawn anew in every run, and the rest is the provider's remarks.
            shown = {
                "role": value.type,
                "content": value.content,
                "tool_calls": getattr(value, "tool_calls", []),
            }
            return super().plain({key: item for key, item in shown.items() if item})
        return super().plain(value)

    def dump(self, result: Any) -> Json:
        if type(result) is list and result:
            if all(isinstance(each, Document) for each in result):
                return {"documents": [dump_document(each) for each in result]}
            if all(map(_is_scored, result)):
                return {
                    "documents": [{**dump_document(each), "score": float(score)} for each, score in result]
                }
        return super().dump(result)

    def load(self, response: Json) -> Any:
        if "documents" not in response:
            return super().load(response)
        return [
            (load_document(each), each["score"]) if "score" in each else load_document(each)
            for each in response["documents"]
        ]


def _is_scored(found: Any) -> bool:
    return (
        type(found) is tuple
        and len(found) == 2
        and isinstance(found[0], Document)
        and hasattr(found[1], "__float__")
    )


def _hooked(patches: Patches, base: type, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    driver = driver_for(function, managers=False)
    if name in ("yield_keys", "ayield_keys"):  # A decorator can hide that they are generators.
        driver = adapter.iterate if name == "yield_keys" else adapter.aiterate

    def plain(store: Any, /, *args: Any, **kwargs: Any) -> Any:
        cls = store if isinstance(store, type) else type(store)
        if not (adapter.is_taping() and base in cls.__mro__):
            return function(store, *args, **kwargs)
        is_twin = driver in (adapter.acall, adapter.aiterate) and name[0] == "a" and hasattr(cls, name[1:])
        method = name[1:] if is_twin else name
        use = StoreUse(
            store, method, False, function, (store, *args), kwargs, f"{class_name(store)}.{method}"
        )
        if _makes_in_memory(use) if store is cls else in_memory(store):
            use = use._replace(in_memory=True)
        else:
            use = with_lists(use)
        return use_store(use, lambda: _StoreCall(use), driver)

    async def awaited(store: Any, /, *args: Any, **kwargs: Any) -> Any:
        return await plain(store, *args, **kwargs)

    return functools.wraps(function)(
        sticking(awaited if driver is adapter.acall else plain, _hooked, patches)
    )


def _hook_class(patches: Patches, base: type, owner: type) -> None:
    """Hooks every public method that the class defines."""
    if owner.__module__.startswith(_PLUMBING) or owner.__module__ == "langchain_core.retrievers":
        return
    for name, found in list(vars(owner).items()):
        if name.startswith("_") or _NOT_DATA.match(name) or getattr(found, "__isabstractmethod__", False):
            continue
        if isinstance(found, classmethod):
            if not _OPENS.match(name):
                patches.set(owner, name, classmethod(_hooked(patches, base, name, found.__func__)))
        elif inspect.isfunction(found):
            patches.set(owner, name, _hooked(patches, base, name, found))
        elif name == "messages" and isinstance(found, property) and found.fget:
            setter = found.fset and _hooked(patches, base, "set_messages", found.fset)
            patches.set(owner, name, property(_hooked(patches, base, name, found.fget), setter, found.fdel))


SEAMS = Seams(Subclasses(base, _hook_class) for base in _BASES)
