"""The changes between two aligned runs."""

from __future__ import annotations

import dataclasses
import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from agenttape.cassette.event import FORMAT_2_KEYS, Json
from agenttape.cassette.render import STYLES, render
from agenttape.cassette.text import canonical
from agenttape.cassette.values import decode
from agenttape.drift.align import align
from agenttape.drift.change import Change, plain_change
from agenttape.drift.order import reordered
from agenttape.drift.prompts import Prompts
from agenttape.drift.steps import RequestedCall, Step, Steps
from agenttape.drift.tool_schemas import respellings, tool_changes
from agenttape.drift.values import result_changes, value_changes
from agenttape.matching.differences import MISSING, differences
from agenttape.matching.functions import actual
from agenttape.matching.lacks import without
from agenttape.matching.wording import called


class Comparison:
    """Pairs the calls of two runs, and lists the changes between them."""

    def __init__(self, old: Steps, new: Steps) -> None:
        self._old, self._new = old, new
        self.rows = align(old, new)
        self._moved = reordered(old.all, new.all)
        self._prompts = Prompts(old, new)
        self._seen: set[Hashable] = set()

    def changes(self) -> Iterator[Change]:
        inside = {c for run in (self._old, self._new) for s in run.all if not s.partner for c in s.children}
        for old, new in self.rows:
            if old in inside or new in inside:
                continue  # It came or went with the call around it.
            found = self._pair(old, new) if old and new else self._alone(old, new)
            if new and new.event.borrowed and not (old and old.event.borrowed):
                note = "borrowed: the answer was recorded for another request"
                found = itertools.chain(found, [Change("compatible", "changed", "", note=note)])
            events: dict[str, Any] = {"old_event": old and old.event, "new_event": new and new.event}
            yield from (dataclasses.replace(change, **events) for change in found)

    def _alone(self, old: Step | None, new: Step | None) -> Iterator[Change]:
        step = old or new
        assert step
        gist = _gist(step)
        if step.event.kind == "embedding" and not (gist := _texts(step, self._new if old else self._old)):
            return
        if new:
            yield Change("compatible", "added", "", new=gist, note="call added")
        elif not step.event.optional:
            yield Change("breaking", "removed", "", old=gist, note="call removed")

    def _pair(self, old: Step, new: Step) -> Iterator[Change]:
        if (other := self._moved.get(old)) is not None:
            side = "after" if other.index > old.index else "before"
            yield Change("breaking", "reordered", "", note=f"reordered: now {side} {called(other.event)}")
        if old.event.kind in ("llm", "embedding"):
            yield from self._once(self._configuration(old, new))
            yield from self._prompts.changes(old.turn, new.turn, old.event.lacks + new.event.lacks)
        elif old.head_key != new.head_key:
            yield from value_changes(*_comparable_heads(old, new))
        if old.event.kind == "embedding":
            yield from value_changes(_texts(old, self._new), _texts(new, self._old), ("texts",))
            yield from self._once(self._vectors(old))
        if old.outcome != new.outcome or old.event.abandoned != new.event.abandoned:
            yield from self._outcome(old, new)
            self._learn(old.response, new.response)
        if old.context != new.context and not (old.failure or new.failure):
            yield from value_changes(old.context, new.context, ("context",))

    def _once(self, changes: Iterable[Change]) -> Iterator[Change]:
        for change in changes:
            key = (change.path, change.kind, change.note, repr(change.old), repr(change.new))
            if key not in self._seen:
                self._seen.add(key)
                yield change

    def _configuration(self, old: Step, new: Step) -> Iterator[Change]:
        if old.name != new.name:
            yield plain_change("compatible", "model", old.name, new.name)
        elif old.event.response and new.event.response:
            versions = [
                step.event.response.get("model") or step.name for step in (old, new) if step.event.response
            ]
            if versions[0] != versions[1]:
                yield plain_change("compatible", "answering model", *versions)
        if old.head_key != new.head_key and (old.head_key, new.head_key) not in self._seen:
            self._seen.add((old.head_key, new.head_key))
            before, after = _comparable_heads(old, new)
            yield from value_changes(before.get("params", {}), after.get("params", {}), ("params",))
            yield from tool_changes(before.get("tools"), after.get("tools"))
            yield from respellings(before.get("tools") or [], after.get("tools") or [])
            for key in dict.fromkeys(("native", *FORMAT_2_KEYS, *before, *after)):
                if key not in ("params", "tools", "texts"):
                    yield from value_changes(before.get(key, {}), after.get(key, {}), (key,))
        # Before the first call no provider has given an id, so these are the program's own.
        if old.index == new.index == 0:
            for path in old.conversation_ids | new.conversation_ids:
                ids = [step.conversation_ids.get(path, MISSING) for step in (old, new)]
                if ids[0] != ids[1] and not (MISSING in ids and _may_lack(old, new)):
                    yield plain_change("compatible", path, *ids)

    def _vectors(self, step: Step) -> Iterator[Change]:
        for text in map(canonical, step.head.get("texts", ())):
            old, new = self._old.vectors[text], self._new.vectors.get(text)
            if old is not None and new is not None and old != new:
                old, new = list(decode(old)), list(decode(new))
                if len(old) != len(new):
                    yield Change("breaking", "retyped", "vectors", len(old), len(new), "changed in length")
                elif old != new:
                    yield Change("compatible", "changed", "vectors", note="changed")

    def _outcome(self, old: Step, new: Step) -> Iterator[Change]:
        if old.failure is None and new.failure is not None:
            yield Change("breaking", "failed", "", new=new.failure, note="success turned to error")
        elif old.failure is not None and new.failure is None:
            yield Change("compatible", "recovered", "", old=old.failure, note="error turned to success")
        elif old.failure != new.failure:
            yield from value_changes(old.failure, new.failure, ("error",))
        elif old.event.abandoned != new.event.abandoned:
            endings = (step.event.abandoned or "finished" for step in (old, new))
            yield plain_change("compatible", "ending", *endings)
        elif old.event.kind == "llm":
            for key, absent in (("content", ""), ("reasoning", ""), ("finish_reason", "stop")):
                yield from result_changes(
                    old.response.get(key, absent), new.response.get(key, absent), (key,)
                )
            yield from _requested_call_changes(old.requested_calls, new.requested_calls)
        else:
            yield from result_changes(old.response, new.response)

    def _learn(self, old: Json, new: Json) -> None:
        for key in old.keys() & new.keys():
            for style in STYLES if not isinstance(old[key], str) else STYLES[:1]:
                self._prompts.learn(render(old[key], style), render(new[key], style))
        for found in differences(old, new):
            if found.old is not MISSING and found.new is not MISSING:
                self._prompts.learn(render(found.old), render(found.new))


