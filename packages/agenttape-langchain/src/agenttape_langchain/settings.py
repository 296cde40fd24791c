"""What a model object says about a request: its provider, its name, and the settings that reach the model."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.runnables import RunnableBinding
from langchain_core.utils.function_calling import convert_to_openai_tool

from agenttape import wire
from agenttape.adapter import Json, unkeepable_in_format_1
from agenttape.wire import transport

_NAMES = ("model", "model_name", "model_id", "deployment_name", "azure_deployment", "deployment")
_NOT_PARAMS = frozenset(
    {
        # Format 1 cassettes of this adapter hold these two, so they would stop matching without them.
        *(transport.OF_CLIENT - {"retry", "include_usage"}),
        *_NAMES,
        *("tools", "model_kwargs", "output_version", "batch_size"),
        *("ls_structured_output_format", "structured_output_format"),
    }
)
# Integrations often leave these out of the parameters that they report, though they send them.
_UNREPORTED = (
    *("temperature", "top_p", "top_k", "max_tokens", "max_output_tokens", "num_predict", "seed", "stop"),
    *("stop_sequences", "format", "reasoning", "betas", "mcp_servers", "context_management"),
)
_SCALARS = (str, int, float, bool)


def provider_of(model: object) -> str | None:
    cls: Any = type(model)
    return _provider(cls)


@functools.lru_cache(maxsize=256)
def _provider(cls: type) -> str | None:
    packages = {base.__module__.partition(".")[0] for base in cls.__mro__}
    return next((name for name in ("openai", "anthropic") if f"langchain_{name}" in packages), None)


def name_of(model: object, params: Mapping[str, Any]) -> str:
    for names in (params, getattr(model, "__dict__", {})):
        for key in _NAMES:
            if isinstance(name := names.get(key), str) and name:
                return str.__str__(name)
    return type(model).__name__


def _reported(model: BaseChatModel | BaseLLM, stop: list[str] | None, kwargs: Json) -> Json:
    if isinstance(model, BaseChatModel):
        params = model._get_invocation_params(stop=stop, **kwargs)
    else:
        params = {**model._identifying_params, **({"stop": stop} if stop else {}), **kwargs}
    return {**(params.get("model_kwargs") or {}), **params}


def describe(model: BaseChatModel | BaseLLM, stop: list[str] | None, kwargs: Json) -> tuple[str, Json]:
    """The model's name, and a request's `params` and `tools`."""
    given = _reported(model, stop, kwargs)
    if provider_of(model) != "openai":
        fields = vars(model)
        given |= {key: fields[key] for key in _UNREPORTED if key in fields and given.get(key) is None}
        given |= wrapped(model)
    if stop:
        given["stop"] = stop
    params = {
        key: _setting(value)
        for key, value in wire.neutral_params(given, _NOT_PARAMS).items()
        if not key.startswith("_") and not (isinstance(value, dict | list) and not value)
    }
    request: Json = {"params": params} if params else {}
    if tools := given.get("tools"):
        request["tools"] = [wire.neutral_tool(_definition(tool)) for tool in tools]
    return name_of(model, given), request


def uses_responses_api(model: BaseChatModel | BaseLLM, kwargs: Json) -> bool | None:
    """Whether an OpenAI chat model sends this call to the Responses API. It is None if a model cannot say."""
    decide = getattr(model, "_use_responses_api", None)
    if decide is None:
        return None
    payload = {**getattr(model, "model_kwargs", {}), **kwargs}
    # LangChain looks into each tool, which it expects to be a mapping.
    payload["tools"] = [tool for tool in payload.get("tools") or () if isinstance(tool, dict)]
    return bool(decide(payload))


def wrapped(model: object) -> Json:
    """The models that a model holds. Their calls lie beneath its own, so they are part of its request."""
    found: Json = {}
    for key, value in getattr(model, "__dict__", {}).items():
        if value is None or type(value) in _SCALARS or value is model:
            continue
        inner, bound = (value.bound, value.kwargs) if isinstance(value, RunnableBinding) else (value, {})
        if isinstance(inner, BaseChatModel | BaseLLM):
            name, request = describe(inner, None, {k: v for k, v in bound.items() if k != "stop"})
            found[key.lstrip("_")] = {"name": name, **request}
        elif isinstance(inner, Embeddings):
            found[key.lstrip("_")] = {"name": name_of(inner, {}), **wrapped(inner)}
    # Under a name of its own, since a field such as `model` or `client` is left out as transport.
    return {"wraps": found} if found else {}


def _definition(tool: Any) -> Mapping[str, Any]:
    if isinstance(tool, Mapping):
        return tool
    try:
        return convert_to_openai_tool(tool)
    except (ValueError, TypeError):  # A provider's own object.
        dump = getattr(tool, "model_dump", None)
        return {
            "name": type(tool).__name__,
            "value": dump(mode="json", exclude_none=True) if dump else str(tool),
        }


def _setting(value: Any) -> Any:
    if value is None or type(value) in _SCALARS:
        return value
    if isinstance(value, Mapping):
        return {key: _setting(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_setting(item) for item in value]
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        return {"type": "json_schema", "json_schema": {"name": value.__name__, "schema": _schema(value)}}
    return getattr(value, "__name__", type(value).__name__) if unkeepable_in_format_1(value) else value


@functools.lru_cache(maxsize=64)
def _schema(cls: Any) -> Any:
    return cls.model_json_schema()
