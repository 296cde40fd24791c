"""A call of a Pydantic AI tool, as an event."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import RunContext, ToolReturn

from agenttape.adapter import Json, Needs, ToolExecution

_DIALECT = "pydantic_ai"
_BESIDE_THE_VALUE = ("content", "metadata", "tools")
_ANY: TypeAdapter[Any] = TypeAdapter(Any)


class RunToolCall(ToolExecution):
    """Describes a call that gets these validated arguments. `schema` is the JSON schema of the tool's parameters."""

    def __init__(self, name: str, arguments: Any, ctx: RunContext[Any], schema: Json | None = None) -> None:
        # A toolset that renames its tools changes `tool_name` too. Any other name is not the model's call.
        asked = ctx._tool_call if ctx.tool_name == name else None
        super().__init__(
            asked.tool_name if asked else name,
            _as_asked(arguments, asked.args_as_dict() if asked else {}, schema or {}),
            asked.tool_call_id if asked else None,
            state=ctx.deps,
            more_state={"run": {"metadata": ctx.metadata, "usage_details": ctx.usage.details}},
        )
        self.ctx = ctx
        # The body is told these too.
        settings = {"approved": ctx.tool_call_approved or None, "approval_metadata": ctx.tool_call_metadata}
        if given := {key: value for key, value in settings.items() if value is not None}:
            self.request["settings"] = given

    def dump(self, result: Any) -> Json:
        if type(result) is not ToolReturn:
            return {"result": result}
        # The value stands alone, so that the next prompt can refer to it.
        rest = {name: value for name in _BESIDE_THE_VALUE if (value := getattr(result, name)) is not None}
        return {"result": result.return_value, "native": {_DIALECT: {"tool_return": rest}}}

    def load(self, response: Json) -> Any:
        result, own = super().load(response), response.get("native", {}).get(_DIALECT)
        return result if own is None else ToolReturn(result, **own["tool_return"])


def _as_asked(arguments: Any, asked: Json, schema: Json) -> Any:
    """What the tool gets, spelt as the model spelt it where that is the same.

    A hook or a wrapping toolset may have changed the model's arguments, and such a change must be compared.
    """
    try:
        given = _ANY.dump_python(arguments, mode="json", by_alias=True, exclude_unset=True, warnings=False)
    except ValueError:
        return arguments  # The core keeps these with their types, or says why it cannot.
    if not isinstance(given, Mapping):
        return given
    properties = schema.get("properties", {})
    if len(given) == 1 and given.keys().isdisjoint(properties) and [*given.values()] == [asked]:
        return asked  # The fields of a function's only parameter stand for its parameters.
    given = {
        name: value
        for name, value in given.items()
        if name in asked or name not in properties or not _is_default(value, properties[name])
    }
    return asked if given == asked else given


def _is_default(value: Any, schema: Any) -> bool:
    """A default that comes from a factory is not in the schema, and is mostly an empty collection."""
    if isinstance(schema, dict) and "default" in schema:
        return bool(value == schema["default"])
    return value in ([], {})


SEAMS = [Needs("pydantic_ai:RunContext._tool_call")]
