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

    _FEW = 400  # Searching for so many spellings costs as much as looking up every place in a text.
    _LONG = 4000
    _WIDEST_STEP = 16

    def __init__(self) -> None:
        self.secrets: dict[str, str] = {}
        self._spellings: dict[str, list[str]] = {}  # By their first characters.
        # For each piece near the start of a spelling, where in it the piece stands and how long it is.
        self._pieces: dict[str, set[tuple[int, int]]] = {}
        self._step = self._WIDEST_STEP
        self._cut = 0  # So many spellings have their pieces.
        self._long: list[str] = []
        self.in_order: list[str] = []
        """Every spelling, oldest first."""

    def add(self, secret: str) -> None:
        for spelling in _spellings(secret).difference(self.secrets):
            self.secrets[spelling] = secret
            self.in_order.append(spelling)
            self._spellings.setdefault(spelling[:SHORTEST], []).append(spelling)
            if len(spelling) > self._LONG:
                self._long.append(spelling)
                continue
            self._step = min(self._step, len(spelling) - SHORTEST + 1)

    def _cut_into_pieces(self) -> None:
        """Few runs know so many secrets that they need the pieces, so these are made late."""
        done, step = self._cut, self._step
        for spelling in (new := self.in_order[done:]):
            for offset in range(step) if len(spelling) <= self._LONG else ():
                piece = spelling[offset : offset + SHORTEST]
                self._pieces.setdefault(piece, set()).add((offset, len(spelling)))
        self._cut = done + len(new)

    def find(self, text: str) -> list[Span]:
        secrets, spans = self.secrets, []
        if len(self._spellings) * self._step <= self._FEW and len(secrets) <= self._FEW:
            sought = [
                each for start in list(self._spellings) if start in text for each in self._spellings[start]
            ]
        else:
            sought, spans = self._long, self._looked_up(text)
        for spelling in sought:
            at = text.find(spelling)
            while at >= 0:
                spans.append(Span(at, at + len(spelling), secrets[spelling]))
                at = text.find(spelling, at + len(spelling))
        return [span for span in spans if _stands_alone(text, span)] if spans else spans

    def _looked_up(self, text: str) -> list[Span]:
        """Looks up pieces of the text a step apart. Every spelling is long enough to cover one of them."""
        self._cut_into_pieces()
        spans, step, pieces = [], self._step, self._pieces
        for at in [at for at in range(0, len(text), step) if text[at : at + SHORTEST] in pieces]:
            for offset, length in tuple(pieces[text[at : at + SHORTEST]]):
                start, end = at - offset, at - offset + length
                fits = offset < step and start >= 0 and end <= len(text)
                if fits and (secret := self.secrets.get(text[start:end])):
                    spans.append(Span(start, end, secret))
        return spans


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
