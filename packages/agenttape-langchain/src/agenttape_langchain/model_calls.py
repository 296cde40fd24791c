"""The calls of chat models and of text-completion models."""

from __future__ import annotations

import copy
import sys
from collections.abc import Iterable
from typing import Any, cast

from langchain_core.language_models import BaseChatModel, BaseLLM, chat_models
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult, GenerationChunk, LLMResult

from agenttape.adapter import Call, Json, add_settings, credentials_of, headers_of, split
from agenttape_langchain import run_labels, settings, tokens, versions
from agenttape_langchain.client_errors import ClientCall
from agenttape_langchain.generated_names import GeneratedNames
from agenttape_langchain.messages import neutral_messages
from agenttape_langchain.templates import ReplyCodec, native_of, records
from agenttape_langchain.templates.records import copied

Model = BaseChatModel | BaseLLM
Chunk = ChatGenerationChunk | GenerationChunk

RUN_PREFIX: str = getattr(chat_models, "LC_ID_PREFIX" if versions.CORE_1() else "_LC_ID_PREFIX")
"""Begins the id that LangChain makes from a run's id, for a reply that has none."""

# Some releases close a stream with a chunk of their own, whose id only `_provider_message_id` can influence.
_KEEPS_STREAM_IDS = versions.CORE_0() or versions.PICKS_STREAM_ID()
_HANDLERS = {
    "openai": ("_handle_openai_bad_request", "_handle_openai_api_error", "langchain_openai.chat_models.base"),
    "anthropic": (
        "_handle_anthropic_bad_request",
        "_handle_anthropic_api_error",
        "langchain_anthropic.chat_models",
    ),
}


class ModelCall(ClientCall):
    """Describes a model's request and translates its reply. Chat and completion models each subclass it."""

    def __init__(
        self, model: Model, messages: Iterable[Any], stop: Any, run_manager: Any, kwargs: Json
    ) -> None:
        self.model, self.provider = model, settings.provider_of(model)
        self.credentials = credentials_of(model, kwargs)
        name, request = settings.describe(model, stop, kwargs)
        super().__init__("llm", name, request | {"messages": self._messages(messages)})
        # Only the API that is used counts, however the model came to choose it.
        responses = settings.uses_responses_api(model, kwargs)
        if responses:
            self.request["settings"] = {"use_responses_api": True}
        add_settings(self, model, kwargs, skip=() if responses is None else ("use_responses_api",))
        self.headers = headers_of(model, kwargs)
        self._names = GeneratedNames(self.request)
        self._real_request, self.request = self.request, self._names.numbered(self.request)
        self._codec = ReplyCodec(name, self._style(), kwargs.get("response_format"))
        self._run_manager = run_manager
        self._labels = run_labels.of_latest("llm")
        self._listener: tokens.TokenListener | None = None
        self._served: Json | None = None

    def as_format_1(self) -> Call:
        if not self._names.found:
            return self
        old = copy.copy(self)
        old.request = self._real_request
        return old

    def _messages(self, given: Any) -> list[Json]:
        raise NotImplementedError

    def _style(self) -> str | None:
        return self.provider

    def _chunk(self, record: Json) -> Chunk:
        raise NotImplementedError

    def listening(self) -> Any:
        """The run manager to hand to the real call."""
        self._listener = tokens.TokenListener()
        return self._listener.attached(self._run_manager)

    def token(self, chunk: Chunk) -> Json | None:
        """The callback that is due with a chunk. A live call has fired its own."""
        if self._served is None or self._run_manager is None or self._listener:
            return None
        return tokens.callback(chunk, native_of(self._served).get("tokens", {}))

    def inner_tokens(self) -> list[Json]:
        """The callbacks of a served call that streamed inside, and returned the whole."""
        served = self._served or {}
        if not served.get("chunks") or "message" not in native_of(served):
            return []
        pieces = split(served.get("content") or "", served["chunks"])
        return [due for piece in pieces if (due := self.token(self._chunk({"content": piece})))]

    def _dump(self, generations: list[Json], output: Any) -> Json:
        if not generations:
            return {"native": {"langchain": {"nothing": True}}}
        first, *more = generations
        text, heard = records.text_of(first), self._listener.tokens if self._listener else []
        if output is not None:
            first["llm_output"] = copied(output)
        response = self._codec.dump(
            [first], False, more=more, tokens=self._listener and self._listener.callback_style(0)
        )
        if heard and all(isinstance(token, str) for token in heard) and "".join(heard) == text:
            response["chunks"] = [len(token) for token in heard]
        return run_labels.labelled(self._names.numbered(response), self._labels)

    def keep(self, chunk: Chunk) -> tuple[Json, Chunk]:
        return records.record_of(chunk), chunk

    def is_whole(self, kept: list[tuple[Json, Chunk]]) -> bool:
        return bool(kept) and kept[-1][0].get("chunk_position") == "last"

    def dump_stream(self, kept: list[tuple[Json, Chunk]]) -> Json:
        copies = [copied(record) for record, _ in kept]
        for record, (_, chunk) in zip(copies, kept, strict=True):
            # LangChain has labelled the chunks since.
            given = getattr(getattr(chunk, "message", None), "id", None)
            if (
                given
                and not records.is_random_id(given)
                and (_KEEPS_STREAM_IDS or not given.startswith(RUN_PREFIX))
            ):
                record["id"] = given
        style = self._listener and self._listener.callback_style(len(kept))
        response = self._names.numbered(self._codec.dump(copies, True, tokens=style))
        return run_labels.labelled(response, self._labels)

    def load_stream(self, response: Json) -> Iterable[Chunk]:
        return self._chunks(response, whole=True)

    def load_partial(self, response: Json) -> Iterable[Chunk]:
        return self._chunks(response, whole=False)

    def _chunks(self, response: Json, whole: bool) -> Iterable[Chunk]:
        self._served = response = self._names.real(response)
        return map(self._chunk, self._codec.stream(response, whole))

    def load_error(self, error: Json) -> BaseException:
        """An SDK's error becomes the subclass that the integration turns it into, which middleware looks for."""
        loaded = super().load_error(error)
        if type(loaded).__module__.partition(".")[0] == self.provider and self._style():
            bad_request, other, module = _HANDLERS[self.provider]
            handle = getattr(
                sys.modules.get(module), bad_request if error.get("status") == 400 else other, None
            )
            if handle and isinstance(loaded, sys.modules[self.provider].APIError):
                try:
                    try:
                        raise loaded
                    except Exception:
                        handle(loaded)
                except Exception as converted:
                    return converted.with_traceback(None)
        return loaded


