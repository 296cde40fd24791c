"""`@agenttape.tool`: any function as a recorded tool."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, overload

from agenttape.adapter import drivers
from agenttape.api.context import like
from agenttape.cassette.event import Json
from agenttape.cassette.validate import suggest
from agenttape.cassette.values import encode
from agenttape.errors import UsageError
from agenttape.tape.call import Call
from agenttape.tape.options import listed

F = TypeVar("F", bound=Callable[..., Any])

__tracebackhide__ = True


class _FunctionCall(Call):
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


@overload
def tool(function: F, /, *, name: str | None = None, ignore: Iterable[str] = ()) -> F: ...
@overload
def tool(
    function: str | None = None, /, *, name: str | None = None, ignore: Iterable[str] = ()
) -> Callable[[F], F]: ...
def tool(function: Any = None, /, *, name: str | None = None, ignore: Iterable[str] = ()) -> Any:
    """Record a function's calls, and serve them in replay without running its body.

    It may be sync, async, a generator or a method. `name` replaces its own in the cassette. `ignore` names
    parameters that are neither recorded nor compared, such as a connection. Outside a tape nothing changes.
    """
    if function is None or isinstance(function, str):
        return lambda decorated: tool(decorated, name=name or function, ignore=ignore)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(tool(function.__func__, name=name, ignore=ignore))
    if inspect.isclass(function) or not callable(function):
        raise UsageError(f"@agenttape.tool decorates a function, not {function!r}")
    describe = _describer(
        function, name or getattr(function, "__name__", type(function).__name__), listed(ignore)
    )

    def plain(*args: Any, **kwargs: Any) -> Any:
        return drivers.call(lambda: describe(args, kwargs), lambda: function(*args, **kwargs))

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await drivers.acall(lambda: describe(args, kwargs), lambda: function(*args, **kwargs))

    def generator(*args: Any, **kwargs: Any) -> Any:
        return (yield from drivers.iterate(lambda: describe(args, kwargs), lambda: function(*args, **kwargs)))

    async def async_generator(*args: Any, **kwargs: Any) -> Any:
        items = drivers.aiterate(lambda: describe(args, kwargs), lambda: function(*args, **kwargs))
        try:
            async for item in items:
                yield item
        finally:
            await items.aclose()

    return like(function, plain, awaited, generator, async_generator)


def _describer(function: Any, name: str, ignore: tuple[str, ...]) -> Callable[[Any, Any], Call]:
    signature = inspect.signature(function)
    names = list(signature.parameters)
    spread = next(
        (each.name for each in signature.parameters.values() if each.kind is each.VAR_KEYWORD), None
    )
    for each in ignore:
        if each not in names and spread is None:
            raise UsageError(f"{name} has no parameter {each!r} to ignore: {suggest(each, names)}")
    skipped = {*ignore, *(first for first in names[:1] if first in ("self", "cls"))}

    def describe(args: Any, kwargs: Any) -> Call:
        arguments = dict(signature.bind(*args, **kwargs).arguments)
        arguments.update(arguments.pop(spread, {}) if spread else {})
        return _FunctionCall(
            "tool", name, {"arguments": {k: v for k, v in arguments.items() if k not in skipped}}
        )

    return describe
