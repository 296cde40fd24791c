"""Comparing what two model calls were sent, so that a text which many requests repeat is one change."""

from __future__ import annotations

import dataclasses
import itertools
import operator
from collections.abc import Container, Hashable, Iterable, Iterator
from typing import NamedTuple

from agenttape.cassette import growth
from agenttape.cassette.event import Turn
from agenttape.drift.change import Change, plain_change
from agenttape.drift.history import history_changes
from agenttape.drift.steps import SYSTEM_ROLES, Steps, TracedMessage
from agenttape.drift.values import result_changes, value_changes
from agenttape.matching.differences import MISSING, changed_spans
from agenttape.matching.keys import as_data
from agenttape.matching.sequences import common, gaps

_FILED = operator.attrgetter("filed")
_LATEST_OUTPUTS = 20
_Edit = tuple[str, str]


class Prompts:
    """Compares the messages of paired model calls, and reports each edit once."""

    def __init__(self, old: Steps, new: Steps) -> None:
        self._old, self._new = _Tokens(old, True), _Tokens(new, False)
        self._compared: dict[Turn, Turn] = {}
        self._seen: set[Hashable] = set()
        self._last_messages: set[tuple[int, int]] = set()
        self._outputs: dict[_Edit, None] = {}

    def learn(self, old: str, new: str) -> None:
        """An output changed. A prompt that differs only by quoting it has not changed again."""
        self._outputs.update(dict.fromkeys(_hunks(old, new)))

    def changes(self, old: Turn | None, new: Turn | None, lacks: Container[str]) -> Iterator[Change]:
        """`lacks` has what the source of an imported call could not hold."""
        tails = self._tails(old, new)
        before, after = self._old.of(tails[0]), self._new.of(tails[1])
        texts = [token.text for token in before], [token.text for token in after]
        if "message_extras" not in lacks and any(token.traced.left_out for token in (*before, *after)):
            for i, j in common(*texts):
                yield from self._history(before[i].traced, after[j].traced)
        for left, right in gaps(*texts):
            for one, other in _by_role([t.traced for t in before[left]], [t.traced for t in after[right]]):
                if self._is_new((one and one.key, other and other.key)):
                    yield from self._message(one, other)
        if before and after:
            self._last_messages.add((id(before[-1].traced.value), id(after[-1].traced.value)))

    def _history(self, old: TracedMessage, new: TracedMessage) -> Iterator[Change]:
        if old.key == new.key and (old.left_out or new.left_out) and self._is_new((id(old), id(new))):
            for change in history_changes(old, new):
                if self._is_new((change.path, change.kind)):
                    yield dataclasses.replace(change, path=f"{old.role} message {change.path}")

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

    def _message(self, old: TracedMessage | None, new: TracedMessage | None) -> Iterator[Change]:
        some = old or new
        assert some
        label = "system prompt" if some.role in SYSTEM_ROLES else f"{some.role} message"
        if not (old and new):
            shown = some.value.get("content", some.value.get("tool_calls", ""))
            yield plain_change("compatible", label, shown if old else MISSING, shown if new else MISSING)
            return
        values = old.value, new.value
        grew = growth.growth_of(old.value), growth.growth_of(new.value)
        if grew[0] and grew[1] and (id(grew[0].earlier), id(grew[1].earlier)) in self._last_messages:
            values = growth.added_part(old.value), growth.added_part(new.value)
        texts = values[0].get("content"), values[1].get("content")
        if (old.any_style or new.any_style) and as_data(str(texts[0])) == as_data(str(texts[1])):
            return
        # The result of a tool that was not recorded shows only here.
        compare = result_changes if old.role == "tool" and not (old.source or new.source) else value_changes
        for change in compare(*values):
            if not (change.severity == "wording" and self._repeats(label, change.old, change.new)):
                path = f"{label} {change.path.removeprefix('content').removeprefix('.')}".strip()
                yield dataclasses.replace(change, path=path)

    def _repeats(self, label: str, old: str, new: str) -> bool:
        """Whether every edit in this text has been reported, in an earlier prompt or an output."""
        fresh = False
        for hunk in _hunks(old, new):
            if self._is_new((label, hunk)):
                edits = {(label, hunk[0][a:b], hunk[1][c:d]) for a, b, c, d in changed_spans(*hunk)}
                if not edits <= self._seen and not self._quotes(*hunk):
                    self._seen |= edits
                    fresh = True
        return not fresh

    def _quotes(self, old: str, new: str) -> bool:
        # A prompt mostly quotes the latest outputs, and to try all for each prompt takes quadratic time.
        latest = itertools.islice(reversed(self._outputs), _LATEST_OUTPUTS)
        return any(_differs_by(outputs, old, new, self._outputs) for outputs in (latest, self._outputs))


