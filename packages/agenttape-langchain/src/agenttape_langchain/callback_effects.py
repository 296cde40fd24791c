"""What a served tool told the run's callbacks: custom events and output deltas."""

from __future__ import annotations

from typing import Any

from langchain_core.runnables import config as configs

from agenttape.adapter import Call, Effect, Hook, Json, Seams
from agenttape.adapter.seams import Function
from agenttape_langchain.targets import CALLBACK_MANAGERS
from agenttape_langchain.tools import ToolRunCall
from agenttape_langchain.versions import since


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


SEAMS = Seams(
    [Hook(f"{manager}.on_custom_event", _noting_event) for manager in CALLBACK_MANAGERS],
    Hook(
        "langgraph.prebuilt.tool_node:ToolRuntime.emit_output_delta",
        _noting_delta,
        lazy=True,
        when=since("langgraph-prebuilt", "1.2"),
    ),
)
