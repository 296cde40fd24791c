"""Making a fault in an adapter's own code fail the tape.

Frameworks turn exceptions into tool results, so a hook that breaks would otherwise leave a passing test.
"""

from __future__ import annotations

import dis
import functools
import inspect
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

from agenttape.errors import TapeError
from agenttape.runtime import scope
from agenttape.runtime.patches import Patches

__tracebackhide__ = True

# Instructions that raise on purpose, or only pass on the program's own call, await or iteration.
_NOT_FAULTS = frozenset(
    {"RAISE_VARARGS", "RERAISE", "CALL_FUNCTION_EX", "SEND", "YIELD_VALUE", "RESUME", "CLEANUP_THROW"}
)
_FAULTS = (AttributeError, ImportError, LookupError, NameError, TypeError, ValueError)


class InvalidCall(Exception):
    """Raise this `from` an error while describing a call that the program itself got wrong.

    The program gets that error, as it would with no tape, and the tape does not fail.
    """


def failed_description(tape: scope.ScopedTape, error: Exception) -> TapeError:
    """Fails the tape over an exception from the code that describes a call."""
    cause = tape.redactor.text(f"describing a call raised {error!r}")
    packages = [_package(trace.tb_frame.f_globals) for trace in _traces(error)]
    hooks = next((_hooks_of[package] for package in reversed(packages) if package in _hooks_of), None)
    return tape.stick(
        hooks.unsupported(cause) if hooks else TapeError(f"{tape.label}: {cause}. It did not run.")
    )


_hooks_of: dict[str, Patches] = {}
"""For each adapter's package, its patches, which know the framework's version."""


def sticking(function: Callable[..., Any], source: Any, patches: Patches) -> Callable[..., Any]:
    """Wraps a hook, keeping its kind. An accident in the package that defines `source` fails the tape."""
    while isinstance(source, functools.partial):
        source = source.func
    package = str(getattr(source, "__module__", "")).partition(".")[0]
    if package != "agenttape":
        _hooks_of[package] = patches

    def check(error: Exception) -> None:
        if _is_accident(error, package) and (frame := scope.current()) and frame.tape:
            cause = frame.tape.redactor.text(f"its hook raised {error!r}")
            if frame.tape.passive:
                frame.tape.note_fault(f"a hook on {patches.package} failed", error)
                return
            raise frame.tape.stick(patches.unsupported(cause)) from error

    def plain(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except _FAULTS as error:
            check(error)
            raise

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        try:
            return await function(*args, **kwargs)
        except _FAULTS as error:
            check(error)
            raise

    def generator(*args: Any, **kwargs: Any) -> Any:
        try:
            return (yield from function(*args, **kwargs))
        except _FAULTS as error:
            check(error)
            raise

    async def async_generator(*args: Any, **kwargs: Any) -> Any:
        try:
            async with aclosing(function(*args, **kwargs)) as items:
                async for item in items:
                    yield item
        except _FAULTS as error:
            check(error)
            raise

    if inspect.isasyncgenfunction(function):
        return async_generator
    if inspect.isgeneratorfunction(function):
        return generator
    return awaited if inspect.iscoroutinefunction(function) else plain


def _is_accident(error: Exception, package: str) -> bool:
    """Whether the error began in the adapter's own code, and not at a `raise`."""
    traces = _traces(error)
    while len(traces) > 1 and traces[-1].tb_frame.f_code.co_name in ("__getattr__", "__getattribute__"):
        traces.pop()
    last = traces[-1]
    instruction = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]]
    namespace = last.tb_frame.f_globals
    # The core relays the program's errors in many ways. Of its code, only the hooks on clients are an adapter.
    own = str(namespace.get("__name__")).startswith("agenttape.clients.") if package == "agenttape" else True
    return _package(namespace) == package and own and instruction not in _NOT_FAULTS


def _package(namespace: dict[str, Any]) -> str:
    return str(namespace.get("__name__")).partition(".")[0]


def _traces(error: BaseException) -> list[Any]:
    traces, trace = [], error.__traceback__
    while trace:
        traces.append(trace)
        trace = trace.tb_next
    return traces
