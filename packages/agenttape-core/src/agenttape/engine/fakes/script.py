"""A script as a source of answers."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from agenttape.cassette.event import Fields, Json, Turn
from agenttape.cassette.render import render
from agenttape.cassette.values import BadValue
from agenttape.config.faults import is_exception
from agenttape.config.options import Options
from agenttape.engine.answers import Answer, PendingCall, Source
from agenttape.engine.encoder import stored_response
from agenttape.engine.fakes.faults import raising
from agenttape.engine.fakes.mock_tool import MockTool
from agenttape.engine.fakes.replies import as_reply
from agenttape.errors import CassetteError, MismatchError, TapeError, TapeWarning, UnplayedError, UsageError
from agenttape.matching.wording import gist
from agenttape.runtime import hints
from agenttape.text import suggest

__tracebackhide__ = True

REPLY_MS = 1000
"""How long a scripted reply counts as having taken, which `latency` scales."""


def checked_replies(replies: Any) -> list[Any]:
    many = isinstance(replies, Iterable) and not isinstance(replies, str | Mapping)
    listed = list(replies) if many else [replies]
    if not listed:
        raise UsageError("the script is empty: give it at least one reply")
    return [reply if is_exception(reply) or callable(reply) else as_reply(reply) for reply in listed]


class Scripted(Source):
    """Answers model calls from a list of replies, and tool calls from stand-ins."""

    def __init__(
        self, replies: list[Any], tools: Mapping[str, Any], repeat_last: bool, options: Options
    ) -> None:
        self._replies, self._repeat_last, self._options = replies, repeat_last, options
        self._tools = tools
        self._used = 0
        self._sizes: dict[Turn | None, int] = {None: 0}

    def answer(self, pending: PendingCall, *, peek: bool = False) -> Answer | None:
        event = pending.event
        if self._options.live.picks(event.kind, event.name):
            return None
        if event.kind == "llm":
            return self._reply(pending, peek)
        if peek:
            return None
        if event.kind == "tool" and event.name in self._tools:
            return Answer(produce=lambda awaited: self._result(pending, awaited))
        if event.rerun:
            return None
        selector = f"tool:{event.name}" if event.kind == "tool" else event.kind
        fixes = self._options.fixes
        lines = [f"{gist(event)} did not run.", *hints.about(event, fixes)]
        if event.kind == "tool":
            known = f" ({suggest(event.name, self._tools)})" if self._tools else ""
            lines.append(f"To stand in for it: {fixes.stand_in(event.name)}{known}")
        raise _miss(pending, *lines, f"To run it for real: {fixes.live(selector)}")

    def _reply(self, pending: PendingCall, peek: bool) -> Answer:
        if self._used >= len(self._replies) and not self._repeat_last:
            raise _miss(
                pending,
                f"The script has run out after {len(self._replies)} replies: {gist(pending.event)}",
                f"Add a reply, or let the last one repeat with {self._options.fixes.repeat_last()}.",
            )
        reply = self._replies[min(self._used, len(self._replies) - 1)]
        number, size = self._used + 1, self._size(pending.event.turn)
        self._used += not peek

        def answer(given: Any) -> Answer:
            if is_exception(given):
                return raising(given)
            response = stored_response("llm", as_reply(given).stored(number, size))
            _check_choice(pending, response)
            return Answer(response, duration_ms=REPLY_MS)

        if is_exception(reply) or not callable(reply):
            return answer(reply)
        request = Fields(pending.event.request, model=pending.event.name)
        return Answer(duration_ms=REPLY_MS, produce=lambda _: _attempt(lambda: reply(request), answer))

    def _result(self, pending: PendingCall, awaited: bool) -> Any:
        stand_in, name = self._tools[pending.event.name], pending.event.name
        arguments = pending.call.request.get("arguments", {})

        def run() -> Any:
            if is_exception(stand_in):
                raise stand_in
            if isinstance(stand_in, MockTool):
                named = arguments if isinstance(arguments, Mapping) else {"input": arguments}
                return stand_in.acall(**named) if awaited else stand_in(**named)
            if not callable(stand_in):
                return stand_in
            args, kwargs = ((), arguments) if isinstance(arguments, Mapping) else ((arguments,), {})
            try:
                inspect.signature(stand_in).bind(*args, **kwargs)
            except TypeError as error:
                raise _miss(pending, f"{gist(pending.event)} does not fit its stand-in: {error}") from None
            except ValueError:
                pass  # A built-in with no signature.
            return stand_in(*args, **kwargs)

        def answer(result: Any) -> Answer:
            try:
                return Answer(stored_response("tool", {"result": result}))
            except BadValue as error:
                raise CassetteError(f"the scripted result of tool {name} cannot be served: {error}") from None

        return _attempt(run, answer)

    def _size(self, turn: Turn | None) -> int:
        """The characters of a conversation."""
        for each in Turn.unseen(turn, self._sizes):
            own = sum(len(render(each.message.get(key, ""))) for key in ("content", "tool_calls"))
            self._sizes[each] = self._sizes[each.before] + own
        return self._sizes[turn]

    def verdict(self) -> TapeError | None:
        left = len(self._replies) - self._used
        if left <= 0 or self._options.match.unplayed == "allow" or self._options.live.picks("llm", "*"):
            return None
        message = f"the run ended with {left} of the script's {len(self._replies)} replies unplayed"
        if self._options.own_match:
            return UnplayedError(message)
        if not self._options.faults:
            warnings.warn(message, TapeWarning, stacklevel=5)
        return None


def _attempt(run: Callable[[], Any], answer: Callable[[Any], Answer]) -> Any:
    """The answer for what the user's function returns or raises; an awaitable of it if the function is async."""

    async def later(outcome: Any) -> Answer:
        try:
            result = await outcome
        except Exception as error:
            return raising(error)
        return answer(result)

    try:
        outcome = run()
    except TapeError:
        raise
    except Exception as error:
        return raising(error)
    return later(outcome) if inspect.isawaitable(outcome) else answer(outcome)


def _check_choice(pending: PendingCall, response: Json) -> None:
    """A provider never answers against `tool_choice`, so a test must not pass on such an answer."""
    choice = (pending.event.head.get("params") or {}).get("tool_choice")
    if isinstance(choice, dict):
        choice = (choice.get("function") or choice).get("name") or choice.get("mode") or choice.get("type")
    called = [call["name"] for call in response.get("tool_calls", ())]
    offered = [tool.get("name") for tool in pending.event.head.get("tools") or ()]
    if choice in offered and choice not in called:
        wanted = f"forces the tool {choice}"
    elif (choice in ("required", "any") or choice is True) and not called:
        wanted = f"forces a call to one of {', '.join(map(str, offered))}"
    elif choice == "none" and called:
        wanted = "forbids tool calls"
    else:
        return
    raise _miss(
        pending,
        f"The request {wanted} (tool_choice), but the scripted reply calls {', '.join(called) or 'no tool'}.",
        "Script ToolCall(name, arguments) for a forced tool; structured output is often asked for that way.",
    )


def _miss(pending: PendingCall, *lines: str) -> MismatchError:
    return MismatchError(
        f"call {pending.number} is not in the script\n" + "".join(f"\n  {line}" for line in lines)
    )
