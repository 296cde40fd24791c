"""What replay gives in place of a store that it must not open, and of the parts that a cassette cannot keep."""

from __future__ import annotations

from enum import Enum
from typing import Any, NoReturn

from agenttape.adapter import fields
from agenttape.cassette.event import Json
from agenttape.errors import TapeError
from agenttape.runtime import scope

_MARK = "_agenttape_stand_in"


class AbsentClient:
    """Stands for a store's client, or another part that exists only in a real run. Any use fails the tape."""

    def __init__(self, what: str) -> None:
        self._what = what

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        error = TapeError(
            f"{self._what} does not exist in replay, where the store is served. Use the store's own methods, or "
            "put @agenttape.tool on the function that needs it."
        )
        frame = scope.current()
        raise frame.tape.stick(error) if frame and frame.tape else error

    __call__ = __iter__ = __getitem__ = _refuse

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_what":
            raise AttributeError(name)
        self._refuse()

    def __repr__(self) -> str:
        return f"<{self._what}, absent in replay>"


def dump_store(store: object, given: Json) -> Json:
    """What a stand-in needs of a store that a class method made from the `given` arguments."""
    parts: Json = {"fields": {}, "given": {}, "absent": []}
    shown = fields.read(store)  # Without addresses, secrets and the folders of this machine.
    for field, value in vars(store).items():
        if value is None or isinstance(value, int | float | Enum):
            parts["fields"][field] = value
        elif isinstance(value, str) and shown.get(field) is not None:
            parts["fields"][field] = shown[field]
        elif argument := next((name for name, each in given.items() if each is value), None):
            parts["given"][field] = argument
        else:
            parts["absent"].append(field)
    return {key: value for key, value in parts.items() if value}


def load_store(cls: type, parts: Json, given: Json) -> Any:
    """A store that was never opened. Its methods can only be served."""
    store: Any = object.__new__(cls)
    held = vars(store)
    held.update({field: AbsentClient(f"{cls.__name__}.{field}") for field in parts.get("absent", ())})
    held.update({field: given.get(argument) for field, argument in parts.get("given", {}).items()})
    held.update(parts.get("fields", {}))
    held[_MARK] = True
    return store


def is_stand_in(store: object) -> bool:
    return _MARK in getattr(store, "__dict__", ())
