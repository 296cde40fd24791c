"""Whether a changed tool definition still takes every call that the old one took."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.text import canonical, dotted
from agenttape.drift.change import Change, Severity, plain_change
from agenttape.drift.values import value_changes
from agenttape.matching.differences import MISSING, differences

_WORDS = ("description", "title", "examples", "$comment")
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_HARMLESS = ("default", "deprecated", "readOnly", "writeOnly", "$schema", "$id", "discriminator")
_WALKED = ("properties", "required", "$defs", "definitions")
_OPEN = ("items", "additionalProperties")
_MOST_STEPS = 20_000  # References can make a small schema stand for a huge one.


def tool_changes(old: Iterable[Json] | None, new: Iterable[Json] | None) -> list[Change]:
    """The changes between two lists of `{name, description, parameters}`, down to a parameter."""
    before, after = ({str(tool.get("name")): tool for tool in tools or ()} for tools in (old, new))
    changes = []
    for name in before | after:
        label = f"tool {name}"
        if name not in after:
            changes.append(Change("breaking", "removed", label))
        elif name not in before:
            changes.append(Change("compatible", "added", label))
        else:
            changes += _tool(label, before[name], after[name])
    if [name for name in before if name in after] != [name for name in after if name in before]:
        changes.append(Change("compatible", "reordered", "tools", list(before), list(after)))
    return changes


def respellings(old: list[Json], new: list[Json]) -> list[Change]:
    """What `tool_changes` passes over although replay compares it, such as the order of an enum."""
    before, after = ({str(tool.get("name")): tool for tool in tools} for tools in (old, new))
    changes: list[Change] = []
    for name in (name for name in before if name in after):
        for key in before[name] | after[name]:
            sides = [{key: tool[key]} if key in tool else {} for tool in (before[name], after[name])]
            if not any(_tool("", *sides)):
                changes += _as_written(f"tool {name}", sides[0], sides[1], ())
    has_namesakes = len(before) < len(old) or len(after) < len(new)
    if has_namesakes and not changes and not tool_changes(old, new):
        changes += value_changes(old, new, ("tools",))
    return changes


def _as_written(label: str, old: Any, new: Any, path: tuple[str, ...]) -> Iterator[Change]:
    """Compares two values key by key, and shows a list whole, since often only its order has changed."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _as_written(label, old.get(key, MISSING), new.get(key, MISSING), (*path, key))
    elif any(differences(old, new)):
        yield plain_change("compatible", f"{label}: {dotted(path)}", old, new)


def _tool(label: str, old: Json, new: Json) -> Iterator[Change]:
    before, after = ({k: v for k, v in tool.items() if k != "parameters" and v} for tool in (old, new))
    for found in differences(before, after):
        severity: Severity = "wording" if found.path == ("description",) else "compatible"
        yield plain_change(severity, f"{label}: {dotted(found.path)}", found.old, found.new)
    # Arguments are an object, whether or not the schema says so.
    schemas = [{"type": "object"} | _as(dict, tool.get("parameters")) for tool in (old, new)]
    if canonical(schemas[0]) != canonical(schemas[1]):
        yield from _Schemas(label, schemas[0], schemas[1]).compare(schemas[0], schemas[1], "")


