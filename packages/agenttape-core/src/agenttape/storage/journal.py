"""The journal's file: lines of JSON that a run appends as its calls end, so that a kill loses none of them.

The journals of `NAME.yaml` stand in a hidden folder beside it, which only its owner can read and which git
ignores. A writer holds a lock on its file for as long as it lives.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agenttape.cassette.event import Json
from agenttape.errors import file_error
from agenttape.storage import cassettes

_PREFIX = ".agenttape-journal-"
_SUFFIX = ".jsonl"


def folder_of(cassette: Path) -> Path:
    # By a hash, since the cassette's own name may be as long as a name can be.
    return cassette.with_name(_PREFIX + hashlib.sha256(os.fsencode(cassette.name)).hexdigest()[:16])


def journals_of(cassette: Path) -> list[Path]:
    return sorted(folder_of(cassette).glob(f"*{_SUFFIX}")) if os.path.isdir(folder_of(cassette)) else []


def journals_below(folder: Path) -> list[Path]:
    return sorted(folder.rglob(f"{_PREFIX}*/*{_SUFFIX}"))


def _lock(journal: Path) -> Any:
    from filelock import FileLock

    return FileLock(journal.with_suffix(".lock"), timeout=0, mode=0o600, thread_local=False)


@contextlib.contextmanager
def claimed(journal: Path) -> Iterator[bool]:
    """Gives True, and keeps others out, unless the journal's writer is still running."""
    lock = _lock(journal)
    try:
        lock.acquire()
    except TimeoutError:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


def read(journal: Path) -> Iterator[tuple[int, Json]]:
    """Each record with its line. A last line that a kill cut short is left out."""
    with journal.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                return
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError) as error:
                raise file_error(journal, number, f"the journal is damaged: {error}") from None


def _alone_in(folder: Path, shared: bool) -> contextlib.AbstractContextManager[None]:
    return cassettes.locked(folder) if shared else contextlib.nullcontext()


def remove(journal: Path, shared: bool = True) -> None:
    """Deletes a journal, and its folder with the last one."""
    folder = journal.parent
    with _alone_in(folder, shared), contextlib.suppress(OSError):
        for suffix in (_SUFFIX, ".lock", ".tmp"):
            journal.with_suffix(suffix).unlink(missing_ok=True)
        if {each.name for each in folder.iterdir()} <= {".gitignore"}:
            (folder / ".gitignore").unlink(missing_ok=True)
            folder.rmdir()


class JournalFile:
    """One writer's journal. Its methods raise OSError, and then leave the lines that were there whole."""

    def __init__(self, cassette: Path, shared: bool = True) -> None:
        """`shared`: other runs may have a cassette of this name, and so the same folder."""
        self._cassette, self._shared = cassette, shared
        self.path = folder_of(cassette) / f"{os.getpid()}-{os.urandom(4).hex()}{_SUFFIX}"
        self._lock: Any = None

    def append(self, text: str) -> None:
        self._write(self.path, text)

    def replace(self, text: str) -> None:
        """Swaps the whole content in one step."""
        temporary = self.path.with_suffix(".tmp")
        try:
            self._write(temporary, text)
            os.replace(temporary, self.path)
        finally:
            temporary.unlink(missing_ok=True)

    def release(self) -> None:
        """Leaves the journal to be recovered."""
        if self._lock:
            self._lock.release()
            self._lock = None

    def delete(self) -> None:
        if self._lock:
            self.path.unlink(missing_ok=True)
            self.release()
            remove(self.path, self._shared)

    def _write(self, path: Path, text: str) -> None:
        if self._lock is None:
            self._create()
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0), 0o600)
        size, rest = os.fstat(descriptor).st_size, memoryview(text.encode("utf-8", "surrogatepass"))
        try:
            while rest:
                rest = rest[os.write(descriptor, rest) :]
        except OSError:
            os.ftruncate(descriptor, size)
            raise
        finally:
            os.close(descriptor)

    def _create(self) -> None:
        folder = self.path.parent
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _alone_in(folder, self._shared):
            folder.mkdir(mode=0o700, exist_ok=True)
            ignore = folder / ".gitignore"
            if not (ignore.exists() and ignore.stat().st_size):
                ignore.touch(0o600)
                ignore.write_text("*\n")
            lock = _lock(self.path)
            lock.acquire()
            self._lock = lock
