"""Cassettes on disk, and the `NAME.new.yaml` beside them."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import hashlib
import itertools
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agenttape.cassette.event import FORMAT, Json
from agenttape.cassette.pack import pack
from agenttape.cassette.resolve import resolve
from agenttape.cassette.run import Cassette
from agenttape.cassette.validate import Invalid, check_typed, validate, validate_event
from agenttape.cassette.values import TAG, BadValue
from agenttape.errors import CassetteError, UsageError, file_error, shown
from agenttape.storage import blobs, old_lines, syntax, vectors
from agenttape.storage.documents import (
    SUFFIXES,
    Document,
    is_private,
    no_collection,
    read_bytes,
    serialize,
    write_bytes,
)

NOTHING = "nothing"

_PLAIN_KEYS = ("recorded_at", "note", "utc_offset", "caution", "replaces", "forked_after")
_REPLACES = re.compile(rb'(?m)^(?:  ")?replaces"?: "?(?:nothing|[0-9a-f]{64})\b')
_CAUTION = re.compile(rb'(?m)^(?:caution: .*|  "caution": .*,\r?)\n')


def cassette_path(path: str | os.PathLike[str]) -> Path:
    """The absolute path, with `.yaml` added unless it has one of the three endings."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise UsageError(f"a cassette's path must be a str or a Path that names a file, not {path!r}")
    whole = Path(os.path.abspath(path))
    if not whole.name:
        raise UsageError(f"a cassette's path must name a file, not {path!r}")
    return whole if whole.suffix.lower() in SUFFIXES else whole.with_name(whole.name + ".yaml")


def path_to_read(path: str | os.PathLike[str]) -> Path:
    """As `cassette_path`, except that a path which exists keeps its name."""
    if isinstance(path, str | os.PathLike) and os.path.exists(path):
        return Path(os.path.abspath(path))
    return cassette_path(path)


def new_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}.new{path.suffix}")


def free_new_path(path: Path, *, reuse: bool = False, number: int | None = None) -> Path:
    """`NAME.new.yaml`; or, if that is taken or a `number` is given, a name such as `NAME.run-2.new.yaml`.

    With `reuse`, the file of an earlier run is free.
    """
    numbers = itertools.count(2 if number is None else number)
    numbered = (path.with_name(f"{path.stem}.run-{each}.new{path.suffix}") for each in numbers)
    names = itertools.chain([new_path(path)] if number is None else [], numbered)
    return next(name for name in names if not os.path.lexists(name) or (reuse and is_candidate(name)))


def baseline_of(path: Path) -> Path | None:
    """For `NAME.new.yaml` and `NAME.run-2.new.yaml`, `NAME.yaml`."""
    name = blobs.without_new(path.stem)
    return path.with_name(name + path.suffix) if path.stem.endswith(".new") and path.stem != ".new" else None


def is_candidate(path: Path) -> bool:
    """Whether a run wrote this file beside its cassette. One that only has such a name is somebody's own."""
    try:
        return bool(_REPLACES.search(path.read_bytes().replace(b"\0", b"")))
    except OSError:
        return False


def add_caution(candidate: Path, caution: str) -> None:
    """Gives a `NAME.new.yaml` a `caution`, unless it has one. The other lines stay as they are."""
    content = read_bytes(candidate)
    if (replaces := _REPLACES.search(content)) and not _CAUTION.search(content):
        line = f'  "caution": "{caution}",\n' if replaces[0].startswith(b" ") else f"caution: {caution}\n"
        write_bytes(candidate, content[: replaces.start()] + line.encode() + content[replaces.start() :])


unsaved: dict[Path, Callable[[], None]] = {}
"""For each cassette whose open tape has put off saving, what makes it save."""


def catch_up(path: Path) -> None:
    if save := unsaved.pop(path, None):
        save()


def load(path: str | os.PathLike[str]) -> Cassette:
    """Read a cassette. Anything wrong with it is a CassetteError that names the file, the line and the cause."""
    catch_up(cassette_path(path))
    return parse(path_to_read(path))


def parse(path: Path, content: bytes | None = None) -> Cassette:
    """As `load`; from `content`, if the file has been read already."""
    return from_document(Document(path, content))


@no_collection()
def from_document(document: Document) -> Cassette:
    """As `load`, for a file that has been parsed already."""
    try:
        data = _with_blobs(document)
        validate(data)
        events = resolve(data["events"], data["agenttape"])
    except Invalid as fault:
        raise document.error(fault) from None
    for index, event in enumerate(events):
        event.locate = functools.partial(document.line, ("events", index))
    header = {key: data.get(key) for key in _PLAIN_KEYS}
    return Cassette(
        events,
        document.path,
        draws=data.get("draws") or {},
        stored=data["events"],
        start={key: data[key] for key in ("inputs", "starting_state") if data.get(key) is not None},
        format=data["agenttape"],
        **header,
    )


def _with_blobs(document: Document) -> Any:
    """The document's data, its typed values checked and its blobs read in."""
    cache: dict[tuple[str, str], str] = {}
    has_vectors = any(value[TAG] == "vectors" for value in document.typed)
    ranges = vectors.restore(document.data, document.path) if has_vectors else set()
    for value in document.typed:
        if id(value) in ranges:
            continue
        try:
            if value[TAG] == "blob":
                blobs.restore(value, document.path, cache)
            else:
                check_typed(blobs.restore(value, document.path, cache) if cache else value, ())
        except (BadValue, Invalid) as fault:
            raise Invalid(_path_to(value, document.data) or (), str(fault)) from None
    return blobs.restore(document.data, document.path, cache) if cache else document.data


