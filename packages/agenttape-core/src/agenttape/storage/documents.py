"""Reading and writing one YAML or JSON file, with errors that name the file, the line and the cause."""

from __future__ import annotations

import codecs
import contextlib
import gc
import json
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agenttape.cassette.validate import Invalid
from agenttape.errors import CassetteError, file_error, shown
from agenttape.storage import json_reader, syntax, yaml_reader, yaml_writer

MAX_BYTES = 256 * 1024 * 1024
SUFFIXES = (".yaml", ".yml", ".json")

_CONFLICT = re.compile(r"^(?:<{7} |>{7} |={7}$)", re.MULTILINE)
_compact = json.JSONEncoder(ensure_ascii=False).encode
_CLUES = {"```": "take out the Markdown fence", "\xa0": "the line has a no-break space in it"}


class Document:
    """A parsed file that can say on which line each of its parts stands."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.path = path
        self._reader = json_reader if _is_json(path) else yaml_reader
        self._text = decode_text(path, read_bytes(path) if content is None else content)
        self._shallow: dict[syntax.Path, int] | None = None
        if not self._text or self._text.isspace():
            raise file_error(path, None, "the file is empty")
        try:
            with no_collection():
                self.data, self.typed = self._reader.parse(self._text)
        except syntax.Malformed as fault:
            if marker := _CONFLICT.search(self._text):
                line = self._text.count("\n", 0, marker.start()) + 1
                raise file_error(path, line, "a merge conflict marker: resolve the conflict first") from None
            lines, at = self._text.split("\n"), fault.line or 1
            if at > 1 and ":\xa0" in "".join(lines[at - 2 : at - 1]):  # It makes two lines one text.
                raise file_error(path, at, f"{fault}; the line above has a no-break space in it") from None
            line_text = "".join(lines[at - 1 : fault.line])
            hint = next((f"; {hint}" for clue, hint in _CLUES.items() if clue in line_text), "")
            raise file_error(path, fault.line, f"{fault}{hint}") from None
        if self.data is None:
            raise file_error(path, None, "the file is empty")

    def line(self, path: syntax.Path) -> int | None:
        """The line of a part, or of the nearest one around it."""
        if len(path) <= 2:
            if self._shallow is None:
                self._shallow = {at: line for at, line in self._reader.places(self._text) if len(at) <= 2}
            return self._shallow.get(path) or self._shallow.get(path[:1]) or 1
        found = None
        for at, line in self._reader.places(self._text):
            if at == path[: len(at)]:
                found = line
                if at == path:
                    break
        return found

    def error(self, fault: Invalid) -> CassetteError:
        return file_error(self.path, self.line(fault.path), str(fault))


def read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise file_error(path, None, "this is not a file")
        if status.st_size > MAX_BYTES:
            raise file_error(path, None, f"the file is too large: the limit is {MAX_BYTES >> 20} MB")
        return path.read_bytes()
    except FileNotFoundError:
        raise file_error(path, None, "the file does not exist") from None
    except OSError as error:
        raise file_error(path, None, f"the file cannot be read: {error.strerror}") from error


def write_document(path: Path, data: dict[str, Any]) -> None:
    write_bytes(path, serialize(path, data))


def serialize(path: Path, data: dict[str, Any]) -> bytes:
    """The content of a file with this name's ending."""
    text = _json_text(data, "") + "\n" if _is_json(path) else yaml_writer.dumps(data)
    content = text.encode()
    if len(content) > MAX_BYTES:
        raise file_error(path, None, f"it would be larger than the limit of {MAX_BYTES >> 20} MB")
    return content


def _json_text(value: Any, indent: str) -> str:
    """JSON with an indent of two, except that each `native` stands on one line."""
    if not (value and isinstance(value, dict | list)):
        return _compact(value)
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _json_text(item, inner) for item in value) + f"\n{indent}]"
    entries = (
        f"{inner}{_compact(key)}: {_compact(item) if key == 'native' else _json_text(item, inner)}"
        for key, item in value.items()
    )
    return "{\n" + ",\n".join(entries) + f"\n{indent}}}"


def check_writable(path: Path) -> None:
    folder = next(parent for parent in path.parents if os.path.exists(parent))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise file_error(path, None, f"the file cannot be written: {shown(folder)} is not a writable folder")


def is_private(path: Path) -> bool:
    """Whether a file exists that only its owner may read."""
    return os.path.exists(path) and not path.stat().st_mode & 0o077


def write_bytes(path: Path, content: bytes, *, private: bool = False) -> None:
    """Replace a file in one step: a kill or a full disk leaves the old one whole."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o600 if private else 0o666
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            os.chmod(temporary, stat.S_IMODE(target.stat().st_mode))
        os.replace(temporary, target)
    except OSError as error:
        raise file_error(path, None, f"the file cannot be written: {error.strerror or error}") from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def decode_text(path: Path, content: bytes) -> str:
    encoding = "utf-8-sig"
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        name = encoding.removesuffix("-sig").upper()
        cause = f"the byte 0x{error.object[error.start]:02x} is not {name}: save the file as UTF-8"
        raise file_error(path, error.object.count(b"\n", 0, error.start) + 1, cause) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@contextlib.contextmanager
def no_collection() -> Iterator[None]:
    """Parsing makes many containers and no cycles, so collecting meanwhile only rescans the heap."""
    # Only a thread that will switch it on again may switch it off, or two threads could leave it off for good.
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
