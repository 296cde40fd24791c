"""Subclasses that override a public method, and so may never reach the private one that is the seam."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult, Generation, LLMResult

from agenttape import adapter
from agenttape.adapter import Call, Json
from agenttape_langchain.interrupts import Interrupts
from agenttape_langchain.lookups import Catch
from agenttape_langchain.model_calls import ChatCall, TextCall
from agenttape_langchain.retrieval import RetrievalCall, awaiting, calling
from agenttape_langchain.tools import Input, ToolCall

# `EnsembleRetriever.invoke` only asks its retrievers and ranks what they return, so it runs for real.
_FRAMEWORK = ("langchain_core.", "langchain_classic.retrievers.ensemble", "langchain.retrievers.ensemble")
_SEAMS = {"_generate", "_agenerate", "_stream", "_astream", "_call", "_acall"}
_ONE_INPUT = {"invoke", "ainvoke", "stream", "astream"}
_MANY_INPUTS = {"batch", "abatch", "generate", "agenerate", "generate_prompt", "agenerate_prompt"}


class _ChatInvocation(ChatCall):
    def dump(self, result: Any) -> Json:
        if not isinstance(result, BaseMessage):
            raise TypeError(f"{self.name}.invoke returned a {type(result).__name__}, not a message")
        return super().dump(ChatResult(generations=[ChatGeneration(message=result)]))

    def load(self, response: Json) -> Any:
        return super().load(response).generations[0].message


class _TextInvocation(TextCall):
    def dump(self, result: Any) -> Json:
        return super().dump(LLMResult(generations=[[Generation(text=result)]]))

    def load(self, response: Json) -> Any:
        return super().load(response).generations[0][0].text


def _invocation(chat: bool, model: Any, args: tuple[Any, ...], kwargs: Json) -> Call:
    options = {key: value for key, value in kwargs.items() if key not in ("input", "config", "stop")}
    prompt = model._convert_input(args[0] if args else kwargs["input"])
    if chat:
        return _ChatInvocation(model, prompt.to_messages(), kwargs.get("stop"), None, options)
    return _TextInvocation(model, prompt.to_string(), kwargs.get("stop"), None, options)


def _tool_call(tool: Any, args: tuple[Any, ...], kwargs: Json) -> Call:
    value, call_id = (
        args[0] if args else kwargs.get("input", kwargs.get("tool_input")),
        kwargs.get("tool_call_id"),
    )
    if isinstance(value, dict) and value.get("type") == "tool_call":
        value, call_id = value["args"], value.get("id")
    return ToolCall(Input(tool, value, call_id), Interrupts(), paired=False)


def _retrieval(retriever: Any, args: tuple[Any, ...], kwargs: Json) -> Call:
    return RetrievalCall(retriever, args[:1], kwargs)


def _is_override(function: Any) -> bool:
    return not getattr(function, "__module__", "").startswith(_FRAMEWORK)


@functools.lru_cache(maxsize=256)
def _bypasses(function: Any) -> bool:
    """Whether a model's method is an override that shows no sign of handing the call on."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or not _is_override(function):
        return False
    names = set(_names(code))
    parents = names & {"super", "BaseChatModel", "BaseLLM"}
    own = names & (_ONE_INPUT | _MANY_INPUTS) - {function.__name__}
    return not (parents or names & _SEAMS or (own and function.__name__ != "invoke"))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _where(test: Any, catch: Catch) -> Catch:
    def caught(instance: Any, value: Any, caller: FrameType) -> Any:
        function = getattr(value, "__func__", None)
        return catch(instance, value, caller) if function is not None and test(function) else value

    return caught


def _refused(model: Any, value: Any, caller: FrameType) -> Any:
    @functools.wraps(value)
    def refuse(*args: Any, **kwargs: Any) -> Any:
        adapter.refuse(
            f"{type(model).__name__}.{value.__name__}, which overrides a public method of LangChain's,",
            "Implement _generate or _stream, or call super().",
        )
        return value(*args, **kwargs)

    # LangChain looks these up on whatever it is handed, so only a call can be refused.
    return refuse


def of_models(chat: bool) -> dict[str, Catch]:
    describe = functools.partial(_invocation, chat)
    catches = dict.fromkeys(_ONE_INPUT | _MANY_INPUTS, _refused)
    every: dict[str, Catch] = {**catches, "invoke": calling(describe), "ainvoke": awaiting(describe)}
    return {name: _where(_bypasses, catch) for name, catch in every.items()}


# Any override of a tool's or a retriever's method may act, so the whole of it is the body.
TOOL = {
    **dict.fromkeys(("invoke", "run"), _where(_is_override, calling(_tool_call))),
    **dict.fromkeys(("ainvoke", "arun"), _where(_is_override, awaiting(_tool_call))),
}
RETRIEVER = {
    "invoke": _where(_is_override, calling(_retrieval)),
    "ainvoke": _where(_is_override, awaiting(_retrieval)),
}
