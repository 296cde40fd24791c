"""How an error spells the fix that it offers: as Python arguments, or as the flags of a command.

A message never spells an argument itself. It asks `options.fixes`, so the advice fits how the tape was opened.
"""

from __future__ import annotations

import json
import shlex
from dataclasses import dataclass

LAST_RESORT = "As a last resort, with every tool running for real:"
RERUN_WARNING = "which cannot stop a write to a file or through a native driver"


@dataclass(frozen=True)
class Fixes:
    """Spells each fix for a tape that was opened from Python."""

    test: str | None = None
    """The running test, as one would pass it to pytest."""
    mode_is_pinned: bool = False
    """Whether no flag or variable reaches the tape: it was given the mode `replay`, or lies inside a replay."""
    live_is_written: bool = False
    """Whether the tape was given `live`, which wins over the flag and the variable."""
    unlock: str | None = None
    """What must be done before anything real may run, if tapes are locked."""

    @property
    def takes_live_flag(self) -> bool:
        """Whether `pytest --tape-live` reaches the tape."""
        return bool(self.test) and not (self.mode_is_pinned or self.live_is_written)

    def partial_replay(self, live: str, path: str) -> list[str]:
        """How to make an intended change the recording. `live` selects the calls that must run for that."""
        return [
            live_advice(live, self.unlock),
            f"  {self._run_live(live)}",
            f"  agenttape accept {shlex.quote(path)}",
            f"{LAST_RESORT} {self._record()}",
        ]

    def _run_live(self, live: str) -> str:
        if self.mode_is_pinned or self.live_is_written:
            return f"run it once with {self.live(live)}"
        if self.test:
            return shlex.join(["pytest", f"--tape-live={live}", self.test])
        return f"run it once with AGENTTAPE_LIVE={shlex.quote(live)}"

    def extend(self, tool: str | None) -> str:
        """How to add a call to the cassette. A tool runs only if its selector is given."""
        if self.test and self.takes_live_flag:
            fix = shlex.join(
                ["pytest", "--tape-mode=extend", *([f"--tape-live={tool}"] if tool else []), self.test]
            )
        else:
            fix = f"run it once with {self.mode('extend')}" + (f" and {self.live(tool)}" if tool else "")
        return self._unlocked(fix)

    def also_live(self, selector: str) -> str:
        argument = self.live(selector)
        return (
            f"{argument}, or {shlex.quote(f'--tape-live={selector}')}" if self.takes_live_flag else argument
        )

    def record(self) -> str:
        return self._unlocked(self._record())

    def _unlocked(self, fix: str) -> str:
        return f"{self.unlock}, since tapes are locked, and then: {fix}" if self.unlock else fix

    def _record(self) -> str:
        if self.mode_is_pinned:
            return f"record it with {self.mode('record')}"
        if self.test:
            return f"pytest --tape-mode=record {shlex.quote(self.test)}"
        return f"record it with AGENTTAPE_MODE=record or {self.mode('record')}"

    def mode(self, name: str) -> str:
        return f"mode={_literal(name)}"

    def match(self, rule: str, value: str) -> str:
        return f"match=Match({rule}={_literal(value)})"

    def fuzzy(self, rules: dict[str, str]) -> str:
        return f"match=Match(fuzzy={_literal(rules)})"

    def limit(self, name: str, value: int) -> str:
        return f"limits=Limits({name}={value})"

    def live(self, selector: str) -> str:
        return f"live={_literal(selector)}"

    def allow_host(self, *hosts: str) -> str:
        return f"allow_hosts={_literal(list(hosts))}"

    def rerun(self, selectors: list[str]) -> str:
        return f"rerun={_literal(selectors)}"

    def allow_gaps(self, entries: list[str]) -> str:
        return f"allow_gaps={_literal(entries)}"

    def untaped_tool(self, rerun: str, scripted: bool) -> list[str]:
        """The sentences on how to close an `untaped_tool` gap. `rerun` is the spelt selector."""
        return [
            f"To have it served, put @agenttape.tool on its function{'' if scripted else ' and record again'}.",
            f"If it is safe to run: {rerun}, {RERUN_WARNING}.",
        ]

    def redact(self) -> str:
        return "redact="

    def stand_in(self, tool: str) -> str:
        return f"tools={{{_literal(tool)}: result}}"

    def repeat_last(self) -> str:
        return "repeat_last=True"


class CommandFixes(Fixes):
    """Spells each fix for `agenttape run`, `agenttape proxy` and `agenttape mcp`."""

    def _run_live(self, live: str) -> str:
        return f"run it once with {self.live(live)}"

    def mode(self, name: str) -> str:
        return _flag("mode", name)

    def match(self, rule: str, value: str) -> str:
        return _flag(rule, value)

    def fuzzy(self, rules: dict[str, str]) -> str:
        return " ".join(_flag("fuzzy", f"{path}={rule}") for path, rule in rules.items())

    def limit(self, name: str, value: int) -> str:
        return _flag(f"max-{name}", str(value))

    def live(self, selector: str) -> str:
        return _flag("live", selector)

    def allow_host(self, *hosts: str) -> str:
        return " ".join(_flag("allow-host", host) for host in hosts)

    def rerun(self, selectors: list[str]) -> str:
        return " ".join(_flag("rerun", selector) for selector in selectors)

    def allow_gaps(self, entries: list[str]) -> str:
        return " ".join(_flag("allow-gap", entry) for entry in entries)

    def untaped_tool(self, rerun: str, scripted: bool) -> list[str]:
        then = "add it to the script's `tools`" if scripted else "record again"
        return [
            f"To have it served, move it to an MCP server that is an upstream of this proxy, and {then}.",
            "If `agenttape mcp` serves it from another cassette, this one cannot tell: accept it as below.",
            f"If it is safe to run: {rerun}. The proxy stops only what is sent through it.",
        ]

    def redact(self) -> str:
        return "--redact"

    def stand_in(self, tool: str) -> str:
        return f"add {_literal(tool)} to the script's `tools`"

    def repeat_last(self) -> str:
        return "`repeat_last: true`"


class ExecFixes(CommandFixes):
    """Spells each fix for `agenttape exec`, whose tape is inside the program and can serve its functions."""

    def untaped_tool(self, rerun: str, scripted: bool) -> list[str]:
        return Fixes.untaped_tool(self, rerun, scripted)


def live_advice(live: str, unlock: str | None) -> str:
    """The sentence before the commands that take a change in. It says what they will run for real."""
    what = " and ".join(map(_in_words, live.split(",")))
    first = f" Tapes are locked, so first {unlock}." if unlock else ""
    return f"If the change is intended, run only {what} for real, then review and accept the new run.{first}"


def _in_words(selector: str) -> str:
    kind, _, name = selector.partition(":")
    if name:
        return f"the {kind} {name}"
    return "the model" if kind == "llm" else f"the {kind} calls"


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _flag(name: str, value: str) -> str:
    return f"--{name} {shlex.quote(value)}"
