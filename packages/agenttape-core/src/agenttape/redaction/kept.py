"""Noticing that a value which was redacted earlier holds a secret that is known only now."""

from __future__ import annotations

from typing import Any

from agenttape.cassette import growth
from agenttape.cassette.text import PLACEHOLDER
from agenttape.redaction.haystack import Haystack
from agenttape.redaction.redactor import Redactor
from agenttape.redaction.spans import Span

_SEAM = 200  # A secret may begin so far before the text that a prompt adds.


class KeptValues:
    """The redacted values in a cache or a journal. Each is read once, and only if a secret is learned after it."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._learned = redactor.learned
        self._unread: list[Any] = []
        self._reader: _Reader | None = None

    def add(self, *values: Any) -> None:
        self._unread += values

    def hold_new_secret(self) -> bool:
        """Whether the values may hold a secret that was learned since this was last asked."""
        if self._learned == self._redactor.learned:
            return False
        spellings = self._redactor.spellings_since(self._learned)
        self._learned += len(spellings)
        reader = self._reader = self._reader or _Reader()
        unread, self._unread = self._unread, []
        try:
            reader.value(unread)
        except ValueError:  # Bytes in a stream are not base64, so there is no telling.
            return True
        return any(spelling in reader.texts for spelling in spellings)


class _Reader(Redactor):
    """Walks a value as a redactor does, and only notes the texts that one would search.

    So it sees what a plain search would miss: encoded data, the pieces of a stream joined, and a JWT's claims.
    """

    def __init__(self) -> None:
        super().__init__()
        self.texts = Haystack()
        self._prompts: dict[int, dict[str, Any]] = {}

    def read_environment(self) -> None:
        pass

    def hunt(self, secret: str, source: str = "") -> None:
        pass

    def _is_suspect(self, name: Any) -> bool:
        return False

    def _is_exempt(self, name: str) -> bool:
        return True

    def _find(self, text: str, binary: bool = False) -> list[Span]:
        self.texts.add(text)
        if ".redacted-" not in text:
            return []
        return [Span(*found.span(), found[0]) for found in PLACEHOLDER.finditer(text)]

    def _encoded(self, text: str) -> str:
        self.texts.add(text)
        return super()._encoded(text)

    def _mapping(self, stored: dict[str, Any], under: str) -> dict[str, Any]:
        if growth.growth_of(stored):
            self._additions(stored)
            stored = {key: stored[key] for key in stored if key != "content"}
        for key in stored:
            self.text(key)
        if isinstance(effects := stored.get("context"), list):
            self._mend(effects)
        return super()._mapping(self._streams(stored), under)

    def _additions(self, prompt: dict[str, Any]) -> None:
        """Reads a prompt that extends others only where it is new."""
        for each in growth.unseen(prompt, self._prompts):
            self._prompts[id(each)] = each
            self.text(growth.end_of(each, len(growth.added_part(each)["content"]) + _SEAM))
