"""`agenttape accept`."""

from __future__ import annotations

from pathlib import Path

import click

from agenttape.cli.terminal import FINDING, WRONG_CALL, json_option, progress, say, say_json
from agenttape.drift.files import baseline_of, candidates_in
from agenttape.errors import CassetteError, file_error, shown
from agenttape.storage.cassettes import accept, cassette_path, load, new_path
from agenttape.text import printable


@click.command("accept")
@click.argument("paths", nargs=-1, required=True)
@click.option("--force", is_flag=True, help="Replace a cassette even if it has changed since the new run.")
@json_option
def command(paths: tuple[str, ...], force: bool, as_json: bool) -> None:
    """Make NAME.new.yaml the cassette.

    A path is a cassette, its NAME.new.yaml, or a folder for all the new runs in it.
    """
    cassettes = list(dict.fromkeys(cassette for path in paths for cassette in _cassettes(path)))
    accepted, refused, exit_code = [], [], 0
    for cassette in progress(cassettes, "Accepting"):
        try:
            accept(cassette, force)
            accepted.append(shown(cassette))
        except CassetteError as error:
            conflict = error.__cause__ is None and _loads(new_path(cassette))
            message = f"{error}, or give --force" if conflict else str(error)
            refused.append({"path": shown(cassette), "message": message})
            exit_code = max(exit_code, FINDING if conflict else WRONG_CALL)
    if as_json:
        say_json({"accepted": accepted, "refused": refused})
    else:
        say("\n".join(f"Accepted {printable(name)}" for name in accepted) or "Nothing was accepted.")
        for each in refused:
            say(f"Error: {printable(each['message'])}", err=True)
    if exit_code:
        raise SystemExit(exit_code)


def _cassettes(path: str) -> list[Path]:
    if path and Path(path).is_dir():
        return [cassette for cassette, _ in candidates_in(Path(path).absolute())]
    cassette = cassette_path(path)
    if not new_path(cassette).exists():
        cassette = baseline_of(cassette) or cassette
    if not new_path(cassette).exists():
        raise file_error(new_path(cassette), None, "the file does not exist, so there is nothing to accept")
    return [cassette]


def _loads(path: Path) -> bool:
    try:
        load(path)
    except CassetteError:
        return False
    return True
