"""What a tool did to its run, such as a progress event: noted as it happens, and done again in replay."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, Protocol, cast

from agenttape.cassette.event import BODIES, Event, Json
from agenttape.cassette.values import BadValue, encode_outcome
from agenttape.engine.answers import PendingCall
from agenttape.engine.call import Call
from agenttape.runtime import scope
from agenttape.text import suggest

_KINDS = (*BODIES, "rpc")


class Body(Protocol):
    """What this module needs of an `Exchange`."""

    tape: scope.ScopedTape
    pending: PendingCall
    call: Call
    effects: list[Json]
    ended: bool
    rerun: bool

    @property
    def outer(self) -> scope.Body | None: ...

    @property
    def outer_rerun(self) -> scope.Body | None: ...


_declared: dict[str, Effect] = {}
Listener = Callable[[Call, list[Event]], None]
AsyncListener = Callable[[Call, list[Event]], Awaitable[None]]
inner_call_listeners: list[tuple[Listener, AsyncListener | None]] = []


class Effect:
    """One kind of thing that a tool's or a retriever's body does to its run. An adapter declares it once.

    `name` is `"adapter.what"`. A hook on the framework calls `record`. When the tool is served, `redo(call, value)`
    does the same thing again, or `aredo` if there is one and the caller is async.
    """

    def __init__(
        self,
        name: str,
        redo: Callable[[Call, Any], None],
        aredo: Callable[[Call, Any], Awaitable[None]] | None = None,
    ) -> None:
        self.name, self.redo, self.aredo = name, redo, aredo
        _declared[name] = self

    @staticmethod
    def mark() -> int:
        """This moment of the run, for `since`. Take it when the framework makes the thing that is written to."""
        tape = scope.own_tape()
        return tape.calls if tape else 0

    @staticmethod
    def in_body() -> bool:
        """Whether `record` could keep anything here. Ask this before making a value that takes work."""
        frame = scope.variable.get()
        return bool(frame and (frame.inside or frame.rerun) and next(_bodies(), None))

    def record(self, value: Any, *, since: int = 0, to: Callable[[Call], bool] | None = None) -> None:
        """Adds the effect to the bodies that the caller is in. Outside a body this does nothing.

        A body that began before the mark `since` made the target itself, so there the effect is its own affair.
        `to` picks among the other bodies by their calls.
        """
        bodies = [body for body in _bodies() if body.pending.number > since and (to is None or to(body.call))]
        if not bodies:
            return
        entry: Json = {"effect": self.name}
        try:
            entry["value"] = encode_outcome(value)
        except BadValue as cause:
            entry["unkept"] = str(cause)
        for body in bodies:
            with body.tape.lock:
                if "unkept" in entry and entry not in body.effects:
                    warn_of_unkept(body, entry)
                body.effects.append(entry)


def on_inner_calls(listener: Listener, alistener: AsyncListener | None = None) -> None:
    """Whenever a tool or retriever is served, `listener` gets its call and the events that its body made.

    If there is an `alistener` and the caller is async, that gets them instead.
    """
    inner_call_listeners.append((listener, alistener))


def _bodies() -> Iterator[Body]:
    """The running bodies that the caller is in, and that a replay may serve."""
    frame = scope.variable.get()
    for innermost in (frame.inside, frame.rerun) if frame else ():
        body = cast("Body | None", innermost)
        while body:
            if (
                body.call.kind in _KINDS
                and not body.ended
                and not (body.rerun and body.call.rerun_by_default)
            ):
                yield body
            body = cast("Body | None", body.outer_rerun if body.rerun else body.outer)


def declared(name: str) -> Effect | None:
    """The effect of this name. None means that its framework is not in use, so that nothing could see it."""
    if name in _declared:
        return _declared[name]
    adapter = name.partition(".")[0]
    if siblings := [each for each in _declared if each.partition(".")[0] == adapter]:
        raise BadValue(f"there is no effect {name!r}: {suggest(name, siblings)}")
    return None


def warn_of_unkept(body: Body, entry: Json) -> None:
    logging.getLogger("agenttape").warning(
        "%s: a %s of %s %s does not happen in replay, because its value cannot be recorded: %s. "
        "Use plain data, or teach the type with agenttape.register_codec.",
        body.tape.label,
        entry["effect"],
        body.call.kind,
        body.call.name,
        body.tape.redactor.text(entry["unkept"]),
    )
