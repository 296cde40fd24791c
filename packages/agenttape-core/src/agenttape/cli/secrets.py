"""A typed or edited cassette may hold a secret. This keeps it out of what the commands print."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Iterable
from typing import Any

from agenttape.cassette.resolve import resolve
from agenttape.cassette.run import Cassette
from agenttape.cli.terminal import file_settings
from agenttape.config.settings import redactor_under
from agenttape.drift import Change, Diff
from agenttape.matching.differences import MISSING
from agenttape.redaction import Redactor


def project_redactor(path: str | os.PathLike[str], extra: Iterable[str] = ()) -> Redactor:
    return redactor_under(file_settings(path), extra)


def redacted_run(run: Cassette) -> Cassette:
    redactor = project_redactor(run.path or ".")
    stored, note, start = redactor.value([run.stored, run.note, run.start])
    events = run.events if stored == run.stored else resolve(stored, run.format)
    return dataclasses.replace(run, _events=events, stored=stored, note=note, start=start)


def redacted_diff(diff: Diff, path: str) -> Diff:
    """The runs are compared as they are, so a changed secret is still a change."""
    redactor = project_redactor(path)
    for event in {event for change in diff for event in (change.old_event, change.new_event) if event}:
        redactor.value([event.head, event.outcome])  # A field here may give away a secret in a text.
    return dataclasses.replace(diff, changes=[_redacted(change, redactor) for change in diff])


def _redacted(change: Change, redactor: Redactor) -> Change:
    field = (re.findall(r"[^\W\d][\w-]*", change.path) or [""])[-1]

    def clean(value: Any) -> Any:
        return value if value is MISSING else redactor.named(field, value)

    return dataclasses.replace(
        change, path=redactor.text(change.path), old=clean(change.old), new=clean(change.new)
    )
