"""Before a model call, CrewAI asks the provider how many tokens the conversation has.

As HTTP, each of those requests would repeat the whole conversation, which the model call compares anyway. So the
event has only the count.
"""

from __future__ import annotations

from typing import Any

from crewai.llms.base_llm import BaseLLM

from agenttape import adapter
from agenttape.adapter import Call, Hook, Needs

__tracebackhide__ = True

_PROVIDERS = "crewai.llms.providers."


def _count(original: Any) -> Any:
    if not original.__module__.startswith(_PROVIDERS):
        return original

    def count(model: Any, /, messages: Any, *args: Any, **kwargs: Any) -> Any:
        def describe() -> Call | None:
            if original.__module__.startswith(f"{_PROVIDERS}openai.") and model._on_compatible_server():
                return None  # CrewAI only estimates there.
            size = 1 if isinstance(messages, str) else len(messages)
            return Call("rpc", "count_tokens", {"params": {"model": model.model, "messages": size}})

        if (tape := adapter.current_tape()) and tape.mode == "script":
            return BaseLLM.get_input_tokens_count(model, messages, *args, **kwargs)
        return adapter.call(describe, lambda: original(model, messages, *args, **kwargs))

    return count


SEAMS = [
    Hook("crewai.llms.base_llm:BaseLLM.get_input_tokens_count", _count, subclasses=True),
    Needs(f"{_PROVIDERS}openai.completion:OpenAICompletion._on_compatible_server", lazy=True),
]
