"""Chooses the class of a replayed error, so that the `except` clause that caught it live catches it again."""

from __future__ import annotations

import gc
import sys
from abc import ABCMeta
from collections.abc import Sequence
from typing import Any

from agenttape.cassette.classes import StandIn, class_name, find_classes
from agenttape.cassette.instances import has_finaliser

_ROOTS = (object, BaseException, Exception)
_BOTOCORE = "botocore.errorfactory:"
_stand_ins: dict[tuple[Any, ...], type[BaseException]] = {}


def base_names(cls: type) -> list[str]:
    """The `bases` of an error. A stand-in gives those of the class that it stands for."""
    bases = [base for base in cls.__mro__[1:] if base not in _ROOTS and issubclass(base, BaseException)]
    names = [class_name(base) for base in bases]
    return [name for name in names if name != class_name(cls)] if issubclass(cls, StandIn) else names


def error_class(name: str, stored: dict[str, Any]) -> Any:
    """The class of this name. If there are several or none, it is one that derives from them or the bases."""
    bases = stored.get("bases", [])
    found = _botocore_classes(name, stored) or find_classes(
        name, BaseException, lambda cls: not bases or base_names(cls) == bases, stored.get("variable")
    )
    if len(found) == 1 and not has_finaliser(found[0]):
        return found[0]
    parents = found[::-1] or [cls for base in bases for cls in find_classes(base, BaseException)[::-1]]
    key = (name, *map(id, parents))
    if key not in _stand_ins:
        _stand_ins[key] = derive(name, parents, {})
    return _stand_ins[key]


def derive(name: str, parents: Sequence[type], fields: dict[str, Any]) -> Any:
    """Makes a subclass of as many of the parents as Python allows. None of their hooks or finalisers runs."""
    module, _, qualname = name.rpartition(":")
    fields = {"__module__": module or "builtins", "__qualname__": qualname, **fields}
    if any(map(has_finaliser, parents)):
        fields["__del__"] = lambda _: None
    leaves = [cls for cls in parents if not any(cls in other.__mro__[1:] for other in parents)]
    for bases in (leaves, leaves[:1]):
        metaclass: Any = max(map(type, bases), key=lambda meta: len(meta.__mro__), default=type)
        if bases and metaclass.mro is type.mro and all(issubclass(metaclass, type(base)) for base in bases):
            first = () if any(issubclass(base, StandIn) for base in bases) else (StandIn,)
            plain: Any = ABCMeta if issubclass(metaclass, ABCMeta) else type
            try:
                return plain.__new__(metaclass, qualname.rpartition(".")[2], (*first, *bases), fields)
            except TypeError:
                continue
    return type(qualname.rpartition(".")[2], (StandIn, Exception), fields)


def _botocore_classes(name: str, stored: dict[str, Any]) -> list[type]:
    """The classes of that name that the program's AWS clients have for the operation that failed.

    botocore makes them for each session when `client.exceptions` is first read. In replay that would be in
    the `except` clause, after the error was raised.
    """
    module = sys.modules.get("botocore.client")
    if module is None or not name.startswith(_BOTOCORE):
        return []
    operation = stored.get("attributes", {}).get("operation_name")
    found = {}
    for client in gc.get_referrers(*module.BaseClient.__subclasses__()):
        if not issubclass(type(client), module.BaseClient) or "meta" not in vars(client):
            continue
        if operation is None or operation in client.meta.service_model.operation_names:
            cls = vars(type(client.exceptions)).get(name.removeprefix(_BOTOCORE))
            if isinstance(cls, type):
                found[id(cls)] = cls
    return list(found.values())
