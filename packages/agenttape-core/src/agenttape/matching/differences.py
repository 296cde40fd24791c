"""Where two stored values differ, down to the words."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agenttape.cassette.text import canonical
from agenttape.cassette.values import TAG
from agenttape.matching.functions import Deferred, actual
from agenttape.matching.sequences import shared_ends


class Missing:
    """Stands for the side of a difference that has no value."""

    def __repr__(self) -> str:
        return "MISSING"


MISSING: Any = Missing()

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_MOST_TOKENS = 4000  # difflib is quadratic at worst.
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


class Difference(NamedTuple):
    """One place at which two values differ."""

    path: tuple[str | int, ...]
    old: Any
    new: Any
    """Either may be MISSING."""


def type_name(value: Any) -> str:
    if isinstance(value, dict) and TAG in value:
        return str(value.get("class", value[TAG]))
    return next((_JSON_TYPES[cls] for cls in type(value).__mro__ if cls in _JSON_TYPES), "null")


def differences(old: Any, new: Any, path: tuple[str | int, ...] = ()) -> Iterator[Difference]:
    """Lists are aligned, so that one inserted item is one difference. Typed values are looked into."""
    if isinstance(old, Deferred) and isinstance(new, Deferred):
        if old != new and not old.rule.accepts(old.value, new.value):
            yield from differences(old.value, new.value, path)
    elif type_name(old) != type_name(new) or old is MISSING or new is MISSING:
        yield Difference(path, actual(old), actual(new))
    elif isinstance(old, dict) and TAG in old:
        inner = list(differences(old.get("value"), new.get("value"), path))
        yield from inner or ([] if canonical(old) == canonical(new) else [Difference(path, old, new)])
    elif isinstance(old, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key, MISSING), new.get(key, MISSING), (*path, key))
    elif isinstance(old, list):
        texts = [canonical(item) for item in old], [canonical(item) for item in new]
        for a, a_end, b, b_end in _changed_ranges(*texts):
            for step in range(max(a_end - a, b_end - b)):
                before = old[a + step] if a + step < a_end else MISSING
                after = new[b + step] if b + step < b_end else MISSING
                yield from differences(before, after, (*path, a + step if after is MISSING else b + step))
    elif old != new or (isinstance(old, float) and repr(old) != repr(new)):  # 0.0 and -0.0 do not match.
        yield Difference(path, old, new)


def changed_spans(old: str, new: str) -> list[tuple[int, int, int, int]]:
    """Each run of changed words, as its start and end in the old text and in the new."""
    tokens = _TOKEN.findall(old), _TOKEN.findall(new)
    starts: tuple[list[int], list[int]] = [0], [0]
    for side in (0, 1):
        for token in tokens[side]:
            starts[side].append(starts[side][-1] + len(token))
    spans: list[tuple[int, int, int, int]] = []
    for a, a_end, b, b_end in _changed_ranges(*tokens):
        span = (starts[0][a], starts[0][a_end], starts[1][b], starts[1][b_end])
        if spans and span[0] - spans[-1][1] <= 3:
            earlier = spans.pop()
            span = (earlier[0], span[1], earlier[2], span[3])
        spans.append(span)
    return spans


def excerpt(text: str, start: int, end: int, context: int = 20, width: int = 70) -> str:
    """A span of text with a few words on either side."""
    middle = text[start:end]
    if len(middle) > width:
        middle = f"{middle[: width // 2]} ... {middle[-width // 2 :]}"
    before, after = text[max(start - context, 0) : start], text[end : end + context]
    if start > context:
        before = "..." + (before.partition(" ")[2] or before)
    if end + context < len(text):
        after = (after.rpartition(" ")[0] or after) + "..."
    return before + middle + after


def _changed_ranges(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    """Returns each changed stretch, as its start and end in the old list and in the new.

    Unlike `sequences.gaps`, difflib keeps runs of words together, and does not pair up stray spaces.
    """
    head, tail = shared_ends(old, new)
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(a), len(b)) > _MOST_TOKENS:
        return [(head, head + len(a), head, head + len(b))]
    return [
        (i + head, i_end + head, j + head, j_end + head)
        for verb, i, i_end, j, j_end in difflib.SequenceMatcher(None, a, b, len(a) > 600).get_opcodes()
        if verb != "equal"
    ]
