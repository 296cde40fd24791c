"""`agenttape proxy`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agenttape.cli.tape_options import cassette_argument, gateway_options, open_gateway, tape_options
from agenttape.cli.terminal import json_option

if TYPE_CHECKING:
    from agenttape.proxy.gateway import Gateway


@click.command("proxy")
@cassette_argument
@gateway_options
@tape_options
@json_option
@click.option(
    "--watch-stdin",
    is_flag=True,
    help="Stop when standard input ends. Unless its last line is 'ok', the run counts as failed.",
)
def command(cassette: Path | None, as_json: bool, watch_stdin: bool, **flags: Any) -> None:
    """Record or replay HTTP for a program in any language.

    Each upstream is served under /NAME on loopback. The first line printed is the proxy's URL. SIGINT or
    SIGTERM stops it and saves the recording. It exits with 1 after a miss or an unplayed event.
    """
    import asyncio

    session, opening = open_gateway(cassette, flags)

    from agenttape.proxy.command_session import say
    from agenttape.proxy.serve import until_stopped

    def announce(gateway: Gateway) -> None:
        urls = {each.name: f"{gateway.url}/{each.name}" for each in gateway.upstreams}
        if as_json:
            click.echo(json.dumps({"url": gateway.url, "mode": session.tape.mode, "upstreams": urls}))
            return
        click.echo(gateway.url)
        say(f"{session.tape.mode}, {session.tape.label}: serving {', '.join(urls.values())}")

    raise SystemExit(asyncio.run(until_stopped(session, opening, announce, watch_stdin)))
