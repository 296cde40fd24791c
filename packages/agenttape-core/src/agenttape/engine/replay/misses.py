"""The messages for a run that departs from its cassette."""

from __future__ import annotations

import difflib
from typing import Any

from agenttape.cassette.event import Event
from agenttape.cassette.text import canonical
from agenttape.config.options import Options
from agenttape.engine.answers import PendingCall
from agenttape.engine.replay.embeddings import Embeddings
from agenttape.engine.replay.playlist import Playlist
from agenttape.errors import MismatchError, UnplayedError, shown
from agenttape.matching import functions, wording
from agenttape.matching.differences import MISSING, Difference
from agenttape.matching.keys import Reducer
from agenttape.matching.wording import called, cited, gist
from agenttape.redaction import Redactor
from agenttape.runtime import hints

_CANDIDATES = 50
_SHAPE_NAMES = {"uuid": "a UUID", "timestamp": "a timestamp"}
_NOT_DONE = {"tool": "The tool did not run.", "llm": "The model was not called."}


class Misses:
    """Words the error for each way in which a run can depart from its cassette."""

    def __init__(
        self,
        options: Options,
        playlist: Playlist,
        embeddings: Embeddings,
        reducer: Reducer,
        redactor: Redactor,
    ) -> None:
        self.options, self.playlist, self.embeddings = options, playlist, embeddings
        self.reducer, self.redactor = reducer, redactor
        self.fixes = options.fixes
        self.file = shown(options.path or "")

    def missing(self, pending: PendingCall) -> MismatchError:
        now = pending.event
        equal = self.playlist.equal(pending.reduced.key)
        if now.kind == "embedding":
            now = self.embeddings.unknown(now)
            candidates = self.embeddings.unasked()[: _CANDIDATES * 10]
        else:
            candidates = self._candidates(now)
        waiting = [event for event in equal if event.seq not in self.playlist.played]
        refused = next((event for event in waiting if self._refusals(event, now)), None)
        if self.reducer.rules.has_functions:
            equal = [event for event in equal if not self._refusals(event, now)]
        if refused:
            lines = self._difference(now, refused)
        elif waiting:
            lines = [
                f"{called(now)} differs from {cited(waiting[0])} in a secret: it was not the same one there.",
                "A placeholder that an earlier call returned matches only itself.",
            ]
        elif equal and not (candidates and now.kind != "llm"):
            lines = [f"extra call: {gist(now)} repeats {cited(equal[-1])}, which was already played."]
            lines += hints.earlier_failure()
        elif candidates:
            lines = self._difference(now, min(candidates, key=lambda event: self._distance(event, now)))
            lines += hints.earlier_failure()
        else:
            lines = self._extra(now)
        lines += wording.schema_line(now, self.playlist.events.values())
        moved_port = hints.moved_port(now, self.playlist.events.values(), self.options)
        lines += moved_port or hints.about(now, self.fixes)
        lines += hints.reopened_thread()
        if self.options.own_match:
            lines += [f"The path {path!r} in Match fits nothing here." for path in self.reducer.rules.unused]
        return self._error(f"call {pending.number} is not in {self.file}", lines, now)

    def early(self, pending: PendingCall, event: Event, awaited: list[Event]) -> MismatchError:
        more = f" and {len(awaited) - 1} more" if len(awaited) > 1 else ""
        lines = [
            f"step skipped: {called(event)} is {cited(event)}, but this had to come before it:",
            f"  {cited(awaited[0])}: {gist(awaited[0])}{more}",
            f"If the program makes that call later, the two are swapped. {self._any_order()}",
        ]
        return self._error(f"call {pending.number} is out of order in {self.file}", lines, event)

    def late(self, pending: PendingCall, event: Event, overtaker: Event, number: int = 0) -> MismatchError:
        lines = [
            "steps swapped: these were recorded in this order, and called the other way round:",
            f"  {cited(event)}: {gist(event)}",
            f"  {cited(overtaker)}: {gist(overtaker)}",
            self._any_order(),
        ]
        return self._error(f"call {number or pending.number} is out of order in {self.file}", lines, event)

    def overrun(self, number: int, event: Event) -> MismatchError:
        left = "was cancelled" if event.abandoned == "cancelled" else "was left unread"
        lines = [f"{called(event)} {left} in {cited(event)}, so the rest of its answer was never recorded."]
        return self._error(f"call {number} goes further than {self.file}", lines, event)

    def unplayed(self, events: list[Event]) -> UnplayedError:
        count = "1 event was" if len(events) == 1 else f"{len(events)} events were"
        lines = ["The run skipped these steps, or ended before them:"]
        lines += [f"  {cited(event)}: {gist(event)}" for event in events[:5]]
        if len(events) > 5:
            lines.append(f"  and {len(events) - 5} more")
        played = [event for seq, event in self.playlist.events.items() if seq in self.playlist.played]
        advice = hints.own_server(played, events, self.options) or (
            f"If they need not be played: {self.fixes.match('unplayed', 'allow')}."
        )
        closing = f"{advice} If the change is intended: {self.fixes.record()}"
        return UnplayedError(self._text(f"{count} left unplayed in {self.file}", lines, closing))

    def _any_order(self) -> str:
        return f"If the order does not matter: {self.fixes.match('order', 'any')}"

    def _candidates(self, now: Event) -> list[Event]:
        alike = self.playlist.unplayed(
            lambda e: e.kind == now.kind and (e.parent is None) == (now.parent is None)
        )
        named = [event for event in alike if event.name == now.name]
        events = named or (alike if now.kind in ("llm", "http") else [])
        return [event for event in events if not self.playlist.awaited(event)][:_CANDIDATES] or events[
            :_CANDIDATES
        ]

    def _compare(self, recorded: Event, now: Event) -> tuple[Any, Any, list[Difference]]:
        # A file may have been typed with a secret in it.
        old, new = self.redactor.value(self.reducer.reduce(recorded).view()), self.reducer.reduce(now).view()
        return old, new, wording.compare(old, new)

    def _distance(self, recorded: Event, now: Event) -> float:
        distance = 0.0
        for found in self._compare(recorded, now)[2][:20]:
            old, new = ("" if side is MISSING else canonical(side)[:2000] for side in (found.old, found.new))
            distance += 2 - difflib.SequenceMatcher(None, old.split(), new.split()).quick_ratio()
        return distance

    def _difference(self, now: Event, recorded: Event) -> list[str]:
        old, new, found = self._compare(recorded, now)
        lines = wording.configuration_line(recorded, now, old, new, self.options.match.portable)
        fields = [each for each in found if not (lines and each.path[0] in ("params", "tools"))]
        if recorded.name != now.name and now.kind not in ("llm", "http"):
            fields.insert(0, Difference(("name",), recorded.name, now.name))
        refusals = [] if found else self._refusals(recorded, now)
        # A file may have been typed with a secret in it.
        fields += [Difference(each.path, self.redactor.value(each.recorded), each.now) for each in refusals]
        lines.append(f"{called(now)} differs from {cited(recorded)}{':' if fields else '.'}")
        lines += wording.field_lines(fields, self.fixes.redact())
        lines += [f"This was refused by {rule}." for rule in dict.fromkeys(each.rule for each in refusals)]
        if rules := wording.fuzzy_rules(found, new):
            what = " and ".join(_SHAPE_NAMES[shape] for shape in sorted(set(rules.values())))
            lines.append(f"Only {what} changed. To allow that: {self.fixes.fuzzy(rules)}")
        return lines

    def _refusals(self, recorded: Event, now: Event) -> list[functions.Pair]:
        if not self.reducer.rules.has_functions:
            return []
        old, new = (self.reducer.reduce(event).view() for event in (recorded, now))
        return [pair for pair in functions.pairs(old, new) if not pair.is_accepted]

    def _extra(self, now: Event) -> list[str]:
        lines = [f"extra call: {gist(now)} has no recording."]
        following = self.playlist.unplayed(lambda event: event.parent is None and not event.optional)
        played = [event for event in self.playlist.events.values() if event.name == now.name]
        if following:
            lines.append(f"Next in the cassette is {cited(following[0])}: {gist(following[0])}")
        elif played:
            lines.append(
                f"All events were played; the last like it is {cited(played[-1])}: {gist(played[-1])}"
            )
        return lines + hints.earlier_failure() + hints.cached(now, self.fixes)

    def _error(self, title: str, lines: list[str], event: Event) -> MismatchError:
        fix = f"If the change is intended: {self.fixes.record()}"
        if event.kind == "tool" and self.options.mode == "extend":
            fix = "To run and record it, name it: " + self.fixes.live(f"tool:{event.name}")
        elif (
            self.options.partial
            and event.kind != "llm"
            and not self.options.live.picks(event.kind, event.name)
        ):
            selector = f"tool:{event.name}" if event.kind == "tool" else event.kind
            fix = f"If it is safe to run, name it too: {self.fixes.live(selector)}. {fix}"
        return MismatchError(
            self._text(title, lines, f"{_NOT_DONE.get(event.kind, 'Nothing was sent.')} {fix}")
        )

    def _text(self, title: str, lines: list[str], closing: str) -> str:
        body = self.redactor.text("".join(f"  {line}\n" for line in lines))
        return f"{title}\n\n{body}\n  {closing}"
