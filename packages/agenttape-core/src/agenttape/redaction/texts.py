"""Replacing the secrets in a text by numbered placeholders, and remembering them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Any

from agenttape.cassette.text import PLACEHOLDER
from agenttape.errors import UsageError
from agenttape.redaction import appearance, jwt, patterns, phrases, records, shapes, spans
from agenttape.redaction.fields import Fields
from agenttape.redaction.known import Known
from agenttape.redaction.spans import Span

_OWN_PATTERN = "a pattern in redact"
_PUNCTUATION = re.compile(r"[:=>(,%\t]")
_REMEMBERED = 50_000
_MOST_NESTED_TOKENS = 3


class TextRedactor:
    """Finds the secrets in the texts of one run. Each keeps its number, and once seen is found anywhere.

    `extra` adds field names and compiled patterns to the built-in ones; `"!name"` exempts a field or an
    environment variable. Numbers start at `first`. Without `keep_claims`, no part of a JWT is kept.
    """

    def __init__(
        self, extra: Iterable[str | re.Pattern[str]] = (), first: int = 1, *, keep_claims: bool = True
    ) -> None:
        self._own: set[str] = set()
        self._exempt: set[str] = set()
        self._patterns: list[re.Pattern[str]] = []
        for rule in extra:
            if isinstance(rule, re.Pattern) and isinstance(rule.pattern, str):
                self._patterns.append(rule)
            elif isinstance(rule, str) and rule.lstrip("!"):
                (self._exempt if rule[0] == "!" else self._own).add(patterns.plain_name(rule.lstrip("!")))
            else:
                raise UsageError(f"redact takes field names and compiled patterns, not {rule!r}")
        self._fields = Fields(self._own, self._exempt)
        self._known = Known()
        self._first, self._keep_claims = first, keep_claims
        self._numbers: dict[str, int] = {}
        self._secrets: dict[int, str] = {}
        self._sources: dict[str, str] = {}  # What gave each secret away.
        self._shaped: dict[str, str] = {}  # Each secret that is JSON, and that JSON with its values hidden.
        self._credentials: set[str] = set()
        self._open_tokens: list[jwt.Token] = []  # The JWTs whose claims are being redacted.
        # A text comes by as a result, in the next prompt, and when it is saved.
        self._clean: set[str] = set()
        self._environment: dict[Any, Any] = {}
        self.learned = 0
        """Rises whenever text that was clean before may no longer be."""
        self.read_environment()

    def read_environment(self) -> None:
        """Learns the secrets in the variables that have changed since the last reading."""
        raw = getattr(os.environ, "_data", os.environ)  # Comparing the raw mapping takes a microsecond.
        if raw == self._environment:
            return
        before, self._environment = self._environment, dict(raw)
        is_plain = type(os.environ) is os._Environ  # A subclass may give each task its own values.
        for key, held in self._environment.items():
            if before.get(key) != held or not is_plain:
                name = os.fsdecode(key)
                value = os.fsdecode(held) if is_plain else os.environ.get(name, "")
                if (secret := patterns.secret_in_variable(name, value.strip())) and not self._is_exempt(name):
                    self.learn(secret, name)

    def learn(self, secret: str, source: str = "a client's credential") -> None:
        """Redacts a credential of the environment or of a client from here on, wherever it stands."""
        if secret in self._credentials and secret in self._known.secrets:
            return
        if scheme := patterns.SCHEME.match(secret):
            secret = secret[scheme.end() :]
        self._credentials.add(secret)
        self.hunt(secret, source)

    def hunt(self, secret: str, source: str = "") -> None:
        """Redacts a value from here on, wherever it stands, unless it could be any word."""
        if (
            secret in self._known.secrets
            or not appearance.is_distinctive(secret)
            or PLACEHOLDER.search(secret)
        ):
            return
        self._sources.setdefault(secret, source)
        self._known.add(secret)
        if (token := jwt.parse(secret)) and appearance.is_distinctive(token.signature):
            self._known.add(token.signature)
        self._clean = set()
        self.learned = len(self._known.in_order)

    def spellings_since(self, learned: int) -> list[str]:
        """Returns each spelling of the secrets that were not known when `learned` had this value."""
        return self._known.in_order[learned:]

    def secret(self, number: int) -> str | None:
        """Returns what a placeholder stands for, if this run made it."""
        return self._secrets.get(number)

    def is_known(self, text: str) -> bool:
        """Whether a text is a spelling of a secret that this run has seen."""
        return text in self._known.secrets or text in self._numbers

    def is_credential(self, secret: str) -> bool:
        """Whether a value comes from the environment or from a client, and so may differ between runs."""
        secret = self._known.secrets.get(secret, secret)
        return secret in self._credentials or secret in os.environ.values()

    @property
    def has_replaced(self) -> bool:
        return bool(self._numbers)

    @property
    def redacted(self) -> list[str]:
        """The names of the fields, variables and shapes whose values were replaced, in the order of their numbers."""
        names = dict.fromkeys(self._sources.get(secret, "") for secret in list(self._numbers))
        # A name comes from the data, so it may hold a secret itself.
        return [name for name in names if name and not self._known.find(name)]

    def text(self, text: str) -> str:
        if len(text) < appearance.SHORTEST and not (self._patterns or self._own):
            return text
        clean = self._clean  # Taken first: another thread may learn a secret during the search.
        if text in clean:
            return text
        found = self._find(text)
        if not found and len(clean) < _REMEMBERED:
            clean.add(text)
        return self._replace(text, found)

    def name(self, name: str) -> str:
        """Redacts the name of a call, a role or a field. A password that is the same word does not change it."""
        return (
            name
            if appearance.is_name(name) and not (self._patterns and self._patterns_in(name))
            else self.text(name)
        )

    def _find(self, text: str, binary: bool = False) -> list[Span]:
        found = self._known.find(text) if self.learned else []
        if len(text) >= 12:
            found += shapes.keys(text)
        # In a megabyte of noise, the rest would turn up by chance. None of it stands in a single word.
        if not binary and (" " in text or _PUNCTUATION.search(text)):
            lowered = text.lower()
            if len(lowered) != len(text):
                lowered = text.encode("ascii", "replace").decode().lower()
            clues = self._fields.clues_in(lowered)
            if clues or "?" in text:
                found += self._fields.find(text, lowered, clues)
            found += phrases.find(text, lowered, clues, self._is_exempt)
            if ":" in text:
                found += records.in_text(text, clues)
                if "@" in text:
                    found += shapes.logins(text)
        if self._patterns:
            found += self._patterns_in(text)
        return found

    def _patterns_in(self, text: str) -> list[Span]:
        """Finds the matches of the user's patterns, between the placeholders."""
        found: list[Span] = []
        for pattern in self._patterns:
            at = 0
            for start, end in [*(each.span() for each in PLACEHOLDER.finditer(text)), (len(text), 0)]:
                matches = (each for each in pattern.finditer(text, at, start) if each[0])
                found += (Span(*each.span(), each[0], _OWN_PATTERN) for each in matches)
                at = end
        return found

    def _is_exempt(self, name: str) -> bool:
        return patterns.plain_name(name) in self._exempt

    def _replace(self, text: str, found: list[Span]) -> str:
        if not found:
            return text
        before = self.learned
        # Of equal spans the first is kept, and a field's name says more than a shape does.
        found = found[::-1]
        for span in spans.apart(found):
            if span.hunt:
                self.hunt(span.secret, span.name)
        pieces: list[str] = []
        at = 0
        for span in spans.apart(found if self.learned == before else found + self._known.find(text)):
            shaped = self._shaped.get(text[span.start : span.end])
            pieces += text[at : span.start], shaped or self._placeholder(span)
            at = span.end
        return "".join([*pieces, text[at:]])

    def _placeholder(self, span: Span) -> str:
        if span.hunt:
            self.hunt(span.secret, span.name)
        secret = self._known.secrets.get(span.secret, span.secret)
        if recorded := PLACEHOLDER.fullmatch(secret):  # A recorded JWT, whose claims are looked at again.
            number = int(recorded[1])
        else:
            number = self._numbers.setdefault(secret, self._first + len(self._numbers))
            self._secrets[number] = secret
            self._sources.setdefault(secret, span.name)
        token = jwt.parse(secret) if self._keeps_claims(secret) else None
        if token is None:
            return f"{span.quote}<redacted:{number}>{span.quote}"
        self._open_tokens.append(token)
        try:
            return token.redacted(number, self.value)
        finally:
            self._open_tokens.remove(token)

    def _keeps_claims(self, secret: str) -> bool:
        """The user's own rule hides a JWT whole."""
        source = self._sources.get(secret, "")
        is_own = source == _OWN_PATTERN or patterns.plain_name(source) in self._own
        return self._keep_claims and not is_own and len(self._open_tokens) < _MOST_NESTED_TOKENS

    def value(self, stored: Any) -> Any:
        """Returns a copy of a stored value with no secret in it."""
        raise NotImplementedError
