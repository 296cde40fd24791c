"""Finds the one edit behind changes in many cassettes, so that a report can give it once.

`agenttape diff`, and pytest's summary of misses and of drift, all group with this module.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from agenttape.cassette.text import digest
from agenttape.matching.differences import MISSING, changed_spans

T = TypeVar("T")

_MOST_NAMES = 10


class Shared(NamedTuple, Generic[T]):
    """The edits that the same cassettes or tests have in common."""

    names: list[str]
    edits: list[list[T]]
    """For each edit, all the items that have it."""


def edit_key(place: Sequence[str], old: Any, new: Any, *, in_prompt: bool = False) -> str:
    """A digest that two changes share if they are one edit.

    A prompt is often a template that each test fills with other text, so there only the changed words count.
    """
    edit: list[Any]
    if in_prompt and isinstance(old, str) and isinstance(new, str):
        edit = [[old[a:b], new[c:d]] for a, b, c, d in changed_spans(old, new)]
    else:
        edit = [[] if side is MISSING else [side] for side in (old, new)]
    return digest(json.dumps([list(place), edit], sort_keys=True, default=repr)).hex()


def grouped(
    items: Iterable[T], key: Callable[[T], Hashable], name: Callable[[T], str]
) -> tuple[list[Shared[T]], list[T]]:
    """Returns the edits that stand under several names, and the other items. One whose key is None stands alone."""
    keyed = [(key(item), item) for item in items]
    by_key: dict[Hashable, list[T]] = {}
    for each, item in keyed:
        if each is not None:
            by_key.setdefault(each, []).append(item)
    by_names: dict[tuple[str, ...], Shared[T]] = {}
    taken = set()
    for each, alike in by_key.items():
        names = tuple(dict.fromkeys(map(name, alike)))
        if len(names) > 1:
            by_names.setdefault(names, Shared(list(names), [])).edits.append(alike)
            taken.add(each)
    shared = sorted(by_names.values(), key=lambda group: -len(group.names))
    return shared, [item for each, item in keyed if each not in taken]


def first_names(names: list[str], spell: Callable[[str], str] = str) -> list[str]:
    """The first few names of a group, and how many more it has."""
    more = [f"and {len(names) - _MOST_NAMES:,} more"] if len(names) > _MOST_NAMES else []
    return [*map(spell, names[:_MOST_NAMES]), *more]
