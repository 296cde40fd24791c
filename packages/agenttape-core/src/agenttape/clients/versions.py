"""Telling which release of a client library is installed, for the `when` of a declared name."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Callable

from agenttape.adapter.targets import Missing, Target


def is_at_least(package: str, release: tuple[int, ...]) -> bool:
    """Whether the imported package is this release or a later one. One that does not say counts as later."""
    numbers = _numbers(str(getattr(sys.modules[package], "__version__", "")))
    return not numbers or numbers >= release


@functools.cache
def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def since(release: tuple[int, ...], target: str, package: str | None = None) -> Callable[[], bool]:
    """The `when` of a name that is required from this release on, and used in any earlier one that has it.

    `package` has the version, where the target's top-level package is only a namespace.
    """
    is_there = if_present(target)
    package = package or Target.parse(target).module.partition(".")[0]
    return lambda: is_at_least(package, release) or is_there()


def if_present(target: str) -> Callable[[], bool]:
    """The `when` of a name that may be missing, since a replay without its hook still fails loudly."""
    parsed = Target.parse(target)

    def applies() -> bool:
        try:
            parsed.owner()
        except Missing:
            return False
        return True

    return applies
