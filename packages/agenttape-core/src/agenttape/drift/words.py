"""Marks the words that changed between two texts."""

from __future__ import annotations

from typing import Literal

from agenttape.matching.differences import changed_spans
from agenttape.matching.sequences import shared_ends

Mark = Literal["same", "removed", "added"]

LONG = 100
"""Characters beyond which a value is not printed whole."""


def marked(old: str, new: str) -> list[tuple[Mark, str]]:
    """Both texts as one run of pieces."""
    pieces: list[tuple[Mark, str]] = []
    at = 0
    for start, end, new_start, new_end in changed_spans(old, new):
        if end - start > LONG:  # One huge word, such as a URL, may differ only where it would be cut.
            alike, _ = shared_ends(old[start:end], new[new_start:new_end])
            start, new_start = start + alike, new_start + alike
        pieces += [("same", old[at:start]), ("removed", old[start:end]), ("added", new[new_start:new_end])]
        at = end
    pieces.append(("same", old[at:]))
    return [piece for piece in pieces if piece[1]]


def shortened(
    pieces: list[tuple[Mark, str]], context: int = 30, width: int = 200, most: int = 24
) -> list[tuple[Mark, str]]:
    """The changed words with a few on either side."""
    short: list[tuple[Mark, str]] = []
    for index, (mark, text) in enumerate(pieces):
        if index >= most and mark == "same" and index < len(pieces) - 1:
            return [*short, ("same", " ... (and more changes)")]
        if mark != "same" and len(text) > width:
            text = f"{text[: width // 2]} ... {text[-width // 2 :]}"
        elif mark == "same" and len(text) > 2 * context + 10:
            head, tail = text[:context], text[-context:]
            head = (head.rpartition(" ")[0] or head) + " " if index else ""
            tail = " " + (tail.partition(" ")[2] or tail) if index < len(pieces) - 1 else ""
            text = f"{head}...{tail}"
        short.append((mark, text))
    return short
