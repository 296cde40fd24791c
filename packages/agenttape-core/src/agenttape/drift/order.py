"""Which calls of two aligned runs changed places."""

from __future__ import annotations

from collections.abc import Callable

from agenttape.drift.steps import Step


def crossings(old: list[Step], new: list[Step]) -> dict[Step, int]:
    """For an old step, a bit at the index of each one that it changed places with.

    Two calls changed places only if each program fixed their order, and fixed it the other way.
    """

    def place(step: Step) -> int | None:
        return step.partner.index if step.partner else None

    earlier, later = reach(old, lambda step: step.index), reach(old, lambda step: step.index, back=True)
    now_earlier, now_later = reach(new, place), reach(new, place, back=True)
    crossed = {}
    for step in old:
        if step.partner and step.event.kind != "embedding":
            mask = earlier[step] & now_later[step.partner] | later[step] & now_earlier[step.partner]
            for call in step.answers.by.requested_calls if mask and step.answers else ():
                if call.ran and call.ran.partner and requested_together(call.ran.partner, step.partner):
                    mask &= ~(1 << call.ran.index)
            if mask:
                crossed[step] = mask
    return crossed


def reordered(old: list[Step], new: list[Step]) -> dict[Step, Step]:
    """A few old steps that account for the new order, each with one that it changed places with."""
    crossed = crossings(old, new)
    for step in crossed:
        assert step.partner
        step.out_of_order = step.partner.out_of_order = True
    # A model call moves with the tools that it asked for, so it is named only if no other call is.
    for settled in (
        sum(1 << s.index for s in crossed if any(call.ran in crossed for call in s.requested_calls)),
        0,
    ):
        moved = {}
        for step in sorted(crossed, key=lambda each: -crossed[each].bit_count()):
            if not settled >> step.index & 1 and (others := crossed[step] & ~settled):
                moved[step] = old[others.bit_length() - 1]
                settled |= 1 << step.index
        if moved:
            break
    return moved


def requested_together(one: Step, other: Step) -> bool:
    """Tool calls of one response are parallel, even where a framework runs them in turn."""
    return bool(one.answers and other.answers and one.answers.by is other.answers.by)


def reach(steps: list[Step], bit: Callable[[Step], int | None], back: bool = False) -> dict[Step, int]:
    """For each step, a bit for every step that must come before it; with `back`, after it."""
    masks = dict.fromkeys(steps, 0)
    for step in reversed(steps) if back else steps:
        for earlier in filter(masks.__contains__, step.after):
            source, target = (step, earlier) if back else (earlier, step)
            own = bit(source)
            masks[target] |= masks[source] | (0 if own is None else 1 << own)
    return masks
