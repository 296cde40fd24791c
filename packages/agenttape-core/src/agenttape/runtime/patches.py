"""Replacing attributes for the length of a tape, and putting them back."""

from __future__ import annotations

import functools
import operator
import sys
import weakref
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

from agenttape.errors import TapeError

_ABSENT = object()


def _own(owner: Any, name: str, default: Any) -> Any:
    return vars(owner).get(name, default)


class _Change(NamedTuple):
    """One replaced attribute."""

    owner: Any
    name: str
    previous: Any
    value: Any
    read: Callable[[Any, str, Any], Any]

    def undo(self) -> bool:
        """Returns whether the attribute was still ours to put back."""
        owner, name, previous, value, read = self
        # Whoever patched over ours will put ours back. Outside a tape it only passes calls on.
        if read(owner, name, _ABSENT) is not value:
            return False
        if previous is _ABSENT:
            delattr(owner, name)
        else:
            setattr(owner, name, previous)
        return True


class Remembered(NamedTuple):
    """What one step of an adapter changed for an earlier tape, and the objects that it made its hooks from."""

    inputs: Sequence[object]
    changes: list[_Change]

    def still_fits(self, inputs: Sequence[object]) -> bool:
        """Whether the step would make its hooks from the same objects, and replace the same values."""
        if not same_objects(self.inputs, inputs):
            return False
        replaced: dict[tuple[int, str], Any] = {}
        for owner, name, previous, value, read in self.changes:
            if replaced.get((id(owner), name), read(owner, name, _ABSENT)) is not previous:
                return False
            replaced[id(owner), name] = value
        return True


def same_objects(first: Sequence[object], second: Sequence[object]) -> bool:
    """Whether two sequences hold the very same objects. A proxy or a mock may be equal to what it replaced."""
    return len(first) == len(second) and all(map(operator.is_, first, second))


class Patches:
    """What one adapter has changed. All of it is undone when the last tape closes."""

    def __init__(self, package: str, when_imported: Callable[[str, Callable[[], None]], None]) -> None:
        self.package = package
        """The module that woke the adapter."""
        self._when_imported = when_imported
        self._undo: list[_Change | Callable[[], None]] = []
        self._resets: list[Callable[[], None]] = []
        self._watched: list[weakref.ref[type]] = []
        self._steps = 0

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
        self._change(_Change(owner, name, _own(owner, name, _ABSENT), value, _own))

    def set_slot(self, holder: Any, name: str, value: Any) -> None:
        """As `set`, for an attribute that is in no `__dict__`, such as the contents of a closure's cell."""
        self._change(_Change(holder, name, getattr(holder, name), value, getattr))

    def _change(self, change: _Change) -> None:
        setattr(change.owner, change.name, change.value)
        self._undo.append(change)

    def repeat(
        self, earlier: Remembered | None, inputs: Sequence[object], step: Callable[[], None]
    ) -> Remembered | None:
        """Runs a step that sets hooks, or sets its earlier hooks again if it would find all as it did then.

        Making hooks costs more than setting them. Returns what the next tape passes as `earlier`.
        """
        self._steps += 1
        if earlier and earlier.still_fits(inputs):
            for change in earlier.changes:
                self._change(change)
            return earlier
        first, steps = len(self._undo), self._steps
        step()
        made = self._undo[first:]
        changes = [each for each in made if isinstance(each, _Change)]
        # A step that did anything else, or that another step cut into, is run anew every time.
        return Remembered(inputs, changes) if steps == self._steps and len(changes) == len(made) else None

    def on_undo(self, action: Callable[[], None]) -> None:
        """Run `action` when the last tape closes."""
        self._undo.append(action)

    def on_reset(self, action: Callable[[], None]) -> None:
        """As `on_undo`, for an action that only forgets what the hooks have seen, so that they can stay in."""
        self._steps += 1
        self._resets.append(action)

    def watch(self, cls: type) -> None:
        """Says that the hooks must be made anew if an attribute of this class changes between two tapes."""
        self._watched.append(weakref.ref(cls))

    def state(self) -> list[object] | None:
        """What stands in each place that these hooks depend on. None if they cannot stay in between tapes."""
        found: list[object] = []
        for change in self._undo:
            if not isinstance(change, _Change):
                return None
            found.append(change.read(change.owner, change.name, _ABSENT))
        for watched in self._watched:
            if (cls := watched()) is not None:
                found += vars(cls).values()
        return found

    def reset(self) -> None:
        for action in self._resets:
            action()

    def when_imported(self, module: str, install: Callable[[ModuleType], None]) -> None:
        """Call `install` with a further module: now, or as soon as it is imported."""
        self._steps += 1
        self._when_imported(module, lambda: install(sys.modules[module]))

    def undo(self) -> list[Callable[[], object]]:
        """Takes all changes back. For each that someone else's patch covers, returns a function that tries again."""
        self.reset()
        self._resets, self._watched = [], []
        covered: list[Callable[[], object]] = []
        while self._undo:
            last = self._undo.pop()
            if not isinstance(last, _Change):
                last()
            elif not last.undo():
                covered.append(last.undo)
        return covered
