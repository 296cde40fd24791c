"""Replacing secrets in stored values by numbered placeholders."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from agenttape.cassette.scalars import from_base64, to_base64
from agenttape.cassette.text import PLACEHOLDER
from agenttape.cassette.values import TAG
from agenttape.errors import UsageError
from agenttape.redaction import patterns

_SCHEME = re.compile(r"(?i)(?:bearer|basic|token|key|bot) +")
_COOKIE = re.compile(r"(^|; *)([^=;\s]+=)([^;]+)")
_COOKIE_ATTRIBUTES = ("path=", "domain=", "expires=", "max-age=", "samesite=", "priority=")


class Redactor:
    """Finds the secrets of one run. Each keeps its number, and once seen is found wherever it stands.

    `extra` adds field names and compiled patterns to the built-in ones; `"!name"` exempts a field or an
    environment variable. Numbers start at `first`.
    """

    def __init__(self, extra: Iterable[str | re.Pattern[str]] = (), first: int = 1) -> None:
        self._fields: set[str] = set()
        self._exempt: set[str] = set()
        self._patterns: list[re.Pattern[str]] = []
        for rule in extra:
            if isinstance(rule, re.Pattern) and isinstance(rule.pattern, str):
                self._patterns.append(rule)
            elif isinstance(rule, str) and rule.lstrip("!"):
                (self._exempt if rule[0] == "!" else self._fields).add(patterns.plain_name(rule.lstrip("!")))
            else:
                raise UsageError(f"redact takes field names and compiled patterns, not {rule!r}")
        self._clues = (*patterns.FIELD_CLUES, *(max(name.split("_"), key=len) for name in self._fields))
        self._first = first
        self._numbers: dict[str, int] = {}
        self._known: dict[str, str] = {}  # Each spelling of a secret, longest first, and the secret.
        self._environment: Any = None
        self.learned = 0
        """Rises whenever text that was clean before may no longer be."""
        self.read_environment()

    def read_environment(self) -> None:
        raw = getattr(os.environ, "_data", os.environ)  # Comparing the raw mapping takes a microsecond.
        if raw != self._environment:
            self._environment = dict(raw)
            for name, value in patterns.environment_secrets(os.environ).items():
                if patterns.plain_name(name) not in self._exempt:
                    self.learn(value)

    def learn(self, secret: str) -> None:
        """Redact this value from now on, wherever it stands."""
        if scheme := _SCHEME.match(secret):
            secret = secret[scheme.end() :]
        if secret in self._known or not patterns.is_distinctive(secret) or PLACEHOLDER.search(secret):
            return
        spellings = [secret, json.dumps(secret)[1:-1], repr(secret)[1:-1]]
        if secret.isprintable():
            spellings += [quote(secret, safe=""), quote_plus(secret)]
        known = self._known | dict.fromkeys(spellings, secret)
        self._known = dict(sorted(known.items(), key=lambda pair: -len(pair[0])))
        self.learned += 1

    def value(self, stored: Any) -> Any:
        """A copy of a stored value with no secret in it."""
        before = self.learned
        clean = self._value(stored)
        # A secret may stand in plain text before the field that gives it away.
        return clean if self.learned == before else self._value(clean)

    def text(self, text: str) -> str:
        for pattern in self._patterns:
            text = self._outside_placeholders(pattern, text)
        if len(text) < patterns.SHORTEST:
            return text
        for spelling, secret in self._known.items():
            if spelling in text:
                text = text.replace(spelling, self._placeholder(secret))
        if len(text) >= 12:
            for clues, shape in patterns.SHAPES:
                for clue in clues:
                    if clue in text:
                        text = shape.sub(self._shape, text)
                        break
        if "=" in text or ":" in text:
            lowered = text.lower()
            if any(clue in lowered for clue in self._clues):
                text = patterns.QUERY_FIELD.sub(self._query, patterns.QUOTED_FIELD.sub(self._quoted, text))
        return text

    def _value(self, stored: Any, in_schema: bool = False) -> Any:
        if isinstance(stored, str):
            return self.text(stored)
        if isinstance(stored, list):
            return [self._value(item) for item in stored]
        if not isinstance(stored, dict):
            return stored
        if TAG in stored:
            return self._typed(stored)
        clean = {}
        for key, item in stored.items():
            if self._is_secret(key, item) and not (in_schema and isinstance(item, dict)):
                clean[key] = self._hide(key, item)
            else:
                # A JSON Schema's `properties` names fields and holds none of their values.
                clean[self.text(key) if len(key) >= 12 else key] = self._value(item, key == "properties")
        return clean

    def _typed(self, stored: dict[str, Any]) -> Any:
        tag, value = stored[TAG], stored.get("value")
        if tag in ("float32", "float64", "numpy", "blob"):
            return stored
        if tag == "secret":
            return {**stored, "value": self._hide("", value)}
        if tag in ("bytes", "bytearray", "str") and isinstance(value, str):
            text = from_base64(value).decode("utf-8", "surrogateescape")
            return {**stored, "value": to_base64(self.text(text).encode("utf-8", "surrogateescape"))}
        if tag == "dict" and isinstance(value, list):
            pairs = [
                [key, self._hide(key, item)]
                if isinstance(key, str) and self._is_secret(key, item)
                else self._value([key, item])
                for key, item in value
            ]
            return {**stored, "value": pairs}
        clean = {key: item if key in (TAG, "class") else self._value(item) for key, item in stored.items()}
        if isinstance(value, str) and clean["value"] != value and tag not in ("path", "subclass", "codec"):
            return clean["value"]  # What is left is no UUID or URL any more.
        return clean

    def _is_secret(self, name: str, value: Any) -> bool:
        plain = patterns.plain_name(name)
        if plain in self._exempt:
            return False
        if plain in self._fields:
            return True
        if isinstance(value, int | float):
            return "pass" in plain and patterns.is_secret_field(name)
        if plain == "token":
            return isinstance(value, str) and patterns.is_opaque(value)
        if isinstance(value, dict) and TAG not in value and not plain.startswith("cookie"):
            return False
        return patterns.is_secret_field(name)

    def _hide(self, name: str, value: Any) -> Any:
        """Everything in a secret field, less what is only its frame: a scheme, a cookie's name."""
        if value is None or value == "" or isinstance(value, bool):
            return value
        if isinstance(value, list):
            return [self._hide(name, item) for item in value]
        if isinstance(value, dict):
            if TAG not in value:
                return {key: self._hide("", item) for key, item in value.items()}
            hidden = self._hide("", value.get("value"))
            return (
                {**value, "value": hidden}
                if value[TAG] == "secret" or not isinstance(hidden, str)
                else hidden
            )
        text = str(value)
        if "cookie" in name.lower() and "=" in text:
            return _COOKIE.sub(self._cookie, text)
        scheme = match[0] if (match := _SCHEME.match(text)) else ""
        return scheme + self._secret(text[len(scheme) :])

    def _secret(self, secret: str) -> str:
        if PLACEHOLDER.fullmatch(secret):
            return secret
        self.learn(secret)
        return self._placeholder(self._known.get(secret, secret))

    def _placeholder(self, secret: str) -> str:
        return f"<redacted:{self._numbers.setdefault(secret, self._first + len(self._numbers))}>"

    def _cookie(self, found: re.Match[str]) -> str:
        if found[1] and found[2].lower() in _COOKIE_ATTRIBUTES:
            return found[0]
        # A cookie such as `language=en-GB-oxendict` is hidden here, but is no secret in other text.
        hide = self._secret if patterns.is_opaque(found[3]) or PLACEHOLDER.fullmatch(found[3]) else None
        return found[1] + found[2] + (hide or self._placeholder)(found[3])

    def _shape(self, found: re.Match[str]) -> str:
        return _within(found, 1, self._secret(found[1]))

    def _quoted(self, found: re.Match[str]) -> str:
        group = found.lastgroup or ""
        if not self._is_secret(found["name"], 0 if group == "number" else found[group]):
            return found[0] if group == "number" else _within(found, group, self.text(found[group]))
        hidden = self._hide(found["name"], found[group])
        return _within(
            found, group, found["quote"] + hidden + found["quote"] if group == "number" else hidden
        )

    def _query(self, found: re.Match[str]) -> str:
        name, value = found["name"], found["value"]
        in_url = found.string[max(found.start() - 1, 0) : found.start()] in ("?", "&")
        ambiguous = name.lower() in patterns.QUERY_NAMES and name.lower() not in self._exempt
        if in_url and ambiguous and patterns.is_opaque(value):
            return _within(found, "value", self._secret(value))
        # Outside a URL or a form, `password=password` is more likely code than a secret.
        if self._is_secret(name, value) and (in_url or not re.fullmatch(r"[A-Za-z_.(\[]+", value)):
            return _within(found, "value", self._secret(value))
        return found[0]

    def _outside_placeholders(self, pattern: re.Pattern[str], text: str) -> str:
        pieces = re.split(r"(<redacted:\d+>)", text)
        pieces[::2] = [
            pattern.sub(lambda found: found[0] and self._secret(found[0]), part) for part in pieces[::2]
        ]
        return "".join(pieces)


def _within(found: re.Match[str], group: int | str, replacement: str) -> str:
    start, end = found.span(group)
    return found.string[found.start() : start] + replacement + found.string[end : found.end()]
