"""`agenttape.env`: environment variables for the length of a block."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from typing import Any

from agenttape.errors import UsageError

Values = dict[str, str | None]

_lock = threading.RLock()
_open: list[Values] = []
_before: Values = {}
_own: ContextVar[tuple[Values, ...]] = ContextVar("agenttape_env", default=())
_Environ: Any = type(os.environ)


def env(
    variables: Mapping[str, str | None] | None = None, /, **more: str | None
) -> contextlib._GeneratorContextManager[None]:
    """Set variables in a `with` block, and restore them however it ends. None removes one.

    Blocks in different threads or tasks may overlap and end in any order. While they do, each reads its own
    values from `os.environ`; other code, and child processes, see those of the latest block.
    """
    values = {**(variables or {}), **more}
    for name, value in values.items():
        if not (isinstance(name, str) and name and "=" not in name and "\0" not in name):
            raise UsageError(f"{name!r} cannot be the name of an environment variable")
        if value is not None and (not isinstance(value, str) or "\0" in value):
            raise UsageError(f"the value for {name} must be a str with no NUL in it, or None")
    return _block(values)


@contextlib.contextmanager
def _block(values: Values) -> Iterator[None]:
    values, outer = dict(values), _own.get()
    with _lock:
        if len(_open) > len(outer):
            os.environ.__class__ = _Overlapping
        for name in values:
            _before.setdefault(name, _read(name))
        _open.append(values)
        _apply(values)
    _own.set((*outer, values))
    try:
        yield
    finally:
        _own.set(outer)
        with _lock:
            names = list(values)
            values.clear()  # A task that outlives the block no longer reads from it.
            _open[:] = [each for each in _open if each is not values]
            _apply(names)
            if not _open:
                os.environ.__class__ = _Environ


def _read(name: str) -> str | None:
    try:
        return str(_Environ.__getitem__(os.environ, name))
    except KeyError:
        return None


def _apply(names: Values | list[str]) -> None:
    for name in names:
        latest = next((each for each in reversed(_open) if name in each), None)
        value = _before.pop(name) if latest is None else latest[name]
        if value is not None:
            _Environ.__setitem__(os.environ, name, value)
        elif _read(name) is not None:
            _Environ.__delitem__(os.environ, name)


class _Overlapping(_Environ):  # type: ignore[misc]
    """`os.environ` for as long as blocks of different threads or tasks overlap."""

    def __getitem__(self, name: str) -> str:
        for values in reversed(_own.get()):
            if name in values:
                if (value := values[name]) is None:
                    raise KeyError(name)
                return value
        return str(super().__getitem__(name))

    def __setitem__(self, name: str, value: str) -> None:
        super().__setitem__(name, value)
        for values in _own.get():
            if name in values:
                values[name] = value

    def __iter__(self) -> Iterator[str]:
        names = dict.fromkeys([*super().__iter__(), *(name for values in _own.get() for name in values)])
        return iter([name for name in names if name in self])
