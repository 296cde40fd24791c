"""Which tape a piece of code belongs to."""

from __future__ import annotations

import logging
import os
import threading
import warnings
import weakref
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol, cast

from agenttape.config.gaps import Gap, entry_for
from agenttape.config.options import Options
from agenttape.errors import GapError, TapeError, TapeWarning
from agenttape.runtime import adoption, workers
from agenttape.runtime.freeze.draws import Draws
from agenttape.runtime.give_ups import GiveUps
from agenttape.runtime.pool_jobs import PoolJobs
from agenttape.runtime.trial import trial
from agenttape.tape import Tape
from agenttape.text import printable


class ScopedTape(Tape):
    """A tape as the hooks on threads, sockets and clocks need it. The engine builds on this."""

    draws: Draws
    passive = False
    """Whether it is a Recorder's, which only looks on: it changes nothing, refuses nothing and never fails."""

    def __init__(self, options: Options, outer: ScopedTape | None) -> None:
        self.options = options
        self.outer = outer
        self.lock = threading.RLock()
        self.gaps = []
        self.give_ups = GiveUps()
        self.pool_jobs = PoolJobs()
        self.threads = weakref.WeakSet([threading.current_thread()])
        """The threads that run its code. Change it only under the lock."""
        self.names_tasks = True
        """Whether its events need the names of their tasks."""
        self.trial = None if self.passive else trial.get()
        self.calls = 0
        """How many calls the run has begun."""
        self.memos: dict[object, Any] = {}
        """What an adapter remembers of the run's conversations, until the tape closes."""
        self.process_id = os.getpid()
        self.older_threads = weakref.WeakSet(threading.enumerate())
        """The threads that were running when the tape opened, apart from the one that opened it."""
        self.older_threads.discard(threading.current_thread())

    def stick(self, error: TapeError) -> TapeError:
        with self.lock:
            self.error = self.error or error
            return self.error

    @property
    def is_forked(self) -> bool:
        """Whether the caller is in a child of the process that opened the tape."""
        return os.getpid() != self.process_id

    @property
    def has_let_go(self) -> bool:
        """Whether it has ended, and what it left running may go on as if there had been no tape."""
        return self.closed and self.mode in ("record", "passthrough") and not ambient

    @property
    def start(self) -> dict[str, Any]:
        """The `inputs` and the `starting_state` for its cassette, if it has them."""
        return {}

    def note_fault(self, what: str, cause: object = "") -> None:
        """Tells a passive tape of something that would have failed another."""

    def job_cancelled(self) -> None:
        """The program has cancelled a pool job before it started."""

    def report_gap(self, kind: str, subject: str, what: str, *fixes: str) -> None:
        """Notes a gap, once for each subject. Where gaps are errors, this fails the tape and raises.

        `what` says what happened, and each of the `fixes` is a sentence. The `allow_gaps` line is added here.
        """
        options = self.options
        subject = self.redactor.text(subject)
        if self.mode == "passthrough" or options.allow_gaps.allow(kind, subject):
            return
        accept = options.fixes.allow_gaps([*options.allow_gaps.entries, entry_for(kind, subject)])
        lines = [f"{self.label}: {kind}: {what}.", *fixes, f"To accept it: {accept}"]
        gap = Gap(kind, subject, "\n  ".join(printable(self.redactor.text(line)) for line in lines))
        with self.lock:
            is_new = all((each.kind, each.subject) != (kind, subject) for each in self.gaps)
            if is_new:
                self.gaps.append(gap)
        if options.gaps == "error":
            raise self.stick(GapError(str(gap)))
        if is_new:
            logging.getLogger("agenttape").warning("%s", gap)


class Body(Protocol):
    """A call that is running for real."""

    @property
    def outer(self) -> Body | None:
        """The call in whose body it was made."""

    def lingers(self) -> bool:
        """Whether work that it started still belongs to it."""


class Frame(NamedTuple):
    """What a piece of code belongs to."""

    tape: ScopedTape | None
    """None marks code that is known to belong to no tape."""
    inside: Body | None = None
    """The real call whose body is running."""
    rerun: Body | None = None
    """The call whose body is running as a part of the program. To every hook, that is code like any other."""


class Adopted(Frame):
    """The frame of code that carries no tape, and has been given the only open one."""

    __slots__ = ()


OUTSIDE = Frame(None)

variable: ContextVar[Frame | None] = ContextVar("agenttape", default=None)
ambient: tuple[ScopedTape, ...] = ()
"""The open tapes that cover code which carries no tape of its own, such as a thread started earlier."""
_lock = threading.Lock()


def register(tape: ScopedTape) -> None:
    global ambient
    with _lock:
        ambient = (*ambient, tape)


def unregister(tape: ScopedTape) -> None:
    global ambient
    with _lock:
        ambient = tuple(each for each in ambient if each is not tape)


def candidates() -> list[ScopedTape]:
    """The tapes that code with none of its own might belong to: of nested ones, the innermost."""
    tapes = ambient
    return [tape for tape in tapes if not any(other.outer is tape for other in tapes)]


def possible_tapes() -> list[ScopedTape]:
    """The tapes that the caller may belong to. A replay that has ended is one for as long as its code runs.

    A passive tape is never among them, since it answers for nothing.
    """
    frame = variable.get()
    if frame is not None:
        tape = frame.tape
        if (
            tape is None
            or tape.passive
            or (tape.closed and not (tape.options.offline and workers.any_alive()))
        ):
            return []
        return [tape]
    tapes = [tape for tape in candidates() if not tape.closed]
    tied = cast("ScopedTape | None", adoption.tape_of_caller(tapes))
    return [tied] if tied and tied.closed else tapes


