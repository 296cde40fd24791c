"""Which of LlamaIndex's tools only wrap a query engine or a retriever, and so run in replay over served calls."""

from __future__ import annotations

from collections.abc import Iterator
from types import FunctionType, MethodType

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.tools import BaseTool

from agenttape.adapter import is_router
from agenttape.adapter.routers import fields_of
from agenttape_llamaindex.retrieval import is_served
from agenttape_llamaindex.stores import in_memory

_WRAPPING_TOOLS = frozenset({"QueryEngineTool", "RetrieverTool", "QueryPlanTool", "EvalQueryEngineTool"})
# Each of these has hooks of its own, holds only data, or is a part of every run of the program.
_SAFE = frozenset(
    {
        *("BaseLLM", "MultiModalLLM", "BaseEmbedding", "BaseSparseEmbedding", "BasePydanticVectorStore"),
        *("BaseNode", "IndexStruct", "BasePromptTemplate", "CallbackManager", "PromptHelper"),
        *("TransformComponent", "ToolMetadata"),
    }
)
_SAFE_IN_MEMORY = frozenset({"BaseKVStore", "GraphStore", "PropertyGraphStore", "SQLDatabase"})
_REACHES_OUT = frozenset({"CogniswitchQueryEngine"})


def only_wraps_others(tool: BaseTool) -> bool:
    """Whether the tool, and all that it would run in replay, is the core's own and stays in the process."""
    if not (_in_core(type(tool)) and type(tool).__name__ in _WRAPPING_TOOLS):
        return False
    return is_router(tool, lambda: _holds_only_safe_parts(tool, {id(tool)}))


def _in_core(definition: object) -> bool:
    return str(getattr(definition, "__module__", "")).startswith("llama_index.core.")


def _holds_only_safe_parts(component: object, seen: set[int]) -> bool:
    for part in _parts(list(fields_of(component).values())):
        if id(part) not in seen:
            seen.add(id(part))
            if not _is_safe(part, seen):
                return False
    return True


def _parts(value: object) -> Iterator[object]:
    if isinstance(value, dict | list | tuple | set):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item)
    else:
        yield value


def _is_safe(part: object, seen: set[int]) -> bool:
    if isinstance(part, FunctionType | MethodType):
        return _in_core(part)
    classes = type(part).__mro__
    kinds = {cls.__name__ for cls in classes if _in_core(cls)}
    if not kinds or kinds & _SAFE:
        return True
    if kinds & _SAFE_IN_MEMORY:
        return in_memory(part)
    if BaseTool in classes and not kinds & _WRAPPING_TOOLS:
        return True  # It is served.
    if (BaseRetriever in classes or BaseNodePostprocessor in classes) and is_served(part):  # type: ignore[arg-type]
        return True
    return _in_core(type(part)) and not kinds & _REACHES_OUT and _holds_only_safe_parts(part, seen)
