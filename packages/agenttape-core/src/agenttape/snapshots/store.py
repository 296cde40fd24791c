"""A folder of snapshots, one YAML file for each version."""

from __future__ import annotations

import builtins
import copy
import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from agenttape.cassette.text import brief
from agenttape.cassette.validate import Invalid, check, check_typed
from agenttape.errors import UsageError, shown
from agenttape.snapshots.parts import PARTS
from agenttape.snapshots.snapshot import FORMAT, MARK, Snapshot, label, labels, redactor_for
from agenttape.storage.cassettes import locked
from agenttape.storage.documents import Document, write_document
from agenttape.text import suggest

BASELINE = "baseline"
FOLDER = "snapshots"

_FILE = re.compile(r"(.+)-v([0-9]{1,9})\.yaml")


def file_stem(name: str) -> str:
    """One step of a path on any file system, and distinct for distinct names, also where case is not told apart."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:60]
    if safe == name and not re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d|", name):
        return name
    return f"{safe}+{hashlib.sha256(name.encode('utf-8', 'surrogatepass')).hexdigest()[:8]}"


def load(path: str | os.PathLike[str]) -> Snapshot:
    """Read one snapshot's file. A CassetteError names the line if it is invalid, or if its content was changed."""
    return from_document(Document(Path(os.path.abspath(path))))


def from_document(document: Document) -> Snapshot:
    """As `load`, for a file that has been parsed already."""
    try:
        _validate(document.data)
        snapshot = Snapshot._restored(document.data, document.path)
        if snapshot.hash != document.data["hash"]:
            raise Invalid(
                ("hash",),
                "the integrity check failed: the content does not match its hash. Restore the file; or, to keep "
                "an edit, move it out of the store and give it to `agenttape snapshot create`",
            )
    except Invalid as fault:
        raise document.error(fault) from None
    return snapshot


def _validate(data: object) -> None:
    from agenttape.snapshots.schema import File

    if not isinstance(data, dict) or MARK not in data:
        raise Invalid((), f"this is not a snapshot: it must be a mapping with `{MARK}: {FORMAT}`")
    if type(data[MARK]) is int and data[MARK] > FORMAT:
        cause = f"snapshot format {brief(data[MARK])} is newer than this AgentTape reads: upgrade AgentTape"
        raise Invalid((MARK,), cause)
    check(File, data, ())
    for part in PARTS:
        check_typed(data.get(part), (part,))


