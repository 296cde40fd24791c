"""The SDK's own two models. They run for real over a stand-in client, so their events and spans are their own."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from types import SimpleNamespace
from typing import Any

from agents.models import openai_responses
from agents.models.openai_responses import OpenAIResponsesWSModel
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response, ResponseStreamEvent

from agenttape import wire
from agenttape.adapter import (
    Hook,
    Json,
    Needs,
    acall,
    add_settings,
    aiterate,
    asettle,
    begin,
    credentials_of,
    headers_of,
    openai_object,
    refuse,
)
from agenttape_openai_agents import real_streams
from agenttape_openai_agents.llm_call import (
    LlmCall,
    StreamEvent,
    adapter_native,
    body_of,
    with_adapter_native,
)
from agenttape_openai_agents.objects import as_sent
from agenttape_openai_agents.processor import active_tape, on_processor_tape
from agenttape_openai_agents.real_streams import REQUEST_ID, closing_stream, open_stream

__tracebackhide__ = True

_fetching: ContextVar[object] = ContextVar("agenttape_fetching_model", default=None)
"""The model that is making its request. Any other code that asks a model for its client gets the real one."""
_wants_whole: ContextVar[bool] = ContextVar("agenttape_wants_whole_reply", default=False)
"""Whether that model expects a whole reply, and so will not read a stream."""


class _ApiCall(LlmCall):
    """Describes one `create` on the OpenAI client, with its credentials and its request id."""

    def __init__(self, codec: wire.Codec, client: Any, arguments: Json) -> None:
        super().__init__(codec, body_of(arguments))
        self.chat = self.codec is wire.CHAT
        self.request_id: str | None = None
        self.created_at: float | None = None
        """When a streamed chat completion began, by this machine's clock."""
        # Read as attributes too, for a client that only forwards to another.
        forwarded = {name: getattr(client, name, None) for name in ("api_key", "_custom_headers")}
        self.credentials = credentials_of(client, forwarded, arguments)
        self.headers = headers_of(forwarded, arguments)
        # The body shows all that the model object chose. An Azure deployment and a query lie in the address.
        address = SimpleNamespace(base_url=str(getattr(client, "base_url", "")))
        add_settings(self, address, {"extra_query": arguments.get("extra_query")})

    def dump(self, result: ChatCompletion | Response) -> Json:
        self.request_id = getattr(result, "_request_id", None)
        return self._with_id(self.codec.dump_reply(as_sent(result), self.request_body))

    def load(self, response: Json) -> Any:
        body = self.codec.load_reply(response, self.request_body)
        result = openai_object(ChatCompletion if self.chat else Response, body)
        with suppress(AttributeError):  # A reply that is not JSON stays text.
            result._request_id = self.codec.load_headers(response).get(REQUEST_ID)
        return result

    def dump_stream(self, kept: list[Json]) -> Json:
        own = {"created_at": self.created_at} if self.created_at else {}
        return with_adapter_native(self._with_id(super().dump_stream(kept)), own)

    def events(self, response: Json, events: list[Json]) -> Iterator[StreamEvent]:
        self.request_id = self.codec.load_headers(response).get(REQUEST_ID)
        self.created_at = adapter_native(response).get("created_at")
        return map(partial(openai_object, ChatCompletionChunk if self.chat else ResponseStreamEvent), events)

    def _with_id(self, response: Json) -> Json:
        return self.codec.dump_headers(response, {REQUEST_ID: self.request_id} if self.request_id else {})


class _WebsocketCall(_ApiCall):
    """Describes one request over the websocket, where the seam lies above the SDK's count of requests."""

    def events(self, response: Json, events: list[Json]) -> Iterator[StreamEvent]:
        for event in super().events(response, events):
            if getattr(event, "type", None) == "response.completed":
                openai_responses._mark_transport_request_without_usage(getattr(event, "response", None))
            yield event


class _TapedStream:
    """Stands for the client's stream. Its first chunk is read at once: only then is the request's id known."""

    def __init__(
        self, call: _ApiCall, chunks: AsyncGenerator[StreamEvent, None], first: list[StreamEvent]
    ) -> None:
        self.call, self._chunks, self._first = call, chunks, first
        self.response = SimpleNamespace(headers={REQUEST_ID: call.request_id})

    def __aiter__(self) -> _TapedStream:
        return self

    async def __anext__(self) -> StreamEvent:
        return self._first.pop() if self._first else await anext(self._chunks)

    async def aclose(self) -> None:
        await self._chunks.aclose()


