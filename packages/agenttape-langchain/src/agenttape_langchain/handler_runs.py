"""Finding the callback handler of a run, and putting that run on the handler's tape.

A callback cannot do this itself: what it sets is lost in async code, and leaks out of a stream. So while a
handler is open, the methods by which a runnable is entered look for it among their arguments.
"""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager
from types import FrameType, MethodType
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.embeddings import Embeddings
from langchain_core.runnables import Runnable
from langchain_core.runnables.config import var_child_runnable_config

from agenttape.adapter import Attribute, Patches, Relay, Seams, WayIn
from agenttape.adapter.seams import Function, method
from agenttape.adapter.subclasses import Substitute, each_lookup
from agenttape_langchain.targets import CHAT_MODEL, RETRIEVER, TEXT_MODEL, TOOL, async_name

__tracebackhide__ = True

_OF_RUNNABLES = (
    *("invoke", "batch", "_call_with_config", "_batch_with_config"),
    *("stream", "transform", "batch_as_completed"),
)
_WHOLE = (*_OF_RUNNABLES, "run", "generate", "generate_prompt")
# In `chain.invoke(x, {"callbacks": [AgentTapeCallbackHandler(path)]})`, `invoke` is looked up before there is a
# handler. The steps of such a run are caught one by one, and these find its callbacks in their caller's variables.
_STEPS = (
    *("prep_inputs", "_call", "prep_outputs", "_iter_next_step", "_return"),
    *("_stream", "_generate_with_cache", "_generate_helper", "_run", "_get_relevant_documents"),
)
_STREAMS = ("stream", "transform", "batch_as_completed", "_stream", "_iter_next_step")
_OF_HOOKED_CLASSES = {
    CHAT_MODEL: ("generate", "generate_prompt", "_stream", "_generate_with_cache"),
    TEXT_MODEL: ("generate", "generate_prompt", "_stream", "_generate_helper"),
    TOOL: ("run", "_run"),
    RETRIEVER: ("_get_relevant_documents",),
}

_lock = threading.Lock()
_open: set[HandlerTape] = set()
_while_open = Patches("langchain_core", lambda module, action: None)
"""The hook on all runnables. It slows every lookup, so a plain `use_cassette` goes without it."""


class HandlerTape(WayIn):
    """A handler's tape. Runnables' entry methods are watched for as long as any is open."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.loose_runs: set[Any] = set()
        """The runs that began off the tape. Their own last callback ends them."""
        with _lock:
            if not _open:
                for base in (Runnable, Embeddings):  # The hook on embeddings hides a runnable mixin's.
                    each_lookup(_while_open, base, {name: [each] for name, each in _SUBSTITUTES.items()})
            _open.add(self)

    def close_unattended(self, *, failed: bool = False) -> None:
        with _lock:
            if self in _open:
                _open.remove(self)
                if not _open:
                    _while_open.undo()
        super().close_unattended(failed=failed)

    def scope(self, whole: bool) -> AbstractContextManager[None]:
        return self.run() if whole and not self.loose_runs else self.entered()


class TapedHandler(BaseCallbackHandler):
    """A callback handler that has a tape."""

    _handler_tape: HandlerTape


def _among(places: Iterable[Any], depth: int = 2) -> HandlerTape | None:
    """Looks in handlers, managers, configs, and lists of those. Of a long input, only the start is looked at."""
    for place in places:
        if isinstance(place, dict):
            place = place.get("callbacks")
        place = getattr(place, "handlers", place) if type(place).__module__.startswith("langchain") else place
        if isinstance(place, TapedHandler):
            return place._handler_tape
        if depth and type(place) in (list, tuple) and (handler_tape := _among(place[:32], depth - 1)):
            return handler_tape
    return None


def _handler_tape_of(
    instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any], config: Any
) -> HandlerTape | None:
    fields = getattr(instance, "__dict__", {})
    own = fields.get("callbacks"), fields.get("config")
    handler_tape = _among((*args[1:], *kwargs.values(), config, *own, var_child_runnable_config.get()))
    return (
        None if handler_tape is None or handler_tape.is_current or handler_tape.tape.closed else handler_tape
    )


def _entering(name: str, asynchronous: bool) -> Substitute:
    whole = name in _WHOLE
    ends = whole or name == "prep_outputs"  # A streamed chain saves its memory after its last callback.

    def make(function: Function, config: Any = None) -> Function:
        def call(instance: Any, /, *args: Any, **kwargs: Any) -> Any:
            if handler_tape := _handler_tape_of(instance, args, kwargs, config):
                with handler_tape.scope(ends):
                    return function(instance, *args, **kwargs)
            return function(instance, *args, **kwargs)

        async def acall(instance: Any, /, *args: Any, **kwargs: Any) -> Any:
            if handler_tape := _handler_tape_of(instance, args, kwargs, config):
                with handler_tape.scope(ends):
                    return await function(instance, *args, **kwargs)
            return await function(instance, *args, **kwargs)

        def stream(instance: Any, /, *args: Any, **kwargs: Any) -> Any:
            start = functools.partial(function, instance, *args, **kwargs)
            if not (handler_tape := _handler_tape_of(instance, args, kwargs, config)):
                return start()
            with handler_tape.entered():
                chunks = start()
            if whole and not handler_tape.loose_runs:
                return handler_tape.astream(chunks) if asynchronous else handler_tape.stream(chunks)
            relay = Relay(
                handler_tape.entered
            )  # A part of a run. The reader's code between chunks is not on the tape.
            return relay.aover(lambda: chunks) if asynchronous else relay.over(chunks)

        return stream if name in _STREAMS else acall if asynchronous else call

    usual = method(make)

    def substitute(instance: Any, value: Any, caller: FrameType) -> Any:
        if not _open or type(value) is not MethodType:
            return value
        if asynchronous and name not in _STREAMS and not _is_async(value):
            return value
        if whole:
            return usual(instance, value, caller)
        known = [caller.f_locals.get(key) for key in ("config", "run_manager")]
        return MethodType(functools.wraps(value.__func__)(make(value.__func__, known)), instance)

    return substitute


def _is_async(function: Any) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(inspect.unwrap(function))


_SUBSTITUTES = {
    each: _entering(name, each != name) for name in (*_WHOLE, *_STEPS) for each in (name, async_name(name))
}

# These classes have a hook of their own on lookups, which hides the one on `Runnable`.
SEAMS = Seams(
    Attribute(f"{owner}.{each}", _SUBSTITUTES[each])
    for owner, names in _OF_HOOKED_CLASSES.items()
    for name in (*_OF_RUNNABLES, *names)
    for each in (name, async_name(name))
)
