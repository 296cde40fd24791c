"""What changed between two configurations, down to a tool's parameter."""

from __future__ import annotations

from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.text import dotted, unnumbered
from agenttape.drift import Change, Diff
from agenttape.drift.change import plain_change
from agenttape.drift.report import Totals
from agenttape.drift.tool_schemas import tool_changes
from agenttape.matching.differences import MISSING, differences
from agenttape.snapshots.snapshot import Snapshot
from agenttape.snapshots.taking import taken


def diff(old: Any, new: Any) -> Diff:
    """Compare two snapshots, or anything that `take` takes. The result is false if nothing changed."""
    before, after = (
        unnumbered((each if isinstance(each, Snapshot) else taken(each, None, None, {}))._content)
        for each in (old, new)
    )
    return Diff(changes(before, after), Totals(), Totals(), [])


def changes(old: Json, new: Json) -> list[Change]:
    found = []
    if old.get("model") != new.get("model"):
        found.append(
            plain_change("compatible", "model", old.get("model", MISSING), new.get("model", MISSING))
        )
    found += _values("params", old, new)
    prompts = [side.get("system_prompt") or MISSING for side in (old, new)]
    if prompts[0] != prompts[1]:
        found.append(
            plain_change("compatible" if MISSING in prompts else "wording", "system prompt", *prompts)
        )
    return found + tool_changes(old.get("tools"), new.get("tools")) + _values("config", old, new)


def _values(part: str, old: Json, new: Json) -> list[Change]:
    return [
        plain_change("compatible", dotted((part, *each.path)), each.old, each.new)
        for each in differences(old.get(part) or {}, new.get(part) or {})
    ]
