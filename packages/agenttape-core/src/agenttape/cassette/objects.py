"""Instances of named classes. Only kinds of plain data are built, and no constructor of theirs is run."""

from __future__ import annotations

import collections
import dataclasses
import enum
import functools
from collections import OrderedDict, defaultdict
from types import SimpleNamespace
from typing import Any

from agenttape.cassette import arrays, classes, pydantic_models
from agenttape.cassette.classes import class_name
from agenttape.cassette.instances import (
    check_buildable,
    class_attribute,
    has_setter,
    own_dict,
    own_slots,
    put,
    replace_dict,
)
from agenttape.cassette.stored import USE_A_CODEC, BadValue, Parts, Unkeepable

TAGS = ("dataclass", "enum", "namedtuple", "numpy", "pydantic", "subclass", "url")

_BASES: tuple[type[Any], ...] = (str, int, float, bytes, tuple, frozenset, list, set, dict)
_FACTORIES = {cls.__name__: cls for cls in (*_BASES, bool)}
_WITH_ATTRIBUTES = ("dataclass", "namedtuple", "subclass")


def take_apart(value: Any, unkeepable: Unkeepable) -> Parts | None:
    """The parts of an instance, or None if it is not plain data."""
    cls = type(value)
    if isinstance(value, enum.Enum):
        return Parts("enum", value.value, {"name": value.name})
    if pydantic_models.is_model(cls):
        return pydantic_models.take_apart(value, unkeepable)
    if (names := _field_names(cls)) is not None:
        fields = {name: getattr(value, name) for name in names if hasattr(value, name)}
        return Parts("dataclass", fields, {"attributes": _attributes(value, fields)})
    if cls is SimpleNamespace:
        return Parts("dataclass", vars(value), {})
    if _is_namedtuple(cls):
        return Parts("namedtuple", dict(zip(cls._fields, value, strict=True)), {})
    if pydantic_models.is_url(cls):
        return Parts("url", str(value), {})
    if arrays.is_packable(value):
        return arrays.pack(value)
    if base := next((base for base in _BASES if isinstance(value, base)), None):
        return _subclass_parts(value, base)
    return None


def with_all_attributes(value: Any, parts: Parts, unkeepable: Unkeepable) -> Parts:
    """Adds what only an outcome stores: an instance's slots, and a named tuple's own attributes."""
    if parts.tag not in _WITH_ATTRIBUTES or type(value) is SimpleNamespace:
        return parts
    fields = parts.value if parts.tag == "dataclass" else {}
    slots = {name: item for name, item in own_slots(value).items() if name not in fields}
    found = _attributes(value, fields) | slots
    stored = parts.extras.get("attributes", {})
    more = {name: item for name, item in found.items() if name not in stored and not unkeepable(item)}
    return parts._replace(extras={**parts.extras, "attributes": stored | more})


def check_comes_back(value: Any, parts: Parts) -> None:
    """Refuses, while recording, a dataclass that keeps a part of itself where `build` cannot put it."""
    cls = type(value)
    if parts.tag != "dataclass" or cls is SimpleNamespace:
        return
    try:
        again = _build_dataclass(cls, dict(parts.value), parts.extras)
        _put_all(again, parts.extras["attributes"])
        behind_setters = [name for name in parts.value if has_setter(cls, name)]
        same = all(getattr(again, name) == parts.value[name] for name in behind_setters)
    except Exception:
        same = False
    if not same:
        raise BadValue(f"a {class_name(cls)} cannot be built again without running its code: {USE_A_CODEC}")


