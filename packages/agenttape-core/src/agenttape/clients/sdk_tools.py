"""A call of a tool that the OpenAI or the Anthropic SDK runs by itself."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from agenttape.adapter import Call, acall, asks_rerun, call
from agenttape.adapter.kinds import RERUN
from agenttape.clients.sdk_base import replays_format_1

__tracebackhide__ = True


class SdkToolCall(Call):
    """`function` is the user's own, where the tool has one."""

    def __init__(self, name: str, arguments: Any, function: object = None) -> None:
        super().__init__("tool", name, {"arguments": arguments})
        self.rerun = asks_rerun(function)

    def as_format_1(self) -> Call | None:
        return None


def describe(name: str, arguments: Any, function: object = None) -> Call | None:
    """The call; or None where a format 1 cassette holds it as the function's own `@agenttape.tool` saw it."""
    if hasattr(function, RERUN) and replays_format_1():
        return None
    return SdkToolCall(name, arguments, function)


def run(describe: Callable[[], Call | None], real: Callable[[], Any], *, awaited: bool) -> Any:
    """Serves or records one call. If `awaited`, the result is awaitable, whether or not that of `real` is."""

    async def real_awaited() -> Any:
        result = real()
        return await result if inspect.isawaitable(result) else result

    return acall(describe, real_awaited) if awaited else call(describe, real)
