"""Following a tape into the callbacks that it leaves on an event loop, and into the tasks that it adopts."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from agenttape.runtime import adoption, scope, workers
from agenttape.runtime.patches import Patches

_call = functools.partial.__call__


def install(patches: Patches) -> None:
    def on_asyncio(module: ModuleType) -> None:
        _hook(patches, module.BaseEventLoop)

    def on_uvloop(module: ModuleType) -> None:
        _hook(patches, module.Loop, timer="call_later")

    patches.when_imported("asyncio", on_asyncio)
    patches.when_imported("uvloop", on_uvloop)


def _hook(patches: Patches, loop: type, timer: str = "call_at") -> None:
    """`timer` is the one of `call_at` and `call_later` that the other one calls."""
    patches.wrap(loop, "create_task", _watching_tasks)
    patches.wrap(loop, timer, _watching_timers)
    for name in ("call_soon", "call_soon_threadsafe"):
        patches.wrap(loop, name, _watching_callbacks)


def _watching_tasks(create_task: Any) -> Any:
    def watching(*args: Any, **kwargs: Any) -> Any:
        task = create_task(*args, **kwargs)
        frame = scope.variable.get()
        if frame is None:
            if tape := scope.adopting_replay():
                adoption.tie(task, tape)
            elif len(tapes := scope.possible_tapes()) == 1 and tapes[0].mode == "record":
                adoption.note_task(task, tapes[0])
        elif scope.may_call_late(frame):
            workers.watch(task)
        return task

    return watching


def _watching_callbacks(call_soon: Any) -> Any:
    def watching(loop: Any, callback: Any, *args: Any, context: Any = None) -> Any:
        return call_soon(loop, _watched(loop, callback, context), *args, context=context)

    return watching


def _watching_timers(call_at: Any) -> Any:
    def watching(loop: Any, *args: Any, **kwargs: Any) -> Any:
        context = kwargs.get("context")
        if len(args) > 1:
            args = (args[0], _watched(loop, args[1], context), *args[2:])
        elif "callback" in kwargs:
            kwargs["callback"] = _watched(loop, kwargs["callback"], context)
        return call_at(loop, *args, **kwargs)

    return watching


def _watched(loop: Any, callback: Any, context: Any) -> Any:
    """The callback, wrapped if it belongs to a tape."""
    # A task's steps are most of a loop's callbacks, and the task is watched as a whole.
    if isinstance(getattr(callback, "__self__", None), sys.modules["asyncio"].Future):
        return callback
    frame = scope.variable.get() if context is None else context.get(scope.variable)
    if frame is None and context is None and not _is_the_loops_own(callback):
        tape = scope.tied_replay()
        frame = scope.Adopted(tape) if tape else None
    if not (frame and scope.may_call_late(frame) and callable(callback)):
        return callback
    watched = _Callback(callback)
    watched.frame, watched.loop = frame, loop
    workers.watch(watched)
    return watched


def _is_the_loops_own(callback: Callable[..., Any]) -> bool:
    """A transport sets itself up through callbacks. Its connection must not be tied, as later tapes may use it."""
    return str(getattr(callback, "__module__", "")).startswith("asyncio.")


class _Callback(functools.partial[Any]):
    """A pending callback of a tape. Its loop drops it when it is cancelled, and the weak watch ends with that."""

    frame: scope.Frame
    loop: Any
    _ran = False

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            if scope.variable.get() is self.frame:
                return _call(self, *args, **kwargs)
            with scope.Entered(self.frame):
                return _call(self, *args, **kwargs)
        finally:
            self._ran = True

    def done(self) -> bool:
        # A library may keep the handle of a timer whose loop has closed, and which will never run.
        return self._ran or self.loop.is_closed()
