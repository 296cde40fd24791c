"""`use_cassette`."""

from __future__ import annotations

import os
from typing import Unpack

from agenttape._own_io import own_io
from agenttape.adapter.session import Session
from agenttape.api.context import TapeContext
from agenttape.config.options import Arguments, checked
from agenttape.storage.cassettes import cassette_path


def use_cassette(path: str | os.PathLike[str], **arguments: Unpack[Arguments]) -> TapeContext:
    """Record or replay the model and tool calls of a `with` block, an `async with` block or a function.

    Args:
        path: The cassette: `.yaml` (added if there is no ending), `.yml` or `.json`.
        mode: `replay` (default), `record`, `once`, `extend` or `passthrough`.
        match: A `Match`, for less than exact matching.
        live: Calls that run for real while the rest is served, such as `"llm"` or `"tool:search_*"`.
        fork: Serve the events up to this `seq`, and call the real model from there on.
        freeze: Whether drawn times, UUIDs and random numbers come back in replay, or which of them.
        redact: Further field names and compiled patterns to redact; `"!name"` exempts a field.
        faults: A list of `Fault` to inject.
        latency: 0 (default) replays at once; 1.0 waits as long as the recording did.
        limits: `Limits` on loops and on the number of calls.
        allow_hosts: Hosts, or `host:port`, that plain HTTP and sockets may reach, unrecorded.
        rerun: Tools and retrievers whose bodies run in replay, offline, such as `"tool:task"`.
        gaps: `warn` (default) logs what the tape cannot vouch for; `error` raises a `GapError`.
        allow_gaps: Gaps to accept: `"tool:NAME"`, `"retrieval:NAME"`, `"process:EXECUTABLE"`, or a kind.
    """
    with own_io():
        cassette_path(path)
    given = checked(arguments)
    return TapeContext(lambda: Session(path, given))
