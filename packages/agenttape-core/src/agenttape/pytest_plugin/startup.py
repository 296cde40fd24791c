"""What is decided before any test runs: the flags, the lock, and keys for models built at import."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from agenttape.config import overrides, placeholder_keys, pyproject
from agenttape.config.pytest_run import PytestRun
from agenttape.errors import UsageError


def check(config: pytest.Config, run: PytestRun) -> tuple[str, ...]:
    """Refuses flags that cannot work. Returns the variables that are to get placeholder keys."""
    with _as_pytest_error():
        project = _raw_settings(config)
        mode, live = overrides.mode(run), overrides.live(run)
        forks = overrides.fork(run) is not None
        if live:
            from agenttape.config.selectors import Selectors

            Selectors(live)
    if overrides.is_locked(run, project):
        for requested, what in (
            (mode in ("record", "passthrough"), f"the mode {mode}"),
            (live, "going live"),
            (forks, "a fork"),
            (config.getoption("tape_prune"), "--tape-prune"),
            (config.getoption("tape_real"), "--tape-real"),
        ):
            if requested:
                raise pytest.UsageError(f"{what} is refused: {overrides.LOCKED}")
    keys = project.get("placeholder_keys", False)
    return placeholder_keys.USUAL if keys is True else tuple(keys or ())


def allows_real(config: pytest.Config, run: PytestRun) -> bool:
    """Whether the run asked for the tests that call a real model."""
    requested = config.getoption("tape_real") or config.getoption("markexpr").strip() == "agenttape_live"
    with _as_pytest_error():
        return bool(requested) and not overrides.is_locked(run, _raw_settings(config))


def _raw_settings(config: pytest.Config) -> dict[str, Any]:
    # Checking the whole table would import the core, so that waits for the first tape.
    found = pyproject.table(Path.cwd(), config.rootpath)
    return found.values if found else {}


@contextlib.contextmanager
def _as_pytest_error() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None
