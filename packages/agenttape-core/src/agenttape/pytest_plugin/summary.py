"""The closing summary: what was replayed and recorded, and what that saved."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from agenttape.errors import shown

if TYPE_CHECKING:
    from agenttape.engine.engine import Engine

_MOST_CHANGES = 12


class _Change(NamedTuple):
    tape: int
    label: str
    edit: str | None
    text: str


class Summary:
    """Plain numbers and lines, so that an xdist worker can send its own."""

    def __init__(self) -> None:
        self.tapes = self.replayed = self.recorded = self.live = self.tokens = self.unchanged = 0
        self.seconds = 0.0
        self.notes: list[str] = []
        self.errors: list[str] = []
        self.gaps: list[list[str]] = []
        """The cause and the message of each."""
        self.drifts: list[list[Any]] = []
        """For each tape that ran live calls: its label, its drift in one line, and each change's edit and text."""
        self.diverted: list[str] = []
        self.redacted: list[str] = []

    def add(self, tape: Engine) -> None:
        self.gaps += [[f"{gap.kind} {gap.subject}", str(gap)] for gap in tape.gaps]
        if tape.path is None:
            return
        if tape.call_gaps.let_through and not tape.asked:
            self._add_empty(tape)
        totals = tape.log.totals
        self.tapes += 1
        self.unchanged += tape.recording.unchanged is not None
        self.replayed += totals.replayed
        self.recorded += totals.recorded
        self.live += len(tape.log.live) - totals.recorded
        self.tokens += totals.tokens_saved
        self.seconds += totals.seconds_saved
        if tape.mode == "replay" and tape.log.live:
            drift = tape.drift
            summary = f"drift: {drift.summary}" if drift else "no drift"
            self.drifts.append([tape.label, summary, [[change.edit, str(change)] for change in drift]])
        if totals.recorded:
            self.redacted += tape.redactor.redacted
        if tape.recording.notice and tape.recording.notice not in self.notes:
            self.notes.append(tape.recording.notice)
        if tape.recording.diverted:
            self.diverted.append(shown(tape.recording.diverted))

    def _add_empty(self, tape: Engine) -> None:
        """A test that called a local server has an empty tape, so that server may have called a real model."""
        from agenttape.runtime.hints import IN_ANOTHER_PROCESS

        what = (
            f"{tape.label} has no call, though a request went to the server at {tape.call_gaps.let_through}."
        )
        self.gaps.append(["empty tape", f"{what}\n  {IN_ANOTHER_PROCESS}"])

    def merge(self, other: dict[str, Any]) -> None:
        for name, value in other.items():
            setattr(self, name, getattr(self, name) + value)

    def _gap_lines(self) -> list[str]:
        """Each cause once, however many tapes have it."""
        by_cause: dict[str, list[str]] = {}
        for cause, message in self.gaps:
            by_cause.setdefault(cause, []).append(message)
        lines = []
        for first, *others in by_cause.values():
            lines += first.splitlines()
            if others:
                lines.append(f"  The same in {len(others)} more of this run's tapes.")
        return lines

    def _drift_lines(self) -> list[str]:
        """The changes that tapes share, each once, and then each tape with the changes that are its own."""
        if not self.drifts:
            return []
        from agenttape.matching.grouping import grouped

        changes = [
            _Change(tape, label, *change)
            for tape, (label, _, own) in enumerate(self.drifts)
            for change in own
        ]
        shared, rest = grouped(changes, key=lambda change: change.edit, name=lambda change: change.label)
        lines = []
        for group in shared:
            lines.append(f"in {len(group.names)} cassettes:")
            lines += _first_changes([alike[0].text for alike in group.edits])
        by_tape: dict[int, list[str]] = {}
        for change in rest:
            by_tape.setdefault(change.tape, []).append(change.text)
        for tape, (label, summary, _) in enumerate(self.drifts):
            lines += [f"{label}: {summary}", *_first_changes(by_tape.get(tape, []))]
        return lines

    def lines(self) -> list[str]:
        lines = [*self.errors, *self._drift_lines(), *self.notes, *self._gap_lines()]
        if self.redacted:
            from agenttape.redaction import notes  # A run with no tape loads none of this.

            lines.append(notes.summary(self.redacted))
        if kept := list(dict.fromkeys(self.diverted)):
            more = f" and {len(kept) - 3} more" if len(kept) > 3 else ""
            lines.append(
                f"to review with `agenttape diff` and `agenttape accept`: {', '.join(kept[:3])}{more}"
            )
        if self.unchanged:
            count = "1 cassette was" if self.unchanged == 1 else f"{self.unchanged} cassettes were"
            lines.append(f"{count} recorded again with no change, so only recorded_at moved")
        if self.tapes:
            calls = "call" if self.replayed == 1 else "calls"
            live = f", {self.live} live" if self.live else ""
            lines.append(
                f"{self.replayed} {calls} replayed, {self.recorded} recorded{live}; "
                f"{self.tokens} tokens and {self.seconds:.1f} s saved"
            )
        return lines


def _first_changes(texts: list[str]) -> list[str]:
    more = ["..."] if len(texts) > _MOST_CHANGES else []
    return [f"  {text}" for text in [*texts[:_MOST_CHANGES], *more]]
