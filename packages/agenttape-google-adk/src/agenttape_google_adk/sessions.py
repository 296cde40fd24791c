"""Session services outside the process. A replay works on a copy in memory, and so writes nothing to them.

What a run first learns of a session is an event. From there on the session holds what the run itself adds, so a
change to that is not hidden by a recorded read.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import Any, cast

from google.adk.sessions._buffered_session_service import BufferedSessionService
from google.adk.sessions.in_memory_session_service import InMemorySessionService
from google.adk.sessions.session import Session

from agenttape import adapter
from agenttape.adapter import Hook, Json, Needs, Tape
from agenttape.adapter.stores import use_store
from agenttape_google_adk.services import ServiceCall, use_of

__tracebackhide__ = True

_EVENTS = ("create_session", "get_session", "list_sessions", "delete_session", "get_user_state")
_APPENDS = ("append_event", "append_events")


class _Copy:
    """What one tape knows of one service. Only a replay fills `sessions`."""

    def __init__(self, service: Any, tape: Tape) -> None:
        self.service = service  # Held, so that no other gets its id.
        self.replaying = tape.mode in ("replay", "extend")
        self.known: set[tuple[str, ...]] = set()
        self.sessions = InMemorySessionService()

    async def add(self, session: Session) -> None:
        key = app, user, name = (session.app_name, session.user_id, session.id)
        if key not in self.known and self.replaying:
            await self.sessions.create_session(
                app_name=app, user_id=user, session_id=name, state=session.state
            )
            self.sessions.sessions[app][user][name].events = session.model_copy(deep=True).events
        self.known.add(key)


_copies: weakref.WeakKeyDictionary[Tape, dict[int, _Copy]] = weakref.WeakKeyDictionary()


def _copy_of(service: Any) -> _Copy | None:
    """None for a service that runs as it is: one in memory, or one that a live call is using."""
    # The buffer hands on to another service, which is hooked.
    if type(service) in (InMemorySessionService, BufferedSessionService) or not adapter.is_between_calls():
        return None
    tape = cast("Tape", adapter.current_tape())
    copies = _copies.setdefault(tape, {})
    if id(service) not in copies:
        copies[id(service)] = _Copy(service, tape)
    return copies[id(service)]


def _serving(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    async def serve(service: Any, /, *args: Any, **kwargs: Any) -> Any:
        if (copy := _copy_of(service)) is None:
            return await original(service, *args, **kwargs)
        key = _key(kwargs)
        if name in _APPENDS:
            await copy.add(args[0] if args else kwargs["session"])
        if name in _APPENDS or (name == "get_session" and key in copy.known):
            if copy.replaying:
                return await getattr(copy.sessions, name)(*args, **kwargs)
            with adapter.untaped():
                return await original(service, *args, **kwargs)
        use = use_of(service, name, original, args, kwargs)
        result = await use_store(use, lambda: ServiceCall(use), adapter.acall)
        if name == "delete_session":
            copy.known.discard(key)
            await copy.sessions.delete_session(**kwargs)
        # With a config, only some of the session's events were read.
        elif isinstance(result, Session) and not kwargs.get("config"):
            await copy.add(result)
        return result

    return serve


def _key(arguments: Json) -> tuple[str, ...]:
    return tuple(arguments.get(name, "") for name in ("app_name", "user_id", "session_id"))


SEAMS = [
    *(
        Hook(
            f"google.adk.sessions.base_session_service:BaseSessionService.{name}",
            functools.partial(_serving, name),
            instances=True,
        )
        for name in (*_EVENTS, *_APPENDS)
    ),
    Needs("google.adk.sessions._buffered_session_service:BufferedSessionService"),
]
