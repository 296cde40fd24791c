"""`agenttape check`."""

from __future__ import annotations

import datetime as dt
import re
from collections import Counter
from pathlib import Path

import click

from agenttape.cassette.event import Json
from agenttape.cli.secrets import project_redactor
from agenttape.cli.terminal import FINDING, WRONG_CALL, json_option, paint, progress, say, say_json
from agenttape.drift.files import documents_in, is_cassette
from agenttape.engine.findings import Finding, examine
from agenttape.errors import shown
from agenttape.storage.cassettes import path_to_read
from agenttape.text import counted, printable

_HOURS = {"hours": 1, "days": 24, "weeks": 24 * 7, "years": 24 * 365}


def _age(context: click.Context, parameter: click.Parameter, text: str | None) -> dt.timedelta | None:
    if text is None:
        return None
    if found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) *([a-z]*)", text.strip().lower()):
        for unit, hours in _HOURS.items():
            if unit.startswith(found[2] or "d"):
                return dt.timedelta(hours=float(found[1]) * hours)
    raise click.BadParameter(f"{text!r} is no age. Give days, or a unit: 90, 12h, 90d, 6w or 1y.")


@click.command("check")
@click.argument("paths", nargs=-1)
@click.option(
    "--max-age", metavar="AGE", callback=_age, help="Fail on older cassettes: 90, 12h, 90d, 6w, 1y."
)
@click.option("--fail-on-edits", is_flag=True, help="Fail on edited events, which are otherwise only listed.")
@click.option("--redact", multiple=True, metavar="FIELD", help="A further secret field; !FIELD exempts one.")
@click.option(
    "--skip-others", is_flag=True, help="Skip files that are not cassettes, even if they are named."
)
@click.option("--schema", is_flag=True, help="Print the format's JSON Schema, and check nothing.")
@json_option
def command(
    paths: tuple[str, ...],
    max_age: dt.timedelta | None,
    fail_on_edits: bool,
    redact: tuple[str, ...],
    skip_others: bool,
    schema: bool,
    as_json: bool,
) -> None:
    """Validate cassettes; find secrets, edits and stale recordings.

    A path is a file or a folder; the default is this folder.
    """
    if schema:
        say_json(_schema())
        return
    files, skipped = _files(paths or (".",), skip_others)
    findings: list[tuple[str, Finding]] = []
    for file in progress(files, "Checking"):
        redactor = project_redactor(file, redact)
        findings += [(shown(file), finding) for finding in examine(file, redactor, max_age)]
    kinds = Counter(finding.kind for _, finding in findings)
    failed = kinds["invalid"] or kinds["secret"] or kinds["stale"] or (fail_on_edits and kinds["edited"])
    exit_code = WRONG_CALL if kinds["unreadable"] else FINDING if failed else 0
    if as_json:
        listed = [{"path": name, **finding._asdict()} for name, finding in findings]
        say_json({"ok": not exit_code, "checked": len(files), "skipped": skipped, "findings": listed})
    else:
        for name, (kind, message, line, _) in findings:
            place = f"{name}, line {line}" if line else name
            say(f"{printable(place)}: {paint(kind, kind)}: {printable(message)}", err=kind == "unreadable")
        say(_summary(len(files), skipped, kinds))
    if exit_code:
        raise SystemExit(exit_code)


def _files(paths: tuple[str, ...], skip_others: bool) -> tuple[list[Path], int]:
    """The cassettes, and how many other files were passed over."""
    wanted: dict[Path, bool] = {}
    for name in paths:
        path = path_to_read(name)
        if path.is_dir():
            wanted |= {file: is_cassette(file) for file in documents_in(path) if file not in wanted}
        else:
            wanted[path] = not skip_others or is_cassette(path)
    files = [file for file, keep in wanted.items() if keep]
    return files, len(wanted) - len(files)


def _summary(checked: int, skipped: int, kinds: Counter[str]) -> str:
    found = (counted(n, kind) if kind == "secret" else f"{n} {kind}" for kind, n in kinds.items())
    line = f"Checked {counted(checked, 'cassette')}: {', '.join(found) or 'no findings'}."
    if skipped:
        what = "is not a cassette" if skipped == 1 else "are not cassettes"
        line += f" Skipped {counted(skipped, 'file')} that {what}."
    return line


def _schema() -> Json:
    from agenttape.cassette.schema import Cassette

    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Cassette.model_json_schema()}
