"""JSON, read with the same rules and limits as YAML."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from agenttape.cassette.text import brief
from agenttape.cassette.values import MAX_DEPTH, TAG
from agenttape.storage.syntax import Malformed, Parsed, Path

_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[\[\]{}]|[^\s\[\]{},:"]+', re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Suspect(Exception):
    """Something is wrong, and the slower pass will find its line."""


def parse(text: str, deepest: int = MAX_DEPTH) -> Parsed:
    typed: list[Any] = []

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        built = dict(pairs)
        if len(built) < len(pairs):
            raise _Suspect
        if TAG in built:
            typed.append(built)
        return built

    try:
        data = json.loads(text, object_pairs_hook=mapping, parse_constant=_finite, parse_float=_finite)
        if text.count("{") + text.count("[") > deepest and _too_deep(data, deepest):
            raise _Suspect
    except json.JSONDecodeError as error:
        raise Malformed(error.lineno, f"invalid JSON: {_cause(error)}") from None
    except (_Suspect, RecursionError, ValueError):
        raise _diagnose(text) or Malformed(None, "invalid JSON") from None
    if ("\\ud" in text or "\\uD" in text) and (fault := _diagnose(text)):
        raise fault
    return Parsed(data, typed)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise _Suspect
    return number


def _too_deep(data: Any, deepest: int) -> bool:
    level = [data]
    for _ in range(deepest + 1):
        level = [value for value in level if isinstance(value, dict | list)]
        if not level:
            return False
        level = [item for value in level for item in (value.values() if type(value) is dict else value)]
    return True


def _cause(error: json.JSONDecodeError) -> str:
    ahead, behind = error.doc[error.pos : error.pos + 2], error.doc[: error.pos].rstrip()[-1:]
    if ahead.startswith(("//", "/*", "#")):
        return "JSON has no comments; use the `note` key, or a .yaml cassette"
    if ahead.startswith(("]", "}")) and behind == ",":
        return "a trailing comma before this bracket"
    if ahead.startswith("'"):
        return "text needs double quotes"
    return f"{error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} (column {error.colno})"


def _diagnose(text: str) -> Malformed | None:
    try:
        for _ in places(text):
            pass
    except Malformed as fault:
        return fault
    return None


def places(text: str) -> Iterator[tuple[Path, int]]:
    """The path and line of each key and list item. Raises for what `json` lets through and we do not."""
    path: list[Any] = []
    keys: list[set[Any] | None] = []
    line, counted = 1, 0
    for found in _TOKEN.finditer(text):
        token = found[0]
        line += text.count("\n", counted, found.start())
        counted = found.start()
        if token in "]}":
            del path[-1:], keys[-1:]
        else:
            value = None if token in "[{" else _scalar(token, line)
            seen = keys[-1] if keys else None
            if seen is not None and path[-1] is None:
                if value in seen:
                    raise Malformed(line, f"duplicate key {brief(value, 60)}")
                seen.add(value)
                path[-1] = value
                yield tuple(path), line
                continue
            if keys and seen is None:
                path[-1] += 1
                yield tuple(path), line
            if token in "[{":
                if len(path) >= MAX_DEPTH:
                    raise Malformed(line, f"nested too deep: the limit is {MAX_DEPTH} levels")
                path.append(None if token == "{" else -1)
                keys.append(set() if token == "{" else None)
                continue
        if keys and keys[-1] is not None:
            path[-1] = None


def _scalar(token: str, line: int) -> Any:
    try:
        value = json.loads(token, parse_constant=_finite, parse_float=_finite)
    except (_Suspect, ValueError):
        raise Malformed(line, f"invalid JSON: {brief(token, 40)} is not a value that can be read") from None
    if isinstance(value, str) and _SURROGATE.search(value):
        raise Malformed(line, "the text holds half of a surrogate pair")
    return value
