"""`agenttape snapshot`."""

from __future__ import annotations

import json
import os
import pkgutil
import re
import sys
from pathlib import Path
from typing import Any

import click

from agenttape import snapshots
from agenttape.cli.diff import fail_on_option, markdown_option, report
from agenttape.cli.terminal import Failure, json_option, say, say_json
from agenttape.errors import file_error, shown
from agenttape.snapshots import Snapshot, Store, aliases
from agenttape.snapshots.snapshot import MARK, SHORT
from agenttape.snapshots.store import FOLDER, from_document
from agenttape.snapshots.taking import taken
from agenttape.storage import yaml_writer
from agenttape.storage.documents import SUFFIXES, Document, read_bytes
from agenttape.text import counted, printable

_store_option = click.option(
    "--store",
    default=FOLDER,
    show_default=True,
    metavar="FOLDER",
    callback=lambda _context, _parameter, folder: Store(folder),
    help="The folder of snapshots.",
)


def _pairs(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> Any:
    values = {}
    for pair in given:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise click.BadParameter("it must be KEY=VALUE")
        try:
            values[key] = json.loads(text)
        except (ValueError, RecursionError):
            values[key] = text
    return values or None


@click.group()
def command() -> None:
    """Keep and compare versions of an agent's configuration.

    A snapshot is named by NAME (its newest version), NAME@VERSION, a tag, or the start of its hash.
    """


@command.command()
@click.argument("name")
@click.argument("source", required=False)
@click.option("--model", help="The model's name.")
@click.option(
    "--param", "params", multiple=True, callback=_pairs, metavar="KEY=VALUE", help="A model parameter."
)
@click.option("--system-prompt", help="The system prompt.")
@click.option("--system-prompt-file", type=click.Path(path_type=Path), help="A file with the system prompt.")
@click.option("--config", multiple=True, callback=_pairs, metavar="KEY=VALUE", help="A setting of your own.")
@click.option(
    "--event", type=int, metavar="SEQ", help="The cassette's model call to take.  [default: its first]"
)
@click.option("--description", "-m", help="What this version is for.")
@click.option("--author", help="Who made it.  [default: you]")
@click.option("--parent", help="The snapshot that it follows.  [default: the newest of its name]")
@click.option("--tag", "tags", multiple=True, help="A tag, such as baseline.")
@click.option("--redact", multiple=True, metavar="FIELD", help="A further field that holds a secret.")
@_store_option
@json_option
def create(
    name: str,
    source: str | None,
    event: int | None,
    system_prompt_file: Path | None,
    store: Store,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Save the next version of NAME.

    SOURCE is a cassette, a YAML or JSON file of values, a snapshot in the store, or MODULE:ATTRIBUTE for an
    agent, which imports that module. The options add to it. A VALUE is JSON, or else text.
    """
    if system_prompt_file:
        if arguments["system_prompt"] is not None:
            raise click.UsageError("give --system-prompt or --system-prompt-file, not both")
        try:
            arguments["system_prompt"] = (
                read_bytes(system_prompt_file).decode("utf-8-sig").replace("\r\n", "\n")
            )
        except UnicodeDecodeError:
            raise file_error(system_prompt_file, None, "save the file as UTF-8") from None
    found: Any = source
    if source and not _is_file(source):
        is_agent = re.fullmatch(r"[\w.]+:[\w.]+", source) and not store.list(source)
        found = _imported(source) if is_agent else store.load(source)
    before = {each.version for each in store.list(name)}
    saved = store.save(taken(found, name, event, arguments))
    _warn(saved)
    if as_json:
        say_json(_described(saved))
    else:
        verb = "unchanged" if saved.version in before else "created"
        say(printable(f"{verb} {saved.label}  {saved.hash[:SHORT]}  {shown(saved.path or '')}"))


@command.command("list")
@click.argument("name", required=False)
@click.option("--tag", help="Only those with this tag.")
@_store_option
@json_option
def list_(name: str | None, tag: str | None, store: Store, as_json: bool) -> None:
    """List the snapshots, or the versions of NAME."""
    found = [each for each in store.list(name) if tag is None or tag in each.tags]
    if as_json:
        say_json([_described(each) for each in found])
        return
    rows = [
        [
            printable(cell or "")
            for cell in (
                s.label,
                s.hash[:SHORT],
                (s.created_at or "")[:10],
                s.model,
                ",".join(s.tags),
                s.description,
            )
        ]
        for s in found
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())
    if not rows:
        say(printable(f"no snapshots in {shown(store.folder)}"))


@command.command()
@click.argument("snapshot")
@_store_option
@json_option
def show(snapshot: str, store: Store, as_json: bool) -> None:
    """Check a snapshot against its hash, and print it."""
    found = snapshots.load(snapshot) if _is_file(snapshot) else store.load(snapshot)
    _warn(found)
    if as_json:
        say_json(_described(found))
    else:
        say(printable(yaml_writer.dumps(found.to_dict()).rstrip("\n"), lines=True))


@command.command()
@click.argument("old")
@click.argument("new", required=False)
@fail_on_option
@_store_option
@json_option
@markdown_option
def diff(old: str, new: str | None, fail_on: str, store: Store, as_json: bool, markdown: bool) -> None:
    """Compare two snapshots, or one with its parent. Either may be a cassette or a file of values."""
    sides = [_side(each, store) for each in (old, new) if each is not None]
    if new is None:
        if not sides[0].parent:
            raise Failure(f"{sides[0].label} has no parent: name two snapshots")
        sides.insert(0, store.load(sides[0].parent))
    if not (as_json or markdown):
        say(printable(f"{sides[0].label} -> {sides[1].label}"))
    ends = [{"snapshot": each.label, "hash": each.hash} for each in sides]
    report(snapshots.diff(*sides), fail_on, as_json, markdown, old=ends[0], new=ends[1])


@command.command()
@click.argument("snapshot")
@click.argument("tags", nargs=-1, required=True)
@click.option("--remove", is_flag=True, help="Take the tags off.")
@_store_option
@json_option
def tag(snapshot: str, tags: tuple[str, ...], remove: bool, store: Store, as_json: bool) -> None:
    """Tag a snapshot. The tag `baseline` keeps it from being pruned."""
    tagged = store.tag(snapshot, *tags, remove=remove)
    if as_json:
        say_json(_described(tagged))
    else:
        say(printable(f"{tagged.label}: {', '.join(tagged.tags) or 'no tags'}"))


@command.command()
@click.option("--keep", type=click.IntRange(0), metavar="N", help="Also keep the newest N of each name.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@_store_option
@json_option
def prune(keep: int | None, dry_run: bool, store: Store, as_json: bool) -> None:
    """Remove all snapshots but those tagged `baseline`."""
    gone = store.prune(keep, dry_run=dry_run)
    if as_json:
        say_json([_described(each) for each in gone])
        return
    for each in gone:
        say(printable(f"{each.label}  {each.hash[:SHORT]}"))
    say(f"{counted(len(gone), 'snapshot')} {'would be removed' if dry_run else 'removed'}")


def _is_file(text: str) -> bool:
    return text.lower().endswith(SUFFIXES)


def _side(text: str, store: Store) -> Snapshot:
    if not _is_file(text):
        return store.load(text)
    document = Document(Path(os.path.abspath(text)))
    if isinstance(document.data, dict) and MARK in document.data:
        return from_document(document)
    return taken(document, None, None, {})


def _imported(reference: str) -> Any:
    sys.path.insert(0, os.getcwd())
    try:
        return pkgutil.resolve_name(reference)
    except Exception as error:
        raise Failure(f"{reference} cannot be imported: {type(error).__name__}: {error}") from None


def _warn(snapshot: Snapshot) -> None:
    if text := aliases.warning(snapshot.model, snapshot.answered_by):
        say(printable(f"warning: {text}"), err=True)


def _described(snapshot: Snapshot) -> dict[str, Any]:
    return {"path": shown(snapshot.path or ""), "tags": [], **snapshot.to_dict()}
