"""Bodies that are not JSON: compressed ones, forms, multipart, and server-sent events."""

from __future__ import annotations

import importlib
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from urllib.parse import parse_qsl

from agenttape.cassette.event import Json
from agenttape.protocols import aws, http_json
from agenttape.wire import sse

COMPRESSIONS = {"gzip": zlib.MAX_WBITS | 16, "x-gzip": zlib.MAX_WBITS | 16, "deflate": zlib.MAX_WBITS}
"""The encodings that replay can put back, with zlib's number for each."""
_FIELD_NAME = re.compile(rb"(data|event|id|retry|)(?::|$)")


def text_or_bytes(data: bytes, *, partial: bool = False) -> str | bytes:
    """`partial`: the data may stop inside a character, which is then left out."""
    try:
        return data if b"\0" in data else data.decode()
    except UnicodeDecodeError as error:
        cut = partial and error.reason == "unexpected end of data"
        return data[: error.start].decode() if cut else data


def to_bytes(body: Any) -> bytes:
    return bytes(body) if isinstance(body, bytes | bytearray) else str(body).encode("utf-8", "replace")


def decompress(encodings: str, chunks: Sequence[bytes], *, limit: int | None = None) -> list[bytes] | None:
    """The chunks without their Content-Encoding. None if it is unknown here, or the data is not in it.

    More bytes than `limit` raise an OverflowError.
    """
    pieces = list(chunks)
    for name in reversed(encodings.lower().replace(",", " ").split()):
        if name != "identity" and pieces:
            try:
                if name == "aws-chunked":
                    pieces = [aws.unchunked(b"".join(pieces))]
                    continue
                step = _decompressor(name, pieces[0])
                unpacked = map(step, pieces) if limit is None else _within(limit, step, b"".join(pieces))
                pieces = [piece for piece in unpacked if piece]
            except OverflowError:
                raise
            except Exception:  # Each library has errors of its own.
                return None
    return pieces


def compress(encoding: str, chunks: Sequence[bytes], *, partial: bool = False) -> list[bytes]:
    """The chunks in one of the `COMPRESSIONS`. Each can be unpacked as it arrives, and a `partial` body has no end."""
    packer = zlib.compressobj(wbits=COMPRESSIONS[encoding])
    packed = [packer.compress(chunk) + packer.flush(zlib.Z_SYNC_FLUSH) for chunk in chunks[:-1]]
    last = packer.compress(chunks[-1] if chunks else b"")
    return [*packed, last + packer.flush(zlib.Z_SYNC_FLUSH if partial else zlib.Z_FINISH)]


def _within(limit: int, step: Callable[[bytes], bytes], data: bytes) -> Iterable[bytes]:
    """Unpacks a few bytes at a time, since a few can stand for megabytes."""
    for start in range(0, len(data), 32):
        piece = step(data[start : start + 32])
        limit -= len(piece)
        if limit < 0:
            raise OverflowError
        yield piece


def _decompressor(name: str, start: bytes) -> Callable[[bytes], bytes]:
    if name in ("gzip", "x-gzip"):
        return _members(lambda: zlib.decompressobj(zlib.MAX_WBITS | 16))
    if name == "deflate":  # Some servers leave out zlib's header.
        return zlib.decompressobj(zlib.MAX_WBITS if start[0] & 15 == 8 else -zlib.MAX_WBITS).decompress
    if name == "br":
        step: Callable[[bytes], bytes] = _library("brotli", "brotlicffi").Decompressor().process
        return step
    if name == "zstd":
        make = _library("compression.zstd", "backports.zstd", "zstandard").ZstdDecompressor
        return _members(make().decompressobj if hasattr(make, "decompressobj") else make)
    raise LookupError(name)


def _members(make: Callable[[], Any]) -> Callable[[bytes], bytes]:
    """gzip and zstd allow several compressed members in a row."""
    member = make()

    def step(data: bytes) -> bytes:
        nonlocal member
        pieces = []
        while data:
            member = make() if member.eof else member
            pieces.append(member.decompress(data))
            data = member.unused_data if member.eof else b""
        return b"".join(pieces)

    return step


