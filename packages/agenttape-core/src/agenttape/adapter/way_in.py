"""The base of each framework's own way in: a handler or processor that needs no `with` block."""

from __future__ import annotations

import atexit
import contextlib
import logging
import os
import sys
from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Iterator
from typing import TypeVar, Unpack

from agenttape.adapter.relay import Relay
from agenttape.adapter.session import Session
from agenttape.config import pytest_run
from agenttape.config.options import Arguments, checked
from agenttape.errors import TapeError
from agenttape.runtime import scope, serving
from agenttape.storage import cassettes
from agenttape.tape import Tape

T = TypeVar("T")

__tracebackhide__ = True

_FEW_CALLS = 16

_open: list[WayIn] = []
_UNDER_A_SERVER = (
    "a handler is used under a server, which turns a miss into a reply, and may be stopped before unplayed events "
    "are reported. Leave the handler out, and start the server with `agenttape exec CASSETTE -- COMMAND`."
)


class WayIn:
    """One tape over all of an object's runs. Hold one, and offer its `tape` and `close`.

    The adapter's hooks are in place from now until `close`. Only code inside `run`, `entered` or the two
    stream methods is on the tape, unless it is `ambient`: then so is all code that has no other tape.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, ambient: bool = False, **arguments: Unpack[Arguments]
    ) -> None:
        self._session = Session(path, checked(arguments), ambient=ambient)
        self._raised = False
        self._saved_calls, self._saved_state = 0, (False, False)
        self._reported: TapeError | None = None
        self._under_a_server = False
        if not _open:
            atexit.unregister(_close_all)
            atexit.register(_close_all)
        _open.append(self)
        if pytest_run.current:
            pytest_run.current.on_way_in(self)

    @property
    def tape(self) -> Tape:
        """The one tape of all its runs."""
        return self._session.tape

    @property
    def _was_used(self) -> bool:
        return self._session.tape.asked

    @property
    def is_current(self) -> bool:
        """Whether the caller is on this tape already, as a step inside one of its runs is."""
        frame = scope.variable.get()
        return frame is not None and frame.tape is self.tape

    def entered(self) -> contextlib.AbstractContextManager[None]:
        """Puts the code of a `with` block on this tape. Call `run_ended` when the run that it is part of does."""
        return contextlib.nullcontext() if self.is_current else self._session.entered()

    def run_ended(self, raised: BaseException | None = None) -> None:
        """Save, and raise the tape's stuck error if the run did not."""
        if self.tape.closed:
            return
        self._raised |= raised is not None and not isinstance(raised, GeneratorExit)
        self._save_if_cheap()
        if not self._under_a_server and serving.is_under_a_server():
            self._under_a_server = True
            if not pytest_run.current:  # There the test fails in the handler's place.
                logging.getLogger("agenttape").warning("%s: %s", self.tape.label, _UNDER_A_SERVER)
        self._reported = self.tape.error
        if self.tape.error and (error := self._session.judge(raised)):
            raise error

    def _save_if_cheap(self) -> None:
        """A save costs as much as all runs so far, so a long cassette is saved only as it grows by a quarter.

        The journal holds the runs in between, and reading the cassette in this process saves them first.
        """
        tape = self._session.tape
        is_due = tape.calls <= _FEW_CALLS or tape.calls >= self._saved_calls * 1.25
        if tape.path is None or is_due or self._state() != self._saved_state:
            self._save()
        elif not tape.sealed:
            cassettes.unsaved[tape.path] = self._save

    def _save(self) -> None:
        tape = self._session.tape
        if not tape.closed:
            self._saved_calls, self._saved_state = tape.calls, self._state()
            tape.save(raised=self._raised)

    def _state(self) -> tuple[bool, bool]:
        """What decides which file gets the runs."""
        return self._raised, self.tape.error is not None

    @contextlib.contextmanager
    def run(self) -> Iterator[None]:
        """One whole run, in a `with` block. Inside another run of this tape it does nothing."""
        if self.is_current:
            yield
            return
        with self._ending(), self.entered():
            yield

    def stream(self, chunks: Iterable[T]) -> Generator[T, None, None]:
        """One run that is a stream. The reader's own code between chunks is not on the tape."""
        with self._ending():
            yield from Relay(self.entered).over(chunks)

    async def astream(self, chunks: AsyncIterable[T]) -> AsyncGenerator[T, None]:
        with self._ending():
            async with contextlib.aclosing(Relay(self.entered).aover(lambda: chunks)) as relayed:
                async for chunk in relayed:
                    yield chunk

    @contextlib.contextmanager
    def _ending(self) -> Iterator[None]:
        nested = self.is_current
        try:
            yield
        except BaseException as error:
            if not nested:
                self.run_ended(error)
            raise
        if not nested:
            self.run_ended()

    def close(self) -> None:
        """Save for the last time, and raise for a stuck error or an unplayed event."""
        if not self.tape.closed:
            self._reported = None
            self.close_unattended()

    def close_unattended(self, *, failed: bool = False) -> None:
        """Close on the user's behalf. An error that was raised already is not raised again."""
        if self.tape.closed:
            return
        _open.remove(self)
        if self.tape.path and cassettes.unsaved.get(self.tape.path) == self._save:
            del cassettes.unsaved[self.tape.path]
        self._session.close(raised=self._raised, failed=failed)
        if not failed and (error := self.unreported()):
            raise error

    def unreported(self) -> TapeError | None:
        """What is wrong with the runs so far, if nobody has been told."""
        if self._reported and self._reported is self.tape.error:
            was_told = not self._under_a_server or serving.left_a_test_client(self._reported)
            return None if was_told else self._reported
        return self.tape.error if self._raised else self._session.tape.verdict()


def _close_all() -> None:
    errors = []
    for way_in in list(_open):
        try:
            way_in.close_unattended()
        except TapeError as error:
            errors.append(f"{type(error).__name__}: {error}")
    if errors:
        print(*errors, sep="\n\n", file=sys.stderr)
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError, ValueError):
                stream.flush()
        os._exit(1)  # An exit handler has no other way to fail the process.
