"""The tools whose calls LangChain answers by itself or through a hook, so that a missing event is no gap.

The answer comes from the agent that is running, and not from the cassette, so it holds for any cassette.
"""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from langchain_core.tools import BaseTool

from agenttape.adapter import Hook, Relay, Seams
from agenttape.adapter.seams import Function
from agenttape_langchain import graph_tasks
from agenttape_langchain.generated_names import is_generated
from agenttape_langchain.targets import CHAT_MODEL
from agenttape_langchain.versions import since

_executor_tools: ContextVar[frozenset[str]] = ContextVar("agenttape_langchain_tools", default=frozenset())


class SafeTools:
    """The safe tools of the agent in which it is made."""

    def __init__(self) -> None:
        self._task = graph_tasks.current()
        self._of_executor = _executor_tools.get()

    def __contains__(self, name: object) -> bool:
        if name in self._of_executor:
            return True
        task = self._task
        if task is None:
            return False
        if is_generated(name) and any(is_generated(each) for each in task.bound_tools):
            return True
        return name in task.bound_tools or any(name in _tools_of(each.bound) for each in task.nodes.values())


def _tools_of(node: Any) -> Any:
    """The tools of a `ToolNode`, which may have fallbacks or a config around it, or of a `ValidationNode`."""
    cls = type(node)
    if cls.__name__ == "RunnableWithFallbacks":
        return _tools_of(node.runnable)
    if cls.__name__ in ("RunnableBinding", "RunnableRetry"):
        return _tools_of(node.bound)
    if any(base.__module__.startswith("langgraph.prebuilt.") for base in cls.__mro__):
        return getattr(node, "tools_by_name", None) or getattr(node, "schemas_by_name", ())
    return ()


def _noting_tools(bind_tools: Function) -> Function:
    """`create_agent` binds tools for each call: the structured output's, and those that middleware adds."""

    def noted(model: Any, /, *args: Any, **kwargs: Any) -> Any:
        tools = args[0] if args else kwargs.get("tools")
        if (task := graph_tasks.current()) and isinstance(tools, list) and _is_in_create_agent():
            task.bound_tools.update(tool.name for tool in tools if isinstance(tool, BaseTool))
        return bind_tools(model, *args, **kwargs)

    return noted


def _is_in_create_agent() -> bool:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") != "langchain.agents.factory":
        frame = frame.f_back
    return frame is not None


@contextlib.contextmanager
def _in_executor(executor: Any) -> Iterator[None]:
    token = _executor_tools.set(frozenset(tool.name for tool in executor.tools))
    try:
        yield
    finally:
        _executor_tools.reset(token)


def _stepping(step: Function) -> Function:
    def stepped(executor: Any, /, *args: Any, **kwargs: Any) -> Any:
        return Relay(lambda: _in_executor(executor)).over(step(executor, *args, **kwargs))

    return stepped


def _astepping(step: Function) -> Function:
    def stepped(executor: Any, /, *args: Any, **kwargs: Any) -> Any:
        return Relay(lambda: _in_executor(executor)).aover(lambda: step(executor, *args, **kwargs))

    return stepped


SEAMS = Seams(
    Hook(f"{CHAT_MODEL}.bind_tools", _noting_tools, instances=True),
    [
        Hook(f"{package}.agents.agent:AgentExecutor.{name}", make, lazy=True, when=when)
        for package, when in (
            ("langchain_classic", since("langchain-classic", "1")),
            ("langchain", since("langchain", "0.3", before="1")),
        )
        for name, make in (("_iter_next_step", _stepping), ("_aiter_next_step", _astepping))
    ],
)