def _library(*names: str) -> Any:
    for name in names[:-1]:
        try:
            return importlib.import_module(name)
        except ImportError:
            continue
    return importlib.import_module(names[-1])


def parse_form(data: bytes) -> Json | None:
    try:
        return grouped(parse_qsl(data.decode(), keep_blank_values=True, strict_parsing=True, errors="strict"))
    except ValueError:
        return None


def parse_multipart(content_type: str, data: bytes) -> Json | None:
    """Each field's text or bytes by its name; for a file, `{filename, content_type, body}`."""
    boundary = _parameter(content_type, "boundary")
    _, *parts = (b"\r\n" + data).split(b"\r\n--" + (boundary or "").encode("utf-8", "replace"))
    if not (boundary and parts and parts.pop().startswith(b"--")):
        return None
    return grouped(map(_part, parts))


def _part(part: bytes) -> tuple[str, Any]:
    top, _, content = part.partition(b"\r\n\r\n")
    lines = (line.partition(":") for line in top.decode("utf-8", "replace").split("\r\n"))
    headers = {name.lower(): value.strip() for name, _, value in lines}
    disposition, content_type = headers.get("content-disposition", ""), headers.get("content-type", "")
    nested = content_type.startswith("multipart/") and parse_multipart(content_type, content)
    value: Any = nested or text_or_bytes(content)
    filename = _parameter(disposition, "filename") or _parameter(disposition, r"filename\*")
    if filename:
        value = {
            "filename": filename,
            **({"content_type": content_type} if content_type else {}),
            "body": value,
        }
    return _parameter(disposition, "name") or "", value


def _parameter(header: str, name: str) -> str | None:
    found = re.search(rf'(?i);\s*{name}=(?:"((?:[^"\\]|\\.)*+)"|([^;\s]*))', header)
    return (found[1] or found[2]) if found else None


def grouped(pairs: Iterable[tuple[str, Any]]) -> Json:
    """A name that is repeated has a list."""
    groups: dict[str, list[Any]] = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in groups.items()}


def dump_events(data: bytes, *, partial: bool = False) -> tuple[list[Json], str] | None:
    """A stream's events, each with its fields in their order, and their spelling. None if it holds more.

    Of a `partial` stream, an event that had only begun is left out.
    """
    if not isinstance(text_or_bytes(data, partial=partial), str):
        return None
    *blocks, rest = re.split(rb"\n\n+", re.sub(rb"\r\n?", b"\n", data).lstrip(b"\n"))
    unended = bool(rest) and not partial
    events = []
    for block in [*blocks, rest.rstrip(b"\n")] if unended else blocks:
        names = [_FIELD_NAME.match(line) for line in block.split(b"\n")]
        if not all(names):
            return None
        fields = sse.parse(block)[0]._asdict()
        events.append({key: fields[key] for key in (name[1].decode() or "comment" for name in names if name)})
    signs = {
        "crlf": b"\r\n" in data,
        "tight": b"data:" in data and b"data: " not in data,
        "unended": unended and rest.endswith(b"\n"),
        "cut": unended and not rest.endswith(b"\n"),
    }
    return events, " ".join(word for word, sign in signs.items() if sign)


def load_events(events: Iterable[Any], spelling: str = "") -> list[bytes]:
    """Each event's bytes. One that was typed may be just its data."""
    words = spelling.split()
    chunks = [_event(event if isinstance(event, dict) else {"data": event}) for event in events]
    if chunks and ("unended" in words or "cut" in words):
        chunks[-1] = chunks[-1][: -2 if "cut" in words else -1]
    if "tight" in words:
        chunks = [re.sub(rb"(?m)^([a-z]+:) (?! )", rb"\1", chunk) for chunk in chunks]
    return [chunk.replace(b"\n", b"\r\n") for chunk in chunks] if "crlf" in words else chunks


def _event(event: Json) -> bytes:
    if not event.keys() <= {"data", "event", "id", "retry", "comment"}:
        event = {"data": event}
    texts: Json = {
        key: each if isinstance(each, str) else http_json.write(each).decode() for key, each in event.items()
    }
    lines = b"".join(sse.write(sse.Event(**{key: text}))[:-1] for key, text in texts.items())
    return (b":\n" if lines == b": \n" else lines) + b"\n"
