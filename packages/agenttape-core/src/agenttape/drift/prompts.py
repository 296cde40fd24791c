"""Comparing what two model calls were sent, so that a text which many requests repeat is one change."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Hashable, Iterator
from typing import Any

from agenttape.cassette.event import Turn
from agenttape.drift.change import Change, plain_change
from agenttape.drift.sequences import common, gaps
from agenttape.drift.steps import SYSTEM_ROLES, Said, Step, Steps
from agenttape.drift.values import result_changes, value_changes
from agenttape.matching.differences import MISSING, changed_spans
from agenttape.matching.keys import as_data


class Prompts:
    def __init__(self, old: Steps, new: Steps) -> None:
        self._old, self._new = old, new
        self._compared: dict[Turn, Turn] = {}
        self._seen: set[Hashable] = set()
        self._outputs: dict[tuple[str, str], None] = {}

    def learn(self, old: str, new: str) -> None:
        """An output changed. A prompt that differs only by quoting it has not changed again."""
        self._outputs.update(dict.fromkeys(_hunks(old, new)))

    def changes(self, old: Turn | None, new: Turn | None) -> Iterator[Change]:
        tails = self._tails(old, new)
        before, after = _tokens(self._old, tails[0], True), _tokens(self._new, tails[1], False)
        for left, right in gaps([token for token, _ in before], [token for token, _ in after]):
            for one, other in _by_role([s for _, s in before[left]], [s for _, s in after[right]]):
                if self._is_new((one and one.key, other and other.key)):
                    yield from self._message(one, other)

    def _is_new(self, key: Hashable) -> bool:
        known = len(self._seen)
        self._seen.add(key)
        return len(self._seen) > known

    def _tails(self, old: Turn | None, new: Turn | None) -> tuple[list[Turn], list[Turn]]:
        """The messages that follow the last pair of requests which these two continue."""
        base = old
        while base and base not in self._compared:
            base = base.before
        partner, reached = base and self._compared[base], new
        while partner and reached and reached.length > partner.length:
            reached = reached.before
        if reached is not partner:
            base = partner = None
        if old and new:
            self._compared[old] = new
        return _since(base, old), _since(partner, new)

    def _message(self, old: Said | None, new: Said | None) -> Iterator[Change]:
        some = old or new
        assert some
        label = "system prompt" if some.role in SYSTEM_ROLES else f"{some.role} message"
        if not (old and new):
            shown = some.value.get("content", some.value.get("tool_calls", ""))
            yield plain_change("compatible", label, shown if old else MISSING, shown if new else MISSING)
            return
        texts = old.value.get("content"), new.value.get("content")
        if (old.any_style or new.any_style) and as_data(str(texts[0])) == as_data(str(texts[1])):
            return
        # The result of a tool that was not recorded shows only here.
        compare = result_changes if old.role == "tool" and not (old.source or new.source) else value_changes
        for change in compare(old.value, new.value):
            if not (change.severity == "wording" and self._repeats(label, change.old, change.new)):
                path = f"{label} {change.path.removeprefix('content').removeprefix('.')}".strip()
                yield dataclasses.replace(change, path=path)

    def _repeats(self, label: str, old: str, new: str) -> bool:
        """Whether every edit in this text has been reported, in an earlier prompt or an output."""
        fresh = False
        for hunk in _hunks(old, new):
            if self._is_new((label, hunk)) and not self._quotes(*hunk):
                for a, a_end, b, b_end in changed_spans(*hunk):
                    fresh |= self._is_new((label, hunk[0][a:a_end], hunk[1][b:b_end]))
        return not fresh

    def _quotes(self, old: str, new: str) -> bool:
        quoted = [(a, b) for a, b in self._outputs if a and b and a in old and b in new]
        for before, after in sorted(quoted, key=lambda pair: -len(pair[0])):
            if old.replace(before, after) == new or old.replace(before, "\0") == new.replace(after, "\0"):
                return True
            if before in old and after in new:
                old, new = old.replace(before, "\0"), new.replace(after, "\0")
        return (old, new) in self._outputs


def _since(base: Turn | None, turn: Turn | None) -> list[Turn]:
    turns = []
    while turn and turn is not base:
        turns.append(turn)
        turn = turn.before
    return turns[::-1]


def _tokens(run: Steps, turns: list[Turn], is_old: bool) -> list[tuple[Any, Said]]:
    """What stands for each message. One that repeats a changed call is equal to its counterpart."""
    tokens: list[tuple[Any, Said]] = []
    for said in map(run.said, turns):
        origin: Step | None = said.source or (said.answers.by if said.answers else None)
        if origin is None:
            tokens.append((said.key, said))
        elif origin.partner and not origin.out_of_order:
            changed = said.source and origin.outcome != origin.partner.outcome
            tokens.append((str((origin if is_old else origin.partner).index) if changed else said.key, said))
    # The results of parallel calls arrive in any order.
    groups = itertools.groupby(tokens, lambda token: token[1].value.get("role") == "tool")
    return [token for tools, group in groups for token in (sorted(group, key=_filed) if tools else group)]


def _filed(token: tuple[Any, Said]) -> tuple[str, str]:
    answers = token[1].answers
    return answers.key if answers else "", token[0]


def _by_role(old: list[Said], new: list[Said]) -> Iterator[tuple[Said | None, Said | None]]:
    roles = (["system" if s.role in SYSTEM_ROLES else s.role for s in side] for side in (old, new))
    pairs = dict(common(*roles))
    yield from ((said, new[pairs[i]] if i in pairs else None) for i, said in enumerate(old))
    taken = set(pairs.values())
    yield from ((None, said) for j, said in enumerate(new) if j not in taken)


def _hunks(old: str, new: str) -> list[tuple[str, str]]:
    """Each run of changed lines, before and after."""
    before, after = old.split("\n"), new.split("\n")
    return [("\n".join(before[left]), "\n".join(after[right])) for left, right in gaps(before, after)]
