"""The hooks that an adapter's declarations come to. They are made once, and set again for each tape."""

from __future__ import annotations

import functools
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from agenttape.adapter import subclasses
from agenttape.adapter.adapter_errors import sticking
from agenttape.adapter.subclasses import Substitute
from agenttape.runtime.patches import Patches, Remembered

Function = Callable[..., Any]

__tracebackhide__ = True


class Hooks:
    """Gathers the hooks of each base class, so that its subclasses are walked and its lookups caught only once."""

    def __init__(self, patches: Patches, inputs: Sequence[object]) -> None:
        self.patches = patches
        self.inputs = inputs
        """The declarations and the framework's objects from which these hooks were made."""
        self._steps: list[Callable[[Patches], None]] = []
        self._lookups: dict[type, dict[str, list[Substitute]]] = defaultdict(dict)
        self._visits: dict[type, list[Callable[[type], None]]] = defaultdict(list)
        self._visited: dict[tuple[type, type], Remembered | None] = {}

    def sticking(self, function: Function, source: Any) -> Function:
        return sticking(function, source, self.patches)

    def on_install(self, step: Callable[[Patches], None]) -> None:
        self._steps.append(step)

    def on_attribute(self, owner: Any, name: str, hooked: Callable[[Function], Function]) -> None:
        earlier: Remembered | None = None

        def step(patches: Patches) -> None:
            nonlocal earlier
            found = vars(owner).get(name) or inspect.getattr_static(owner, name, None) or getattr(owner, name)
            earlier = patches.repeat(
                earlier, [found], lambda: patches.set(owner, name, rewrapped(found, hooked))
            )

        self._steps.append(step)

    def on_lookup(self, base: type, name: str, substitute: Substitute) -> None:
        self._lookups[base].setdefault(name, []).append(substitute)

    def on_class(self, base: type, visit: Callable[[type], None]) -> None:
        self._visits[base].append(visit)

    def install(self) -> None:
        for step in self._steps:
            step(self.patches)
        for base in self._visits:
            subclasses.each_class(self.patches, base, functools.partial(self._visit, base))
        for base, substitutes in self._lookups.items():
            subclasses.each_lookup(self.patches, base, substitutes)

    def _visit(self, base: type, cls: type) -> None:
        def step() -> None:
            for visit in self._visits[base]:
                visit(cls)

        self.patches.watch(cls)
        held = vars(cls)
        visited = self.patches.repeat(self._visited.pop((base, cls), None), [*held, *held.values()], step)
        # Remembering a class keeps it alive, so one that a test has defined for itself is visited anew.
        if _is_in_its_module(cls):
            self._visited[base, cls] = visited


def _is_in_its_module(cls: type) -> bool:
    return getattr(sys.modules.get(cls.__module__), "__dict__", {}).get(cls.__qualname__) is cls


def rewrapped(found: Any, hooked: Callable[[Function], Function]) -> Any:
    """Hooks a function as it stands in a class, so that a static or class method stays one."""
    if isinstance(found, staticmethod | classmethod):
        return type(found)(hooked(found.__func__))
    return hooked(found)