def _may_lack(old: Step, new: Step) -> bool:
    return old.event.format != new.event.format or bool(old.event.lacks or new.event.lacks)


def _comparable_heads(old: Step, new: Step) -> tuple[Json, Json]:
    """What format 1, or the source of an import, never stored is no change."""
    unstored = () if old.event.format == new.event.format else FORMAT_2_KEYS
    before, after = ({k: v for k, v in step.head.items() if k not in unstored} for step in (old, new))
    for step in (old, new):
        if lacked := step.event.lacks:
            held = step.head.get("params") or ()
            before, after = without(before, lacked, held), without(after, lacked, held)
    return before, after


def _requested_call_changes(old: list[RequestedCall], new: list[RequestedCall]) -> Iterator[Change]:
    """Changes in the tool calls of a response. Those that ran are reported on the tool's own event."""
    left, right = _unmatched(old, new), _unmatched(new, old)
    named: dict[str, deque[RequestedCall]] = defaultdict(deque)
    for call in right:
        named[call.name].append(call)
    for call in left:
        path = f"tool call {call.name}"
        if named[call.name]:
            other = named[call.name].popleft()
            if not (call.ran and other.ran and call.ran.head_key != other.ran.head_key):
                for change in value_changes(call.arguments, other.arguments, ("arguments",)):
                    yield dataclasses.replace(change, path=f"{path}: {change.path}")
        elif not _reported(call):
            yield Change("breaking", "removed", path, old=call.arguments)
    for call in (call for calls in named.values() for call in calls if not _reported(call)):
        yield Change("compatible", "added", f"tool call {call.name}", new=call.arguments)


def _unmatched(calls: list[RequestedCall], others: list[RequestedCall]) -> list[RequestedCall]:
    counts, rest = Counter(call.key for call in others), []
    for call in sorted(calls, key=_reported):
        counts[call.key] -= 1
        if counts[call.key] < 0:
            rest.append(call)
    return rest


def _reported(call: RequestedCall) -> bool:
    return call.ran is not None and (call.ran.partner is None or call.ran.out_of_order)


def _texts(step: Step, other: Steps) -> list[Any]:
    """The texts that the other run embeds in none of its batches."""
    return [text for text in step.head.get("texts", ()) if canonical(text) not in other.vectors]


def _gist(step: Step) -> Any:
    if step.event.kind == "llm":
        return (
            step.response.get("content")
            or {call.name: call.arguments for call in step.requested_calls}
            or MISSING
        )
    return next(
        (actual(step.head[key]) for key in ("arguments", "url", "query", "params") if key in step.head),
        MISSING,
    )
