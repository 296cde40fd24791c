"""Replacing secrets in stored values by numbered placeholders."""

from __future__ import annotations

import itertools
import json
import re
from typing import Any

from agenttape.cassette.scalars import from_base64, to_base64
from agenttape.cassette.values import TAG
from agenttape.redaction import appearance, patterns, records, spans, streams
from agenttape.redaction.texts import TextRedactor

_BYTES = ("bytes", "bytearray", "str")
_NUMBERS = ("float32", "float64", "numpy", "blob")
_WRAPPERS = ("secret", "subclass", "uuid", "tuple", "set", "frozenset", *_BYTES)
_DATA_URL = re.compile(r"data:[\w.+/;=-]{0,200};base64,")
# The format and the model APIs give these fields a word of their own, which the program branches on.
_VOCABULARY = frozenset(("role", "type", "kind", "object", "event", "method", "finish_reason", "stop_reason"))
_HOLD_TEXT = (str, dict, list)
_ARGUMENTS = ("arguments", "properties")
_LARGE = 40_000  # From about here on, base64 is written to a blob as the bytes that it stands for.


class Redactor(TextRedactor):
    """Replaces the secrets in a run's stored values. It keeps their structure, types and names."""

    def value(self, stored: Any) -> Any:
        """A copy of a stored value with no secret in it."""
        before = self.learned
        clean = self._value(self._streams(stored))
        # A secret may stand in plain text before the field that gives it away.
        return clean if self.learned == before else self._value(self._streams(clean))

    def named(self, name: str, stored: Any) -> Any:
        """As `value`, for that of a field whose name may say that it is secret."""
        return next(iter(self.value({name: stored}).values()))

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

    def _value(self, stored: Any, under: str = "") -> Any:
        """Redacts a value, which stands `under` some key."""
        if isinstance(stored, str):
            if len(stored) > _LARGE or stored[:5] == "data:":
                return self._encoded(stored)
            return self.name(stored) if under in _VOCABULARY else self.text(stored)
        if isinstance(stored, list):
            if under == "required":
                return [self.name(item) if isinstance(item, str) else self._value(item) for item in stored]
            if len(stored) == 2 and self._is_header(*stored):
                return [stored[0], self._field(*stored)]
            if "command" in under or under in ("args", "argv", "cmd"):
                stored = self._command(stored)
            return [self._value(item) for item in stored]
        if not isinstance(stored, dict):
            return stored
        return self._typed(stored) if TAG in stored else self._mapping(stored, under)

    def _mapping(self, stored: dict[str, Any], under: str) -> dict[str, Any]:
        clean = {}
        for key, item in stored.items():
            name, store = key, None
            if key in records.KEYS:
                name, store = records.name_of(stored, key), records.store_of(stored, key)
            if store and not self._is_exempt(key):
                item = self._value(self._stored_secret(store, item, "data"))
            # A JSON Schema's `properties` names fields and holds none of their values.
            elif self._is_suspect(name) and not (under == "properties" and isinstance(item, dict)):
                item = self._field(name, item)
            elif (
                key == "name" and isinstance(item, str) and ("arguments" in stored or "parameters" in stored)
            ):
                item = self.name(item)
            elif isinstance(item, _HOLD_TEXT):
                item = self._value(item, key)
            if len(key) >= 16 or key in self._known.secrets:
                is_argument = under in _ARGUMENTS and key.isidentifier() and not appearance.is_random(key)
                key = key if is_argument else self.name(key)
            clean[key] = item
        return clean

    def _command(self, words: list[Any]) -> list[Any]:
        """Hides the word after a flag such as `--password`, in a command that is a list."""
        clean = list(words)
        for at, (flag, word) in enumerate(itertools.pairwise(words), 1):
            is_flag = isinstance(flag, str) and flag.startswith("--") and self._is_suspect(flag[2:])
            if is_flag and isinstance(word, str) and not word.startswith("-"):
                clean[at] = self._field(flag[2:], word)
        return clean

    def _stored_secret(self, store: str, value: Any, key: str) -> Any:
        """Hides what a secret store has returned."""
        if isinstance(value, dict) and TAG not in value:
            return {name: self._stored_secret(store, item, name) for name, item in value.items()}
        is_secret = records.is_stored_secret(key, value) if isinstance(value, str) else key == "data"
        return self._hide_stored(store, value) if is_secret else value

    def _hide_stored(self, store: str, value: Any) -> Any:
        """Hides a stored secret. One that is a JSON object keeps its keys, so that a program can still parse it."""
        if not (isinstance(value, str) and value.lstrip().startswith("{")):
            return self._hide(store, value)
        try:
            parsed = json.loads(value)
            hidden = self._hide_values(store, parsed)
        except (ValueError, RecursionError):
            return self._hide(store, value)
        if hidden == parsed:
            return value
        self._shaped[value] = json.dumps(hidden)
        self.hunt(value, store)
        return self._shaped[value]

    def _hide_values(self, store: str, value: Any, key: str = "") -> Any:
        if isinstance(value, list):
            return [self._hide_values(store, item) for item in value]
        if isinstance(value, dict):
            hidden = {}
            for name, item in value.items():
                shown = self._hide(store, name) if appearance.is_random(name) else self.name(name)
                hidden[shown] = self._hide_values(store, item, name)
            return hidden
        if key == "port" and str(value).isdecimal():
            return value  # A program makes a number of it.
        return self._hide(store, value, whole=True)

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
        tag = stored[TAG]
        if tag in _NUMBERS:
            return stored
        value = stored.get("value")
        if tag == "secret":
            return self._hide("a SecretStr", stored)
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

    def _is_header(self, name: Any, value: Any) -> bool:
        """A name and a value, as in a list of headers, and not two names, as in a schema's `required`."""
        return self._is_suspect(name) and isinstance(value, str) and re.search(r"[\d= ]", value) is not None

    def _field(self, name: str, value: Any) -> Any:
        """The value of a field whose name is suspect."""
        if patterns.plain_name(name) in self._own:
            return self._hide(name, value, whole=True)
        if patterns.plain_name(name) == "secret_string" and isinstance(value, str):
            return self._hide_stored(name, value)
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
        if self._is_exempt(key):
            return value
        if isinstance(value, str):
            return self._hide(name, value) if patterns.is_secret_entry(name, key, value) else value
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
        return self._hide("a cookie", value, whole=True) if patterns.is_secret_cookie(name, value) else value

    def _hide(self, name: str, value: Any, whole: bool = False) -> Any:
        """Hides everything in a value. Unless it is to go `whole`, a cookie header keeps its names."""
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, list):
            return [self._hide(name, item, whole) for item in value]
        if not isinstance(value, dict):
            text = str(value)
            found = [
                span._replace(name=span.name or name) for span in spans.in_field("" if whole else name, text)
            ]
            return self._replace(text, found) if found else self.text(text)
        if TAG not in value:
            return {key: self._hide(name, item, whole=True) for key, item in value.items()}
        inner = value.get("value")
        if value[TAG] in _BYTES and isinstance(inner, str):
            text = self._hide(name, from_base64(inner).decode("utf-8", "surrogateescape"), whole)
            return {**value, "value": to_base64(text.encode("utf-8", "surrogateescape"))}
        hidden = self._hide(name, inner, whole=True)
        return {**value, "value": hidden} if value[TAG] == "secret" or not isinstance(hidden, str) else hidden
