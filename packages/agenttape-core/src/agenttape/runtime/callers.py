"""Reading the stack, to learn on whose behalf a socket is used or a process is started."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from types import FrameType

from agenttape.runtime.freeze import sites

# Test runners and debuggers talk to their other halves from the middle of a test.
_TOOLS = (
    "xdist",
    "execnet",
    "pytest_rerunfailures",
    "vscode_pytest",
    "debugpy",
    "pydevd",
    "_pydev",
    "pudb",
    "rpdb",
    "remote_pdb",
    "web_pdb",
)


def frames() -> Iterator[FrameType]:
    """Yields the caller's frames, the nearest first."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_a_go_between(frame: FrameType) -> bool:
    package = module_of(frame).partition(".")[0]
    return package in sys.stdlib_module_names or package in ("agenttape", "blockbuster")


def standard_library() -> Iterator[FrameType]:
    """Yields the standard library's frames between here and the nearest code of anyone else."""
    for frame in frames():
        if not _is_a_go_between(frame):
            return
        if module_of(frame).partition(".")[0] in sys.stdlib_module_names:
            yield frame


def is_a_developer_tool() -> bool:
    """Whether the caller is a test runner or a debugger, and not the program."""
    for frame in frames():
        if module_of(frame) in ("bdb", "pdb"):
            return True
        if not _is_a_go_between(frame):
            return module_of(frame).startswith(_TOOLS)
    return False


def place() -> str:
    """Names the nearest line of the user's code, or else the nearest library, for the end of a sentence."""
    library = ""
    for frame in frames():
        if sites.is_the_users(frame):
            return f" at {os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"
        if not (library or _is_a_go_between(frame)):
            library = f" by {module_of(frame).partition('.')[0]}"
    return library
