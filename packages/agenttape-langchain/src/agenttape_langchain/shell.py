"""`ShellToolMiddleware` starts its shell before the agent does. In replay it waits for a command that is live."""

from __future__ import annotations

import sys
import threading
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from agenttape import adapter
from agenttape.adapter import Hook, Needs, Seams
from agenttape.adapter.seams import Function
from agenttape_langchain.versions import since

_MODULE = "langchain.agents.middleware.shell_tool"
_MIDDLEWARE = f"{_MODULE}:ShellToolMiddleware"
_WHEN = since("langchain", "1.1")


class _Postponed:
    """The start of a shell, with its start-up commands, which is made when a tool's body first needs it."""

    def __init__(self, create: Function, middleware: Any) -> None:
        self._create, self._middleware = create, middleware
        self._lock = threading.Lock()
        self.started: Any = None

    def resources(self) -> Any:
        with self._lock:
            self.started = self.started or self._create(self._middleware)
        return self.started


_postponed: WeakKeyDictionary[Any, _Postponed] = WeakKeyDictionary()
"""By the session that stands in for the real one, and is never started."""


def _postponing(create: Function) -> Function:
    def create_resources(middleware: Any) -> Any:
        tape = adapter.current_tape()
        if tape is None or tape.mode in ("record", "passthrough"):
            return create(middleware)
        module, policy = sys.modules[_MODULE], middleware._execution_policy
        session = module.ShellSession(Path(), policy, (), {})
        _postponed[session] = _Postponed(create, middleware)
        return module._SessionResources(session=session, tempdir=None, policy=policy)

    return create_resources


def _starting(run: Function) -> Function:
    def run_shell_tool(middleware: Any, resources: Any, *args: Any, **kwargs: Any) -> Any:
        postponed = _postponed.get(resources.session)
        return run(middleware, postponed.resources() if postponed else resources, *args, **kwargs)

    return run_shell_tool


def _stopping(shut_down: Function) -> Function:
    def run_shutdown_commands(middleware: Any, session: Any) -> None:
        postponed = _postponed.get(session)
        if postponed is None:
            shut_down(middleware, session)
        elif postponed.started:
            try:
                shut_down(middleware, postponed.started.session)
            finally:
                postponed.started.finalizer()

    return run_shutdown_commands


SEAMS = Seams(
    Needs(f"{_MODULE}:_SessionResources.finalizer", lazy=True, when=_WHEN),
    Needs(f"{_MIDDLEWARE}._execution_policy", lazy=True, when=_WHEN),
    Hook(f"{_MIDDLEWARE}._create_resources", _postponing, lazy=True, when=_WHEN),
    Hook(f"{_MIDDLEWARE}._run_shell_tool", _starting, lazy=True, when=_WHEN),
    Hook(f"{_MIDDLEWARE}._run_shutdown_commands", _stopping, lazy=True, when=_WHEN),
)
