"""A model call's arguments as a neutral request."""

from __future__ import annotations

import base64
import contextlib
import io
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, cast

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    MessageRole,
    TextBlock,
    ThinkingBlock,
    ToolCallBlock,
)
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.tools import BaseTool
from pydantic import BaseModel

from agenttape import wire
from agenttape.adapter import Json, credentials_of, headers_of, unkeepable_in_format_1
from agenttape.adapter.routers import fields_of
from agenttape.wire.messages import known_call
from agenttape_llamaindex.model_types import AnyLLM
from agenttape_llamaindex.versions import needs_of

# These fields stand in a request's `params`. Every other that is not transport stands in its `settings`.
_SETTINGS = (
    *("temperature", "top_p", "top_k", "seed", "stop", "stop_sequences", "max_tokens", "max_new_tokens"),
    *("max_output_tokens", "frequency_penalty", "presence_penalty", "repetition_penalty", "json_mode"),
    *("reasoning_effort", "thinking", "thinking_dict", "safe_mode", "random_seed"),
)
_BUNDLES = ("additional_kwargs", "generate_kwargs", "model_kwargs", "_generation_config")
# Beside transport: LlamaIndex's own switches, and what a request holds in another place.
_NOT_PARAMS = wire.transport.OF_CALL | {"formatted", "use_chat_completions", "extra_body", "tools"}
_NOT_SENT = frozenset({"tool_call_id", "call_id", "session_id", "images"})
_SCALARS = (str, int, float, bool)
_MEDIA = {"image": "image", "audio": "audio", "video": "video", "document": "data"}

SEAMS = needs_of(
    "llama-index-llms-google-genai", "llama_index.llms.google_genai.base:GoogleGenAI._generation_config"
)


def model_name(model: object) -> str:
    name = getattr(model, "model", None)
    if not isinstance(name, str):
        name = getattr(model, "model_name", None) or getattr(
            getattr(model, "metadata", None), "model_name", None
        )
    return plain(name) if isinstance(name, str) and name not in ("", "unknown") else type(model).__name__


def settings_of(model: object, names: Sequence[str] = _SETTINGS) -> Json:
    settings = {name: value for name in names if (value := vars(model).get(name)) is not None}
    for name in _BUNDLES:
        if isinstance(bundle := getattr(model, name, None), dict):
            settings.update(bundle)
    return settings


def openai_settings(openai_llm: Any, kwargs: Json) -> Json:
    """What one of LlamaIndex's OpenAI classes sends beside the messages."""
    return dict(openai_llm._get_model_kwargs(**kwargs))


def secrets_of(component: object, settings: Json | None = None) -> list[str]:
    """The keys and secret headers of a model or store, of its clients, and of one call's settings."""
    fields = fields_of(component)
    holders = map(fields.get, ("_client", "_aclient", "additional_kwargs"))
    return credentials_of(fields, *holders, settings)


def headers_in(model: object, settings: Json | None = None) -> dict[str, str]:
    """The headers that a model adds to its requests, and those in one call's settings."""
    fields = fields_of(model)
    return headers_of(fields.get("_client"), fields, settings)


def said_elsewhere(llm: AnyLLM, request: Json) -> set[str]:
    """The fields of an LLM whose effect the request shows in another place."""
    # The first two act before and after the call. The last changes with each reply, and is in `params`.
    names = {"pydantic_program_mode", "output_parser", "previous_response_id"}
    if "max_completion_tokens" in request["params"] or "max_output_tokens" in request["params"]:
        names.add("max_tokens")
    if request["tools"]:
        names.add("built_in_tools")
    first = request["messages"][0].get("content") if request["messages"] else None
    for name in ("system_prompt", "instructions"):
        text = getattr(llm, name, None)
        if text and isinstance(text, str) and isinstance(first, str) and first.startswith(text):
            names.add(name)
    for name in ("messages_to_prompt", "completion_to_prompt"):
        # LlamaIndex fills these in itself when the program gives none.
        if str(getattr(getattr(llm, name, None), "__module__", "")).startswith("llama_index.core."):
            names.add(name)
    return names


def params_of(settings: Json) -> Json:
    """What reaches the model. A client or a callback that is passed along does not."""
    params = wire.neutral_params({**settings, **(settings.get("extra_body") or {})}, _NOT_PARAMS)
    params = {name: plain(value) for name, value in params.items()}
    return {
        name: value
        for name, value in params.items()
        if type(value) in _SCALARS or (value not in ({}, []) and not unkeepable_in_format_1(value))
    }


def plain(value: Any) -> Any:
    """A setting as the data that a provider is sent."""
    if value is None or type(value) in _SCALARS:
        return value
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, BaseModel):
        return plain(value.model_dump(exclude_none=True))
    if isinstance(value, type) and issubclass(value, BaseModel):
        return value.model_json_schema()
    return value


def tools_of(tools: Any) -> list[Json]:
    found: list[Json] = []
    for tool in (tools.get("tools", [tools]) if isinstance(tools, Mapping) else tools) or ():
        if isinstance(tool, BaseTool):
            tool = tool.metadata.to_openai_tool(skip_length_check=True)
        elif type(tool) is not dict:
            tool = plain(tool)
        if not isinstance(tool, dict):
            tool = {"name": getattr(tool, "name", None) or getattr(tool, "__name__", type(tool).__name__)}
        found += map(wire.neutral_tool, tool.get("function_declarations") or [tool])
    return found


