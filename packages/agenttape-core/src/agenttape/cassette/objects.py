"""Instances of named classes. Only kinds of plain data are built, and no constructor of theirs is run."""

from __future__ import annotations

import dataclasses
import enum
import sys
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar

from agenttape.cassette import scalars
from agenttape.cassette.classes import class_name, find_class
from agenttape.cassette.event import Fields
from agenttape.cassette.values import TAG, BadValue, decode, encode, unkeepable
from agenttape.errors import UsageError

T = TypeVar("T")

TAGS = ("codec", "dataclass", "enum", "exception", "namedtuple", "numpy", "pydantic", "subclass", "url")

_BASES: tuple[type[Any], ...] = (str, int, float, bytes, tuple, frozenset, list, set, dict)
_FACTORIES = {cls.__name__: cls for cls in (*_BASES, bool)}
_codecs: dict[type, tuple[str, Callable[[Any], Any]]] = {}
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
    _codecs[cls] = (name, dump)
    _loaders[name] = load


def dump(value: Any, depth: int) -> dict[str, Any] | None:
    """The stored form of an instance, or None if it is not plain data."""
    cls = type(value)
    if codec := next((_codecs[base] for base in cls.__mro__ if base in _codecs), None):
        try:
            data = codec[1](value)
        except Exception as error:
            raise BadValue(f"the codec for {codec[0]} raised {error!r}") from error
        return {TAG: "codec", "class": codec[0], "value": encode(data, depth)}
    if cls is Fields:
        return dict(encode(dict(value), depth - 1))
    if isinstance(value, BaseException):
        from agenttape.cassette.raised import dump_error

        return {TAG: "exception", "value": encode(dump_error(value), depth)}
    if not (parts := _take_apart(value)):
        return None
    tag, data, more = parts
    extras = {key: encode(item, depth) for key, item in more.items() if item}
    return {TAG: tag, "class": class_name(cls), "value": encode(data, depth), **extras}


def _take_apart(value: Any) -> tuple[str, Any, dict[str, Any]] | None:
    cls = type(value)
    if isinstance(value, enum.Enum):
        return "enum", value.value, {"name": value.name}
    if _is_model(cls):
        private = getattr(value, "__pydantic_private__", None) or {}
        return (
            "pydantic",
            {name: value.__dict__[name] for name in cls.__pydantic_fields__ if name in value.__dict__}
            | (value.__pydantic_extra__ or {}),
            {
                "unset": [name for name in cls.__pydantic_fields__ if name not in value.model_fields_set],
                "private": {name: item for name, item in private.items() if not unkeepable(item)},
            },
        )
    if (names := _field_names(cls)) is not None:
        fields = {name: getattr(value, name) for name in names if hasattr(value, name)}
        return "dataclass", fields, {"attributes": _attributes(value, fields)}
    if cls is SimpleNamespace:
        return "dataclass", vars(value), {}
    if isinstance(value, tuple) and hasattr(cls, "_fields"):
        return "namedtuple", dict(zip(cls._fields, value, strict=True)), {}
    if _is_url(cls):
        return "url", str(value), {}
    if cls.__module__ == "numpy" and hasattr(value, "tobytes") and value.dtype.kind in "biufcSUMm":
        return (
            "numpy",
            scalars.to_base64(value.tobytes()),
            {"dtype": value.dtype.str, "shape": [*value.shape]},
        )
    if base := next((base for base in _BASES if isinstance(value, base)), None):
        return "subclass", *_subclass_parts(value, base)
    return None


def _subclass_parts(value: Any, base: type[Any]) -> tuple[Any, dict[str, Any]]:
    data = str.__str__(value) if base is str else base(value)
    more: dict[str, Any] = {"attributes": _attributes(value, {}), "is_own_dict": _own_dict(value) is value}
    if isinstance(value, defaultdict) and value.default_factory is not None:
        more["factory"] = getattr(value.default_factory, "__name__", "")
        if _FACTORIES.get(more["factory"]) is not value.default_factory:
            raise BadValue("the default_factory of this defaultdict cannot be kept")
    if hasattr(type(value), "n_sequence_fields"):
        more["fields"] = value.__reduce__()[1][1]
    try:
        _build_subclass(type(value), data, more)
    except TypeError:
        raise BadValue(f"a {class_name(type(value))} cannot be built again") from None
    return data, more


def load(stored: dict[str, Any]) -> Any:
    tag = stored[TAG]
    if tag not in TAGS:
        raise BadValue(f"$type {tag!r} is not a type of this format")
    data = decode(stored["value"])
    if tag == "exception":
        from agenttape.cassette.raised import load_error

        return load_error(data)
    name = stored["class"]
    if tag == "codec":
        if name not in _loaders:
            raise BadValue(
                f"no codec is registered for {name}: call agenttape.register_codec before the replay"
            )
        return _loaders[name](data)
    cls: Any = find_class(name)
    if cls is None:
        raise BadValue(f"the class {name} is not imported, and a cassette imports nothing: import it first")
    value = _build(tag, cls, data, stored)
    if value is NotImplemented:
        raise BadValue(f"{name} is not of the kind {tag}, so it is not built")
    for attribute, item in decode(stored.get("attributes", {})).items():
        vars(value)[attribute] = item
    return value


