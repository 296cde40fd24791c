"""The tape of a command: opening it, stopping on a signal, and turning its end into an exit status."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import signal
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agenttape.adapter import Call, Exchange, begin
from agenttape.adapter.session import Session
from agenttape.config.fixes import CommandFixes, ExecFixes
from agenttape.config.options import Arguments, checked
from agenttape.engine.engine import Abort
from agenttape.errors import TapeError, shown
from agenttape.redaction import notes
from agenttape.text import printable


class _Printer(logging.Handler):
    """Prints the tape's log, which has each gap once, like the command's other messages."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


_PRINTER = _Printer()


class CommandSession:
    """An open tape. It covers the whole process, so that in replay the network guard does too.

    With `in_program`, the process is the user's program and not a proxy, so its draws and tools are taped.
    """

    def __init__(
        self, cassette: Path | None, script: Path | None, arguments: Arguments, *, in_program: bool = False
    ) -> None:
        source = None
        if script:
            from agenttape.proxy.script_file import read_script

            source = read_script(script)
        given = checked(arguments if in_program else {**arguments, "freeze": False})
        logging.getLogger("agenttape").addHandler(_PRINTER)
        fixes = ExecFixes if in_program else CommandFixes
        self._session = Session(cassette, given, script=source, fixes=fixes)
        self.tape = self._session.tape
        self._printed = ""

    def enter_for_good(self) -> None:
        """Puts the caller on the tape, with every thread and task that it starts."""
        self._session.entered().__enter__()

    def begin(self, call: Call) -> Exchange | None:
        try:
            return begin(lambda: call)
        except Abort:
            assert self.tape.error
            raise self.tape.error.with_traceback(None) from None

    def failed(self, error: TapeError) -> str:
        """Fail the tape. Returns the message for the client; the first one is also printed."""
        message = f"{type(error).__name__}: {error}"
        self.tape.stick(error)
        if not self._printed:
            self._printed = message
            say(message)
        return message

    def internal_error(self, what: str, error: BaseException) -> str:
        """As `failed`, for a fault of our own. Its exception may hold a request's URL and headers."""
        return self.failed(TapeError(self.tape.redactor.text(f"{what}: {type(error).__name__}: {error}")))

    def warn(self, message: str) -> str:
        """Print a problem that does not fail the tape. Returns the message for the client."""
        message = self.tape.redactor.text(message)
        say(message)
        return f"agenttape: {message}"

    def close(self, *, raised: bool = False, failed: bool = False) -> bool:
        """Save, and print what is wrong with the run. Returns whether nothing is.

        `raised`: the program ended badly, so events are bound to be unplayed. `failed`: its test did.
        """
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            # The garbage collector may come upon the program's unclosed sockets meanwhile.
            warnings.simplefilter("ignore", ResourceWarning)
            self._session.close(raised=raised, failed=failed)
            error = self.tape.error if raised else self.tape.verdict()
        for each in caught:
            say(str(each.message))
        self._say_drift()
        if self.tape.log.totals.recorded and (names := self.tape.redactor.redacted):
            say(notes.summary(names))
        if error and (message := f"{type(error).__name__}: {error}") != self._printed:
            say(message)
        return error is None

    def _say_drift(self) -> None:
        """Tells how a replay with live calls differs from its cassette, and where the new run is."""
        tape = self.tape
        if tape.mode != "replay" or not (tape.log.live or tape.recording.diverted):
            return
        drift = tape.drift
        say(f"{tape.label}: {f'drift: {drift.summary}' if drift else 'no drift'}")
        if new := tape.recording.diverted:
            say(f"the new run is in {shown(new)}. Review it with `agenttape diff` and `agenttape accept`.")


def say(message: str) -> None:
    # Whoever was listening may have gone, and the recording must still be saved.
    with contextlib.suppress(OSError):
        print(f"agenttape: {printable(message, lines=True)}", file=sys.stderr, flush=True)


def on_signals(action: Callable[[int], Any]) -> None:
    """Call `action` in the running loop, instead of dying, on a signal that asks the process to end."""
    loop = asyncio.get_running_loop()
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number is None or (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):
            continue
        try:
            loop.add_signal_handler(number, action, number)
        except NotImplementedError:
            signal.signal(number, lambda number, _: loop.call_soon_threadsafe(action, number))
