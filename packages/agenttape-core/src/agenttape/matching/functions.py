"""Fuzzy rules that are functions. A key cannot hold their verdict, so they are asked once two keys are equal."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from agenttape.cassette.event import Json
from agenttape.cassette.render import untyped
from agenttape.cassette.text import brief, canonical, map_text, unnumbered
from agenttape.cassette.values import BadValue, decode
from agenttape.errors import UsageError

__tracebackhide__ = True


class FunctionRule:
    """A function `(recorded, now) -> bool`, and the path that it was given for."""

    def __init__(self, path: str, function: Callable[[Any, Any], Any]) -> None:
        self.path, self._function = path, function
        self.name = getattr(function, "__name__", type(function).__name__)
        try:
            inspect.signature(function).bind(None, None)
        except TypeError:
            raise UsageError(f"{self} must take two arguments, (recorded, now)") from None
        except ValueError:
            pass  # Some built-in functions have no signature.
        if inspect.iscoroutinefunction(function):
            raise UsageError(f"{self} must not be async")

    def __str__(self) -> str:
        return f"the fuzzy rule for {self.path!r} ({self.name})"

    def accepts(self, recorded: Any, now: Any) -> bool:
        """Takes stored values. Equal ones always match, so that unchanged code replays."""
        if are_equal(recorded, now):
            return True
        try:
            verdict = self._function(_plain(recorded), _plain(now))
            # These are always true, so they would let every change through.
            if inspect.isawaitable(verdict) or inspect.isgenerator(verdict):
                raise TypeError(f"it returned {type(verdict).__name__}, not True or False")
            return bool(verdict)
        except Exception as error:
            raise UsageError(
                f"{self} raised {type(error).__name__}: {brief(str(error), 200)}, "
                f"given recorded {brief(untyped(recorded), 80)} and now {brief(untyped(now), 80)}"
            ) from error


class Deferred(str):
    """Stands in a reduced request for a value that a function is to judge. As text, all of them are equal."""

    rule: FunctionRule
    value: Any

    def __new__(cls, rule: FunctionRule, value: Any, text: str = "<compared by a function>") -> Deferred:
        made = super().__new__(cls, text)
        made.rule, made.value = rule, actual(value)
        return made

    def __deepcopy__(self, memo: Any) -> Deferred:
        return self


class Pair(NamedTuple):
    """A recorded value and this run's, at a place that a function judges."""

    rule: FunctionRule
    path: tuple[str | int, ...]
    recorded: Any
    now: Any

    @property
    def is_equal(self) -> bool:
        return are_equal(self.recorded, self.now)

    @property
    def is_accepted(self) -> bool:
        return self.rule.accepts(self.recorded, self.now)


def pairs(recorded: Any, now: Any, path: tuple[str | int, ...] = ()) -> Iterator[Pair]:
    """Yields what functions must judge in two reduced requests that are otherwise alike."""
    if isinstance(recorded, Deferred):
        yield Pair(recorded.rule, path, recorded.value, actual(now))
    elif isinstance(now, Deferred):
        yield Pair(now.rule, path, recorded, now.value)
    elif isinstance(recorded, dict) and isinstance(now, dict):
        for key in recorded:
            if key in now:
                yield from pairs(recorded[key], now[key], (*path, key))
    elif isinstance(recorded, list) and isinstance(now, list):
        for index, (old, new) in enumerate(zip(recorded, now, strict=False)):
            yield from pairs(old, new, (*path, index))


def actual(value: Any) -> Any:
    """A reduced value with each deferred one put back."""
    return map_text(value, lambda text: text.value if isinstance(text, Deferred) else text)


def are_equal(recorded: Any, now: Any) -> bool:
    return canonical(unnumbered(recorded)) == canonical(unnumbered(now))


def _plain(stored: Any) -> Any:
    """Dates, decimals and tuples are built. An instance of any other class gives its fields."""

    def fields(instance: Json) -> Any:
        return decode(instance.get("value"), fields)

    try:
        return decode(stored, fields)
    except BadValue:  # A set of instances, whose fields cannot be hashed.
        return untyped(stored)
