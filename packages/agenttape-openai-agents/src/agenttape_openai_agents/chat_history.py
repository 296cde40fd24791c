"""In replay, spares the Chat Completions model from converting a run's earlier items again on every call.

The SDK's converter holds nothing back after a tool's result, so what follows one can be converted alone. Should
a release change that, the request would differ from its recording, and the run would fail.
"""

from __future__ import annotations

import marshal
from collections import deque
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from agents import OpenAIChatCompletionsModel, _debug
from agents.models import openai_chatcompletions
from agents.tracing.spans import NoOpSpan

from agenttape.adapter import Json, Patches
from agenttape_openai_agents.processor import active_tape

__tracebackhide__ = True

_POSITIONAL = 8  # The instructions, the items, four more, the span and the tracing setting.
_SELF_CONTAINED = (None, "message", "reasoning", "function_call", "function_call_output")


class _History(NamedTuple):
    settings: list[Any]
    items: list[Json]
    messages: list[Json]


@dataclass
class _Shortened:
    known: _History
    news: list[Json]
    lead: int
    """How many messages the model puts before those of the items."""
    traced: bool
    completed: bool = False


_recent: deque[_History] = deque(maxlen=16)
_current: ContextVar[_Shortened | None] = ContextVar("agenttape_chat_history", default=None)


def install(patches: Patches) -> None:
    patches.wrap(OpenAIChatCompletionsModel, "_fetch_response", _shortening)
    patches.on_undo(_recent.clear)


def _shortening(original: Any) -> Any:
    unpatched = _is_from("agents.", original)

    async def fetch(model: Any, *args: Any, **kwargs: Any) -> Any:
        tape = active_tape()
        if len(args) != _POSITIONAL or not (tape and tape.sealed and unpatched and _is_unobserved(model)):
            return await original(model, *args, **kwargs)
        instructions, items, *more, span, tracing = args
        settings = [model.model, model._client.base_url, model._strict_feature_validation]
        known = next(
            (each for each in tuple(_recent) if each.settings == settings and _extends(items, each.items)),
            _History(settings, [], []),
        )
        news = items[len(known.items) :]
        traced = tracing.include_data() and not isinstance(span, NoOpSpan)
        shortened = _Shortened(known, news, int(bool(instructions)), traced)
        token = _current.set(shortened)
        try:
            return await original(model, instructions, news, *more, span, tracing, **kwargs)
        finally:
            # The model may give up after it has filled in the span, such as over a tool that it cannot send.
            if traced and not shortened.completed and span.span_data.input:
                complete(span.span_data.input)
            _current.reset(token)

    return fetch


def complete(messages: list[Json]) -> None:
    """Put back the messages that the model was spared. In place, as the call's span holds the same list."""
    if (shortened := _current.get()) is None or shortened.completed:
        return
    shortened.completed = True
    known, news, lead = shortened.known, shortened.news, shortened.lead
    if _ends_cleanly(news):
        with suppress(ValueError):  # Not plain data.
            items, converted = _copy([news, messages[lead:]])
            _recent.appendleft(_History(known.settings, known.items + items, known.messages + converted))
    messages[lead:lead] = _copy(known.messages) if shortened.traced else known.messages


def _copy(value: Any) -> Any:
    return marshal.loads(marshal.dumps(value))


def _is_unobserved(model: Any) -> bool:
    """Whether the conversion runs none of the user's code, and logs nothing."""
    return (
        type(model) is OpenAIChatCompletionsModel
        and (_debug.DONT_LOG_MODEL_DATA or _debug.DONT_LOG_TOOL_DATA)
        and model.should_replay_reasoning_content is None
        and _is_from("agenttape_openai_agents.", model._get_client)
        and _is_from("agents.", vars(openai_chatcompletions)["Converter"].items_to_messages)
    )


def _is_from(package: str, method: Any) -> bool:
    """Whether it is that package's own code. A patch may take over a function's names, but not its globals."""
    function = method.__func__ if type(method) is MethodType else method
    return type(function) is FunctionType and function.__globals__.get("__name__", "").startswith(package)


def _extends(items: Any, earlier: list[Json]) -> bool:
    return len(earlier) < len(items) and bool(items[: len(earlier)] == earlier)


def _ends_cleanly(items: Any) -> bool:
    kinds = [item.get("type") if type(item) is dict else "unknown" for item in items]
    return (
        kinds[-1:] == ["function_call_output"]
        and all(kind in _SELF_CONTAINED for kind in kinds)
        and not any(map(_is_warned_of, items))
    )


def _is_warned_of(item: Json) -> bool:
    """The converter logs a warning on every call for a tool's result that has no text."""
    output = item.get("output", "")
    return not isinstance(output, str) and not (
        type(output) is list
        and any(type(part) is dict and part.get("type") == "input_text" for part in output)
    )
