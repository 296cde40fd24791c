"""Keeping a cassette whose new recording says nothing new, so that only its date moves."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

from agenttape.cassette.event import FORMAT
from agenttape.cassette.run import Cassette
from agenttape.drift.same_draws import Ranges
from agenttape.drift.same_run import is_same_run
from agenttape.engine.findings import findings_in
from agenttape.errors import CassetteError
from agenttape.redaction import Redactor
from agenttape.storage import cassettes

_DATE = re.compile(rb"""(?m)^((?:[ \t]{0,4}"recorded_at"|recorded_at): +["']?)[\d:T+.Z-]+""")


def redated(
    path: Path, content: bytes, new: Cassette, redactor: Redactor, ranges: Ranges | None = None
) -> bytes | None:
    """A cassette's `content` with the date of a new recording; or None, if it cannot stand in for that."""
    with contextlib.suppress(CassetteError):
        dated = _DATE.sub(lambda found: found[1] + str(new.recorded_at).encode(), content, count=1)
        old = cassettes.parse(path, dated)
        is_plain_recording = old.format == FORMAT and old.replaces is None and old.forked_after is None
        if (
            is_plain_recording
            and new.recorded_at
            and (old.recorded_at, old.note) == (new.recorded_at, new.note)
            and all(event.hash for event in old.events)
            and is_same_run(old, new, ranges)
            and not findings_in(old, dated, redactor)
        ):
            return dated
    return None
