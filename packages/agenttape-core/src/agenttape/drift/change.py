"""One difference, and its class."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Literal

from agenttape.cassette.event import Event, Json
from agenttape.cassette.render import untyped
from agenttape.cassette.text import brief
from agenttape.drift.words import LONG, Mark, marked, shortened
from agenttape.matching.differences import MISSING
from agenttape.matching.grouping import edit_key
from agenttape.matching.wording import called
from agenttape.text import printable

Severity = Literal["breaking", "compatible", "wording"]
SEVERITIES: tuple[Severity, ...] = ("breaking", "compatible", "wording")

_PROMPT = re.compile(r"system prompt|\w+ message")
_BRACKETS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


@dataclass(frozen=True, repr=False)
class Change:
    """One difference. `str()` gives it on one line."""

    severity: Severity
    kind: Literal["added", "removed", "changed", "retyped", "reordered", "failed", "recovered"]
    path: str
    """What changed, such as `result.total` or `system prompt`; empty for the call as a whole."""
    old: Any = MISSING
    new: Any = MISSING
    note: str = ""
    """What happened, where `kind` and the two values do not say it."""
    old_event: Event | None = None
    new_event: Event | None = None
    file: str | None = None
    """The cassette, in a comparison of folders."""

    @property
    def breaking(self) -> bool:
        return self.severity == "breaking"

    @property
    def call(self) -> str:
        """The call, such as `tool refund`."""
        event = self.new_event or self.old_event
        return called(event) if event else ""

    @property
    def where(self) -> str:
        """The call's `seq` in the two runs."""
        labels = dict.fromkeys(str(event.seq) for event in (self.old_event, self.new_event) if event)
        return f"event {' -> '.join(labels)}" if labels else ""

    @property
    def headline(self) -> str:
        note = self.note or ("" if self.kind == "changed" and self.path else self.kind)
        return printable(f"{self.path} {note}".strip())

    @property
    def by_words(self) -> bool:
        """Whether it is shown as one text with its changed words marked."""
        texts = isinstance(self.old, str) and isinstance(self.new, str)
        return texts and (self.severity == "wording" or min(len(self.old), len(self.new)) > LONG)

    @property
    def edit(self) -> str | None:
        """Equal for the changes that one edit makes in several cassettes. None if the change is in no call."""
        if not self.call:
            return None
        place = [self.severity, self.kind, self.call, self.path, self.note]
        return edit_key(place, self.old, self.new, in_prompt=bool(_PROMPT.match(self.path)))

    def detail(self) -> list[tuple[Mark, str]]:
        """The values in short, or a text's changed words."""
        old, new = self.old, self.new
        if self.by_words:
            return [(mark, printable(text)) for mark, text in shortened(marked(old, new))]
        sides: tuple[tuple[Mark, Any], ...] = (("removed", old), ("added", new))
        pieces = [(mark, brief(untyped(value))) for mark, value in sides if value is not MISSING]
        return [pieces[0], ("same", " -> "), pieces[1]] if len(pieces) == 2 else pieces

    def detail_pieces(self) -> list[tuple[Mark, str]]:
        """As `detail`, with changed words in brackets, so that it reads without colour."""
        return [
            (mark, _BRACKETS[mark].format(text) if self.by_words else text) for mark, text in self.detail()
        ]

    @property
    def description(self) -> str:
        detail = "".join(text for _, text in self.detail_pieces())
        return f"{self.headline}: {detail}" if detail else self.headline

    def to_dict(self) -> Json:
        event = self.new_event or self.old_event
        found: Json = {"severity": self.severity, "kind": self.kind, "path": self.path}
        found["description"] = self.description
        if self.file:
            found["file"] = self.file
        if event:
            found["call"] = {"kind": event.kind, "name": event.name}
            found["old_seq"] = self.old_event and self.old_event.seq
            found["new_seq"] = self.new_event and self.new_event.seq
        return found | {key: value for key in ("old", "new") if (value := getattr(self, key)) is not MISSING}

    def __str__(self) -> str:
        parts = (self.severity, printable(self.file or ""), self.call, self.description)
        return ": ".join(filter(None, parts))

    def __repr__(self) -> str:
        return f"<Change {self}>"


def plain_change(severity: Severity, path: str, old: Any, new: Any) -> Change:
    """A value that was added, removed or changed."""
    if old is MISSING or new is MISSING:
        return Change(severity, "added" if old is MISSING else "removed", path, old, new)
    return Change(severity, "changed", path, old, new)
