"""Subclasses that override a public method, and so may never reach the private one that is the seam."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult, Generation, LLMResult
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool

from agenttape import adapter
from agenttape.adapter import Attribute, Call, InvalidCall, Json, Seams
from agenttape.adapter.kinds import driven
from agenttape.adapter.seams import Function, method
from agenttape.adapter.subclasses import Substitute
from agenttape_langchain.interrupts import Interrupts
from agenttape_langchain.model_calls import ChatCall, TextCall
from agenttape_langchain.retrieval import RetrievalCall
from agenttape_langchain.safe_tools import SafeTools
from agenttape_langchain.targets import CHAT_MODEL, RETRIEVER, TEXT_MODEL, TOOL, async_name
from agenttape_langchain.tool_inputs import ToolInput
from agenttape_langchain.tools import ToolRunCall

# `EnsembleRetriever.invoke` only asks its retrievers and ranks what they return, so it runs for real.
_FRAMEWORK = ("langchain_core.", "langchain_classic.retrievers.ensemble", "langchain.retrievers.ensemble")
_SEAMS = {"_generate", "_agenerate", "_stream", "_astream", "_call", "_acall"}
_ONE_INPUT = {"invoke", "ainvoke", "stream", "astream"}
_MANY_INPUTS = {"batch", "abatch", "generate", "agenerate", "generate_prompt", "agenerate_prompt"}


class _ChatInvocation(ChatCall):
    """Stands for a chat model's own `invoke`, which returns a message."""

    def dump(self, result: Any) -> Json:
        if not isinstance(result, BaseMessage):
            raise TypeError(f"{self.name}.invoke returned a {type(result).__name__}, not a message")
        return super().dump(ChatResult(generations=[ChatGeneration(message=result)]))

    def load(self, response: Json) -> Any:
        return super().load(response).generations[0].message


class _TextInvocation(TextCall):
    """Stands for a completion model's own `invoke`, which returns a text."""

    def dump(self, result: Any) -> Json:
        return super().dump(LLMResult(generations=[[Generation(text=result)]]))

    def load(self, response: Json) -> Any:
        return super().load(response).generations[0][0].text


def _invocation(model: BaseChatModel | BaseLLM, /, *args: Any, **kwargs: Any) -> Call:
    options = {key: value for key, value in kwargs.items() if key not in ("input", "config", "stop")}
    try:
        prompt = model._convert_input(args[0] if args else kwargs.get("input"))  # type: ignore[arg-type]
    except (ValueError, NotImplementedError) as error:
        raise InvalidCall from error
    if isinstance(model, BaseChatModel):
        call = _ChatInvocation(model, prompt.to_messages(), kwargs.get("stop"), None, options)
        call.safe_tools = SafeTools()
        return call
    return _TextInvocation(model, prompt.to_string(), kwargs.get("stop"), None, options)


def _tool_call(tool: BaseTool, /, *args: Any, **kwargs: Any) -> Call:
    value, call_id = (
        args[0] if args else kwargs.get("input", kwargs.get("tool_input")),
        kwargs.get("tool_call_id"),
    )
    if isinstance(value, dict) and value.get("type") == "tool_call":
        value, call_id = value["args"], value.get("id")
    return ToolRunCall(ToolInput(tool, value, call_id), Interrupts(), paired=False)


def _retrieval(retriever: BaseRetriever, /, *args: Any, **kwargs: Any) -> Call:
    return RetrievalCall(retriever, *args[:1], **kwargs)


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


def _recorded(
    owner: str, name: str, describe: Callable[..., Call], test: Callable[[Any], bool]
) -> list[Attribute]:
    """Declares a method and its async twin, each of which is one event where its definition passes `test`."""

    def declared(name: str, driver: Function) -> Attribute:
        def make(function: Function) -> Function:
            return driven(function, lambda args, kwargs: describe(*args, **kwargs), driver)

        return Attribute(f"{owner}.{name}", _where(test, method(make)))

    return [declared(name, adapter.call), declared(async_name(name), adapter.acall)]


def _where(test: Callable[[Any], bool], substitute: Substitute) -> Substitute:
    def chosen(instance: Any, value: Any, caller: FrameType) -> Any:
        function = getattr(value, "__func__", None)
        return substitute(instance, value, caller) if function is not None and test(function) else value

    return chosen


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


SEAMS = Seams(
    [_recorded(model, "invoke", _invocation, _bypasses) for model in (CHAT_MODEL, TEXT_MODEL)],
    [
        Attribute(f"{model}.{name}", _where(_bypasses, _refused))
        for model in (CHAT_MODEL, TEXT_MODEL)
        for name in ("stream", "astream", *sorted(_MANY_INPUTS))
    ],
    # Any override of a tool's or a retriever's method may act, so the whole of it is the body.
    _recorded(TOOL, "invoke", _tool_call, _is_override),
    _recorded(TOOL, "run", _tool_call, _is_override),
    _recorded(RETRIEVER, "invoke", _retrieval, _is_override),
)