def _path_to(wanted: Any, data: Any) -> syntax.Path | None:
    if data is wanted:
        return ()
    steps = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    for step, item in steps:
        if (rest := _path_to(wanted, item)) is not None:
            return (step, *rest)
    return None


def to_document(cassette: Cassette, labels: Mapping[int, int] | None = None) -> Json:
    """What a file stores for a cassette. Its events must already be redacted."""
    document: Json = {"agenttape": FORMAT}
    for key in ("recorded_at", "note", "caution", "replaces", "utc_offset"):
        if (value := getattr(cassette, key)) is not None:
            document[key] = value
    events = pack(cassette.events, labels)
    for event, stored in zip(cassette.events, events, strict=True):
        if event.seq == cassette.forked_after:
            document["forked_after"] = stored["seq"]
    if "inputs" in cassette.start:
        document["inputs"] = cassette.start["inputs"]
    document["events"] = events
    if "starting_state" in cassette.start:
        document["starting_state"] = cassette.start["starting_state"]
    if cassette.draws:
        document["draws"] = cassette.draws
    return document


class Rendered(NamedTuple):
    """A cassette's file, known to load."""

    content: bytes
    left_out: list[str]
    """Why each event that could not be written is not in it."""
    loaded: Cassette
    private: bool = False

    def error(self, path: Path) -> CassetteError:
        more = f", and {len(self.left_out) - 1} more" if len(self.left_out) > 1 else ""
        return file_error(
            path, None, f"it holds the run, except what cannot be saved: {self.left_out[0]}{more}"
        )


def render(
    path: Path, cassette: Cassette, *, private: bool = False, original: old_lines.Original | None = None
) -> Rendered:
    """Makes the content for a file, writes its blobs, and loads it once. Events that do not load are left out.

    A `private` file is for its owner alone, and holds its blobs itself. Events that came from an `original`
    keep their lines.
    """
    left_out: list[str] = []
    while True:
        found: dict[str, bytes] = {}
        document = to_document(cassette, original.labels if original else None)
        reused = old_lines.reuse(document["events"], original.cassette) if original else {}
        if not private:
            document["events"] = vectors.extract(document["events"], path, found)
            document = blobs.extract(document, found)
        blobs.write(path, found)
        content = serialize(path, document)
        try:
            rendered = Rendered(content, left_out, parse(path, content), private)
            return _with_old_lines(path, rendered, original, reused) if original and reused else rendered
        except CassetteError:
            if not (faults := _faults_in(path, document["events"])):
                raise
        events = cassette.events
        left_out += [
            f"{events[at].kind} {events[at].name} (call {at + 1}): {why}" for at, why in faults.items()
        ]
        cassette = dataclasses.replace(
            cassette, _events=[e for at, e in enumerate(events) if at not in faults]
        )


def _with_old_lines(
    path: Path, rendered: Rendered, original: old_lines.Original, reused: dict[int, int]
) -> Rendered:
    content = old_lines.spliced(rendered.content, original, reused)
    # The old lines may need an anchor that is gone.
    with contextlib.suppress(CassetteError):
        if content and content != rendered.content and parse(path, content).stored == rendered.loaded.stored:
            return rendered._replace(content=content)
    return rendered


def _faults_in(path: Path, events: list[Json]) -> dict[int, str]:
    """For the index of each stored event that does not load, the cause."""
    faults = {}
    for index, event in enumerate(events):
        try:
            validate_event(_with_blobs(Document(path, serialize(path, {"events": [event]})))["events"][0], ())
        except (CassetteError, Invalid) as fault:
            faults[index] = str(fault)
    return faults


def write(path: Path, rendered: Rendered) -> None:
    write_bytes(path, rendered.content, private=rendered.private)


def fingerprint(content: bytes | None) -> str:
    """What `replaces` holds for a cassette with this content."""
    return NOTHING if content is None else hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def content_of(path: Path) -> bytes | None:
    return read_bytes(path) if os.path.exists(path) else None


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other processes from writing this cassette. The lock file stays out of the user's folders."""
    import tempfile

    from filelock import FileLock

    user = os.getuid() if hasattr(os, "getuid") else "user"
    folder = Path(tempfile.gettempdir(), f"agenttape-locks-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    # 256 locks serve all cassettes, so the folder does not grow.
    with FileLock(folder / f"{hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:2]}.lock"):
        yield


def accept(
    path: Path,
    force: bool = False,
    candidate: Path | None = None,
    instead: Callable[[Cassette], bytes | None] = lambda run: None,
) -> None:
    """Promote `NAME.new.yaml` to the cassette, unless the cassette has changed since it was written.

    `instead` is given the new run, and may return other content for the cassette.
    """
    candidate = candidate or new_path(path)
    with locked(path):
        run = load(candidate)
        replaces = run.replaces
        if not force and replaces not in (None, fingerprint(content_of(path))):
            raise file_error(path, None, f"it has changed since {shown(candidate)} was written; record again")
        # Line by line, so that edits and comments in the candidate survive.
        written = read_bytes(candidate)
        lines = (_CAUTION.sub(b"", written, count=1) if run.caution else written).splitlines(keepends=True)
        marks = (b"replaces: ", b'  "replaces": ')
        own = [
            line for line in lines[:-2] if line.startswith(marks) and replaces and replaces.encode() in line
        ]
        is_last_json_key = bool(own) and own[0].startswith(marks[1]) and not own[0].rstrip().endswith(b",")
        content = b"".join(line for line in lines if is_last_json_key or line not in own[:1])
        write_bytes(path, instead(run) or content, private=is_private(candidate))
        candidate.unlink()
        blobs.sweep(path)
