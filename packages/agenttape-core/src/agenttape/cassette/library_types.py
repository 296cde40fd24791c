"""The built-in codecs for libraries' types. A library is imported only to build one of its values."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from agenttape.cassette import arrays, rows, tables, zones
from agenttape.cassette.classes import class_name
from agenttape.cassette.stored import USE_A_CODEC, BadValue, Codec, Parts

_DELTA_FIELDS = (
    *("years", "months", "days", "leapdays", "hours", "minutes", "seconds", "microseconds"),
    *("year", "month", "day", "hour", "minute", "second", "microsecond"),
)


def _codec(tag: str, maker: str, dump: Callable[[Any], Any], spread: bool = False) -> Codec:
    """A codec that gives the dumped value to `module:name`, as keywords or arguments if it is `spread`."""
    module, _, name = maker.partition(":")

    def load(value: Any, _: dict[str, Any]) -> Any:
        make = getattr(importlib.import_module(module), name)
        if not spread:
            return make(value)
        return make(**value) if isinstance(value, dict) else make(*value)

    return Codec(tag, lambda value: (dump(value), {}), load)


def _view(tag: str, load: Callable[[Any], Any]) -> Codec:
    return Codec(tag, lambda view: (list(view), {}), lambda items, _: load(items))


def _stream(name: str) -> Codec:
    def load(content: Any, extras: dict[str, Any]) -> Any:
        stream = getattr(importlib.import_module("io"), name)(content)
        stream.seek(extras.get("position", 0))
        return stream

    return Codec(f"io.{name}", lambda stream: (stream.getvalue(), {"position": stream.tell() or None}), load)


def _dump_process(process: Any) -> dict[str, Any]:
    return {name: getattr(process, name) for name in ("args", "returncode", "stdout", "stderr")}


def _dump_delta(delta: Any) -> dict[str, Any]:
    if delta.weekday is not None:
        raise BadValue(f"a relativedelta with a weekday cannot be kept: {USE_A_CODEC}")
    fields = {name: getattr(delta, name) for name in _DELTA_FIELDS}
    return {name: item for name, item in fields.items() if item or (item == 0 and not name.endswith("s"))}


_NETWORK = _codec("ip_network", "ipaddress:ip_network", str)
_INTERFACE = _codec("ip_interface", "ipaddress:ip_interface", str)

# By package and class name, so that none of these modules is imported to be asked about.
_CODECS: dict[tuple[str, str], Codec] = {
    **arrays.CODECS,
    **rows.CODECS,
    **tables.CODECS,
    **zones.CODECS,
    ("builtins", "dict_keys"): Codec(
        "dict_keys", lambda view: (list(view), {}), lambda keys, _: dict.fromkeys(keys).keys()
    ),
    ("builtins", "dict_values"): _view("dict_values", lambda items: dict(enumerate(items)).values()),
    ("builtins", "dict_items"): Codec(
        "dict_items", lambda view: (dict(view), {}), lambda v, _: dict.items(v)
    ),
    ("builtins", "mappingproxy"): _codec("mappingproxy", "types:MappingProxyType", dict),
    ("builtins", "slice"): _codec("slice", "builtins:slice", lambda v: [v.start, v.stop, v.step], True),
    ("argparse", "Namespace"): _codec("argparse.Namespace", "argparse:Namespace", vars, True),
    ("array", "array"): _codec("array", "array:array", lambda v: [v.typecode, v.tolist()], True),
    ("collections", "ChainMap"): _codec("ChainMap", "collections:ChainMap", lambda v: v.maps, True),
    ("collections", "UserDict"): _codec("UserDict", "collections:UserDict", lambda v: v.data),
    ("collections", "UserList"): _codec("UserList", "collections:UserList", lambda v: v.data),
    ("collections", "UserString"): _codec("UserString", "collections:UserString", lambda v: v.data),
    ("_io", "BytesIO"): _stream("BytesIO"),
    ("_io", "StringIO"): _stream("StringIO"),
    ("ipaddress", "IPv4Network"): _NETWORK,
    ("ipaddress", "IPv6Network"): _NETWORK,
    ("ipaddress", "IPv4Interface"): _INTERFACE,
    ("ipaddress", "IPv6Interface"): _INTERFACE,
    ("re", "Pattern"): _codec("re.Pattern", "re:compile", lambda v: [v.pattern, v.flags], True),
    ("subprocess", "CompletedProcess"): _codec(
        "subprocess.CompletedProcess", "subprocess:CompletedProcess", _dump_process, True
    ),
    ("dateutil", "relativedelta"): _codec(
        "dateutil.relativedelta", "dateutil.relativedelta:relativedelta", _dump_delta, True
    ),
    ("httpx", "URL"): _codec("httpx.URL", "httpx:URL", str),
    ("requests", "CaseInsensitiveDict"): _codec(
        "requests.CaseInsensitiveDict", "requests.structures:CaseInsensitiveDict", dict
    ),
    ("yarl", "URL"): _codec("yarl.URL", "yarl:URL", str),
}
# These codecs also cover the subclasses that their own library has.
_FAMILIES = ("BaseTzInfo", "ExtensionArray", "ExtensionDtype", "Index", "dtype")

LOADERS = {codec.tag: codec.load for codec in _CODECS.values()}
HASHING = frozenset({"dict_keys", *(codec.tag for codec in tables.CODECS.values())})
"""The types whose building may hash or compare what they hold."""


def take_apart(value: Any) -> Parts | None:
    """The parts of a library's value, or None if no built-in codec covers it."""
    cls = type(value)
    package = str(cls.__module__).partition(".")[0]
    names = [cls.__name__, *(base.__name__ for base in cls.__mro__ if base.__name__ in _FAMILIES)]
    codec = next((_CODECS[package, name] for name in names if (package, name) in _CODECS), None)
    if codec is None:
        return None
    try:
        return Parts(codec.tag, *codec.dump(value))
    except BadValue:
        raise
    except Exception as error:
        raise BadValue(f"this {class_name(cls)} cannot be kept ({error}): {USE_A_CODEC}") from error
