"""YAML that reads like a transcript, and means the same to YAML 1.1 and 1.2.

PyYAML's emitter gives up block scalars for one emoji or tab, leaves `1e3` unquoted, and is slower.
"""

from __future__ import annotations

import json
import re
from typing import Any

_WIDTH = 100
_LONGEST_KEY = 120  # YAML allows an implicit key 1,024 characters, and an escape takes up to six.
_SPECIAL = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
_ESCAPED = re.compile(f"[{_SPECIAL}]")
_NOT_PLAIN = re.compile(f"[\t\n{_SPECIAL}]|: | #")
_NOT_IN_FLOW = re.compile(r"[,\[\]{}:?]")
_RESERVED = frozenset(("true", "false", "null", "yes", "no", "on", "off", "y", "n"))
_quote = json.JSONEncoder(ensure_ascii=False).encode


def dumps(data: dict[str, Any]) -> str:
    lines: list[str] = []
    _mapping(data, "", "", lines)
    return "\n".join(lines) + "\n"


def _mapping(mapping: dict[str, Any], lead: str, indent: str, lines: list[str]) -> None:
    for key, value in mapping.items():
        if len(key) > _LONGEST_KEY:
            lines.append(f"{lead}? {_quoted(key)}")
            _value(value, f"{indent}:", indent + "  ", lines)
        else:
            _value(value, f"{lead}{_text(key, False)}:", indent + "  ", lines, key in ("events", "messages"))
        lead = indent


def _value(value: Any, lead: str, indent: str, lines: list[str], spread: bool = False) -> None:
    if isinstance(value, str):
        if "\n" in value and value.strip("\n \t") and not _ESCAPED.search(value):
            _block(value, lead, indent, lines)
        else:
            lines.append(f"{lead} {_text(value, False)}")
    elif not (spread and value) and (flow := _flow(value, _WIDTH - len(lead))) is not None:
        lines.append(f"{lead} {flow}")
    elif isinstance(value, dict):
        if lead.endswith("-"):
            _mapping(value, f"{lead} ", indent, lines)
        else:
            lines.append(lead)
            _mapping(value, indent, indent, lines)
    elif isinstance(value, list) and not all(type(item) in (int, float) for item in value):
        lines.append(lead)
        for item in value:
            if spread and isinstance(item, dict) and "kind" in item:
                _mapping(item, f"{indent}- ", indent + "  ", lines)
            else:
                _value(item, f"{indent}-", indent + "  ", lines)
    else:
        lines.append(f"{lead} {_flow(value, 2**62)}")


def _block(text: str, lead: str, indent: str, lines: list[str]) -> None:
    chomp = "-" if text[-1] != "\n" else "+" if text.endswith("\n\n") else ""
    depth = "2" if text[0] in " \t\n" else ""
    lines.append(f"{lead} |{depth}{chomp}")
    lines.extend(indent + line if line else "" for line in text.removesuffix("\n").split("\n"))


def _flow(value: Any, room: int) -> str | None:
    """The value on one line, if it fits."""
    if isinstance(value, str):
        return _text(value, True) if len(value) <= room and "\n" not in value else None
    if not isinstance(value, dict | list):
        return _number(value)
    parts = []
    for item in value:
        key = ""
        if isinstance(value, dict):
            if len(item) > room:
                return None
            key, item = f"{_text(item, True)}: ", value[item]
        part = _flow(item, room - len(key) - 2)
        if part is None or (room := room - len(key) - len(part) - 2) < 0:
            return None
        parts.append(key + part)
    return f"{{{', '.join(parts)}}}" if isinstance(value, dict) else f"[{', '.join(parts)}]"


def _number(value: Any) -> str:
    if type(value) is int:
        return str(value)
    text = _quote(value)
    # YAML 1.1 reads 1e-05 as text.
    return text.replace("e", ".0e") if type(value) is float and "." not in text else text


def _text(text: str, in_flow: bool) -> str:
    if text.isidentifier() and text.isascii() and (len(text) > 5 or text.lower() not in _RESERVED):
        return text
    plain = (
        (text[:1].isalpha() or text[:1] in ("$", "_", "/"))
        and text[-1] not in ": "
        and not _NOT_PLAIN.search(text)
        and not (len(text) < 6 and text.lower() in _RESERVED)
        and not (in_flow and _NOT_IN_FLOW.search(text))
    )
    return text if plain else _quoted(text)


def _quoted(text: str) -> str:
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", _quote(text))
