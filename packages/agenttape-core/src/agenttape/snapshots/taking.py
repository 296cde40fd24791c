"""Taking a snapshot from an agent, a recording, or the user's own settings."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.run import Run
from agenttape.cassette.values import BadValue, decode
from agenttape.errors import TapeWarning, UsageError, file_error, shown
from agenttape.snapshots import aliases, frameworks
from agenttape.snapshots.parts import COMMON_PARAMS, PARTS
from agenttape.snapshots.snapshot import MARK, Snapshot
from agenttape.storage import cassettes
from agenttape.storage.documents import Document
from agenttape.wire import neutral_content


def take(
    source: Any = None, name: str | None = None, *, event: int | None = None, **arguments: Any
) -> Snapshot:
    """A snapshot of an agent, a cassette or tape, another snapshot, a file or mapping of values, or a runtime.

    `arguments` are those of `Snapshot`, and common parameters such as `temperature`. A part given there
    replaces the source's, except that `params` and `config` are added to it. A recording gives its first
    model call, or the one whose `seq` is `event`.
    """
    snapshot = taken(source, name, event, arguments)
    if text := aliases.warning(snapshot.model, snapshot.answered_by):
        warnings.warn(text, TapeWarning, stacklevel=2)
    return snapshot


def taken(source: Any, name: str | None, event: int | None, arguments: Json) -> Snapshot:
    if isinstance(source, str | os.PathLike):
        source = Document(cassettes.path_to_read(source))
    if isinstance(source, Document):
        source = _content_of(source)
    answered = None
    if isinstance(source, Run):
        found = _recorded(source, event)
        answered = aliases.answered_by(found["model"], source.events)
    elif event is not None:
        raise UsageError("event chooses a model call of a cassette, and the source is not one")
    elif isinstance(source, Snapshot):
        found = {part: getattr(source, part) for part in PARTS} | {"parent": source}
        name, answered = name or source.name, source.answered_by
    elif source is None:
        found = {}
    else:
        found = agent[1] if (agent := frameworks.find(source)) else _runtime(source)
    given = {key: value for key, value in arguments.items() if value is not None}
    if common := {key: given.pop(key) for key in COMMON_PARAMS if key in given}:
        given["params"] = {**given.get("params", {}), **common}
    for part in ("params", "config"):
        if isinstance(given.get(part), Mapping) and isinstance(found.get(part), Mapping):
            given[part] = {**found[part], **given[part]}
    snapshot = Snapshot(name, **(found | given))
    if not snapshot._content:
        raise UsageError(f"the snapshot would be empty: give a source, or some of {', '.join(PARTS)}")
    snapshot.answered_by = answered if snapshot.model == found.get("model") else None
    return snapshot


def _content_of(document: Document) -> Any:
    """Returns the cassette or the mapping of values that a file holds."""
    path, data = document.path, document.data
    if not isinstance(data, dict):
        raise file_error(path, None, f"it must be a cassette, or a mapping with some of {', '.join(PARTS)}")
    if "agenttape" in data or "events" in data:
        return cassettes.from_document(document)
    try:
        # A snapshot's file is read for its values alone, so that an edited copy can become the next version.
        return decode({part: data.get(part) for part in PARTS} if MARK in data else data)
    except BadValue as error:
        raise file_error(path, None, str(error)) from None


def _recorded(run: Run, seq: int | None) -> Json:
    calls = run.llm_calls
    call = next((each for each in calls if each.seq == seq or (seq is None and each.parent is None)), None)
    if call is None:
        where = shown(path) if (path := getattr(run, "path", None)) else "the run"
        if not calls:
            raise UsageError(f"{where} has no model call to take a snapshot from")
        raise UsageError(
            f"{where}: choose one of its model calls, events {', '.join(str(c.seq) for c in calls[:20])}"
        )
    request = call.request
    system = (each for each in request.messages if each.get("role") in ("system", "developer"))
    texts = [neutral_content(decode(each.get("content"))) for each in system]
    return {
        "model": call.name,
        "params": decode(request.params),
        "system_prompt": "\n".join(text for text in texts if isinstance(text, str)),
        "tools": decode(request.get("tools") or []),
    }


def _runtime(source: Any) -> Json:
    """Common parameters may stand beside the parts. A mapping's other entries are the user's config."""
    if isinstance(source, Mapping):
        values = dict(source)
    else:
        values = {key: getattr(source, key) for key in (*PARTS, *COMMON_PARAMS) if hasattr(source, key)}
        if not values.keys() & PARTS or not isinstance(values.get("model") or "", str):
            raise UsageError(
                f"a {type(source).__name__} is no agent that an installed adapter knows, and no runtime with "
                f"plain values for some of {', '.join(PARTS)}"
            )
    found = {part: values.pop(part) for part in PARTS if part in values}
    for key, value in values.items():
        part = "params" if key in COMMON_PARAMS else "config"
        if not isinstance(found.get(part) or {}, Mapping):
            raise UsageError(f"{part} must map names to values, to have {key!r} added to it")
        found[part] = {**(found.get(part) or {}), key: value}
    return found
