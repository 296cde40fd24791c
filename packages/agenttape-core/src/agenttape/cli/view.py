"""`agenttape view`."""

from __future__ import annotations

import webbrowser
from pathlib import Path

import click

from agenttape.cli.secrets import redacted_diff, redacted_run
from agenttape.cli.terminal import file_settings, say
from agenttape.drift import diff
from agenttape.drift.files import is_cassette
from agenttape.errors import UsageError, shown
from agenttape.storage.cassettes import load
from agenttape.storage.documents import write_bytes
from agenttape.text import printable
from agenttape.viewer.page import SIGNATURE, page


@click.command("view")
@click.argument("cassette")
@click.argument("other", required=False)
@click.option("-o", "--output", metavar="FILE", help="Where to write; - prints. Default: NAME.html, here.")
@click.option("--open", "browse", is_flag=True, help="Open the page in a browser.")
def command(cassette: str, other: str | None, output: str | None, browse: bool) -> None:
    """Write a cassette, or the difference of two, as one HTML page.

    The page needs no network. It holds all that the cassettes hold.
    """
    runs = [load(path) for path in (cassette, other) if path is not None]
    changes = None
    if other is not None:
        changes = redacted_diff(diff(*runs, match=file_settings(cassette).get("match")), cassette)
    text = page([redacted_run(run) for run in runs], changes).encode()
    if output == "-":
        click.echo(text, nl=False)
        return
    target = Path(output or f"{Path(cassette).stem}.html").absolute()
    if target.is_file():
        if is_cassette(target):
            raise UsageError(f"{shown(target)} is a cassette: give --output a name that ends in .html")
        chosen = output and target.suffix.lower() in (".html", ".htm")
        if not chosen and target.stat().st_size and SIGNATURE.encode() not in target.read_bytes():
            raise UsageError(f"{shown(target)} exists, and is not such a page: choose another with --output")
    elif target.exists():
        raise UsageError(f"{shown(target)} is not a file: give --output a file's name")
    write_bytes(target, text)
    say(printable(shown(target)))
    if browse and not webbrowser.open(target.as_uri()):
        say("No browser was found.", err=True)
