"""`@agenttape.tool`: any function as a recorded tool."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, overload

from agenttape.adapter.adapter_errors import InvalidCall
from agenttape.adapter.kinds import RERUN, driven, driver_for
from agenttape.cassette.event import Json
from agenttape.cassette.values import encode
from agenttape.config.options import listed
from agenttape.engine.call import Call
from agenttape.errors import UsageError
from agenttape.matching.lacks import parsed_result
from agenttape.text import suggest

F = TypeVar("F", bound=Callable[..., Any])

__tracebackhide__ = True


class _FunctionCall(Call):
    """Describes one call of a function that `@agenttape.tool` decorates."""

    returns: Any = None
    """The function's return annotation."""

    def load(self, response: Json) -> Any:
        result = super().load(response)
        if isinstance(result, str) and (response.get("native") or {}).get("imported") == "text":
            return _value_behind(result, self.returns)
        return result

    def keep(self, chunk: Any) -> Any:
        encode(chunk)  # An item that cannot be kept fails now, and not when the generator ends.
        try:
            return copy.deepcopy(chunk)
        except Exception:
            return chunk

    def load_stream(self, response: Json) -> Iterable[Any]:
        result = response.get("result")
        return (
            result if isinstance(result, list) and "items" not in response else super().load_stream(response)
        )


def _value_behind(text: str, returns: Any) -> Any:
    """An import has only the text that a program made of a result. This returns the result that it spells."""
    value = parsed_result(text)
    if returns in (str, "str"):
        return value if isinstance(value, str) else text
    return value


@overload
def tool(
    function: F, /, *, name: str | None = None, ignore: Iterable[str] = (), rerun: bool = False
) -> F: ...
@overload
def tool(
    function: str | None = None,
    /,
    *,
    name: str | None = None,
    ignore: Iterable[str] = (),
    rerun: bool = False,
) -> Callable[[F], F]: ...
def tool(
    function: Any = None, /, *, name: str | None = None, ignore: Iterable[str] = (), rerun: bool = False
) -> Any:
    """Record a function's calls, and serve them in replay without running its body.

    It may be sync, async, a generator or a method. `name` replaces its own in the cassette. `ignore` names
    parameters that are neither recorded nor compared, such as a connection. With `rerun`, the body
    runs in replay too, offline, and the calls that it makes are served. Outside a tape nothing changes.
    """
    if function is None or isinstance(function, str):
        return lambda decorated: tool(decorated, name=name or function, ignore=ignore, rerun=rerun)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(tool(function.__func__, name=name, ignore=ignore, rerun=rerun))
    if inspect.isclass(function) or not callable(function):
        raise UsageError(f"@agenttape.tool decorates a function, not {function!r}")
    describe = _describer(
        function, name or getattr(function, "__name__", type(function).__name__), listed(ignore), rerun
    )

    taped = driven(function, describe, driver_for(function, managers=False))
    setattr(taped, RERUN, bool(rerun))
    return taped


def _describer(function: Any, name: str, ignore: tuple[str, ...], rerun: bool) -> Callable[[Any, Any], Call]:
    if not (isinstance(name, str) and name):
        raise UsageError(f"a tool's name must be text, not {name!r}")
    try:
        signature = inspect.signature(function)
    except ValueError:  # A built-in that does not say what it takes.
        signature = inspect.signature(lambda *args, **kwargs: None)
    defaults = {
        each.name: each.default for each in signature.parameters.values() if each.default is not each.empty
    }
    names = list(signature.parameters)
    spread = next(
        (each.name for each in signature.parameters.values() if each.kind is each.VAR_KEYWORD), None
    )
    for each in ignore:
        if each not in names and spread is None:
            raise UsageError(f"{name} has no parameter {each!r} to ignore: {suggest(each, names)}")
    receiver = names[0] if names and names[0] in ("self", "cls") else ""
    skipped = {*ignore, receiver}
    # A static method is given neither its class nor an instance.
    defined_in = getattr(function, "__qualname__", "").rpartition(".")[0].rpartition(".")[2]
    defined_in = defined_in if defined_in.isidentifier() else None

    def describe(args: Any, kwargs: Any) -> Call:
        try:
            arguments = dict(signature.bind(*args, **kwargs).arguments)
        except TypeError as error:
            raise InvalidCall from error
        arguments.update(arguments.pop(spread, {}) if spread else {})
        call = _FunctionCall(
            "tool", name, {"arguments": {k: v for k, v in arguments.items() if k not in skipped}}
        )
        call.defaults, call.rerun, call.returns = defaults, rerun, signature.return_annotation
        owner = function.__self__ if inspect.ismethod(function) else arguments.get(receiver)
        if owner is not None:
            call.request["class"] = (owner if isinstance(owner, type) else type(owner)).__name__
        elif defined_in:
            call.request["class"] = defined_in
        return call

    return describe
