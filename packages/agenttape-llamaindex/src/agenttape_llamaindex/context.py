"""A tool call, and what the tool does to its workflow's `Context`: state, events and waiting for a person."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Iterator, MutableMapping
from contextvars import ContextVar
from typing import Any

from llama_index.core.tools import BaseTool
from llama_index.core.workflow import Context
from workflows.events import Event
from workflows.runtime.types.results import WaitingForEvent

from agenttape import MismatchError
from agenttape.adapter import Call, Hook, Json, Needs, Seams, acall, begin, call, current_tape, encode, refuse
from agenttape_llamaindex.hooks import Function, run_without_loop, set_during
from agenttape_llamaindex.native import native_of, with_native
from agenttape_llamaindex.versions import needs_of

__tracebackhide__ = True

selected: ContextVar[Any] = ContextVar("agenttape_llamaindex_selected", default=None)
"""The model's tool call that is being carried out."""
_running: ContextVar[ToolInvocation | None] = ContextVar("agenttape_llamaindex_tool", default=None)
# For each tape: the calls that wait for an event, and the one view of each store.
_suspended: weakref.WeakKeyDictionary[Any, dict[Any, ToolInvocation]] = weakref.WeakKeyDictionary()
_states: weakref.WeakKeyDictionary[Any, dict[int, _State]] = weakref.WeakKeyDictionary()

# The agent's own history, which grows with every step.
_AGENT_KEYS = frozenset({"memory", "scratchpad", "current_reasoning", "current_tool_calls"})
_ANNOUNCEMENT = ("llama_index.core.agent.workflow.workflow_events", "ToolCall")

_WAIT_PARAMETERS = ("waiter_event", "waiter_id", "requirements", "timeout")


def _writing(original: Function) -> Function:
    def write_event_to_stream(ctx: Context, ev: Event | None, *args: Any, **kwargs: Any) -> Any:
        if (tool := _running.get()) and tool.ctx is ctx:
            tool.effects.append({"write": ev})
        elif (type(ev).__module__, type(ev).__name__) == _ANNOUNCEMENT:
            # An agent's step announces the call and then makes it, in a task of its own.
            selected.set(ev)
        return original(ctx, ev, *args, **kwargs)

    return write_event_to_stream


def _sending(original: Function) -> Function:
    def send_event(ctx: Context, message: Event, step: str | None = None, **kwargs: Any) -> Any:
        if (tool := _running.get()) and tool.ctx is ctx:
            tool.effects.append({"send": message, "step": step} if step else {"send": message})
        return original(ctx, message, step, **kwargs)

    return send_event


def _waiting(original: Function) -> Function:
    async def wait_for_event(ctx: Context, event_type: type[Event], *args: Any, **kwargs: Any) -> Any:
        tool = _running.get()
        with set_during(_running, None):
            event = await original(ctx, event_type, *args, **kwargs)
        if tool and tool.ctx is ctx:
            tool.effects.append(
                {"wait": dict(zip(_WAIT_PARAMETERS, args, strict=False)) | kwargs, "got": event}
            )
        return event

    return wait_for_event


_AGENTS = "llama_index.core.agent.workflow"

SEAMS = Seams(
    Hook("workflows:Context.write_event_to_stream", _writing),
    Hook("workflows:Context.send_event", _sending),
    Hook("workflows:Context.wait_for_event", _waiting),
    (Needs(f"workflows:Context.wait_for_event.{name}") for name in _WAIT_PARAMETERS),
    Needs("workflows.runtime.types.results:WaitingForEvent"),
    Needs("workflows.events:DictLikeModel._data"),
    needs_of(
        "llama-index-workflows",
        "workflows.context.state_store:InMemoryStateStore.checkpoint",
        since=(2, 26, 1),
    ),
    Needs(":".join(_ANNOUNCEMENT), lazy=True),
    Needs(f"{_AGENTS}:BaseWorkflowAgent.parse_agent_output.memory", lazy=True),
    Needs(f"{_AGENTS}:BaseWorkflowAgent.parse_agent_output.current_tool_calls", lazy=True),
    Needs(f"{_AGENTS}:FunctionAgent.scratchpad_key", lazy=True),
    Needs(f"{_AGENTS}:ReActAgent.reasoning_key", lazy=True),
)


