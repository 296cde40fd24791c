"""Finding `[tool.agenttape]` in pyproject.toml. Standard library only, for the pytest plugin's sake."""

from __future__ import annotations

import functools
import os
import re
import stat
from pathlib import Path
from typing import Any

from agenttape.errors import UsageError, shown


class Table:
    """The raw `[tool.agenttape]` table, with its file for error messages."""

    def __init__(self, file: Path, text: str, values: dict[str, Any]) -> None:
        self.file, self.text, self.values = file, text, values
        keys = values.get("placeholder_keys", False)
        if not (
            isinstance(keys, bool) or (isinstance(keys, list) and all(str(k).isidentifier() for k in keys))
        ):
            raise self.error("placeholder_keys", "it must be true, false, or a list of variables' names")

    def error(self, key: str, cause: object) -> UsageError:
        place = re.search(rf"(?ms)^\[tool\.agenttape\b.*?\b{re.escape(key)}\b", self.text)
        line = f", line {self.text.count(chr(10), 0, place.end()) + 1}" if place else ""
        return UsageError(f"{shown(self.file)}{line}: [tool.agenttape] {key}: {cause}")


def table(*starts: Path) -> Table | None:
    """Returns the first table at or above any of these folders."""
    for file in _files_above(*starts):
        if os.access(file, os.F_OK):  # Most folders have none, and this is the quickest way to learn that.
            status = os.stat(file)
            if stat.S_ISREG(status.st_mode) and (
                found := _read(Path(file), status.st_mtime_ns, status.st_size)
            ):
                return found
    return None


def _files_above(*starts: Path) -> list[str]:
    folders: list[str] = []
    for start in starts:
        folder = str(start)
        while folder not in folders:
            folders.append(folder)
            folder = os.path.dirname(folder)
    return [os.path.join(folder, "pyproject.toml") for folder in folders]


@functools.lru_cache(maxsize=64)
def _read(file: Path, *version: int) -> Table | None:
    text = file.read_text("utf-8-sig", "replace")
    if "agenttape" not in text:
        return None
    import tomllib

    try:
        values = tomllib.loads(text).get("tool", {}).get("agenttape")
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{shown(file)}: invalid TOML: {error}") from None
    return Table(file, text, values) if isinstance(values, dict) else None