def current() -> Frame | None:
    """The caller's tape, or None. A caller that might belong to several is refused, unless all are recording."""
    frame = variable.get()
    if frame is not None:
        tape = frame.tape
        return None if tape is None or (tape.passive and tape.closed) else frame
    tapes = possible_tapes()
    if len(tapes) > 1:
        report_stray_call(tapes)
    if not tapes:
        return _of_ended_recording()
    if len(tapes) != 1:
        return None
    if not tapes[0].closed:
        adoption.adopt(tapes[0])
    return Adopted(tapes[0])


def _of_ended_recording() -> Frame | None:
    """The frame of a task that began on an older event loop during a recording, and has outlived it."""
    tape = cast("ScopedTape | None", adoption.recording_of_caller())
    return Adopted(tape) if tape and tape.has_let_go else None


def may_call_late(frame: Frame | None) -> bool:
    """Whether work that is started in this frame has to keep the hooks in place, should it outlive its tape."""
    if frame is None or frame.tape is None:
        return False
    if frame.tape.options.offline:
        return True
    # Replay never starts what a real call started, so it has nothing to refuse there.
    return frame.tape.mode != "passthrough" and not (frame.tape.passive or frame.inside or frame.tape.closed)


def report_stray_call(tapes: list[ScopedTape]) -> None:
    """Tells each tape of a call that might be any one's. Raises, and fails them all, if the call must not run."""
    thread = threading.current_thread().name
    may_run = all(tape.mode in ("record", "passthrough") for tape in tapes)
    what = f"a call came from the thread {thread}, which belongs to none of the {len(tapes)} open tapes, and "
    what += "is not recorded" if may_run else "did not run"
    fix = "Hand that thread agenttape.bind(function)."
    caveat = "Such a call can run only while all open tapes are recording."
    refusal: TapeError | None = None
    for tape in tapes:
        try:
            tape.report_gap("stray_call", f"thread {thread}", what, fix, caveat)
        except TapeError as error:
            refusal = refusal or error
    if not may_run:
        refusal = refusal or TapeError(f"{what}. {fix}")
    if refusal:
        for tape in tapes:
            tape.stick(refusal)
        raise refusal


def adopting_replay() -> ScopedTape | None:
    """The replay on whose behalf a caller that carries no tape starts a task or job."""
    tapes = possible_tapes()
    return tapes[0] if len(tapes) == 1 and tapes[0].options.offline else None


def tied_replay() -> ScopedTape | None:
    """The replay that a caller which carries no tape is tied to."""
    return cast("ScopedTape | None", adoption.tape_of_caller(candidates()))


def for_job() -> Frame | None:
    """The frame in which to run a job that the caller hands to a pool."""
    frame = variable.get()
    if frame is not None:
        return frame
    if tape := adopting_replay():
        return Adopted(tape)
    tapes = possible_tapes()
    return Adopted(tapes[0]) if tapes == [adoption.recording_of_caller()] else _of_ended_recording()


def is_background(frame: Frame) -> bool:
    """Whether the caller is on an older thread that its tape has only adopted, as a heartbeat is."""
    return _is_only_adopted(frame) and bool(
        frame.tape and threading.current_thread() in frame.tape.older_threads
    )


def _is_only_adopted(frame: Frame | None) -> bool:
    return isinstance(frame, Adopted) and not (frame.inside or frame.rerun)


def responsible() -> ScopedTape | None:
    """The caller's tape; but none inside a real call, whose body replay never enters, and no passive one."""
    frame = current()
    if frame is None or frame.tape is None or frame.inside or frame.tape.passive or frame.tape.has_let_go:
        return None
    return frame.tape


def passive_tape() -> ScopedTape | None:
    """The Recorder's tape that the caller carries, even if it has closed."""
    frame = variable.get()
    return frame.tape if frame and frame.tape and frame.tape.passive else None


def warn(message: str, stacklevel: int = 1) -> None:
    """Gives a `TapeWarning`. A Recorder logs it, since the program may have made warnings errors."""
    if tape := passive_tape():
        tape.note_fault("a replay may differ", message)
    else:
        warnings.warn(message, TapeWarning, stacklevel=stacklevel + 1)


def enclosing(inside: Body | None) -> Body | None:
    """The innermost real call that its work still belongs to."""
    while inside and not inside.lingers():
        inside = inside.outer
    return inside


def is_between_calls() -> bool:
    """Whether the caller is on a tape and inside no real call, so that a replay will run this code too."""
    frame = current()
    return frame is not None and enclosing(frame.inside) is None


def own_tape() -> ScopedTape | None:
    """The open tape that the caller carries."""
    frame = variable.get()
    if frame is None or frame.tape is None or frame.tape.closed or _is_only_adopted(frame):
        return None
    return frame.tape


def draws() -> Draws | None:
    """Where the caller's draws go. Inside a real call they go nowhere, since replay never enters it."""
    frame = variable.get()
    if frame is None or frame.tape is None or (frame.inside and frame.inside.lingers()):
        return None
    return None if _is_only_adopted(frame) else frame.tape.draws


class Entered:
    """Puts the code of a `with` block in a frame."""

    __slots__ = ("_before", "_frame")

    def __init__(self, frame: Frame | None) -> None:
        self._frame = frame

    def __enter__(self) -> None:
        self._before = variable.get()
        variable.set(self._frame)

    def __exit__(self, *_: Any) -> None:
        # Not `reset`: a fixture or a generator may leave in another context than it entered in.
        if variable.get() is self._frame:
            variable.set(self._before)
