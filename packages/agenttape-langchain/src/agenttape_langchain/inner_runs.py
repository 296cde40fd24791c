"""Telling a run's handlers and streams of the model, tool and retriever calls inside a served tool.

Each is acted out by an object that gives the recorded answer, so that LangChain fires the callbacks itself.
"""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import BaseMessage, ChatMessage, convert_to_messages
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables import config as configs
from langchain_core.tools import BaseTool
from langchain_core.tracers._streaming import _StreamingCallbackHandler

from agenttape import Event, adapter
from agenttape.adapter import Call, Json, Needs, Seams
from agenttape_langchain import commands
from agenttape_langchain.documents import load_document
from agenttape_langchain.run_labels import Reenactment
from agenttape_langchain.templates import ReplyCodec, native_of, records

_NAMESPACES = ("langgraph_checkpoint_ns", "checkpoint_ns")


class _Body:
    """The recorded calls in one body. It acts them out beneath the run that is current."""

    def __init__(self, children: dict[int | None, list[Event]], seq: int | None) -> None:
        self._children, self._seq = children, seq

    @classmethod
    def of(cls, inner: list[Event]) -> _Body:
        children: dict[int | None, list[Event]] = defaultdict(list)
        for event in inner:
            children[event.parent].append(event)
        return cls(children, inner[0].parent)

    def act(self) -> None:
        for actor, given, config in self._steps():
            actor.invoke(given, config)

    async def aact(self) -> None:
        for actor, given, config in self._steps():
            await actor.ainvoke(given, config)

    def _steps(self) -> Iterator[tuple[Runnable[Any, Any], Any, RunnableConfig]]:
        for event in self._children.get(self._seq, ()):
            body = _Body(self._children, event.seq)
            if step := _step(event, body):
                yield step
            else:
                yield from body._steps()


class _Model(Reenactment, BaseChatModel):
    codec: Any
    response: Any

    @property
    def _llm_type(self) -> str:
        return "recorded"

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        if not self.disable_streaming:
            return generate_from_stream(self._chunks())
        record = self.codec.whole(self.response)
        return ChatResult(generations=[records.chat_generation(record)], llm_output=record.get("llm_output"))

    async def _agenerate(self, *args: Any, **kwargs: Any) -> ChatResult:
        return self._generate()

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        return self._chunks()

    async def _astream(self, *args: Any, **kwargs: Any) -> AsyncIterator[ChatGenerationChunk]:
        for chunk in self._chunks():
            yield chunk

    def _chunks(self) -> Iterator[ChatGenerationChunk]:
        return map(records.chat_chunk, self.codec.stream(self.response))


class _Tool(Reenactment, BaseTool):
    body: Any
    result: Any

    def _run(self, /, *args: Any, **kwargs: Any) -> Any:
        self.body.act()
        return self.result

    async def _arun(self, /, *args: Any, **kwargs: Any) -> Any:
        await self.body.aact()
        return self.result


class _Retriever(Reenactment, BaseRetriever):
    body: Any
    documents: Any

    def _get_relevant_documents(self, query: str, *, run_manager: Any) -> Any:
        self.body.act()
        return self.documents

    async def _aget_relevant_documents(self, query: str, *, run_manager: Any) -> Any:
        await self.body.aact()
        return self.documents


def _step(event: Event, body: _Body) -> tuple[Runnable[Any, Any], Any, RunnableConfig] | None:
    """What acts out an event, with its input and config. None if the handlers are not to hear of it."""
    if not event.succeeded or event.kind not in ("llm", "tool", "retrieval"):
        return None
    native = native_of(event.outcome)
    is_chat = event.kind == "llm" and ("message" in native or "stream" in native)
    if not (is_chat or "run" in native):
        return None
    manager = configs.get_callback_manager_for_config(configs.ensure_config())
    if "run" not in native:
        # Whether a message reaches a stream depends on tags and subgraphs, which this event does not hold.
        manager.handlers = [
            each for each in manager.handlers if not isinstance(each, _StreamingCallbackHandler)
        ]
        manager.inheritable_handlers = list(manager.handlers)
    if not manager.handlers:
        return None
    response = adapter.decode(dict(event.outcome))
    labels = native_of(response).get("run", {})
    fields = {
        "name": labels.get("name", event.name),
        "tags": labels.get("tags"),
        "metadata": _metadata(labels, manager),
    }
    config: RunnableConfig = {"callbacks": manager}
    if event.kind == "tool":
        return *_tool(event, response, body, fields), config
    if event.kind == "retrieval":
        documents = [load_document(each) for each in response.get("documents", ())]
        return _Retriever(body=body, documents=documents, **fields), event.request["query"], config
    return _model(event, response, fields), [_message(each) for each in event.request["messages"]], config


def _metadata(labels: Json, manager: Any) -> Json:
    """A graph draws new ids for its tasks in every run, so a recorded namespace is moved beneath the present one."""
    metadata = dict(labels.get("metadata", {}))
    if present := manager.metadata.get(_NAMESPACES[0]):
        outer = present.split("|")
        for key in _NAMESPACES:
            if key in metadata:
                recorded = metadata[key].split("|")
                metadata[key] = "|".join(outer[: len(recorded)] + recorded[len(outer) :])
    return metadata


def _model(event: Event, response: Json, fields: Json) -> Runnable[Any, Any]:
    was_streamed = "stream" in native_of(response)
    model = _Model(
        codec=ReplyCodec(event.name, None, None),
        response=response,
        cache=False,
        disable_streaming=not was_streamed,
        **fields,
    )
    return model.bind(stream=True) if was_streamed else model


def _tool(event: Event, response: Json, body: _Body, fields: Json) -> tuple[BaseTool, Json]:
    native, result, call_id = native_of(response), response.get("result"), event.request.get("answers")
    if "around" in native:
        result = commands.load(native["around"], result, call_id, [])
    tool = _Tool(
        description="",
        args_schema={"type": "object", "properties": {}},
        response_format="content_and_artifact",
        body=body,
        result=(result, native.get("artifact")),
        **fields,
    )
    arguments = adapter.decode(event.request["arguments"])
    return tool, {"type": "tool_call", "name": event.name, "args": arguments, "id": call_id}


def _message(neutral: Json) -> BaseMessage:
    fields: Json = {key: neutral[key] for key in ("role", "name", "tool_call_id") if key in neutral}
    fields["content"] = copy.deepcopy(neutral.get("content") or "")
    if calls := neutral.get("tool_calls"):
        fields["tool_calls"] = [
            {"id": each.get("id"), "name": each["name"], "args": each.get("arguments")} for each in calls
        ]
    try:
        return convert_to_messages([fields])[0]
    except (ValueError, KeyError):
        return ChatMessage(role=fields["role"], content=fields["content"])


def _report(call: Call, inner: list[Event]) -> None:
    _Body.of(inner).act()


async def _areport(call: Call, inner: list[Event]) -> None:
    await _Body.of(inner).aact()


adapter.on_inner_calls(_report, _areport)

SEAMS = Seams(Needs("langchain_core.tracers._streaming:_StreamingCallbackHandler"))
