"""Declaring the names that only some installations have."""

from __future__ import annotations

import functools
import re
from importlib import metadata

from agenttape.adapter import Needs


def needs_of(distribution: str, *targets: str, since: tuple[int, ...] = ()) -> list[Needs]:
    """Declares names that are checked on import, if the distribution is installed in version `since` or later."""

    def applies() -> bool:
        version = _version(distribution)
        return version is not None and version >= since

    return [Needs(target, lazy=True, when=applies) for target in targets]


@functools.cache
def _version(distribution: str) -> tuple[int, ...] | None:
    try:
        return tuple(map(int, re.findall(r"\d+", metadata.version(distribution))))
    except metadata.PackageNotFoundError:
        return None
