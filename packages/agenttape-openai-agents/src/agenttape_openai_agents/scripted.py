"""A scripted model and mock tools, for code that is handed its model or its tools."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from agents import FunctionTool, Model, ModelResponse, ModelRetryAdvice, ModelRetryAdviceRequest
from agents import tool as tools
from agents.models._openai_retry import get_openai_retry_advice
from openai.types.responses import ResponseStreamEvent

from agenttape import MockTool
from agenttape.adapter import Needs, Script, Tape
from agenttape_openai_agents.model_call import ModelCall
from agenttape_openai_agents.model_spans import GENERATION_SPAN

__tracebackhide__ = True


class ScriptedModel(Model):
    """A model that gives `replies` in turn, as `use_script` does. The agent's tools run for real.

    `model` is its name. `arguments` may give `faults`, `latency` and `limits`.
    """

    def __init__(
        self, replies: Any, *, model: str = "scripted", repeat_last: bool = True, **arguments: Any
    ) -> None:
        self.model = model
        self._script = Script(replies, repeat_last=repeat_last, **arguments)

    @property
    def tape(self) -> Tape:
        """What the model was sent, and what it answered."""
        return self._script.tape

    async def get_response(self, *args: Any, **kwargs: Any) -> ModelResponse:
        call = ModelCall(self, args, kwargs)
        with call.span:
            call.span.open(GENERATION_SPAN)
            response: ModelResponse = await self._script.acall(lambda: call)
        return response

    async def stream_response(self, *args: Any, **kwargs: Any) -> AsyncIterator[ResponseStreamEvent]:
        call = ModelCall(self, args, kwargs)
        with call.span:
            call.span.open(GENERATION_SPAN)
            async with aclosing(self._script.aiterate(lambda: call)) as events:
                async for event in events:
                    yield event

    def get_retry_advice(self, request: ModelRetryAdviceRequest) -> ModelRetryAdvice | None:
        return get_openai_retry_advice(request)


def as_tool(mock: MockTool) -> FunctionTool:
    """A `MockTool` as a tool of the SDK. The model is told of its errors as of any `@function_tool`'s."""

    async def invoke(context: Any, text: str) -> Any:
        return await mock.acall(**tools._parse_function_tool_json_input(tool_name=mock.name, input_json=text))

    return tools._build_wrapped_function_tool(
        name=mock.name,
        description=mock.description,
        params_json_schema=mock.parameters,
        invoke_tool_impl=invoke,
        on_handled_error=tools._build_handled_function_tool_error_handler(
            span_message="Error running tool (non-fatal)", log_label="Tool"
        ),
        strict_json_schema=False,
    )


SEAMS = [
    Needs("agents.models._openai_retry:get_openai_retry_advice"),
    Needs("agents.tool:_build_handled_function_tool_error_handler"),
    Needs("agents.tool:_build_wrapped_function_tool"),
    Needs("agents.tool:_parse_function_tool_json_input"),
]
