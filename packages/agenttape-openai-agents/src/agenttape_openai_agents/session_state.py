"""A session's items as a run's starting state. In replay a list stands in for the session."""

from __future__ import annotations

import copy
from collections import defaultdict
from typing import Any

from agents.memory import SessionABC

from agenttape.adapter import Attribute, Hook, Needs, StartingState, StateCall, StateKeeper, starting_state

__tracebackhide__ = True

_METHODS = ("get_items", "add_items", "pop_item", "clear_session")
_SESSION = "agents.memory.session:SessionABC"


def _name_of(session: Any) -> str:
    try:
        return str(session.session_id)
    except (AttributeError, ValueError):  # A session on a server has no id before its first use.
        return ""


class _Changes:
    """What a run has done to one session so far."""

    def __init__(self) -> None:
        self.added = 0
        self.popped: list[Any] = []
        self.cleared = False


class SessionItems(StateKeeper):
    """Keeps the last items that a session had when the run began, as many as the run saw."""

    source = "openai_agents.session"

    def __init__(self, state: StartingState, owner: Any) -> None:
        super().__init__(state, owner)
        self._changes: dict[str, _Changes] = defaultdict(_Changes)
        self._items: dict[str, list[Any]] = defaultdict(list)
        for (name, _), items in state.values(self.source) if state.is_replay else ():
            known = self._items[state.as_stored([name])]
            known[:] = max(known, items, key=len)

    def after(self, call: StateCall, result: Any) -> None:
        name = _name_of(call.owner)
        changes, seen = self._changes[name], []
        if call.name == "add_items":
            changes.added += len(call.argument(0, "items"))
        elif call.name == "clear_session":
            changes.cleared = True
        elif call.name == "get_items":
            seen = [*result[: max(0, len(result) - changes.added)], *changes.popped]
        elif changes.added:
            changes.added -= 1
        elif result is not None:
            seen = changes.popped = [copy.deepcopy(result), *changes.popped]
        if seen and not changes.cleared:
            self.state.note(self.source, [name, len(seen)], lambda: seen)

    def answer(self, call: StateCall) -> Any:
        items = self._items[self.state.as_stored([_name_of(call.owner)])]
        if call.name == "get_items":
            limit = _limit(call)
            return copy.deepcopy(items if limit is None or limit < 0 else items[max(0, len(items) - limit) :])
        if call.name == "pop_item":
            return items.pop() if items else None
        if call.name == "add_items":
            items += copy.deepcopy(call.argument(0, "items"))
        else:
            items.clear()
        return None


def _limit(call: StateCall) -> int | None:
    """How many items a read asks for. The runner is told, as the SDK's own sessions tell it."""
    limit: int | None = call.argument(0, "limit")
    if limit is None:
        limit = getattr(getattr(call.owner, "session_settings", None), "limit", None)
    if hasattr(call.owner, "_take_history_window") and (window := call.owner._take_history_window()):
        window.limit = limit
    return limit


def _structural(original: Any) -> Any:
    """A session need not derive from any class. Such a one is seen where the runner calls it."""

    async def call(method: Any, /, *args: Any, **kwargs: Any) -> Any:
        session, name = getattr(method, "__self__", None), getattr(method, "__name__", "")
        if session is None or name not in _METHODS or isinstance(session, SessionABC) or not starting_state():
            return await original(method, *args, **kwargs)

        def real(_: Any, /, *args: Any, **kwargs: Any) -> Any:
            return original(method, *args, **kwargs)

        return await SessionItems.wrap(real, name, awaited=True)(session, *args, **kwargs)

    return call


def _has_windows() -> bool:
    """The two names came together, so a release that has only one has renamed the other."""
    return hasattr(SessionABC, "_take_history_window") or hasattr(SessionABC, "_windowed_get_items")


def _calls_through_a_helper() -> bool:
    from agents.memory import session

    return hasattr(session, "_call_session_method")


_HOOKS = {name: SessionItems.hook(name, awaited=True) for name in _METHODS}

SEAMS = [
    *(Attribute(f"{_SESSION}.{name}", hook) for name, hook in _HOOKS.items()),
    # A session compares this with its `get_items`, so the two must be hooked alike.
    Attribute(f"{_SESSION}._windowed_get_items", _HOOKS["get_items"], when=_has_windows),
    Needs(f"{_SESSION}._take_history_window", when=_has_windows),
    Hook(
        "agents.run_internal.session_persistence:_call_session_method",
        _structural,
        when=_calls_through_a_helper,
    ),
]
