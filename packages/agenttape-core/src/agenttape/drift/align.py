"""Which call of the new run stands for which of the old."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator

from agenttape.drift.order import crossings, reach, requested_together
from agenttape.drift.steps import Step, Steps
from agenttape.matching.sequences import common

Row = tuple[Step | None, Step | None]
_Key = Callable[[Step], Hashable]
_Filter = Callable[[Step], object]


def align(old: Steps, new: Steps) -> list[Row]:
    """Sets each step's `partner`, and gives both runs as one list."""
    earlier = reach(old.all, lambda step: step.index) | reach(new.all, lambda step: step.index)
    groups = [(old.top, new.top)]
    for left, right in groups:
        _Group(left, right, earlier).pair()
        groups += [(step.children, step.partner.children) for step in left if step.partner and step.children]
    return list(_rows(old.all, new.all))


class _Group:
    """The calls of one level, paired by ever weaker likenesses."""

    def __init__(self, old: list[Step], new: list[Step], earlier: dict[Step, int]) -> None:
        self._old, self._new, self._earlier = old, new, earlier

    def pair(self) -> None:
        # Model calls go first: once two are partners, so are the tools that they asked for.
        old, new = ([step for step in steps if not step.answers] for steps in (self._old, self._new))
        requesters = _Group(old, new, self._earlier)
        requesters._equal_requests(lambda step: step.requested_calls)
        self._by_requester(_request)
        self._equal_requests(_any)
        for only in (lambda step: step.event.kind == "llm", _any):
            for key in (_answer, _task, _position, _agent, _topic, _shape, _label):
                self._in_order(key, only)
            self._by_requester(_label)
        unpaired = {step for step in self._old if not step.partner}
        for key in (_answer, _topic, _label):
            self._anywhere(key, _any)
        if not unpaired:
            return
        # That is for parallel calls. One that is both different and elsewhere is another call.
        for step in unpaired.intersection(crossings(self._old, self._new)):
            assert step.partner
            step.partner.partner, step.partner = None, None

    def _by_requester(self, key: _Key) -> None:
        requesters = {step: step.answers.by for step in self._old if step.answers}
        requesters |= {step: step.answers.by.partner or step for step in self._new if step.answers}
        self._anywhere(lambda step: (requesters[step], key(step), step.outcome), requesters.get)
        self._anywhere(lambda step: (requesters[step], key(step)), requesters.get)

    def _equal_requests(self, only: _Filter) -> None:
        for key in (_request, _request_without_config):
            self._repeats(key, only)
            self._in_order(key, only)
            self._anywhere(key, only)

    def _repeats(self, key: _Key, only: _Filter) -> None:
        """Equal requests are told apart by their outcomes, unless their number and order already do that."""
        keys = {step: key(step) for step in (*self._old, *self._new) if not step.partner}
        counts = [Counter(map(keys.get, steps)) for steps in (self._old, self._new)]
        uneven = {each for each, count in counts[0].items() if count != counts[1][each]}
        parallel = set()
        for steps in (self._old, self._new):
            last: dict[Hashable, Step] = {}
            for step in filter(keys.get, steps):
                before = last.get(keys[step])
                if before and (
                    not self._earlier[step] >> before.index & 1 or requested_together(before, step)
                ):
                    parallel.add(keys[step])
                last[keys[step]] = step
        self._in_order(
            lambda step: (keys[step], _consequence(step) if keys[step] in uneven else ""),
            lambda step: only(step) and keys[step] in uneven,
        )
        self._anywhere(
            lambda step: (keys[step], _consequence(step)), lambda step: only(step) and keys[step] in parallel
        )

    def _in_order(self, key: _Key, only: _Filter) -> None:
        old, new = self._old, self._new
        if all(step.partner or not only(step) for step in old) or all(step.partner for step in new):
            return
        # Steps that are paired already take part, so that the rest are paired between them.
        left = [step if step.partner else key(step) for step in old]
        for i, j in common(left, [step.partner or key(step) for step in new]):
            if not old[i].partner and only(old[i]):
                old[i].partner, new[j].partner = new[j], old[i]

    def _anywhere(self, key: _Key, only: _Filter) -> None:
        waiting: dict[Hashable, deque[Step]] = defaultdict(deque)
        for step in self._old:
            if not step.partner and only(step):
                waiting[key(step)].append(step)
        for step in self._new:
            if not step.partner and only(step) and (queue := waiting.get(key(step))):
                step.partner = queue.popleft()
                step.partner.partner = step


def _any(step: Step) -> bool:
    return True


def _label(step: Step) -> Hashable:
    kind = step.event.kind
    return kind if kind in ("llm", "embedding") else (kind, step.name)


def _shape(step: Step) -> Hashable:
    """A model call that failed asked for no tool, but is no final answer either."""
    return _label(step), step.event.kind == "llm" and not step.failure and tuple(
        sorted(c.name for c in step.requested_calls)
    )


def _request(step: Step) -> Hashable:
    return (
        _shape(step),
        step.name,
        step.head_key,
        step.prompts,
        *sorted(call.key for call in step.requested_calls),
    )


def _request_without_config(step: Step) -> Hashable:
    """A request, whatever the model's configuration."""
    if step.event.kind != "llm":
        return _request(step)
    return _task(step), *sorted(call.key for call in step.requested_calls)


def _consequence(step: Step) -> Hashable:
    return step.outcome, *sorted(call.ran.outcome for call in step.requested_calls if call.ran)


def _answer(step: Step) -> Hashable:
    return _label(step), step.outcome


def _topic(step: Step) -> Hashable:
    return _label(step), step.prompts[1], str(step.head.get("url", "")).partition("?")[0]


def _task(step: Step) -> Hashable:
    return _shape(step), _topic(step)


def _position(step: Step) -> Hashable:
    return _topic(step), step.turn and step.turn.length


def _agent(step: Step) -> Hashable:
    return _shape(step), step.prompts[0]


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
