"""YAML that reads like a transcript, and means the same to YAML 1.1 and 1.2.

PyYAML's emitter gives up block scalars for one emoji or tab, leaves `1e3` unquoted, and is slower.
"""

from __future__ import annotations

import json
import re
from typing import Any

from agenttape.storage import wrapping
from agenttape.storage.syntax import SPECIAL

_WIDTH = 100
_LONG_LINE = 120  # A prompt with a longer line is wrapped.
_VERY_LONG_LINE = 200  # Quoted text is harder to read than a block, so only this much is worth it.
_LONGEST_KEY = 120  # YAML allows an implicit key 1,024 characters, and an escape takes up to six.
_ESCAPED = re.compile(f"[{SPECIAL}]")
_NOT_PLAIN = re.compile(f"[\t\n{SPECIAL}]|: | #")
_NOT_IN_FLOW = re.compile(r"[,\[\]{}:?]")
_RESERVED = frozenset(("true", "false", "null", "yes", "no", "on", "off", "y", "n"))
_EXPONENT = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|(?<![\d.])(\d+)(e[-+]\d+)')
_KEY = re.compile(r'("[^"\\]*+(?:\\.[^"\\]*+)*+")(:?)')
_quote = json.JSONEncoder(ensure_ascii=False).encode


def dumps(data: dict[str, Any]) -> str:
    lines: list[str] = []
    _mapping(data, "", "", lines)
    return "\n".join(lines) + "\n"


def _mapping(mapping: dict[str, Any], lead: str, indent: str, lines: list[str], wrap: bool = False) -> None:
    """With `wrap`, the mapping is part of a request, whose long texts are broken into lines."""
    for key, value in mapping.items():
        if len(key) > _LONGEST_KEY:
            lines.append(f"{lead}? {_quoted(key)}")
            _value(value, f"{indent}:", indent + "  ", lines, wrap)
        elif key == "native" and (line := _as_json(value)):
            lines.append(f"{lead}native: {line}")
        else:
            wrap_value = wrap or (key == "request" and "kind" in mapping)
            spread = key in ("events", "messages")
            _value(value, f"{lead}{_text(key, False)}:", indent + "  ", lines, wrap_value, spread)
        lead = indent


def _value(value: Any, lead: str, indent: str, lines: list[str], wrap: bool, spread: bool = False) -> None:
    if isinstance(value, str):
        _string(value, lead, indent, lines, wrap)
    elif not (spread and value) and (flow := _flow(value, _WIDTH - len(lead))) is not None:
        lines.append(f"{lead} {flow}")
    elif isinstance(value, dict):
        if lead.endswith("-"):
            _mapping(value, f"{lead} ", indent, lines, wrap)
        else:
            lines.append(lead)
            _mapping(value, indent, indent, lines, wrap)
    elif isinstance(value, list) and not all(type(item) in (int, float) for item in value):
        lines.append(lead)
        for item in value:
            if spread and isinstance(item, dict) and "kind" in item:
                _mapping(item, f"{indent}- ", indent + "  ", lines, wrap)
            else:
                _value(item, f"{indent}-", indent + "  ", lines, wrap)
    else:
        lines.append(f"{lead} {_flow(value, 2**62)}")


def _as_json(value: Any) -> str | None:
    """A mapping as one line of JSON that is also YAML, if it can be both."""
    if not isinstance(value, dict):
        return None
    text = _escaped(_quote(value))
    if len(text) > 1000 and any(colon and len(key) > 1000 for key, colon in _KEY.findall(text)):
        return None
    if "e-" in text or "e+" in text:  # YAML 1.1 reads 1e-05 as text.
        text = _EXPONENT.sub(lambda found: f"{found[1]}.0{found[2]}" if found[1] else found[0], text)
    return text


def _string(text: str, lead: str, indent: str, lines: list[str], wrap: bool) -> None:
    is_long = wrap and len(text) > _LONG_LINE and max(map(len, text.split("\n"))) > _LONG_LINE
    fits_a_block = (is_long or "\n" in text) and bool(text.strip("\n \t")) and not _ESCAPED.search(text)
    rows, style = text.removesuffix("\n").split("\n"), "|"
    if is_long and fits_a_block and (folded := _folded(rows)):
        rows, style = folded, ">"
    if wrap and len(text) > _LONG_LINE and (not fits_a_block or any(map(_needs_quotes, rows))):
        _continued(text, lead, indent, lines)
    elif fits_a_block and (style == ">" or "\n" in text):
        chomp = "-" if text[-1] != "\n" else "+" if text.endswith("\n\n") else ""
        depth = "2" if text[0] in " \t\n" else ""
        lines.append(f"{lead} {style}{depth}{chomp}")
        lines.extend(indent + row if row else "" for row in rows)
    else:
        lines.append(f"{lead} {_text(text, False)}")


def _folded(rows: list[str]) -> list[str] | None:
    """The rows in the folded style, where a line break means a space. None if no row can be broken."""
    folded: list[str] = []
    is_broken = follows_text = False
    for row in rows:
        if not row or row[0] in " \t":  # YAML keeps the line breaks around an indented row.
            folded.append(row)
            follows_text = follows_text and not row
            continue
        if follows_text:
            folded.append("")
        *pieces, last = wrapping.wrap(row, wrapping.SPACES)
        folded += [*(piece[:-1] for piece in pieces), last]
        is_broken, follows_text = is_broken or bool(pieces), True
    return folded if is_broken else None


def _needs_quotes(row: str) -> bool:
    """Whether a row of a block is far too long, and could be broken only in quoted text."""
    return len(row) > _VERY_LONG_LINE and bool(wrapping.SPACES_AND_MARKS.word.search(row, wrapping.WIDTH))


def _continued(text: str, lead: str, indent: str, lines: list[str]) -> None:
    """Writes quoted text over several lines. A backslash at the end of a line joins it to the next."""
    pieces = [
        _escaped(_quote(piece))[1:-1]
        for row in re.split(r"(?<=\n)(?=.)", text, flags=re.DOTALL)
        for piece in wrapping.wrap(row, wrapping.SPACES_AND_MARKS)
    ]
    # YAML drops the spaces at the start of a line.
    rows = pieces[:1] + [f"\\{piece}" if piece[0] == " " else piece for piece in pieces[1:]]
    lines.append(f'{lead} "' + f"\\\n{indent}".join(rows) + '"')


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
            if len(item) > room or (item == "native" and isinstance(value[item], dict)):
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
    return _escaped(_quote(text))


def _escaped(quoted: str) -> str:
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
