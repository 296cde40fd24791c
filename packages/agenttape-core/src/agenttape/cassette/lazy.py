"""Mappings with one large value, which is made each time that it is asked for and never kept."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from typing import Any, ClassVar, cast

from agenttape.cassette.stored import PlainDict


class LazyDict(PlainDict):
    """Base class for a dict that reads like any other, although its value under `KEY` comes from `make`.

    It is a dict so that `json` and every walk over stored values take it for one.
    """

    __slots__ = ()
    KEY: ClassVar[str]

    def make(self) -> Any:
        raise NotImplementedError

    def __getitem__(self, key: str) -> Any:
        return self.make() if key == self.KEY else super().__getitem__(key)

    def get(self, key: str, default: Any = None, /) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[str]:
        # With an `__iter__` of its own, `dict(x)` and `{**x}` go through `__getitem__`.
        return super().__iter__()

    def items(self) -> Any:
        return ItemsView(cast("Mapping[str, Any]", self))

    def values(self) -> Any:
        return ValuesView(cast("Mapping[str, Any]", self))

    def copy(self) -> dict[str, Any]:
        return dict(self)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, dict) and dict(self) == dict(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return dict, (dict(self),)
