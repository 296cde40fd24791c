"""The hooks on stores. The core has the rule; this module says which of LlamaIndex's stores live in memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from llama_index.core import StorageContext
from llama_index.core.storage.storage_context import DEFAULT_PERSIST_DIR

from agenttape.adapter import Call, Hook, Needs, Seams, is_taping
from agenttape.adapter.store_calls import StoreCall, with_lists
from agenttape.adapter.store_clients import is_memory_client
from agenttape.adapter.stores import StoreUse, report_unserved, saving_together, use_store
from agenttape_llamaindex.hooks import (
    Function,
    HookedMethod,
    OnTape,
    beneath_callbacks,
    in_core,
    public_methods,
)
from agenttape_llamaindex.vector_calls import describe_vector_call
from agenttape_llamaindex.versions import needs_of

__tracebackhide__ = True

_IN_MEMORY = frozenset(
    {
        *("SimpleVectorStore", "FaissVectorStore", "FaissMapVectorStore"),
        *("SimpleKVStore", "MutableMappingKVStore", "SimpleChatStore"),
        *("SimpleGraphStore", "SimplePropertyGraphStore"),
    }
)
_CLIENTS = {
    "QdrantVectorStore": ("_client", "_aclient"),
    "ChromaVectorStore": ("_collection",),
    "SQLDatabase": ("engine",),
}
# The methods of these only hand on to a subclass's, or do nothing.
_ABSTRACT = (
    *(
        "llama_index.core.schema",
        "llama_index.core.vector_stores.types",
        "llama_index.core.graph_stores.types",
    ),
    *("llama_index.core.storage.chat_store.base", "llama_index.core.storage.chat_store.base_db"),
)


def in_memory(store: Any) -> bool:
    """Whether a store is known to keep its data in this process. A subclass of the user's may not."""
    name = type(store).__name__ if type(store).__module__.startswith("llama_index.") else None
    if name == "SQLAlchemyChatStore":
        engine = store._async_engine
        return is_memory_client(engine) if engine else bool(store._is_in_memory_uri(store.async_database_uri))
    if name in _CLIENTS:
        clients = [client for field in _CLIENTS[name] if (client := getattr(store, field, None)) is not None]
        return bool(clients) and all(map(is_memory_client, clients))
    return name in _IN_MEMORY


def _use(method: HookedMethod, store: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> StoreUse:
    plain = method.name.removeprefix("async_") if method.name.startswith("async_") else method.name[1:]
    verb = plain if method.awaited and method.name[0] == "a" and hasattr(store, plain) else method.name
    name = type(store).__name__ + ("" if verb == "query" else f".{verb}")
    return StoreUse(store, verb, in_memory(store), method.function, (store, *args), kwargs, name)


def _served(describe: Callable[[StoreUse], Call]) -> OnTape:
    def on_tape(method: HookedMethod, store: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        use = with_lists(_use(method, store, args, kwargs))
        return use_store(use, lambda: describe(use), method.driver)

    return on_tape


def _reported(method: HookedMethod, store: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """For the stores whose keys and values are full of node ids, so that no request would ever match again."""
    use = _use(method, store, args, kwargs)
    if use.in_memory:
        return use_store(use, lambda: StoreCall(use), method.driver)
    report_unserved(store)
    return use.run()


class _ChatStoreCall(StoreCall):
    """Compares a message by what it says. The rest is the provider's remarks, and the session's id."""

    def plain(self, value: Any) -> Any:
        if hasattr(value, "role") and hasattr(value, "blocks"):
            return {"role": value.role.value, "content": value.content}
        return super().plain(value)


def _is_abstract(owner: type, name: str) -> bool:
    return owner.__module__ in _ABSTRACT


def _saving_all_or_none(original: Function) -> Function:
    """The files in a storage folder refer to each other, so a replay replaces all of them or none."""

    def persist(context: StorageContext, /, *args: Any, **kwargs: Any) -> Any:
        if not is_taping():
            return original(context, *args, **kwargs)
        tables = [getattr(each, "_kvstore", each) for each in (context.docstore, context.index_store)]
        stores = [*tables, *context.vector_stores.values(), context.graph_store, context.property_graph_store]
        folder = args[0] if args else kwargs.get("persist_dir", DEFAULT_PERSIST_DIR)
        with saving_together(stores, folder):
            return original(context, *args, **kwargs)

    return persist


_STORAGE = "llama_index.core.storage"
_VECTOR_STORE = "llama_index.core.vector_stores.types:BasePydanticVectorStore"
_SQL_CHAT_STORE = f"{_STORAGE}.chat_store.sql:SQLAlchemyChatStore"

SEAMS = Seams(
    (Needs(f"{_VECTOR_STORE}.{name}") for name in ("query", "add", "get_nodes", "delete", "persist")),
    public_methods(_VECTOR_STORE, _served(describe_vector_call), _is_abstract),
    public_methods(f"{_STORAGE}.chat_store.base:BaseChatStore", _served(_ChatStoreCall), _is_abstract),
    public_methods(f"{_STORAGE}.chat_store.base_db:AsyncDBChatStore", _served(_ChatStoreCall), _is_abstract),
    (Needs(f"{_SQL_CHAT_STORE}.{name}") for name in ("_async_engine", "_is_in_memory_uri")),
    beneath_callbacks("llama_index.core:SQLDatabase", ("run_sql", "insert_into_table"), _served(StoreCall)),
    public_methods(f"{_STORAGE}.kvstore.types:BaseKVStore", _reported, _is_abstract),
    # The core's document and index stores keep everything in a key-value store.
    public_methods(f"{_STORAGE}.docstore.types:BaseDocumentStore", _reported, in_core),
    public_methods(f"{_STORAGE}.index_store.types:BaseIndexStore", _reported, in_core),
    public_methods("llama_index.core.graph_stores.types:GraphStore", _reported, _is_abstract),
    public_methods("llama_index.core.graph_stores.types:PropertyGraphStore", _reported, _is_abstract),
    Hook("llama_index.core:StorageContext.persist", _saving_all_or_none),
    Needs(f"{_STORAGE}.docstore.keyval_docstore:KVDocumentStore._kvstore"),
    Needs(f"{_STORAGE}.index_store.keyval_index_store:KVIndexStore._kvstore"),
    needs_of(
        "llama-index-vector-stores-qdrant",
        *(
            f"llama_index.vector_stores.qdrant.base:QdrantVectorStore.{name}"
            for name in ("_client", "_aclient")
        ),
    ),
    needs_of(
        "llama-index-vector-stores-chroma",
        "llama_index.vector_stores.chroma.base:ChromaVectorStore._collection",
    ),
)
