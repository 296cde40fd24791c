"""The one rule for stores: one that lives outside the process is served, and one that lives in memory runs.

An adapter only says which of its stores live in memory, and what their calls look like.
"""

from __future__ import annotations

import contextlib
import inspect
import logging
import os
import re
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple, cast

from agenttape.adapter import drivers
from agenttape.adapter.stand_ins import is_stand_in
from agenttape.cassette.event import Event
from agenttape.engine.call import Call
from agenttape.engine.engine import Engine
from agenttape.engine.exchange import Exchange
from agenttape.errors import TapeError
from agenttape.runtime import scope

__tracebackhide__ = True

# Any other method counts as a write.
_READS = re.compile(
    r"search|query|^a?(m?get|list|count|exists|yield_keys|messages|serialize|to_dict)(_|$)|^a?(parse|use)_"
)
_SAVES = frozenset({"persist", "save_local", "save", "dump"})

_logger = logging.getLogger("agenttape")
_save_allowed: ContextVar[bool | None] = ContextVar("agenttape_save_allowed", default=None)
_missed_writes: dict[int, str] = {}
"""For the id of each store whose write was served, the tape that served it."""


class _Notes:
    """What the rule remembers of one tape."""

    def __init__(self, tape: Engine) -> None:
        events = tape.recorded.events if tape.recorded else []
        self.format_1 = bool(tape.recorded and tape.recorded.format == 1) or any(
            e.format == 1 for e in events
        )
        self.served_by_format_1 = {e.name for e in events if e.format == 1 and e.kind == "retrieval"}
        self.served_writes = False
        self.saved_to: set[Path] = set()


_notes: weakref.WeakKeyDictionary[Engine, _Notes] = weakref.WeakKeyDictionary()


def _notes_of(tape: Engine) -> _Notes:
    if tape not in _notes:
        _notes[tape] = _Notes(tape)
    return _notes[tape]


class StoreUse(NamedTuple):
    """Describes one call of a store's method."""

    store: Any
    """The store, or its class for a class method."""
    method: str
    """The method's name. An async twin has that of the plain one."""
    in_memory: bool
    function: Callable[..., Any]
    args: tuple[Any, ...]
    """The function's arguments, beginning with the store."""
    kwargs: dict[str, Any]
    name: str
    """The event's name."""

    def run(self) -> Any:
        return self.function(*self.args, **self.kwargs)


def class_name(store: Any) -> str:
    return (store if isinstance(store, type) else type(store)).__name__


def use_store(use: StoreUse, describe: Callable[[], Call], driver: Callable[..., Any]) -> Any:
    """Runs or serves a call of a store. For an async method it returns an awaitable."""
    frame = scope.current()
    if frame is None or _is_part_of_a_call(frame, use.store):
        return use.run()
    tape = cast("Engine", frame.tape)
    notes = _notes_of(tape)
    if (
        use.method in _SAVES
        and (use.in_memory or notes.format_1)
        and not _may_save([use.store], _target(use))
    ):
        return _skipped() if driver is drivers.acall else None
    if use.in_memory:
        if is_write(use.method):
            _note_write(frame, use.store)
        if use.name not in notes.served_by_format_1:
            return use.run()
    elif frame.inside and notes.format_1 and use.name not in notes.served_by_format_1:
        return use.run()  # As the rest of this live body does, and as it did when it was recorded.
    return _Served(tape, use, describe).drive(driver)


def is_write(method: str) -> bool:
    return method not in _SAVES and not _READS.search(method)


async def _skipped() -> None: ...


def _is_part_of_a_call(frame: scope.Frame, store: Any) -> bool:
    """Whether this is how a store's own call does its work, or how a model looks in its cache."""
    for body in (scope.enclosing(frame.inside), frame.rerun):
        if isinstance(body, Exchange):
            owner = getattr(body.call, "store", None)
            if owner is store or owner is type(store) or body.call.kind in ("llm", "embedding"):
                return True
            if isinstance(store, type) and type(owner) is store:
                return True
    return False


def _bodies(frame: scope.Frame) -> Iterator[Exchange]:
    body = scope.enclosing(frame.inside)
    while isinstance(body, Exchange):
        yield body
        body = body.outer


def _note_write(frame: scope.Frame, store: Any) -> None:
    """A body that replay will serve has written to a store in memory, so there the store will lack that."""
    name = class_name(store)
    for body in _bodies(frame):
        if name not in body.event.wrote:
            body.event.wrote += (name,)


def lacks_writes(store: Any) -> bool:
    """Whether a tool on this tape has written to an in-memory store of this class, which replay does not repeat."""
    tape = cast("Engine | None", drivers.current_tape())
    return tape is not None and any(class_name(store) in event.wrote for event in tape.events)


