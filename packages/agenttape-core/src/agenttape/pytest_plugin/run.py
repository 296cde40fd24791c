"""Opening each test's tape, and making its verdict the test's."""

from __future__ import annotations

import contextlib
import inspect
import os
import sys
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from agenttape.config import placeholder_keys, pytest_run
from agenttape.errors import TapeError
from agenttape.pytest_plugin import missed_tests, naming, prune, startup, tracebacks, verdicts
from agenttape.pytest_plugin.summary import Summary
from agenttape.pytest_plugin.wide_fixtures import WideFixtures

if TYPE_CHECKING:
    from agenttape.adapter.session import Session
    from agenttape.adapter.way_in import WayIn
    from agenttape.engine.engine import Engine

__tracebackhide__ = True

KEY: pytest.StashKey[TapePlugin] = pytest.StashKey()
_ACTIVATION = "agenttape.adapter.activation"  # A run with no tape never imports it.


class TapePlugin:
    """Opens and closes each test's tape, and fails the test if its tape has failed."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._worker: dict[str, Any] | None = getattr(config, "workerinput", None)
        live = ",".join(config.getoption("tape_live") or ()) or None
        started = self._worker["agenttape_started"] if self._worker else time.time()
        self._run = pytest_run.PytestRun(
            config.getoption("tape_mode"), live, config.getoption("tape_locked"), started
        )
        self._run.fork = config.getoption("tape_fork")
        self._run.gaps = config.getoption("tape_gaps")
        self._summary = Summary()
        self._usage = prune.Usage(config) if config.getoption("tape_prune") else None
        self._session: Session | None = None
        self._next_is_taped = False
        self._failed = False
        self._part_failed = False  # The running test, or one of its subtests, has been reported as failed.
        self._sharing = 0  # Above 0 while a fixture that tests share is set up or torn down.
        self._closed: list[Engine] = []  # The tapes that the running test has closed.
        self._recorded: dict[Path, str] = {}
        self._reported: BaseException | None = None
        self._way_ins: list[list[WayIn]] = [
            []
        ]  # Of the module, the test, and any wider fixture being set up.
        self._run.on_tape = self._tape_closed
        self._run.on_way_in = lambda way_in: self._way_ins[-1].append(way_in)
        self._keys = placeholder_keys.supply(startup.check(config, self._run))
        self._outer, pytest_run.current = pytest_run.current, self._run
        config.pluginmanager.register(WideFixtures(self._summary.notes.append), "agenttape-fixtures")
        if self._usage:
            config.pluginmanager.register(self._usage, "agenttape-prune")

    def pytest_unconfigure(self) -> None:
        pytest_run.current = self._outer
        placeholder_keys.withdraw(self._keys)

    def taped(self, item: pytest.Item) -> Iterator[Engine]:
        from agenttape.adapter import activation
        from agenttape.adapter.session import Session
        from agenttape.config.options import checked

        activation.may_stay = self._next_is_taped
        arguments: Any = naming.marker_arguments(item)
        arguments.pop("path", None)
        self._session = session = Session(naming.cassette_for(item), checked(arguments), defer_errors=True)
        self._check_sharing(session.tape, item)
        try:
            with session.entered():
                yield session.tape
        finally:
            self._session = None
            session.close(failed=self._failed)
        # What went wrong in the test itself has been raised there.
        if (error := session.tape.error) and error is not self._reported and not self._failed:
            raise error

    def _check_sharing(self, tape: Engine, item: pytest.Item) -> None:
        from agenttape.errors import TapeWarning

        if tape.path and tape.mode == "record" and tape.options.match.unplayed == "error":
            other = self._recorded.setdefault(tape.path, item.nodeid)
            if other != item.nodeid:
                advice = 'give each its own path, or share it with match=Match(unplayed="allow")'
                item.warn(TapeWarning(f"{tape.label} was recorded by {other} too, and is replaced: {advice}"))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, nextitem: pytest.Item | None) -> Generator[None, object, object]:
        """The hooks stay in from one taped test to the next, unless a fixture that tests share comes between.

        So a test's own patches lie above the hooks, and a shared fixture's beneath them, in any order of tests.
        """
        self._next_is_taped = nextitem is not None and naming.has_tape(nextitem)
        try:
            return (yield)
        finally:
            if not self._next_is_taped:
                _remove_idle_hooks()
            if activation := sys.modules.get(_ACTIVATION):
                activation.remove_restored()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        self._failed, self._reported = True, None  # Until it has passed: an interrupt makes no report.
        self._part_failed = False
        self._run.test = lambda: naming.as_argument(item)
        self._way_ins.append([])
        if item.get_closest_marker("agenttape_live") and not startup.allows_real(self._config, self._run):
            item.add_marker(
                pytest.mark.skip("it calls a real model: run it with --tape-real, and tapes not locked")
            )
        if naming.has_tape(item):
            _put_first(item, "_agenttape")
        with self._judging(item):
            return (yield)

    @contextlib.contextmanager
    def _judging(self, item: pytest.Item) -> Iterator[None]:
        try:
            yield
        except BaseException as raised:
            if self._session and (verdicts.must_show(self._session.tape) or not verdicts.is_skip(raised)):
                error = self._session.judge(raised)
                if error and isinstance(raised, pytest.exit.Exception):
                    item.session.shouldfail = raised.msg  # The run still stops, but as a failed one.
                self._raise(error)
                if raised is self._session.tape.error:
                    self._reported = raised
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        with self._judging(item), _on_current_tape(item):
            yield
        if getattr(item, "_excinfo", None):  # unittest keeps a failure here, and does not raise it.
            return
        if self._session:
            self._raise(self._session.judge(None))
            self._session.tape.winding_down = True
        for way_in in self._way_ins[-1]:
            if not way_in.tape.closed:
                self._raise(way_in.unreported())

    def _raise(self, error: BaseException | None) -> None:
        if error:
            self._reported = error
            raise error

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        with tracebacks.not_rendered(call, item.config):
            report = yield
        if report.skipped and (error := self._hidden_error(item, call)):
            verdicts.fail(report, error)
            self._reported = error
            missed_tests.mark(report, item, [error])
        elif report.failed and call.excinfo and not isinstance(report.longrepr, str):
            errors = tracebacks.errors_in(call.excinfo.value)
            if any(isinstance(each, TapeError) for each in errors):
                tracebacks.shorten(report, item, call.excinfo.value)
                missed_tests.mark(report, item, errors)
        if report.when == "call":
            self._part_failed |= report.failed
            self._failed = self._part_failed or not (report.passed or hasattr(report, "wasxfail"))
        return report

    def _hidden_error(self, item: pytest.Item, call: pytest.CallInfo[None]) -> BaseException | None:
        """The tape's error, if a skip or an expected failure is about to hide it."""
        raised = call.excinfo.value if call.excinfo else None
        if verdicts.is_expected(item, raised):
            return None
        if error := verdicts.tape_error_in(raised):
            return error
        tapes = [self._session.tape] if self._session else []
        if verdicts.is_unittests_expected_failure(item, raised):
            tapes += self._closed  # unittest does not say what the test raised.
        errors = [tape.error for tape in tapes if verdicts.must_show(tape)]
        open_ways = (each for each in self._way_ins[-1] if each.tape.error and not each.tape.closed)
        errors += [verdicts.tape_error_in(each.unreported()) for each in open_ways]
        return next(filter(None, errors), None)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        try:
            return (yield)
        except BaseException:
            self._failed = True
            raise
        finally:
            self._run.test = None
            closed, self._closed = self._closed, []
            for tape in reversed(closed) if self._failed else ():
                tape.recording.retract()
            for tape in closed:
                self._summary.add(tape)
            if len(self._way_ins) > 1:
                _close(self._way_ins.pop(), self._failed)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, Any]:
        if fixturedef.scope == "function":
            return (yield)
        own: list[WayIn] = []

        def share(step: int) -> None:
            self._sharing += step
            _remove_idle_hooks()

        # Finalizers run last in, first out, so these two enclose the fixture's own.
        fixturedef.addfinalizer(lambda: share(-1))
        fixturedef.addfinalizer(lambda: _close(own, False))
        self._way_ins.append(own)
        share(1)
        try:
            return (yield)
        finally:
            share(-1)
            self._way_ins.pop()
            fixturedef.addfinalizer(lambda: share(1))

    def _tape_closed(self, tape: Engine) -> None:
        if self._run.test is not None and not self._sharing:
            self._closed.append(tape)
        else:
            self._summary.add(tape)
        if self._usage and tape.path:
            self._usage.used.add(os.path.realpath(tape.path))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["agenttape_started"] = self._run.started

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {})
        self._summary.merge(output.get("agenttape", {}))
        if self._usage:
            self._usage.merge(output.get("agenttape_usage"))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        _remove_idle_hooks()
        # A handler made at import belongs to no one test. Under xdist each worker sees only some of its runs.
        for way_in in self._way_ins[0]:
            try:
                way_in.close_unattended(failed=bool(session.testsfailed) or not way_in._was_used)
            except Exception as error:
                self._summary.errors.append(f"{type(error).__name__}: {error}")
        if self._summary.errors and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        missed_tests.cut_repeats(self._config)
        if self._worker is not None:
            output = self._config.workeroutput  # type: ignore[attr-defined]
            output["agenttape"] = vars(self._summary)
            output["agenttape_usage"] = self._usage and self._usage.export()
        elif self._usage:
            self._summary.notes += self._usage.prune(session)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if lines := [*missed_tests.lines(self._config), *self._summary.lines()]:
            terminalreporter.section("agenttape")
            for line in lines:
                terminalreporter.line(line)


