"""What a body does to its run, and what is done again when it is served: its fields, events and token usage."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, MutableMapping
from typing import Any

from crewai.events.base_events import BaseEvent
from crewai.events.event_bus import crewai_event_bus
from crewai.tools.base_tool import BaseTool
from crewai.types.usage_metrics import UsageMetrics

from agenttape import adapter
from agenttape.adapter import BadValue, Call, Effect, Hook, Json, Needs, Tape

_PLAIN = (type(None), bool, int, float, str, list, dict, set, tuple)

_models: weakref.WeakKeyDictionary[Tape, list[Any]] = weakref.WeakKeyDictionary()
"""For each tape, the model objects that the program itself has used."""


class ToolFields(MutableMapping[str, Any]):
    """A tool's fields that hold plain data. The rest, such as a client that the body opens, are left alone.

    CrewAI counts a use before the body starts. Only a tool's own `run`, which `counts`, has that inside it.
    """

    def __init__(self, tool: BaseTool, *, counts: bool) -> None:
        self.tool, self._counts = tool, counts

    def __iter__(self) -> Iterator[str]:
        for name, value in list(vars(self.tool).items()):
            is_plain = isinstance(value, _PLAIN) and not adapter.unkeepable(value)
            if is_plain and (self._counts or name != "current_usage_count"):
                yield name

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> Any:
        return vars(self.tool)[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if name not in type(self.tool).model_fields or not isinstance(value, _PLAIN):
            raise BadValue(f"{type(self.tool).__name__} has no field {name!r} of plain data")
        vars(self.tool)[name] = value

    def __delitem__(self, name: str) -> None:
        """The body has put an object there, which only the body needs."""


def _emit_again(call: Call, event: Any) -> None:
    if not isinstance(event, BaseEvent):
        raise BadValue(f"{event!r} is no event of CrewAI's")
    crewai_event_bus.emit(getattr(call.state, "tool", None), event)


_EVENT = Effect("crewai.event", _emit_again)


def _emit(original: Any) -> Any:
    def emit(bus: Any, source: Any, event: BaseEvent) -> Any:
        if not type(event).__module__.startswith("crewai.") and Effect.in_body():
            kept = event.model_copy()
            for name in BaseEvent.model_fields.keys() - event.model_fields_set:
                del vars(kept)[name]  # A replayed event gets a time and an id of its own.
            _EVENT.record(kept)
        return original(bus, source, event)

    return emit


def note_model(model: Any) -> None:
    """Remembers a model object that the program uses outside any body, and whose counters it may read."""
    if (tape := adapter.current_tape()) and not Effect.in_body() and not _is_noted(model):
        _models.setdefault(tape, []).append(model)


def _noted() -> list[Any]:
    tape = adapter.current_tape()
    return _models.get(tape, []) if tape else []


def _is_noted(model: Any) -> bool:
    # A copy of a model object, such as the memory's, shares its counters.
    return any(each._token_usage is model._token_usage for each in _noted())


def _count_again(call: Call, usage: Json) -> None:
    if model := next((each for each in _noted() if each.model == usage["model"]), None):
        for name in usage.keys() - {"model"}:
            model._token_usage[name] += usage[name]


_USAGE = Effect("crewai.usage", _count_again)


def _count(original: Any) -> Any:
    def count(model: Any, usage_data: Json) -> None:
        original(model, usage_data)
        if Effect.in_body() and _is_noted(model) and (added := UsageMetrics.from_provider_dict(usage_data)):
            _USAGE.record({"model": model.model, **added.model_dump(exclude_defaults=True)})

    return count


SEAMS = [
    Hook("crewai.events.event_bus:CrewAIEventsBus.emit", _emit),
    Hook("crewai.llms.base_llm:BaseLLM._track_token_usage_internal", _count),
    Needs("crewai.llms.base_llm:BaseLLM._token_usage"),
]
