"""What a server needs under `agenttape exec`: one process."""

from __future__ import annotations

import os
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

from agenttape.adapter import activation
from agenttape.cli.launch.python_command import GUNICORN
from agenttape.proxy.command_session import CommandSession
from agenttape.runtime.patches import Patches

_ONE_PROCESS = "the app would run in other processes, and a tape covers one"


def watch(session: CommandSession, refuse: Callable[[str], NoReturn]) -> None:
    """Hooks each server when it is imported. `refuse` ends the program with a reason."""

    def refusing(reason: Callable[[Any], str]) -> Callable[[Any], Any]:
        return lambda _: lambda _self, config, *args, **kwargs: refuse(reason(config))

    def on_uvicorn(patches: Patches) -> None:
        def on_supervisors(module: ModuleType) -> None:
            patches.wrap(patches.require(module, "Multiprocess"), "__init__", refusing(_several_workers))
            patches.wrap(patches.require(module, "ChangeReload"), "__init__", refusing(_reloading))

        patches.when_imported("uvicorn.supervisors", on_supervisors)

    def on_gunicorn(patches: Patches) -> None:
        patches.when_imported(
            "gunicorn.arbiter", lambda m: patches.wrap(m.Arbiter, "__init__", refusing(lambda _: GUNICORN))
        )

    activation.register("uvicorn", on_uvicorn)
    activation.register("gunicorn", on_gunicorn)


def _several_workers(config: Any) -> str:
    count = config.workers
    for variable in ("UVICORN_WORKERS", "WEB_CONCURRENCY"):
        if os.environ.get(variable, "").strip() == str(count):
            return f"{count} workers ({variable}={count}) are refused: {_ONE_PROCESS}. Give --workers 1."
    return f"{count} workers (--workers {count}, or workers={count}) are refused: {_ONE_PROCESS}. Use one worker."


def _reloading(_: Any) -> str:
    return f"--reload (or reload=True, or `fastapi dev`) is refused: {_ONE_PROCESS}. Switch reloading off."
