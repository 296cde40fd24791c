"""The `process` gap: a replay starts a process, or connects to one through a Unix socket."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable
from typing import Any

from agenttape.runtime import callers
from agenttape.runtime.scope import ScopedTape

__tracebackhide__ = True

EVENTS = frozenset(
    (
        "subprocess.Popen",
        "os.system",
        "os.exec",
        "os.posix_spawn",
        "os.spawn",
        "os.startfile",
        "os.fork",
        "os.forkpty",
    )
)
"""The audit events that come before a process starts."""

# These ask the system about itself, or clean up after the interpreter.
_FOR_ITSELF = (
    "platform",
    "uuid",
    "ctypes.util",
    "multiprocessing.resource_tracker",
    "_osx_support",
    "_aix_support",
)
# A shell command that is one program and its arguments.
_SIMPLE_COMMAND = re.compile(r" *([\w./+-]+)(?: [^;&|<>`$()\n]*)?")
_FIX = "To have it served, {} inside an @agenttape.tool."


def on_event(tapes: Iterable[ScopedTape], event: str, args: tuple[Any, ...]) -> None:
    """Reports the process that an audit event announces."""
    if event == "subprocess.Popen":
        started(tapes, _program_of_popen(args[0], args[1]))
    elif any(callers.module_of(frame) == "subprocess" for frame in callers.standard_library()):
        return  # Popen has announced it already.
    elif event == "os.system":
        started(tapes, program_of_shell(args[0]))
    elif event in ("os.fork", "os.forkpty"):
        started(tapes, _program_of_fork())
    else:
        started(tapes, args[1] if event == "os.spawn" else args[0])


def started(tapes: Iterable[ScopedTape], program: Any) -> None:
    """Reports a process that is about to start."""
    if not any(callers.module_of(frame) in _FOR_ITSELF for frame in callers.standard_library()):
        name = os.path.basename(_text(program)).removesuffix(".exe")
        _report(tapes, name, f"the process {name} is started{callers.place()}", "start it")


def connected(tapes: Iterable[ScopedTape], path: Any) -> None:
    """Reports a Unix socket that is about to be used."""
    address = _text(path).replace("\0", "@")
    what = f"the process behind the Unix socket {address} is reached{callers.place()}"
    _report(tapes, os.path.basename(address), what, "connect to it")


def _report(tapes: Iterable[ScopedTape], name: str, what: str, action: str) -> None:
    for tape in tapes:
        # A forked child has a copy of the tape, and its parent has reported it.
        if tape.options.offline and tape.process_id == os.getpid():
            tape.report_gap("process", f"process:{name}", f"{what}, and runs for real", _FIX.format(action))


def program_of_shell(command: Any) -> str:
    """The one program that a shell command runs. A command that could run several counts as the shell."""
    simple = _SIMPLE_COMMAND.fullmatch(_text(command))
    return simple[1] if simple else "sh"


def _program_of_popen(executable: Any, arguments: Any) -> Any:
    if isinstance(arguments, str):  # Windows has joined them by now.
        return executable or re.split(r'"| ', arguments.lstrip('"'))[0]
    if executable == "/bin/sh" and list(arguments[1:2]) == ["-c"] and len(arguments) > 2:
        return program_of_shell(arguments[2])
    return executable or arguments[0]


def _program_of_fork() -> Any:
    """On Unix, `os.spawnv` and its kin are a fork and an exec."""
    for frame in callers.standard_library():
        if frame.f_code.co_name == "_spawnvef":
            return frame.f_locals.get("file")
    return sys.executable


def _text(value: Any) -> str:
    return os.fsdecode(value) if isinstance(value, str | bytes | os.PathLike) else str(value)
