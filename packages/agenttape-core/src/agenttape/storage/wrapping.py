"""Where a long text is broken into lines, so that a changed word is a changed line.

Filling each line would move every later break of a paragraph when one word changes. So the words themselves
choose the breaks: the end of a sentence, else of a clause, else the gap with the highest checksum.
"""

from __future__ import annotations

import re
import zlib
from typing import NamedTuple

WIDTH = 100
_SHORTEST_LINE = 25
_CONTEXT = 4  # So many characters on each side of a gap give its checksum.


class Gaps(NamedTuple):
    """The places at which a line may end, best kind first. Each pattern matches up to the next line's start."""

    sentence: re.Pattern[str]
    clause: re.Pattern[str]
    word: re.Pattern[str]


SPACES = Gaps(
    re.compile(r"[.!?][\"')]? (?=\S)"),
    re.compile(r"[,;:] (?=\S)"),
    re.compile(r"(?<=\S) (?=\S)"),
)
"""Single spaces between words, which YAML's folded style can turn into line breaks."""

SPACES_AND_MARKS = Gaps(
    re.compile(r"[.!?][\"')]? (?=\S)|[\u3002\uff01\uff1f](?=\S)"),
    re.compile(r"[,;:] (?=\S)|[\u3001\uff0c\uff1b](?=\S)"),
    re.compile(r"[ \t](?=\S)|[\u0e01-\u0e2e\u3041-\u9fff](?=[\u0e01-\u0e2e\u3041-\u9fff])"),
)
"""Those, and the gaps of scripts that are written without spaces."""


def wrap(line: str, gaps: Gaps) -> list[str]:
    """Cuts a line into pieces that join to it again. A piece is wider than `WIDTH` only for want of a gap."""
    pieces, start = [], 0
    while len(line) - start > WIDTH and (end := _end_of_line(line, start, gaps)):
        pieces.append(line[start:end])
        start = end
    return [*pieces, line[start:]]


def _end_of_line(line: str, start: int, gaps: Gaps) -> int | None:
    first, last = start + _SHORTEST_LINE, start + WIDTH + 1
    if found := gaps.sentence.search(line, first, last) or gaps.clause.search(line, first, last):
        return found.end()
    if ends := [found.end() for found in gaps.word.finditer(line, first, last)]:
        return max(reversed(ends), key=lambda end: zlib.crc32(line[end - _CONTEXT : end + _CONTEXT].encode()))
    found = gaps.word.search(line, first)
    return found.end() if found else None
