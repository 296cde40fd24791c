"""Large binary content, kept once by hash in a folder beside the cassette."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import re
from pathlib import Path
from typing import Any

from agenttape.cassette.scalars import from_base64, to_base64
from agenttape.cassette.values import TAG, BadValue
from agenttape.errors import CassetteError, shown
from agenttape.storage.documents import SUFFIXES, read_bytes, write_bytes

_SMALLEST = 32 * 1024 * 4 // 3
_HASH = re.compile(r"[0-9a-f]{64}")
_CANDIDATE = re.compile(r"(?:\.run-\d+)?\.new$")
_DATA_URL = re.compile(r"data:[\w.+/;=-]{0,200};base64,")


def folder(cassette: Path) -> Path:
    """Shared by `NAME.yaml` and `NAME.new.yaml`, so that accepting one is a rename."""
    return cassette.with_name(_CANDIDATE.sub("", cassette.stem) + ".blobs")


def extract(value: Any, found: dict[str, bytes]) -> Any:
    """A stored value with its large base64 texts replaced by references, and their bytes put in `found`."""
    if isinstance(value, dict):
        return {key: extract(item, found) for key, item in value.items()}
    if isinstance(value, list):
        return [extract(item, found) for item in value]
    if not isinstance(value, str) or len(value) < _SMALLEST:
        return value
    prefix = match[0] if (match := _DATA_URL.match(value)) else ""
    text = value[len(prefix) :]
    try:
        content = from_base64(text)
    except ValueError:
        return value
    if to_base64(content[-(len(content) % 3 or 3) :]) != text[-4:]:
        return value
    name = hashlib.sha256(content).hexdigest()
    found[name] = content
    return {TAG: "blob", "value": name, **({"prefix": prefix} if prefix else {})}


def write(cassette: Path, found: dict[str, bytes]) -> None:
    for name, content in found.items():
        path = folder(cassette) / name
        if not path.is_file() or path.read_bytes() != content:
            write_bytes(path, content)


def restore(value: Any, cassette: Path, cache: dict[tuple[str, str], str]) -> Any:
    """The reverse of `extract`."""
    if isinstance(value, list):
        return [restore(item, cassette, cache) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get(TAG) != "blob":
        return {key: restore(item, cassette, cache) for key, item in value.items()}
    name, prefix = value.get("value"), value.get("prefix", "")
    if not (isinstance(name, str) and _HASH.fullmatch(name) and isinstance(prefix, str)):
        raise BadValue("a blob's value must be a SHA-256 in hex")
    if (name, prefix) not in cache:
        path = folder(cassette) / name
        try:
            content = read_bytes(path)
        except CassetteError as error:
            raise BadValue(f"a blob is missing ({error}); commit that folder with the cassette") from None
        if hashlib.sha256(content).hexdigest() != name:
            raise BadValue(f"the blob {shown(path)} is damaged: its content does not have that hash")
        cache[name, prefix] = prefix + to_base64(content)
    return cache[name, prefix]


def sweep(cassette: Path) -> dict[str, bytes]:
    """Remove, and return, the blobs that no cassette of this name mentions any more."""
    removed: dict[str, bytes] = {}
    place = folder(cassette)
    if not place.is_dir():
        return removed
    users = [place.with_name(place.stem + new + suffix) for new in ("", ".new") for suffix in SUFFIXES]
    users += place.parent.glob(f"{glob.escape(place.stem)}.run-*.new.*")
    # Without its NUL bytes, a file saved as UTF-16 can be searched too.
    text = b"".join(path.read_bytes() for path in users if path.is_file()).replace(b"\0", b"")
    with contextlib.suppress(OSError):
        for path in place.iterdir():
            if _HASH.fullmatch(path.name) and path.name.encode() not in text:
                removed[path.name] = path.read_bytes()
                path.unlink()
        place.rmdir()
    return removed
