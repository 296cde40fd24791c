"""Any other `Model`: its `get_response` and `stream_response` are the call, and do not run in replay."""

from __future__ import annotations

import functools
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from agents import Model, OpenAIChatCompletionsModel, OpenAIResponsesModel
from agents.models.openai_responses import OpenAIResponsesWSModel

from agenttape import wire
from agenttape.adapter import Patches, acall, aiterate
from agenttape_openai_agents import model_spans
from agenttape_openai_agents.attributes import intercept, overrides
from agenttape_openai_agents.llm_call import Conversations
from agenttape_openai_agents.model_call import ModelCall
from agenttape_openai_agents.openai_models import refuse_conversation
from agenttape_openai_agents.processor import active_tape, bound

__tracebackhide__ = True

_METHODS = ("get_response", "stream_response")


def install(patches: Patches) -> None:
    conversations = Conversations(wire.RESPONSES)
    # Decided once: a model that makes another on first use does not make it in replay.
    beneath: dict[int, tuple[Model, bool]] = {}

    def substitute(model: Model, name: str, method: Any) -> Any:
        if active_tape() is None:
            return method
        if id(model) not in beneath:
            beneath[id(model)] = (model, _is_taped_beneath(model))
        if beneath[id(model)][1]:
            return method
        taped = _get_response if name == "get_response" else _stream_response
        return functools.wraps(method)(taped(method, functools.partial(ModelCall, conversations, model)))

    intercept(patches, Model, _METHODS, substitute)
    model_spans.install(patches)


def _is_taped_beneath(model: Model) -> bool:
    """The SDK's own models are taped at their client, and one that only routes to others at those."""
    for base in (OpenAIResponsesWSModel, OpenAIResponsesModel, OpenAIChatCompletionsModel):
        if isinstance(model, base):
            return not any(
                overrides(model, base, name) for name in (*_METHODS, "_fetch_response", "_get_client")
            )
    for value in getattr(model, "__dict__", {}).values():
        held = (
            value.values()
            if isinstance(value, dict)
            else value
            if isinstance(value, list | tuple)
            else [value]
        )
        if isinstance(next(iter(held), None), Model):
            return True
    return False


def _get_response(method: Any, describe: Any) -> Any:
    async def get_response(*args: Any, **kwargs: Any) -> Any:
        call = describe(args, kwargs)

        async def real() -> Any:
            with call.span.watching():
                return await method(*args, **kwargs)

        with bound(), call.span:
            refuse_conversation(call.asked.get("conversation"))
            return await acall(lambda: call, real)

    return get_response


def _stream_response(method: Any, describe: Any) -> Any:
    async def stream_response(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        call = describe(args, kwargs)
        with bound():
            refuse_conversation(call.asked.get("conversation"))
            events = aiterate(lambda: call, lambda: method(*args, **kwargs))
        with call.span:
            async with aclosing(events):
                with call.span.watching():  # A model opens its span before its first event.
                    event = await anext(events, None)
                while event is not None:
                    yield event
                    event = await anext(events, None)

    return stream_response
