"""A call of any LLM: its request, and its response as neutral fields and a template of the rest."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

from llama_index.core.base.llms.generic_utils import image_node_to_image_block
from llama_index.core.base.llms.types import ChatMessage, ImageBlock, TextBlock, ThinkingBlock, ToolCallBlock

from agenttape import wire
from agenttape.adapter import Call, Json, add_settings
from agenttape.wire import patch
from agenttape_llamaindex import react, requests, streams, templates
from agenttape_llamaindex.model_types import AnyLLM, Response
from agenttape_llamaindex.native import DIALECT, native_of, with_native
from agenttape_llamaindex.response_fields import (
    Edited,
    ResponseTexts,
    base_template,
    read_fields,
    same_fields,
)

_NATIVE_TYPES: dict[str, type] = {
    **dict.fromkeys(("reply", "cuts", "spellings"), dict),
    "stream": list,
    "through": list,
    "other": str,
    "completion": bool,
}

synthesized_messages: weakref.WeakValueDictionary[int, ChatMessage] = weakref.WeakValueDictionary()
"""Messages built from neutral fields alone. Their tool calls are blocks, which not every LLM looks for."""


def _typed_tool_calls(messages: list[ChatMessage]) -> list[Json]:
    """The tool calls that a program wrote as dicts. LlamaIndex sends these as they are, and shapes all else."""
    found = []
    for message in messages:
        calls = message.additional_kwargs.get("tool_calls")
        typed = isinstance(calls, list) and [call for call in calls if isinstance(call, dict)]
        if typed and not any(isinstance(block, ToolCallBlock) for block in message.blocks):
            found.append({"role": "assistant", "tool_calls": typed})
    return found


class ModelCall(Call):
    """Translates one call of any LLM. `prompt` is the messages of a chat, or the text of a completion."""

    def __init__(
        self,
        llm: AnyLLM,
        prompt: list[ChatMessage] | str,
        kwargs: Json,
        *,
        api: wire.Codec | None = None,
        awaited: bool = False,
    ) -> None:
        self.llm, self.api, self.awaited = llm, api, awaited
        self.chat = not isinstance(prompt, str)
        self.inner_methods: list[str] = []
        """The methods with callbacks of their own that the call went through."""
        self.settings = requests.openai_settings(llm, kwargs) if api else requests.settings_of(llm) | kwargs
        settings = dict(self.settings)
        if isinstance(prompt, str):
            messages = [{"role": "user", "content": requests.plain(prompt)}]
        else:
            thinking = not api or (api is wire.RESPONSES and bool(settings.get("store")))
            messages = requests.messages_of(llm, prompt, extras=not api, thinking=thinking)
        if api is wire.RESPONSES and (instructions := settings.pop("instructions", None)):
            messages.insert(0, {"role": "system", "content": instructions})
        request: Json = {
            "params": requests.params_of(settings),
            "tools": requests.tools_of(settings.get("tools")),
            "messages": messages,
        }
        if api:
            departures = [*api.form.of_tools(requests.plain(settings.get("tools")))]
            if api is wire.CHAT and not isinstance(prompt, str):
                departures += api.form.of_messages(_typed_tool_calls(prompt))
            request = wire.with_shape(request, departures)
        name = settings.get("model")
        name = requests.plain(name) if name and isinstance(name, str) else requests.model_name(llm)
        super().__init__("llm", name, request)
        self.safe_tools = _handoffs_among(request["tools"])
        self.provider = "openai" if api else "anthropic" if ".anthropic" in type(llm).__module__ else None
        self.credentials = requests.secrets_of(llm, self.settings)
        self.headers = requests.headers_in(llm, self.settings)
        add_settings(self, llm, kwargs, skip=requests.said_elsewhere(llm, request))

    def attach(self, images: Iterable[Any]) -> None:
        """Add the images that a `MultiModalLLM` takes beside its prompt."""
        blocks = [
            each if isinstance(each, ImageBlock) else image_node_to_image_block(each) for each in images
        ]
        message = ChatMessage(blocks=[TextBlock(text=self.request["messages"][0]["content"]), *blocks])
        self.request["messages"] = requests.messages_of(self.llm, [message], extras=False, thinking=False)

    def has_native(self, response: Json) -> bool:
        return DIALECT in (response.get("native") or ())

    def dump(self, result: Response) -> Json:
        response = read_fields(self.llm, result)
        template = templates.refer(templates.flatten(result), ResponseTexts(response).reference)
        change = patch.diff(base_template(response, self.chat), template)
        return self._with_native(response, {"reply": change} if change else {})

    def keep(self, chunk: Response) -> Any:
        return streams.record_chunk(self.llm, chunk, templates.flatten(chunk))

    def dump_stream(self, kept: list[Any]) -> Json:
        return self._with_native(*streams.dump(kept, self.chat))

    def _with_native(self, response: Json, native: Json) -> Json:
        if native and not self.chat:
            native["completion"] = True
        if self.inner_methods:
            native["through"] = self.inner_methods
        return with_native(response, native)

    def _native(self, response: Json) -> Json:
        native = native_of(response)
        for key, value in native.items():
            if not isinstance(value, _NATIVE_TYPES[key]):
                raise TypeError(f"native.{DIALECT}.{key} must be a {_NATIVE_TYPES[key].__name__}")
        self.inner_methods = native.get("through", [])
        return native if self.chat != bool(native.get("completion")) else {}

    def load(self, response: Json) -> Any:
        response, native = self._complete(response), self._native(response)
        result = None
        with contextlib.suppress(Edited):
            if "stream" in native:
                result = templates.build(*list(streams.recorded(response, native, self.chat))[-1])
                result.delta = None
            elif "reply" in native:
                template = patch.apply(base_template(response, self.chat), native["reply"])
                if isinstance(blocks := patch.dig(template, ("message", "blocks")), list):
                    # The patch of a block that an edit took away is left over, without a class.
                    template["message"]["blocks"] = [block for block in blocks if "@" in block]
                result = templates.build(template, ResponseTexts(response).resolve)
        if result is not None and same_fields(
            read_fields(self.llm, result), response, usage="reply" in native
        ):
            return result
        # After an edit, the template may have no place for what the response says.
        synthesized = self._synthesize(base_template(response, self.chat), ResponseTexts(response).resolve)
        if self.chat and result is not None and response.get("reasoning"):
            thoughts = (block for block in result.message.blocks if isinstance(block, ThinkingBlock))
            synthesized.message.blocks[0].additional_information = next(
                (b.additional_information for b in thoughts), {}
            )
        return synthesized

    def load_stream(self, response: Json) -> Iterable[Response]:
        return self._chunks(response, whole=True)

    def load_partial(self, response: Json) -> Iterable[Response]:
        return self._chunks(response, whole=False)

    def _chunks(self, response: Json, *, whole: bool) -> Iterator[Response]:
        response, native = self._complete(response), self._native(response)
        if "stream" in native:
            with contextlib.suppress(Edited):
                chunks = [templates.build(*step) for step in streams.recorded(response, native, self.chat)]
                fields = streams.summary([streams.record_chunk(self.llm, chunk) for chunk in chunks])
                if same_fields(fields, response, usage=True):
                    return iter(chunks)
        chunks = [self._synthesize(*step) for step in streams.synthesized(response, self.chat, whole=whole)]
        if whole and native:
            # Programs keep the last chunk, so it has all that was recorded, such as a signature to send back.
            chunks[-1] = ModelCall.load(self, response).model_copy(update={"delta": chunks[-1].delta})
        return iter(chunks)

    def _complete(self, response: Json) -> Json:
        """With the keys that a typed tool call may leave out."""
        response, step = react.with_action_text(self.request, response), len(self.request["messages"])
        calls = [
            {"id": f"call_{step}_{number}", "arguments": {}, **call}
            for number, call in enumerate(response.get("tool_calls") or (), 1)
        ]
        return {**response, "tool_calls": calls} if calls else response

    def _synthesize(self, template: Any, resolve: Any) -> Any:
        result = templates.build(template, resolve)
        if self.chat:
            synthesized_messages[id(result.message)] = result.message
        return result


def _handoffs_among(tools: list[Json]) -> set[str]:
    """The name of the tool by which an `AgentWorkflow` switches agents, if it is offered. It has no event."""
    return {
        "handoff"
        for tool in tools
        if tool.get("name") == "handoff"
        and "to_agent" in (tool.get("parameters") or {}).get("properties", ())
    }
