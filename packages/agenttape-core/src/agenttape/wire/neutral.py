"""The neutral form of tools, content and parameters, whichever provider's shape they come in."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire import transport
from agenttape.wire.arguments import parse_arguments

TEXT_TYPES = ("text", "input_text", "output_text")

_EMPTY: tuple[Any, ...] = (None, "", [], {})
_NOT_PARAMS = transport.IN_BODY | {"model"}


def rest(mapping: Mapping[str, Any], known: Container[str] = ()) -> Json:
    """The entries that are neither known nor empty."""
    return {key: value for key, value in mapping.items() if key not in known and value not in _EMPTY}


def neutral_params(body: Mapping[str, Any], known: Container[str] = ()) -> Json:
    """The settings in a request's body, without `known`, nulls, the model's name and transport options."""
    return {k: v for k, v in body.items() if v is not None and k not in _NOT_PARAMS and k not in known}


def neutral_tool(tool: Mapping[str, Any]) -> Json:
    """A tool of OpenAI's chat or responses API, or Anthropic's, as `{name, description, parameters}`.

    Empty keys are left out. Anything else, such as `strict` or a provider's own tool, goes under `native`.
    """
    flat = dict(tool)
    kind = flat.get("type")
    if kind in ("function", "custom") and isinstance(flat.get(kind), Mapping):
        flat.update(flat.pop(kind))
    if kind == "function" or (kind == "custom" and "input_schema" in flat):
        del flat["type"]
    if not flat.get("strict"):
        flat.pop("strict", None)
    name = flat.pop("name", None) or kind or "tool"
    description = flat.pop("description", None)
    parameters = flat.pop("input_schema" if "input_schema" in flat else "parameters", None)
    native = {key: value for key, value in flat.items() if value is not None}
    return rest({"name": name, "description": description, "parameters": parameters, "native": native})


def neutral_call(id: Any, name: Any, arguments: Any) -> Json:
    """A tool call. Arguments given as the text of a JSON object are parsed; other text stays as it is."""
    call = {"id": id} if isinstance(id, str) else {}
    return {**call, "name": name if isinstance(name, str) else "", "arguments": parse_arguments(arguments)}


def neutral_content(content: Any) -> str | list[Json]:
    """Content in any provider's shape. Blocks that are all text become one string, a line break between each.

    Otherwise each block is `{type: text, text}`, `{type: image, url}`, `{type: file, url}`, or as it was.
    """
    if content is None or isinstance(content, str):
        return content or ""
    blocks = [_block(block) for block in (content if isinstance(content, (list, tuple)) else [content])]
    if all(block.get("type") == "text" and isinstance(block.get("text"), str) for block in blocks):
        return "\n".join(block["text"] for block in blocks)
    return blocks


def _block(block: Any) -> Json:
    if not isinstance(block, Mapping):
        return {"type": "text", "text": block}
    kind = block.get("type")
    if kind in TEXT_TYPES:
        return {"type": "text", "text": block.get("text", ""), **rest(block, ("type", "text"))}
    if kind in ("image_url", "input_image"):
        image = block.get("image_url")
        fields = {**block, **(image if isinstance(image, Mapping) else {"url": image})}
        if fields.get("detail") == "auto":
            del fields["detail"]
        return {"type": "image", **rest(fields, ("type", "image_url"))}
    if kind == "input_file" or (kind == "file" and isinstance(block.get("file"), Mapping)):
        fields = {**block, **block.get("file", {})}
        url = fields.pop("file_data", None) or fields.pop("file_url", None)
        return {"type": "file", **rest({"url": url, **fields}, ("type", "file"))}
    source = block.get("source")
    if kind in ("image", "document") and isinstance(source, Mapping):
        url = source.get("url")
        if source.get("type") == "base64":
            url = f"data:{source.get('media_type')};base64,{source.get('data')}"
        if url:
            kind = "image" if kind == "image" else "file"
            return {"type": kind, "url": url, **rest(block, ("type", "source"))}
    return rest(block)


def neutral_message(role: Any, content: Any, native: Mapping[str, Any] | None = None, **more: Any) -> Json:
    """A message that is not the assistant's. What its text blocks hold besides text joins `native`."""
    message = {"role": role, **rest(more)} if more else {"role": role}
    text = content if type(content) is str else neutral_content(content)
    if text:
        message["content"] = text
    if isinstance(text, str) and isinstance(content, (list, tuple)):
        for block in content:
            if isinstance(block, Mapping) and len(block) > 2:
                native = {**(native or {}), **rest(block, ("type", "text"))}
    if native:
        message["native"] = native
    return message


def neutral_request(params: Json, tools: Any, messages: list[Json]) -> Json:
    request: Json = {"params": params} if params else {}
    if tools:
        request["tools"] = [neutral_tool(tool) for tool in tools]
    request["messages"] = messages
    return request