class _TapedClient:
    """A client whose model calls are on the tape. Without `with_streaming_response`, a model calls `create`."""

    def __init__(self, real: Any, codec: wire.Codec) -> None:
        self._real, self._codec = real, codec
        endpoint = SimpleNamespace(create=self._create)
        if codec is wire.CHAT:
            self.chat = SimpleNamespace(completions=endpoint)
        else:
            self.responses = endpoint

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    async def _create(self, **arguments: Any) -> Any:
        call = _ApiCall(self._codec, self._real, arguments)

        def endpoint() -> Any:
            return self._real.chat.completions if call.chat else self._real.responses

        async def real_stream() -> AsyncIterator[StreamEvent]:
            stream, call.request_id = await open_stream(endpoint(), arguments, chat=call.chat)
            return closing_stream(stream, closes_itself=not call.chat)

        with on_processor_tape():
            refuse_conversation(call.request_body.get("conversation"))
            if arguments.get("stream") is not True:
                return await acall(lambda: call, lambda: endpoint().create(**arguments))
            if call.chat and _wants_whole.get():
                return await _unread_stream(call, lambda: endpoint().create(**arguments))
            chunks = aiterate(lambda: call, real_stream)
        first = await anext(chunks, None)
        return _TapedStream(call, chunks, [] if first is None else [first])


async def _unread_stream(call: _ApiCall, create: Callable[[], Awaitable[Any]]) -> Any:
    """Opens a stream that `extra_args` forced on an unstreamed run. The model rejects it without reading it."""
    exchange = begin(lambda: call)
    if exchange is None:
        return await create()
    if exchange.live:
        with exchange.running():
            stream = await create()
        exchange.abandon()
        return stream
    await asettle(exchange)
    if exchange.answer.error is not None or exchange.answer.abandoned == "cancelled":
        await asyncio.sleep(exchange.patience())
        exchange.result()  # It raises the ending.
    return SimpleNamespace()


def refuse_conversation(conversation: Any) -> None:
    if conversation:
        refuse("a server-side conversation (conversation_id)", "Use a local session, such as SQLiteSession.")


def _get_client(codec: wire.Codec, original: Any) -> Any:
    def get_client(model: Any) -> Any:
        client = original(model)
        if _fetching.get() is not model or isinstance(model, OpenAIResponsesWSModel) or active_tape() is None:
            return client
        return _TapedClient(client, codec)

    return get_client


def _fetch(original: Any) -> Any:
    async def fetch(model: Any, /, *args: Any, **kwargs: Any) -> Any:
        tokens = _fetching.set(model), _wants_whole.set(kwargs.get("stream") is False)
        try:
            result = await original(model, *args, **kwargs)
        finally:
            with suppress(ValueError):  # A coroutine that is collected is closed in another context.
                _fetching.reset(tokens[0])
                _wants_whole.reset(tokens[1])
        if isinstance(result, tuple) and isinstance(result[1], _TapedStream):
            response, call = result[0], result[1].call
            response.created_at = call.created_at = call.created_at or response.created_at
        elif isinstance(taped := getattr(result, "_source", None), _TapedStream):
            result.request_id = taped.call.request_id  # The SDK puts it on each event's response.
        return result

    return fetch


def _websocket(original: Any) -> Any:
    def events(model: OpenAIResponsesWSModel, arguments: Json) -> AsyncIterator[ResponseStreamEvent]:
        with on_processor_tape():
            refuse_conversation(body_of(arguments).get("conversation"))
            return aiterate(
                lambda: _WebsocketCall(wire.RESPONSES, model._client, arguments),
                lambda: original(model, arguments),
            )

    return events


SEAMS = [
    Hook("agents:OpenAIChatCompletionsModel._get_client", partial(_get_client, wire.CHAT)),
    Hook("agents:OpenAIChatCompletionsModel._fetch_response", _fetch),
    Hook("agents:OpenAIResponsesModel._get_client", partial(_get_client, wire.RESPONSES)),
    Hook("agents:OpenAIResponsesWSModel._iter_websocket_response_events", _websocket),
    Hook("agents:OpenAIResponsesModel._fetch_response", _fetch),
    *real_streams.SEAMS,
    Needs("agents:OpenAIResponsesWSModel._client"),
    Needs("agents.models.openai_responses:_ResponseStreamWithRequestId._source"),
    Needs("agents.models.openai_responses:_mark_transport_request_without_usage"),
    Needs("openai:AsyncOpenAI._custom_headers"),
    Needs("openai._models:add_request_id._request_id"),
    Needs("openai._models:construct_type"),
]
