"""Memory and skill files on disk are a part of the prompt, and the agent may edit them too.

Replay never makes the agent's edits, so it serves what was read. But where a file differs in a way that the
recorded run does not explain, the program gets the file as it is, and the next prompt is a mismatch.
"""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import Any

from agenttape import Event, adapter

_READERS = ("read_file", "ls", "glob", "grep", "task", "write_todos", "download_files", "ls_info", "read")


def checked(name: str, recorded: Any, local: Any) -> Any:
    """What the read that is called `name` returns, given its recorded result and its result on this disk."""
    cassette = getattr(adapter.current_tape(), "recorded", None)
    events: list[Event] = cassette.events if cassette else []
    if name.endswith(".download_files"):
        pairs = zip(recorded, local, strict=True)
        return [then if _is_explained(then, now.content, events) else now for then, now in pairs]
    differing = _paths(recorded) ^ _paths(local)
    explained = all(any(_mentions(event, path) for event in events) for path in differing)
    return recorded if explained else local


def _paths(listing: Any) -> set[str]:
    return {entry["path"] for entry in getattr(listing, "entries", listing) or () if entry.get("is_dir")}


def _arguments(event: Event) -> dict[str, Any]:
    given = adapter.decode(event.head.get("params" if event.kind == "rpc" else "arguments"))
    return given if isinstance(given, dict) else {}


def _mentions(event: Event, path: str) -> bool:
    """Whether a call may have written to a path. A route or a shell may spell its folders differently."""
    if event.kind not in ("tool", "rpc") or event.name.rpartition(".")[2] in _READERS:
        return False
    parts = PurePosixPath(path).parts
    tail = "/".join(parts[-2:] if parts[-1:] == ("SKILL.md",) else parts[-1:]).lstrip("/")
    arguments = _arguments(event)
    return tail in str(arguments.get("file_path", arguments))


def _is_explained(recorded: Any, content: bytes | None, events: list[Event]) -> bool:
    """Whether the file held this content at some time in the recorded run, or may have."""
    if content == recorded.content:
        return True
    held: bytes | None = None
    is_known, is_written = True, False
    for event in events:
        if event.kind == "rpc" and event.name.endswith(".download_files") and event.succeeded:
            for file in event.result:
                if file.path == recorded.path:
                    held, is_known = file.content, True
                    if held == content:
                        return True
        elif _mentions(event, recorded.path):
            is_written = True
            arguments = _arguments(event)
            if isinstance(arguments.get("content"), str):
                held, is_known = arguments["content"].encode(), True
            elif held is not None and {"old_string", "new_string"} <= set(arguments):
                held = held.replace(arguments["old_string"].encode(), arguments["new_string"].encode())
            else:
                is_known = False
            if held == content:
                return True
    return is_written and (content is None or not is_known)
