"""Reading a file to import: gzip, any Unicode encoding, and YAML, JSON or JSON Lines, told apart by content."""

from __future__ import annotations

import base64
import contextlib
import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agenttape.errors import CassetteError, file_error
from agenttape.storage import documents, json_reader, syntax, yaml_reader
from agenttape.wire import patch

GZIP = b"\x1f\x8b"

# vcrpy writes these. Each is only text or bytes, so reading one calls nothing that the file names.
_TAGS: yaml_reader.Tags = {
    "tag:yaml.org,2002:binary": lambda text: base64.b64decode("".join(text.split()), validate=True),
    "tag:yaml.org,2002:python/unicode": str,
    "tag:yaml.org,2002:python/str": str,
}


class Damaged(Exception):
    """A part of a file is not what its format says. The message is the cause."""


class NotImportable(Exception):
    """A sound file, or one conversation in it, cannot become a cassette. The message is the reason."""


@dataclass
class Source:
    """One parsed document: a whole file, or one line of JSON Lines."""

    path: Path
    data: Any
    text: str
    is_json: bool
    first_line: int = 1

    def error(self, place: syntax.Path, cause: str) -> CassetteError:
        """The error for a fault at some place in the document."""
        line = 1
        for at, number in (json_reader if self.is_json else yaml_reader).places(self.text):
            if at == place[: len(at)]:
                line = number
                if at == place:
                    break
        return file_error(self.path, self.first_line + line - 1, cause)

    @contextlib.contextmanager
    def reading(self, place: syntax.Path, what: str) -> Iterator[None]:
        """Makes any fault in reading `what` an error with its file and line."""
        try:
            yield
        except Damaged as error:
            raise self.error(place, f"{what} cannot be read: {error}") from None
        except (*patch.MISSHAPEN, OverflowError, RecursionError) as error:
            cause = f"it has no {error}" if type(error) is KeyError else f"it has the wrong shape ({error})"
            raise self.error(place, f"{what} cannot be read: {cause}") from None


def expect(value: Any, kind: type, name: str) -> Any:
    """Returns a value if it is of this kind."""
    if type(value) is not kind:
        wanted = {dict: "a mapping", list: "a list", str: "text", int: "a whole number"}[kind]
        raise Damaged(f"{name} must be {wanted}")
    return value


def gunzip(data: bytes, limit: int) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            content = file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Damaged(f"its gzip data is damaged ({error})") from None
    if len(content) > limit:
        raise too_large(limit)
    return content


def too_large(limit: int) -> Damaged:
    return Damaged(f"it is too large once unpacked: the limit is {limit >> 20} MB")


def read(path: Path) -> list[Source]:
    """Returns the documents in a file."""
    content = documents.read_bytes(path)
    if content.startswith(GZIP):
        try:
            content = gunzip(content, documents.MAX_BYTES)
        except Damaged as error:
            raise file_error(path, None, str(error)) from None
    text = documents.decode_text(path, content)
    start = text.lstrip()
    if not start:
        raise file_error(path, None, "the file is empty")
    if not _is_json_lines(start):
        return [_parse(path, text, start[0] == "[" or start[1:200].lstrip()[:1] == '"', 1)]
    # Joined files may each bring a BOM.
    lines = enumerate((line.lstrip("\ufeff") for line in text.split("\n")), 1)
    return [_parse(path, line, True, number) for number, line in lines if line.strip()]


def _is_json_lines(text: str) -> bool:
    first, _, rest = text.partition("\n")
    return first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip("\ufeff \n")[:1] == "{"


def _parse(path: Path, text: str, is_json: bool, first_line: int) -> Source:
    try:
        with documents.no_collection():
            parsed = json_reader.parse(text) if is_json else yaml_reader.parse(text, _TAGS)
    except syntax.Malformed as fault:
        raise file_error(path, first_line + (fault.line or 1) - 1, str(fault)) from None
    return Source(path, parsed.data, text, is_json, first_line)
