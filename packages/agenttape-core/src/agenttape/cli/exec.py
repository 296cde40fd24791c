"""`agenttape exec`."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from typing import Any, NoReturn

import click

from agenttape.cli.launch.python_command import PythonCommand, read_command
from agenttape.cli.tape_options import Wrapping, cassette_argument, program_options, tape_options
from agenttape.cli.terminal import Failure

# Any Python can run this, and so say that it lacks AgentTape. The working directory leaves the path meanwhile.
_BOOTSTRAP = """\
import sys
if sys.path[:1] == [""]:
    del sys.path[0]
try:
    from agenttape.cli.launch.main import main
except (ImportError, SyntaxError) as error:
    sys.stderr.write(
        "Error: the tape cannot be put into %s: %s. Install this version of AgentTape in its environment.\\n"
        % (sys.executable, error)
    )
    sys.exit(2)
main(sys.argv[1])
"""


class _Exec(Wrapping):
    """Keeps its arguments as they were typed, for the program's interpreter to read again."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["typed"] = list(args)
        return super().parse_args(ctx, args)


@click.command("exec", cls=_Exec, no_args_is_help=True)
@cassette_argument
@tape_options
@program_options
@click.pass_context
def command(ctx: click.Context, /, program: list[str], **flags: Any) -> None:
    """Run an unchanged Python program on a tape.

    COMMAND is `python SCRIPT`, `python -m MODULE` or a console script such as `uvicorn`. Its model and tool calls
    are recorded or served. The exit status is the program's, or 1 after a miss or an unplayed event. A clean
    shutdown on SIGTERM or SIGINT is success.
    """
    _become(read_command(program), ctx.meta["typed"])


def _become(python: PythonCommand, typed: list[str]) -> NoReturn:
    """Replaces this process, so that each signal reaches the program once, and no kill leaves it behind."""
    arguments = [*python.interpreter, "-c", _BOOTSTRAP, json.dumps(typed)]
    try:
        if sys.platform == "win32":  # There `exec` would return to the shell at once.
            signal.signal(signal.SIGINT, lambda *_: None)
            raise SystemExit(subprocess.call(arguments))
        os.execvp(arguments[0], arguments)
    except OSError as error:
        raise Failure(f"{arguments[0]} cannot be run: {error.strerror}") from None
