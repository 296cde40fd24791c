"""Deciding a tape's options: the argument, else the pytest flag, else the variable, else the settings."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from agenttape.config import overrides, pytest_run
from agenttape.config.fixes import Fixes
from agenttape.config.gaps import AllowedGaps
from agenttape.config.hosts import Hosts
from agenttape.config.limits import Limits
from agenttape.config.options import Options, frozen, listed, mode_named
from agenttape.config.selectors import Selectors
from agenttape.config.settings import tape_settings
from agenttape.errors import UsageError, shown
from agenttape.matching.match import Match


def decide(
    path: Path | None, given: dict[str, Any], inside_replay: bool, fixes: type[Fixes] = Fixes
) -> Options:
    """Returns the options of a tape that was `given` these arguments. `path` is None for a script."""
    project = tape_settings(path)
    merged = project | given
    mode, live = ("script", given.get("live")) if path is None else _mode(path, given, project, inside_replay)
    selectors, fork = Selectors(live), _fork(path, given, project, inside_replay)
    if unlock := overrides.how_to_unlock(pytest_run.current, project):
        mode = "replay" if mode in ("once", "extend") else mode
        if selectors or fork is not None or mode in ("record", "passthrough"):
            refused = (
                f'mode "{mode}"' if mode in ("record", "passthrough") else "live" if selectors else "fork"
            )
            raise UsageError(
                f"{shown(path) if path else 'the script'}: {refused} is refused, because "
                f"{overrides.LOCKED} and nothing real may run"
            )
    if path and mode == "once":
        mode = "replay" if os.path.exists(path) else "record"
    if fork is not None and mode != "replay":
        raise UsageError(
            f'{shown(path) if path else "the script"}: fork needs a replay, but the mode is "{mode}"'
        )
    return Options(
        path=path,
        mode=mode,
        match=merged.get("match") or Match(),
        live=selectors,
        fork=fork,
        freeze=frozen(merged.get("freeze", True)),
        own_packages=listed(project.get("own_packages")),
        redact=(*listed(project.get("redact")), *listed(given.get("redact"))),
        faults=listed(given.get("faults")),
        latency=merged.get("latency", 0),
        limits=merged.get("limits") or Limits(),
        allow_hosts=Hosts(listed(merged.get("allow_hosts"))),
        rerun=Selectors(merged.get("rerun")),
        gaps=given.get("gaps")
        or (pytest_run.current and pytest_run.current.gaps)
        or project.get("gaps", "warn"),
        allow_gaps=AllowedGaps(listed(merged.get("allow_gaps"))),
        fixes=_fixes(fixes, given, inside_replay, unlock),
        own_match="match" in given,
        own_live="live" in given,
    )


def _mode(path: Path, given: dict[str, Any], project: dict[str, Any], inside_replay: bool) -> tuple[str, Any]:
    written = mode_named(given["mode"]) if "mode" in given else None
    if written == "replay" or (inside_replay and written is None):
        return "replay", given.get("live")
    run = pytest_run.current
    requested = overrides.mode(run)
    if written in ("record", "passthrough") or inside_replay:
        requested = None
    mode = requested or written or mode_named(project.get("mode", "replay"))
    if "live" in given or inside_replay:
        return mode, given.get("live")
    return mode, overrides.live(run) or project.get("live")


def _fork(path: Path | None, given: dict[str, Any], project: dict[str, Any], inside_replay: bool) -> Any:
    """As with `live`, no flag, variable or setting lifts a written replay."""
    is_pinned = "mode" in given and mode_named(given["mode"]) == "replay"
    if "fork" in given or path is None or is_pinned or inside_replay:
        return given.get("fork")
    requested = overrides.fork(pytest_run.current)
    return project.get("fork") if requested is None else requested


def _fixes(spelling: type[Fixes], given: dict[str, Any], inside_replay: bool, unlock: str | None) -> Fixes:
    run = pytest_run.current
    return spelling(
        test=run.test() if run and run.test else None,
        mode_is_pinned=inside_replay or ("mode" in given and mode_named(given["mode"]) == "replay"),
        live_is_written="live" in given,
        unlock=unlock,
    )
