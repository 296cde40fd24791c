"""The secrets that a request carries outside what is stored of it."""

from __future__ import annotations

import base64
import contextlib
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote, urlsplit

from agenttape.redaction import patterns, shapes

_GEMINI_KEY = re.compile(r"enerateContent\?(?:[^#]*&)?key=([^&#]+)")


def credentials(headers: Iterable[tuple[str, str]], url: str = "") -> Iterator[str]:
    """The keys, tokens, passwords and session cookies in a request's headers, its URL's login and Gemini's `key=`."""
    if "@" in url:
        parts = urlsplit(url)
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        if shapes.is_token_login(user, password):
            yield user
        elif password:
            yield password
    if (found := _GEMINI_KEY.search(url)) and patterns.is_secret_parameter("key", unquote(found[1])):
        yield unquote(found[1])
    for name, value in headers:
        if name.lower() == "cookie":
            pairs = (pair.strip().partition("=") for pair in value.split(";"))
            yield from (item.strip('"') for key, _, item in pairs if patterns.is_secret_cookie(key, item))
        elif value.startswith("AWS4-"):
            continue  # Each request has a signature of its own, which is found by its shape if a reply repeats it.
        elif patterns.is_secret_header(name):
            yield value
            if basic := re.fullmatch(r"(?i)basic +(\S+)", value):
                with contextlib.suppress(ValueError):
                    user, _, password = base64.b64decode(basic[1]).decode().partition(":")
                    yield password or user
