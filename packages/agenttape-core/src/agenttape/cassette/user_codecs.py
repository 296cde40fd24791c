"""The codecs that the program registers for its own classes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from agenttape.cassette.classes import class_name
from agenttape.cassette.stored import BadValue
from agenttape.errors import UsageError

T = TypeVar("T")

_dumpers: dict[type, tuple[str, Callable[[Any], Any]]] = {}
_loaders: dict[str, Callable[[Any], Any]] = {}


def register_codec(
    cls: type[T], dump: Callable[[T], Any], load: Callable[[Any], T], *, name: str | None = None
) -> None:
    """Teach cassettes to keep a class and its subclasses.

    `dump` turns an instance into data that a cassette can keep, and `load` turns that back.
    `name` stands for the class in the file, so that it can be moved or renamed.
    """
    if not (isinstance(cls, type) and callable(dump) and callable(load)):
        raise UsageError("register_codec takes a class, a dump function and a load function")
    name = name or class_name(cls)
    _dumpers[cls] = (name, dump)
    _loaders[name] = load


def dump(value: Any) -> tuple[str, Any] | None:
    """The name of the codec that covers a value and the data that it gives, or None."""
    for base in type(value).__mro__:
        if base in _dumpers:
            name, dumper = _dumpers[base]
            try:
                return name, dumper(value)
            except Exception as error:
                raise BadValue(f"the codec for {name} raised {error!r}") from error
    return None


def load(name: str, data: Any) -> Any:
    if name not in _loaders:
        raise BadValue(f"no codec is registered for {name}: call agenttape.register_codec before the replay")
    return _loaders[name](data)
