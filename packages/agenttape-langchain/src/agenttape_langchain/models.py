"""The seams of chat models and text-completion models: the methods that a provider implements."""

from __future__ import annotations

import inspect
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, aclosing, closing
from contextvars import ContextVar
from functools import partial
from types import FrameType
from typing import Any

from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.outputs import LLMResult

from agenttape import adapter
from agenttape.adapter import Attribute, Exchange, Hook, Json, Seams
from agenttape.adapter.seams import Function
from agenttape.adapter.subclasses import Substitute
from agenttape_langchain import versions
from agenttape_langchain.model_calls import RUN_PREFIX, ChatCall, Chunk, Model, ModelCall, TextCall
from agenttape_langchain.run_labels import Reenactment
from agenttape_langchain.safe_tools import SafeTools
from agenttape_langchain.targets import CHAT_MODEL, CHAT_MODELS, TEXT_MODEL
from agenttape_langchain.templates import provisional_ids

__tracebackhide__ = True

_POSITIONS = ("stop", "run_manager")
_INPUTS = ("messages", "prompts", "prompt")

_limiters_due: ContextVar[dict[int, Any] | None] = ContextVar("agenttape_langchain_limiters", default=None)
"""By its model's `id`, the rate limiter that LangChain has just skipped. One provider method may call another."""


class ProviderCall:
    """Holds one call of a provider's method: it describes the call, makes it, or fires its callbacks in replay."""

    def __init__(self, function: Function, model: Model, args: tuple[Any, ...], kwargs: Json) -> None:
        self._function, self._model, self._args, self._kwargs = function, model, args, kwargs
        self._options = dict(zip(_POSITIONS, args[1:], strict=False)) | kwargs
        self.input = args[0] if args else next(self._options.pop(key) for key in _INPUTS if key in kwargs)
        self._stop = self._options.pop("stop", None)
        self.run_manager = self._options.pop("run_manager", None)
        self.call: ModelCall | None = None

    def describe(self, prompt: str | None = None) -> ModelCall | None:
        if isinstance(self._model, Reenactment):
            return None
        cls = ChatCall if isinstance(self._model, BaseChatModel) else TextCall
        given = self.input if prompt is None else prompt
        self.call = cls(self._model, given, self._stop, self.run_manager, self._options)
        self.call.safe_tools = SafeTools()
        self.call.is_async = getattr(self._function, "__name__", "") in ("_agenerate", "_astream")
        return self.call

    def real(self, prompts: list[str] | None = None) -> Any:
        if limiter := self._limiter():
            limiter.acquire(blocking=True)
        return self._run(prompts)

    async def areal(self, prompts: list[str] | None = None) -> Any:
        if limiter := self._limiter():
            await limiter.aacquire(blocking=True)
        result = self._run(prompts)
        return await result if inspect.isawaitable(result) else result

    def _run(self, prompts: list[str] | None) -> Any:
        args, kwargs = list(self._args), dict(self._kwargs)
        if self.call and self.run_manager is not None:
            if len(args) > 2:
                args[2] = self.call.listening()
            else:
                kwargs["run_manager"] = self.call.listening()
        if prompts is not None:
            kwargs.pop("prompts", None)
            args[:1] = [prompts]
        return self._function(self._model, *args, **kwargs)

    def _limiter(self) -> Any:
        """In a tape the rate limiter is hidden from LangChain and asked here, so that replay never waits."""
        due = _limiters_due.get()
        return due.pop(id(self._model), None) if due else None

    def tokens(self, chunk: Chunk | None = None) -> list[Any]:
        """Fire the callbacks that the provider would have. An async manager returns what is to be awaited."""
        if self.call is None:
            return []
        due = self.call.inner_tokens() if chunk is None else [self.call.token(chunk)]
        return [self.run_manager.on_llm_new_token(**arguments) for arguments in due if arguments]

    async def atokens(self, chunk: Chunk | None = None) -> None:
        for fired in self.tokens(chunk):
            if inspect.isawaitable(fired):
                await fired


def _generating(function: Function) -> Function:
    def generate(model: Model, /, *args: Any, **kwargs: Any) -> Any:
        provider_call = ProviderCall(function, model, args, kwargs)
        result = adapter.call(provider_call.describe, provider_call.real)
        provider_call.tokens()
        return result

    return generate


def _agenerating(function: Function) -> Function:
    async def agenerate(model: Model, /, *args: Any, **kwargs: Any) -> Any:
        provider_call = ProviderCall(function, model, args, kwargs)
        result = await adapter.acall(provider_call.describe, provider_call.areal)
        await provider_call.atokens()
        return result

    return agenerate


def _streaming(function: Function) -> Function:
    def stream(model: Model, /, *args: Any, **kwargs: Any) -> Iterator[Chunk]:
        provider_call = ProviderCall(function, model, args, kwargs)
        with closing(adapter.iterate(provider_call.describe, provider_call.real)) as chunks:
            for chunk in chunks:
                provider_call.tokens(chunk)
                yield chunk

    return stream


def _astreaming(function: Function) -> Function:
    async def astream(model: Model, /, *args: Any, **kwargs: Any) -> AsyncIterator[Chunk]:
        provider_call = ProviderCall(function, model, args, kwargs)
        async with aclosing(adapter.aiterate(provider_call.describe, provider_call.areal)) as chunks:
            async for chunk in chunks:
                await provider_call.atokens(chunk)
                yield chunk

    return astream


