"""The hooks on every LLM's eight methods. Tool calling and structured output go through these too."""

from __future__ import annotations

import inspect
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextvars import ContextVar
from typing import Any

from llama_index.core.base.llms.base import BaseLLM
from llama_index.core.base.llms.types import ChatMessage, ChatResponse, CompletionResponse, ToolCallBlock
from llama_index.core.llms.callbacks import llm_chat_callback, llm_completion_callback
from llama_index.core.llms.llm import ToolSelection
from llama_index.core.llms.utils import parse_partial_json
from llama_index.core.multi_modal_llms import MultiModalLLM

from agenttape.adapter import InvalidCall, Needs, Relay, Seams, acall, aiterate, call, is_made_of, iterate
from agenttape_llamaindex import openai_calls, routers
from agenttape_llamaindex.hooks import HookedMethod, beneath_callbacks, set_during, with_async
from agenttape_llamaindex.llm_calls import ModelCall, synthesized_messages
from agenttape_llamaindex.model_types import AnyLLM, Response
from agenttape_llamaindex.versions import needs_of

__tracebackhide__ = True

_METHODS = with_async("chat", "complete", "stream_chat", "stream_complete")
# Their methods only hand the call on, so they run in replay and fire their callbacks themselves.
_DELEGATORS = (
    "llama_index.core.llms.custom",
    "llama_index.core.llms.structured_llm",
    "llama_index.llms.openai_like.base",
    "agenttape_llamaindex.scripted",
)

_live: ContextVar[ModelCall | None] = ContextVar("agenttape_llamaindex_model", default=None)


def _delegates(owner: type, name: str) -> bool:
    return owner.__module__ in _DELEGATORS


def _reads_blocks(owner: type, name: str) -> bool:
    return owner.__module__.startswith(("llama_index.llms.openai.", "agenttape_llamaindex."))


