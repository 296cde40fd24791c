"""Finding again the secrets that a run has seen."""

from __future__ import annotations

import json
import re
from urllib.parse import quote, quote_plus

from agenttape.redaction.appearance import SHORTEST, is_word
from agenttape.redaction.spans import Span

_WORD_START = re.compile(r"(?<![A-Za-z])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\\u[0-9a-f]{4})")
_NAME_GOES_ON = re.compile(r"[A-Za-z]|\w{0,60}+\\{0,7}[\"']: ?[\\\"'\[{\dtfnTFN-]")

_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9_.-]+")


class Known:
    """The secrets seen so far, in each of their spellings."""

    _FEW = 400  # Up to here, searching for each one beats looking up each place in the text.
    _LONG = 200

    def __init__(self) -> None:
        self.secrets: dict[str, str] = {}
        self._spellings: dict[str, list[str]] = {}  # This and the next go by a spelling's first characters.
        self._lengths: dict[str, set[int]] = {}
        self._long: list[str] = []
        self.in_order: list[str] = []
        """Every spelling, oldest first."""

    def add(self, secret: str) -> None:
        for spelling in _spellings(secret).difference(self.secrets):
            self.secrets[spelling] = secret
            self.in_order.append(spelling)
            start = spelling[:SHORTEST]
            self._spellings.setdefault(start, []).append(spelling)
            if len(spelling) > self._LONG:
                self._long.append(spelling)
            else:
                self._lengths.setdefault(start, set()).add(len(spelling))

    def find(self, text: str) -> list[Span]:
        secrets, spans = self.secrets, []
        if len(secrets) <= self._FEW:
            sought = [
                each for start in list(self._spellings) if start in text for each in self._spellings[start]
            ]
        else:
            sought = self._long
            for at in range(len(text)):
                for length in tuple(self._lengths.get(text[at : at + SHORTEST], ())):
                    if at + length <= len(text) and (secret := secrets.get(text[at : at + length])):
                        spans.append(Span(at, at + length, secret))
        for spelling in sought:
            at = text.find(spelling)
            while at >= 0:
                spans.append(Span(at, at + len(spelling), secrets[spelling]))
                at = text.find(spelling, at + len(spelling))
        return [span for span in spans if _stands_alone(text, span)] if spans else spans


def _stands_alone(text: str, span: Span) -> bool:
    """A password that is a plain word is no secret as part of a longer word, or of a key in JSON."""
    if not is_word(span.secret):
        return True
    return bool(_WORD_START.match(text, span.start)) and not _NAME_GOES_ON.match(text, span.end)


def _spellings(secret: str) -> set[str]:
    """A secret as it stands in plain text, in JSON, in Python source and in a URL."""
    if _NEVER_ESCAPED.fullmatch(secret):
        return {secret}
    escaped = json.dumps(secret)[1:-1]
    spellings = {
        secret,
        escaped,
        escaped.replace("/", "\\/"),
        json.dumps(escaped)[1:-1],
        repr(secret)[1:-1],
    }
    spellings.add(json.dumps(secret, ensure_ascii=False)[1:-1])
    if secret.isprintable():
        spellings.update(quote(secret, safe) for safe in ("", "/", "/!$&'()*+,:;=@"))
        spellings.update(quote_plus(secret, safe) for safe in ("", "/:,@[]"))
    return spellings
