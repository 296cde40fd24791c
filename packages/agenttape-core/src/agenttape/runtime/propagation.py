"""The one set of hooks that notices a new thread, task or pool job.

They carry the tape into it, name it for its draws, and keep the tape from being lost in another process.
"""

from __future__ import annotations

import functools
import inspect
import sys
import threading
import warnings
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any, TypeVar, cast

from agenttape.errors import TapeError, TapeWarning
from agenttape.runtime import adoption, event_loops, lanes, scope, timeouts, workers
from agenttape.runtime.freeze.task_paths import TaskPaths
from agenttape.runtime.patches import Patches
from agenttape.runtime.pool_jobs import PoolJob

F = TypeVar("F", bound=Callable[..., Any])


def bind(function: F) -> F:
    """Carry the current tape to a worker that was not started inside it: `queue.put(agenttape.bind(job))`.

    Each call of the result counts as one pool job.
    """
    frame = scope.current()
    return carrying(function, scope.Frame(*frame) if frame else scope.OUTSIDE)


def carrying(function: F, frame: scope.Frame | None) -> F:
    return cast("F", functools.wraps(function)(_bound(function, frame)))


def _bound(function: F, frame: scope.Frame | None) -> F:
    if inspect.iscoroutinefunction(function):

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            with scope.Entered(frame):
                return await function(*args, **kwargs)

        return cast("F", awaited)

    def job(*args: Any, **kwargs: Any) -> Any:
        with scope.Entered(frame), lanes.Job():
            return function(*args, **kwargs)

    return cast("F", job)


def _watch(worker: Any, frame: scope.Frame | None) -> None:
    if scope.may_call_late(frame):
        workers.watch(worker)


def _task_paths() -> TaskPaths | None:
    frame = scope.variable.get()
    if frame is None or frame.tape is None or not (frame.tape.names_tasks or frame.tape.draws.kinds):
        return None
    draws = scope.draws()
    return draws.task_paths if draws else None


def _note_threads(threads: Iterable[threading.Thread], frame: scope.Frame | None) -> None:
    if frame and frame.tape and frame.tape.options.mode in ("replay", "extend"):
        with frame.tape.lock:
            frame.tape.threads.update(tuple(threads))


def install(patches: Patches) -> None:
    event_loops.install(patches)
    patches.wrap(threading.Thread, "start", _start_thread)
    patches.when_imported("concurrent.futures.thread", lambda module: _pools(patches, module))
    patches.when_imported(
        "asyncio", lambda module: patches.wrap(module.BaseEventLoop, "create_task", _create_task)
    )
    patches.when_imported("anyio._backends._asyncio", lambda module: _anyio(patches, module))
    patches.when_imported("multiprocessing.pool", lambda module: _multiprocessing_pools(patches, module))
    for module, cls, name in (
        ("multiprocessing.process", "BaseProcess", "start"),
        ("concurrent.futures.process", "ProcessPoolExecutor", "submit"),
    ):
        patches.when_imported(module, functools.partial(_processes, patches, cls, name))


def _start_thread(start: Any) -> Any:
    def carry(thread: threading.Thread) -> Any:
        frame = scope.variable.get()
        if frame is not None and thread.ident is None:
            if paths := _task_paths():
                paths.note_thread(thread)
            run, own = thread.run, vars(thread).get("run")

            def once() -> None:
                if own is None:
                    del vars(thread)["run"]
                else:
                    vars(thread)["run"] = own
                with scope.Entered(frame):
                    run()

            vars(thread)["run"] = once
            _note_threads([thread], frame)
            _watch(thread, frame)
        elif frame is None and not _is_pool_worker(thread):
            if tape := scope.tied_replay():
                adoption.tie(thread, tape)
            elif tape := scope.adopting_replay():
                adoption.note_thread(thread, tape)
        return start(thread)

    return carry


def _is_pool_worker(thread: threading.Thread) -> bool:
    """A pool's worker serves every tape, and each of its jobs carries its own."""
    home = getattr(getattr(thread, "_target", None) or type(thread), "__module__", None)
    return str(home).startswith(("concurrent.futures.", "anyio.", "multiprocessing."))


