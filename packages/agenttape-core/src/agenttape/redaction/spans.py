"""The place of a secret in a text, and which part of a field's value is the secret."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agenttape.redaction import appearance, patterns

COOKIE = re.compile(r"(?:^|(?<=;)) *+([^=;\s]++)=([^;]*+)")
_COOKIE_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite", "priority", "version", "comment")


class Span(NamedTuple):
    start: int
    end: int
    secret: str
    """As the program has it: without the escapes of JSON or of a URL."""
    name: str = ""
    """What gave it away, such as its field's name."""
    hunt: bool = True
    """Whether the same text is a secret wherever it stands."""
    quote: str = ""
    """To put around the placeholder, where a number stood."""


def cookies(text: str, start: int = 0) -> Iterator[Span]:
    """Finds the values in a Cookie or Set-Cookie header, which stands at `start` in some text."""
    for found in COOKIE.finditer(text):
        name, value = found[1], found[2].strip().strip('"')
        is_attribute = found.start() and name.lower() in _COOKIE_ATTRIBUTES
        if not (is_attribute or appearance.is_mask(value)):
            hunt = patterns.is_secret_cookie(name, value)
            yield Span(start + found.start(2), start + found.end(2), value, "a cookie", hunt)


def in_field(name: str, value: str, start: int = 0, secret: str | None = None) -> Iterator[Span]:
    """Finds the secret in a secret field's value, less what is only its frame: a scheme, a cookie's name."""
    if patterns.holds_cookies(name) and COOKIE.match(value):
        yield from cookies(value, start)
        return
    skip = scheme.end() if (scheme := patterns.SCHEME.match(value)) else 0
    if not appearance.is_mask(value[skip:]):
        yield Span(start + skip, start + len(value), (secret or value)[skip:], name)


def apart(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with none inside another. Of two that overlap, the second keeps its end."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        reach = kept[-1].end if kept else 0
        if span.end > reach:
            kept.append(span if span.start >= reach else span._replace(start=reach))
    return kept
