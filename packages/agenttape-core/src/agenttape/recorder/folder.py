"""A Recorder's folder: naming its files, writing them, and deleting the oldest."""

from __future__ import annotations

import contextlib
import datetime as dt
import os
import re
from pathlib import Path

from agenttape.cassette.run import Cassette
from agenttape.storage import cassettes

NOTE = "Saved by agenttape.Recorder."

_OWN_NAME = re.compile(r"\d{8}-\d{6}-\d{6}-[\w-]*[0-9a-f]{8}\.yaml")
_HEADER_BYTES = 400


class Folder:
    """Several processes may share one."""

    def __init__(self, path: Path, max_files: int | None) -> None:
        self.path, self._max_files = path, max_files

    def new_path(self, name: str) -> Path:
        """A path that no other run has. The names sort by the time, in UTC, at which their runs began."""
        label = "-".join(re.findall(r"[A-Za-z0-9_]+", name))[:60]
        parts = (f"{dt.datetime.now(dt.UTC):%Y%m%d-%H%M%S-%f}", label, os.urandom(4).hex())
        return self.path / f"{'-'.join(filter(None, parts))}.yaml"

    def write(self, path: Path, cassette: Cassette) -> list[str]:
        """Returns why each event that could not be written is not in the file."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        rendered = cassettes.render(path, cassette, private=True)
        cassettes.write(path, rendered)
        return rendered.left_out

    def prune(self, newest: Path) -> None:
        """Deletes the oldest of a Recorder's files, down to `max_files`."""
        if self._max_files is None:
            return
        names = sorted(name for name in os.listdir(self.path) if _OWN_NAME.fullmatch(name))
        others = [self.path / name for name in names if name != newest.name]
        for path in others[: max(0, len(others) - self._max_files + 1)]:
            with contextlib.suppress(FileNotFoundError):  # Another worker was quicker.
                if _has_the_note(path):
                    path.unlink()


def _has_the_note(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return NOTE.encode() in file.read(_HEADER_BYTES)
