"""The computer tool. A batch of actions and its screenshot are one event, and no factory runs in replay."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from agents import AsyncComputer
from agents import tool as tools
from agents.run_internal import tool_actions
from openai.types.responses import ResponseComputerToolCall

from agenttape.adapter import Call, Hook, Json, Needs, acall, is_taping
from agenttape_openai_agents.objects import to_json
from agenttape_openai_agents.tool_invocation import ToolInvocation

__tracebackhide__ = True

_ACTION = "agents.run_internal.tool_actions:ComputerAction"

_context: ContextVar[Any] = ContextVar("agenttape_computer_context", default=None)


@AsyncComputer.register
class _RecordedComputer:
    """Stands for the computer that a factory made when the run was recorded."""

    def __init__(self, made: Json, tool: Any, context: Any) -> None:
        self.environment = made.get("environment")
        self.dimensions = tuple(made["dimensions"]) if made.get("dimensions") else None
        self._tool, self._context = tool, context

    async def real(self) -> Any:
        """Run the factory after all, for an action that is to be live."""
        made = tools._computer_cache[self._tool]
        if made[self._context].computer is self:  # type: ignore[comparison-overlap]
            del made[self._context]
        return await tools.resolve_computer(tool=self._tool, run_context=self._context)


class _FactoryCall(Call):
    """Describes a call of a computer's factory. Replay gives a `_RecordedComputer` in its place."""

    def __init__(self, tool: Any, context: Any) -> None:
        super().__init__("rpc", "computer/create", {})
        self._tool, self._context = tool, context

    def dump(self, result: Any) -> Json:
        made = {"environment": result.environment, "dimensions": to_json(result.dimensions)}
        return {"result": {name: value for name, value in made.items() if value is not None}}

    def load(self, response: Json) -> Any:
        computer: Any = _RecordedComputer(response.get("result") or {}, self._tool, self._context)
        made = tools._computer_cache.setdefault(self._tool, type(tools._computer_cache)())  # type: ignore[arg-type]
        made[self._context] = tools._ResolvedComputer(computer)
        return computer


def _resolve(original: Any) -> Any:
    async def resolve(*, tool: Any, run_context: Any) -> Any:
        def real() -> Any:
            return original(tool=tool, run_context=run_context)

        if is_taping():
            _context.set(run_context)  # The action comes next, in this task, and is not handed the context.
            made = run_context in tools._computer_cache.get(tool, ())
            if not made and tools._get_computer_initializer(tool) is not None:
                await acall(lambda: _FactoryCall(tool, run_context), real)
        return await real()

    return resolve


def _capture(original: Any) -> Any:
    async def capture(cls: type, computer: Any, tool_call: ResponseComputerToolCall) -> Any:
        def describe() -> ToolInvocation:
            actions = to_json(tool_actions.ComputerAction._iter_actions(tool_call))
            return ToolInvocation("computer", {"actions": actions}, _context.get(), tool_call.call_id)

        async def real() -> Any:
            present = await computer.real() if isinstance(computer, _RecordedComputer) else computer
            return await original(cls, present, tool_call)

        return await acall(describe, real)

    return capture


SEAMS = [
    Hook("agents.run_internal.tool_execution:resolve_computer", _resolve),
    Hook("agents.run_internal.tool_actions:resolve_computer", _resolve),
    Hook(f"{_ACTION}._execute_action_and_capture", _capture),
    Needs(f"{_ACTION}.execute.__func__._execute_action_and_capture"),
    Needs(f"{_ACTION}._iter_actions"),
    Needs("agents.tool:_computer_cache"),
    Needs("agents.tool:_get_computer_initializer"),
    Needs("agents.tool:_ResolvedComputer.computer"),
]
