"""Replacing secrets in stored values by numbered placeholders."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Any

from agenttape.cassette.scalars import from_base64, to_base64
from agenttape.cassette.text import PLACEHOLDER
from agenttape.cassette.values import TAG
from agenttape.errors import UsageError
from agenttape.redaction import patterns, spans, streams
from agenttape.redaction.spans import Span

_BYTES = ("bytes", "bytearray", "str")
_NUMBERS = ("float32", "float64", "numpy", "blob")
_WRAPPERS = ("secret", "subclass", "uuid", "tuple", "set", "frozenset", *_BYTES)
_DATA_URL = re.compile(r"data:[\w.+/;=-]{0,200};base64,")
_REMEMBERED = 50_000
_LARGE = 40_000  # From about here on, base64 is written to a blob as the bytes that it stands for.


class Redactor:
    """Finds the secrets of one run. Each keeps its number, and once seen is found wherever it stands.

    `extra` adds field names and compiled patterns to the built-in ones; `"!name"` exempts a field or an
    environment variable. Numbers start at `first`.
    """

    def __init__(self, extra: Iterable[str | re.Pattern[str]] = (), first: int = 1) -> None:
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
        self._fields = spans.Fields(self._is_secret, self._own, self._exempt)
        self._known = spans.Known()
        self._first = first
        self._numbers: dict[str, int] = {}
        # A text comes by as a result, in the next prompt, and when it is saved.
        self._clean: set[str] = set()
        self._environment: Any = None
        self.learned = 0
        """Rises whenever text that was clean before may no longer be."""
        self.read_environment()

    def read_environment(self) -> None:
        raw = getattr(os.environ, "_data", os.environ)  # Comparing the raw mapping takes a microsecond.
        if raw != self._environment:
            self._environment = dict(raw)
            for name, value in patterns.environment_secrets(os.environ):
                if patterns.plain_name(name) not in self._exempt:
                    self.learn(value)

    def learn(self, secret: str) -> None:
        """Redact this value from now on, wherever it stands."""
        if scheme := patterns.SCHEME.match(secret):
            secret = secret[scheme.end() :]
        if (
            secret not in self._known.secrets
            and patterns.is_distinctive(secret)
            and not PLACEHOLDER.search(secret)
        ):
            self._known.add(secret)
            self._clean = set()
            self.learned += 1

    def value(self, stored: Any) -> Any:
        """A copy of a stored value with no secret in it."""
        before = self.learned
        clean = self._value(self._streams(stored))
        # A secret may stand in plain text before the field that gives it away.
        return clean if self.learned == before else self._value(self._streams(clean))

    def named(self, name: str, stored: Any) -> Any:
        """As `value`, for that of a field whose name may say that it is secret."""
        return next(iter(self.value({name: stored}).values()))

    def text(self, text: str) -> str:
        if len(text) < patterns.SHORTEST and not (self._patterns or self._own):
            return text
        clean = self._clean  # Taken first: another thread may learn a secret during the search.
        if text in clean:
            return text
        found = self._find(text)
        if not found and len(clean) < _REMEMBERED:
            clean.add(text)
        return self._replace(text, found)

    def _find(self, text: str, binary: bool = False) -> list[Span]:
        found = self._known.find(text)
        if len(text) >= 12:
            found += spans.shapes(text)
        if not binary:  # In a megabyte of noise, these would turn up by chance.
            found += spans.logins(text)
            found += self._fields.find(text)
        for pattern in self._patterns:
            at = 0
            for start, end in [*(each.span() for each in PLACEHOLDER.finditer(text)), (len(text), 0)]:
                found += (
                    Span(*each.span(), each[0]) for each in pattern.finditer(text, at, start) if each[0]
                )
                at = end
        return found

    def _replace(self, text: str, found: list[Span]) -> str:
        if not found:
            return text
        before = self.learned
        for span in spans.apart(found):
            if span.hunt:
                self.learn(span.secret)
        pieces: list[str] = []
        at = 0
        for span in spans.apart(found if self.learned == before else found + self._known.find(text)):
            pieces += text[at : span.start], self._placeholder(span)
            at = span.end
        return "".join([*pieces, text[at:]])

    def _placeholder(self, span: Span) -> str:
        if span.hunt:
            self.learn(span.secret)
        secret = self._known.secrets.get(span.secret, span.secret)
        number = self._numbers.setdefault(secret, self._first + len(self._numbers))
        return f"{span.quote}<redacted:{number}>{span.quote}"

    def _streams(self, stored: Any) -> Any:
        """A response, or an error's `partial`, without the secrets that its stream has cut in two."""
        if not isinstance(stored, dict):
            return stored
        mended = {
            key: self._streams(stored[key]) for key in ("partial", "native", "http", "reply") if key in stored
        }
        for key in ("events", "items", "messages"):
            if isinstance(items := stored.get(key), list) and len(items) > 1:
                mended[key] = self._mend(items)
        if "status" in stored and isinstance(body := stored.get("body"), str) and "}\n{" in body:
            mended["body"] = "\n".join(
                line["data"] for line in self._mend([{"data": s} for s in body.split("\n")])
            )
        return {**stored, **mended} if mended else stored

    def _mend(self, items: list[Any]) -> list[Any]:
        return streams.mend(items, self._find, self._placeholder, self._known.secrets)

    def _value(self, stored: Any, in_schema: bool = False) -> Any:
        if isinstance(stored, str):
            return (
                self._encoded(stored) if len(stored) > _LARGE or stored[:5] == "data:" else self.text(stored)
            )
        if isinstance(stored, list):
            if len(stored) == 2 and self._is_header(*stored):
                return [stored[0], self._field(*stored)]
            return [self._value(item) for item in stored]
        if not isinstance(stored, dict):
            return stored
        if TAG in stored:
            return self._typed(stored)
        clean = {}
        for key, item in stored.items():
            name = stored["name"] if key == "value" and isinstance(stored.get("name"), str) else key
            # A JSON Schema's `properties` names fields and holds none of their values.
            if self._is_suspect(name) and not (in_schema and isinstance(item, dict)):
                item = self._field(name, item)
            else:
                item = self._value(item, key == "properties")
            clean[self.text(key) if len(key) >= 16 or key in self._known.secrets else key] = item
        return clean

    def _encoded(self, text: str) -> str:
        """A file that travels as base64 is searched as what it is."""
        prefix = found[0] if (found := _DATA_URL.match(text)) else ""
        try:
            data = from_base64(text[len(prefix) :])
        except ValueError:
            return self.text(text)
        clean = self._bytes(data)
        if clean != data:
            return prefix + to_base64(clean)
        return self._replace(text, self._known.find(text))

    def _bytes(self, data: bytes) -> bytes:
        binary = b"\0" in data
        encoding = "latin-1" if binary else "utf-8"
        text = data.decode(encoding, "surrogateescape")
        return self._replace(text, self._find(text, binary)).encode(encoding, "surrogateescape")

    def _typed(self, stored: dict[str, Any]) -> Any:
        tag, value = stored[TAG], stored.get("value")
        if tag in _NUMBERS:
            return stored
        if tag == "secret":
            return self._hide("", stored)
        if tag in _BYTES and isinstance(value, str):
            try:
                return {**stored, "value": to_base64(self._bytes(from_base64(value)))}
            except ValueError:
                return {**stored, "value": self.text(value)}
        if (
            tag == "dict"
            and isinstance(value, list)
            and all(type(pair) is list and len(pair) == 2 for pair in value)
        ):
            pairs = [
                [self._value(key), self._field(key, item) if self._is_suspect(key) else self._value(item)]
                for key, item in value
            ]
            return {**stored, "value": pairs}
        clean = {key: item if key in (TAG, "class") else self._value(item) for key, item in stored.items()}
        if isinstance(value, str) and clean["value"] != value and tag not in ("path", "subclass", "codec"):
            return clean["value"]  # What is left is no UUID or URL any more.
        return clean

    def _is_suspect(self, name: Any) -> bool:
        if not isinstance(name, str):
            return False
        if not (self._own or self._exempt):
            return patterns.suspicion(name) is not None
        plain = patterns.plain_name(name)
        return plain not in self._exempt and (plain in self._own or patterns.suspicion(name) is not None)

    def _is_secret(self, name: str, value: str) -> bool:
        return patterns.plain_name(name) in self._own or patterns.is_secret_field(name, value)

    def _is_header(self, name: Any, value: Any) -> bool:
        """A name and a value, as in a list of headers, and not two names, as in a schema's `required`."""
        return self._is_suspect(name) and isinstance(value, str) and re.search(r"[\d= ]", value) is not None

    def _field(self, name: str, value: Any) -> Any:
        """The value of a field whose name is suspect."""
        if patterns.plain_name(name) in self._own:
            return self._hide("", value)
        if isinstance(value, str):
            return self._hide(name, value) if patterns.is_secret_field(name, value) else self._value(value)
        if isinstance(value, list):
            return [self._field(name, item) for item in value]
        if not isinstance(value, dict):
            return self._hide(name, value) if patterns.is_secret_number(name) else value
        if value.get(TAG) in _WRAPPERS:
            return self._hide(name, value) if patterns.is_secret_field(name, "") else self._value(value)
        if patterns.holds_cookies(name):
            return self._value({key: self._cookie(value, key) for key in value})
        return self._value(self._entries(name, value))

    def _entries(self, name: str, value: Any, key: str = "") -> Any:
        """What stands at any depth under a suspect name, without the entries that hold the secret itself."""
        if self._exempt and patterns.plain_name(key) in self._exempt:
            return value
        if isinstance(value, str):
            return self._hide("", value) if patterns.is_secret_entry(name, key, value) else value
        if isinstance(value, list):
            return [self._entries(name, item, key) for item in value]
        if not isinstance(value, dict):
            return value
        if TAG in value:
            # An object's fields are its `value`. That of a date or a path is no entry.
            inner = value.get("value")
            return {**value, "value": self._entries(name, inner)} if isinstance(inner, dict) else value
        return {key: self._entries(name, item, key) for key, item in value.items()}

    def _cookie(self, jar: dict[str, Any], key: str) -> Any:
        """An entry of `{cookie: value}`, or of one cookie's `{name, value, domain}`."""
        name, value = str(jar.get("name")) if key == "value" else key, jar[key]
        if TAG in jar or not isinstance(value, str) or ("value" in jar and key != "value"):
            return value
        return self._hide("", value) if patterns.is_secret_cookie(name, value) else value

    def _hide(self, name: str, value: Any) -> Any:
        """Everything in a value."""
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, list):
            return [self._hide(name, item) for item in value]
        if not isinstance(value, dict):
            text = str(value)
            return self._replace(text, list(spans.in_field(name, text)))
        if TAG not in value:
            return {key: self._hide("", item) for key, item in value.items()}
        inner = value.get("value")
        if value[TAG] in _BYTES and isinstance(inner, str):
            text = self._hide(name, from_base64(inner).decode("utf-8", "surrogateescape"))
            return {**value, "value": to_base64(text.encode("utf-8", "surrogateescape"))}
        hidden = self._hide("", inner)
        return {**value, "value": hidden} if value[TAG] == "secret" or not isinstance(hidden, str) else hidden