def build(parts: Parts, name: str, hashed: bool) -> Any:
    """Builds an instance of the class of that name. `hashed` says that it goes into a set or a key."""
    tag, data, extras = parts
    cls = _find(parts, name)
    if not _is_kind(cls, tag, data):
        raise BadValue(f"{name} is not of the kind {tag}, so it is not built")
    if extras.get("attributes") and tag not in _WITH_ATTRIBUTES:
        raise BadValue(f"a value of $type {tag} has no attributes that a cassette may set: remove them")
    if tag == "enum":
        return _member(cls, data, extras.get("name"))
    check_buildable(cls, hashed)
    if tag == "pydantic":
        return pydantic_models.build(cls, data, extras)
    if tag == "url":
        return pydantic_models.build_url(cls, data)
    if tag == "numpy":
        return arrays.unpack(cls, data, extras)
    if tag == "namedtuple":
        value = tuple.__new__(cls, [data[field] for field in cls._fields])
    elif tag == "subclass":
        value = _build_subclass(cls, data, extras)
    else:
        value = SimpleNamespace(**data) if cls is SimpleNamespace else _build_dataclass(cls, data, extras)
    _put_all(value, extras.get("attributes", {}))
    return value


def _find(parts: Parts, name: str) -> Any:
    fits = functools.partial(_fits, parts)
    found = classes.find_classes(name, fits=fits, variable=parts.extras.get("variable"))
    if parts.tag == "namedtuple" and classes.is_made_at_run_time(name) and not any(map(fits, found)):
        return _made_namedtuple(name, tuple(parts.value))
    if not found:
        raise BadValue(classes.why_missing(name))
    if len(found) > 1 and "variable" in parts.extras and parts.tag != "namedtuple":
        raise BadValue(
            f"{len(found)} classes are called {name}, and nothing says which one was recorded: "
            "give each its own name, and record again"
        )
    return found[-1]


@functools.lru_cache(maxsize=256)
def _made_namedtuple(name: str, fields: tuple[str, ...]) -> type:
    """A class for rows such as those of `DataFrame.itertuples`, whose own is made anew by each call."""
    module, _, qualname = name.rpartition(":")
    cls: type = collections.namedtuple(qualname.rpartition(".")[2], fields, rename=True, module=module)  # type: ignore[misc]
    cls.__qualname__ = qualname
    return cls


def _is_kind(cls: Any, tag: str, data: Any) -> bool:
    if issubclass(cls, enum.Enum) or issubclass(cls, type):
        return tag == "enum" and issubclass(cls, enum.Enum)
    if tag == "pydantic":
        return pydantic_models.is_model(cls) or pydantic_models.is_v1_model(cls)
    if tag == "dataclass":
        return cls is SimpleNamespace or _field_names(cls) is not None
    if tag == "namedtuple":
        return _is_namedtuple(cls)
    if tag == "url":
        return pydantic_models.is_url(cls)
    if tag == "numpy":
        return bool(cls.__module__ == "numpy")
    return tag == "subclass" and type(data) in _BASES and issubclass(cls, type(data))


def _fits(parts: Parts, cls: Any) -> bool:
    """Whether a class has just the fields that were stored."""
    tag, data, extras = parts
    if not _is_kind(cls, tag, data):
        return False
    if tag == "enum":
        return issubclass(cls, enum.Flag) or extras.get("name") in (None, *cls._member_map_)
    if tag == "pydantic":
        return pydantic_models.allows_extra(cls) or set(data) <= set(pydantic_models.declared_fields(cls))
    if tag == "dataclass":
        return cls is SimpleNamespace or set(data) <= set(_field_names(cls) or ())
    return tag != "namedtuple" or set(data) == set(cls._fields)


def _member(cls: Any, data: Any, name: str | None) -> Any:
    """Looks an enum's member up. Calling the class would run its metaclass and its `_missing_`."""
    for member in (*cls._member_map_.values(), *cls._value2member_map_.values()):
        if member._value_ == data:
            return member
    if issubclass(cls, enum.Flag):
        return vars(enum.Flag)["_missing_"].__func__(cls, data)
    is_open = class_attribute(cls, "_missing_") is not vars(enum.Enum)["_missing_"]
    if not is_open or name is None or name in cls._member_map_:
        raise BadValue(f"{data!r} is not a valid {cls.__qualname__}")
    # An open enum, as SDKs have, makes a member for a value that it does not know.
    check_buildable(cls, hashed=False)
    base = next((base for base in _BASES if issubclass(cls, base)), None)
    member = object.__new__(cls) if base is None else base.__new__(cls, data)
    _put_all(member, {"_name_": name, "_value_": data})
    return member


