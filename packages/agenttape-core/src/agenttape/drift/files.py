"""Finding the cassettes in a folder."""

from __future__ import annotations

import os
import re
from pathlib import Path

from agenttape.storage.cassettes import baseline_of
from agenttape.storage.documents import SUFFIXES

_FOREIGN = ("node_modules", "site-packages", "__pycache__")
_HEAD_BYTES = 1 << 20
# Read as text and not parsed, so that a broken cassette is still taken for one.
_VERSION = re.compile(rb"""(?m)(?:^|[{,]\s*)["']?agenttape["']?\s*:[ \t]*["']?\d+["']?\s*(?:[,}#]|$)""")
_EVENTS = re.compile(rb"""(?m)^\s{0,4}["']?events["']?\s*:""")
_KIND = re.compile(rb"""\bkind["']?\s*:\s*["']?(?:llm|tool|embedding|retrieval|rpc)\b""")


def is_cassette(path: Path) -> bool:
    """Whether a file is meant as a cassette. One that cannot be read may be."""
    if path.suffix.lower() not in SUFFIXES:
        return False
    if not path.is_file():
        return not path.exists()
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    except OSError:
        return True
    return bool(_VERSION.search(head) or (_EVENTS.search(head) and _KIND.search(head)))


def documents_in(folder: Path) -> list[Path]:
    """The YAML and JSON files below a folder, but not those in hidden folders or installed packages."""

    def fail(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _FOREIGN]
        found += [Path(parent, name) for name in names if name.lower().endswith(SUFFIXES)]
    return sorted(found)


def candidates_in(folder: Path) -> list[tuple[Path, Path]]:
    """Each `NAME.new.yaml` below a folder, after the cassette that it would replace."""
    pairs = ((baseline_of(path), path) for path in documents_in(folder))
    return [(baseline, path) for baseline, path in pairs if baseline and is_cassette(path)]