class ChatCall(ModelCall):
    """Stands for one call of a chat model. Its result is a `ChatResult`."""

    def _messages(self, given: Iterable[BaseMessage]) -> list[Json]:
        return neutral_messages(given, self.provider)

    def _chunk(self, record: Json) -> Chunk:
        return records.chat_chunk(record)

    def dump(self, result: ChatResult) -> Json:
        generations = [records.record_of(generation) for generation in result.generations]
        if self._run_manager is not None:
            for number, record in enumerate(generations):
                record.setdefault("id", f"{RUN_PREFIX}-{self._run_manager.run_id}-{number}")
        return self._dump(generations, result.llm_output)

    def load(self, response: Json) -> ChatResult:
        native = native_of(response)
        if "nothing" in native:
            return ChatResult(generations=[])
        if "stream" in native:
            chunks = cast("Iterable[ChatGenerationChunk]", self.load_stream(response))
            return chat_models.generate_from_stream(iter(chunks))
        self._served = response = self._names.real(response)
        first = self._codec.whole(response)
        more = native_of(response).get("more", ())
        generations = [records.chat_generation(record) for record in (first, *more)]
        return ChatResult(generations=generations, llm_output=first.get("llm_output"))


class TextCall(ModelCall):
    """One prompt of a text-completion model. Its result is an `LLMResult` for that prompt alone."""

    def _messages(self, given: str) -> list[Json]:
        return [{"role": "user", "content": str.__str__(given)}]

    def _style(self) -> str | None:
        return None

    def _chunk(self, record: Json) -> Chunk:
        return records.text_chunk(record)

    def dump(self, result: LLMResult) -> Json:
        return self._dump([records.record_of(each) for each in result.generations[0]], result.llm_output)

    def load(self, response: Json) -> LLMResult:
        native = native_of(response)
        if "nothing" in native:
            return LLMResult(generations=[[]])
        if "stream" in native:
            infos = [record.get("generation_info") or {} for record in self._codec.stream(response)]
            info = {key: value for each in infos for key, value in each.items() if value is not None}
            first: Json = {"content": response.get("content") or "", "generation_info": info or None}
        else:
            self._served = response
            first = self._codec.whole(response)
        generations = [records.text_generation(record) for record in (first, *native.get("more", ()))]
        return LLMResult(generations=[generations], llm_output=first.get("llm_output"))
