"""A generateContent request, from Gemini's shape to the neutral one.

What is not in that shape raises, and the codec then stores the whole body as it is.
"""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire import call_ids
from agenttape.wire.neutral import neutral_message, rest
from agenttape.wire.shape import Form

# The settings that stand beside `generationConfig`. They join its keys in `params`.
_OUTER_PARAMS = frozenset({"toolConfig", "safetySettings", "cachedContent", "labels", "serviceTier"})
# A result has to be an object, so clients put any other value under one of these keys.
_RESULT_KEYS = ("result", "output", "return_value", "content", "error")
_JSON_START = re.compile(r'\s*(?:[{\["\d-]|true|false|null)')
_URL_SAFE = str.maketrans("-_", "+/")
_as_text = json.JSONEncoder(ensure_ascii=False, default=str).encode


@functools.lru_cache(maxsize=512)
def _camel_case(key: str) -> str:
    return re.sub(r"(?<=[a-z0-9])_([a-z])", lambda found: found[1].upper(), key)


def fields_of(mapping: Json) -> Json:
    """The fields of one of the API's own objects, without nulls. It takes `mime_type` for `mimeType`."""
    given = {key: value for key, value in mapping.items() if value is not None}
    fields = {_camel_case(key): value for key, value in given.items()}
    if len(fields) != len(given):
        raise ValueError("a field is given in both spellings")
    return fields


def _listed(value: Any) -> list[Any]:
    """The API takes a lone object for a list of one."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def neutral_request(body: Json, dialect: str) -> Json:
    """`body` has been through the codec's `with_path`."""
    fields = fields_of(body)
    for key in ("model", "stream", "$array"):
        fields.pop(key, None)
    params = fields_of(fields.pop("generationConfig", {}))
    if params.keys() & _OUTER_PARAMS:
        raise ValueError("generationConfig holds a setting that belongs beside it")
    params.update({key: fields.pop(key) for key in sorted(fields.keys() & _OUTER_PARAMS)})
    tools = [each for tool in _listed(fields.pop("tools", None)) for each in _tools(fields_of(tool))]
    messages = _system(fields.pop("systemInstruction", None)) + _messages(fields.pop("contents", None))
    request = rest({"params": params, "tools": tools, "native": fields and {dialect: fields}})
    return {**request, "messages": messages}


def count_calls(body: Json) -> int:
    """How many tool calls the model has made so far in a request's conversation."""
    return sum(
        isinstance(part, dict) and bool(part.get("functionCall") or part.get("function_call"))
        for content in _listed(body.get("contents"))
        if isinstance(content, dict) and content.get("role") == "model"
        for part in _listed(content.get("parts"))
    )


def _tools(tool: Json) -> Iterator[Json]:
    for declaration in map(fields_of, _listed(tool.pop("functionDeclarations", None))):
        neutral = {key: declaration.pop(key, None) for key in ("name", "description")}
        if "parametersJsonSchema" in declaration:
            neutral["parameters"] = declaration.pop("parametersJsonSchema")
        elif "parameters" in declaration:
            neutral["parameters"], declaration["schema_form"] = declaration.pop("parameters"), "openapi"
        yield rest({**neutral, "native": declaration})
    for name, settings in tool.items():
        yield {"name": name, "native": {name: settings}}


def _system(instruction: Any) -> list[Json]:
    if instruction is None:
        return []
    fields = fields_of(instruction)
    blocks = [_block(fields_of(part)) for part in _listed(fields.get("parts"))]
    # The API ignores this content's role, and clients give it various ones.
    return [neutral_message("system", blocks, rest(fields, ("parts", "role")))]


def _block(part: Json) -> Json:
    """A part that is neither the model's nor a tool's result."""
    if "type" in part or "url" in part:
        return {"type": "part", "part": part}
    if "text" in part:
        return {"type": "text", **part}
    for key, source in (("inlineData", "data"), ("fileData", "fileUri")):
        if key in part and isinstance((data := fields_of(part[key])).get(source), str):
            url, media = data.pop(source), str(data.get("mimeType"))
            if key == "inlineData":
                url = f"data:{data.pop('mimeType', '')};base64,{url.translate(_URL_SAFE)}"
            kind = "image" if media.startswith("image/") else "file"
            return {"type": kind, "url": url, **rest({**part, key: data})}
    return {"type": "part", "part": part}


