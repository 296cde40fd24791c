"""The summary of the tests that failed on a miss: each change once, and the commands that take it in."""

from __future__ import annotations

import os
import shlex
from typing import Any

import pytest

from agenttape.errors import MismatchError, Miss, shown
from agenttape.pytest_plugin import naming, tracebacks

_ATTRIBUTE = "agenttape_miss"
_MOST_REPEATED_LINES = 2


def mark(report: pytest.TestReport, item: pytest.Item, errors: list[BaseException]) -> None:
    """Puts a test's miss on its report, as plain values, so that it comes back from an xdist worker too."""
    for error in errors:
        if isinstance(error, MismatchError) and error._miss:
            setattr(report, _ATTRIBUTE, [naming.as_argument(item), str(error), *error._miss])
            return


def _failures(config: pytest.Config) -> list[Any]:
    """The reports of the tests that had an error or failed, in the order in which pytest prints them."""
    stats = getattr(config.pluginmanager.get_plugin("terminalreporter"), "stats", {})
    return [*stats.get("error", ()), *stats.get("failed", ())]


def cut_repeats(config: pytest.Config) -> None:
    """Leaves the whole message to the first test that fails on a change. Reports in files have theirs by now."""
    first_with: dict[str, str] = {}
    for report in () if tracebacks.wants_all(config) else _failures(config):
        if hasattr(report, _ATTRIBUTE):
            test, message, edit, change, *_ = getattr(report, _ATTRIBUTE)
            if (first := first_with.setdefault(edit, test)) != test:
                is_short = len(change) <= _MOST_REPEATED_LINES
                tracebacks.cut_message(
                    report, message, change if is_short else [f"The same change as in {first}."]
                )


def lines(config: pytest.Config) -> list[str]:
    failures = _failures(config)
    marked = (getattr(report, _ATTRIBUTE) for report in failures if hasattr(report, _ATTRIBUTE))
    misses = {test: Miss(*fields) for test, _, *fields in sorted(marked, key=lambda each: each[0])}
    if not misses:
        return []
    from agenttape.config.fixes import LAST_RESORT
    from agenttape.matching.grouping import first_names, grouped  # A run with no miss loads none of this.

    found = []
    for group in grouped(misses, key=lambda test: misses[test].edit, name=str)[0]:
        found.append(f"{len(group.names)} tests fail on the same change. In the first:")
        found += [f"  {line}" for line in misses[group.names[0]].lines]
        found += ["  The tests:", *(f"    {name}" for name in first_names(group.names))]
    by_live: dict[str, dict[str, Miss]] = {}
    for test, miss in misses.items():
        if miss.live:
            by_live.setdefault(miss.live, {})[test] = miss
    failed = len({report.nodeid for report in failures})
    for live, tests in by_live.items():
        found += _commands(config, live, tests, are_all_failures=len(tests) == failed)
    if by_live:
        found.append(f"{LAST_RESORT} give --tape-mode=record in place of --tape-live.")
    return found


def _commands(config: pytest.Config, live: str, tests: dict[str, Miss], are_all_failures: bool) -> list[str]:
    from agenttape.config.fixes import live_advice

    first = next(iter(tests.values()))
    paths = list(dict.fromkeys(miss.path for miss in tests.values()))
    # `--lf` would run other failures live too, and where nothing has failed yet, as outside CI, every test.
    if are_all_failures and not first.unlock and config.pluginmanager.has_plugin("lfplugin"):
        given = config.args if config.args_source == pytest.Config.ArgsSource.ARGS else []
        run = ["--lf", f"--tape-live={live}", *given]
        paths = [_common(paths)]
    else:
        run = [f"--tape-live={live}", *tests]
    found = [live_advice(live, first.unlock), f"  pytest {shlex.join(run)}"]
    found += [f"  agenttape diff {shlex.quote(shown(_common(paths)))}"]
    return [*found, f"  agenttape accept {shlex.join(map(shown, paths))}"]


def _common(paths: list[str]) -> str:
    try:
        return os.path.commonpath(paths)
    except ValueError:  # They lie on different drives.
        return os.getcwd()
