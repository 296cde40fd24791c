"""The messages of a model call, from each convention's attributes to the neutral shape."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from agenttape import wire
from agenttape.cassette.event import Json
from agenttape.cassette.render import AnyStyle, render
from agenttape.importing.otlp import Record, Span
from agenttape.importing.sources import Damaged, NotImportable, expect
from agenttape.storage import json_reader, syntax

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
_MESSAGE_RECORDS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


class Content(NamedTuple):
    """What a model was sent, and what it replied. Either is empty where it was not captured."""

    messages: list[Json]
    reply: Json


def content_of(span: Span) -> Content:
    if "gen_ai.input.messages" in span.attributes:
        return _from_parts(span)
    if sent := numbered(span.attributes, "llm.input_messages"):
        return _from_openinference(sent, numbered(span.attributes, "llm.output_messages"))
    if sent := numbered(span.attributes, "gen_ai.prompt"):
        return _from_traceloop(sent, numbered(span.attributes, "gen_ai.completion"))
    return _from_records(span.records)


def structured(value: Any, name: str) -> Any:
    """Returns the value of an attribute that may be written as JSON text."""
    if not isinstance(value, str):
        return value
    try:
        return json_reader.parse(value).data
    except syntax.Malformed as fault:
        if "too deep" in str(fault):
            raise Damaged(f"{name} is {fault}") from None
        raise NotImportable(
            f"{name} is not whole JSON, so it was probably cut short. Raise or unset "
            "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT"
        ) from None


def numbered(attributes: Json, prefix: str) -> list[Json]:
    """Returns the list that attributes such as `prefix.0.role` spell, with the rest of each name as a key."""
    items: dict[int, Json] = {}
    for name, value in attributes.items():
        if name.startswith(f"{prefix}."):
            number, _, key = name[len(prefix) + 1 :].partition(".")
            if number.isdecimal():
                items.setdefault(int(number), {})[key] = value
    return [items[number] for number in sorted(items)]


def _from_parts(span: Span) -> Content:
    """The GenAI conventions, in which a message is a list of parts."""
    instructions, sent, replies = (
        expect(structured(span.attributes.get(name) or [], name), list, name)
        for name in ("gen_ai.system_instructions", "gen_ai.input.messages", "gen_ai.output.messages")
    )
    if instructions:
        sent = [{"role": "system", "parts": instructions}, *sent]
    if any(_is_blank(message) for message in sent):
        return Content([], {})
    messages = [each for message in sent for each in _split(message)]
    if not replies:
        return Content(messages, {})
    parts = replies[0]["parts"]
    reasoning = "".join(p.get("content") or "" for p in parts if p["type"] in ("reasoning", "thinking"))
    reply = _split({"role": "assistant", "parts": parts})[-1]
    return Content(
        messages, {**reply, "reasoning": reasoning, "finish_reason": replies[0].get("finish_reason")}
    )


def _is_blank(message: Json) -> bool:
    """With content switched off, Pydantic AI still lists the parts."""
    return any(part["type"] == "text" and "content" not in part for part in message["parts"])


def _split(message: Json) -> list[Json]:
    """Each tool result becomes a message of its own."""
    results, calls, blocks = [], [], []
    for part in message["parts"]:
        if part["type"] == "tool_call_response":
            results.append(_result(part.get("id"), part.get("response", part.get("result"))))
        elif part["type"] == "tool_call":
            calls.append(wire.neutral_call(part.get("id"), part["name"], part.get("arguments")))
        elif part["type"] == "text":
            blocks.append({"type": "text", "text": part.get("content") or ""})
        elif message["role"] != "assistant":
            blocks.append(_media(part))
    if results and not (calls or blocks):
        return results
    return [*results, _message(message["role"], blocks, calls)]


def _media(part: Json) -> Json:
    media_type = part.get("mime_type") or part.get("media_type") or ""
    url = part.get("uri") or part.get("url")
    if part["type"] in ("blob", "binary"):
        url = f"data:{media_type};base64,{part.get('content')}"
    if not url:
        return part
    is_image = "image" in f"{part['type']} {part.get('modality')} {media_type}"
    return {"type": "image" if is_image else "file", "url": url}


def _result(call_id: Any, value: Any) -> Json:
    message = _message("tool", value if isinstance(value, str) else None, [], call_id)
    if value is None or isinstance(value, str):
        return message
    # The trace has the value, and not the text that the model was sent.
    return {**message, "content": AnyStyle(render(value)), "result": value}


def _message(role: Any, content: Any, calls: list[Json], call_id: Any = None) -> Json:
    role = _ROLES.get(expect(role, str, "a message's role"), role)
    if role == "assistant":
        message = wire.chat_messages([{"role": role, "content": content}])[0]
    else:
        message = {"role": role, "content": wire.neutral_content(content)}
    message |= {"tool_calls": calls, "tool_call_id": call_id and str(call_id)}
    return {key: value for key, value in message.items() if value}


def _from_openinference(sent: list[Json], replies: list[Json]) -> Content:
    def message(flat: Json) -> Json:
        calls = [
            wire.neutral_call(
                *(call.get(f"tool_call.{key}") for key in ("id", "function.name", "function.arguments"))
            )
            for call in numbered(flat, "message.tool_calls")
        ]
        blocks = [
            {"type": "image", "url": block["message_content.image.image.url"]}
            if "message_content.image.image.url" in block
            else {"type": "text", "text": block["message_content.text"]}
            for block in numbered(flat, "message.contents")
            if block.keys() & {"message_content.image.image.url", "message_content.text"}
            and block.get("message_content.type") != "reasoning"
        ]
        content = flat.get("message.content") or blocks
        return _message(
            flat.get("message.role", "assistant"), content, calls, flat.get("message.tool_call_id")
        )

    if any("__REDACTED__" in flat.values() for flat in (*sent, *replies)):
        return Content([], {})
    return Content([message(flat) for flat in sent], message(replies[0]) if replies else {})


def _from_traceloop(sent: list[Json], replies: list[Json]) -> Content:
    """The numbered attributes of Traceloop's older releases."""

    def message(flat: Json) -> Json:
        calls = [
            wire.neutral_call(call.get("id"), call.get("name"), call.get("arguments"))
            for call in numbered(flat, "tool_calls")
        ]
        content = flat.get("content")
        if flat.get("role") != "tool" and str(content).startswith('[{"type": '):
            content = structured(content, "a message's content")
        return _message(flat.get("role", "assistant"), content, calls, flat.get("tool_call_id"))

    reply = {**message(replies[0]), "finish_reason": replies[0].get("finish_reason")} if replies else {}
    return Content([message(flat) for flat in sent], reply)


def _from_records(records: list[Record]) -> Content:
    """The older GenAI conventions, which have a log record for each message."""
    messages: list[Json] = []
    reply: Json = {}
    for record in records:
        if record.name not in (*_MESSAGE_RECORDS, "gen_ai.choice"):
            continue
        body = record.body or record.attributes.get("gen_ai.event.content") or record.attributes
        body = expect(structured(body, record.name), dict, record.name)
        if record.name != "gen_ai.choice":
            messages.append(_from_body(body, _MESSAGE_RECORDS[record.name]))
        elif not reply:
            reply = _from_body(body.get("message") or {}, "assistant")
            reply["finish_reason"] = body.get("finish_reason")
    has_content = any("content" in message for message in messages)
    return Content(messages, reply) if has_content else Content([], {})


def _from_body(body: Json, role: str) -> Json:
    calls = [
        wire.neutral_call(call.get("id"), call["function"]["name"], call["function"].get("arguments"))
        for call in body.get("tool_calls") or ()
    ]
    if role == "tool":
        return _result(body.get("id"), body.get("content"))
    return _message(body.get("role") or role, body.get("content"), calls)


def parsed_or_text(value: Any) -> Any:
    """Returns the value that an attribute spells in JSON, or else the attribute."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
