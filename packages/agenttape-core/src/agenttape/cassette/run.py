"""What a tape and a loaded cassette have in common: a list of events, and assertions on it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agenttape.cassette.event import FORMAT, Event, Json
from agenttape.cassette.text import PLACEHOLDER, brief, canonical
from agenttape.cassette.usage import Usage as Usage
from agenttape.cassette.values import decode, encode

__tracebackhide__ = True


class Run:
    """The calls of one run. Each assertion raises an AssertionError that shows what the run did."""

    @property
    def events(self) -> list[Event]:
        raise NotImplementedError

    @property
    def llm_calls(self) -> list[Event]:
        return [event for event in self.events if event.kind == "llm"]

    @property
    def tool_calls(self) -> list[Event]:
        return [event for event in self.events if event.kind == "tool"]

    @property
    def usage(self) -> Usage:
        return Usage.of(self.events)

    def assert_tool_calls(self, names: Iterable[str], *, any_order: bool = False) -> None:
        """These tools were called, and no others."""
        expected = _names([names])
        called = [event.name for event in self.tool_calls]
        if any_order:
            expected, called = sorted(expected), sorted(called)
        if expected != called:
            pairs = enumerate(zip(expected, called, strict=False))
            step = next((i for i, (a, b) in pairs if a != b), min(len(expected), len(called)))
            raise AssertionError(
                f"the tool calls differ from step {step + 1} on\n"
                f"  expected: {', '.join(expected) or 'none'}\n"
                f"  called:   {', '.join(called) or 'none'}"
            )

    def assert_called_with(
        self, name: str, arguments: Mapping[str, Any] | None = None, /, **more: Any
    ) -> None:
        """Some call to this tool had these arguments, among any others."""
        wanted = encode({**(arguments or {}), **more})
        calls = [event for event in self.tool_calls if event.name == name]
        for event in calls:
            given = event.head.get("arguments")
            given = given if isinstance(given, dict) else {}
            if all(key in given and _same(given[key], wanted[key]) for key in wanted):
                return
        raise AssertionError(
            f"{name} was not called with {brief(wanted)}{_listing(calls or self.tool_calls)}"
        )

    def assert_never_called(self, *tools: Any) -> None:
        """None of these tools was called."""
        names = _names(tools)
        if calls := [event for event in self.tool_calls if event.name in names]:
            called = ", ".join(dict.fromkeys(event.name for event in calls))
            raise AssertionError(f"{called} was called, and should not have been{_listing(calls)}")

    def assert_turns(self, count: int | None = None, *, at_most: int | None = None) -> None:
        """The model was called exactly `count` times, or `at_most` so often."""
        if count is None and at_most is None:
            raise TypeError("assert_turns needs a count or at_most")
        turns = len(self.llm_calls)
        if (count is not None and turns != count) or (at_most is not None and turns > at_most):
            wanted = f"at most {at_most}" if count is None else count
            raise AssertionError(
                f"the run took {turns} model turns, expected {wanted}{_listing(self.tool_calls)}"
            )

    def assert_token_budget(
        self,
        total: int | None = None,
        *,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        total_input_tokens: int | None = None,
    ) -> None:
        """The run used no more tokens than this. Only `total_input_tokens` always counts cached ones."""
        if total is None and input_tokens is None and output_tokens is None and total_input_tokens is None:
            raise TypeError("assert_token_budget needs total, input_tokens or output_tokens")
        usage = self.usage
        for label, used, budget in (
            ("tokens", usage.total_tokens, total),
            ("input tokens", usage.input_tokens, input_tokens),
            ("output tokens", usage.output_tokens, output_tokens),
            ("input tokens with cached ones", usage.total_input_tokens, total_input_tokens),
        ):
            if budget is not None and used > budget:
                raise AssertionError(
                    f"the run used {used} {label}, {used - budget} over its budget of {budget} "
                    f"({usage.input_tokens} in and {usage.output_tokens} out, in {len(self.llm_calls)} turns)"
                )


@dataclass(eq=False, repr=False)
class Cassette(Run):
    """A recording, as `agenttape.load` returns it."""

    _events: list[Event]
    path: Path | None = None
    recorded_at: str | None = None
    note: str | None = None
    utc_offset: str | None = None
    draws: Json = field(default_factory=dict)
    replaces: str | None = None
    stored: list[Json] = field(default_factory=list)
    """The events as they stand in the file, references unresolved."""
    format: int = FORMAT
    """The version that the file states."""
    start: Json = field(default_factory=dict)
    """The `inputs` and the `starting_state` of a Recorder's run, as they stand in the file."""
    forked_after: int | None = None
    """For the run of a fork, the `seq` of the last call that it was served before the model went live."""
    caution: str | None = None
    """For a `NAME.new.yaml`, why it is accepted only by its name."""

    @property
    def inputs(self) -> Any:
        """What a Recorder's run was started with, as Python values. None for any other cassette."""
        return decode(self.start.get("inputs"))

    @property
    def events(self) -> list[Event]:
        return self._events

    def __repr__(self) -> str:
        return f"<Cassette {self.path}: {len(self._events)} events>"


def _same(given: Any, wanted: Any) -> bool:
    if isinstance(given, str) and PLACEHOLDER.fullmatch(given):
        return True  # A secret was there, and is not kept to compare with.
    return canonical(given) == canonical(wanted)


def _names(tools: Iterable[Any]) -> list[str]:
    """Names, the tools themselves, or lists of either. Anything else would pass for a tool never called."""
    names = []
    for tool in tools:
        name = (
            tool if isinstance(tool, str) else getattr(tool, "name", None) or getattr(tool, "__name__", None)
        )
        if isinstance(name, str):
            names.append(name)
        elif isinstance(tool, Collection | Iterator):
            names += _names(tool)
        else:
            raise TypeError(f"give a tool's name, not {tool!r}")
    return names


def _listing(calls: list[Event]) -> str:
    if not calls:
        return "\n  no tool was called"
    lines = [
        f"\n  event {event.seq}: {event.name} {brief(event.head.get('arguments', {}))}" for event in calls
    ]
    return "".join(lines[:10]) + (f"\n  and {len(lines) - 10} more" if len(lines) > 10 else "")
