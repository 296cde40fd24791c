"""`agenttape run`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from agenttape.cli.tape_options import (
    Wrapping,
    cassette_argument,
    gateway_options,
    open_gateway,
    tape_options,
)


@click.command("run", cls=Wrapping, no_args_is_help=True)
@cassette_argument
@gateway_options
@tape_options
def command(cassette: Path | None, program: list[str], **flags: Any) -> None:
    """Run a command with its HTTP recorded or replayed.

    The command gets NAME_BASE_URL and a placeholder NAME_API_KEY for each upstream. The exit status is the
    command's, or 1 after a miss or an unplayed event.
    """
    import asyncio

    session, opening = open_gateway(cassette, flags)

    from agenttape.proxy.serve import around

    raise SystemExit(asyncio.run(around(session, opening, program)))