@contextlib.contextmanager
def saving_together(stores: Iterable[Any], folder: Any) -> Iterator[None]:
    """Goes around the saving of several stores whose files refer to each other. Either all run, or none does."""
    token = _save_allowed.set(_may_save(stores, folder))
    try:
        yield
    finally:
        _save_allowed.reset(token)


def _may_save(stores: Iterable[Any], target: Any) -> bool:
    """Whether these stores may be written to this file or folder: not if a replay could leave it the worse."""
    tape = cast("Engine | None", drivers.current_tape())
    decided = _save_allowed.get()
    if tape is None or decided is not None:
        return decided is not False
    notes, names = _notes_of(tape), {class_name(store) for store in stores}
    with tape.lock:
        served = [event for event in tape.log.origins if not event.rerun]
    allowed = not any(names.intersection(event.wrote) for event in served)
    if allowed and (notes.served_writes or any(map(_may_have_written, served))):
        # What is there belongs with the writes that were recorded. A new file can do no harm.
        path = Path(target).absolute() if isinstance(target, str | os.PathLike) else None
        allowed = path is not None and (path in notes.saved_to or not _holds_data(path))
        if allowed and path:
            notes.saved_to.add(path)
    if not allowed:
        _logger.info("%s: %s is not saved, since writes were served", tape.label, ", ".join(sorted(names)))
    return allowed


def _may_have_written(event: Event) -> bool:
    """Format 1 did not note which stores a tool wrote to."""
    return event.format == 1 and event.kind == "tool"


def _holds_data(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def _target(use: StoreUse) -> Any:
    """Where a store is saved to, which is the method's first argument."""
    try:
        bound = inspect.signature(use.function).bind(*use.args, **use.kwargs)
    except TypeError:
        return None
    bound.apply_defaults()
    return next(iter(list(bound.arguments.values())[1:]), None)


class _Served:
    """Makes one call that is an event, and sees whether the store itself was reached."""

    def __init__(self, tape: Engine, use: StoreUse, describe: Callable[[], Call]) -> None:
        self._tape, self._use, self._describe = tape, use, describe
        self._ran = False

    def drive(self, driver: Callable[..., Any]) -> Any:
        if driver is drivers.acall:
            return self._awaited()
        result = driver(self._call, self._real)
        if driver is drivers.call and self._needs_the_write():
            with drivers.untaped():
                self._use.run()
        return result

    def _call(self) -> Call:
        call = self._describe()
        call.may_rerun = self._use.in_memory or _is_named_by_rerun(self._tape, self._use.store)
        return call

    async def _awaited(self) -> Any:
        result = await drivers.acall(self._call, self._real)
        if self._needs_the_write():
            with drivers.untaped():
                await self._use.run()
        return result

    def _needs_the_write(self) -> bool:
        """Notes a served write. Format 1 served those of stores in memory too, which are to hold their data."""
        use = self._use
        if self._ran or not is_write(use.method):
            return False
        _notes_of(self._tape).served_writes = True
        if not (use.in_memory or isinstance(use.store, type) or id(use.store) in _missed_writes):
            _missed_writes[id(use.store)] = self._tape.label
            weakref.finalize(use.store, _missed_writes.pop, id(use.store), None)
        return use.in_memory

    def _real(self) -> Any:
        self._ran = True
        tape, use = self._tape, self._use
        fix = "Record the tape that builds the store in the same run, or keep the store in memory."
        if is_stand_in(use.store):
            raise tape.stick(
                TapeError(
                    f"{tape.label}: {use.name} cannot run, because a replay stood in for the store. {fix}"
                )
            )
        if (replay := _missed_writes.get(id(use.store))) and replay != tape.label:
            what = (
                f"{tape.label}: {use.name} is called for real on a store whose writes {replay} only replayed"
            )
            if use.method in _SAVES:
                raise tape.stick(TapeError(f"{what}. It did not run. {fix}"))
            _logger.warning("%s, so the store may lack them. %s", what, fix)
        elif replay and use.method in _SAVES:
            raise tape.stick(
                TapeError(f"{tape.label}: {use.name} cannot run, since the store's writes were served.")
            )
        return use.run()


def _is_named_by_rerun(tape: scope.ScopedTape, store: Any) -> bool:
    """Only its own name lets a store outside the process run. `retrieval:*` is meant for retrievers."""
    return any(text.startswith(f"retrieval:{class_name(store)}") for text in tape.options.rerun.texts)


def report_unserved(store: Any) -> None:
    """Reports the use of a store outside the process whose calls cannot be served, and so run in replay."""
    tape, name = scope.responsible(), class_name(store)
    if tape and tape.mode != "script" and not _is_named_by_rerun(tape, store):
        tape.report_gap(
            "untaped_tool",
            f"retrieval:{name}",
            f"the store {name} lives outside the process and is not served, so replay reads and writes it",
            "Use a store in memory in this test, or put @agenttape.tool on the function that uses it.",
        )
