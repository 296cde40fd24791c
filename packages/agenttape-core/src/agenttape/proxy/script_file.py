"""A script as a file, for programs that cannot call `use_script`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from agenttape.cassette import schema
from agenttape.cassette.validate import Invalid, check
from agenttape.config.options import Options
from agenttape.engine.answers import Source
from agenttape.engine.fakes.replies import Reply, ToolCall
from agenttape.engine.fakes.script import Scripted
from agenttape.errors import UsageError
from agenttape.storage.documents import Document


class _Reply(schema.Model):
    content: str = ""
    tool_calls: list[schema.ToolCall] = []  # noqa: RUF012
    finish_reason: str | None = None
    usage: schema.Usage | None = None
    chunks: list[Any] | None = None


class _Script(schema.Model):
    replies: list[Any] = []  # noqa: RUF012
    tools: dict[str, Any] = {}  # noqa: RUF012
    repeat_last: bool = True


def read_script(path: Path) -> Callable[[Options], Source]:
    document = Document(path)
    data = document.data
    try:
        if not isinstance(data, dict) or not (data.get("replies") or data.get("tools")):
            raise Invalid((), "a script is a mapping with `replies`, `tools` or both")
        check(_Script, data, ())
        replies = [_reply(each, ("replies", index)) for index, each in enumerate(data.get("replies", ()))]
    except Invalid as fault:
        raise document.error(fault) from None
    repeat_last = bool(replies) and data.get("repeat_last", True)
    return lambda options: Scripted(replies, data.get("tools", {}), repeat_last, options)


def _reply(given: Any, place: tuple[str, int]) -> Reply:
    if isinstance(given, str):
        return Reply(given)
    if not isinstance(given, dict):
        raise Invalid(place, "a reply is text, or a mapping with `content` or `tool_calls`")
    check(_Reply, given, place)
    try:
        calls = [
            ToolCall(c["name"], c.get("arguments", {}), c.get("id")) for c in given.get("tool_calls", ())
        ]
        return Reply(
            given.get("content", ""),
            calls,
            given.get("usage"),
            given.get("finish_reason"),
            given.get("chunks"),
        )
    except UsageError as error:
        raise Invalid(place, str(error)) from None