class _Batch:
    """A completion model takes many prompts in one call. Each is an event; the live ones still go together."""

    def __init__(self, provider_call: ProviderCall) -> None:
        self._provider_call = provider_call
        self.exchanges = [
            adapter.begin(partial(provider_call.describe, prompt)) for prompt in provider_call.input
        ]
        self.untouched = not any(self.exchanges)
        self._live = [at for at, each in enumerate(self.exchanges) if each is None or each.live]
        self.prompts = [provider_call.input[at] for at in self._live]
        self.served = [each for each in self.exchanges if each and not each.live]
        self._results: dict[int, LLMResult] = {}

    def running(self) -> ExitStack:
        stack = ExitStack()
        for exchange in filter(None, (self.exchanges[at] for at in self._live)):
            stack.enter_context(exchange.running())
        return stack

    def finish(self, result: LLMResult) -> None:
        for at, generations in zip(self._live, result.generations, strict=True):
            own = LLMResult(
                generations=[generations], llm_output=result.llm_output if at == self._live[0] else None
            )
            if exchange := self.exchanges[at]:
                exchange.finish(own)
            if not (exchange and exchange.held):
                self._results[at] = own

    def result(self) -> LLMResult:
        exchanges: list[Exchange | Any] = self.exchanges
        results = [self._results.get(at) or each.result() for at, each in enumerate(exchanges)]
        output = next((each.llm_output for each in results if each.llm_output is not None), None)
        return LLMResult(generations=[each.generations[0] for each in results], llm_output=output)


def _completing(function: Function) -> Function:
    def generate(model: Model, /, *args: Any, **kwargs: Any) -> Any:
        provider_call = ProviderCall(function, model, args, kwargs)
        batch = _Batch(provider_call)
        if batch.untouched:
            return function(model, *args, **kwargs)
        if batch.prompts:
            with batch.running():
                result = provider_call.real(batch.prompts)
            batch.finish(result)
        for exchange in batch.served:
            adapter.settle(exchange)
        result = batch.result()
        provider_call.tokens()
        return result

    return generate


def _acompleting(function: Function) -> Function:
    async def agenerate(model: Model, /, *args: Any, **kwargs: Any) -> Any:
        provider_call = ProviderCall(function, model, args, kwargs)
        batch = _Batch(provider_call)
        if batch.untouched:
            return await function(model, *args, **kwargs)
        if batch.prompts:
            with batch.running():
                result = await provider_call.areal(batch.prompts)
            batch.finish(result)
        for exchange in batch.served:
            await adapter.asettle(exchange)
        result = batch.result()
        await provider_call.atokens()
        return result

    return agenerate


def _hidden(stand_in: Any) -> Substitute:
    """Hides a field from LangChain's own code inside a tape. The program still sees it."""

    def substitute(model: Model, value: Any, caller: FrameType) -> Any:
        own = caller.f_globals.get("__name__") in (BaseChatModel.__module__, BaseLLM.__module__)
        return stand_in if own and value is not stand_in and adapter.may_intervene() else value

    return substitute


def _postponed_limiter(model: Model, limiter: Any, caller: FrameType) -> Any:
    if limiter is None or _hidden(None)(model, limiter, caller) is limiter:
        return limiter
    _limiters_due.set({id(model): limiter})
    return None


def _event_stream(model: Model, value: Any, caller: FrameType) -> Any:
    """Without its own stream of protocol events, LangChain makes them from a model's chunks."""
    if not adapter.may_intervene():
        return value
    cls: Any = type(model)
    if cls._stream is BaseChatModel._stream and cls._astream is BaseChatModel._astream:
        adapter.refuse(f"{cls.__name__}._stream_chat_model_events", "Give the model a _stream method too.")
        return value
    return None


def _keeping_run_ids(original: Function) -> Function:
    """A served stream has the recorded run's id. The chunk with which LangChain closes it must have it too."""

    def provider_message_id(id: str | None) -> Any:
        is_kept = id and id.startswith(RUN_PREFIX) and id not in provisional_ids and adapter.may_intervene()
        return id if is_kept else original(id)

    return provider_message_id


SEAMS = Seams(
    Hook(f"{CHAT_MODEL}._generate", _generating, instances=True),
    Hook(f"{CHAT_MODEL}._agenerate", _agenerating, instances=True),
    Hook(f"{TEXT_MODEL}._generate", _completing, instances=True),
    Hook(f"{TEXT_MODEL}._agenerate", _acompleting, instances=True),
    [Hook(f"{model}._stream", _streaming, instances=True) for model in (CHAT_MODEL, TEXT_MODEL)],
    [Hook(f"{model}._astream", _astreaming, instances=True) for model in (CHAT_MODEL, TEXT_MODEL)],
    # A cache sits above these methods: warm, it would hide calls, and replayed answers must not get into it.
    [Attribute(f"{model}.cache", _hidden(False)) for model in (CHAT_MODEL, TEXT_MODEL)],
    Attribute(f"{CHAT_MODEL}.rate_limiter", _postponed_limiter),
    [
        Attribute(f"{CHAT_MODEL}.{read}", _event_stream, on=BaseChatModel, when=versions.STREAMS_EVENTS)
        for read in (
            "_iter_v2_events._stream_chat_model_events",
            "_aiter_v2_events._astream_chat_model_events",
        )
    ],
    Hook(f"{CHAT_MODELS}:_provider_message_id", _keeping_run_ids, when=versions.PICKS_STREAM_ID),
)
