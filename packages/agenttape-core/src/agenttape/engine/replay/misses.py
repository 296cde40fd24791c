"""The messages for a run that departs from its cassette."""

from __future__ import annotations

import difflib
import itertools
import os
import re
from typing import Any, TypeVar

from agenttape._own_io import own_io
from agenttape.cassette.event import Event
from agenttape.cassette.text import canonical
from agenttape.config.options import Options
from agenttape.engine.answers import PendingCall
from agenttape.engine.replay.advice import Advice, Adviser
from agenttape.engine.replay.embeddings import Embeddings
from agenttape.engine.replay.playlist import Playlist
from agenttape.errors import MismatchError, Miss, UnplayedError, shown
from agenttape.matching import functions, wording
from agenttape.matching.differences import MISSING, Difference
from agenttape.matching.grouping import edit_key
from agenttape.matching.keys import Reducer
from agenttape.matching.wording import called, cited, gist
from agenttape.redaction import Redactor
from agenttape.runtime import hints

E = TypeVar("E", bound=MismatchError)

_CANDIDATES = 50
_CITATION = re.compile(r"event \d+( \(line \d+\))?")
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
        self.adviser = Adviser(
            options, {event.kind for event in (*playlist.events.values(), *embeddings.events)}
        )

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
        edit = None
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
            nearest = min(candidates, key=lambda event: self._distance(event, now))
            lines, edit = self._difference(now, nearest), self._edit(now, nearest)
            lines += hints.earlier_failure()
        else:
            lines = self._extra(now)
        lines += wording.schema_line(now, self.playlist.events.values())
        moved_port = hints.moved_port(now, self.playlist.events.values(), self.options)
        lines += moved_port or hints.about(now, self.fixes)
        lines += hints.reopened_thread()
        if self.options.own_match:
            lines += [f"The path {path!r} in Match fits nothing here." for path in self.reducer.rules.unused]
        return self._error(
            f"call {pending.number} is not in {self.file}", lines, now, self.adviser.for_missing(now), edit
        )

    def early(self, pending: PendingCall, event: Event, awaited: list[Event]) -> MismatchError:
        more = f" and {len(awaited) - 1} more" if len(awaited) > 1 else ""
        lines = [
            f"step skipped: {called(event)} is {cited(event)}, but this had to come before it:",
            f"  {cited(awaited[0])}: {gist(awaited[0])}{more}",
            f"If the program makes that call later, the two are swapped. {self._any_order()}",
        ]
        advice = self.adviser.for_other_steps(self.playlist.events.values())
        return self._error(f"call {pending.number} is out of order in {self.file}", lines, event, advice)

    def late(self, pending: PendingCall, event: Event, overtaker: Event, number: int = 0) -> MismatchError:
        lines = [
            "steps swapped: these were recorded in this order, and called the other way round:",
            f"  {cited(event)}: {gist(event)}",
            f"  {cited(overtaker)}: {gist(overtaker)}",
            self._any_order(),
        ]
        advice = self.adviser.for_other_steps(self.playlist.events.values())
        return self._error(
            f"call {number or pending.number} is out of order in {self.file}", lines, event, advice
        )

    def overrun(self, number: int, event: Event) -> MismatchError:
        left = "was cancelled" if event.abandoned == "cancelled" else "was left unread"
        lines = [f"{called(event)} {left} in {cited(event)}, so the rest of its answer was never recorded."]
        return self._error(
            f"call {number} goes further than {self.file}", lines, event, self.adviser.record()
        )

    def unplayed(self, events: list[Event]) -> UnplayedError:
        count = "1 event was" if len(events) == 1 else f"{len(events)} events were"
        lines = ["The run skipped these steps, or ended before them:"]
        lines += [f"  {cited(event)}: {gist(event)}" for event in events[:5]]
        if len(events) > 5:
            lines.append(f"  and {len(events) - 5} more")
        played = [event for seq, event in self.playlist.events.items() if seq in self.playlist.played]
        closing = hints.own_server(played, events, self.options) or (
            f"If they need not be played: {self.fixes.match('unplayed', 'allow')}."
        )
        title = f"{count} left unplayed in {self.file}"
        return self._worded(UnplayedError, title, lines, closing, self.adviser.for_other_steps(played))

    def _any_order(self) -> str:
        return f"If the order does not matter: {self.fixes.match('order', 'any')}"

    def _candidates(self, now: Event) -> list[Event]:
        alike = self.playlist.unplayed(
            lambda e: e.kind == now.kind and (e.parent is None) == (now.parent is None)
        )
        named = [event for event in alike if event.name == now.name]
        events = named or (alike if now.kind in ("llm", "http") else [])
        due = list(itertools.islice(filter(self.playlist.is_due, events), _CANDIDATES))
        return due or events[:_CANDIDATES]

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

    def _edit(self, now: Event, recorded: Event) -> str:
        """What the misses of other cassettes share with this one, if the same edit caused them."""
        found = self._compare(recorded, now)[2]
        keys = set()
        for each in found:
            # The same message or tool may stand at another index in another test.
            place = [step for step in each.path if isinstance(step, str)]
            keys.add(edit_key(place, each.old, each.new, in_prompt=each.path[0] == "messages"))
        return edit_key([now.kind, *sorted(keys)], recorded.name, now.name)

    def _error(
        self, title: str, lines: list[str], event: Event, advice: Advice, edit: str | None = None
    ) -> MismatchError:
        return self._worded(
            MismatchError, title, lines, _NOT_DONE.get(event.kind, "Nothing was sent."), advice, edit
        )

    @own_io()
    def _worded(
        self,
        cls: type[E],
        title: str,
        lines: list[str],
        closing: str,
        advice: Advice,
        edit: str | None = None,
    ) -> E:
        body = self.redactor.text("".join(f"  {line}\n" for line in lines))
        error = cls(f"{title}\n\n{body}\n  {closing} " + "\n  ".join(advice.lines))
        error._miss = Miss(
            edit or edit_key([], None, _CITATION.sub("", body)),
            [line.removeprefix("  ") for line in body.splitlines()],
            os.path.abspath(self.options.path or ""),
            advice.live if self.fixes.takes_live_flag else None,
            self.fixes.unlock,
        )
        return error
