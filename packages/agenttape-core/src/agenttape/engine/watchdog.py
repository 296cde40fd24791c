"""Stopping a run that goes round in circles, before it costs money."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

from agenttape.cassette import growth
from agenttape.cassette.event import Event, Json
from agenttape.cassette.text import brief
from agenttape.config.fixes import Fixes
from agenttape.config.limits import Limits, has_default_repeats
from agenttape.errors import LoopError
from agenttape.matching.keys import Reduced, Round
from agenttape.matching.wording import gist

__tracebackhide__ = True

_LONGEST_CYCLE = 16
_SAMPLES = 100
"""How often one prompt may get the same answer, unless the user has set `repeats`."""
_NOT_PROGRESS = ("usage", "chunks", "native", "headers", "model", "tool_calls")


class _Gained(NamedTuple):
    """What a growing prompt has gained since the call before."""

    model: str
    text: str


class Watchdog:
    """Looks for cycles in each conversation, and in what each task, thread or pool job does."""

    def __init__(self, limits: Limits, fixes: Fixes) -> None:
        self._fixes = fixes
        self._limits = limits
        self._lanes: dict[Hashable, list[tuple[Any, Event]]] = defaultdict(list)
        self._prompts: dict[Hashable, Json] = {}
        self._model_calls = 0

    def check(self, number: int, event: Event, reduced: Reduced, lane: Hashable) -> None:
        calls, repeats = self._limits.calls, self._limits.repeats
        if calls is not None and number > calls:
            raise LoopError(
                f"call {number}, {gist(event)}, is over the limit of {calls} calls and did not run. "
                f"If the run is meant to be this long: {self._fixes.limit('calls', calls * 2)}"
            )
        if repeats is None or event.kind == "embedding":
            return
        history, identity = self._lanes[lane], self._identity(event, reduced, lane)
        cycle, rounds = self._lane_cycle(history, identity, repeats)
        if event.kind == "llm":
            # A history that was only handed in is no loop of this run.
            if not cycle and self._model_calls >= repeats:
                cycle = _conversation_cycle(reduced.last, max(repeats, 2))
            self._model_calls += 1
        if cycle:
            steps = "".join(f"\n    {step}" for step in cycle)
            raise LoopError(
                f"the run is in a loop that makes no progress\n\n"
                f"  This cycle has repeated {rounds} times, with the same results:{steps}\n\n"
                f"  Call {number} did not run. If the repeats are intended: "
                f"{self._fixes.limit('repeats', rounds * 10)}"
            )
        history.append((identity, event))

    def _lane_cycle(
        self, history: list[tuple[Any, Event]], identity: Any, repeats: int
    ) -> tuple[list[str], int]:
        """The steps of a cycle that this call would send round once too often, and how often it has gone round."""
        for length in range(1, min(_LONGEST_CYCLE, len(history) // repeats) + 1):
            if history[-length][0] != identity:
                continue
            rounds = (
                _default_rounds(history[-length:], repeats) if has_default_repeats(self._limits) else repeats
            )
            if rounds is None or len(history) < length * rounds:
                continue
            if all(
                _alike(history[-back], history[-back - length])
                for back in range(1, length * (rounds - 1) + 1)
            ):
                return [gist(event) for _, event in history[-length:]], rounds
        return [], repeats

    def _identity(self, event: Event, reduced: Reduced, lane: Hashable) -> Any:
        """The request; but for a prompt that grows, as a ReAct agent's does, only what it has gained."""
        if event.turn is None or event.turn.length > 2 or not growth.length_of(event.turn.message):
            return reduced.key
        message = event.turn.message
        before, self._prompts[lane] = self._prompts.get(lane), message
        if before is None or growth.length_of(message) < growth.length_of(before) + 20:
            return reduced.key
        if (grew := growth.growth_of(message)) and grew.earlier is before:
            return _Gained(event.name, grew.added)
        prompt, start = message["content"], before["content"]
        return _Gained(event.name, prompt[len(start) :]) if prompt.startswith(start) else reduced.key


def _default_rounds(cycle: list[tuple[Any, Event]], repeats: int) -> int | None:
    """How often a cycle may go round by default. Polling has no limit, and sampling one prompt a high one."""
    steps = [(identity, event) for identity, event in cycle if event.kind != "http"]
    if not steps:
        return None
    identity, event = steps[0]
    is_prompt = event.kind == "llm" and not isinstance(identity, _Gained)
    return _SAMPLES if is_prompt and all(other == identity for other, _ in steps) else repeats


def _alike(one: tuple[Any, Event], other: tuple[Any, Event]) -> bool:
    return bool(one[0] == other[0] and (outcome := _outcome(one[1])) and outcome == _outcome(other[1]))


def _outcome(event: Event) -> Any:
    if event.error is not None:
        return [event.error.get(key) for key in ("type", "status", "message")]
    if event.response is None or event.abandoned:
        return None
    calls = [(call["name"], call.get("arguments")) for call in event.response.get("tool_calls") or ()]
    return [
        calls,
        event.context,
        {key: item for key, item in event.response.items() if key not in _NOT_PROGRESS},
    ]


def _conversation_cycle(last: Round | None, repeats: int) -> list[str]:
    rounds: list[Round] = []

    def reach(count: int) -> bool:
        while len(rounds) < count and (following := rounds[-1].before if rounds else last):
            rounds.append(following)
        return len(rounds) >= count

    reach(_LONGEST_CYCLE + 1)
    for length in range(1, len(rounds)):
        if (
            rounds[0].own == rounds[length].own
            and reach(length * repeats)
            and all(rounds[at].own == rounds[at + length].own for at in range(length * (repeats - 1)))
        ):
            return [step for each in reversed(rounds[:length]) for step in _steps(each)]
    return []


def _steps(each: Round) -> list[str]:
    message = each.pieces[0].value
    calls = [f"tool {call['name']} {brief(call['arguments'], 90)}" for call in message.get("tool_calls", ())]
    return calls or [f"the model answers {brief(message.get('content', ''), 90)}"]
