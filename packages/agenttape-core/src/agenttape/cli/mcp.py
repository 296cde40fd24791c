"""`agenttape mcp`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

from agenttape.cli.tape_options import Wrapping, cassette_argument, open_session, tape_options


@click.command("mcp", cls=Wrapping, no_args_is_help=True)
@cassette_argument
@tape_options
def command(cassette: Path | None, program: list[str], **flags: Any) -> None:
    """Stand in for a stdio MCP server.

    In replay the server is never started. It exits with 1 after a miss or an unplayed event.
    """
    import asyncio

    from agenttape.proxy.stdio import StandIn

    environment = dict(os.environ)  # The tape adds placeholder keys, which a real server must not get.
    raise SystemExit(asyncio.run(StandIn(open_session(cassette, flags), program, environment).run()))
