"""What CrewAI keeps on disk: memory, knowledge, the state of flows, artifacts, checkpoints, logs and output files."""

from __future__ import annotations

import copy
import functools
import inspect
import os
import shutil
import tempfile
import threading
import weakref
from types import FrameType
from typing import Any

from crewai.events.event_bus import crewai_event_bus
from crewai.events.types.memory_events import MemoryQueryCompletedEvent, MemoryQueryStartedEvent
from crewai.memory.types import MemoryMatch, MemoryRecord
from pydantic import BaseModel

from agenttape import adapter
from agenttape.adapter import Attribute, Hook, Json, Needs, Tape
from agenttape.adapter.callbacks import report_callback
from agenttape.adapter.store_calls import StoreCall, without_drawn_id
from agenttape.adapter.stores import StoreUse, class_name, report_unserved, use_store
from agenttape_crewai.effects import note_model

__tracebackhide__ = True

_MEMORY_METHODS = (
    *("_encode_batch", "recall", "forget", "update", "reset", "reset_all"),
    *("list_scopes", "list_records", "list_categories", "info", "tree"),
)
_KNOWLEDGE_METHODS = ("search", "asearch", "save", "asave", "reset", "areset")
_FLOW_METHODS = (
    *("save_state", "load_state"),
    *("save_pending_feedback", "load_pending_feedback", "clear_pending_feedback"),
)
_BACKEND_METHODS = ("save", "search", "update", "delete", "reset")
_CLIENT_METHODS = ("create_collection", "add_documents", "search", "delete_collection", "reset")
# A backend or a client is reached in replay only if the program goes past `Memory` and `Knowledge`.
_UNSERVED = {
    "crewai.state.provider.core:BaseProvider": ("checkpoint", "acheckpoint", "prune"),
    "crewai.memory.storage.lancedb_storage:LanceDBStorage": _BACKEND_METHODS,
    "crewai.memory.storage.qdrant_edge_storage:QdrantEdgeStorage": _BACKEND_METHODS,
    "crewai.rag.core.base_client:BaseClient": (*_CLIENT_METHODS, *(f"a{name}" for name in _CLIENT_METHODS)),
}
_NAMES = {"_encode_batch": "remember", "asearch": "search", "asave": "save", "areset": "reset"}

_task_logs: weakref.WeakKeyDictionary[Tape, str] = weakref.WeakKeyDictionary()
_lock = threading.RLock()


class _MemoryCall(StoreCall):
    """Describes a call of a `Memory`. It is served whole, since its ranking depends on the time of day."""

    def __init__(self, use: StoreUse) -> None:
        super().__init__(use)
        self.own_prompts = use.function.__module__.startswith("crewai.")
        memory = use.store
        settings = memory.model_dump(exclude={"llm", "storage", "embedder"}, exclude_defaults=True)
        self.request["settings"] = {"llm": getattr(memory.llm, "model", memory.llm), **settings}
        if memory._llm_instance is not None:
            note_model(memory._llm_instance)

    def dump(self, result: Any) -> Json:
        return super().dump(_without_vectors(result))

    def load(self, response: Json) -> Any:
        result = super().load(response)
        if self.name.endswith(".recall"):  # The other methods' events are sent from outside the call.
            asked = {"query": self.given["query"], "limit": self.given.get("limit", 10)}
            asked |= {"score_threshold": None, "source_type": "unified_memory"}
            crewai_event_bus.emit(self.store, MemoryQueryStartedEvent(**asked))
            crewai_event_bus.emit(
                self.store, MemoryQueryCompletedEvent(results=result, query_time_ms=0, **asked)
            )
        return result


def _without_vectors(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_vectors(each) for each in value]
    if isinstance(value, MemoryMatch):
        return value.model_copy(update={"record": _without_vectors(value.record)})
    return value.model_copy(update={"embedding": None}) if isinstance(value, MemoryRecord) else value


