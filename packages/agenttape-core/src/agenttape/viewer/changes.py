"""The difference of two runs for the page. The two sides of a change never look the same."""

from __future__ import annotations

import itertools
import json
import unicodedata
from collections import defaultdict
from typing import Any

from agenttape.cassette.event import Json
from agenttape.drift import Change, Diff
from agenttape.drift.words import Mark, marked, shortened
from agenttape.matching.differences import MISSING
from agenttape.viewer.parts import part

_Piece = tuple[Mark, str]
_INPUTS = "inputs"  # The page shows a run's inputs as a call, and this is its `seq`.


def diff_data(diff: Diff) -> Json:
    changes = defaultdict(list)
    for change in diff:
        changes[change.old_event, change.new_event].append(_change(change))
    rows: list[Json] = [
        {"old": old and old.seq, "new": new and new.seq, "changes": changes[old, new]}
        for old, new in diff.steps
    ]
    if at_start := changes[None, None]:
        rows.insert(0, {"old": _INPUTS, "new": _INPUTS, "changes": at_start})
    return {"summary": diff.summary.replace("->", "\N{RIGHTWARDS ARROW}"), "rows": rows}


def _change(change: Change) -> Json:
    pieces = _words(change.old, change.new) if change.by_words else _values(change.old, change.new)
    return {
        "severity": change.severity,
        "headline": change.headline,
        "pieces": [list(each) for each in pieces],
        "isData": not change.by_words,
    }


def _values(old: Any, new: Any) -> list[_Piece]:
    sides: list[tuple[Mark, Any]] = [("removed", old), ("added", new)]
    pieces = [(mark, _value(value)) for mark, value in sides if value is not MISSING]
    if len(pieces) == 2 and _looks(pieces[0][1]) == _looks(pieces[1][1]):
        # They differ only in what an outline leaves out, such as the content of bytes or a time's zone.
        return _words(json.dumps(old, default=repr), json.dumps(new, default=repr), context=80, width=200)
    return pieces


def _value(value: Any) -> str:
    """Returns a value's outline. A text stands in quotes, so that 1 and "1" look different."""
    text = part("", value).text
    return f'"{text}"' if isinstance(value, str) else text


def _words(old: str, new: str, context: int = 400, width: int = 20_000) -> list[_Piece]:
    """Returns both texts as one list of pieces. A change that cannot be seen is spelt out in escapes."""
    pieces: list[_Piece] = []
    every = shortened(marked(old, new), context=context, width=width, most=2_000)
    for is_same, neighbours in itertools.groupby(every, key=lambda piece: piece[0] == "same"):
        edit = dict(neighbours)
        is_unseen = not is_same and _looks(edit.get("removed", "")) == _looks(edit.get("added", ""))
        pieces += [(mark, _escaped(text) if is_unseen else text) for mark, text in edit.items()]
    return pieces


def _looks(text: str) -> str:
    """Returns what the eye gets of a text: no white space or formatting codes, and one spelling of each letter."""
    letters = unicodedata.normalize("NFKC", "".join(text.split()))
    if letters.isascii():
        return letters
    return "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")


def _escaped(text: str) -> str:
    return text.encode("unicode_escape").decode("ascii").replace(" ", "\N{MIDDLE DOT}")
