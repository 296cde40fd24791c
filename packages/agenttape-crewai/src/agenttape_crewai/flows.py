"""The state of the program's running flows, so that a served tool changes it as its body did."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from pydantic import BaseModel

from agenttape import adapter
from agenttape.adapter import Hook, Json
from agenttape.adapter.reach import reachable
from agenttape.adapter.seams import Function

__tracebackhide__ = True

_running: ContextVar[tuple[Any, ...]] = ContextVar("agenttape_crewai_flows", default=())
"""The flows in whose methods the caller runs, the innermost first."""


def states_for(tool: Any, function: Function, arguments: Json) -> Json:
    """The states that a tool's call may change, by the names that they have in a cassette.

    A flow often changes its own state while tools run. Those changes must not be recorded as the work of a tool that
    has no way to the state, or replay would make them twice.
    """
    flows, tape = _running.get(), adapter.current_tape()
    if not flows or tape is None:
        return {}
    roots = [
        ("function", function),
        ("tool", tool),
        ("private", getattr(tool, "__pydantic_private__", None)),
        ("arguments", arguments),
    ]
    return {
        "outer " * depth + "flow": flow.state
        for depth, flow in enumerate(flows)
        if tape.sealed or _leads_to(flow, roots)
    }


def _leads_to(flow: Any, roots: list[tuple[str, Any]]) -> bool:
    fields = flow.state if isinstance(flow.state, dict) else vars(flow.state)
    parts = [each for each in list(fields.values()) if isinstance(each, list | dict | set | BaseModel)]
    wanted = {id(each) for each in (flow, flow.state, *parts)}
    return any(reachable(roots, lambda each: id(each) in wanted))


def _executing(original: Function) -> Function:
    async def execute(flow: Any, /, *args: Any, **kwargs: Any) -> Any:
        flows = _running.get()
        # An agent's executor and the memory's pipelines are flows too.
        is_crewais = type(flow).__module__.startswith(("crewai.agents.", "crewai.memory."))
        if is_crewais or (flows and flows[0] is flow):
            return await original(flow, *args, **kwargs)
        token = _running.set((flow, *flows))
        try:
            return await original(flow, *args, **kwargs)
        finally:
            _running.reset(token)

    return execute


SEAMS = [Hook("crewai.flow.runtime:Flow._execute_method", _executing)]
