"""What the program's interpreter does in place of its own start: open the tape, then run the program."""

from __future__ import annotations

import builtins
import json
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

import click

from agenttape.cli.exec import command
from agenttape.cli.launch import servers
from agenttape.cli.launch.lifetime import Lifetime
from agenttape.cli.launch.python_command import PythonCommand, read_command
from agenttape.cli.tape_options import open_session
from agenttape.cli.terminal import WRONG_CALL, Failure, explain
from agenttape.errors import TapeError


def main(typed: str) -> None:
    """`typed` is the arguments of `agenttape exec`, as JSON."""
    try:
        flags = command.make_context("agenttape exec", json.loads(typed)).params
        python = read_command(flags["program"])
        if python.kind == "script":
            os.stat(python.target)
        _arrange(python)
        session = open_session(flags["cassette"], flags, in_program=True)
    except (click.ClickException, TapeError, OSError) as error:
        Failure(error.format_message() if isinstance(error, click.ClickException) else explain(error)).show()
        raise SystemExit(WRONG_CALL) from None
    lifetime = Lifetime(session)
    servers.watch(session, python, lifetime.refuse)
    session.enter_for_good()
    try:
        _run(python)
    except BaseException as error:
        if not lifetime.is_its_process():
            raise
        status = lifetime.main_raised(error)
        if isinstance(error, SystemExit):
            raise
        if status:
            trace = _from_the_program(error.__traceback__)
            sys.excepthook(type(error), error.with_traceback(trace), trace)
        raise SystemExit(status) from None


def _arrange(python: PythonCommand) -> None:
    """Gives `sys.argv` and `sys.path` what Python would have given them."""
    option = {"script": [], "module": ["-m"], "code": ["-c"]}[python.kind]
    sys.orig_argv = [*python.interpreter, *option, python.target, *python.arguments]
    sys.argv = [*(option or [python.target]), *python.arguments]
    if _is_archive_or_folder(python):
        sys.path.insert(0, os.path.abspath(python.target))
    elif not sys.flags.safe_path:
        beside = os.path.dirname(os.path.realpath(python.target))
        sys.path.insert(0, {"script": beside, "module": os.getcwd(), "code": ""}[python.kind])


def _is_archive_or_folder(python: PythonCommand) -> bool:
    return python.kind == "script" and pkgutil.get_importer(python.target) is not None


def _run(python: PythonCommand) -> None:
    # runpy's public functions take `__main__` away when its code ends, and threads may still need it then.
    run_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module)["__builtins__"] = builtins
    if python.kind == "module":
        run_as_main(python.target)
    elif python.kind == "code":
        exec(compile(python.target, "<string>", "exec", dont_inherit=True), vars(module))
    elif _is_archive_or_folder(python):
        run_as_main("__main__", alter_argv=False)
    else:
        path = module.__file__ = os.path.abspath(python.target)
        loader = module.__loader__ = SourceFileLoader("__main__", path)
        exec(compile(loader.get_data(path), path, "exec", dont_inherit=True), vars(module))


def _from_the_program(trace: TracebackType | None) -> TracebackType | None:
    while trace and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    return trace
