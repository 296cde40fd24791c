"""`[tool.agenttape]` in pyproject.toml, as arguments of `use_cassette`."""

from __future__ import annotations

import functools
import re
import tomllib
from pathlib import Path
from typing import Any

from agenttape.cassette.validate import suggest
from agenttape.errors import UsageError, shown
from agenttape.matching.match import Match
from agenttape.tape.limits import Limits
from agenttape.tape.options import check_argument

_MATCH_KEYS = ("order", "unplayed", "ignore", "fuzzy", "portable")
_KEYS = ("mode", "live", "locked", "match", "freeze", "redact", "latency", "limits", "allow_hosts")


def settings(*starts: Path) -> dict[str, Any]:
    """The first table at or above any of these folders."""
    for start in starts:
        for folder in (start, *start.parents):
            file = folder / "pyproject.toml"
            try:
                status = file.stat()
            except OSError:
                continue
            if (table := _read(file, status.st_mtime_ns, status.st_size)) is not None:
                return table
    return {}


@functools.lru_cache(maxsize=64)
def _read(file: Path, *version: int) -> dict[str, Any] | None:
    text = file.read_text("utf-8-sig", "replace")
    if "agenttape" not in text:
        return None
    try:
        table = tomllib.loads(text).get("tool", {}).get("agenttape")
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{shown(file)}: invalid TOML: {error}") from None
    if not isinstance(table, dict):
        return None
    found: dict[str, Any] = {}
    match: dict[str, Any] = {}
    for key, value in table.items():
        try:
            if key == "match" or key in _MATCH_KEYS:
                match |= _table(value, _MATCH_KEYS) if key == "match" else {key: value}
                fuzzy = {path: _pattern(rule) for path, rule in match.get("fuzzy", {}).items()}
                found["match"] = Match(**{**match, "fuzzy": fuzzy})
            else:
                found[key] = _setting(key, value)
        except (UsageError, TypeError, AttributeError, re.error) as error:
            place = re.search(rf"(?ms)^\[tool\.agenttape\b.*?\b{re.escape(key)}\b", text)
            line = f", line {text.count(chr(10), 0, place.end()) + 1}" if place else ""
            raise UsageError(f"{shown(file)}{line}: [tool.agenttape] {key}: {error}") from None
    return found


def _setting(key: str, value: Any) -> Any:
    if key == "limits":
        return Limits(**_table(value, ("repeats", "calls")))
    if key == "redact" and isinstance(value, list):
        value = [_pattern(rule) for rule in value]
    if key not in (*_KEYS, "placeholder_keys"):
        raise UsageError(f"unknown setting; {suggest(key, (*_KEYS, *_MATCH_KEYS, 'placeholder_keys'))}")
    check_argument(key, value)
    return value


def _table(value: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UsageError(f"it must be a table with the keys {', '.join(keys)}")
    for key in value:
        if key not in keys:
            raise UsageError(f"unknown key {key!r}; {suggest(key, keys)}")
    return value


def _pattern(rule: Any) -> Any:
    """TOML has no compiled patterns, so `{regex = "..."}` stands for one."""
    return re.compile(rule["regex"]) if isinstance(rule, dict) and list(rule) == ["regex"] else rule