class _CallWithIds(StoreCall):
    """Describes a call on saved flows or artifacts. CrewAI draws their ids anew in every run, so none is compared."""

    def plain(self, value: Any) -> Any:
        if isinstance(value, BaseModel):
            return self.plain(dict(value))
        if type(value).__name__ == "PendingFeedbackContext":
            return self.plain({"message": value.message, "method_output": value.method_output})
        return super().plain(without_drawn_id(value))


def _served(describe: type[StoreCall], name: str, original: Any) -> Any:
    method = _NAMES.get(name, name)
    is_async = inspect.iscoroutinefunction(original)

    def plain(store: Any, /, *args: Any, **kwargs: Any) -> Any:
        # To the rule for stores, `save` writes a whole store to a file. Here it adds documents.
        kind = (
            "add" if method == "save" else "search" if method in ("recall", "load_state", "load") else method
        )
        use = StoreUse(store, kind, False, original, (store, *args), kwargs, f"{class_name(store)}.{method}")
        return use_store(use, lambda: describe(use), adapter.acall if is_async else adapter.call)

    async def awaited(store: Any, /, *args: Any, **kwargs: Any) -> Any:
        return await plain(store, *args, **kwargs)

    return awaited if is_async else plain


def _store(target: str, methods: tuple[str, ...], describe: type[StoreCall]) -> list[Hook]:
    return [
        Hook(f"{target}.{name}", functools.partial(_served, describe, name), subclasses=True, lazy=True)
        for name in methods
    ]


def _unserved(store: Any, method: Any, reader: FrameType) -> Any:
    report_unserved(store)
    return method


def _writing(name: str, original: Any) -> Any:
    """The program may go on to read the file, so a replay writes it too."""

    def write(*args: Any, **kwargs: Any) -> Any:
        report_callback(
            name,
            original,
            what=f"CrewAI writes the {name} in replay too, with the answers that were served",
            fix="If the real file matters, give this test a temporary one.",
        )
        return original(*args, **kwargs)

    return write


def _task_log(storage: Any, path: str, reader: FrameType) -> str:
    """Every kickoff replaces the log that `crewai replay` reads. A replay keeps one of its own."""
    tape = adapter.current_tape()
    if tape is None or not tape.options.offline:
        return path
    with _lock:
        if tape not in _task_logs:
            folder = _task_logs[tape] = tempfile.mkdtemp(prefix="agenttape-")
            weakref.finalize(tape, shutil.rmtree, folder, ignore_errors=True)
            scratch = copy.copy(storage)
            scratch._lock_name = folder  # Another thread may hold the log's lock, and be waiting for ours.
            scratch._initialize_db()
        return os.path.join(_task_logs[tape], "task_outputs.db")


_MEMORY = "crewai.memory.unified_memory:Memory"
_TASK_LOG = "crewai.memory.storage.kickoff_task_outputs_storage:KickoffTaskOutputsSQLiteStorage"

SEAMS = [
    _store(_MEMORY, _MEMORY_METHODS, _MemoryCall),
    Needs(f"{_MEMORY}._llm_instance", lazy=True),
    _store(
        "crewai.knowledge.storage.base_knowledge_storage:BaseKnowledgeStorage", _KNOWLEDGE_METHODS, StoreCall
    ),
    _store("crewai.flow.persistence.base:FlowPersistence", _FLOW_METHODS, _CallWithIds),
    _store("crewai.artifacts:ArtifactStore", ("save", "load"), _CallWithIds),
    *(
        Attribute(f"{store}.{name}", _unserved, lazy=True)
        for store, names in _UNSERVED.items()
        for name in names
    ),
    Hook("crewai.task:Task._save_file", functools.partial(_writing, "output_file")),
    Hook("crewai.utilities.file_handler:FileHandler.log", functools.partial(_writing, "output_log_file")),
    Hook("crewai.utilities.file_handler:PickleHandler.save", functools.partial(_writing, "training_file")),
    Attribute(f"{_TASK_LOG}.db_path", _task_log),
    Needs(f"{_TASK_LOG}._initialize_db"),
    Needs(f"{_TASK_LOG}._lock_name"),
]
