"""What a tool does through its context, and what is done again when it is served: its state and its actions."""

from __future__ import annotations

import copy
from typing import Any

from google.adk.agents.context import Context
from google.adk.events.event_actions import EventActions

from agenttape.adapter import BadValue, Call, Effect, Json, Needs, ToolExecution

THIS_CALL = "this call"
"""Stands for the id of the model's tool call, which ADK may draw anew in every run."""
_ACTIONS = EventActions.model_fields.keys() - {"state_delta"}
# The context's own attributes, and its invocation's.
_ATTRIBUTES = ("route", "output")
_END = "end_invocation"


class ContextCall(ToolExecution):
    """Describes a call of a tool that is given a context."""

    def __init__(self, name: str, arguments: Json, context: Any, call_id: str | None) -> None:
        # The program may call a tool itself, with no context or with a stand-in.
        self.context = context if isinstance(context, Context) else None
        # With a copy of the state, the core sees only what is changed in place.
        values = {"state": self.context.state.to_dict()} if self.context else None
        super().__init__(name, arguments, call_id, more_state=values)


class Changes:
    """Compares a context with how it was, and records the differences as effects of the call."""

    def __init__(self, call: ContextCall | None) -> None:
        self._call = call
        self.start()

    def start(self) -> None:
        if self._call and (context := self._call.context):
            self._values = context.state.to_dict()
            self._written = dict(context.actions.state_delta)
            self._actions = _actions_of(context)

    def record(self) -> None:
        if not (self._call and (context := self._call.context)):
            return
        for key, value in dict(context.actions.state_delta).items():
            if key not in self._written or self._written[key] is not value:
                if key in self._values and self._values[key] is value:
                    self._record(_STATE_KEPT, key)
                else:
                    self._record(_STATE, {key: value})
        for name, value in _actions_of(context).items():
            if value is not self._actions[name] and value != self._actions[name]:
                self._record(_ACTION, {name: _with_id(value, context.function_call_id, THIS_CALL)})

    def _record(self, effect: Effect, value: Any) -> None:
        effect.record(value, to=lambda call: call is self._call)


def _actions_of(context: Context) -> Json:
    actions = {name: copy.copy(getattr(context.actions, name)) for name in sorted(_ACTIONS)}
    attributes = {f"context.{name}": getattr(context, name) for name in _ATTRIBUTES}
    return {**actions, **attributes, _END: context._invocation_context.end_invocation}


def _with_id(value: Any, old: str | None, new: str | None) -> Any:
    """Requests for confirmations and credentials are filed under the call's id, and a widget may have it."""
    if isinstance(value, dict):
        return {new if key == old else key: item for key, item in value.items()}
    if isinstance(value, list):
        has_it = [old is not None and getattr(each, "id", None) == old for each in value]
        return [
            each.model_copy(update={"id": new}) if has else each
            for each, has in zip(value, has_it, strict=True)
        ]
    return value


def context_of(call: Call) -> Context | None:
    return call.context if isinstance(call, ContextCall) else None


def _write_again(call: Call, values: Json) -> None:
    if context := context_of(call):
        context.state.update(values)


def _write_same_again(call: Call, key: str) -> None:
    if (context := context_of(call)) and key in context.state:
        context.state[key] = context.state[key]


def _act_again(call: Call, actions: Json) -> None:
    if not (context := context_of(call)):
        return
    for name, value in actions.items():
        if name in _ACTIONS:
            setattr(context.actions, name, _with_id(value, THIS_CALL, context.function_call_id))
        elif name == _END:
            context._invocation_context.end_invocation = value
        elif name.removeprefix("context.") in _ATTRIBUTES:
            setattr(context, name.removeprefix("context."), value)
        else:
            raise BadValue(f"a tool has no action {name!r}")


_STATE = Effect("google_adk.state", _write_again)
_STATE_KEPT = Effect("google_adk.state_kept", _write_same_again)
"""A key was written with the object that it had, which may have been changed in place."""
_ACTION = Effect("google_adk.action", _act_again)

SEAMS = [Needs("google.adk.agents.context:Context._require_artifact_service._invocation_context")]
