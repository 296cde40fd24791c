"""The base templates. A cassette names the nearest one and stores only the difference.

They also make up the reply to an event that has no `native`. Cassettes depend on them: add, but never change.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from agenttape.adapter import Json
from agenttape.wire import patch
from agenttape_langchain.templates import key_order
from agenttape_langchain.templates.render import TemplateRun

_USAGE = {"input_tokens": "$input", "output_tokens": "$output", "total_tokens": "$total"}
_TOKENS = {"completion_tokens": "$output", "prompt_tokens": "$input", "total_tokens": "$total"}
_FINISH = {"finish_reason": "$finish", "normalized_finish_reason": "$normalized"}
_CALL = {"name": "$name", "args": "", "id": "$id", "index": "$index", "type": "tool_call_chunk"}
_PIECE = {"name": None, "args": "$piece", "id": None, "index": "$index", "type": "tool_call_chunk"}
_OPENAI_USAGE = {**_USAGE, "input_token_details": {}, "output_token_details": {}}
_ANTHROPIC_USAGE = {**_USAGE, "input_token_details": {"cache_read": 0, "cache_creation": 0}}
_STOP = {"stop_reason": "$stop_reason", "stop_sequence": None}
_RESPONSE = {
    "object": "response",
    "status": "completed",
    "metadata": {},
    "model": "$model",
    "model_name": "$model",
    "finish_reason": "completed",
    "normalized_finish_reason": "$normalized",
}
_RESPONSE_USAGE = {
    **_USAGE,
    "input_token_details": {"cache_read": 0},
    "output_token_details": {"reasoning": 0},
}
_ANTHROPIC_FINISH = {
    "finish_reason": "$stop_reason",
    "normalized_finish_reason": "$normalized",
    "finish_state": "complete",
}


def _templates(provider: str | None, **templates: Json) -> dict[str, Json]:
    made = {}
    for name, fields in templates.items():
        template = made[name] = {"content": "", "id": "$message", **fields}
        metadata = template.pop("response_metadata", {})
        if provider and metadata is not None:
            template["response_metadata"] = {**metadata, "model_provider": provider}
    return made


def _chat(provider: str | None, **templates: Json) -> dict[str, Json]:
    return _templates(
        provider,
        empty={},
        text={"content": "$content"},
        reasoning={"additional_kwargs": {"reasoning_content": "$reasoning"}},
        call={"tool_call_chunks": [_CALL]},
        piece={"tool_call_chunks": [_PIECE]},
    ) | _templates(provider, **templates)


STYLES = {
    "plain": _chat(
        None,
        whole={"content": "$content"},
        counted={
            "content": "$content",
            "usage_metadata": _USAGE,
            "generation_info": {"finish_reason": "$finish", "model_name": "$model"},
        },
        finish={"generation_info": {"finish_reason": "$finish", "model_name": "$model"}},
        usage={"usage_metadata": _USAGE},
    ),
    "openai": _chat(
        "openai",
        whole={
            "content": "$content",
            "additional_kwargs": {"refusal": None},
            "response_metadata": None,
            "usage_metadata": _OPENAI_USAGE,
            "generation_info": {"finish_reason": "$finish", "logprobs": None, **_FINISH},
            "llm_output": {
                "token_usage": {**_TOKENS, "completion_tokens_details": None, "prompt_tokens_details": None},
                "model_provider": "openai",
                "model_name": "$model",
                "system_fingerprint": None,
            },
        },
        finish={"generation_info": {**_FINISH, "model_name": "$model"}},
        usage={"usage_metadata": _OPENAI_USAGE, "response_metadata": None, "generation_info": {}},
        response={
            "content": [{"type": "text", "text": "$content", "annotations": []}],
            "response_metadata": {**_RESPONSE, "id": "$message"},
            "usage_metadata": _RESPONSE_USAGE,
        },
        block={"content": [{"type": "text", "text": "$content", "index": 0}]},
        block_piece={
            "content": [{"type": "function_call", "arguments": "$again", "index": "$block"}],
            "tool_call_chunks": [{**_PIECE, "index": "$block"}],
        },
        block_call={
            "content": [
                {
                    "type": "function_call",
                    "name": "$name",
                    "arguments": "",
                    "call_id": "$id",
                    "index": "$block",
                }
            ],
            "tool_call_chunks": [{**_CALL, "index": "$block"}],
        },
        completed={
            "content": [],
            "response_metadata": _RESPONSE,
            "usage_metadata": _RESPONSE_USAGE,
            "chunk_position": "last",
        },
    ),
    "anthropic": _chat(
        "anthropic",
        whole={
            "content": "$content",
            "response_metadata": _ANTHROPIC_FINISH,
            "usage_metadata": _ANTHROPIC_USAGE,
            "llm_output": {
                "model": "$model",
                **_STOP,
                "usage": {"input_tokens": "$input", "output_tokens": "$output"},
                "model_name": "$model",
            },
        },
        start={"response_metadata": {"model_name": "$model"}, "generation_info": {}},
        block={"content": [{"text": "$content", "type": "text", "index": 0}]},
        thinking={"content": [{"thinking": "$reasoning", "type": "thinking", "index": 0}]},
        call={
            "content": [{"id": "$id", "input": {}, "name": "$name", "type": "tool_use", "index": "$block"}],
            "tool_call_chunks": [{**_CALL, "index": "$block"}],
        },
        piece={
            "content": [{"partial_json": "$again", "type": "input_json_delta", "index": "$block"}],
            "tool_call_chunks": [{**_PIECE, "index": "$block"}],
        },
        finish={
            "response_metadata": {**_STOP, **_ANTHROPIC_FINISH},
            "usage_metadata": _ANTHROPIC_USAGE,
            "chunk_position": "last",
        },
    ),
}

_OPENAI_DETAILS = {
    "usage_metadata": {
        "input_token_details": {"audio": 0, "cache_read": 0},
        "output_token_details": {"audio": 0, "reasoning": 0},
    }
}
_OPENAI_COUNTS = {
    "completion_tokens_details": dict.fromkeys(
        ("accepted_prediction_tokens", "audio_tokens", "reasoning_tokens", "rejected_prediction_tokens"), 0
    )
    | {"text_tokens": None},
    "prompt_tokens_details": {"audio_tokens": 0, "cache_write_tokens": None, "cached_tokens": 0}
    | dict.fromkeys(("image_tokens", "text_tokens")),
}
_LIFETIMES = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0}
_ANTHROPIC_DETAILS = {
    "usage_metadata": {"input_token_details": _LIFETIMES},
    "llm_output": {
        "$set": {
            **dict.fromkeys(("id", "container", "diagnostics")),
            "model": "$model",
            "stop_details": None,
            **_STOP,
            "usage": {
                "cache_creation": dict(reversed(_LIFETIMES.items())),
                "cache_creation_input_tokens": 0,
                "cache_read_input_tokens": 0,
                "inference_geo": "not_available",
                "input_tokens": "$input",
                "output_tokens": "$output",
                **dict.fromkeys(("output_tokens_details", "server_tool_use")),
                "service_tier": "standard",
                "speed": None,
            },
            "model_name": "$model",
        }
    },
}

# The providers' own servers send these details, which compatible ones leave out.
STYLES["openai"]["detailed"] = patch.apply(
    STYLES["openai"]["whole"],
    {**_OPENAI_DETAILS, "llm_output": {"token_usage": _OPENAI_COUNTS, "id": None, "service_tier": "default"}},
)
STYLES["openai"]["detailed_usage"] = patch.apply(STYLES["openai"]["usage"], _OPENAI_DETAILS)
STYLES["anthropic"]["detailed"] = patch.apply(STYLES["anthropic"]["whole"], _ANTHROPIC_DETAILS)

# Before 1.0, langchain-openai names no provider, and repeats each tool call as the API sent it.
_OLD_WHOLE = patch.apply(
    STYLES["openai"]["whole"],
    {
        "generation_info": {"$drop": ["normalized_finish_reason"]},
        "llm_output": {"id": None, "service_tier": None, "$drop": ["model_provider"]},
    },
)


def _as_sent(id: str | None, arguments: str, name: str | None, **first: str) -> Json:
    function = {"arguments": arguments, "name": name}
    return {"tool_calls": [{**first, "id": id, "function": function, "type": name and "function"}]}


STYLES["openai"] |= _templates(
    None,
    old_whole=_OLD_WHOLE,
    old_whole_call=_OLD_WHOLE | {"additional_kwargs": _as_sent("$id", "$json", "$name") | {"refusal": None}},
    old_empty={},
    old_text={"content": "$content"},
    old_call={"additional_kwargs": _as_sent("$id", "", "$name", index="$index"), "tool_call_chunks": [_CALL]},
    old_piece={
        "additional_kwargs": _as_sent(None, "$again", None, index="$index"),
        "tool_call_chunks": [_PIECE],
    },
    old_finish={"generation_info": {"finish_reason": "$finish", "model_name": "$model"}},
)

_OWN = ("like", "call", "times", "order")
_MOST_NEAREST_NAMES, _LONGEST_TEMPLATE = 1000, 4000
_nearest_names: dict[tuple[str, str], str] = {}
"""A model's replies share a few templates. This only spares the search: any name would replay the same."""


