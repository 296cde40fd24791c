"""Replacing attributes for the length of a tape, and putting them back."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from agenttape.errors import TapeError

_ABSENT = object()


class Patches:
    """What one adapter has changed. All of it is undone when the last tape closes."""

    def __init__(self, package: str, when_imported: Callable[[str, Callable[[], None]], None]) -> None:
        self.package = package
        """The module that woke the adapter."""
        self._when_imported = when_imported
        self._undo: list[Callable[[], None]] = []

    def require(self, owner: Any, name: str) -> Any:
        """An attribute that the adapter cannot do without. If it is missing, the error names the version."""
        value = getattr(owner, name, _ABSENT)
        if value is _ABSENT:
            raise self.unsupported(f"{getattr(owner, '__name__', owner)}.{name} is missing")
        return value

    def unsupported(self, cause: str) -> TapeError:
        """The error for a framework that cannot be hooked. It names the installed version."""
        from importlib import metadata

        version = getattr(sys.modules.get(self.package), "__version__", None)
        if version is None:
            names = metadata.packages_distributions().get(self.package.partition(".")[0])
            version = metadata.version(names[0]) if names else "(unknown version)"
        return TapeError(
            f"AgentTape cannot hook {self.package} {version}: {cause}. "
            "Install a version that the adapter supports, or upgrade AgentTape."
        )

    def wrap(self, owner: Any, name: str, make: Callable[[Any], Any]) -> None:
        """Replace a function or method by `make(original)`, which keeps its name and signature."""
        original = self.require(owner, name)
        self.set(owner, name, functools.wraps(original)(make(original)))

    def set(self, owner: Any, name: str, value: Any) -> None:
        """Set or add an attribute."""
        previous = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)

        def undo() -> None:
            # Whoever patched over ours will put ours back. Outside a tape it only passes calls on.
            if vars(owner).get(name) is value:
                delattr(owner, name) if previous is _ABSENT else setattr(owner, name, previous)

        self._undo.append(undo)

    def on_undo(self, action: Callable[[], None]) -> None:
        """Run `action` when the last tape closes."""
        self._undo.append(action)

    def when_imported(self, module: str, install: Callable[[ModuleType], None]) -> None:
        """Call `install` with a further module: now, or as soon as it is imported."""
        self._when_imported(module, lambda: install(sys.modules[module]))

    def undo(self) -> None:
        while self._undo:
            self._undo.pop()()
