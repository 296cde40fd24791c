"""What a call sent and received, as labelled texts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from agenttape.cassette.event import Event, Json
from agenttape.cassette.growth import added_part
from agenttape.drift.steps import Step
from agenttape.text import counted
from agenttape.viewer.values import binary_size, hard_to_read_json, outline, shorten_images

_SOURCE_KEYS = ("source", "url", "file_path", "file_name", "title")
"""The keys of a document's metadata that may say where it came from, the most telling first."""
_ERROR_DETAILS = ("url", "body", "headers", "args", "attributes")


class Part(NamedTuple):
    """A labelled text: a message, a tool's arguments, a result."""

    label: str
    text: str
    is_data: bool = False
    caption: str = ""
    """A line that stands above the text, such as a document's source and score."""


def part(label: str, value: Any, caption: str = "") -> Part:
    if isinstance(value, str):
        return Part(label, shorten_images(value), False, caption)
    if size := binary_size(value):
        return Part(label, size, False, caption)
    return Part(label, outline(value), True, caption)


def message_parts(message: Json) -> list[Part]:
    """Returns a message's texts and tool calls. Of one that extends an earlier prompt, only the added text."""
    message = added_part(message)
    role, content, native = str(message.get("role")), message.get("content"), message.get("native")
    caption = "sent as an error" if isinstance(native, dict) and native.get("is_error") else ""
    parts = []
    for block in content if isinstance(content, list) else [content] if content else []:
        is_text = isinstance(block, dict) and block.get("type") == "text"
        parts.append(part(role, block.get("text") if is_text else block, caption))
    return parts + _tool_calls(message) or [Part(role, "")]


def setting_parts(head: Json) -> list[Part]:
    """Returns all that a model call sent beside its messages. Each tool is a part of its own."""
    parts = [part(key, value) for key, value in head.items() if value and key != "tools"]
    for tool in head.get("tools") or ():
        if isinstance(tool, dict) and isinstance(name := tool.get("name"), str):
            parts.append(part("tool", tool.get("description") or "", name))
            if schema := {key: item for key, item in tool.items() if key not in ("name", "description")}:
                parts.append(part("schema", schema))
        else:
            parts.append(part("tool", tool))
    return parts


def request_parts(event: Event) -> list[Part]:
    """Returns the request of any call but a model's."""
    parts: list[Part] = []
    for key, value in event.head.items():
        if key == "documents" and value:
            parts += _documents("candidate", value)
        elif key not in ("answers", "native", "method"):
            parts.append(part(key, value))
    return parts


def outcome_parts(step: Step) -> list[Part]:
    event = step.event
    error: Json = event.error or {}
    response: Json = event.response or error.get("partial") or {}
    if event.kind == "llm":
        texts = (("reasoning", "reasoning"), ("assistant", "content"), ("finish", "finish_reason"))
        parts = [part(label, response[key]) for label, key in texts if response.get(key)]
        parts += _tool_calls(response)
    elif event.kind == "embedding":
        parts = [Part("result", counted(len(response["vectors"]), "vector"))] if "vectors" in response else []
    else:
        parts = list(_response(response, is_error=step.failure is not None and event.error is None))
    if "artifact" in step.response:
        parts.append(part("artifact", step.response["artifact"]))
    if event.context:
        parts.append(part("context", event.context))
    if event.error is not None:
        parts += _error("error", event.error)
    return parts


def _tool_calls(message: Json) -> list[Part]:
    parts = []
    for call in message.get("tool_calls") or ():
        arguments = part("", call.get("arguments", {})).text
        gap = "\n" if "\n" in arguments else " "
        parts.append(Part("calls", f"{call.get('name')}{gap}{arguments}", True))
    return parts


def _response(response: Json, is_error: bool) -> Iterator[Part]:
    for key, value in response.items():
        label, captions = key, []
        if key == "result" and is_error:
            label, captions = "error", ["returned as the result, not raised"]
        if isinstance(value, str) and (parsed := hard_to_read_json(value)):
            value, captions = parsed, [*captions, "JSON in a text"]
        if key == "documents" and value:
            yield from _documents("document", value)
        elif key not in ("native", "chunks"):
            yield part(label, value, "; ".join(captions))


def _documents(label: str, documents: list[Any]) -> Iterator[Part]:
    for number, document in enumerate(documents, 1):
        caption = [f"{number} of {len(documents)}"]
        if not (isinstance(document, dict) and "content" in document):
            yield part(label, document, caption[0])
            continue
        metadata = dict(document.get("metadata") or {})
        if source_key := next((key for key in _SOURCE_KEYS if isinstance(metadata.get(key), str)), None):
            caption.append(metadata.pop(source_key))
        if isinstance(score := document.get("score"), int | float):
            caption.append(f"score {score:.4g}")
        if document.get("id") is not None:
            caption.append(f"id {document['id']}")
        yield part(label, document["content"], ", ".join(caption))
        if metadata:
            yield part("metadata", metadata)


def _error(label: str, error: Json) -> Iterator[Part]:
    """Yields an error and its details, and then the same for the error that led to it."""
    words = (error.get("type"), error.get("status"), error.get("message"))
    yield Part(label, ": ".join(str(word) for word in words if word))
    yield from (part(key, error[key]) for key in _ERROR_DETAILS if error.get(key))
    if error.get("cause"):
        yield from _error("cause", error["cause"])
    if isinstance(error.get("context"), dict) and not error.get("suppress_context", "cause" in error):
        yield from _error("cause", error["context"])
