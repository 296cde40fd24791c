"""Stand-ins for code that is handed its model or its tools."""

from __future__ import annotations

import copy
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from llama_index.core.base.llms.types import ChatMessage, ChatResponse, LLMMetadata, ToolCallBlock
from llama_index.core.llms.callbacks import llm_chat_callback, llm_completion_callback
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.llms.llm import ToolSelection
from llama_index.core.tools import BaseTool, FunctionTool, ToolMetadata
from pydantic import ConfigDict, PrivateAttr, create_model

from agenttape import MockTool
from agenttape.adapter import Script
from agenttape_llamaindex.llm_calls import ModelCall
from agenttape_llamaindex.models import selections_in
from agenttape_llamaindex.tools import asks_for_structure

if TYPE_CHECKING:
    from agenttape import Tape

__tracebackhide__ = True


class _ScriptedCall(ModelCall):
    """Builds a scripted reply, with its tool calls in both places where LlamaIndex looks for them."""

    def _synthesize(self, template: Any, resolve: Any) -> Any:
        result = super()._synthesize(template, resolve)
        if self.chat and (selections := selections_in(result.message)):
            # LlamaIndex reads a streamed structure from a tool call only if it finds one here.
            result.message.additional_kwargs["tool_calls"] = selections
        return result


class ScriptedLLM(FunctionCallingLLM):
    """An LLM that gives the replies of a script in turn, as `agenttape.use_script` takes them.

    It needs no tape around it, and tools run for real. `tape` holds what it was sent and what it said.
    """

    model: str = "scripted"
    context_window: int = 128_000
    is_function_calling_model: bool = True
    _script: Script = PrivateAttr()

    def __init__(self, replies: Any, *, repeat_last: bool = True, **kwargs: Any) -> None:
        arguments = {name: kwargs.pop(name) for name in ("faults", "latency", "limits") if name in kwargs}
        super().__init__(**kwargs)
        self._script = Script(replies, repeat_last=repeat_last, **arguments)

    @classmethod
    def class_name(cls) -> str:
        return "ScriptedLLM"

    @property
    def tape(self) -> Tape:
        """What the model was sent, and what it answered."""
        return self._script.tape

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(
            model_name=self.model,
            context_window=self.context_window,
            is_chat_model=True,
            is_function_calling_model=self.is_function_calling_model,
        )

    def _describe(self, prompt: Sequence[ChatMessage] | str, kwargs: dict[str, Any]) -> Any:
        described = _ScriptedCall(self, prompt if isinstance(prompt, str) else list(prompt), kwargs)
        return lambda: described

    @llm_chat_callback()
    def chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> Any:
        return self._script.call(self._describe(messages, kwargs))

    @llm_chat_callback()
    async def achat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> Any:
        return await self._script.acall(self._describe(messages, kwargs))

    @llm_chat_callback()
    def stream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> Any:
        return self._script.iterate(self._describe(messages, kwargs))

    @llm_chat_callback()
    async def astream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> Any:
        return self._script.aiterate(self._describe(messages, kwargs))

    @llm_completion_callback()
    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return self._script.call(self._describe(prompt, kwargs))

    @llm_completion_callback()
    async def acomplete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return await self._script.acall(self._describe(prompt, kwargs))

    @llm_completion_callback()
    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return self._script.iterate(self._describe(prompt, kwargs))

    @llm_completion_callback()
    async def astream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return self._script.aiterate(self._describe(prompt, kwargs))

    def _prepare_chat_with_tools(
        self,
        tools: Sequence[BaseTool],
        user_msg: str | ChatMessage | None = None,
        chat_history: list[ChatMessage] | None = None,
        verbose: bool = False,
        allow_parallel_tool_calls: bool = False,
        tool_required: bool = False,
        **kwargs: Any,
    ) -> dict[str, Any]:
        messages = list(chat_history or ())
        if user_msg:
            messages.append(
                ChatMessage(role="user", content=user_msg) if isinstance(user_msg, str) else user_msg
            )
        specs = [tool.metadata.to_openai_tool(skip_length_check=True) for tool in tools]
        if tool_required and specs and not kwargs.get("tool_choice") and not asks_for_structure(tools):
            kwargs["tool_choice"] = "required"
        return {"messages": messages, "tools": specs, **kwargs}

    def _validate_chat_with_tools_response(
        self, response: ChatResponse, tools: Sequence[BaseTool], *args: Any, **kwargs: Any
    ) -> ChatResponse:
        """A structured output may be scripted as its JSON text, as it is for a provider with a JSON mode."""
        if asks_for_structure(tools) and not selections_in(response.message):
            tool, text = tools[0].metadata, response.message.content or ""
            if tool.fn_schema:
                tool.fn_schema.model_validate_json(text)
            response.message.blocks.append(
                ToolCallBlock(tool_name=tool.get_name(), tool_kwargs=json.loads(text))
            )
        return response

    def get_tool_calls_from_response(
        self, response: ChatResponse, error_on_no_tool_call: bool = True, **kwargs: Any
    ) -> list[ToolSelection]:
        selections = selections_in(response.message)
        if error_on_no_tool_call and not selections:
            raise ValueError("Expected at least one tool call, but got 0 tool calls.")
        return selections


def as_tool(mock: MockTool) -> FunctionTool:
    """A LlamaIndex tool with the mock's name, description and parameters, which calls the mock."""

    def describe(schema: dict[str, Any]) -> None:
        schema.update(copy.deepcopy(mock.parameters))

    def run(**arguments: Any) -> Any:
        return mock(**arguments)

    async def arun(**arguments: Any) -> Any:
        return await mock.acall(**arguments)

    schema = create_model(mock.name, __config__=ConfigDict(json_schema_extra=describe))
    return FunctionTool(run, ToolMetadata(mock.description, mock.name, schema), async_fn=arun)
