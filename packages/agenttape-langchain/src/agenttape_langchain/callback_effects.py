"""What a served tool told the run's callbacks: custom events, output deltas, and its model calls."""

from __future__ import annotations

import copy
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, ChatMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables import config as configs
from langchain_core.tracers._streaming import _StreamingCallbackHandler

from agenttape import Event, adapter
from agenttape.adapter import Call, Effect, Hook, Json, Needs, Seams
from agenttape.adapter.seams import Function
from agenttape_langchain.templates import ReplyCodec, native_of, records
from agenttape_langchain.tools import ToolRunCall
from agenttape_langchain.versions import since

_MANAGERS = "langchain_core.callbacks.manager"


def _dispatch(call: Call, event: Json) -> None:
    manager = configs.get_callback_manager_for_config(configs.ensure_config())
    if manager.parent_run_id:
        manager.on_custom_event(event["name"], event["data"], run_id=manager.parent_run_id)


async def _adispatch(call: Call, event: Json) -> None:
    manager = configs.get_async_callback_manager_for_config(configs.ensure_config())
    if manager.parent_run_id:
        await manager.on_custom_event(event["name"], event["data"], run_id=manager.parent_run_id)


def _emit(call: Call, delta: Any) -> None:
    if isinstance(call, ToolRunCall) and call.runtime:
        call.runtime.emit_output_delta(delta)


_CUSTOM_EVENT = Effect("langchain.custom_event", _dispatch, _adispatch)
_DELTA = Effect("langchain.output_delta", _emit)


def _noting_event(original: Function) -> Function:
    def on_custom_event(manager: Any, name: str, data: Any, *args: Any, **kwargs: Any) -> Any:
        _CUSTOM_EVENT.record({"name": name, "data": data})
        return original(manager, name, data, *args, **kwargs)

    return on_custom_event


def _noting_delta(original: Function) -> Function:
    def emit_output_delta(runtime: Any, delta: Any) -> Any:
        _DELTA.record(
            delta,
            to=lambda call: isinstance(call, ToolRunCall) and call.given.call_id == runtime.tool_call_id,
        )
        return original(runtime, delta)

    return emit_output_delta


def _report_model_calls(call: Call, inner: list[Event]) -> None:
    """Tells the run's handlers of each chat model call in a served body, so that they count its usage."""
    for event in inner:
        native = native_of(event.outcome) if event.kind == "llm" else {}
        if not event.succeeded or not ("message" in native or "stream" in native):
            continue
        manager = configs.get_callback_manager_for_config(configs.ensure_config())
        manager.handlers = [each for each in manager.handlers if not _feeds_a_stream(each)]
        if manager.handlers:
            prompt = [_message(each) for each in event.request["messages"]]
            (run,) = manager.on_chat_model_start({"name": event.name}, [prompt], name=event.name)
            run.on_llm_end(_result(event))


def _feeds_a_stream(handler: BaseCallbackHandler) -> bool:
    """Whether a message reaches a stream depends on tags and subgraphs, which the event does not hold."""
    return isinstance(handler, _StreamingCallbackHandler)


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


def _result(event: Event) -> LLMResult:
    response = adapter.decode(dict(event.outcome))
    codec = ReplyCodec(event.name, None, None)
    output = None
    if "stream" in native_of(response):
        first, *rest = map(records.chat_chunk, codec.stream(response))
        generation: ChatGeneration = first + rest
    else:
        record = codec.whole(response)
        generation, output = records.chat_generation(record), record.get("llm_output")
    message = generation.message
    # LangChain does this between the provider's method and the callbacks.
    message.response_metadata = (
        (output or {}) | (generation.generation_info or {}) | message.response_metadata
    )
    return LLMResult(generations=[[generation]], llm_output=output)


adapter.on_inner_calls(_report_model_calls)

SEAMS = Seams(
    Needs("langchain_core.tracers._streaming:_StreamingCallbackHandler"),
    Hook(f"{_MANAGERS}:CallbackManager.on_custom_event", _noting_event),
    Hook(f"{_MANAGERS}:AsyncCallbackManager.on_custom_event", _noting_event),
    Hook(
        "langgraph.prebuilt.tool_node:ToolRuntime.emit_output_delta",
        _noting_delta,
        lazy=True,
        when=since("langgraph-prebuilt", "1.2"),
    ),
)
