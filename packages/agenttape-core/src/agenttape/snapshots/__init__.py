"""Configuration snapshots: an agent's model, parameters, system prompt and tools, kept by version."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from agenttape.snapshots.applying import apply
from agenttape.snapshots.comparing import diff
from agenttape.snapshots.snapshot import Snapshot
from agenttape.snapshots.store import Store, load
from agenttape.snapshots.taking import take

__all__ = ["Report", "Result", "Snapshot", "Store", "apply", "diff", "load", "run", "take"]

if TYPE_CHECKING:
    from agenttape.api.snapshot_runs import Report, Result, run
else:

    def __getattr__(name: str) -> Any:
        # The runner opens tapes, which nothing else here needs.
        if name not in __all__:
            raise AttributeError(f"module 'agenttape.snapshots' has no attribute {name!r}")
        return getattr(importlib.import_module("agenttape.api.snapshot_runs"), name)
