"""Putting a run's events together with those that its cassette already held."""

from __future__ import annotations

import dataclasses

from agenttape.cassette.event import Event


def joined(old: list[Event], run: list[Event], optional: bool) -> list[Event]:
    """Older events, then a run's. Their numbers are moved apart; saving numbers them all again."""
    shift = max((event.seq for event in run), default=0) + 1 - min((event.seq for event in old), default=0)
    kept = {event.seq for event in old}
    moved = [
        dataclasses.replace(
            event,
            seq=event.seq + shift,
            parent=None if event.parent is None else event.parent + shift,
            after=tuple(seq + shift for seq in event.after),
            optional=event.optional or (optional and event.parent not in kept),
            started_ms=None,
            schedule={key: item for key, item in event.schedule.items() if key != "order"},
        )
        for event in old
    ]
    return [*run, *moved] if optional else [*moved, *run]
