"""Any other `Model`: its `get_response` and `stream_response` are the call, and do not run in replay.

One that holds other models is a router. It runs, and the calls that it makes are served.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress
from functools import partial
from typing import Any

from agents import Model, OpenAIChatCompletionsModel, OpenAIResponsesModel
from agents.models.openai_responses import OpenAIResponsesWSModel
from openai.types.responses import ResponseStreamEvent

from agenttape.adapter import Hook, Relay, acall, aiterate, is_made_of, routing
from agenttape_openai_agents import model_call, model_spans, retry_advice
from agenttape_openai_agents.model_call import ModelCall
from agenttape_openai_agents.openai_models import refuse_conversation
from agenttape_openai_agents.overrides import overrides
from agenttape_openai_agents.processor import active_tape, on_processor_tape
from agenttape_openai_agents.retry_advice import AdvisedCall

__tracebackhide__ = True

_Events = AsyncIterator[ResponseStreamEvent]
_METHODS = ("get_response", "stream_response", "_fetch_response", "_get_client")


def _is_stock(model: Model) -> bool:
    """The SDK's own models are taped at their client."""
    for base in (OpenAIResponsesWSModel, OpenAIResponsesModel, OpenAIChatCompletionsModel):
        if isinstance(model, base):
            return not any(overrides(model, base, name) for name in _METHODS)
    return False


def _get_response(original: Any) -> Any:
    async def get_response(model: Model, /, *args: Any, **kwargs: Any) -> Any:
        if active_tape() is None or _is_stock(model):
            return await original(model, *args, **kwargs)
        if is_made_of(model, (Model,)):
            with on_processor_tape(), routing(f"{type(model).__name__}.get_response"):
                return await original(model, *args, **kwargs)
        call = AdvisedCall(model, args, kwargs)

        async def real() -> Any:
            with call.span.watching():
                return await original(model, *args, **kwargs)

        with on_processor_tape(), call.span:
            refuse_conversation(call.request_body.get("conversation"))
            return await acall(lambda: call, real)

    return get_response


def _stream_response(original: Any) -> Any:
    def stream_response(model: Model, /, *args: Any, **kwargs: Any) -> Any:
        real = partial(original, model, *args, **kwargs)
        if active_tape() is None or _is_stock(model):
            return real()
        if is_made_of(model, (Model,)):
            name = f"{type(model).__name__}.stream_response"
            return Relay(on_processor_tape).aover(lambda: _routed_stream(name, real))
        return _taped_stream(AdvisedCall(model, args, kwargs), real)

    return stream_response


async def _routed_stream(name: str, real: Callable[[], _Events]) -> _Events:
    with routing(name):
        async with aclosing(Relay().aover(real)) as events:
            async for event in events:
                yield event


async def _taped_stream(call: ModelCall, real: Callable[[], _Events]) -> _Events:
    with on_processor_tape():
        refuse_conversation(call.request_body.get("conversation"))
        events = aiterate(lambda: call, real)
    with call.span:
        async with aclosing(events):
            with suppress(StopAsyncIteration):
                with call.span.watching():  # A model opens its span before its first event.
                    event = await Relay.first_pull(events)
                while True:
                    yield event
                    event = await anext(events)


SEAMS = [
    Hook("agents:Model.get_response", _get_response, instances=True),
    Hook("agents:Model.stream_response", _stream_response, instances=True),
    *model_call.SEAMS,
    *model_spans.SEAMS,
    *retry_advice.SEAMS,
]
