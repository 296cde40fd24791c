"""The events of the nodes that a tool runs, as a `Workflow` tool does. A served tool sends them again."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from google.adk.events.event import Event

from agenttape.adapter import BadValue, Call, Effect, Hook, Json, Needs
from agenttape_google_adk.effects import THIS_CALL, ContextCall, context_of

__tracebackhide__ = True

_DRAWN = {"id", "timestamp", "invocation_id"}
_PATHS = ("branch", "node_info", "isolation_scope")
"""The fields that say where a node ran, and so hold the id of the tool's call."""

_running: ContextVar[tuple[ContextCall, ...]] = ContextVar("agenttape_adk_running_tools", default=())


@contextlib.contextmanager
def recording(call: ContextCall | None) -> Iterator[None]:
    """Goes around a tool's body."""
    token = _running.set((*_running.get(), call) if call else _running.get())
    try:
        yield
    finally:
        _running.reset(token)


def _enqueue(original: Any) -> Any:
    async def enqueue(invocation: Any, event: Event) -> None:
        for call in _running.get():
            # A runner that the body has made for itself has a queue of its own.
            if call.context and call.context._invocation_context._event_queue is invocation._event_queue:
                _record(call, _with_call_id(_fields(event), call.context.function_call_id, THIS_CALL))
        await original(invocation, event)

    return enqueue


def _record(call: Call, fields: Json) -> None:
    _EVENT.record(fields, to=lambda each: each is call)


def _fields(event: Event) -> Json:
    """The fields that are set. The program's own values keep their types."""
    fields = event.model_dump(exclude_defaults=True, exclude=_DRAWN)
    if event.output is not None:
        fields["output"] = event.output
    if event.actions.state_delta:
        fields["actions"]["state_delta"] = event.actions.state_delta
    return fields


def _with_call_id(fields: Json, old: str | None, new: str | None) -> Json:
    def replaced(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: replaced(item) for key, item in value.items()}
        if isinstance(value, list):
            return [replaced(item) for item in value]
        return value.replace(f"@{old}", f"@{new}") if isinstance(value, str) else value

    return fields | {name: replaced(fields[name]) for name in _PATHS if name in fields and old and new}


async def _send_again(call: Call, fields: Json) -> None:
    if context := context_of(call):
        fields = _with_call_id(fields, THIS_CALL, context.function_call_id)
        event = Event.model_validate({**fields, "invocation_id": context.invocation_id})
        await context._invocation_context._enqueue_event(event)


def _cannot_send(call: Call, fields: Json) -> None:
    raise BadValue("only a tool that is awaited can send the events of nodes")


_EVENT = Effect("google_adk.event", _cannot_send, _send_again)
_INVOCATION = "google.adk.agents.invocation_context:InvocationContext"

SEAMS = [
    Hook(f"{_INVOCATION}._enqueue_event", _enqueue),
    Needs(f"{_INVOCATION}._enqueue_event._event_queue"),
]
