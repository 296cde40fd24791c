"""Any other `Model`: its `get_response` and `stream_response` are the call, and do not run in replay.

One that holds other models is a router. It runs, and the calls that it makes are served.
"""

from __future__ import annotations

import functools
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

from agents import Model, OpenAIChatCompletionsModel, OpenAIResponsesModel
from agents.models.openai_responses import OpenAIResponsesWSModel

from agenttape.adapter import Patches, Relay, acall, aiterate, is_router, routing
from agenttape_openai_agents import model_spans
from agenttape_openai_agents.attributes import intercept, overrides
from agenttape_openai_agents.model_call import ModelCall
from agenttape_openai_agents.openai_models import refuse_conversation
from agenttape_openai_agents.processor import active_tape, bound

__tracebackhide__ = True

_METHODS = ("get_response", "stream_response")


def install(patches: Patches) -> None:
    def substitute(model: Model, name: str, method: Any) -> Any:
        if active_tape() is None or _is_stock(model):
            return method
        streams = name == "stream_response"
        if is_router(model, lambda: _holds_models(model)):
            routed = _routed_stream if streams else _routed
            return functools.wraps(method)(routed(method, f"{type(model).__name__}.{name}"))
        taped = _stream_response if streams else _get_response
        return functools.wraps(method)(taped(method, functools.partial(ModelCall, model)))

    intercept(patches, Model, _METHODS, substitute)
    model_spans.install(patches)


def _is_stock(model: Model) -> bool:
    """The SDK's own models are taped at their client."""
    for base in (OpenAIResponsesWSModel, OpenAIResponsesModel, OpenAIChatCompletionsModel):
        if isinstance(model, base):
            return not any(
                overrides(model, base, name) for name in (*_METHODS, "_fetch_response", "_get_client")
            )
    return False


def _holds_models(model: Model) -> bool:
    for value in vars(model).values():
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


def _routed(method: Any, name: str) -> Any:
    async def get_response(*args: Any, **kwargs: Any) -> Any:
        with bound(), routing(name):
            return await method(*args, **kwargs)

    return get_response


def _routed_stream(method: Any, name: str) -> Any:
    async def watched(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        with routing(name):
            async with aclosing(Relay().aover(lambda: method(*args, **kwargs))) as events:
                async for event in events:
                    yield event

    return lambda *args, **kwargs: Relay(bound).aover(lambda: watched(*args, **kwargs))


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
