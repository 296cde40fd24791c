"""Finding the adapter that can read an agent's configuration and change it.

An adapter has an entry point in `agenttape.snapshots`, named for the module that must be imported already.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any, Protocol

from agenttape.cassette.event import Json
from agenttape.snapshots import parts


class Framework(Protocol):
    """An adapter implements this so that snapshots can read and change its agents."""

    def read(self, agent: Any) -> Json | None:
        """Its `model`, `params`, `system_prompt` and `tools`, as far as they are fixed. None for another's agent."""

    def apply(
        self, agent: Any, changes: Json, extra_tools: list[Any], swap: Callable[[Any, str, Any], None]
    ) -> None:
        """Put in place the parts that differ, with `swap(owner, attribute, value)`, which is undone later.

        `extra_tools` holds tools that the agent may lack. What cannot be done is left: the result is read again.
        """


@functools.cache
def _entry_points() -> list[Any]:
    from importlib import metadata

    return list(metadata.entry_points(group="agenttape.snapshots"))


def find(agent: Any) -> tuple[Framework, Json] | None:
    """The agent's framework, and its configuration."""
    for point in _entry_points():
        if point.name in sys.modules:
            framework = point.load()
            if (found := framework.read(agent)) is not None:
                return framework, parts.normal(found)
    return None
