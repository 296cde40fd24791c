"""Importing several files into one folder: what each is, and which name its cassettes get."""

from __future__ import annotations

import itertools
import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from agenttape.errors import CassetteError, shown
from agenttape.importing import otlp, sources, traces, vcrpy, writing
from agenttape.importing.sources import NotImportable
from agenttape.importing.steps import Run
from agenttape.redaction import Redactor
from agenttape.storage.documents import SUFFIXES

_READ_SUFFIXES = (*SUFFIXES, ".jsonl", ".ndjson")


class Input(NamedTuple):
    """A file to import."""

    path: Path
    name: Path
    """Its path below the folder that was given, or else its name."""


class Skipped(NamedTuple):
    """A file, or a conversation in it, that did not become a cassette."""

    path: Path
    cause: CassetteError | NotImportable


def inputs_in(path: Path, target: Path) -> list[Input]:
    """Returns a file, or the files below a folder. Those in a `target` folder inside it are earlier results."""
    path, target = Path(os.path.abspath(path)), Path(os.path.abspath(target))
    if not path.is_dir():
        return [Input(path, Path(path.name))]
    found = []
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(folder, name) != target)
        files = [Path(folder, name) for name in sorted(names) if name[0] != "."]
        found += [
            Input(f, f.relative_to(path)) for f in files if _unzipped(f).suffix.lower() in _READ_SUFFIXES
        ]
    return found


class Importer:
    """Is given each file with `read`, and then each of its `traces` with `write_trace`.

    Traces wait until all files are read, because their log records may be in another one.
    """

    def __init__(self, folder: Path, redactor: Callable[[], Redactor], *, overwrite: bool) -> None:
        self._folder, self._redactor, self._overwrite = Path(os.path.abspath(folder)), redactor, overwrite
        self.written: list[Path] = []
        self.skipped: list[Skipped] = []
        self.traces: dict[Input, list[otlp.Span]] = {}
        self._logs: dict[otlp.SpanKey, list[otlp.Record]] = defaultdict(list)
        self._only_logs: dict[Path, set[otlp.SpanKey]] = {}
        self._taken: set[str] = set()

    def read(self, file: Input) -> None:
        try:
            documents = sources.read(file.path)
            first = documents[0]
            if len(documents) == 1 and vcrpy.is_cassette(first.data):
                name = _unzipped(file.name)
                is_usual = name.suffix.lower() in SUFFIXES
                self._write(
                    vcrpy.read(first), file, name if is_usual else name.with_name(f"{name.name}.yaml")
                )
            elif otlp.is_otlp(first.data):
                self._read_otlp(file, documents)
            elif isinstance(first.data, dict) and "agenttape" in first.data:
                raise NotImportable("it is an AgentTape cassette already")
            else:
                raise NotImportable(
                    "it is neither a vcrpy cassette, which has `interactions`, nor OTLP JSON, which has `resourceSpans`"
                )
        except (CassetteError, NotImportable) as cause:
            self._skip(file.path, cause)

    def _read_otlp(self, file: Input, documents: list[sources.Source]) -> None:
        for document in documents:
            if not (otlp.is_otlp(document.data) or document.data == {}):
                raise document.error((), "this line is not OTLP JSON")
        spans = [span for document in documents for span in otlp.spans(document)]
        logs: dict[otlp.SpanKey, list[otlp.Record]] = defaultdict(list)
        for document in documents:
            for key, record in otlp.log_records(document):
                if not (record.time and record in logs[key]):  # An exporter may send a batch twice.
                    logs[key].append(record)
        for key, records in logs.items():
            self._logs[key] += [record for record in records if record not in self._logs[key]]
        if logs and not spans:
            self._only_logs[file.path] = set(logs)
        else:
            self.traces[file] = spans

    def write_trace(self, file: Input) -> None:
        name = _unzipped(file.name)
        stem = name.stem if name.suffix.lower() in _READ_SUFFIXES else name.name
        try:
            found = list(traces.conversations(self.traces[file], self._logs))
        except CassetteError as error:
            self._skip(file.path, error)
            return
        for number, run in enumerate(found, 1):
            try:
                if isinstance(run, NotImportable):
                    raise run
                self._write(
                    run, file, name.with_name(f"{stem}-{number}.yaml" if found[1:] else f"{stem}.yaml")
                )
            except (CassetteError, NotImportable) as cause:
                self._skip(file.path, cause)

    def finish(self) -> None:
        """Reports the files of log records that belonged to no span."""
        keys = {span.key for spans in self.traces.values() for span in spans}
        for path, logged in self._only_logs.items():
            if keys.isdisjoint(logged):
                self._skip(
                    path, NotImportable("it holds only log records. Import it together with their trace")
                )

    def _write(self, run: Run, file: Input, name: Path) -> None:
        # Two inputs may have one name, also on a file system that ignores case.
        numbered = (name.with_stem(f"{name.stem}-{number}") for number in itertools.count(2))
        name = next(
            each for each in itertools.chain([name], numbered) if str(each).lower() not in self._taken
        )
        self._taken.add(str(name).lower())
        target = self._folder / name
        if os.path.lexists(target) and not self._overwrite:
            raise NotImportable(f"{shown(target)} exists. To overwrite it, pass --force")
        writing.write(run, file.path, target, self._redactor())
        self.written.append(target)

    def _skip(self, path: Path, cause: CassetteError | NotImportable) -> None:
        own = itertools.takewhile(lambda each: each.path == path, reversed(self.skipped))
        if all(str(each.cause) != str(cause) for each in own):
            self.skipped.append(Skipped(path, cause.with_traceback(None)))


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
