"""`--tape-block-network`: the network guard on the whole run. Nothing imports this without the flag."""

from __future__ import annotations

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest
from wrapt import register_post_import_hook

from agenttape.config.fixes import Fixes
from agenttape.config.hosts import Hosts
from agenttape.config.options import listed
from agenttape.config.settings import settings
from agenttape.errors import NetworkBlockedError, UsageError
from agenttape.pytest_plugin import wide_fixtures
from agenttape.runtime import guard, hints
from agenttape.runtime.patches import Patches

__tracebackhide__ = True


class NetworkBlock:
    """Blocks the connections that belong to no tape, and fails whatever made one, even if it caught the error."""

    def __init__(self, config: pytest.Config) -> None:
        try:
            self._allowed = listed(settings(Path.cwd(), config.rootpath).get("allow_hosts"))
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
        self.hosts: Hosts | None = Hosts(self._allowed)
        self._blocked: list[str] = []
        self._patches = Patches("agenttape", self._when_imported)
        self._outer, guard.whole_run = guard.whole_run, self
        config.add_cleanup(self._stop)
        guard.hook_new_connections(self._patches)
        guard.arm()

    def _when_imported(self, module: str, action: Callable[[], None]) -> None:
        register_post_import_hook(lambda _: action() if guard.whole_run is self else None, module)

    def _stop(self) -> None:
        guard.whole_run = self._outer
        self._patches.undo()

    def block(self, what: str, target: str, advice: list[str]) -> Exception:
        allow = Fixes().allow_host(*self._allowed, target)
        lines = [
            f"{what} was blocked by --tape-block-network",
            *advice,
            *wide_fixtures.advice(),
            "Nothing was sent. To record the call, give the test or fixture a tape. To let it through, put "
            f"{allow} in [tool.agenttape], or mark the test agenttape_live.",
        ]
        if hints.is_local(target):
            lines.append("For a server whose port changes, name the host alone.")
        self._blocked.append("\n\n  ".join(lines))
        return NetworkBlockedError(self._blocked[-1])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        own = [
            each for mark in item.iter_markers("agenttape") for each in listed(mark.kwargs.get("allow_hosts"))
        ]
        try:
            self.hosts = None if item.get_closest_marker("agenttape_live") else Hosts([*self._allowed, *own])
        except UsageError:
            self.hosts = Hosts(self._allowed)  # The test's tape reports the bad entry.
        try:
            return (yield)
        finally:
            self.hosts = Hosts(self._allowed)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        return self._judged((yield))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, Any]:
        return self._judged((yield))

    def _judged(self, report: Any) -> Any:
        blocked, self._blocked = self._blocked, []
        if blocked and not report.failed:
            report.outcome, report.longrepr = "failed", f"agenttape.NetworkBlockedError: {blocked[0]}"
            vars(report).pop("wasxfail", None)
        elif blocked and blocked[0].partition("\n")[0] not in report.longreprtext:
            report.sections.append(("agenttape", blocked[0]))
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, Any]:
        result = yield
        if self._blocked:  # No test is left to fail.
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
            if terminal := session.config.pluginmanager.get_plugin("terminalreporter"):
                terminal.line(f"\nagenttape.NetworkBlockedError: {self._blocked[0]}")
        return result
