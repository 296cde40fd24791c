"""Which of a model's tool calls can be no gap: those that the runner answers, by itself or through a hook."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from agents import ModelResponse
from agents.models._run_context import get_model_run_owner

from agenttape.adapter import Hook, Needs, plumbing


class _EveryName:
    def __contains__(self, name: object) -> bool:
        return True


def safe_tools() -> Container[str]:
    """For a model call that is being made now. A program that calls the model itself also answers it itself."""
    return () if get_model_run_owner() is None else _EveryName()


def _process(original: Any) -> Any:
    """For a router that asks a provider's SDK, whose calls know nothing of the runner."""

    def process(*, response: ModelResponse, **kwargs: Any) -> Any:
        for item in response.output:
            plumbing(item.get("call_id") if isinstance(item, dict) else getattr(item, "call_id", None))
        return original(response=response, **kwargs)

    return process


SEAMS = [
    Hook("agents.run_internal.turn_resolution:process_model_response", _process),
    Needs("agents.models._run_context:get_model_run_owner"),
]
