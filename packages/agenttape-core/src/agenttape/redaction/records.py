"""Records whose other fields say that one field is secret: `{name, value}` pairs, and secret stores' replies."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from agenttape.redaction import appearance
from agenttape.redaction.spans import Span

# For a field that holds a value, the fields beside it that can hold its name.
_NAMED_BY = {
    "value": ("name", "key"),
    "Value": ("Name", "Key"),
    "ParameterValue": ("ParameterKey",),
    "OutputValue": ("OutputKey",),
}
KEYS = frozenset((*_NAMED_BY, "Plaintext", "payload", "data", "stringData"))
"""The fields that their neighbours can make secret."""

_MOST_ATTEMPTS = 20
# What each store's reply holds, beside a clue that is then in the text too.
_MARKS = (
    (None, "SecureString"),
    (None, "lease_duration"),
    ("key", "keyName"),
    ("key", "Plaintext"),
    ("secret", "/secrets/"),
    ("secret", '"Secret'),
)
_MANIFEST_LINE = re.compile(r"( *+)(?:([\w.-]++): *+(?:\\?[\"'])?+([^\s\"'\\]*+))?(?:(?!\\n).)*+(?:\n|\\n)?")
_DOCUMENT_END = re.compile(r"(?:\n|\\n)---|\Z")


def name_of(record: dict[str, Any], key: str) -> str:
    """Returns the name that goes with a field's value: `DB_PASSWORD` for `{name: DB_PASSWORD, value: ...}`."""
    for label in _NAMED_BY.get(key, ()):
        if isinstance(name := record.get(label), str):
            return name
    return key


def store_of(record: dict[str, Any], key: str) -> str | None:
    """Names the secret store whose reply this is, if the field holds the stored secret."""
    if key == "Value" and record.get("Type") == "SecureString":
        return "a SecureString"
    if key == "Plaintext" and "KeyId" in record:
        return "a KMS Plaintext"
    if key == "value" and "keyName" in record:
        return "an Azure key"
    if key == "value" and _is_secrets_path(record.get("id")) and "attributes" in record:
        return "a Key Vault secret"
    if key == "payload" and _is_secrets_path(record.get("name")):
        return "a Secret Manager payload"
    if key in ("data", "stringData") and record.get("kind") == "Secret":
        return "a Kubernetes Secret"
    if key == "data" and "lease_duration" in record:
        return "a Vault secret"
    return None


def is_stored_secret(key: str, value: str) -> bool:
    """Judges an entry of a stored mapping, which also holds users, hosts, dates and checksums."""
    if key == "data":
        return True
    is_about = re.search(r"(?i)(?:user(?:name)?|host|_time|crc32c|namespace)$", key)
    return not is_about and (appearance.is_no_word(value) or appearance.is_opaque(value))


def _is_secrets_path(value: Any) -> bool:
    return isinstance(value, str) and "/secrets/" in value


def in_text(text: str, clues: list[str]) -> list[Span]:
    """Finds the same secrets in a reply that a tool has printed, as JSON or as a Kubernetes manifest."""
    found: list[Span] = []
    if "secret" in clues and "kind: Secret" in text:
        found += _in_manifests(text)
    if "{" in text and '":' in text:
        marks = [mark for clue, mark in _MARKS if clue is None or clue in clues]
        if any(mark in text for mark in marks):
            found += _in_json(text)
    return found


def _in_manifests(text: str) -> Iterator[Span]:
    start = 0
    for end in _DOCUMENT_END.finditer(text):
        lines = [line for line in _MANIFEST_LINE.finditer(text, start, end.start()) if line[2]]
        start = end.end()
        if not any(line.group(2, 3) == ("kind", "Secret") for line in lines):
            continue
        data_indent = None
        for line in lines:
            indent, key, value = len(line[1]), line[2], line[3]
            if data_indent is None or indent <= data_indent:
                data_indent = indent if key in ("data", "stringData") else None
            elif is_stored_secret(key, value) and not appearance.is_mask(value):
                yield Span(*line.span(3), value, "a Kubernetes Secret")


def _in_json(text: str) -> Iterator[Span]:
    secrets = dict(_parsed_secrets(text))
    for found in re.finditer(r'"((?:[^"\\\n]|\\.)*+)"?', text) if secrets else ():
        try:
            value = json.loads(found[0])
        except ValueError:
            continue
        if value in secrets:
            yield Span(*found.span(1), value, secrets[value])
        elif "{" in value:  # JSON inside a string of JSON.
            for inner, store in _parsed_secrets(value):
                written = json.dumps(json.dumps(inner)[1:-1])[1:-1]
                if (at := text.find(written, *found.span())) >= 0:
                    yield Span(at, at + len(written), inner, store)


def _parsed_secrets(text: str) -> Iterator[tuple[str, str]]:
    """Yields each secret, with its store, in the JSON objects that stand in a text."""
    at, failures = text.find("{"), 0
    while at >= 0 and failures < _MOST_ATTEMPTS:
        try:
            parsed, end = json.JSONDecoder().raw_decode(text, at)
            yield from list(_walk(parsed, None, ""))
        except (ValueError, RecursionError):
            end, failures = at + 1, failures + 1
        at = text.find("{", end)


def _walk(value: Any, store: str | None, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for item in value:
            yield from _walk(item, store, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            own = store_of(value, name) if name in KEYS else None
            yield from _walk(item, own or store, "data" if own else name)
    elif isinstance(value, str) and not appearance.is_mask(value):
        if store and is_stored_secret(key, value):
            yield value, store
        elif "{" in value:
            yield from _parsed_secrets(value)