class _Reply:
    """An earlier reply as it is sent back. One that was streamed may come as a content for each chunk."""

    def __init__(self, calls_before: int) -> None:
        self.count = calls_before
        """How many calls the conversation has, with those of this reply."""
        self._text = self._thought = ""
        self._calls: list[Json] = []
        self._echoed: list[Json] = []
        self._unanswered: list[tuple[Any, Json]] = []

    def add(self, content: Json) -> None:
        for part in map(fields_of, _listed(content.pop("parts", None))):
            signature = part.pop("thoughtSignature", None)
            holder = "part"
            if "functionCall" in part:
                self._add_call(fields_of(part.pop("functionCall")))
                holder = f"call {len(self._calls)}"
            elif "text" in part:
                holder = "thought" if part.pop("thought", None) else "text"
                if holder == "thought":
                    self._thought += part.pop("text")
                else:
                    self._text += part.pop("text")
            if part:
                self._echoed.append({"type": min(part), "part": part})
            if signature:
                self._echoed.append({"type": "thoughtSignature", "of": holder, "signature": signature})
        if content:
            self._echoed.append({"type": "content", "content": content})

    def _add_call(self, sent: Json) -> None:
        self.count += 1
        sent_id, name, arguments = sent.pop("id", None), sent.pop("name", ""), sent.pop("args", {})
        if not (isinstance(name, str) and isinstance(arguments, dict)):
            raise TypeError("a call has a name and an object of arguments")
        call_id = sent_id if call_ids.is_providers(sent_id) else call_ids.numbered(self.count)
        call = {"id": call_id, "name": name, "arguments": arguments}
        self._calls.append({**call, "native": sent} if sent else call)
        self._unanswered.append((sent_id, call))

    def answered_by(self, result_id: Any, name: Any) -> str | None:
        """The id of the call that a result answers. Without ids, the calls of one tool are answered in order."""
        for index, (sent_id, call) in enumerate(self._unanswered):
            if call["name"] == name and (sent_id == result_id or not (sent_id and result_id)):
                del self._unanswered[index]
                return str(call["id"])
        return None

    def message(self) -> Json:
        thoughts = [{"type": "thought", "text": self._thought}] if self._thought else []
        fields = {"content": self._text, "tool_calls": self._calls, "echoed": thoughts + self._echoed}
        return {"role": "assistant", **rest(fields)}


def _messages(contents: Any) -> list[Json]:
    found: list[Json] = []
    reply, is_open = _Reply(0), False
    for content in map(fields_of, _listed(contents)):
        role = content.pop("role", None) or "user"
        if role == "model":
            if not is_open:
                reply, is_open = _Reply(reply.count), True
            reply.add(content)
            continue
        if is_open:
            found.append(reply.message())
            is_open = False
        parts = [fields_of(part) for part in _listed(content.pop("parts", None))]
        native = content if role == "user" else {"role": role, **content}
        found += [_result(part, reply, native) for part in parts if "functionResponse" in part]
        blocks = [_block(part) for part in parts if "functionResponse" not in part]
        if blocks or not parts:
            found.append(neutral_message("user", blocks, native))
    return [*found, reply.message()] if is_open else found


def _result(part: Json, reply: _Reply, of_content: Json) -> Json:
    """A tool's message. Its text is the result alone, and `native` says how that was wrapped."""
    result = fields_of(part["functionResponse"])
    value = result.pop("response", None)
    call_id = reply.answered_by(result.pop("id", None), result.get("name"))
    if call_id:
        del result["name"]
    native = rest({**of_content, **part, "functionResponse": result})
    if isinstance(value, dict) and len(value) == 1 and (key := next(iter(value))) in _RESULT_KEYS:
        value = value[key]
        if key != "result":
            native["under"] = key
    else:
        native["bare"] = True
    if isinstance(value, str) and _spells_json(value):
        native["quoted"] = True  # Otherwise the text "17" and the number 17 would be one result.
    text = value if isinstance(value, str) else _as_text(value)
    return neutral_message("tool", text, native, tool_call_id=call_id)


def result_in(message: Json) -> Any:
    """The value that a tool's message was made from."""
    text, native = message.get("content", ""), message.get("native", {})
    value = json.loads(text) if _spells_json(text) and not native.get("quoted") else text
    # No client wraps a tool's own result under this key.
    return {"error": value} if native.get("under") == "error" else value


def _spells_json(text: str) -> bool:
    if not _JSON_START.match(text):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


class GeminiForm(Form):
    """The form of Gemini's contents."""

    def of_messages(self, messages: Any) -> Iterator[str]:
        results = [
            ["functionResponse" in part or "function_response" in part for part in _listed(each.get("parts"))]
            for each in _listed(messages)
        ]
        if any(flags != sorted(flags, reverse=True) for flags in results):
            yield "another part comes before a functionResponse"
        if any(any(one) and any(other) for one, other in pairwise(results)):
            yield "the results of one reply's calls stand in several contents"
