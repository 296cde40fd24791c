"""The tools that the OpenAI SDK's runners call: functions, the computer, the browser, and a session's handlers."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

from agenttape.adapter import Attribute, Call, Hook, Json, Needs, Seams, is_taping, plumbing
from agenttape.adapter.callbacks import report_callback
from agenttape.clients import sdk_tools
from agenttape.clients.versions import since
from agenttape.wire import parse_arguments

__tracebackhide__ = True

_RESPONSES = "openai.lib.responses_tool_runner"
_DECISIONS = "openai.lib.decisions_tool_runner"
_SESSIONS = "openai.lib.streaming.agents"


def _taped(name: str, function: Any, reader: FrameType) -> Any:
    """The function as a tool, for the SDK's own code."""
    by_the_sdk = reader.f_globals.get("__name__", "").startswith("openai.")
    awaited = bool(reader.f_code.co_flags & inspect.CO_COROUTINE)
    return _as_tool(name, function, awaited) if by_the_sdk else function


def _as_tool(name: str, function: Any, awaited: bool) -> Any:
    """The function takes at most its arguments and a `cancelled` check."""
    if not (callable(function) and is_taping()):
        return function

    @functools.wraps(function)
    def tool(*args: Any, **kwargs: Any) -> Any:
        def describe() -> Call | None:
            return sdk_tools.describe(name, _as_arguments(args[0]) if args else {}, function)

        return sdk_tools.run(describe, lambda: function(*args, **kwargs), awaited=awaited)

    return tool


def _as_arguments(given: Any) -> Any:
    """A tool that was made from a Pydantic model gets an instance of it."""
    return given.model_dump() if hasattr(given, "model_dump") else given


def _function(registered: Any, execute: Any, reader: FrameType) -> Any:
    return _taped(registered.tool["name"], execute, reader)


def _ledger(ledger: Any, save: Any, reader: FrameType) -> Any:
    if reader.f_globals.get("__name__") == _RESPONSES:
        report_callback("ledger.save", save)
    return save


def _computer(toolset: Any, handlers: Json, reader: FrameType) -> Json:
    return {action: _taped(f"computer.{action}", handler, reader) for action, handler in handlers.items()}


def _decided(candidate: Any, execute: Any, reader: FrameType) -> Any:
    return _taped(candidate.id, execute, reader)


def _observer(runner: Any, observe: Any, reader: FrameType) -> Any:
    return _taped("observe", observe, reader)


def _browser(toolset: Any, handlers: Json, reader: FrameType) -> Json:
    if reader.f_code.co_name == "__init__":  # It fills the table.
        return handlers
    return {name: _taped(name, handler, reader) for name, handler in handlers.items()}


def _browser_state(original: Any) -> Any:
    """The toolset reads the driver's state before and after each action, and its policies judge by that."""
    awaited = inspect.iscoroutinefunction(original)

    def current_state(toolset: Any, read_state: Any, *args: Any, **kwargs: Any) -> Any:
        return original(toolset, _as_tool("browser_state", read_state, awaited), *args, **kwargs)

    return current_state


def _browser_call(original: Any) -> Any:
    """The toolset answers some calls without its driver, such as one that a policy refuses. That is no gap."""

    def execute(toolset: Any, call: Any, **how: Any) -> Any:
        plumbing(call.call_id)
        return original(toolset, call, **how)

    return execute


class _Awaited(NamedTuple):
    """Marks a handler that an async session calls. One method invokes the handlers of both kinds of session."""

    handler: Any


def _dispatch_async(original: Any) -> Any:
    async def dispatch(dispatcher: Any, pending: tuple[Any, Any, Any]) -> None:
        session_id, call, handler = pending
        await original(dispatcher, (session_id, call, _Awaited(handler)))

    return dispatch


def _invoke(original: Any) -> Any:
    def invoke(invocation: Any, handler: Any) -> Any:
        awaited = isinstance(handler, _Awaited)
        handler = handler.handler if awaited else handler

        def describe() -> Call | None:
            return sdk_tools.describe(
                invocation.call.name, parse_arguments(invocation.call.arguments), handler
            )

        def real() -> Any:
            invocation.set_stage("arguments")
            return original(invocation, handler)

        invocation.set_stage("execution")  # The stage of a served error.
        return sdk_tools.run(describe, real, awaited=awaited)

    return invoke


def seams(newer: tuple[int, ...]) -> Seams:
    """`newer` is the release from which on every one of these names is required."""

    def declare(kind: Callable[..., Needs], target: str, function: Any) -> Needs:
        return kind(target, function, lazy=True, when=since(newer, target))

    found = [
        declare(Attribute, f"{_DECISIONS}:_Candidate.execute", _decided),
        declare(Hook, f"{_SESSIONS}._dispatch:AsyncToolDispatcher.dispatch", _dispatch_async),
        # Installed with the hook above, whose mark it takes off.
        declare(Hook, f"{_SESSIONS}._dispatch:ToolInvocation.invoke", _invoke),
    ]
    for prefix in ("", "Async"):
        found += [
            declare(Attribute, f"{_RESPONSES}:{prefix}RegisteredFunction.execute", _function),
            declare(Attribute, f"{_RESPONSES}:{prefix}ResponsesToolLedger.save", _ledger),
            declare(Attribute, f"{_DECISIONS}:{prefix}DecisionsToolRunner.observe", _observer),
            declare(Attribute, f"openai.lib.computer:{prefix}ComputerToolset._handlers", _computer),
            declare(Hook, f"openai.lib.browser:{prefix}BrowserToolset._execute", _browser_call),
            declare(Hook, f"openai.lib.browser:{prefix}BrowserToolset._current_state", _browser_state),
            declare(Attribute, f"openai.lib.browser:{prefix}BrowserToolset._handlers", _browser),
        ]
    return Seams(found)
