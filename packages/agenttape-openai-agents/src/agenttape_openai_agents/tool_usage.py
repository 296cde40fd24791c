"""Usage that a tool's body adds to its run, as a nested run does. It is added again when the tool is served."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from agents import Usage
from agents.usage import deserialize_usage, serialize_usage

from agenttape.adapter import BadValue, Call, Effect, Hook, Json, Patches

_COUNTERS = ("requests", "input_tokens", "output_tokens", "total_tokens")

_adding: ContextVar[bool] = ContextVar("agenttape_adding_usage", default=False)


def _add_again(call: Call, stored: Json) -> None:
    if (usage := getattr(call, "usage", None)) is not None:
        usage.add(deserialize_usage(stored))


def _count_again(call: Call, stored: Json) -> None:
    if unknown := stored.keys() - _COUNTERS:
        raise BadValue(f"usage has no counter {min(unknown)!r}")
    if (usage := getattr(call, "usage", None)) is not None:
        for name, more in stored.items():
            setattr(usage, name, getattr(usage, name) + more)


_ADDED = Effect("openai_agents.usage", _add_again)
_COUNTED = Effect("openai_agents.usage_counter", _count_again)


def _record(effect: Effect, usage: Usage, value: Json) -> None:
    effect.record(value, to=lambda call: getattr(call, "usage", None) is usage)


def _add(original: Any) -> Any:
    def add(usage: Usage, other: Usage) -> None:
        if not Effect.in_body():
            original(usage, other)
            return
        stored = serialize_usage(other)
        token = _adding.set(True)
        try:
            original(usage, other)
        finally:
            _adding.reset(token)
        _record(_ADDED, usage, {name: value for name, value in stored.items() if value})

    return add


def _watch_counters(patches: Patches) -> None:
    """For a body that counts by hand, as in `context.usage.input_tokens += 5`."""
    original = Usage.__setattr__

    def set_attribute(usage: Usage, name: str, value: Any) -> None:
        if name in _COUNTERS and type(value) is int and not _adding.get() and Effect.in_body():
            _record(_COUNTED, usage, {name: value - (getattr(usage, name, 0) or 0)})
        original(usage, name, value)

    patches.set(Usage, "__setattr__", set_attribute)


SEAMS = [Hook("agents:Usage.add", _add), _watch_counters]
