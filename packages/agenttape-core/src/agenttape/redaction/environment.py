"""The secrets in the process's environment."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Mapping
from typing import Any

from agenttape.redaction import patterns


def raw() -> Mapping[Any, Any]:
    """The variables as the system has them. Comparing two such mappings takes a microsecond."""
    variables: Mapping[Any, Any] = getattr(os.environ, "_data", os.environ)
    return variables


def secrets() -> list[tuple[str, str]]:
    """Returns the variables that hold a secret, and the password in any URL."""
    # A subclass may give each task its own values, as `agenttape.env` does.
    variables = (
        dict(raw())
        if type(os.environ) is os._Environ
        else {n: os.environ.get(n, "") for n in list(os.environ)}
    )
    return list(filter(None, itertools.starmap(_secret_in, variables.items())))


@functools.lru_cache(maxsize=2048)
def _secret_in(name: str | bytes, value: str | bytes) -> tuple[str, str] | None:
    """Every tape reads the environment, and nearly all of it is as the last one found it."""
    secret = patterns.secret_in_variable(os.fsdecode(name), os.fsdecode(value).strip())
    return None if secret is None else (os.fsdecode(name), secret)
