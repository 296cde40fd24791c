"""`agenttape recover`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from agenttape.cassette.event import Json
from agenttape.cli.terminal import WRONG_CALL, explain, json_option, progress, say, say_json
from agenttape.engine.recovery import recover
from agenttape.errors import CassetteError, shown
from agenttape.storage import journal
from agenttape.storage.cassettes import cassette_path
from agenttape.text import counted, printable


@click.command("recover")
@click.argument("paths", nargs=-1, required=True)
@json_option
def command(paths: tuple[str, ...], as_json: bool) -> None:
    """Write NAME.new.yaml from the journal of a run that was killed.

    A path is a cassette, or a folder for all the journals below it. No file is overwritten.
    """
    files = list(dict.fromkeys(file for path in paths for file in _journals(path)))
    recovered: list[Json] = []
    skipped: list[Json] = []
    failed = False
    for file in progress(files, "Recovering"):
        try:
            result = recover(file)
        except (CassetteError, OSError) as error:
            skipped.append({"path": shown(file), "reason": explain(error)})
            failed = True
            continue
        if result is None:
            skipped.append({"path": shown(file), "reason": "its run is still going on"})
        elif result.path:
            recovered.append({"path": shown(result.path), "calls": result.calls})
    if as_json:
        say_json({"recovered": recovered, "skipped": skipped})
    else:
        for each in recovered:
            name = printable(each["path"])
            say(
                f"Recovered {counted(each['calls'], 'call')}. To keep them: agenttape accept {shlex.quote(name)}"
            )
        for each in skipped:
            say(printable(f"Skipped {each['path']}: {each['reason']}"), err=True)
        if not recovered:
            say("Nothing was recovered.")
    if failed:
        raise SystemExit(WRONG_CALL)


def _journals(path: str) -> list[Path]:
    if path and Path(path).is_dir():
        return journal.journals_below(Path(path).absolute())
    cassette = cassette_path(path)
    if not cassette.parent.is_dir():
        raise click.BadParameter(f"{printable(shown(cassette.parent))} is not a folder", param_hint="PATHS")
    return journal.journals_of(cassette)
