"""A chat model that follows a script, and a `MockTool` as a LangChain tool."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import PrivateAttr

from agenttape.adapter import Script
from agenttape_langchain.model_calls import ChatCall

if TYPE_CHECKING:
    from agenttape import MockTool, Tape

__tracebackhide__ = True


class ScriptedChatModel(BaseChatModel):
    """Answers from `replies`, which are as in `agenttape.use_script`. Its `tape` shows what it was sent.

    It also takes `repeat_last`, `faults`, `latency` and `limits`. The agent's tools run for real.
    """

    model: str = "scripted"
    temperature: float | None = None
    max_tokens: int | None = None
    stop: list[str] | None = None
    streaming: bool = False

    _script: Script = PrivateAttr()

    def __init__(self, replies: Any, **fields: Any) -> None:
        own = {
            key: fields.pop(key) for key in ("repeat_last", "faults", "latency", "limits") if key in fields
        }
        super().__init__(**fields)
        self._script = Script(replies, **own)

    @property
    def tape(self) -> Tape:
        """What the model was sent, and what it answered."""
        return self._script.tape

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: Any = None, **kwargs: Any) -> Any:
        strict = kwargs.pop("strict", None)
        if tool_choice in ("any", True):
            kwargs["tool_choice"] = "required"
        elif isinstance(tool_choice, str) and tool_choice not in ("auto", "none", "required"):
            kwargs["tool_choice"] = {"type": "function", "function": {"name": tool_choice}}
        elif tool_choice:
            kwargs["tool_choice"] = tool_choice
        return self.bind(tools=[convert_to_openai_tool(tool, strict=strict) for tool in tools], **kwargs)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        result: ChatResult = self._script.call(lambda: ChatCall(self, messages, stop, None, kwargs))
        return result

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        result: ChatResult = await self._script.acall(lambda: ChatCall(self, messages, stop, None, kwargs))
        return result

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        return self._script.iterate(lambda: ChatCall(self, messages, stop, None, kwargs))

    def _astream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> AsyncIterator[ChatGenerationChunk]:
        return self._script.aiterate(lambda: ChatCall(self, messages, stop, None, kwargs))


def as_tool(mock: MockTool) -> BaseTool:
    """A LangChain tool with the mock's name, description and parameters, whose body is the mock."""

    def run(**arguments: Any) -> Any:
        return mock(**arguments)

    async def arun(**arguments: Any) -> Any:
        return await mock.acall(**arguments)

    schema = {"properties": {}, **mock.parameters}
    return StructuredTool(
        name=mock.name, description=mock.description, args_schema=schema, func=run, coroutine=arun
    )
