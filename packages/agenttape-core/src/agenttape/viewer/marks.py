"""What a reader must not overlook about a call. `agenttape show` and the page mark calls by this one rule."""

from __future__ import annotations

from agenttape.cassette.run import Cassette
from agenttape.drift.steps import Step

MEANINGS = {
    "failed": "It raised an error, or its answer says that it failed.",
    "cancelled": "It was cancelled while it ran.",
    "closed": "The program left its stream before the end.",
    "cut off": "The provider stopped the answer early, at a token limit or through a filter.",
    "incomplete": "The Recorder could not keep all of it.",
    "borrowed": "Its answer was recorded for another request.",
    "rerun": "Its body is part of the program, and runs again in replay.",
    "fork": "The fork begins here. The calls above were served from the earlier recording.",
}
"""Each mark, and what it tells the reader."""


def marks_of(step: Step, begins_fork: bool) -> list[str]:
    event = step.event
    finish = event.outcome.get("finish_reason")
    applies = {
        "failed": step.failure is not None,
        "cancelled": "cancelled" in (event.abandoned, finish) or event.schedule.get("cancelled") == "during",
        "closed": event.abandoned == "closed",
        "cut off": finish in ("length", "content_filter", "model_context_window_exceeded"),
        "incomplete": event.unkept is not None,
        "borrowed": event.borrowed,
        "rerun": event.rerun,
        "fork": begins_fork,
    }
    return [mark for mark in MEANINGS if applies[mark]]


def first_call_of_fork(cassette: Cassette) -> int | None:
    """Returns the `seq` of the first call that a forked run made after the calls that it was served."""
    outermost = (event.seq for event in cassette.events if event.parent is None)
    for seq in outermost:
        if seq == cassette.forked_after:
            return next(outermost, None)
    return None
