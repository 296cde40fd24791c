"""How an error spells the fix that it offers: as Python arguments, or as the flags of a command.

A message never spells an argument itself. It asks `options.fixes`, so the advice fits how the tape was opened.
"""

from __future__ import annotations

import json
import shlex
from dataclasses import dataclass

RERUN_WARNING = "which cannot stop a write to a file or through a native driver"


@dataclass(frozen=True)
class Fixes:
    """Spells each fix for a tape that was opened from Python."""

    test: str | None = None
    """The running test, as one would pass it to pytest."""
    mode_is_pinned: bool = False
    """Whether the tape was given the mode `replay`, which no pytest flag or variable overrides."""

    def record(self) -> str:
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


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _flag(name: str, value: str) -> str:
    return f"--{name} {shlex.quote(value)}"