def _pools(patches: Patches, module: ModuleType) -> None:
    def make(submit: Any) -> Any:
        def carry(pool: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
            if _is_an_interpreter_pool(pool):
                _report_interpreter()
                with scope.Entered(None):
                    return submit(pool, function, *args, **kwargs)
            frame, name = scope.for_job(), None
            if paths := _task_paths():
                function, name = paths.job(function)
            adopted_by = frame.tape if isinstance(frame, scope.Adopted) else None
            job = PoolJob(_bound(function, frame), name, adopted_by)
            # A worker that this job causes to start belongs to no tape: it will serve other jobs too.
            with scope.Entered(None):
                future = submit(pool, job, *args, **kwargs)
            future._agenttape_job = job
            if frame and frame.tape and not (frame.inside or frame.tape.closed):
                frame.tape.pool_jobs.add(pool, job)
            _watch(future, frame)
            _note_threads(getattr(pool, "_threads", ()), frame)
            return future

        return carry

    def callbacks(add: Any) -> Any:
        def carry(future: Any, fn: Any) -> Any:
            frame = scope.variable.get()
            return add(future, fn if frame is None else _bound(fn, frame))

        return carry

    patches.wrap(module.ThreadPoolExecutor, "submit", make)
    patches.wrap(module._base.Future, "add_done_callback", callbacks)


def _anyio(patches: Patches, module: ModuleType) -> None:
    """anyio carries the context to its workers by itself, but each job needs a lane."""
    backend = getattr(module, "AsyncIOBackend", None)
    if backend is None:
        return
    run = backend.run_sync_in_worker_thread

    async def carry(function: Any, *args: Any, **kwargs: Any) -> Any:
        job = _bound(function, scope.for_job())
        try:
            with scope.Entered(None):
                return await run(job, *args, **kwargs)
        except sys.modules["asyncio"].CancelledError:
            timeouts.give_up()
            raise

    patches.set(backend, "run_sync_in_worker_thread", staticmethod(carry))


def _create_task(create_task: Any) -> Any:
    def noting(*args: Any, **kwargs: Any) -> Any:
        task = create_task(*args, **kwargs)
        if scope.variable.get():
            lanes.note_birth(task)
            if paths := _task_paths():
                paths.note_task(task)
        return task

    return noting


def _multiprocessing_pools(patches: Patches, module: ModuleType) -> None:
    def make(original: Any) -> Any:
        def carry(pool: Any, func: Any, *args: Any, **kwargs: Any) -> Any:
            if not isinstance(pool, module.ThreadPool):
                _refuse_process()
                return original(pool, func, *args, **kwargs)
            return original(pool, _bound(func, scope.for_job()), *args, **kwargs)

        return carry

    for name in ("apply_async", "_map_async", "imap", "imap_unordered"):
        patches.wrap(module.Pool, name, make)


def _processes(patches: Patches, cls: str, name: str, module: ModuleType) -> None:
    def make(original: Any) -> Any:
        def refusing(*args: Any, **kwargs: Any) -> Any:
            _refuse_process()
            return original(*args, **kwargs)

        return refusing

    patches.wrap(getattr(module, cls), name, make)


def _refuse_process() -> None:
    tape = scope.responsible()
    if tape is None or tape.closed or tape.mode == "passthrough":
        return
    message = (
        "work was handed to another process, whose tools would run for real in replay, so a replay refuses it. "
        "Use threads, or start the process inside an @agenttape.tool."
    )
    if tape.mode != "record":
        raise tape.stick(TapeError(message))
    warnings.warn(message, TapeWarning, stacklevel=3)


def _report_interpreter() -> None:
    tape = scope.responsible()
    if tape and tape.options.offline:
        tape.report_gap(
            "process",
            "process:InterpreterPoolExecutor",
            "a job is handed to another interpreter, where its tools and requests run for real",
            "To have it served, use threads, or submit it inside an @agenttape.tool.",
        )


def _is_an_interpreter_pool(pool: Any) -> bool:
    """Python 3.14 has a thread pool whose jobs leave this interpreter, and so its hooks."""
    module = sys.modules.get("concurrent.futures.interpreter")
    return module is not None and isinstance(pool, module.InterpreterPoolExecutor)
