"""Embeddings' vectors, kept as raw numbers in blobs beside the cassette, and read when they are asked for."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.lazy import LazyDict
from agenttape.cassette.scalars import from_base64, to_base64
from agenttape.cassette.validate import Invalid
from agenttape.cassette.values import TAG, BadValue
from agenttape.storage import blobs

_BYTES_A_NUMBER = {"float32": 4, "float64": 8}
_FEWEST_DIMENSIONS = 32  # A shorter vector takes less room in the file than a reference to it.
_LARGEST_BLOB = 32 * 1024 * 1024  # Git hosts refuse large files.
_RANGE_KEYS = {TAG, "value", "of", "dimensions", "offset", "count"}


class StoredVector(LazyDict):
    """A `float32` or `float64` value whose numbers are in a blob."""

    __slots__ = ("blob", "offset", "size")
    KEY = "value"

    def __init__(self, tag: str, blob: blobs.Blob, offset: int, size: int) -> None:
        super().__init__({TAG: tag, "value": None})
        self.blob, self.offset, self.size = blob, offset, size

    def make(self) -> str:
        return to_base64(self.blob.read(self.offset, self.size))


@dataclass
class _Range:
    """Vectors of one type and length that follow each other in a blob."""

    blob: str | int
    """Its name, or its index among the blobs that are still being filled."""
    tag: str
    size: int
    offset: int
    count: int = 1

    def takes(self, other: _Range) -> bool:
        is_alike = (self.blob, self.tag, self.size) == (other.blob, other.tag, other.size)
        return is_alike and other.offset == self.offset + self.count * self.size

    def stored(self, names: list[str]) -> Json:
        return {
            TAG: "vectors",
            "value": names[self.blob] if isinstance(self.blob, int) else self.blob,
            "of": self.tag,
            "dimensions": self.size // _BYTES_A_NUMBER[self.tag],
            "offset": self.offset,
            "count": self.count,
        }


def extract(events: list[Json], cassette: Path, found: dict[str, bytes]) -> list[Json]:
    """Stored events with references in place of their vectors. The blobs that are new are put in `found`.

    A vector that is in one of this cassette's blobs stays there, so its event is written as it was.
    """
    folder, filling = blobs.folder(cassette), [bytearray()]
    placed: dict[int, list[Any]] = {}
    for index, event in enumerate(events):
        if vectors := _vectors_of(event):
            entries = placed[index] = []
            for entry in (_place(vector, folder, filling) for vector in vectors):
                last = entries[-1] if entries else None
                if isinstance(last, _Range) and isinstance(entry, _Range) and last.takes(entry):
                    last.count += 1
                else:
                    entries.append(entry)
    names = [hashlib.sha256(content).hexdigest() for content in filling]
    for name in names:
        if content := filling.pop(0):
            found[name] = bytes(content)
    written = list(events)
    for index, entries in placed.items():
        vectors = [each.stored(names) if isinstance(each, _Range) else each for each in entries]
        written[index] = {**events[index], "response": {**events[index]["response"], "vectors": vectors}}
    return written


def _place(vector: Any, folder: Path, filling: list[bytearray]) -> Any:
    """The range that holds a vector; or the vector itself, if it stays in the file."""
    if isinstance(vector, StoredVector) and vector.blob.path.parent == folder and vector.blob.is_on_disk():
        return _Range(vector.blob.path.name, vector[TAG], vector.size, vector.offset)
    if not (isinstance(vector, dict) and vector.keys() == {TAG, "value"} and vector[TAG] in _BYTES_A_NUMBER):
        return vector
    content = from_base64(vector["value"])
    dimensions, spare = divmod(len(content), _BYTES_A_NUMBER[vector[TAG]])
    if spare or dimensions < _FEWEST_DIMENSIONS:
        return vector
    if len(filling[-1]) + len(content) > _LARGEST_BLOB:
        filling.append(bytearray())
    filling[-1] += content
    return _Range(len(filling) - 1, vector[TAG], len(content), len(filling[-1]) - len(content))


def restore(document: Any, cassette: Path) -> set[int]:
    """The reverse of `extract`, in place. It reads no blob. Returns the `id` of each reference that it replaced."""
    events = document.get("events") if isinstance(document, dict) else None
    replaced: set[int] = set()
    finder = blobs.Finder(cassette)
    for index, event in enumerate(events if isinstance(events, list) else ()):
        if not (entries := _vectors_of(event)):
            continue
        texts = event["request"].get("texts") if isinstance(event.get("request"), dict) else None
        vectors: list[Any] = []
        for place, entry in enumerate(entries):
            if not (isinstance(entry, dict) and entry.get(TAG) == "vectors"):
                vectors.append(entry)
                continue
            try:
                vectors += _expanded(
                    entry, finder, len(texts) - len(vectors) if isinstance(texts, list) else 0
                )
            except BadValue as fault:
                raise Invalid(("events", index, "response", "vectors", place), str(fault)) from None
            replaced.add(id(entry))
        event["response"] = {**event["response"], "vectors": vectors}
    return replaced


def _expanded(entry: Json, finder: blobs.Finder, most: int) -> list[StoredVector]:
    numbers: list[Any] = [entry.get(key) for key in ("dimensions", "offset", "count")]
    is_whole = all(type(number) is int and number >= 0 for number in numbers)
    if entry.keys() != _RANGE_KEYS or not is_whole or str(entry["of"]) not in _BYTES_A_NUMBER:
        raise BadValue(
            "a range of vectors has a blob's name as its value, `of` (float32 or float64), "
            "and the whole numbers dimensions, offset and count"
        )
    dimensions, offset, count = numbers
    if count > most:
        raise BadValue("there are more vectors than texts")
    blob, size = finder.find(entry["value"]), dimensions * _BYTES_A_NUMBER[entry["of"]]
    if offset + count * size > blob.size:
        raise BadValue(f"the vectors end at byte {offset + count * size:,}, but {blob} has {blob.size:,}")
    return [StoredVector(entry["of"], blob, offset + each * size, size) for each in range(count)]


def _vectors_of(event: Any) -> list[Any] | None:
    response = event.get("response") if isinstance(event, dict) and event.get("kind") == "embedding" else None
    vectors = response.get("vectors") if isinstance(response, dict) else None
    return vectors if isinstance(vectors, list) else None
