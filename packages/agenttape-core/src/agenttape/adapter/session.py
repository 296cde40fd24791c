"""Opening and closing a tape, with all that must be in place around it."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from agenttape._own_io import own_io
from agenttape.adapter import activation, cloud_keys
from agenttape.config import placeholder_keys, pytest_run
from agenttape.config.fixes import Fixes
from agenttape.config.options import Options
from agenttape.config.precedence import decide
from agenttape.engine.answers import Source
from agenttape.engine.engine import Abort, Engine
from agenttape.errors import TapeError
from agenttape.redaction import notes
from agenttape.runtime import adoption, guard, scope
from agenttape.runtime.freeze import hooks as freeze_hooks
from agenttape.storage.cassettes import cassette_path

__tracebackhide__ = True


class Session:
    """An open tape.

    An `ambient` tape also covers code that carries no tape, such as a thread started earlier. With `defer_errors`,
    a cassette that cannot be read fails the first call and the end, and not the opening.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        arguments: dict[str, Any],
        *,
        script: Callable[[Options], Source] | None = None,
        ambient: bool = True,
        defer_errors: bool = False,
        fixes: type[Fixes] = Fixes,
    ) -> None:
        outer = scope.own_tape()
        inside_replay = bool(outer and outer.options.offline)
        with ExitStack() as stack:
            with own_io():
                options = decide(
                    None if script else cassette_path(path or ""), arguments, inside_replay, fixes
                )
                if options.mode not in ("record", "passthrough"):
                    stack.callback(placeholder_keys.withdraw, placeholder_keys.supply())
                self.tape = tape = Engine(options, outer, script and script(options))
                if tape.error and not defer_errors:
                    raise tape.error
                activation.acquire()
            stack.callback(activation.release)
            self.frame = scope.Frame(tape)
            if cloud_keys.AWS.uses_placeholders(tape):
                stack.callback(placeholder_keys.withdraw, placeholder_keys.supply(placeholder_keys.AWS))
            if options.mode != "passthrough":
                guard.arm()
            if ambient:
                scope.register(tape)
                stack.callback(scope.unregister, tape)
            freeze_hooks.start(tape.draws, options.own_packages)
            self._stack = stack.pop_all()

    def entered(self) -> scope.Entered:
        """Puts the code of a `with` block on this tape."""
        return scope.Entered(self.frame)

    def judge(self, raised: BaseException | None) -> TapeError | None:
        """The error that the run must end with, in place of what it `raised`, if that is not it already."""
        if raised is None:
            return self.tape.verdict()
        # After another error, events are bound to be unplayed. But an error that stuck is the likelier cause.
        error = self.tape.error
        if error is None and isinstance(raised, Exception) and self.tape.recording.first_placeholder > 1:
            notes.explain(raised, self.tape.label)
        if error is None and isinstance(raised, Exception) and (unplayed := self.tape.unplayed()):
            BaseException.add_note(raised, f"AgentTape: {str(unplayed).partition(chr(10))[0]}")
        if error is None or error is raised or isinstance(raised, KeyboardInterrupt | GeneratorExit):
            return None
        if error.__cause__ is None and not isinstance(raised, Abort) and not _caused_by(raised, error):
            error.__cause__ = raised
        elif not isinstance(raised, Abort):
            error.add_note(f"The run then ended with {type(raised).__name__}: {self._brief(raised)}")
        return error

    def _brief(self, error: BaseException) -> str:
        return self.tape.redactor.text(" ".join(str(error).split()))[:200]

    def close(self, *, raised: bool = False, failed: bool = False) -> None:
        """Save, and undo what was put in place. Raises only if the recording cannot be written."""
        if self.tape.closed:
            return
        adoption.release_caller(self.tape)
        with self._stack:
            try:
                self.tape.close(raised=raised, failed=failed)
            finally:
                if pytest_run.current:
                    pytest_run.current.on_tape(self.tape)

    def end(self, raised: BaseException | None) -> None:
        """Close, and raise whatever is wrong with the run."""
        if self.tape.closed:
            return
        clean_exit = isinstance(raised, SystemExit) and not raised.code
        try:
            self.close(
                raised=raised is not None and not clean_exit, failed=isinstance(raised, KeyboardInterrupt)
            )
        finally:
            error = self.judge(None if clean_exit else raised)
        if error:
            raise error


def _caused_by(error: BaseException | None, cause: BaseException) -> bool:
    queue, seen = [error], set()
    for each in queue:
        if each is cause:
            return True
        if each is not None and id(each) not in seen:
            seen.add(id(each))
            queue += [each.__cause__, each.__context__, *getattr(each, "exceptions", ())]
    return False