def stored(style: str, templates: Iterable[tuple[Json, int]]) -> list[Any]:
    """Each run of equal templates as a base template's name, or as `{like, call, times, order}` and what differs."""
    entries: list[Any] = []
    for (template, call), equal in groupby(templates):
        name = _nearest(style, template)
        difference = patch.diff(STYLES[style][name], template)
        times = len(list(equal))
        entry = {
            **({"call": call} if call else {}),
            **({"times": times} if times > 1 else {}),
            **difference,
        }
        if order := key_order.changes(patch.apply(STYLES[style][name], difference), template):
            entry["order"] = order
        entries.append({"like": name, **entry} if entry else name)
    return entries


def _nearest(style: str, template: Json) -> str:
    """The reply's id is left out of the comparison, since no base template has one."""
    if "id" in (output := template.get("llm_output") or {}):
        template = {**template, "llm_output": {**output, "id": ""}}
    key = (style, repr(template))
    if (name := _nearest_names.get(key)) is None:
        name = min(STYLES[style], key=lambda name: len(repr(patch.diff(STYLES[style][name], template))))
        if len(_nearest_names) < _MOST_NEAREST_NAMES and len(key[1]) < _LONGEST_TEMPLATE:
            _nearest_names[key] = name
    return name


def run(style: str, entry: Any) -> TemplateRun:
    if isinstance(entry, str):
        return STYLES[style][entry], 0, 1
    difference = {key: value for key, value in entry.items() if key not in _OWN}
    template = STYLES[style][entry["like"]]
    if difference:
        template = patch.apply(template, difference)
    if "order" in entry:
        template = key_order.restored(template, entry["order"])
    return template, entry.get("call", 0), entry.get("times", 1)
