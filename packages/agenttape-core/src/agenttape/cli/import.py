"""`agenttape import`."""

from __future__ import annotations

from pathlib import Path

import click

from agenttape.cli.secrets import project_redactor
from agenttape.cli.terminal import FINDING, WRONG_CALL, Failure, explain, json_option, progress, say, say_json
from agenttape.errors import CassetteError, shown
from agenttape.importing.importer import Importer, inputs_in
from agenttape.storage.documents import check_writable
from agenttape.text import counted, printable


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--to",
    "folder",
    metavar="FOLDER",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the cassettes are written.",
)
@click.option("--force", is_flag=True, help="Overwrite files that exist.")
@click.option("--redact", multiple=True, metavar="NAME", help="Redact this too, as redact= does.")
@json_option
def command(
    files: tuple[Path, ...], folder: Path, force: bool, redact: tuple[str, ...], as_json: bool
) -> None:
    """Make cassettes of vcrpy cassettes and OpenTelemetry traces.

    A FILE may be a folder, for all the files below it. It exits with 1 if something was skipped, and with 2 if
    a file cannot be read. The other files are imported all the same.
    """
    target = folder.absolute() / "cassette.yaml"
    check_writable(target)
    inputs = list({each.path: each for file in files for each in inputs_in(file, folder)}.values())
    if not inputs:
        raise Failure(f"{shown(files[0])} holds no YAML, JSON or JSON Lines file")
    importer = Importer(folder, lambda: project_redactor(target, redact), overwrite=force)
    for each in progress(inputs, "Importing"):
        importer.read(each)
    for each in progress(list(importer.traces), "Importing traces"):
        importer.write_trace(each)
    importer.finish()
    skipped = [{"path": shown(each.path), "reason": explain(each.cause)} for each in importer.skipped]
    if as_json:
        say_json({"written": [shown(path) for path in importer.written], "skipped": skipped})
    else:
        for entry in skipped:
            named = entry["reason"].startswith(entry["path"])
            say(printable(f"Skipped {'' if named else entry['path'] + ': '}{entry['reason']}"), err=True)
        say(printable(f"Wrote {counted(len(importer.written), 'cassette')} to {shown(folder)}."))
    if importer.skipped:
        is_unreadable = any(isinstance(each.cause, CassetteError) for each in importer.skipped)
        raise SystemExit(WRONG_CALL if is_unreadable else FINDING)
