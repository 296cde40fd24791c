"""How a model's configuration changed between two requests, in a few words."""

from __future__ import annotations

from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.text import brief, dotted
from agenttape.matching.differences import MISSING, Difference, changed_spans, differences, excerpt


def configuration_changes(old: Json, new: Json) -> list[str]:
    """Phrases such as `temperature 0 -> 0.7` and `tool refund added`, for `params` and `tools`."""
    changes = [_phrase(found) for found in differences(old.get("params") or {}, new.get("params") or {})]
    before, after = _by_name(old), _by_name(new)
    for name in {**before, **after}:
        if name not in before or name not in after:
            changes.append(f"tool {name} {'added' if name in after else 'removed'}")
        else:
            changes += [
                f"tool {name}: {_tool_phrase(found)}" for found in differences(before[name], after[name])
            ]
    if before.keys() == after.keys() and list(before) != list(after):
        changes.append("tools reordered")
    return changes


def _by_name(request: Json) -> dict[str, Any]:
    return {str(tool.get("name")): tool for tool in request.get("tools") or () if isinstance(tool, dict)}


def _tool_phrase(found: Difference) -> str:
    path = found.path
    if path[0] != "parameters":
        return _phrase(found)
    if path[1:2] == ("required",) and len(path) == 3 and MISSING in (found.old, found.new):
        name, verb = (found.new, "now") if found.old is MISSING else (found.old, "no longer")
        return f"schema changed, {name} is {verb} required"
    if path[1:2] == ("properties",) and len(path) == 3 and MISSING in (found.old, found.new):
        return f"schema changed, parameter {path[2]} {'added' if found.old is MISSING else 'removed'}"
    steps = tuple(step for step in path[1:] if step != "properties") or path
    return f"schema changed, {_phrase(Difference(steps, found.old, found.new))}"


def _phrase(found: Difference) -> str:
    old, new = found.old, found.new
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > 40:
        span = changed_spans(old, new)[0]
        old, new = excerpt(old, *span[:2], width=40), excerpt(new, *span[2:], width=40)
    before, after = ("unset" if value is MISSING else brief(value, 90) for value in (old, new))
    return f"{dotted(found.path)} {before} -> {after}"
