"""Which tools are rerun: those that the user marked, and the frameworks' own that stay inside the process.

A framework's tool is known by the code of its function. Its name says nothing, and nor does `__module__`,
which `functools.wraps` copies to anyone's wrapper.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, Tool

from agenttape.adapter import Json
from agenttape_langchain import deep_backends

_TOOL_SEARCH = "langchain.agents.middleware.tool_search"
_ANTHROPIC = "langchain_anthropic.middleware"


def functions_of(tool: BaseTool) -> list[Any]:
    """The sync and async functions that are a tool's body."""
    if isinstance(tool, StructuredTool | Tool):
        return [each for each in (tool.func, tool.coroutine) if each is not None]
    return [getattr(type(tool), name) for name in ("_run", "_arun")]


def _is_from(module: str, value: Any) -> bool:
    """A user's subclass may do anything, so it is not."""
    return type(value).__module__.startswith(module)


def _always(variables: Json) -> bool:
    return True


def _keeps_files_in_state(variables: Json) -> bool:
    owner = variables.get("self")
    return _is_from(_ANTHROPIC, owner) and type(owner).__name__.startswith("State")


def _searches_in_memory(variables: Json) -> bool:
    owner: Any = variables.get("self")
    return _is_from(_TOOL_SEARCH, owner) and _is_from(_TOOL_SEARCH, owner.retriever)


def _has_a_memory_backend(variables: Json) -> bool:
    owner = variables.get("self")
    return _is_from("deepagents.", owner) and deep_backends.is_in_memory(getattr(owner, "backend", None))


_SAFE: dict[str, Callable[[Json], bool]] = {
    "langchain_core.tools.retriever": _always,
    "langchain.agents.middleware.todo": _always,
    _TOOL_SEARCH: _searches_in_memory,
    f"{_ANTHROPIC}.anthropic_tools": _keeps_files_in_state,
    f"{_ANTHROPIC}.file_search": _keeps_files_in_state,
    "deepagents.middleware.subagents": _always,
    "deepagents.middleware.summarization": lambda variables: all(
        _is_from("deepagents.", each) for each in variables.values()
    ),
    "deepagents.middleware.filesystem": _has_a_memory_backend,
}
"""For each module that defines such tools, a test of the variables that a tool's function closes over."""


def _is_safe(function: Any) -> bool:
    if type(function) is functools.partial:
        function = function.func
    if type(function) is not FunctionType or not (
        test := _SAFE.get(function.__globals__.get("__name__", ""))
    ):
        return False
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    try:
        return test({name: cell.cell_contents for name, cell in cells})
    except ValueError:  # One of the variables has no value.
        return False


def by_default(tool: BaseTool) -> bool:
    if type(tool) not in (StructuredTool, Tool):
        return False
    functions = functions_of(tool)
    return bool(functions) and all(map(_is_safe, functions))
