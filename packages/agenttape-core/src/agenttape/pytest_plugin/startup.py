"""What is decided before any test runs: the flags, the lock, and keys for models built at import."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import pytest

from agenttape.config import placeholder_keys
from agenttape.config.pytest_run import PytestRun, is_locked


def check(config: pytest.Config, run: PytestRun) -> tuple[str, ...]:
    """Refuse flags that cannot work. Returns the variables that are to get placeholder keys."""
    project = _project(config)
    mode = run.mode or os.environ.get("AGENTTAPE_MODE", "").strip()
    live = run.live or os.environ.get("AGENTTAPE_LIVE")
    if mode or live:
        from agenttape.config.options import mode_named
        from agenttape.config.selectors import Selectors
        from agenttape.errors import UsageError

        try:
            mode = mode and mode_named(mode, "AGENTTAPE_MODE")
            Selectors(live)
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
    if is_locked(run, project):
        for asked, what in (
            (mode in ("record", "passthrough"), f"the mode {mode}"),
            (live, "going live"),
            (config.getoption("tape_prune"), "--tape-prune"),
            (config.getoption("tape_real"), "--tape-real"),
        ):
            if asked:
                raise pytest.UsageError(
                    f"{what} is refused: tapes are locked (AGENTTAPE_LOCKED or --tape-locked)"
                )
    keys = project.get("placeholder_keys", False)
    return placeholder_keys.USUAL if keys is True else tuple(keys or ())


def allows_real(config: pytest.Config, run: PytestRun) -> bool:
    """Whether the run asked for the tests that call a real model."""
    asked = config.getoption("tape_real") or config.getoption("markexpr").strip() == "agenttape_live"
    return bool(asked) and not is_locked(run, _project(config))


def _project(config: pytest.Config) -> dict[str, Any]:
    starts = (Path.cwd(), config.rootpath)
    files = (folder / "pyproject.toml" for start in starts for folder in (start, *start.parents))
    if not any(file.is_file() and b"tool.agenttape" in file.read_bytes() for file in files):
        return {}
    from agenttape.config.pyproject import table
    from agenttape.errors import UsageError

    try:
        found = table(*starts)
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None
    return found.values if found else {}
