"""What a whole run asks of its tapes, by a pytest flag or else by an AGENTTAPE_* variable.

Only this module reads those variables. It imports only the standard library, as the idle pytest plugin does.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from agenttape.config.pytest_run import PytestRun
from agenttape.errors import UsageError

LOCKED = "tapes are locked (AGENTTAPE_LOCKED or --tape-locked)"


def mode(run: PytestRun | None) -> str | None:
    """Returns the mode that was asked for, under its own name. Raises UsageError for an unknown one."""
    if run and run.mode:
        name, origin = run.mode, "--tape-mode"
    else:
        name, origin = os.environ.get("AGENTTAPE_MODE", "").strip(), "AGENTTAPE_MODE"
    if not name:
        return None
    from agenttape.config.options import mode_named

    return mode_named(name, origin)


def live(run: PytestRun | None) -> str | None:
    """Returns the selectors of the calls that were asked to run for real."""
    if run and run.live:
        return run.live
    return os.environ.get("AGENTTAPE_LIVE") or None


def fork(run: PytestRun | None) -> int | None:
    """Returns the event after which the model was asked to be live."""
    if run and run.fork is not None:
        return run.fork
    text = os.environ.get("AGENTTAPE_FORK", "").strip()
    try:
        return int(text) if text else None
    except ValueError:
        raise UsageError(f"AGENTTAPE_FORK must be the seq of an event, not {text!r}") from None


def is_locked(run: PytestRun | None, settings: Mapping[str, Any]) -> bool:
    """Any one of the flag, the variable and the setting locks the tapes."""
    return how_to_unlock(run, settings) is not None


def how_to_unlock(run: PytestRun | None, settings: Mapping[str, Any]) -> str | None:
    """What it takes to undo each thing that locks the tapes. None if they are not locked."""
    steps = []
    if run and run.locked:
        steps.append("leave out --tape-locked")
    if os.environ.get("AGENTTAPE_LOCKED", "").strip().lower() not in ("", "0", "false", "no", "off"):
        steps.append("unset AGENTTAPE_LOCKED")
    if settings.get("locked"):
        steps.append("take `locked` out of [tool.agenttape]")
    return " and ".join(steps) or None
