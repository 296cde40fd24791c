"""Middleware that answers a tool call without calling its handler. Its code runs in replay, which is a gap."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from agenttape import adapter
from agenttape.adapter import Hook, Json, Needs, Seams
from agenttape.adapter.callbacks import report_callback
from agenttape.adapter.drivers import noticing_calls
from agenttape.adapter.seams import Function
from agenttape_langchain.versions import since

__tracebackhide__ = True


@dataclass
class _Answering:
    """One tool call on its way through a node's middleware."""

    answer: Any = None
    by_langchain: bool = False
    """Whether it reached the node's own handler, or a person answered it."""


_current: ContextVar[_Answering | None] = ContextVar("agenttape_langchain_answering", default=None)


def _has_middleware(node: Any) -> bool:
    return node._wrap_tool_call is not None or node._awrap_tool_call is not None


@contextlib.contextmanager
def _watched(tool_call: Json) -> Iterator[_Answering]:
    answering = _Answering()
    token = _current.set(answering)
    try:
        with noticing_calls() as calls:
            yield answering
    finally:
        _current.reset(token)
    is_refusal = getattr(answering.answer, "status", None) == "error"
    if not (answering.by_langchain or is_refusal or any(call.kind not in ("http", "rpc") for call in calls)):
        _report(tool_call["name"])


def _report(name: str) -> None:
    tape = adapter.current_tape()
    # If another call of the tool was an event, this one was refused or taken from a cache.
    if tape and not any(event.kind == "tool" and event.name == name for event in tape.events):
        report_callback(
            name,
            None,
            what=f"middleware answers the model's call of {name} without calling its handler, so that code runs "
            "in replay",
            fix="To have its work served, do it in a function with @agenttape.tool. If it only refuses the call, "
            'give its ToolMessage status="error".',
        )


def _running(run_one: Function) -> Function:
    def run(node: Any, call: Json, /, *args: Any, **kwargs: Any) -> Any:
        if not (_has_middleware(node) and adapter.may_intervene()):
            return run_one(node, call, *args, **kwargs)
        with _watched(call) as answering:
            answering.answer = run_one(node, call, *args, **kwargs)
        return answering.answer

    return run


def _arunning(arun_one: Function) -> Function:
    async def arun(node: Any, call: Json, /, *args: Any, **kwargs: Any) -> Any:
        if not (_has_middleware(node) and adapter.may_intervene()):
            return await arun_one(node, call, *args, **kwargs)
        with _watched(call) as answering:
            answering.answer = await arun_one(node, call, *args, **kwargs)
        return answering.answer

    return arun


def _handling(execute: Function) -> Function:
    def handle(*args: Any, **kwargs: Any) -> Any:
        if answering := _current.get():
            answering.by_langchain = True
        return execute(*args, **kwargs)

    return handle


def _reviewing(resolve: Function) -> Function:
    def review(*args: Any, **kwargs: Any) -> Any:
        resolved = resolve(*args, **kwargs)
        if (answering := _current.get()) and not isinstance(resolved, tuple):
            answering.by_langchain = True
        return resolved

    return review


_NODE = "langgraph.prebuilt.tool_node:ToolNode"
_REVIEW = "langchain.agents.middleware.human_in_the_loop:HumanInTheLoopMiddleware._resolve_per_call"
_WRAPS_TOOLS = since("langgraph-prebuilt", "1.0.2")

SEAMS = Seams(
    [
        Hook(f"{_NODE}.{name}", make, lazy=True, when=_WRAPS_TOOLS)
        for name, make in (
            ("_run_one", _running),
            ("_arun_one", _arunning),
            ("_execute_tool_sync", _handling),
            ("_execute_tool_async", _handling),
        )
    ],
    [
        Needs(f"{_NODE}._arun_one.{name}", lazy=True, when=_WRAPS_TOOLS)
        for name in ("_wrap_tool_call", "_awrap_tool_call")
    ],
    Hook(_REVIEW, _reviewing, lazy=True, when=since("langchain", "1.7.1")),
)
