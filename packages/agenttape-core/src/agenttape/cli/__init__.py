"""The `agenttape` command. Each subcommand is the `command` of the module with its name.

Exit codes: 0 fine, 1 a finding, 2 a wrong call or an unreadable file.
"""

from __future__ import annotations

import errno
import importlib
import io
import sys
from typing import Any

import click

from agenttape import __version__
from agenttape.cli.terminal import Failure, Found, explain
from agenttape.errors import MismatchError, NetworkBlockedError, TapeError

_COMMANDS = (
    "show",
    "diff",
    "accept",
    "recover",
    "import",
    "check",
    "view",
    "snapshot",
    "proxy",
    "run",
    "exec",
    "mcp",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        try:
            command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        except ModuleNotFoundError as error:
            if error.name != f"{__name__}.{cmd_name}":
                raise
            return None
        return command

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            # A cassette may hold any character, and a terminal may not.
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (MismatchError, NetworkBlockedError) as error:
            raise Found(explain(error)) from None
        except (TapeError, OSError) as error:
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise  # As in `agenttape show | head`; click ends quietly.
            raise Failure(explain(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="agenttape")
def main() -> None:
    """Read, compare, check and serve AgentTape's cassettes.

    Exit codes: 0 fine, 1 a finding, 2 a wrong call or an unreadable file.
    """