def _tool_calls(method: HookedMethod, llm: AnyLLM, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    message = getattr(args[0] if args else kwargs.get("response"), "message", None)
    if synthesized_messages.get(id(message)) is message is not None and (
        selections := selections_in(message)
    ):
        return selections
    return method.function(llm, *args, **kwargs)


def selections_in(message: ChatMessage) -> list[ToolSelection]:
    return [
        ToolSelection(tool_id=block.tool_call_id or "", tool_name=block.tool_name, tool_kwargs=_kwargs(block))
        for block in message.blocks
        if isinstance(block, ToolCallBlock)
    ]


def _kwargs(block: ToolCallBlock) -> Any:
    try:
        return (
            parse_partial_json(block.tool_kwargs) if isinstance(block.tool_kwargs, str) else block.tool_kwargs
        )
    except (ValueError, TypeError):
        return {}


def _on_tape(method: HookedMethod, llm: AnyLLM, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (outer := _live.get()) and method.fires_callbacks:
        outer.inner_methods.append(method.name)
    if not method.owner.__module__.startswith("llama_index.llms.") and is_made_of(llm, (BaseLLM,)):
        return routers.call_router(method, llm, args, kwargs)
    invocation = _Invocation(method, llm, args, kwargs)
    if "stream" not in method.name:
        return invocation.awaited() if method.awaited else invocation.plain()
    if not method.name.startswith("a"):
        return method.sticking(invocation.stream)(iterate(invocation.describe, invocation.real_stream))
    chunks = method.sticking(invocation.astream)(aiterate(invocation.describe, invocation.real_astream))
    return _ready(chunks) if method.awaited else chunks


async def _ready(value: Any) -> Any:
    return value


class _Invocation:
    """One call of a hooked method.

    A method often calls another that has callbacks too, as `achat` may call `chat`. Those are noted while it runs
    for real, and fired again when it is served, so that handlers see and count the same.
    """

    def __init__(
        self, method: HookedMethod, llm: AnyLLM, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self.method, self.llm, self.ran = method, llm, False
        self.kwargs = dict(kwargs)
        chat = method.name.endswith("chat")
        name = "messages" if chat else "prompt"
        self.args = args or ((self.kwargs.pop(name),) if name in kwargs else ())
        if chat and self.args:
            # A stream begins at its first pull, by when the caller may have added to its list.
            self.args = (list(self.args[0]), *self.args[1:])
        self.call: ModelCall

    def describe(self) -> ModelCall:
        if not self.args:
            raise InvalidCall from TypeError(f"{self.method.name}() needs its messages or its prompt")
        prompt, *more = self.args
        kwargs = {
            key: value for key, value in self.kwargs.items() if key not in ("formatted", "image_documents")
        }
        if not self.method.name.endswith("chat"):
            prompt = prompt if isinstance(prompt, str) else str(prompt)
        api = openai_calls.api_of(self.llm)
        plain_openai = api and openai_calls.is_plain_openai(self.llm, self.method.owner, kwargs)
        make = openai_calls.OpenAICall if plain_openai else ModelCall
        self.call = make(self.llm, prompt, kwargs, api=api, awaited=self.method.awaited)
        if isinstance(self.llm, MultiModalLLM) and isinstance(prompt, str):
            self.call.attach(more[0] if more else self.kwargs.get("image_documents") or ())
        return self.call

    def _running(self) -> Any:
        self.ran = True
        return set_during(_live, _live.get() or getattr(self, "call", None))

    def _real(self) -> Any:
        with self._running():
            return self.method.function(self.llm, *self.args, **self.kwargs)

    async def _areal(self) -> Any:
        with self._running():
            result = self.method.function(self.llm, *self.args, **self.kwargs)
            return await result if inspect.isawaitable(result) else result

    def real_stream(self) -> Generator[Response, Any, Any]:
        return Relay(self._running).over(self._real())

    def real_astream(self) -> AsyncGenerator[Response, Any]:
        return Relay(self._running).aover(self._areal)

    def plain(self) -> Any:
        return self._with_inner_callbacks(call(self.describe, self._real))

    async def awaited(self) -> Any:
        return self._with_inner_callbacks(await acall(self.describe, self._areal))

    def _with_inner_callbacks(self, result: Response) -> Any:
        for name in () if self.ran else self.call.inner_methods:
            self._fire_callbacks(name, _in_shape_of(name, result))
        return result

    def stream(self, chunks: Generator[Response, Any, Any]) -> Generator[Response, None, None]:
        callbacks = _InnerStreamCallbacks(self)
        try:
            for chunk in chunks:
                yield callbacks.of(chunk)
            callbacks.end()
        finally:
            chunks.close()

    async def astream(self, chunks: AsyncGenerator[Response, Any]) -> AsyncGenerator[Response, None]:
        callbacks = _InnerStreamCallbacks(self)
        try:
            async for chunk in chunks:
                yield callbacks.of(chunk)
            callbacks.end()
        finally:
            await chunks.aclose()

    def _fire_callbacks(self, name: str, result: Response | Iterator[Response]) -> Any:
        """Pass a result through the callbacks of the method of this name."""
        prompt = self.args[0]
        if name.endswith("chat"):
            decorator, prompt = (
                llm_chat_callback,
                [ChatMessage(content=prompt)] if isinstance(prompt, str) else prompt,
            )
        else:
            to_prompt: Callable[[Any], str] = getattr(self.llm, "messages_to_prompt", None) or str
            decorator, prompt = (
                llm_completion_callback,
                prompt if isinstance(prompt, str) else to_prompt(prompt),
            )
        return decorator()(lambda *args, **kwargs: result)(self.llm, prompt, **self.kwargs)


class _InnerStreamCallbacks:
    """Feeds a served stream, chunk by chunk, through the callbacks of the inner methods."""

    def __init__(self, invocation: _Invocation) -> None:
        self._invocation = invocation
        self._inner: list[Any] | None = None
        self._chunk: Response | None = None

    def of(self, chunk: Response) -> Any:
        if self._inner is None:
            names = () if self._invocation.ran else self._invocation.call.inner_methods
            self._inner = [self._invocation._fire_callbacks(name, self._feed(name)) for name in names]
        self._advance(chunk)
        return chunk

    def _advance(self, chunk: Response | None) -> None:
        self._chunk = chunk
        for inner in reversed(self._inner or ()):
            next(inner, None)

    def end(self) -> None:
        self._advance(None)

    def _feed(self, name: str) -> Generator[Response, None, None]:
        while self._chunk is not None:
            yield _in_shape_of(name, self._chunk)


def _in_shape_of(name: str, result: Response) -> Any:
    """A response in the shape that the method of this name gives."""
    if name.endswith("chat") == isinstance(result, ChatResponse):
        return result
    shared: dict[str, Any] = {
        "raw": result.raw,
        "delta": result.delta,
        "additional_kwargs": result.additional_kwargs,
    }
    if isinstance(result, ChatResponse):
        return CompletionResponse(text=result.message.content or "", **shared)
    return ChatResponse(message=ChatMessage(role="assistant", content=result.text), **shared)


_BASE = "llama_index.core.base.llms.base:BaseLLM"

SEAMS = Seams(
    beneath_callbacks(_BASE, _METHODS, _on_tape, _delegates),
    beneath_callbacks("llama_index.core.multi_modal_llms:MultiModalLLM", _METHODS, _on_tape, _delegates),
    beneath_callbacks(_BASE, (), _tool_calls, _reads_blocks, also=["get_tool_calls_from_response"]),
    Needs("llama_index.core.llms.function_calling:FunctionCallingLLM.get_tool_calls_from_response"),
    Needs("llama_index.core.llms.custom:CustomLLM"),
    Needs("llama_index.core.llms.structured_llm:StructuredLLM", lazy=True),
    needs_of("llama-index-llms-openai-like", "llama_index.llms.openai_like.base:OpenAILike"),
)
