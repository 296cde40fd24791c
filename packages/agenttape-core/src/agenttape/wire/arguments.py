"""A tool call's arguments: as a value, and as the exact text that the model wrote."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from agenttape.cassette.text import canonical

_STYLES = {
    "compact": json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode,
    "spaced": json.JSONEncoder(ensure_ascii=False, default=str).encode,
    "indented": json.JSONEncoder(ensure_ascii=False, indent=2, default=str).encode,
    "compact ascii": json.JSONEncoder(separators=(",", ":"), default=str).encode,
    "spaced ascii": json.JSONEncoder(default=str).encode,
}
_SCALAR = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[^\s{}\[\],:"]+')
_BLANKS: dict[str, Callable[[str], str]] = {
    "_": lambda token: token,
    "^": lambda token: json.dumps(json.loads(token)),
    "/": lambda token: token.replace("/", "\\/"),
    "&": lambda token: re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", token),
}


def _refuse(constant: str) -> None:
    raise ValueError(constant)


_decode = json.JSONDecoder(parse_constant=_refuse).decode


def parse_arguments(text: Any) -> Any:
    """The JSON object that a text spells, or else the text itself."""
    if not isinstance(text, str):
        return {} if text is None else text
    try:
        value = _decode(text)
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, dict) else text


def spelling_of(text: str, arguments: Any) -> str:
    """How a text spells its arguments: a style's name, or the text with a blank for each key and value."""
    if isinstance(arguments, str):
        return "compact"
    for style, encode in _STYLES.items():
        if encode(arguments) == text:
            return style
    tokens = iter(_SCALAR.findall(_STYLES["compact"](arguments)))

    def blank(found: re.Match[str]) -> str:
        token = next(tokens, "null")
        return next((mark for mark, write in _BLANKS.items() if write(token) == found[0]), found[0])

    return _SCALAR.sub(blank, text)


def spell(arguments: Any, spelling: str = "compact") -> str:
    """Arguments as text. A spelling that no longer fits them is ignored."""
    if isinstance(arguments, str):
        return arguments
    if spelling in _STYLES:
        return _STYLES[spelling](arguments)
    plain = _STYLES["compact"](arguments)
    tokens = iter(_SCALAR.findall(plain))

    def fill(found: re.Match[str]) -> str:
        token = next(tokens, "null")
        return _BLANKS[found[0]](token) if found[0] in _BLANKS else found[0]

    text = _SCALAR.sub(fill, spelling)
    return text if canonical(parse_arguments(text or "{}")) == canonical(json.loads(plain)) else plain
