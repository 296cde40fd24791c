"""`agenttape accept`."""

from __future__ import annotations

import functools
import re
import shlex
from pathlib import Path

import click

from agenttape.cassette.pack import payload_hash
from agenttape.cassette.run import Cassette
from agenttape.cli.secrets import project_redactor
from agenttape.cli.terminal import FINDING, WRONG_CALL, json_option, progress, say, say_json
from agenttape.drift.files import candidates_in
from agenttape.engine.unchanged import redated
from agenttape.errors import CassetteError, file_error, shown
from agenttape.storage.cassettes import accept, baseline_of, cassette_path, content_of, load, new_path
from agenttape.text import printable

_COMMENT = re.compile(rb"(?m)(?:^|\s)(#[^\r\n]*)")


@click.command("accept")
@click.argument("paths", nargs=-1, required=True)
@click.option("--force", is_flag=True, help="Replace a cassette even if it has changed since the new run.")
@json_option
def command(paths: tuple[str, ...], force: bool, as_json: bool) -> None:
    """Make NAME.new.yaml the cassette.

    A path is a cassette, its NAME.new.yaml, or a folder for all the new runs in it. A run that ended in a miss,
    or that a later run has outdated, is accepted only by its name.
    """
    found = {path: _cassettes(path) for path in paths}
    cassettes = list(dict.fromkeys(pair for pairs in found.values() for pair in pairs))
    named = {candidate for path in paths if not _is_folder(path) for _, candidate in found[path]}
    accepted, refused, exit_code = [], [], 0
    for cassette, candidate in progress(cassettes, "Accepting"):
        if candidate not in named and (caution := _caution(candidate)):
            name = shown(candidate)
            message = (
                f"{name} was left, because {caution}. "
                f"Delete it, or to keep it: agenttape accept {shlex.quote(name)}"
            )
            refused.append({"path": shown(cassette), "message": message})
            exit_code = max(exit_code, FINDING)
            continue
        try:
            accept(cassette, force, candidate, functools.partial(_unchanged, cassette))
            accepted.append(shown(cassette))
        except CassetteError as error:
            conflict = error.__cause__ is None and _loads(candidate)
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


def _unchanged(cassette: Path, run: Cassette) -> bytes | None:
    """The old cassette with the run's date, if the run says nothing new and has no edit or comment of its own."""
    old, new = content_of(cassette), content_of(run.path) if run.path else None
    if old is None or new is None or set(_COMMENT.findall(new)) - set(_COMMENT.findall(old)):
        return None
    if any(stored.get("hash") != payload_hash(stored) for stored in run.stored):
        return None
    return redated(cassette, old, run, project_redactor(cassette))


def _is_folder(path: str) -> bool:
    return bool(path) and Path(path).is_dir()


def _caution(candidate: Path) -> str | None:
    try:
        return load(candidate).caution
    except CassetteError:  # Accepting it reports that.
        return None


def _cassettes(path: str) -> list[tuple[Path, Path]]:
    """Each cassette with the file that is to replace it."""
    if _is_folder(path):
        # A numbered run is accepted only by its name.
        pairs = candidates_in(Path(path).absolute())
        return [(old, new) for old, new in pairs if new == new_path(old)]
    given = cassette_path(path)
    if new_path(given).exists():
        return [(given, new_path(given))]
    baseline = baseline_of(given)
    if baseline and given.exists():
        return [(baseline, given)]
    raise file_error(
        new_path(baseline or given), None, "the file does not exist, so there is nothing to accept"
    )


def _loads(path: Path) -> bool:
    try:
        load(path)
    except CassetteError:
        return False
    return True
