"""Lining up two lists. difflib takes cubic time on the repeats that an agent's loop is made of."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence


def shared_ends(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[int, int]:
    """Counts the equal items at the start of two sequences, and then those at the end."""
    head, tail, most = 0, 0, min(len(old), len(new))
    while head < most and old[head] == new[head]:
        head += 1
    while tail < most - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    return head, tail


def common(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The positions of a longest common subsequence."""
    head, tail = shared_ends(old, new)
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    places = dict.fromkeys(b, 0)
    for index, item in enumerate(a):
        if item in places:
            places[item] |= 1 << index
    # The usual table with one integer for each row: a bit is clear where the row's length rises.
    full = (1 << len(a)) - 1
    rows = [full]
    for item in b:
        row = rows[-1]
        if matches := row & places[item]:
            row = ((row + matches) | (row - matches)) & full
        rows.append(row)
    middle, i, j = [], len(a), len(b)
    while i and j and rows[j] != full:  # A full row means that nothing is left in common.
        if a[i - 1] == b[j - 1]:
            i, j = i - 1, j - 1
            middle.append((head + i, head + j))
        elif rows[j] >> (i - 1) & 1:
            i -= 1
        else:
            j -= 1
    ends = [(len(old) - back, len(new) - back) for back in range(tail, 0, -1)]
    return [*((index, index) for index in range(head)), *reversed(middle), *ends]


def gaps(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[slice, slice]]:
    """Each stretch in which the lists differ."""
    i = j = 0
    for a, b in [*common(old, new), (len(old), len(new))]:
        if a > i or b > j:
            yield slice(i, a), slice(j, b)
        i, j = a + 1, b + 1