def _remove_idle_hooks() -> None:
    if activation := sys.modules.get(_ACTIVATION):
        activation.remove_idle()


def _close(way_ins: list[WayIn], failed: bool) -> None:
    with contextlib.ExitStack() as stack:
        for way_in in way_ins:
            stack.callback(way_in.close_unattended, failed=failed)


def _put_first(item: Any, name: str) -> None:
    """Before the test's other fixtures, so that their calls are on the tape; after those that tests share."""
    names = [each for each in item.fixturenames if each != name]
    definitions = item._fixtureinfo.name2fixturedefs
    shared = [
        at
        for at, each in enumerate(names, 1)
        if definitions.get(each) and definitions[each][-1].scope != "function"
    ]
    names.insert(max(shared, default=0), name)
    item.fixturenames = names


@contextlib.contextmanager
def _on_current_tape(item: Any) -> Iterator[None]:
    """anyio, and pytest-asyncio with a shared loop, may run a test in a context older than its tape."""
    scope = sys.modules.get("agenttape.runtime.scope")
    function = getattr(item, "obj", None)
    if scope is None or not inspect.iscoroutinefunction(function):
        yield
        return
    from agenttape.runtime.propagation import carrying

    item.obj = carrying(function, scope.variable.get())
    try:
        yield
    finally:
        item.obj = function
