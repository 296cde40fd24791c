"""`[tool.agenttape]` in pyproject.toml, as arguments of `use_cassette`."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from agenttape.config.limits import Limits
from agenttape.config.options import check_argument, listed
from agenttape.config.pyproject import Table, table
from agenttape.errors import UsageError
from agenttape.matching.match import Match
from agenttape.redaction import Redactor
from agenttape.text import suggest

_MATCH_KEYS = ("order", "unplayed", "ignore", "fuzzy", "portable", "headers", "nearest")
_KEYS = (
    "mode",
    "live",
    "fork",
    "locked",
    "match",
    "freeze",
    "redact",
    "latency",
    "limits",
    "allow_hosts",
    "rerun",
    "gaps",
    "allow_gaps",
    "own_packages",
    "placeholder_keys",
)


def settings(*starts: Path) -> dict[str, Any]:
    """Returns the first table at or above any of these folders, checked."""
    found = table(*starts)
    return _arguments(found) if found else {}


def tape_settings(cassette: Path | None) -> dict[str, Any]:
    """Returns the settings of a tape: the working directory's, or else those above its cassette."""
    if cassette is None:
        return settings(Path.cwd())
    return settings(Path.cwd(), cassette.absolute().parent)


def redactor_under(
    project: dict[str, Any], extra: Iterable[str | re.Pattern[str]] = (), *, keep_claims: bool = True
) -> Redactor:
    """Returns a redactor with the `redact` rules of these settings, and the `extra` ones."""
    return Redactor([*listed(project.get("redact")), *listed(extra)], keep_claims=keep_claims)


@functools.lru_cache(maxsize=64)
def _arguments(source: Table) -> dict[str, Any]:
    found: dict[str, Any] = {}
    match: dict[str, Any] = {}
    for key, value in source.values.items():
        try:
            if key == "match" or key in _MATCH_KEYS:
                match |= _table(value, _MATCH_KEYS) if key == "match" else {key: value}
                fuzzy = {path: _pattern(rule) for path, rule in match.get("fuzzy", {}).items()}
                found["match"] = Match(**{**match, "fuzzy": fuzzy})
            else:
                found[key] = _setting(key, value)
        except (UsageError, TypeError, AttributeError, re.error) as error:
            raise source.error(key, error) from None
    return found


def _setting(key: str, value: Any) -> Any:
    if key == "limits":
        return Limits(**_table(value, ("repeats", "calls")))
    if key == "redact":
        rules = value if isinstance(value, list) else [value]
        value = [_pattern(rule) for rule in rules]
    if key not in _KEYS:
        raise UsageError(f"unknown setting; {suggest(key, (*_KEYS, *_MATCH_KEYS))}")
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
