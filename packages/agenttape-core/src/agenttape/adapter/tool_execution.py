"""The `Call` for one execution of a framework's tool."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from agenttape.adapter.kinds import asks_rerun
from agenttape.cassette.event import Json
from agenttape.engine.call import Call


class ToolExecution(Call):
    """Describes one call of a tool. Its result and its exception come back with their own types.

    `name` and `arguments` are the model's own, and `call_id` is the id of the model's tool call. With these the
    cassette refers to that call, and an edit of it carries on. `state` and `more_state` are what the body may change.
    """

    _function_name: str | None = None

    def __init__(
        self,
        name: str,
        arguments: Any,
        call_id: str | None = None,
        *,
        defaults: Json | None = None,
        state: Any = None,
        more_state: Mapping[str, Any] | None = None,
    ) -> None:
        request = {"arguments": arguments}
        if call_id and type(call_id) is str:
            request["answers"] = call_id
        super().__init__("tool", name, request)
        self.defaults, self.state = defaults, state
        self.more_state = {name: holder for name, holder in (more_state or {}).items() if holder is not None}
        if type(state) in (list, set):  # A change is named by its field, and these have none.
            self.state, self.more_state["context"] = None, {"items": state}

    def of(self, function: object) -> Self:
        """Takes on what `@agenttape.tool` says on the user's function, so that `rerun=True` there counts."""
        self.rerun = asks_rerun(function)
        self._function_name = getattr(function, "__name__", None)
        return self

    def hands_on_to(self, call: Call) -> bool:
        # A call of another of the framework's tools is an event of its own, whatever its name.
        is_decorator = call.kind == "tool" and not isinstance(call, ToolExecution)
        return is_decorator and call.name in (self.name, self._function_name)
