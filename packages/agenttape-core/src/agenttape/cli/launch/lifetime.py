"""Closing a program's tape, in whichever way its process ends."""

from __future__ import annotations

import atexit
import contextlib
import logging
import os
import signal
import sys
import threading
from typing import Any, NoReturn

from agenttape.cli.terminal import FINDING, WRONG_CALL, explain
from agenttape.errors import TapeError
from agenttape.proxy.command_session import CommandSession, say
from agenttape.runtime import scope
from agenttape.runtime.patches import Patches

_FATAL = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
_HOLD = (
    2.0  # Seconds for which a fatal signal holds the main thread, which may have a lock that saving needs.
)
_exit = os._exit


class Lifetime:
    """Watches for the end of the process. Then it closes the tape, and decides the exit status."""

    def __init__(self, session: CommandSession) -> None:
        self._session, self._tape = session, session.tape
        self._status = 0
        self._passed = True
        self._has_shut_down = False
        # Registered first, so it runs after the program's own threads and exit handlers.
        atexit.register(self._at_exit)
        for number in _FATAL:
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, self._on_signal)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._restore_signals)
        patches = Patches("agenttape", lambda *_: None)  # They last as long as the process.
        patches.wrap(signal, "signal", self._keeping_handler)
        patches.wrap(signal, "raise_signal", self._noting_shutdown)
        patches.wrap(os, "_exit", self._closing_first)
        for name in ("execv", "execve"):
            patches.wrap(os, name, self._refusing_exec)

    def is_its_process(self) -> bool:
        """Whether this is the program's process, and not a fork of it."""
        return os.getpid() == self._tape.process_id

    def main_raised(self, error: BaseException) -> int:
        """Notes how the program's main code ended. Returns the exit status that this stands for."""
        if isinstance(error, KeyboardInterrupt):
            self._status = self._status_after(signal.SIGINT)
        elif isinstance(error, SystemExit) and isinstance(error.code, int | None):
            self._status = error.code or 0
        else:
            self._status = 1
        return self._status

    def refuse(self, reason: str) -> NoReturn:
        """Ends a program that is about to leave its tape behind."""
        say(reason)
        self._close(WRONG_CALL)
        _leave(WRONG_CALL)

    def _status_after(self, number: int) -> int:
        """A request to stop is success, unless it cuts a call short."""
        if number not in (signal.SIGINT, signal.SIGTERM):
            return 128 + number
        events = [event for event in self._tape.events if not event.optional]
        running = any(event.response is None and not (event.error or event.abandoned) for event in events)
        interrupted = any(event.abandoned == "cancelled" for event in events[-1:])
        return 128 + number if (running or interrupted) and not self._has_shut_down else self._status

    def _on_signal(self, number: int, _: Any) -> None:
        def end() -> None:
            # With the lock held to the last, no call can slip past the closed tape.
            with self._tape.lock:
                _leave(self._close(self._status_after(number)))

        # The signal may have come halfway through a change to the tape. Another thread waits until that is done.
        with scope.Entered(scope.OUTSIDE):
            closer = threading.Thread(target=end, name="agenttape-exec")
            try:
                closer.start()
            except RuntimeError:  # The interpreter is shutting down.
                end()
            closer.join(_HOLD)

    def _at_exit(self) -> None:
        if not self.is_its_process():
            return
        for number in (signal.SIGINT, *_FATAL):
            signal.signal(number, signal.SIG_IGN)
        if (status := self._close(self._status)) != self._status:
            _leave(status)

    def _close(self, status: int) -> int:
        """Saves and reports, once. Returns the exit status of a program that ended with `status`."""
        with self._tape.lock, scope.Entered(scope.OUTSIDE):
            if not self._tape.closed:
                if logging.getLogger("agenttape").disabled:  # `dictConfig` does that by default.
                    for gap in self._tape.gaps:
                        say(str(gap))
                self._passed = False
                try:
                    self._passed = self._session.close(raised=status != 0)
                except (TapeError, OSError) as error:
                    say(explain(error))
                    _leave(WRONG_CALL)
            return status if self._passed else FINDING

    def _restore_signals(self) -> None:
        for number in _FATAL:
            if signal.getsignal(number) == self._on_signal:
                signal.signal(number, signal.SIG_DFL)

    def _keeping_handler(self, set_handler: Any) -> Any:
        """With its default action back in place, a signal would end the process before the tape is saved."""

        def keeping(number: int, handler: Any, /) -> Any:
            if handler == signal.SIG_DFL and number in _FATAL and self.is_its_process():
                handler = self._on_signal
            return set_handler(number, handler)

        return keeping

    def _noting_shutdown(self, raise_signal: Any) -> Any:
        """uvicorn raises a signal again once it has shut down in good order."""

        def noting(number: int, /) -> Any:
            self._has_shut_down = True
            return raise_signal(number)

        return noting

    def _closing_first(self, exit_now: Any) -> Any:
        def closing(status: int) -> Any:
            if not self.is_its_process():
                return exit_now(status)
            with self._tape.lock:
                return exit_now(self._close(status))

        return closing

    def _refusing_exec(self, replace_process: Any) -> Any:
        def refusing(path: Any, *args: Any, **kwargs: Any) -> Any:
            if self.is_its_process():
                self.refuse(
                    f"the program replaces itself with {os.path.basename(str(path))}, which would run with no "
                    "tape. Give that command to `agenttape exec` instead."
                )
            return replace_process(path, *args, **kwargs)

        return refusing


def _leave(status: int) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    _exit(status)
