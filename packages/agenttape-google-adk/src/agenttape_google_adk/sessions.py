"""Session services outside the process. A replay works on a copy in memory, and so writes nothing to them.

What a run first learns of a session is an event. From there on the session holds what the run itself adds, so a
change to that is not hidden by a recorded read. A later read that is an event gets the values that the run has written.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from copy import deepcopy
from typing import Any, cast

from google.adk.sessions._buffered_session_service import BufferedSessionService
from google.adk.sessions.in_memory_session_service import InMemorySessionService
from google.adk.sessions.session import Session

from agenttape import adapter
from agenttape.adapter import Call, Hook, Json, Needs, Tape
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
        self.written: dict[tuple[str, ...], Json] = {}
        """The state that the run has written, by its owner: an app, a user of it, or a session of theirs."""

    def note(self, session: Session, state: Json) -> None:
        """Keeps the values of a write. A recording needs only their keys."""
        key = (session.app_name, session.user_id, session.id)
        for name, value in state.items():
            if not name.startswith("temp:"):
                owner = key[:1] if name.startswith("app:") else key[:2] if name.startswith("user:") else key
                self.written.setdefault(owner, {})[name] = deepcopy(value) if self.replaying else None

    def state_of(self, *key: str) -> Json:
        """What the run has written that this user or session sees."""
        owners = [key[: length + 1] for length in range(len(key))]
        return deepcopy(
            {name: value for each in owners for name, value in self.written.get(each, {}).items()}
        )

    def names_shown_by(self, method: str) -> list[str]:
        """The keys that the run has written, and that a read of several sessions or of a user may show."""
        names = sorted({name for state in self.written.values() for name in state})
        if method == "get_user_state":
            return [name for name in names if name.startswith("user:")]
        return names if method == "list_sessions" else []

    def update(self, method: str, arguments: Json, result: Any) -> None:
        """Puts what the run has written into a served result, which holds what the recording had written."""
        if method == "get_user_state":
            written = self.state_of(*_key(arguments)[:2])
            result.update({name: written[f"user:{name}"] for name in result if f"user:{name}" in written})
        elif method == "list_sessions":
            for each in result.sessions:
                written = self.state_of(each.app_name, each.user_id, each.id)
                # A service may list its sessions without their state.
                each.state.update({name: written[name] for name in each.state if name in written})
        elif isinstance(result, Session):
            result.state.update(self.state_of(result.app_name, result.user_id, result.id))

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
            given = dict(zip(("session", name.removeprefix("append_")), args, strict=False)) | kwargs
            await copy.add(given["session"])
            for event in given["events"] if "events" in given else [given["event"]]:
                if not event.partial:
                    copy.note(given["session"], event.actions.state_delta)
        if name in _APPENDS or (name == "get_session" and key in copy.known):
            if copy.replaying:
                return await getattr(copy.sessions, name)(*args, **kwargs)
            with adapter.untaped():
                return await original(service, *args, **kwargs)
        use = use_of(service, name, original, args, kwargs)

        def describe() -> Call:
            call = ServiceCall(use)
            # A key that only one of the two runs writes would be missing from the result, or stay in it.
            if names := copy.names_shown_by(name):
                call.request.setdefault("params", {})["state_written"] = names
            return call

        result = await use_store(use, describe, adapter.acall)
        if name == "create_session":
            copy.note(result, kwargs.get("state") or {})
        if copy.replaying:
            copy.update(name, kwargs, result)
        if name == "delete_session":
            copy.known.discard(key)
            copy.written.pop(key, None)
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
