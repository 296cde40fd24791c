"""The lines of a miss message that say how a call differs from a recorded one."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import Any

from agenttape.cassette.event import Event, Json
from agenttape.cassette.render import untyped
from agenttape.cassette.text import UNNUMBERED, brief, dotted, unnumbered
from agenttape.matching import schemas
from agenttape.matching.configuration import configuration_changes
from agenttape.matching.differences import MISSING, Difference, changed_spans, differences, excerpt, type_name
from agenttape.matching.rules import SHAPES, shape_mask

_MOST_FIELDS = 4
_MOST_SPANS = 3


def called(event: Event) -> str:
    name = event.name if event.name.isprintable() and len(event.name) < 80 else brief(event.name, 80)
    return f"{'model' if event.kind == 'llm' else event.kind} {name}"


def cited(event: Event) -> str:
    line = event.line
    return f"event {event.seq} (line {line})" if line else f"event {event.seq}"


def gist(event: Event) -> str:
    """A call and the most telling part of its request."""
    if event.turn:
        return f"{called(event)} {brief(event.turn.message.get('content', ''), 70)}"
    head = event.head
    detail: Any = next(
        (head[key] for key in ("arguments", "url", "query", "texts", "params") if key in head), {}
    )
    return f"{called(event)} {brief(untyped(detail), 90)}"


def compare(old: Json, new: Json) -> list[Difference]:
    """The differences of two reduced requests, whose placeholders are numbered apart."""
    old, new = unnumbered(old), unnumbered(new)
    if "settings" in old or "settings" in new:
        # Each setting gets a line of its own, even if one side has none.
        old, new = ({"settings": {}, **side} for side in (old, new))
    return list(differences(old, new))


def configuration_line(recorded: Event, now: Event, old: Json, new: Json, portable: bool) -> list[str]:
    if now.kind != "llm" or portable:
        return []
    changes = [] if recorded.name == now.name else [f"model {recorded.name} -> {now.name}"]
    changes += configuration_changes(old, new)
    if changes and _system(old) != _system(new):
        changes.append("system prompt changed")
    more = f"; and {len(changes) - 5} more" if len(changes) > 5 else ""
    return [f"configuration changed: {'; '.join(changes[:5])}{more}"] if changes else []


def _system(view: Json) -> list[Json]:
    return [message for message in view.get("messages", ()) if message.get("role") in ("system", "developer")]


def field_lines(found: list[Difference], redact_fix: str) -> list[str]:
    """Describes the first few differences. `redact_fix` is how the user names a further secret."""
    lines = [line for difference in found[:_MOST_FIELDS] for line in _lines(difference, redact_fix)]
    if len(found) > _MOST_FIELDS:
        lines.append(f"  and {len(found) - _MOST_FIELDS} more fields")
    return lines


def _lines(found: Difference, redact_fix: str) -> list[str]:
    field, old, new = dotted(found.path), found.old, found.new
    if found.path[-1:] == ("answers_call",):
        return [f"  {dotted(found.path[:-1])}.tool_call_id answers another tool call than it did"]
    if isinstance(old, str) and isinstance(new, str) and UNNUMBERED in old:
        for nothing in ("", "None", "null", "nil", "undefined"):
            if old.replace(UNNUMBERED, nothing) == new:
                return [f"  {field}   recorded with a secret   now {nothing or 'empty'} in its place"]
        new = _without_secrets(old, new)
        if new == old:
            return [
                f"  {field} differs where a secret was redacted; if it is one, name it with {redact_fix}",
                "    A placeholder that an earlier call returned matches only itself.",
            ]
    if old is MISSING:
        return [f"  {field}   not recorded   now {brief(untyped(new))}"]
    if new is MISSING:
        return [f"  {field}   recorded {brief(untyped(old))}   now missing"]
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > 40:
        spans = changed_spans(old, new)
        lines = [f"  {field}"]
        for span in spans[:_MOST_SPANS]:
            lines.append(f"    recorded {brief(excerpt(old, *span[:2]), 200)}")
            lines.append(f"    now      {brief(excerpt(new, *span[2:]), 200)}")
        if len(spans) > _MOST_SPANS:
            lines.append(f"    and {len(spans) - _MOST_SPANS} more changes")
        return lines
    types = type_name(old), type_name(new)
    retyped = f"   (type changed: {types[0]} to {types[1]})" if types[0] != types[1] else ""
    return [f"  {field}   recorded {brief(untyped(old), 80)}   now {brief(untyped(new), 80)}{retyped}"]


def _without_secrets(old: str, new: str) -> str:
    """What stands where the recording has a placeholder may be a secret that this run has not learnt yet."""
    for start, end, new_start, new_end in reversed(changed_spans(old, new)):
        if UNNUMBERED in old[max(start - len(UNNUMBERED) + 1, 0) : end + len(UNNUMBERED) - 1]:
            new = new[:new_start] + old[start:end] + new[new_end:]
    return new


def schema_line(call: Event, events: Iterable[Event]) -> list[str]:
    """Says so if a tool call's arguments break the schema that the model was shown."""
    if call.kind != "tool":
        return []
    tools = (tool for event in events if event.kind == "llm" for tool in event.head.get("tools") or ())
    schema = next((tool.get("parameters") for tool in tools if tool.get("name") == call.name), None)
    with contextlib.suppress(Exception):  # A schema that is itself broken says nothing about the call.
        if schema and (fault := schemas.violation(untyped(call.head.get("arguments")), schema)):
            return [f"the arguments break the tool's schema: {fault[:160]}"]
    return []


def fuzzy_rules(found: list[Difference], view: Json) -> dict[str, str]:
    """Returns the fuzzy rules that would match, if the requests differ only in UUIDs or timestamps."""
    rules = {}
    for difference in found:
        for label, shape in SHAPES.items():
            mask = shape_mask(shape, label)
            if mask(difference.old, []) == mask(difference.new, []) and difference.old != difference.new:
                path = dotted(difference.path)
                # A tool's result is filed under its call, so its index here may not be the one it was sent with.
                if (
                    difference.path[0] == "messages"
                    and "answers_call" in view["messages"][difference.path[1]]
                ):
                    path = "messages[*]" + path.partition("]")[2]
                rules[path] = label
                break
        else:
            return {}
    return rules
