"""Calls of LlamaIndex's OpenAI classes, and of all that derive from them.

Their `raw` is the provider's whole reply, so that is what is kept, in the SDK's own dialect. In replay the
class's own code turns it into a response again, reading from a stand-in for its client.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from llama_index.core.base.llms import generic_utils
from llama_index.core.base.llms.types import ChatMessage

from agenttape import wire
from agenttape.adapter import Json, openai_object
from agenttape_llamaindex import react
from agenttape_llamaindex.hooks import run_without_loop
from agenttape_llamaindex.llm_calls import ModelCall
from agenttape_llamaindex.model_types import AnyLLM, Response
from agenttape_llamaindex.response_fields import word_by_word
from agenttape_llamaindex.versions import needs_of

_CHAT, _RESPONSES = "llama_index.llms.openai.base", "llama_index.llms.openai.responses"
_TRANSLATORS = ("_chat", "_achat", "_stream_chat", "_astream_chat")
_ANY_MESSAGES = [ChatMessage(content="-")]

SEAMS = needs_of(
    "llama-index-llms-openai",
    *(f"{_CHAT}:OpenAI.{name}" for name in (*_TRANSLATORS, "_get_model_kwargs", "_use_chat_completions")),
    *(f"{_RESPONSES}:OpenAIResponses.{name}" for name in (*_TRANSLATORS, "_get_model_kwargs")),
    # In replay these methods run over a stand-in client, so they must reach their client through these names.
    *(
        f"{_CHAT}:OpenAI.{name}"
        for name in ("_chat._get_client", "_stream_chat._get_client", "_achat._get_aclient")
    ),
    *(
        f"{_RESPONSES}:OpenAIResponses.{name}"
        for name in ("_chat._client", "_stream_chat._client", "_achat._aclient")
    ),
    *(f"{_CHAT}:OpenAI.{name}" for name in ("reuse_client", "max_retries")),
    "openai._models:construct_type",
    "openai._models:add_request_id._request_id",
)


def api_of(llm: AnyLLM) -> wire.Codec | None:
    """The API that an LLM speaks, if it derives from one of LlamaIndex's OpenAI classes."""
    modules = [cls.__module__ for cls in type(llm).__mro__]
    return wire.RESPONSES if _RESPONSES in modules else wire.CHAT if _CHAT in modules else None


def is_plain_openai(llm: Any, owner: type, kwargs: Json) -> bool:
    """Whether only LlamaIndex's own code stands between this method and a chat endpoint."""
    methods = [getattr(llm, name, None) for name in _TRANSLATORS]
    if owner.__module__ not in (_CHAT, _RESPONSES) or any(
        getattr(method, "__module__", None) != owner.__module__ for method in methods
    ):
        return False
    return owner.__module__ == _RESPONSES or bool(llm._use_chat_completions(kwargs))


class OpenAICall(ModelCall):
    """Stores the provider's own reply, and has the LLM's code turn it into a response again in replay."""

    llm: Any  # The OpenAI integration is optional, so its classes cannot be named.
    api: wire.Codec
    _failed = False

    @functools.cached_property
    def _request_body(self) -> Json:
        # The messages only seed the ids of a reply that was typed or scripted.
        return {**self.settings, "messages": self.request["messages"]}

    def dump(self, result: Any) -> Json:
        if not _from_sdk(result.raw):
            return super().dump(result)
        response = self.api.dump_reply(_body(result.raw), self._request_body)
        request_id = getattr(result.raw, "_request_id", None)
        return self.api.dump_headers(response, {"x-request-id": request_id} if request_id else {})

    def keep(self, chunk: Any) -> Any:
        return _body(chunk.raw) if _from_sdk(chunk.raw) else super().keep(chunk)

    def dump_stream(self, kept: list[Any]) -> Json:
        if not _all_bodies(kept):
            return super().dump_stream(kept)
        return self.api.dump_stream(kept, self._request_body, partial=self._failed)

    def dump_error(self, error: BaseException) -> Json:
        self._failed = True
        return super().dump_error(error)

    def is_whole(self, kept: list[Any]) -> bool:
        return _all_bodies(kept) and self.api.is_whole(kept, self._request_body)

    def load(self, response: Json) -> Any:
        if self.has_native(response):
            return super().load(response)
        response = react.with_action_text(self.request, response)
        raw = self._build(self.api.load_reply(response, self._request_body), streamed=False)
        raw._request_id = self.api.load_headers(response).get("x-request-id")
        offline = _OfflineLLM(self.llm, raw)
        if self.awaited:
            result = run_without_loop(type(self.llm)._achat(offline, _ANY_MESSAGES))
        else:
            result = type(self.llm)._chat(offline, _ANY_MESSAGES)
        return result if self.chat else generic_utils.chat_response_to_completion_response(result)

    def load_stream(self, response: Json) -> Iterable[Response]:
        if self.has_native(response):
            return super().load_stream(response)
        response = react.with_action_text(self.request, response)
        if not response.get("chunks") and not _was_streamed(response):
            response = {
                **response,
                "chunks": [len(word) for word in word_by_word(response.get("content") or "")],
            }
        return self._translated(self.api.load_stream(response, self._request_body))

    def load_partial(self, response: Json) -> Iterable[Response]:
        if self.has_native(response):
            return super().load_partial(response)
        return self._translated(self.api.load_stream(response, self._request_body, partial=True))

    def _translated(self, events: list[Json]) -> Iterator[Response]:
        # Always the sync code: the async one would drop an empty first chunk for a second time.
        offline = _OfflineLLM(self.llm, (self._build(event, streamed=True) for event in events))
        chunks: Any = type(self.llm)._stream_chat(offline, _ANY_MESSAGES)
        return iter(
            chunks if self.chat else generic_utils.stream_chat_response_to_completion_response(chunks)
        )

    def _build(self, body: Json, *, streamed: bool) -> Any:
        """The SDK's object, which is made even of a body that breaks its schema."""
        if self.api is wire.CHAT:
            module, name = "openai.types.chat", "ChatCompletionChunk" if streamed else "ChatCompletion"
        else:
            module, name = "openai.types.responses", "ResponseStreamEvent" if streamed else "Response"
        return openai_object(getattr(sys.modules[module], name), body)


def _was_streamed(response: Json) -> bool:
    return any(
        isinstance(each, dict) and "$stream" in each for each in (response.get("native") or {}).values()
    )


def _from_sdk(raw: Any) -> bool:
    return type(raw).__module__.startswith("openai.types")


def _all_bodies(kept: list[Any]) -> bool:
    return all(type(each) is dict for each in kept)


def _body(raw: Any) -> Json:
    body: Json = raw.to_dict(mode="json", warnings=False)
    return body


class _OneReplyClient:
    """Stands in for an OpenAI client, and answers each `create` with the same reply."""

    def __init__(self, reply: Any, awaited: bool) -> None:
        self.chat = self.completions = self.responses = self
        self._reply, self._awaited = reply, awaited

    def create(self, **_: Any) -> Any:
        return self._later() if self._awaited else self._reply

    async def _later(self) -> Any:
        return self._reply


class _OfflineLLM:
    """An LLM with a client that has one reply. What its code sets, such as the last response's id, is kept."""

    max_retries = 0
    reuse_client = True

    def __init__(self, llm: AnyLLM, reply: Any) -> None:
        vars(self).update(
            stands_for=llm, _client=_OneReplyClient(reply, False), _aclient=_OneReplyClient(reply, True)
        )

    def _get_client(self) -> Any:
        return self._client

    def _get_aclient(self) -> Any:
        return self._aclient

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stands_for, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.stands_for, name, value)
