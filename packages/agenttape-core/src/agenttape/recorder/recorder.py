"""`Recorder`, which keeps cassettes of a program's runs in production."""

from __future__ import annotations

import dataclasses
import inspect
import os
import random
import re
import threading
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import Path
from types import TracebackType
from typing import Any

from agenttape._own_io import own_io
from agenttape.adapter import activation
from agenttape.config import overrides, pytest_run
from agenttape.config.limits import Limits
from agenttape.config.options import Options, check_argument, listed
from agenttape.config.precedence import decide
from agenttape.config.settings import tape_settings
from agenttape.errors import UsageError
from agenttape.recorder.faults import FaultLog
from agenttape.recorder.folder import Folder
from agenttape.recorder.journal_file import QueuedJournalFile
from agenttape.recorder.tape import PassiveTape
from agenttape.recorder.workers import Workers, wait_for
from agenttape.runtime import lanes, scope
from agenttape.runtime.freeze import hooks as freeze_hooks

__tracebackhide__ = True

_SECONDS_TO_START = 60
_SECONDS_TO_SAVE = 2

# It has no state, so it leaves the program's `random` alone, and forked workers do not sample in step.
_chance = random.SystemRandom()


class Recorder:
    """Records runs in production, and saves some as cassettes. It never raises into a run or changes one.

    Inside another tape, or when tapes are locked, it does nothing.

    Args:
        folder: Where the files go.
        keep: `failed` saves a run that raised, or whose reply was a 5xx. `all` saves every run.
        sample: The share of runs that are recorded, from 0 to 1.
        redact: Further field names and compiled patterns to redact, as for `use_cassette`.
        max_bytes: About how much of one run is kept. None sets no bound.
        max_files: How many of its files the folder may hold. The oldest are deleted. None sets no bound.
        on_saved: Called with the path of each new file, on no tape and off the event loop.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        keep: str = "failed",
        sample: float = 1.0,
        redact: Iterable[str | re.Pattern[str]] | None = None,
        max_bytes: int | None = 10_000_000,
        max_files: int | None = 1000,
        on_saved: Callable[[Path], object] | None = None,
    ) -> None:
        rules = listed(redact)
        check_argument("redact", rules)
        _check(folder, keep, sample, {"max_bytes": max_bytes, "max_files": max_files}, on_saved)
        self._folder = Folder(Path(os.path.abspath(folder)), max_files)
        self._keeps_all, self._sample = keep == "all", sample
        self._max_bytes, self._on_saved = max_bytes, on_saved
        self._log = FaultLog()
        # Apart, so that a slow `on_saved` holds up no journal.
        self._journals, self._saves = Workers(1), Workers(4)
        self._starting = threading.Lock()
        self._release: Callable[[], object] | None = None
        self._settings: dict[str, Any] = {}
        self._options: Options | None = None
        try:
            self._settings = tape_settings(self._folder.path / "run.yaml")
            self._options = _options(self._folder.path / "run.yaml", rules)
        except Exception as error:
            self._log("nothing is recorded, because the settings cannot be read", error)
        _recorders.add(self)

    def run(self, *, inputs: Any = None, name: str | None = None) -> RecordedRun:
        """One run, for a `with` or `async with` block. `inputs` are saved with it, and `name` names its file."""
        return RecordedRun(self, inputs, name)

    def close(self) -> None:
        """Records no further runs, and takes the hooks out. A program need not call this before it exits."""
        with self._starting:
            self._options = None
            if self._release:
                self._release()

    def _takes_a_run(self) -> bool:
        if self._options is None or (self._sample < 1 and _chance.random() >= self._sample):
            return False
        frame = scope.variable.get()
        if scope.ambient or scope.possible_tapes() or (frame and frame.tape and not frame.tape.closed):
            return False
        if self._journals.is_behind or self._saves.is_behind:
            self._log("runs are not recorded until the disk, or on_saved, has caught up")
            return False
        return not overrides.is_locked(pytest_run.current, self._settings)

    def _start(self) -> None:
        """Puts the hooks in. They stay for as long as the Recorder does."""
        with self._starting:
            if self._release or self._options is None:
                return
            try:
                activation.acquire(passive=True)
                release = weakref.finalize(self, activation.release, passive=True)
                release.atexit = False
                self._release = release
            except Exception as error:
                self._options = None
                self._log("nothing is recorded, because the hooks cannot be put in", error)


class RecordedRun:
    """What `Recorder.run` returns."""

    def __init__(self, recorder: Recorder, inputs: Any, name: str | None) -> None:
        self._recorder, self._inputs, self._name = recorder, inputs, name
        self._kept = recorder._keeps_all
        self._tape: PassiveTape | None = None
        self._path: Path | None = None
        self._written: threading.Event | None = None

    def keep(self) -> None:
        """Has this run saved though it does not fail. One that was not sampled has nothing to save."""
        self._kept = True

    @property
    def path(self) -> Path | None:
        """The run's file, once the block has ended. None if it was not saved."""
        if self._written:
            self._written.wait()
        return self._path

    def __enter__(self) -> RecordedRun:
        if self._recorder._takes_a_run():
            self._open(bool(lanes.running_loop()))
        return self

    async def __aenter__(self) -> RecordedRun:
        recorder = self._recorder
        if recorder._takes_a_run():
            if not recorder._release:  # Adapters are imported now, which would hold up the loop.
                await wait_for(recorder._saves.do(recorder._start), _SECONDS_TO_START)
            self._open(bool(lanes.running_loop()))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._end(error)

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        saving = self._end(error)
        if error is None or isinstance(error, Exception):  # Code that is being cancelled must not wait.
            await wait_for(saving, _SECONDS_TO_SAVE)

    @own_io()
    def _open(self, on_loop: bool) -> None:
        recorder = self._recorder
        if not recorder._release:
            recorder._start()
        if (options := recorder._options) is None:
            return
        try:
            path = recorder._folder.new_path("" if self._name is None else str(self._name))
            self._journal = QueuedJournalFile(path, recorder._journals, recorder._log, on_loop)
            options = dataclasses.replace(options, path=path)
            tape = PassiveTape(options, self._journal, recorder._max_bytes, recorder._log)
            if self._inputs is not None:
                tape.set_inputs(self._inputs)
            freeze_hooks.start(tape.draws, options.own_packages)
        except Exception as error:
            recorder._log("a run is not recorded", type(error).__name__)
            return
        self._tape, self._entered = tape, scope.Entered(scope.Frame(tape))
        self._entered.__enter__()

    def _end(self, error: BaseException | None) -> Future[None] | None:
        tape, self._tape = self._tape, None
        if tape is None:
            return None
        self._entered.__exit__()
        if tape.is_forked:
            return None
        is_clean = isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code)
        kept = self._kept or not (error is None or is_clean)
        try:
            tape.close()
        except Exception as fault:
            tape.note_fault("the run did not end cleanly", fault)
        if not kept:
            return self._recorder._journals.do(self._journal.discard) if self._journal.is_used else None
        written = self._written = threading.Event()
        return self._recorder._saves.do(lambda: self._save(tape, written))

    def _save(self, tape: PassiveTape, written: threading.Event) -> None:
        recorder, path = self._recorder, tape.path
        assert path
        try:
            for cause in recorder._folder.write(path, tape.cassette()):
                recorder._log("a call is left out of its file", cause)
            self._path = path
            self._journal.discard()
            recorder._folder.prune(path)
        except Exception as error:
            what = "old files cannot be deleted" if self._path else "a run cannot be saved"
            recorder._log(what, tape.redactor.text(str(error)))
            self._journal.leave()
        finally:
            written.set()
        if self._path and recorder._on_saved:
            try:
                recorder._on_saved(path)
            except Exception as error:
                recorder._log("on_saved raised", tape.redactor.text(repr(error)))


