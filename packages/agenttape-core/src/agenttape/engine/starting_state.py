"""What a Recorder's run first read from a checkpointer, a store or a session, and a replay that starts from it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from agenttape.cassette.event import Json
from agenttape.cassette.text import PLACEHOLDER, canonical
from agenttape.cassette.values import decode, encode
from agenttape.engine import unkept
from agenttape.errors import file_error
from agenttape.runtime import scope

T = TypeVar("T")


class StartingState:
    """A Recorder fills it through `note`. In replay, an adapter builds a stand-in from its `values`.

    A `source` names a kind of store, as `"adapter.what"`. A key is a list of plain data that names one read of it.
    """

    def __init__(
        self, tape: scope.ScopedTape, recorded: list[Json] | None, allowance: unkept.Allowance | None = None
    ) -> None:
        self._tape, self._allowance = tape, allowance
        self.is_replay = recorded is not None
        self.entries: list[Json] = list(recorded or ())
        """As they stand in the file."""
        self._settled: set[tuple[str, str]] = set()
        self._noted: list[tuple[str, list[Any]]] = []
        self._own: dict[str, Any] = {}

    def note(self, source: str, key: list[Any], value: Callable[[], Any]) -> None:
        """Keeps what a read gave, unless the run has read or written that key before."""
        tape = self._tape
        with tape.lock:
            if tape.closed or not self._settle(source, key):
                return
            stored, causes = unkept.stored_as_far_as_possible(value())
            entry = tape.redactor.value({"source": source, "read": encode(key), "value": stored})
            if self._allowance and not self._allowance.take(entry):
                entry["value"], causes = None, [unkept.TOO_LARGE]
            if causes:
                entry["unkept"] = tape.redactor.text(causes[0])
                tape.note_fault(f"what was read from a {source} cannot be kept whole", causes[0])
            self.entries.append(entry)
            self._noted.append((source, key))

    def written(self, source: str, key: list[Any]) -> None:
        """The run has written to this key, so what it reads there from now on is not what it started from."""
        with self._tape.lock:
            self._settle(source, key)

    def is_settled(self, source: str, key: list[Any]) -> bool:
        """Whether the run has read or written this key."""
        return (source, canonical(encode(key))) in self._settled

    def noted(self, source: str) -> list[list[Any]]:
        """The keys whose reads are kept."""
        return [key for name, key in self._noted if name == source]

    def _settle(self, source: str, key: list[Any]) -> bool:
        name = (source, canonical(encode(key)))
        is_new = name not in self._settled
        self._settled.add(name)
        return is_new

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        """Goes around an adapter's work while recording. A fault in it is logged, and the program goes on."""
        try:
            with self._tape.lock:
                yield
        except Exception as error:
            self._tape.note_fault("the starting state is not whole", error)

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        """Goes around a stand-in's work in replay, which is on no tape."""
        with self._tape.lock, scope.Entered(scope.OUTSIDE):
            yield

    def values(self, source: str) -> Iterator[tuple[list[Any], Any]]:
        """Each key of a source with its value, in the order of the reads."""
        for entry in self.entries:
            if entry["source"] == source:
                if "unkept" in entry:
                    raise ValueError(f"{entry['unkept']}. Write the value by hand, and delete `unkept`")
                yield decode(entry["read"]), decode(entry.get("value"))

    def own(self, source: str, make: Callable[[], T]) -> T:
        """The adapter's one object for this source on this tape, such as its stand-in."""
        tape = self._tape
        with tape.lock:
            if source not in self._own:
                try:
                    with scope.Entered(scope.OUTSIDE):
                        self._own[source] = make()
                except Exception as error:
                    cause = f"the {source} in starting_state cannot be built: {error}"
                    raise tape.stick(file_error(tape.path or tape.label, None, cause)) from error
            return cast("T", self._own[source])

    def as_stored(self, key: list[Any]) -> str:
        """A text by which a key of this run and one from the file compare equal, though it holds a secret."""
        with self._tape.lock:
            return PLACEHOLDER.sub("", canonical(self._tape.redactor.value(encode(key))))


def starting_state() -> StartingState | None:
    """The starting state of the caller's tape. Only a Recorder's runs, and replays of their files, have one."""
    frame = scope.variable.get()
    if frame is None and any(getattr(tape, "starting_state", None) for tape in scope.possible_tapes()):
        frame = scope.current()
    tape = frame and frame.tape
    return None if not tape or (tape.passive and tape.closed) else getattr(tape, "starting_state", None)