def _build_dataclass(cls: Any, data: dict[str, Any], extras: dict[str, Any]) -> Any:
    absent = [field for field in _dataclass_fields(cls) or () if field.name not in data]
    no_default = dataclasses.MISSING
    pydantic_models.check_fields(
        cls,
        unknown=[name for name in data if name not in (_field_names(cls) or ())],
        missing=[
            f.name for f in absent if f.init and f.default is no_default and f.default_factory is no_default
        ],
    )
    for field in absent:
        if field.default_factory is not no_default:
            data[field.name] = field.default_factory()
        elif field.default is not no_default:
            data[field.name] = field.default
    value = object.__new__(cls)
    for name, item in data.items():
        # What a setter stored under another name comes back with the attributes.
        if not (has_setter(cls, name) and f"_{name}" in extras.get("attributes", {})):
            put(value, name, item)
    return value


def _subclass_parts(value: Any, base: type[Any]) -> Parts:
    data = str.__str__(value) if base is str else base(value)
    extras: dict[str, Any] = {"attributes": _attributes(value, {}), "is_own_dict": own_dict(value) is value}
    if isinstance(value, defaultdict) and value.default_factory is not None:
        extras["factory"] = getattr(value.default_factory, "__name__", "")
        if _FACTORIES.get(extras["factory"]) is not value.default_factory:
            raise BadValue("the default_factory of this defaultdict cannot be kept")
    if _struct_sequence(type(value)):
        extras["fields"] = value.__reduce__()[1][1]
    try:
        if class_attribute(type(value), "__del__") is None:  # A trial copy would be finalised too.
            _build_subclass(type(value), data, extras)
    except TypeError:
        raise BadValue(f"a {class_name(type(value))} cannot be built again") from None
    return Parts("subclass", data, extras)


def _build_subclass(cls: Any, data: Any, extras: dict[str, Any]) -> Any:
    if native := _struct_sequence(cls):
        return native.__new__(cls, data, extras.get("fields", {}))
    base: Any = OrderedDict if issubclass(cls, OrderedDict) else type(data)
    if not isinstance(data, list | set | dict):
        return base.__new__(cls, data)
    value = base.__new__(cls)
    if isinstance(data, dict):
        for key, item in data.items():
            base.__setitem__(value, key, item)  # OrderedDict's __init__ would call the subclass's.
    else:
        base.__init__(value, data)
    if issubclass(cls, defaultdict):
        vars(defaultdict)["default_factory"].__set__(value, _FACTORIES.get(extras.get("factory", "")))
    if extras.get("is_own_dict"):
        replace_dict(value, value)
    return value


def _struct_sequence(cls: type) -> Any:
    """The base of a class that is a tuple with names written in C, such as time.struct_time, or None."""
    for base in cls.__mro__:
        if "n_sequence_fields" in vars(base) and type(vars(base).get("__new__")) is type(len):
            return base
    return None


def _is_namedtuple(cls: type) -> bool:
    return issubclass(cls, tuple) and type(class_attribute(cls, "_fields")) in (tuple, list)


def _dataclass_fields(cls: type) -> tuple[dataclasses.Field[Any], ...] | None:
    return None if class_attribute(cls, "__dataclass_fields__") is None else dataclasses.fields(cls)


def _field_names(cls: type) -> list[str] | None:
    fields = _dataclass_fields(cls)
    if fields is None:
        fields = class_attribute(cls, "__attrs_attrs__")
    return None if fields is None else [field.name for field in fields]


def _put_all(value: Any, attributes: dict[str, Any]) -> None:
    for name, item in attributes.items():
        put(value, name, item)


def _attributes(value: Any, fields: dict[str, Any]) -> dict[str, Any]:
    own = own_dict(value)
    if own is None or own is value:
        return {}
    return {name: item for name, item in own.items() if name not in fields and not name.startswith("__")}
