"""What a tool's body does to its run through its `RunContext`. It is done again when the tool is served."""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from typing import Any

from pydantic_ai import RunContext, RunUsage

from agenttape.adapter import BadValue, Call, Effect, Hook, Json, Patches

__tracebackhide__ = True

_METHODS = ("emit", "enqueue", "load_capability", "request_compaction", "submit_output", "cancel")

_counts: ContextVar[tuple[tuple[RunUsage, Json], ...]] = ContextVar("agenttape_usage_counts", default=())
"""For each running body, innermost first: its run's usage, and what the body has added to it."""
_running: dict[int, tuple[RunContext[Any], Json]] = {}
"""The same for all bodies in the process, with their contexts. Work for a body may be done outside its task."""
_outputs: ContextVar[list[Any] | None] = ContextVar("agenttape_submitted_outputs", default=None)
"""Set while one of those methods is being recorded: what the output functions beneath it have returned."""
_served_outputs: ContextVar[list[Any] | None] = ContextVar("agenttape_served_outputs", default=None)


def counting(ctx: RunContext[Any], body: Any, *args: Any) -> Callable[[], Awaitable[Any]]:
    """Wraps a body, to record the usage that it adds. Tools run side by side, so a difference would not tell."""

    async def real() -> Any:
        added: Json = {}
        token = _counts.set(((ctx.usage, added), *_counts.get()))
        _running[id(added)] = (ctx, added)
        try:
            return await body(*args)
        finally:
            del _running[id(added)]
            _counts.reset(token)
            if added:
                _USAGE.record(added, to=lambda call: getattr(_context(call), "usage", None) is ctx.usage)

    return real


def counting_sampling(original: Any) -> Any:
    """An MCP server's sampling is counted in the connection's own task, but belongs to the call that waits for it."""

    def count(ctx: RunContext[Any], /, *args: Any, **kwargs: Any) -> Any:
        bodies = [each for each in list(_running.values()) if each[0].usage is ctx.usage]
        own = [each for each in bodies if each[0].tool_call_id == ctx.tool_call_id] or bodies
        token = _counts.set(_counts.get() or tuple((ctx.usage, added) for _, added in own[-1:]))
        try:
            return original(ctx, *args, **kwargs)
        finally:
            _counts.reset(token)

    return count


def _context(call: Call) -> Any:
    return getattr(call, "ctx", None)


def _watch_usage(patches: Patches) -> None:
    original = RunUsage.__setattr__

    def set_attribute(usage: RunUsage, name: str, value: Any) -> None:
        added = next((added for shared, added in _counts.get() if shared is usage), None)
        if added is not None and type(value) in (int, float, Decimal):
            before = getattr(usage, name, None)
            if value != before:
                added[name] = added.get(name, 0) + value - (before or 0)
        original(usage, name, value)

    patches.set(RunUsage, "__setattr__", set_attribute)


def _add_again(call: Call, added: Json) -> None:
    if ctx := _context(call):
        for name, more in added.items():
            if name.startswith("_") or type(more) not in (int, float, Decimal):
                raise BadValue(f"usage cannot count {more!r} for {name!r}")
            setattr(ctx.usage, name, (getattr(ctx.usage, name, None) or 0) + more)


_USAGE = Effect("pydantic_ai.usage", _add_again)


def _call_again(method: str, call: Call, stored: Json) -> Any:
    if ctx := _context(call):
        return getattr(ctx, method)(*stored.get("args", ()), **stored.get("kwargs", {}))
    return None


async def _await_again(method: str, call: Call, stored: Json) -> None:
    token = _served_outputs.set([*stored.get("outputs", ())])
    try:
        if inspect.isawaitable(result := _call_again(method, call, stored)):
            await result
    finally:
        _served_outputs.reset(token)


async def output_of(run: Callable[[], Awaitable[Any]]) -> Any:
    """An output function beneath `submit_output` is a part of the tool's body, so the effect holds its result."""
    if served := _served_outputs.get():
        return served.pop(0)
    output = await run()
    if (outputs := _outputs.get()) is not None:
        outputs.append(output)
    return output


_EFFECTS = {
    method: Effect(
        f"pydantic_ai.{method}",
        functools.partial(_call_again, method),
        functools.partial(_await_again, method),
    )
    for method in _METHODS
}


@contextmanager
def _recording(method: str, ctx: RunContext[Any], args: Any, kwargs: Json) -> Iterator[None]:
    """Records a call that succeeds. The calls that it leads to will follow from it in replay too."""
    if _outputs.get() is not None or not Effect.in_body():
        yield
        return
    outputs: list[Any] = []
    # The arguments are copied, because `emit` writes to its event.
    given = {"args": [copy.copy(each) for each in args], "kwargs": kwargs, "outputs": outputs}
    token = _outputs.set(outputs)
    try:
        yield
    finally:
        _outputs.reset(token)
    stored = {name: value for name, value in given.items() if value}
    _EFFECTS[method].record(stored, to=lambda call: getattr(_context(call), "run_id", None) == ctx.run_id)


def _recorded(method: str, original: Any) -> Any:
    def plain(ctx: RunContext[Any], /, *args: Any, **kwargs: Any) -> Any:
        with _recording(method, ctx, args, kwargs):
            return original(ctx, *args, **kwargs)

    async def awaited(ctx: RunContext[Any], /, *args: Any, **kwargs: Any) -> Any:
        with _recording(method, ctx, args, kwargs):
            return await original(ctx, *args, **kwargs)

    return awaited if inspect.iscoroutinefunction(original) else plain


SEAMS = [
    *(Hook(f"pydantic_ai:RunContext.{method}", functools.partial(_recorded, method)) for method in _METHODS),
    _watch_usage,
]
