"""Gaps, the things that a tape cannot vouch for, and `allow_gaps`, which accepts some of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from agenttape.errors import UsageError
from agenttape.text import suggest

KINDS = ("untaped_tool", "unchecked_calls", "unrecorded_connection", "process", "stray_call")
POLICIES = ("warn", "error")
_SUBJECTS = ("tool", "retrieval", "process")


@dataclass(frozen=True)
class Gap:
    """Something that a tape cannot vouch for. Its `str()` says what happened, where, and how to close it."""

    kind: str
    subject: str
    """What caused it, such as `tool:send_mail` or `process:git`."""
    message: str

    def __str__(self) -> str:
        return self.message


class AllowedGaps:
    """The entries of `allow_gaps`: whole kinds, or subjects such as `tool:search_*`."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self.entries = list(entries)
        for entry in self.entries:
            kind, colon, name = str(entry).partition(":")
            if not (isinstance(entry, str) and (kind in _SUBJECTS and name if colon else kind in KINDS)):
                known = (*KINDS, "tool:NAME", "retrieval:NAME", "process:EXECUTABLE")
                raise UsageError(f"allow_gaps cannot take {entry!r}: {suggest(str(entry), known)}")

    def allow(self, kind: str, subject: str) -> bool:
        return any(
            entry in (kind, subject) or (":" in entry and fnmatchcase(subject, entry))
            for entry in self.entries
        )


def entry_for(kind: str, subject: str) -> str:
    """The narrowest entry of `allow_gaps` that accepts a gap."""
    return subject if subject.partition(":")[0] in _SUBJECTS else kind


def policy_named(policy: object) -> str:
    if policy not in POLICIES:
        raise UsageError(f'gaps must be "warn" or "error", not {policy!r}')
    return str(policy)
