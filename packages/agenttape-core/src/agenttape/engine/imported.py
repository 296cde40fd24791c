"""What the engine has to know of the events that `agenttape import` made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from agenttape.cassette.event import Event
from agenttape.engine.call import Call
from agenttape.engine.requests import with_request
from agenttape.matching import lacks

_MODEL_KINDS = ("llm", "embedding")


def is_derived(event: Event) -> bool:
    """Whether a tool event was derived from a conversation."""
    return lacks.RESULT_TYPES in event.lacks


class ImportedEvents:
    """Says what a cassette's imported events lack, and which calls their source saw only as HTTP."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._lacks: dict[str, dict[tuple[str, ...], None]] = defaultdict(dict)
        self._recorded: set[tuple[str, str]] = set()
        self._held_params: set[str] = set()
        for event in events:
            if event.lacks:
                self._lacks[event.kind][event.lacks] = None
                if event.kind == "llm":
                    self._held_params.update(event.head.get("params") or ())
            else:
                self._recorded.add((event.kind, event.name))
        self._on_wire = [event for event in events if lacks.FRAMEWORK_CALLS in event.lacks]

    def __bool__(self) -> bool:
        return bool(self._lacks)

    def lacks_for(self, call: Call) -> list[tuple[str, ...]]:
        """Each different `lacks` among the events that could answer a call."""
        return list(self._lacks.get(call.kind, ()))

    def lacking(self, call: Call, lacked: tuple[str, ...]) -> Call:
        """A copy of the call without what the source of an imported event could not hold."""
        changed = with_request(call, lacks.without(call.request, lacked, self._held_params))
        changed.unset_settings = ()
        return changed

    def is_also_recorded(self, call: Call) -> bool:
        """Whether the cassette holds a recorded event of this call's kind and name, as it may after `extend`."""
        return (call.kind, call.name) in self._recorded

    def is_above_the_wire(self, call: Call) -> bool:
        """Whether the source could have seen only the requests that this call makes, and not the call itself."""
        if call.on_wire or not self._on_wire:
            return False
        # A method or a model that the source never saw may act in this process, where nothing would serve it.
        if call.kind == "rpc":
            return any((event.kind, event.name) == ("rpc", call.name) for event in self._on_wire)
        if call.kind in _MODEL_KINDS:
            return bool(call.provider) or any(_names_model(event, call.name) for event in self._on_wire)
        return call.kind == "retrieval"


def _names_model(event: Event, name: str) -> bool:
    body = event.head.get("json")
    in_body = body.get("model") if isinstance(body, dict) else None
    bare = name.rpartition("/")[2]  # A router puts the provider's name first.
    return bool({name, bare} & {event.name, str(in_body)}) or f"/{bare}" in event.head.get("url", "")


def with_model_calls(events: Sequence[Event]) -> set[int]:
    """The derived events during which a model was called. Such calls follow them, and are optional."""
    found: set[int] = set()
    running: list[int] = []
    for event in events:
        if is_derived(event):
            running.append(event.seq)
        elif event.kind == "llm":
            if event.optional and event.lacks:
                found.update(running)
            running = []
    return found