def _differs_by(outputs: Iterable[_Edit], old: str, new: str, known: Container[_Edit]) -> bool:
    """Whether two texts are equal but for these changed outputs, or what is left of them is a `known` change."""
    quoted = [(a, b) for a, b in outputs if a and b and a in old and b in new]
    for before, after in sorted(quoted, key=lambda pair: -len(pair[0])):
        if old.replace(before, after) == new or old.replace(before, "\0") == new.replace(after, "\0"):
            return True
        if before in old and after in new:
            old, new = old.replace(before, "\0"), new.replace(after, "\0")
    return (old, new) in known


def _since(base: Turn | None, turn: Turn | None) -> list[Turn]:
    turns = []
    while turn and turn is not base:
        turns.append(turn)
        turn = turn.before
    return turns[::-1]


class _Token(NamedTuple):
    """What stands for a message. One that repeats a changed call is equal to its counterpart."""

    text: str
    traced: TracedMessage
    filed: tuple[int, str, str] | None
    """For a tool's result, its place among those of parallel calls, which arrive in any order."""


class _Tokens:
    def __init__(self, run: Steps, is_old: bool) -> None:
        self._run, self._is_old = run, is_old
        self._made: dict[int, _Token | None] = {}

    def of(self, turns: list[Turn]) -> list[_Token]:
        tokens: list[_Token] = []
        results: list[_Token] = []
        for turn in turns:
            if (key := id(turn.message)) not in self._made:
                self._made[key] = self._token(self._run.message_at(turn))
            if (token := self._made[key]) is None:
                continue
            if token.filed:
                results.append(token)
                continue
            if results:
                tokens += sorted(results, key=_FILED) if len(results) > 1 else results
                results = []
            tokens.append(token)
        return tokens + sorted(results, key=_FILED)

    def _token(self, traced: TracedMessage) -> _Token | None:
        """None for a message that came, went or moved with a call, which is reported itself."""
        origin = traced.source or (traced.answers.by if traced.answers else None)
        if origin and (origin.out_of_order or not origin.partner):
            return None
        text, filed = traced.key, (-1, traced.place, traced.key if traced.answers else "")
        if traced.source and (partner := traced.source.partner):
            place = (traced.source if self._is_old else partner).index
            text, filed = (
                traced.key if traced.source.outcome == partner.outcome else str(place),
                (place, "", ""),
            )
        return _Token(text, traced, filed if traced.role == "tool" else None)


def _by_role(
    old: list[TracedMessage], new: list[TracedMessage]
) -> Iterator[tuple[TracedMessage | None, TracedMessage | None]]:
    roles = (["system" if s.role in SYSTEM_ROLES else s.role for s in side] for side in (old, new))
    pairs = dict(common(*roles))
    yield from ((traced, new[pairs[i]] if i in pairs else None) for i, traced in enumerate(old))
    taken = set(pairs.values())
    yield from ((None, traced) for j, traced in enumerate(new) if j not in taken)


def _hunks(old: str, new: str) -> list[tuple[str, str]]:
    """Each run of changed lines, before and after."""
    before, after = old.split("\n"), new.split("\n")
    hunks = []
    for left, right in gaps(before, after):
        hunk = "\n".join(before[left]), "\n".join(after[right])
        # Joined, one blank line looks like none.
        hunks.append(hunk if any(hunk) else ("\n" * len(before[left]), "\n" * len(after[right])))
    return hunks
