"""`AgentTapeCallbackHandler`: LlamaIndex's own way in."""

from __future__ import annotations

import contextlib
import itertools
import os
import sys
import weakref
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Unpack

import llama_index.core
from llama_index.core import Settings
from llama_index.core.callbacks import CBEventType, EventPayload
from llama_index.core.callbacks.base_handler import BaseCallbackHandler
from workflows import Workflow
from workflows.events import Event
from workflows.handler import WorkflowHandler

from agenttape.adapter import Arguments, Hook, Needs, Seams, WayIn, current_tape

if TYPE_CHECKING:
    from agenttape import Tape

__tracebackhide__ = True

_trace: ContextVar[tuple[_HandlerRuns, contextlib.AbstractContextManager[None]] | None]
_trace = ContextVar("agenttape_llamaindex_trace", default=None)
_numbers = itertools.count()
_workflows: weakref.WeakKeyDictionary[Any, _HandlerRuns] = weakref.WeakKeyDictionary()


class AgentTapeCallbackHandler(BaseCallbackHandler):
    """Records or replays all that LlamaIndex does while this handler is in `Settings.callback_manager`.

    It takes the arguments of `use_cassette`. It is one tape over all its runs, and saves as each one ends.
    """

    def __init__(self, path: str | os.PathLike[str], **arguments: Unpack[Arguments]) -> None:
        super().__init__(event_starts_to_ignore=[], event_ends_to_ignore=[])
        self._runs = _HandlerRuns(path, **arguments)

    @property
    def tape(self) -> Tape:
        """The one tape of all its runs."""
        return self._runs.tape

    def close(self) -> None:
        """Save for the last time, and raise for a mismatch or an unplayed event."""
        self._runs.close()

    def __deepcopy__(self, memo: Any) -> AgentTapeCallbackHandler:
        return self

    def start_trace(self, trace_id: str | None = None) -> None:
        # LlamaIndex begins this trace of its own accord, and never ends it.
        if trace_id != "llama-index" and (runs := _responsible_handler([self])):
            entered = runs.entered()
            entered.__enter__()
            runs.open.append(entered)
            _trace.set((runs, entered))

    def end_trace(self, trace_id: str | None = None, trace_map: dict[str, list[str]] | None = None) -> None:
        if trace := _trace.get():
            runs, entered = trace
            _trace.set(None)
            if entered in runs.open:
                runs.open.remove(entered)
                entered.__exit__(None, None, None)
                runs.run_ended(sys.exception())

    def on_event_start(
        self,
        event_type: CBEventType,
        payload: Any = None,
        event_id: str = "",
        parent_id: str = "",
        **kwargs: Any,
    ) -> str:
        return event_id

    def on_event_end(
        self, event_type: CBEventType, payload: Any = None, event_id: str = "", **kwargs: Any
    ) -> None:
        # A stream ends after the trace that began it.
        if event_type == CBEventType.LLM and (runs := _newest_handler([self])) and not runs.open:
            raised = (payload or {}).get(EventPayload.EXCEPTION)
            if not isinstance(raised, GeneratorExit):
                runs.run_ended(raised)


class _HandlerRuns(WayIn):
    """Holds a handler's tape, and tracks which of its runs are under way."""

    def __init__(self, path: str | os.PathLike[str], **arguments: Unpack[Arguments]) -> None:
        super().__init__(path, **arguments)
        self.number = next(_numbers)
        self.open: list[Any] = []
        """The traces and workflows that are under way."""

    def following(self, result: Any) -> Any:
        """A call's result. If it is a stream, the run ends with that."""
        if isinstance(result, Generator):
            return self.stream(result)
        return self.astream(result) if isinstance(result, AsyncGenerator) else result

    @contextlib.contextmanager
    def ending(self, workflow: Any) -> Iterator[None]:
        raised = None
        try:
            yield
        except BaseException as error:
            raised = error
            raise
        finally:
            if workflow in self.open:
                self.open.remove(workflow)
            self.run_ended(raised)


def handler_for(component: object) -> _HandlerRuns | None:
    """The open handler that a component was given, or the one in `Settings`."""
    return _responsible_handler(getattr(getattr(component, "callback_manager", None), "handlers", ()))


def _responsible_handler(own: Iterable[Any]) -> _HandlerRuns | None:
    """The handler that is to take a call: one that has no tape around it, but for the one it was made in."""
    runs = _newest_handler(own)
    return runs if runs and current_tape() in (None, runs.tape.outer) else None


def _newest_handler(own: Iterable[Any]) -> _HandlerRuns | None:
    """A component keeps the handlers that `Settings` once had, so the one that was made last wins."""
    handlers = (*own, *getattr(Settings._callback_manager, "handlers", ()), llama_index.core.global_handler)
    found = [
        each._runs for each in handlers if isinstance(each, AgentTapeCallbackHandler) and not each.tape.closed
    ]
    return max(found, key=lambda runs: runs.number, default=None)


def _starting(original: Any) -> Callable[..., Any]:
    """A workflow, and so an agent, has no trace around it. Its run is followed from here instead."""

    def run(workflow: Workflow, /, *args: Any, **kwargs: Any) -> Any:
        agents = getattr(workflow, "agents", None)
        members = [workflow, *(agents.values() if isinstance(agents, dict) else ())]
        found = (handler_for(getattr(each, "llm", None)) for each in members)
        runs = next(filter(None, found), None)
        if runs is None:
            return original.__get__(workflow)(*args, **kwargs)
        with runs.entered():
            started = original.__get__(workflow)(*args, **kwargs)
        _workflows[started] = runs
        runs.open.append(started)
        return started

    return run


def _finishing(original: Callable[..., Any]) -> Callable[..., Any]:
    async def stop_event_result(started: WorkflowHandler) -> Any:
        runs = _workflows.get(started)
        with runs.ending(started) if runs else contextlib.nullcontext():
            return await original(started)

    return stop_event_result


def _streaming(original: Callable[..., Any]) -> Callable[..., Any]:
    async def followed(
        started: WorkflowHandler, events: AsyncGenerator[Event, None]
    ) -> AsyncGenerator[Event, None]:
        async with contextlib.aclosing(events):
            async for event in events:
                yield event
        with _workflows[started].ending(started):
            pass

    def stream_events(started: WorkflowHandler, *args: Any, **kwargs: Any) -> Any:
        events = original(started, *args, **kwargs)
        return followed(started, events) if started in _workflows else events

    return stream_events


SEAMS = Seams(
    Hook("workflows:Workflow.run", _starting),
    Hook("workflows.handler:WorkflowHandler.stop_event_result", _finishing),
    Hook("workflows.handler:WorkflowHandler.stream_events", _streaming),
    Needs("llama_index.core.settings:_Settings._callback_manager"),
    Needs("llama_index.core:global_handler"),
)
