"""A generation or one of its chunks, to and from a *record*: a plain mapping of its fields, without defaults."""

from __future__ import annotations

from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.tool import invalid_tool_call
from langchain_core.output_parsers.openai_tools import parse_tool_call
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, Generation, GenerationChunk

from agenttape.adapter import Json, decode, encode
from agenttape_langchain import versions

MARKS_LAST_CHUNK = versions.CORE_1()


def copied(value: Any) -> Any:
    """Copies the lists and dicts in a value, and makes its texts plain. All else is shared."""
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    if type(value) is list:
        return [copied(item) for item in value]
    return str.__str__(value) if isinstance(value, str) else value


def record_of(generation: Generation) -> Json:
    message = getattr(generation, "message", None)
    record: Json = {"content": generation.text} if message is None else fields_of(message)
    if isinstance(message, AIMessageChunk):
        # These follow from `tool_call_chunks`.
        record.pop("tool_calls", None)
        record.pop("invalid_tool_calls", None)
    if message is not None and type(message) not in (AIMessage, AIMessageChunk):
        record["class"] = type(message).__qualname__
    if generation.generation_info is not None:
        record["generation_info"] = generation.generation_info
    return dict(copied(record))


def is_random_id(id: str | None) -> bool:
    """Whether an id is the random one that LangChain gives any new message, and replaces in a reply."""
    return id is not None and id.startswith("lc_") and not id.startswith("lc_run-")


def fields_of(message: BaseMessage) -> Json:
    fields = {**vars(message), **(message.model_extra or {})}
    if is_random_id(message.id):
        del fields["id"]
    return {
        key: value
        for key, value in fields.items()
        if key == "content"
        or (key != "type" and (value or value == "") and (key, value) != ("status", "success"))
    }


def chat_generation(record: Json) -> ChatGeneration:
    return ChatGeneration(message=_message(record, AIMessage), generation_info=record.get("generation_info"))


def chat_chunk(record: Json) -> ChatGenerationChunk:
    message = _message(record, AIMessageChunk)
    return ChatGenerationChunk(message=message, generation_info=record.get("generation_info"))


def text_generation(record: Json) -> Generation:
    return Generation(text=text_of(record), generation_info=record.get("generation_info"))


def text_chunk(record: Json) -> GenerationChunk:
    return GenerationChunk(text=text_of(record), generation_info=record.get("generation_info"))


def is_text(block: Any) -> bool:
    return (
        isinstance(block, dict) and block.get("type", "text") == "text" and isinstance(block.get("text"), str)
    )


def text_of(record: Json) -> str:
    content = record.get("content", "")
    if isinstance(content, str):
        return content
    return "".join(
        block if isinstance(block, str) else block["text"] if is_text(block) else "" for block in content
    )


def call_fields(calls: list[Json]) -> Json:
    """The `tool_calls` and `invalid_tool_calls` of a message that makes these neutral calls."""
    fields: Json = {}
    for call in calls:
        name, arguments, id = call["name"], call.get("arguments", {}), call.get("id")
        error = None
        if isinstance(arguments, str):
            try:
                parsed: Any = parse_tool_call(
                    {"function": {"name": name, "arguments": arguments}}, return_id=False
                )
                arguments = parsed["args"] if isinstance(parsed["args"], dict) else arguments
            except ValueError as failure:
                error = str(failure)
        if isinstance(arguments, str):
            invalid = invalid_tool_call(name=name, args=arguments, id=id, error=error)
            fields.setdefault("invalid_tool_calls", []).append(invalid)
        else:
            fields.setdefault("tool_calls", []).append(
                {"name": name, "args": arguments, "id": id, "type": "tool_call"}
            )
    return fields


def _message(record: Json, usual: type[BaseMessage]) -> Any:
    fields = {
        key: value for key, value in record.items() if key not in ("class", "generation_info", "llm_output")
    }
    if not MARKS_LAST_CHUNK:
        fields.pop("chunk_position", None)
    cls = _subclass(BaseMessage, record["class"]) if "class" in record else None
    return _build(cls or usual, {"content": "", **fields})


def _build(cls: type[BaseMessage], fields: Json) -> Any:
    """Only LangChain's own constructors run on a cassette's data. A subclass is built as a typed value is."""
    base: Any = next(base for base in cls.__mro__ if base.__module__.startswith("langchain_core.messages."))
    if base is cls:
        return cls(**fields)
    if base.model_fields["type"].is_required():
        fields = {"type": cls.model_fields["type"].default, **fields}
    stored = encode(base(**fields))
    stored["class"] = f"{cls.__module__}:{cls.__qualname__}"
    stored["value"] = {
        name: item for name, item in stored["value"].items() if name not in stored.get("unset", ())
    }
    return decode(stored)


def _subclass(base: type[BaseMessage], name: str) -> type[BaseMessage] | None:
    """Among the classes already defined: a cassette imports nothing."""
    if base.__qualname__ == name:
        return base
    return next(filter(None, (_subclass(child, name) for child in reversed(base.__subclasses__()))), None)
