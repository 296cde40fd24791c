"""YAML read as JSON's types, built straight from the parser's events.

PyYAML's own constructor turns `no` into False and `12:30` into 750, lets a duplicate key overwrite in
silence, and has no bound on depth or on what aliases expand to. It is also four times slower.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from agenttape.cassette.text import brief
from agenttape.cassette.values import MAX_DEPTH, TAG
from agenttape.storage import yaml_shapes
from agenttape.storage.syntax import WORDS, Malformed, Parsed, Path, number_or_text

MAX_ALIASED_VALUES = 1_000_000
MAX_ALIASED_CHARACTERS = 50_000_000

Tags = Mapping[str, Callable[[str], Any]]
"""Further tags that a scalar may have, each with what makes its value."""

_NUMBER_START = frozenset("-0123456789")
_STANDARD = "tag:yaml.org,2002:"
_TAGS = {None, "!", *(_STANDARD + name for name in ("str", "int", "float", "bool", "null", "map", "seq"))}
_TOO_DEEP = f"nested too deep: the limit is {MAX_DEPTH} levels"
_KEY = object()  # A mapping waits for its next key.
_ITEM = object()  # A list takes its next item.
_MERGE = object()


def _events(text: str) -> Iterator[Any]:
    import yaml

    parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)(text)
    return iter(parser.get_event, None)


def parse(text: str, tags: Tags | None = None) -> Parsed:
    return yaml_shapes.parse(text, parse_part) or parse_any(text, tags)


def parse_part(text: str) -> Parsed:
    """Reads a part of a file. It may hold no alias, since the limits on those are for the whole."""
    return parse_any(text, has_aliases=False)


def parse_any(text: str, tags: Tags | None = None, *, has_aliases: bool = True) -> Parsed:
    """Reads YAML in any spelling."""
    import yaml

    try:
        return _build(_events(text), tags or {}, has_aliases)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else None
        cause = " ".join(filter(None, (error.problem, error.context)))
        if error.context_mark and mark and error.context_mark.line != mark.line:
            cause += f" that starts on line {error.context_mark.line + 1}"
        if line and "\t" in re.split(r"\S", (text.split("\n") + [""])[line - 1], maxsplit=1)[0]:  # noqa: RUF005
            cause = "the line is indented with a tab, and YAML needs spaces"
        if "maximum nesting depth" in cause:
            raise Malformed(line, _TOO_DEEP) from None
        raise Malformed(line, f"invalid YAML: {cause}") from None
    except yaml.YAMLError as error:
        found = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
        if found is None:
            raise Malformed(None, f"invalid YAML: {error}") from None
        cause = f"invalid YAML: the control character U+{ord(found[0]):04X} must be escaped, in double quotes"
        raise Malformed(text.count("\n", 0, found.start()) + 1, cause) from None


def _build(events: Iterator[Any], tags: Tags, has_aliases: bool) -> Parsed:
    import yaml

    scalar, mapping, sequence = yaml.ScalarEvent, yaml.MappingStartEvent, yaml.SequenceStartEvent
    ends = (yaml.MappingEndEvent, yaml.SequenceEndEvent)
    aliases = _Aliases()
    typed: list[Any] = []
    stack: list[tuple[Any, Any, str | None]] = []
    documents: list[Any] = []
    current: Any = documents
    key: Any = _ITEM
    value: Any
    for event in events:
        kind = type(event)
        if kind is scalar:
            value = event.value
            if key is _KEY:
                if value in current:
                    raise _at(event, f"duplicate key {brief(value, 60)}")
                key = _MERGE if value == "<<" and not event.style else value
                continue
            if event.tag is not None:
                value = _tagged(event, tags)
            elif not event.style:
                if value in WORDS:
                    value = WORDS[value]
                elif value[0] in _NUMBER_START:
                    value = number_or_text(value)
            elif event.style == '"' and not value.isascii():
                value = _paired(event)
            if event.anchor is not None:
                aliases.anchors[event.anchor] = value
        elif kind is mapping or kind is sequence:
            if key is _KEY:
                raise _at(event, "a key must be text; text that starts with { or [ needs quotes")
            if len(stack) >= MAX_DEPTH:
                raise _at(event, _TOO_DEEP)
            if event.tag is not None:
                _check_tag(event)
            stack.append((current, key, event.anchor))
            current, key = ({}, _KEY) if kind is mapping else ([], _ITEM)
            continue
        elif kind in ends:
            value = current
            if key is _KEY:
                if _MERGE in value:
                    value = _merged(value, event)
                if TAG in value:
                    typed.append(value)
            current, key, anchor = stack.pop()
            if anchor is not None:
                aliases.anchors[anchor] = value
        elif kind is yaml.AliasEvent:
            if key is _KEY:
                raise _at(event, "a key must be text, not an alias")
            if not has_aliases:
                raise _at(event, "an alias")
            value = aliases.expand(event, len(stack))
        else:
            if kind is yaml.DocumentStartEvent and any(document is not None for document in documents):
                following = next(events)
                if type(following) is not scalar or following.value:
                    raise _at(event, "a second YAML document starts here, and a file holds one")
            continue
        if key is _ITEM:
            current.append(value)
        else:
            current[key] = value
            key = _KEY
    return Parsed(documents[-1] if documents else None, typed)


def _paired(event: Any) -> str:
    """Joins the surrogate pairs that the pure Python parser leaves apart."""
    try:
        return str(event.value.encode("utf-16", "surrogatepass").decode("utf-16"))
    except UnicodeError:
        raise _at(event, "the text holds half of a surrogate pair") from None


def _tagged(event: Any, tags: Tags) -> Any:
    if event.tag in tags:
        try:
            return tags[event.tag](event.value)
        except ValueError as error:
            raise _at(event, f"the {event.tag.replace(_STANDARD, '!!')} value is damaged: {error}") from None
    _check_tag(event)
    if event.tag in ("!", _STANDARD + "str"):
        return event.value
    return WORDS[event.value] if event.value in WORDS else number_or_text(event.value)


def _check_tag(event: Any) -> None:
    if event.tag not in _TAGS:
        raise _at(event, f"the tag {brief(event.tag.replace(_STANDARD, '!!'), 80)} is not allowed")


def _merged(mapping: dict[Any, Any], event: Any) -> dict[str, Any]:
    sources = mapping.pop(_MERGE)
    merged: dict[str, Any] = {}
    for source in reversed(sources if isinstance(sources, list) else [sources]):
        if not isinstance(source, dict):
            raise _at(event, "<< merges mappings only")
        merged.update(source)
    return merged | mapping


class _Aliases:
    """Expands YAML aliases, within limits on their size and depth."""

    def __init__(self) -> None:
        self.anchors: dict[str, Any] = {}
        self.sizes: dict[int, tuple[int, int, int, Any]] = {}
        self.values = self.characters = 0

    def expand(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise _at(event, f"the alias *{event.anchor} has no finished anchor above it")
        value = self.anchors[event.anchor]
        values, characters, height, _ = self.size(value)
        self.values += values
        self.characters += characters
        if depth + height > MAX_DEPTH:
            raise _at(event, f"nested too deep through aliases: the limit is {MAX_DEPTH} levels")
        if self.values > MAX_ALIASED_VALUES or self.characters > MAX_ALIASED_CHARACTERS:
            raise _at(
                event,
                f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values "
                f"or {MAX_ALIASED_CHARACTERS:,} characters",
            )
        return value

    def size(self, value: Any) -> tuple[int, int, int, Any]:
        if not isinstance(value, dict | list):
            return 1, len(value) if isinstance(value, str | bytes) else 0, 0, value
        if id(value) not in self.sizes:
            parts = [
                self.size(item) for item in ([*value, *value.values()] if type(value) is dict else value)
            ]
            self.sizes[id(value)] = (
                1 + sum(part[0] for part in parts),
                sum(part[1] for part in parts),
                1 + max((part[2] for part in parts), default=0),
                value,
            )
        return self.sizes[id(value)]


def _at(event: Any, cause: str) -> Malformed:
    return Malformed(_line(event), cause)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def places(text: str) -> Iterator[tuple[Path, int]]:
    """The path and line of each key and list item of a text that parses."""
    import yaml

    path: list[Any] = []
    for event in _events(text):
        if isinstance(event, yaml.NodeEvent):
            if path and path[-1] is _KEY:
                path[-1] = getattr(event, "value", "")
                yield tuple(path), _line(event)
                continue
            if path and isinstance(path[-1], int):
                path[-1] += 1
                yield tuple(path), _line(event)
            if isinstance(event, yaml.CollectionStartEvent):
                path.append(_KEY if isinstance(event, yaml.MappingStartEvent) else -1)
                continue
        elif isinstance(event, yaml.CollectionEndEvent):
            path.pop()
        else:
            continue
        if path and not isinstance(path[-1], int):
            path[-1] = _KEY
