"""Stand-ins for a tool's function, executor or editor, which a tape hands out in their place."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

__tracebackhide__ = True


class StandIn:
    """Stands for a function or an object of the user's. Only calls differ: its own attributes show through.

    `invoke` takes a call of the stand-in itself, and `methods` replace the object's own.
    """

    def __init__(self, real: Any, invoke: Callable[..., Any] | None = None, **methods: Any) -> None:
        own = {name: getattr(real, name, None) for name in ("__doc__", "__module__")}
        vars(self).update(own, **methods, __wrapped__=real, __invoke__=invoke or real)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.__wrapped__)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("__wrapped__"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__wrapped__, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return bool(self.__wrapped__ == unwrapped(other))

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A copy or a pickle holds the user's own object, which is hooked anew wherever it is put."""
        return unwrapped, (self.__wrapped__,)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__invoke__(*args, **kwargs)


def unwrapped(value: Any) -> Any:
    """The user's own object, beneath any stand-ins."""
    while type(value) is StandIn:
        value = value.__wrapped__
    return value
