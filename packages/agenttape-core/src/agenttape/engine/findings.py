"""What `agenttape check` looks for in one file. No message holds a secret."""

from __future__ import annotations

import datetime as dt
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agenttape.cassette.pack import payload_hash
from agenttape.cassette.run import Cassette
from agenttape.cassette.text import canonical, dotted
from agenttape.cassette.values import TAG
from agenttape.errors import CassetteError, shown
from agenttape.matching.wording import called
from agenttape.redaction import Redactor
from agenttape.storage.cassettes import parse
from agenttape.storage.documents import Document, read_bytes
from agenttape.text import counted

_MOST_SECRETS = 20  # Finding a line means reading the file again.
_COMMENT = re.compile(r"(?:^|\s)#(.+)")
_Path = tuple[str | int, ...]


class Finding(NamedTuple):
    """One problem that `agenttape check` found in a file."""

    kind: str
    """`unreadable`, `invalid`, `secret`, `stale`, `edited`, `borrowed` or `undated`."""
    message: str
    line: int | None = None
    seq: int | None = None


def examine(path: Path, redactor: Redactor, max_age: dt.timedelta | None) -> list[Finding]:
    try:
        content = read_bytes(path)
    except CassetteError as error:
        return [_fault("unreadable", path, error)]
    try:
        cassette = parse(path, content)
    except CassetteError as error:
        secrets = list(_in_lines(enumerate(_lines(content), 1), redactor, "this line"))
        found = _fault("invalid", path, error)
        if any(secret.line == found.line for secret in secrets):
            # The cause may quote a piece of the secret, too short to be known again.
            found = found._replace(message="this line is not valid; remove its secret to see why")
        findings = [found, *secrets]
    else:
        findings = findings_in(cassette, content, redactor, max_age)
    return [finding._replace(message=redactor.text(finding.message)) for finding in findings]


def findings_in(
    cassette: Cassette, content: bytes, redactor: Redactor, max_age: dt.timedelta | None = None
) -> list[Finding]:
    """The findings in a cassette that loads. Their messages are not redacted yet."""
    findings = [*_secrets(cassette, content, _lines(content), redactor), *_age(cassette, max_age)]
    try:
        findings += _edits(cassette)
    except CassetteError as error:  # An event's hash covers its vectors, so their blob is read here.
        findings.append(Finding("invalid", str(error)))
    return findings


def _lines(content: bytes) -> list[str]:
    return content.replace(b"\0", b"").decode("utf-8", "replace").split("\n")


def _fault(kind: str, path: Path, error: CassetteError) -> Finding:
    found = re.match(r"(?s)(?:, line (\d+))?: (.*)", str(error).removeprefix(shown(path)))
    return (
        Finding(kind, found[2], int(found[1]) if found[1] else None) if found else Finding(kind, str(error))
    )


def _secrets(cassette: Cassette, content: bytes, lines: list[str], redactor: Redactor) -> Iterator[Finding]:
    assert cassette.path
    data = {"note": cassette.note, "draws": cassette.draws, "events": cassette.stored, **cassette.start}
    places = list(_changed(data, redactor.value(data), ()))
    document = Document(cassette.path, content) if places else None
    for place in places[:_MOST_SECRETS]:
        assert document
        seq = cassette.events[int(place[1])].seq if place[0] == "events" else None
        where = dotted(place) if seq is None else f"event {seq}, {dotted(place[2:])}"
        yield Finding("secret", f"{where} holds a secret", document.line(place), seq)
    if len(places) > _MOST_SECRETS:
        yield Finding("secret", f"and {counted(len(places) - _MOST_SECRETS, 'more place')}")
    comments = [(n, found[1]) for n, line in enumerate(lines, 1) if (found := _COMMENT.search(line))]
    if suspects := [(n, text) for n, text in comments if redactor.text(text) != text]:
        stored = canonical(data)  # A `#` inside a text begins no comment.
        outside = ((n, text) for n, text in suspects if canonical(text.strip("\"' \r}]"))[1:-1] not in stored)
        yield from _in_lines(outside, redactor, "a comment")


def _in_lines(lines: Iterator[tuple[int, str]], redactor: Redactor, where: str) -> Iterator[Finding]:
    found = (
        Finding("secret", f"{where} holds a secret", n) for n, text in lines if redactor.text(text) != text
    )
    return itertools.islice(found, _MOST_SECRETS)


def _changed(stored: Any, clean: Any, path: _Path) -> Iterator[_Path]:
    """Where redaction changed a value. A key that was changed ends the path, since it is the secret."""
    if stored == clean:
        return
    if (
        isinstance(stored, dict)
        and isinstance(clean, dict)
        and list(stored) == list(clean)
        and TAG not in stored
    ):
        for key in stored:
            yield from _changed(stored[key], clean[key], (*path, key))
    elif isinstance(stored, list) and isinstance(clean, list):
        for index, pair in enumerate(zip(stored, clean, strict=True)):
            yield from _changed(*pair, (*path, index))
    else:
        yield path


def _edits(cassette: Cassette) -> Iterator[Finding]:
    for event, stored in zip(cassette.events, cassette.stored, strict=True):
        if event.hash is not None and event.hash != payload_hash(stored):
            yield Finding("edited", f"event {event.seq} ({called(event)}) was edited", event.line, event.seq)
        if event.borrowed:
            message = (
                f"event {event.seq} ({called(event)}) is borrowed: its answer was given to another request"
            )
            yield Finding("borrowed", message, event.line, event.seq)


def _age(cassette: Cassette, max_age: dt.timedelta | None) -> Iterator[Finding]:
    if max_age is None:
        return
    try:
        recorded = dt.datetime.fromisoformat(cassette.recorded_at or "")
    except ValueError:
        yield Finding("undated", "its age is not known: recorded_at is missing, or is no date")
        return
    age = dt.datetime.now(dt.UTC) - recorded.replace(tzinfo=recorded.tzinfo or dt.UTC)
    if age > max_age:
        yield Finding("stale", f"recorded on {recorded.date()}, {counted(age.days, 'day')} ago")
