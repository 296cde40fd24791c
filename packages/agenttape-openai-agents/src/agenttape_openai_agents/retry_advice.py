"""A custom model's `get_retry_advice`. It may rest on what the failed call left in the model, so it is served too."""

from __future__ import annotations

import weakref
from collections import deque
from typing import Any

from agents import Model, ModelRetryAdvice, ModelRetryAdviceRequest, ModelRetryNormalizedError

from agenttape.adapter import Call, Hook, Json, Needs, Tape, call
from agenttape_openai_agents.llm_call import adapter_native, with_adapter_native
from agenttape_openai_agents.model_call import ModelCall
from agenttape_openai_agents.processor import active_tape, on_processor_tape

__tracebackhide__ = True

_failures: weakref.WeakKeyDictionary[Tape, deque[tuple[Model, BaseException]]] = weakref.WeakKeyDictionary()
"""The latest errors whose advice is an event. For any other, such as an injected fault, the model is asked."""


class AdvisedCall(ModelCall):
    """A custom model's call. Its recorded error says whether the advice on it was recorded too."""

    def __init__(self, model: Model, args: tuple[Any, ...], kwargs: Json) -> None:
        super().__init__(model, args, kwargs)
        self._advisor, self._tape = model, active_tape()

    def dump_error(self, error: BaseException) -> Json:
        stored = super().dump_error(error)
        if self._tape is None or self._tape.options.offline or not _has_own_advice(self._advisor):
            return stored
        self._expect_advice(error)
        return with_adapter_native(stored, {**adapter_native(stored), "advised": True})

    def load_error(self, error: Json) -> BaseException:
        loaded = super().load_error(error)
        if adapter_native(error).get("advised"):
            self._expect_advice(loaded)
        return loaded

    def _expect_advice(self, error: BaseException) -> None:
        if self._tape:
            _failures.setdefault(self._tape, deque(maxlen=64)).append((self._advisor, error))


def _has_own_advice(model: Model) -> bool:
    """The SDK's provider models read their advice from the error alone."""
    module = getattr(model.get_retry_advice, "__module__", None) or ""
    return not module.startswith(("agents.models.", "agents.extensions."))


class _AdviceCall(Call):
    """Describes one question to a model about an error of its own."""

    def __init__(self, request: ModelRetryAdviceRequest) -> None:
        super().__init__("rpc", "model/retry_advice", {"params": {"attempt": request.attempt}})

    def dump(self, result: ModelRetryAdvice | None) -> Json:
        if result is None:
            return {"result": None}
        fields = {name: value for name, value in vars(result).items() if value is not None}
        if normalized := result.normalized:
            # The SDK takes only the fields that were given, and finds the others itself.
            fields["normalized"] = {
                name: getattr(normalized, name) for name in sorted(normalized._explicit_fields)
            }
        return {"result": fields}

    def load(self, response: Json) -> ModelRetryAdvice | None:
        if (fields := response.get("result")) is None:
            return None
        if "normalized" in fields:
            fields = {**fields, "normalized": ModelRetryNormalizedError(**fields["normalized"])}
        return ModelRetryAdvice(**fields)


def _get_retry_advice(original: Any) -> Any:
    def get_retry_advice(model: Model, request: ModelRetryAdviceRequest) -> Any:
        failures = _failures.get(tape, ()) if (tape := active_tape()) else ()
        if not any(each is model and error is request.error for each, error in tuple(failures)):
            return original(model, request)
        with on_processor_tape():
            return call(lambda: _AdviceCall(request), lambda: original(model, request))

    return get_retry_advice


SEAMS = [
    Hook("agents:Model.get_retry_advice", _get_retry_advice, instances=True),
    Needs("agents:ModelRetryNormalizedError._explicit_fields"),
    lambda patches: patches.on_reset(_failures.clear),
]
