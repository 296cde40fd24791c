"""`use_script`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

from agenttape.adapter.session import Session
from agenttape.api.context import TapeContext
from agenttape.config.options import Arguments, checked
from agenttape.engine.fakes.script import Scripted, checked_replies
from agenttape.errors import UsageError


def use_script(
    replies: Any,
    tools: Mapping[str, Any] | None = None,
    *,
    repeat_last: bool = True,
    **arguments: Unpack[Arguments],
) -> TapeContext:
    """Drive an unchanged agent with scripted replies: no cassette, no key and no network.

    Args:
        replies: One for each model call: a str, a `ToolCall`, a list of them, a `Reply`, an exception, or a
            function of the request that returns one of these.
        tools: For each tool's name, a result, an exception, a function of its arguments, or a `MockTool`.
            Any other tool fails the run, unless `live` names it.
        repeat_last: If False, a call after the last reply fails the run.
        **arguments: Those of `use_cassette`, except `mode`.
    """
    script, given = checked_replies(replies), checked(arguments)
    if "mode" in given:
        raise UsageError("a script has no mode: it is neither recorded nor read from a file")
    if not isinstance(tools, Mapping | None):
        raise UsageError(f"tools must map each tool's name to its stand-in, not be {tools!r}")
    return TapeContext(
        lambda: Session(
            None, given, script=lambda options: Scripted(script, tools or {}, repeat_last, options)
        )
    )