class _Schemas:
    """Compares two versions of one tool's JSON Schema."""

    def __init__(self, label: str, old: Json, new: Json) -> None:
        self._label, self._roots = label, (old, new)
        self._open: set[tuple[object, object]] = set()
        self._steps = 0

    def _name(self, at: str, keyword: str = "") -> str:
        return f"{self._label}: {f'parameter {at}' if at else 'parameters'} {keyword}".rstrip()

    def compare(self, old: Any, new: Any, at: str) -> list[Change]:
        pair = _identity(old), _identity(new)
        self._steps += 1
        if self._steps > _MOST_STEPS or len(self._open) > 100:
            self._steps = _MOST_STEPS + 1
            return []
        if pair in self._open:
            return []  # A schema that holds itself.
        self._open.add(pair)
        found = list(self._compare(_resolved(old, self._roots[0]), _resolved(new, self._roots[1]), at))
        self._open.remove(pair)
        if not at and self._steps > _MOST_STEPS:
            found.append(Change("breaking", "changed", self._name(""), note="are too intricate to compare"))
        return found

    def _compare(self, old: Any, new: Any, at: str) -> Iterator[Change]:
        if not isinstance(old, dict) or not isinstance(new, dict):
            if old != new:
                yield plain_change("compatible" if old is False else "breaking", self._name(at), old, new)
            return
        if _keyword(old) or _keyword(new):
            yield from self._alternatives(old, new, at)
            return
        yield from self._properties(old, new, at)
        for key in old | new:
            before, after = old.get(key, MISSING), new.get(key, MISSING)
            if key in _OPEN and (isinstance(before, dict) or isinstance(after, dict)):
                yield from self.compare(old.get(key, True), new.get(key, True), f"{at}[*]")
            elif key in _WALKED:
                continue
            elif not _same(key, before, after):
                yield plain_change(_severity(key, before, after), self._name(at, key), before, after)
            else:  # The same text may refer to a definition that changed.
                for reference in dict.fromkeys(_references({key: before})):
                    yield from self.compare({"$ref": reference}, {"$ref": reference}, at)

    def _properties(self, old: Json, new: Json, at: str) -> Iterator[Change]:
        before, after = (_as(dict, schema.get("properties")) for schema in (old, new))
        was, now = (list(map(str, _as(list, schema.get("required")))) for schema in (old, new))
        for name in dict.fromkeys([*before, *after, *was, *now]):
            inner = f"{at}.{name}" if at else name
            path = self._name(inner)
            if name in before and name not in after:
                yield Change("breaking", "removed", path)
            elif name in after and name not in before:
                needed = name in now and name not in was
                note = "added, and required" if needed else ""
                yield Change("breaking" if needed else "compatible", "added", path, note=note)
            else:
                if name in now and name not in was:
                    yield Change("breaking", "changed", path, note="is now required")
                elif name in was and name not in now:
                    yield Change("compatible", "changed", path, note="is no longer required")
                if name in before:
                    yield from self.compare(before[name], after[name], inner)

    def _alternatives(self, old: Json, new: Json, at: str) -> Iterator[Change]:
        """Each old alternative is compared with the new one that is most like it."""
        notes = (*_WORDS, *_HARMLESS)
        about = [{k: v for k, v in each.items() if k in notes} for each in (old, new)]
        yield from self._compare(about[0], about[1], at)
        if (_keyword(old), _keyword(new)) == ("anyOf", "oneOf"):
            yield Change("breaking", "changed", self._name(at), note="must now fit exactly one alternative")
        before, after = (_variants({k: v for k, v in each.items() if k not in notes}) for each in (old, new))
        unused = dict(enumerate(after))
        for option in before:
            trials = [self.compare(option, other, at) for other in after]
            best = min(range(len(after)), key=lambda i: (sum(c.breaking for c in trials[i]), len(trials[i])))
            unused.pop(best, None)
            yield from trials[best]
        for option in unused.values():
            yield Change("compatible", "added", self._name(at), new=option, note="also takes")


def _severity(key: str, old: Any, new: Any) -> Severity:
    if key in _WORDS:
        return "wording"
    if new is MISSING or key in _HARMLESS or key.startswith("x-"):
        return "compatible"
    if key == "additionalProperties":
        wider = new is True
    elif key == "uniqueItems":
        wider = new is False
    elif old is MISSING:
        wider = False
    elif key in ("type", "enum"):
        taken = _members(new) | ({'"integer"'} if key == "type" and '"number"' in _members(new) else set())
        wider = _members(old) <= taken
    elif isinstance(old, int | float) and isinstance(new, int | float):
        wider = (key in _LOWER and new <= old) or (key in _UPPER and new >= old)
    else:
        wider = False
    return "compatible" if wider else "breaking"


def _identity(schema: Any) -> object:
    return str(schema["$ref"]) if isinstance(schema, dict) and "$ref" in schema else id(schema)


def _same(key: str, old: Any, new: Any) -> bool:
    if old is MISSING or new is MISSING:
        return False
    return _members(old) == _members(new) if key in ("type", "enum") else _equal(old, new)


def _equal(old: Any, new: Any) -> bool:
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)


def _members(value: Any) -> set[str]:
    return set(map(canonical, value if isinstance(value, list) else [value]))


def _keyword(schema: Json) -> str | None:
    """The key that holds its alternatives."""
    return next((key for key in ("anyOf", "oneOf") if _as(list, schema.get(key))), None)


def _variants(schema: Json) -> list[Json]:
    """One whole schema for each alternative, or for each of several types."""
    if key := _keyword(schema):
        rest = {k: v for k, v in schema.items() if k != key}
        return [rest | _as(dict, option) for option in schema[key]]
    return [schema | {"type": each} for each in _as(list, schema.get("type"))] or [schema]


def _references(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("$ref"), str):
        yield value["$ref"]
    for item in value.values() if isinstance(value, dict) else _as(list, value):
        yield from _references(item)


def _as(cls: type, value: Any) -> Any:
    return value if isinstance(value, cls) else cls()


def _resolved(schema: Any, root: Json) -> Any:
    """A schema with an `allOf` of one unwrapped, its local `$ref` followed, and `const` as an `enum` of one."""
    if not isinstance(schema, dict):
        return {} if schema is True else schema
    parts = _as(list, schema.get("allOf"))
    if len(parts) == 1 and isinstance(parts[0], dict) and not parts[0].keys() & schema.keys():
        schema = parts[0] | {key: value for key, value in schema.items() if key != "allOf"}
    reference = schema.get("$ref")
    if isinstance(reference, str) and reference.startswith("#"):
        target: Any = root
        for step in reference.split("/")[1:]:
            target = _as(dict, target).get(step.replace("~1", "/").replace("~0", "~"))
        if isinstance(target, dict):
            schema = target | {key: value for key, value in schema.items() if key != "$ref"}
    if "const" in schema:
        schema = {key: value for key, value in schema.items() if key != "const"} | {"enum": [schema["const"]]}
    return schema