class Store:
    """A reference to a snapshot is `name` (its newest version), `name@2`, a tag (its newest), or a hash's start."""

    def __init__(self, folder: str | os.PathLike[str] = FOLDER) -> None:
        self.folder = Path(os.path.abspath(folder))

    def __repr__(self) -> str:
        return f"<Store {shown(self.folder)}>"

    def save(self, snapshot: Snapshot, name: str | None = None) -> Snapshot:
        """Keep it as the next version of its name. If the newest has the same content, that one gains its tags."""
        if not isinstance(snapshot, Snapshot):
            raise UsageError(
                f"save takes a Snapshot: give the {type(snapshot).__name__} to snapshots.take first"
            )
        if name is None and snapshot.name is None:
            raise UsageError('the snapshot has no name: give it one, as in save(snapshot, "support")')
        saved = copy.copy(snapshot)
        saved.name = name = label("name", snapshot.name if name is None else name, redactor_for())
        with locked(self.folder):
            files = self._files(name)
            newest = load(files[max(files)]) if files else None
            if newest and newest == snapshot:
                newest.description = snapshot.description or newest.description
                newest.answered_by = snapshot.answered_by or newest.answered_by
                return _write(newest, (*newest.tags, *snapshot.tags))
            if saved.parent and not re.fullmatch(r"[0-9a-f]{64}", saved.parent):
                saved.parent = self.load(saved.parent).hash
            saved.parent = saved.parent or (newest.hash if newest else None)
            saved.version = max(files, default=0) + 1
            saved.path = self.folder / f"{file_stem(name)}-v{saved.version}.yaml"
            return _write(saved, saved.tags)

    def load(self, reference: str) -> Snapshot:
        """The snapshot that a reference means, checked against its hash."""
        if not isinstance(reference, str):
            raise UsageError(f"a reference to a snapshot must be text, not {reference!r}")
        versioned = re.fullmatch(r"(.+)@([0-9]{1,9})", reference)
        name = versioned[1] if versioned else reference
        if files := self._files(name):
            version = int(versioned[2]) if versioned else max(files)
            if version not in files:
                known = ", ".join(map(str, sorted(files)))
                raise UsageError(
                    f"{shown(self.folder)} has no version {version} of {brief(name)}, only {known}"
                )
            return load(files[version])
        everything = self.list()
        found = [each for each in everything if reference in each.tags]
        if not found and len(reference) >= 4:
            found = [each for each in everything if each.hash.startswith(reference)]
            if len(set(found)) > 1:
                raise UsageError(
                    f"several hashes in {shown(self.folder)} start with {reference}: give more of it"
                )
        elif len({each.name for each in found}) > 1:
            choice = ", ".join(each.label for each in found)
            raise UsageError(
                f"the tag {brief(reference)} is on snapshots of several names: use one of {choice}"
            )
        if found:
            return found[-1]
        words = dict.fromkeys(word for each in everything for word in (each.name or "", *each.tags))
        hint = suggest(reference, words) if words else "it is empty, or does not exist"
        raise UsageError(f"no snapshot {brief(reference)} in {shown(self.folder)}: {hint}")

    def list(self, name: str | None = None) -> builtins.list[Snapshot]:
        """Every snapshot, or every version of one name: by name, oldest first."""
        files = self._files(name).values() if name else (path for path, _, _ in self._entries())
        return sorted(map(load, files), key=lambda each: (each.name, each.version))

    def find(self, tag: str) -> builtins.list[Snapshot]:
        """The snapshots that have this tag."""
        return [each for each in self.list() if tag in each.tags]

    def tag(self, reference: str | Snapshot, *tags: str | Iterable[str], remove: bool = False) -> Snapshot:
        """Add tags to a snapshot, or remove them. Its hash stays the same."""
        given = tuple(tag for each in tags for tag in labels(each, redactor_for()))
        with locked(self.folder):
            snapshot = self.load(reference.label if isinstance(reference, Snapshot) else reference)
            if isinstance(reference, Snapshot) and snapshot != reference:
                raise UsageError(
                    f"{snapshot.label} in {shown(self.folder)} is another snapshot: save this one first"
                )
            if not remove:
                return _write(snapshot, (*snapshot.tags, *given))
            if absent := [tag for tag in given if tag not in snapshot.tags]:
                raise UsageError(f"{snapshot.label} has no tag {brief(absent[0])}")
            return _write(snapshot, tuple(tag for tag in snapshot.tags if tag not in given))

    def prune(self, keep: int | None = None, *, dry_run: bool = False) -> builtins.list[Snapshot]:
        """Remove all but those tagged `baseline`, and the newest `keep` of each name. Returns what went."""
        if keep is not None and (type(keep) is not int or keep < 0):
            raise UsageError(f"keep must be a whole number, 0 or more, not {keep!r}")
        with locked(self.folder):
            everything = self.list()
            doomed = [
                each
                for index, each in enumerate(everything)
                if BASELINE not in each.tags
                and sum(later.name == each.name for later in everything[index + 1 :]) >= (keep or 0)
            ]
            if keep is None and doomed and len(doomed) == len(everything):
                raise UsageError(
                    f"no snapshot in {shown(self.folder)} is tagged {BASELINE}, so pruning would remove them all. "
                    "Tag one, or say how many of each name to keep"
                )
            for each in () if dry_run else doomed:
                assert each.path
                each.path.unlink()
        return doomed

    def _entries(self) -> builtins.list[tuple[Path, str, int]]:
        if self.folder.exists() and not self.folder.is_dir():
            raise UsageError(f"{shown(self.folder)} is not a folder")
        matches = ((path, _FILE.fullmatch(path.name)) for path in self.folder.glob("*.yaml"))
        return [(path, found[1], int(found[2])) for path, found in matches if found]

    def _files(self, name: str) -> dict[int, Path]:
        wanted = file_stem(name)
        return {version: path for path, stem, version in self._entries() if stem == wanted}


def _write(snapshot: Snapshot, tags: tuple[str, ...]) -> Snapshot:
    assert snapshot.path
    snapshot.tags = tuple(dict.fromkeys(tags))
    stored = snapshot.to_dict()
    try:
        _validate(stored)
    except Invalid as fault:
        raise UsageError(f"{snapshot.label} cannot be saved: {fault}") from None
    write_document(snapshot.path, stored)
    return snapshot
