"""Which call of the new run stands for which of the old, and which of them changed places."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator

from agenttape.drift.sequences import common
from agenttape.drift.steps import Step, Steps

Row = tuple[Step | None, Step | None]
_Key = Callable[[Step], Hashable]


def _label(step: Step) -> Hashable:
    kind = step.event.kind
    return kind if kind in ("llm", "embedding") else (kind, step.name)


def _shape(step: Step) -> Hashable:
    return _label(step), *sorted(call.name for call in step.asked)


def _request(step: Step) -> Hashable:
    return _shape(step), step.name, step.head_key, step.prompts


def _question(step: Step) -> Hashable:
    """A request, whatever the model's configuration."""
    return (_shape(step), step.prompts[1]) if step.event.kind == "llm" else _request(step)


def _answer(step: Step) -> Hashable:
    return _label(step), step.outcome


def _topic(step: Step) -> Hashable:
    url = str(step.head.get("url", "")).partition("?")[0]
    return _label(step), step.prompts[1], url


def _agent(step: Step) -> Hashable:
    return _shape(step), step.prompts[0]


def align(old: Steps, new: Steps) -> list[Row]:
    """Sets each step's `partner`, and gives both runs as one list."""
    before = {step: mask for run in (old, new) for step, mask in _reach(run.all, lambda s: s.index).items()}
    groups = [(old.top, new.top)]
    for left, right in groups:
        for key in (_request, _question):
            _pair_repeats(left, right, key, before)
            _pair_in_order(left, right, key)
            _pair_anywhere(left, right, key)
        for key in (_answer, _agent, _topic, _shape, _label):
            _pair_in_order(left, right, key)
        for key in (_answer, _topic, _label):
            _pair_anywhere(left, right, key)
        groups += [(s.children, s.partner.children) for s in left if s.partner and s.children]
    return list(_rows(old.all, new.all))


def _pair_repeats(old: list[Step], new: list[Step], key: _Key, before: dict[Step, int]) -> None:
    """Equal requests are told apart by their outcomes, unless their number and order already do that."""
    counts = [Counter(key(step) for step in steps if not step.partner) for steps in (old, new)]
    uneven = {each for each, count in counts[0].items() if count != counts[1][each]}
    parallel = set()
    for steps in (old, new):
        last: dict[Hashable, Step] = {}
        for step in steps:
            earlier = last.get(key(step))
            if earlier and (not before[step] >> earlier.index & 1 or _asked_together(earlier, step)):
                parallel.add(key(step))
            last[key(step)] = step
    _pair_in_order(
        old, new, lambda step: (key(step), step.outcome if key(step) in uneven else ""), uneven, key
    )
    _pair_anywhere(old, new, lambda step: (key(step), step.outcome) if key(step) in parallel else step)


def _pair_in_order(
    old: list[Step], new: list[Step], key: _Key, only: set[Hashable] | None = None, within: _Key = _label
) -> None:
    if all(step.partner for step in old) or all(step.partner for step in new):
        return
    # Steps that are paired already take part, so that the rest are paired between them.
    left = [step if step.partner else key(step) for step in old]
    for i, j in common(left, [step.partner or key(step) for step in new]):
        if not old[i].partner and (only is None or within(old[i]) in only):
            old[i].partner, new[j].partner = new[j], old[i]


def _pair_anywhere(old: list[Step], new: list[Step], key: _Key) -> None:
    waiting: dict[Hashable, deque[Step]] = defaultdict(deque)
    for step in old:
        if not step.partner:
            waiting[key(step)].append(step)
    for step in new:
        if not step.partner and (queue := waiting.get(key(step))):
            step.partner = queue.popleft()
            step.partner.partner = step


def _rows(old: list[Step], new: list[Step]) -> Iterator[Row]:
    """In the new run's order, with each removed call after the one that it followed."""
    removed: dict[Step | None, list[Step]] = defaultdict(list)
    kept = None
    for step in old:
        if step.partner:
            kept = step
        else:
            removed[kept].append(step)
    yield from ((step, None) for step in removed[None])
    for step in new:
        yield step.partner, step
        if step.partner:
            yield from ((gone, None) for gone in removed[step.partner])


def reordered(old: Steps, new: Steps) -> dict[Step, Step]:
    """A few old steps that account for the new order, each with one that it changed places with.

    Two calls changed places only if each program fixed their order, and fixed it the other way.
    """

    def place(step: Step) -> int | None:
        return step.partner.index if step.partner else None

    earlier, later = _reach(old.all, lambda s: s.index), _reach(old.all, lambda s: s.index, back=True)
    now_earlier, now_later = _reach(new.all, place), _reach(new.all, place, back=True)
    crossed: dict[Step, int] = {}
    for step in old.all:
        if step.partner and step.event.kind != "embedding":
            mask = earlier[step] & now_later[step.partner] | later[step] & now_earlier[step.partner]
            for call in step.answers.by.asked if mask and step.answers else ():
                if call.ran and call.ran.partner and _asked_together(call.ran.partner, step.partner):
                    mask &= ~(1 << call.ran.index)
            if mask:
                crossed[step] = mask
                step.out_of_order = step.partner.out_of_order = True
    # A model call moves with the tools that it asked for.
    settled = sum(1 << step.index for step in crossed if any(call.ran in crossed for call in step.asked))
    moved = {}
    for step in sorted(crossed, key=lambda each: -crossed[each].bit_count()):
        if not settled >> step.index & 1 and (others := crossed[step] & ~settled):
            moved[step] = old.all[others.bit_length() - 1]
            settled |= 1 << step.index
    for step in itertools.islice(crossed, 0 if moved else 1):
        moved[step] = old.all[crossed[step].bit_length() - 1]
    return moved


def _asked_together(one: Step, other: Step) -> bool:
    return bool(one.answers and other.answers and one.answers.by is other.answers.by)


def _reach(steps: list[Step], bit: Callable[[Step], int | None], back: bool = False) -> dict[Step, int]:
    """For each step, a bit for every step that must come before it; with `back`, after it."""
    reach = dict.fromkeys(steps, 0)
    for step in reversed(steps) if back else steps:
        for earlier in step.after:
            source, target = (step, earlier) if back else (earlier, step)
            own = bit(source)
            reach[target] |= reach[source] | (0 if own is None else 1 << own)
    return reach
