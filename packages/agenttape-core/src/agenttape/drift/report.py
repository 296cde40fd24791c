"""The result of a comparison, as text, Markdown and JSON."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from agenttape.cassette.event import Event, Json
from agenttape.cassette.usage import Usage
from agenttape.drift.change import SEVERITIES, Change
from agenttape.errors import shown
from agenttape.matching.grouping import Shared, first_names, grouped
from agenttape.text import counted, duration, printable

_FIGURES = (
    "calls",
    "input_tokens",
    "output_tokens",
    "duration_ms",
    "cached_input_tokens",
    "total_input_tokens",
)

_ROWS = {
    "calls": "calls",
    "total_input_tokens": "input tokens",
    "cached_input_tokens": "of which cached",
    "output_tokens": "output tokens",
}


@dataclass(frozen=True)
class Totals(Usage):
    """What one side of a comparison cost."""

    calls: int = 0
    duration_ms: float = 0
    """The sum over the outermost calls, so calls that overlapped each count in full."""
    path: Path | None = None

    @classmethod
    def of_run(cls, events: list[Event], path: Path | None = None) -> Totals:
        time = sum(event.duration_ms or 0 for event in events if event.parent is None)
        return cls(**asdict(Usage.of(events)), calls=len(events), duration_ms=time, path=path)

    def __add__(self, other: Totals) -> Totals:
        return Totals(**{name: getattr(self, name) + getattr(other, name) for name in _FIGURES})

    def to_dict(self) -> Json:
        figures = {name: getattr(self, name) for name in (*_FIGURES, "total_tokens")}
        return {"path": shown(self.path), **figures} if self.path else figures


@dataclass(eq=False, repr=False)
class Diff:
    """The changes from one run to another: false if there are none, and iterable."""

    changes: list[Change]
    old: Totals
    new: Totals
    steps: list[tuple[Event | None, Event | None]]
    """The calls of both runs side by side, with None where a run has no such call. Empty for folders."""
    files: list[str] | None = None
    """The cassettes that were compared, if the two sides are folders."""

    def __iter__(self) -> Iterator[Change]:
        return iter(self.changes)

    def __len__(self) -> int:
        return len(self.changes)

    def __getitem__(self, index: int) -> Change:
        return self.changes[index]

    @property
    def breaking(self) -> list[Change]:
        return [change for change in self.changes if change.breaking]

    @property
    def summary(self) -> str:
        """One line, such as `2 changes (1 breaking, 1 wording); tokens 140 -> 152; time 1.2 s -> 1.4 s`."""
        counts = ", ".join(f"{count:,} {name}" for name, count in self._counts().items() if count)
        line = f"{counted(len(self), 'change')} ({counts})" if self else "no changes"
        if self.files is not None:
            changed = f"{len({change.file for change in self})} of " if self else ""
            line += f" in {changed}{counted(len(self.files), 'cassette')}"
        old, new = self.old, self.new
        if old.tokens_with_cache or new.tokens_with_cache:
            line += f"; tokens {old.tokens_with_cache:,} -> {new.tokens_with_cache:,}"
        if old.duration_ms or new.duration_ms:
            line += f"; time {duration(old.duration_ms)} -> {duration(new.duration_ms)}"
        return line

    def _counts(self) -> dict[str, int]:
        counts = Counter(change.severity for change in self)
        return {severity: counts[severity] for severity in SEVERITIES}

    def _grouped(self) -> tuple[list[Shared[Change]], list[Change]]:
        """The edits that several cassettes share, and the other changes."""
        return grouped(
            self, key=lambda change: change.file and change.edit, name=lambda change: change.file or ""
        )

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<Diff: {self.summary}>"

    def to_text(self, style: Callable[[str, str], str] = lambda role, text: text) -> str:
        """`style` may colour each part by its role: a severity, `heading`, `removed` or `added`."""
        shared, rest = self._grouped()
        lines = []
        for group in shared:
            lines.append(style("heading", f"in {len(group.names):,} cassettes"))
            lines += [f"  {name}" for name in first_names(group.names, printable)]
            for call, edits in itertools.groupby(group.edits, lambda alike: alike[0].call):
                lines.append(f"  {style('heading', call)}")
                lines += [f"    {_line(alike[0], style)}{_times(alike, group)}" for alike in edits]
        for file, in_file in itertools.groupby(rest, lambda change: change.file):
            indent = "  " if file else ""
            lines += [style("heading", printable(file))] if file else []
            for (call, where), changes in itertools.groupby(in_file, lambda c: (c.call, c.where)):
                lines += [f"{indent}{style('heading', call)} ({where})"] if call else []
                lines += [f"{indent}  {_line(change, style)}" for change in changes]
        return "\n".join([*lines, "", self.summary] if lines else [self.summary])

    def to_markdown(self) -> str:
        """For a pull request. Recorded text stands only in code spans, where nothing is markup."""
        lines = [f"**AgentTape: {self.summary}**".replace("->", "\N{RIGHTWARDS ARROW}")]
        shared, rest = self._grouped()
        for group in shared:
            lines += ["", f"### In {len(group.names):,} cassettes", ""]
            lines += [", ".join(first_names(group.names, _code)), ""]
            lines += [_list_item(alike[0], "") + _times(alike, group) for alike in group.edits]
        for file, changes in itertools.groupby(rest, lambda change: change.file):
            lines += ["", f"### {_code(file)}", ""] if file else [""]
            lines += [_list_item(change, f" ({change.where})") for change in changes]
        if not (self.old.calls or self.new.calls):
            return "\n".join(lines)
        lines += ["", "| | old | new |", "| --- | ---: | ---: |"]
        for name, label in _ROWS.items():
            old, new = getattr(self.old, name), getattr(self.new, name)
            if old or new or name != "cached_input_tokens":
                lines.append(f"| {label} | {old:,} | {new:,} |")
        lines.append(f"| time | {duration(self.old.duration_ms)} | {duration(self.new.duration_ms)} |")
        return "\n".join(lines)

    def to_dict(self) -> Json:
        """Plain values, as `agenttape diff --json` prints them."""
        found: Json = {"summary": self.summary, "counts": self._counts()}
        found |= {"old": self.old.to_dict(), "new": self.new.to_dict()}
        if self.files is not None:
            found["files"] = self.files
            index = {id(change): number for number, change in enumerate(self)}
            found["groups"] = [
                {
                    "description": alike[0].description,
                    "files": group.names,
                    "changes": [index[id(change)] for change in alike],
                }
                for group in self._grouped()[0]
                for alike in group.edits
            ]
        return found | {"changes": [change.to_dict() for change in self]}


def _line(change: Change, style: Callable[[str, str], str]) -> str:
    detail = "".join(style(mark, text) for mark, text in change.detail_pieces())
    text = f"{change.headline}: {detail}" if detail else change.headline
    return f"{style(change.severity, change.severity.ljust(10))}  {text}"


def _list_item(change: Change, where: str) -> str:
    severity = "**breaking**" if change.breaking else change.severity
    call = f" in {_code(change.call)}{where}" if change.call else ""
    return f"- {severity}{call}: {_code(change.description)}"


def _times(alike: list[Change], group: Shared[Change]) -> str:
    """How often an edit stands, if a cassette has it more than once."""
    return f" ({len(alike):,} times)" if len(alike) > len(group.names) else ""


def _code(text: str) -> str:
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