class ToolInvocation(Call):
    """Records or serves one call of a tool, with its effects on the workflow's `Context`.

    A tool that waits for an event is left by an exception and entered again. That is one event.
    """

    signals = (WaitingForEvent,)

    def __init__(self, tool: BaseTool, request: Json, ctx: Any) -> None:
        super().__init__("tool", tool.metadata.name or type(tool).__name__, request)
        self.ctx = ctx
        if isinstance(ctx, Context):
            self.state = _states.setdefault(current_tape(), {}).setdefault(id(ctx.store), _State(ctx.store))
        self._before: Json | None = None
        self.effects: list[Json] = []
        self._ran = False
        self._outcome: tuple[Any, Exception | None] | None = None

    def dump_result(self, result: Any) -> Json:
        return {"result": result}

    def load_result(self, response: Json, native: Json) -> Any:
        return super().load(response)

    def dump(self, result: Any) -> Json:
        response = self.dump_result(result)
        return self._with_native(response, response.pop("native", {}))

    def load(self, response: Json) -> Any:
        return self.load_result(response, self._native(response))

    def dump_error(self, error: BaseException) -> Json:
        return self._with_native(super().dump_error(error), {})

    def load_error(self, error: Json) -> BaseException:
        self._native(error)
        return super().load_error(error)

    def _with_native(self, stored: Json, native: Json) -> Json:
        return with_native(stored, {**native, "events": self.effects} if self.effects else native)

    def _native(self, stored: Json) -> Json:
        native = native_of(stored)
        self.effects = native.pop("events", [])
        if not all(effect.keys() & {"write", "send", "wait"} for effect in self.effects):
            raise ValueError("each of native's events must be a write, a send or a wait")
        return native

    def _body(self) -> Any:
        self._ran = True
        if self.state is not None:
            self._before = self.state.snapshot or _copy(dict(self.state))
            self.state.snapshot = None
        # A tool that this one calls is not the one that the model asked for.
        return set_during(selected, None)

    def _noted(self) -> Any:
        outer = _running.get()
        return set_during(_running, outer if outer and outer.ctx is self.ctx else self)

    def run(self, real: Callable[[], Any]) -> Any:
        def body() -> Any:
            with self._body(), self._noted():
                return real()

        try:
            return call(lambda: self, body)
        finally:
            for effect in () if self._ran else self.effects:
                self._send(effect)

    async def arun(self, real: Callable[[], Any]) -> Any:
        async def body() -> Any:
            with self._body(), self._noted():
                return await real()

        if self.state is None:
            return await acall(lambda: self, body)
        await self.state.load()
        waiting = _suspended.setdefault(current_tape(), {})
        key = (self.name, self.request.get("answers") or repr(self.request))
        earlier = waiting.pop(key, None)
        if earlier and earlier._ran:
            # Until the body begins again, the state looks as it did at first: all its changes count.
            self.state.snapshot = earlier._before
        invocation = earlier if earlier and not earlier._ran else self
        invocation.ctx = self.ctx
        try:
            return await invocation._once(body)
        except WaitingForEvent:
            waiting[key] = invocation
            raise
        finally:
            self.state.snapshot = None

    async def _once(self, body: Callable[[], Any]) -> Any:
        if self._outcome is None:
            try:
                self._outcome = await acall(lambda: self, body), None
            except Exception as error:
                if self._ran:
                    raise
                self._outcome = None, error
        for effect in () if self._ran else self.effects:
            await self._wait(effect) if "wait" in effect else self._send(effect)
        result, raised = self._outcome
        if raised:
            raise raised
        return result

    def _send(self, effect: Json) -> None:
        if "write" in effect:
            self.ctx.write_event_to_stream(effect["write"])
        elif "send" in effect:
            self.ctx.send_event(effect["send"], effect.get("step"))

    async def _wait(self, effect: Json) -> None:
        recorded = effect["got"]
        event = await self.ctx.wait_for_event(type(recorded), **effect["wait"])
        if encode(event) != encode(recorded):

            def mismatch() -> Call:
                raise MismatchError(
                    f"tool {self.name} waited for a {type(event).__name__} and was sent another one than when it "
                    "was recorded, so its recorded result does not hold. Send the same event, or record again."
                )

            begin(mismatch)  # What `describe` raises fails the tape, though the agent swallows it.


class _State(MutableMapping[str, Any]):
    """A store's present state. The store replaces that object on each write, so it is looked up on each use."""

    def __init__(self, store: Any) -> None:
        self._store = store
        self._last: Any = None
        self.snapshot: Json | None = None
        """Stands in for the present state."""

    async def load(self) -> None:
        self._last = await self._store.get("")
        if self._last is not await self._store.get("") and not hasattr(self._store, "checkpoint"):
            refuse("A tool that takes a Context whose store is not in memory")

    def _fields(self) -> Any:
        if self.snapshot is not None:
            return self.snapshot
        with contextlib.suppress(BlockingIOError):
            self._last = run_without_loop(self._store.get(""))
        return self._last.to_dict() if hasattr(self._last, "_data") else vars(self._last)

    def __getitem__(self, key: str) -> Any:
        return self._fields()[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._fields()[key] = value

    def __delitem__(self, key: str) -> None:
        del self._fields()[key]

    def __iter__(self) -> Iterator[str]:
        return iter([key for key in self._fields() if key not in _AGENT_KEYS])

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _copy(value: Any, depth: int = 8) -> Any:
    if type(value) is dict and depth:
        return {key: _copy(item, depth - 1) for key, item in value.items()}
    return value.copy() if type(value) in (list, set) else value
