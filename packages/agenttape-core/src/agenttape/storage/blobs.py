"""Large binary content, kept once by hash in a folder beside the cassette."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import re
import weakref
from pathlib import Path
from typing import Any

from agenttape._own_io import own_io
from agenttape.cassette.lazy import LazyDict
from agenttape.cassette.scalars import from_base64, to_base64
from agenttape.cassette.values import TAG, BadValue
from agenttape.errors import CassetteError, file_error, shown
from agenttape.storage.documents import SUFFIXES, read_bytes, write_bytes

_SMALLEST = 32 * 1024 * 4 // 3
_HASH = re.compile(r"[0-9a-f]{64}")
_CANDIDATE = re.compile(r"(?<=.)(?:\.run-\d+)?\.new$")
_DATA_URL = re.compile(r"data:[\w.+/;=-]{0,200};base64,")


def folder(cassette: Path) -> Path:
    """Shared by `NAME.yaml` and `NAME.new.yaml`, so that accepting one is a rename."""
    name = cassette.stem
    while name != without_new(name):  # A new run can be replayed, and get a new run of its own.
        name = without_new(name)
    return cassette.with_name(name + ".blobs")


def without_new(stem: str) -> str:
    """For `NAME.new` and `NAME.run-2.new`, `NAME`."""
    return _CANDIDATE.sub("", stem)


class Blob:
    """A blob that is read in pieces. Its hash is checked before the first."""

    def __init__(self, path: Path, size: int) -> None:
        self.path, self.size = path, size
        self._is_checked = False
        self.swept: bytes | None = None
        """Its content, if the file was removed while a loaded cassette still used it."""

    def is_on_disk(self) -> bool:
        return self.path.is_file()

    def read(self, offset: int, size: int) -> bytes:
        if self.swept is not None:
            return self.swept[offset : offset + size]
        try:
            with own_io(), open(self.path, "rb") as file:
                if not self._is_checked and hashlib.file_digest(file, "sha256").hexdigest() != self.path.name:
                    raise file_error(
                        self.path, None, "the blob is damaged: its content does not have that hash"
                    )
                self._is_checked = True
                file.seek(offset)
                return file.read(size)
        except OSError as error:
            raise file_error(self.path, None, f"the blob cannot be read: {error.strerror}") from error

    def __str__(self) -> str:
        return f"the blob {shown(self.path)}"


_in_use: weakref.WeakSet[Blob] = weakref.WeakSet()


class Finder:
    """Finds the blobs of one cassette, and reads none."""

    def __init__(self, cassette: Path) -> None:
        self._folder = folder(cassette)
        self._found: dict[str, Blob] = {}

    def find(self, name: Any) -> Blob:
        if not (isinstance(name, str) and _HASH.fullmatch(name)):
            raise BadValue("a blob's value must be a SHA-256 in hex")
        if name not in self._found:
            path = self._folder / name
            if not path.is_file():
                raise BadValue(f"a blob is missing ({shown(path)}); commit that folder with the cassette")
            self._found[name] = Blob(path, path.stat().st_size)
            _in_use.add(self._found[name])
        return self._found[name]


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
    if not isinstance(value, dict) or isinstance(value, LazyDict):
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
    alike = place.parent.glob(f"{glob.escape(place.stem)}.*")
    users = [path for path in alike if path.suffix.lower() in SUFFIXES and folder(path) == place]
    # Without its NUL bytes, a file saved as UTF-16 can be searched too.
    text = b"".join(path.read_bytes() for path in users if path.is_file()).replace(b"\0", b"")
    with contextlib.suppress(OSError):
        for path in place.iterdir():
            if _HASH.fullmatch(path.name) and path.name.encode() not in text:
                removed[path.name] = path.read_bytes()
                path.unlink()
        place.rmdir()
    for blob in list(_in_use) if removed else ():
        if blob.path.parent == place and blob.path.name in removed:
            blob.swept = removed[blob.path.name]
    return removed