def _options(path: Path, redact: tuple[Any, ...]) -> Options:
    # No flag, variable or setting lifts a written `replay`, or gives it a `live` or a `fork`.
    options = decide(path, {"mode": "replay", "redact": redact}, inside_replay=False)
    return dataclasses.replace(options, mode="record", limits=Limits(None, None), latency=0)


def _check(folder: Any, keep: Any, sample: Any, bounds: dict[str, Any], on_saved: Any) -> None:
    if not isinstance(folder, str | os.PathLike) or not os.fspath(folder) or "\0" in str(folder):
        raise UsageError(f"a Recorder's folder must be a str or a Path, not {folder!r}")
    if keep not in ("failed", "all"):
        raise UsageError(f'keep must be "failed" or "all", not {keep!r}')
    if not (isinstance(sample, int | float) and 0 <= sample <= 1):
        raise UsageError(f"sample must be a number from 0 to 1, not {sample!r}")
    for name, value in bounds.items():
        if value is not None and (type(value) is not int or value < 1):
            raise UsageError(f"{name} must be a whole number, 1 or more, or None; not {value!r}")
    if on_saved is not None and (not callable(on_saved) or inspect.iscoroutinefunction(on_saved)):
        raise UsageError(f"on_saved must be a plain function that takes a path, not {on_saved!r}")


_recorders: weakref.WeakSet[Recorder] = weakref.WeakSet()


def _after_fork() -> None:
    """A thread of the parent may have held the lock."""
    for recorder in _recorders:
        recorder._starting = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