def _build(tag: str, cls: Any, data: Any, stored: dict[str, Any]) -> Any:
    if tag == "enum" and issubclass(cls, enum.Enum):
        return cls(data)
    if tag == "pydantic" and _is_model(cls):
        return _build_model(cls, data, stored)
    if tag == "dataclass" and cls is SimpleNamespace:
        return SimpleNamespace(**data)
    if tag == "dataclass" and _field_names(cls) is not None:
        return _build_dataclass(cls, data)
    if tag == "namedtuple" and issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return tuple.__new__(cls, [data[name] for name in cls._fields])
    if tag == "url" and _is_url(cls):
        return cls(data)
    if tag == "numpy" and cls.__module__ == "numpy":
        array = sys.modules["numpy"].frombuffer(scalars.from_base64(data), stored["dtype"])
        array = array.reshape(stored.get("shape", ())).copy()
        return array if cls.__name__ == "ndarray" else array[()]
    if tag == "subclass" and type(data) in _BASES and issubclass(cls, type(data)):
        return _build_subclass(
            cls, data, {key: decode(item) for key, item in stored.items() if key not in (TAG, "value")}
        )
    return NotImplemented


def _build_model(cls: Any, data: dict[str, Any], stored: dict[str, Any]) -> Any:
    declared = cls.__pydantic_fields__
    extra = {name: item for name, item in data.items() if name not in declared}
    allowed = cls.model_config.get("extra") == "allow"
    _check_fields(
        cls,
        unknown=[] if allowed else list(extra),
        missing=[name for name, info in declared.items() if name not in data and info.is_required()],
    )
    fields = {
        name: data[name] if name in data else info.get_default(call_default_factory=True)
        for name, info in declared.items()
    }
    private = {
        name: attribute.get_default() if attribute.default_factory is None else attribute.default_factory()
        for name, attribute in cls.__private_attributes__.items()
    }
    private = {name: item for name, item in private.items() if type(item).__name__ != "PydanticUndefinedType"}
    private.update(decode(stored.get("private", {})))
    value = object.__new__(cls)
    object.__setattr__(value, "__dict__", fields)
    object.__setattr__(value, "__pydantic_fields_set__", set(data) - set(stored.get("unset", ())))
    if not cls.__pydantic_root_model__:
        object.__setattr__(value, "__pydantic_extra__", extra if allowed else None)
        object.__setattr__(value, "__pydantic_private__", private if cls.__private_attributes__ else None)
    return value


def _build_dataclass(cls: Any, data: dict[str, Any]) -> Any:
    missing = []
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        if field.name in data:
            continue
        if field.default_factory is not dataclasses.MISSING:
            data[field.name] = field.default_factory()
        elif field.default is not dataclasses.MISSING:
            data[field.name] = field.default
        elif field.init:
            missing.append(field.name)
    _check_fields(
        cls, unknown=[name for name in data if name not in (_field_names(cls) or ())], missing=missing
    )
    value = object.__new__(cls)
    for name, item in data.items():
        object.__setattr__(value, name, item)
    return value


def _build_subclass(cls: Any, data: Any, more: dict[str, Any]) -> Any:
    if hasattr(cls, "n_sequence_fields"):  # Such as time.struct_time.
        return cls(data, more.get("fields", {}))
    base: Any = OrderedDict if issubclass(cls, OrderedDict) else type(data)
    if not isinstance(data, list | set | dict):
        return base.__new__(cls, data)
    value = base.__new__(cls)
    base.__init__(value, data)
    if isinstance(value, defaultdict):
        value.default_factory = _FACTORIES.get(more.get("factory", ""))
    if more.get("is_own_dict"):
        object.__setattr__(value, "__dict__", value)
    return value


def _check_fields(cls: type, unknown: list[str], missing: list[str]) -> None:
    if unknown:
        raise BadValue(f"{class_name(cls)} has no field {unknown[0]!r}")
    if missing:
        raise BadValue(f"{class_name(cls)} needs the field {missing[0]!r}, which the recording lacks")


def _is_model(cls: type) -> bool:
    return any(class_name(base) == "pydantic.main:BaseModel" for base in cls.__mro__)


def _is_url(cls: type) -> bool:
    return cls.__module__.startswith(("pydantic.", "pydantic_core")) and cls.__name__.endswith(("Url", "Dsn"))


def _field_names(cls: type) -> list[str] | None:
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    attributes = getattr(cls, "__attrs_attrs__", None)
    return None if attributes is None else [attribute.name for attribute in attributes]


def _own_dict(value: Any) -> Any:
    try:
        return object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}


def _attributes(value: Any, fields: dict[str, Any]) -> dict[str, Any]:
    own = _own_dict(value)
    if own is value:
        return {}
    return {name: item for name, item in own.items() if name not in fields and not name.startswith("__")}