def messages_of(llm: AnyLLM, messages: Sequence[ChatMessage], *, extras: bool, thinking: bool) -> list[Json]:
    """`extras`, `thinking`: whether the provider is sent `additional_kwargs`, and earlier reasoning."""
    found = []
    for message in messages:
        # A whole conversation passes through here on every call, so the usual messages take the shortest way.
        fields = message.__dict__
        role, blocks = fields["role"], fields["blocks"]
        cls = type(blocks[0]) if len(blocks) == 1 else None
        if cls is ToolCallBlock and role is MessageRole.ASSISTANT:
            found.append({"role": "assistant", "tool_calls": [_call(blocks[0])]})
        elif cls is TextBlock and role is MessageRole.TOOL and not extras and (result := _result(fields)):
            found.append(result)
        else:
            found.append(
                _reply(llm, message, thinking) if role == "assistant" else _prompt(llm, message, extras)
            )
    return found


def _result(fields: Json) -> Json | None:
    text, call_id = fields["blocks"][0].__dict__["text"], fields["additional_kwargs"].get("tool_call_id")
    is_usual = type(text) is type(call_id) is str and text and call_id
    return {"role": "tool", "content": text, "tool_call_id": call_id} if is_usual else None


def _prompt(llm: AnyLLM, message: ChatMessage, extras: bool) -> Json:
    role, blocks, more = message.role.value, message.blocks, message.additional_kwargs
    if role in ("model", "chatbot"):
        return _reply(llm, message, extras)
    content: Any
    if len(blocks) == 1 and type(blocks[0]) is TextBlock:
        content = plain(blocks[0].text)
    else:
        content = wire.neutral_content([_block(block) for block in blocks])
    found: Json = {"role": role, "content": content} if content else {"role": role}
    if more:
        if call_id := more.get("tool_call_id") or more.get("call_id"):
            found["tool_call_id"] = plain(call_id)
        if extras and (native := params_of({k: v for k, v in more.items() if k not in _NOT_SENT})):
            found["native"] = native
    return found


def _reply(llm: AnyLLM, message: ChatMessage, thinking: bool) -> Json:
    """Its `additional_kwargs` are the provider's remarks on the reply, and are not compared."""
    text, echoed = "", []
    for block in message.blocks:
        if type(block) is ToolCallBlock:
            continue
        if isinstance(block, TextBlock):
            text += block.text
        elif not isinstance(block, ThinkingBlock):
            echoed.append(_block(block))
        elif thinking and block.additional_information:
            # Without its text, so that an edited `reasoning` still matches.
            marks = {key: block.additional_information.get(key) for key in ("id", "signature", "data")}
            echoed.append({"type": "thinking", **{key: plain(mark) for key, mark in marks.items() if mark}})
    found: Json = {"role": "assistant", "content": plain(text)} if text else {"role": "assistant"}
    if calls := calls_of(llm, message):
        found["tool_calls"] = calls
    if echoed:
        found["echoed"] = echoed
    return found


def calls_of(llm: AnyLLM, message: ChatMessage) -> list[Json]:
    """A message's tool calls, from its blocks or from wherever this LLM keeps them."""
    calls = [_call(block) for block in message.blocks if type(block) is ToolCallBlock]
    if calls or not any("tool" in key or "function" in key for key in message.additional_kwargs):
        return calls
    with contextlib.suppress(Exception):  # An LLM that cannot read the message finds no calls in it either.
        selections = cast("FunctionCallingLLM", llm).get_tool_calls_from_response(
            ChatResponse(message=message), error_on_no_tool_call=False
        )
        return [
            wire.neutral_call(each.tool_id, each.tool_name, plain(each.tool_kwargs)) for each in selections
        ]
    return [
        wire.neutral_call(call.get("id"), call["function"].get("name"), call["function"].get("arguments"))
        for call in plain(message.additional_kwargs.get("tool_calls") or [])
        if isinstance(call, dict) and isinstance(call.get("function"), dict)
    ]


def _call(block: ToolCallBlock) -> Json:
    fields = block.__dict__
    id, name, arguments = fields["tool_call_id"], fields["tool_name"], fields["tool_kwargs"]
    return (arguments and known_call(id, name, arguments)) or wire.neutral_call(
        id, name, plain(arguments) or {}
    )


def _block(block: Any) -> Json:
    kind = block.block_type
    if kind == "text":
        return {"type": "text", "text": plain(block.text)}
    if kind not in _MEDIA:
        fields = block.model_dump(exclude_none=True, exclude={"block_type"})
        return {"type": kind, **plain(fields)}
    data = getattr(block, _MEDIA[kind])
    if isinstance(data, io.IOBase):
        data = base64.b64encode(read_in_place(data))
    elif not data and block.path:
        data = base64.b64encode(Path(block.path).read_bytes())
    mime = getattr(block, f"{kind}_mimetype", None) or f"{kind}/{getattr(block, 'format', None) or '*'}"
    found = {
        "type": "file" if kind == "document" else kind,
        "url": f"data:{mime};base64,{data.decode()}" if data else str(block.url),
        "detail": getattr(block, "detail", None),
        "filename": getattr(block, "title", None),
    }
    return {key: value for key, value in found.items() if value and value != "auto"}


def read_in_place(file: Any) -> bytes:
    """All of an open file, which is left where it was."""
    at = file.tell()
    file.seek(0)
    data: bytes = file.read()
    file.seek(at)
    return data
