"""pydantic's models and URLs, of version 2 and of `pydantic.v1`. No model's validator runs."""

from __future__ import annotations

import sys
from typing import Any

from agenttape.cassette.classes import class_name
from agenttape.cassette.instances import class_attribute, put, replace_dict
from agenttape.cassette.stored import BadValue, Parts, Unkeepable

_V1_URLS = "pydantic.v1.networks"
_URL_MODULES = ("pydantic.networks", "pydantic_core", "pydantic_core._pydantic_core", _V1_URLS)


def is_model(cls: type) -> bool:
    return any(class_name(base) == "pydantic.main:BaseModel" for base in cls.__mro__)


def is_v1_model(cls: type) -> bool:
    return any(class_name(base) == "pydantic.v1.main:BaseModel" for base in cls.__mro__)


def is_url(cls: type) -> bool:
    return cls.__module__ in _URL_MODULES and cls.__name__.endswith(("Url", "Dsn"))


def declared_fields(cls: Any) -> dict[str, Any]:
    return dict(cls.__fields__ if is_v1_model(cls) else cls.__pydantic_fields__)


def allows_extra(cls: Any) -> bool:
    return bool((cls.__config__.extra if is_v1_model(cls) else cls.model_config.get("extra")) == "allow")


def take_apart(value: Any, unkeepable: Unkeepable) -> Parts:
    cls = type(value)
    declared = declared_fields(cls)
    if is_v1_model(cls):
        fields, given = dict(value.__dict__), value.__fields_set__
        private = {name: getattr(value, name) for name in cls.__private_attributes__ if hasattr(value, name)}
    else:
        fields = {name: value.__dict__[name] for name in declared if name in value.__dict__}
        fields |= value.__pydantic_extra__ or {}
        given, private = value.model_fields_set, getattr(value, "__pydantic_private__", None) or {}
    extras = {
        "unset": [name for name in declared if name not in given],
        "private": {name: item for name, item in private.items() if not unkeepable(item)},
    }
    return Parts("pydantic", fields, extras)


def build(cls: Any, data: dict[str, Any], extras: dict[str, Any]) -> Any:
    v1, declared = is_v1_model(cls), declared_fields(cls)
    extra = {name: item for name, item in data.items() if name not in declared}
    absent = {name: info for name, info in declared.items() if name not in data}
    check_fields(
        cls,
        unknown=[] if allows_extra(cls) else list(extra),
        missing=[name for name, info in absent.items() if (info.required if v1 else info.is_required())],
    )
    options = {} if v1 else {"call_default_factory": True}
    fields = {
        name: data[name] if name in data else info.get_default(**options) for name, info in declared.items()
    }
    given = set(data) - set(extras.get("unset", ()))
    private = _private(cls, extras.get("private", {}))
    value = object.__new__(cls)
    if v1:
        replace_dict(value, fields | extra)
        _set_slot(value, "__fields_set__", given)
        for name, item in private.items():
            put(value, name, item)
        return value
    replace_dict(value, fields)
    _set_slot(value, "__pydantic_fields_set__", given)
    if not cls.__pydantic_root_model__:
        _set_slot(value, "__pydantic_extra__", extra if allows_extra(cls) else None)
        _set_slot(value, "__pydantic_private__", private if cls.__private_attributes__ else None)
    return value


def build_url(cls: Any, text: str) -> Any:
    if cls.__module__ == _V1_URLS:
        return sys.modules["pydantic.v1"].parse_obj_as(cls, text)
    return cls(text)


def check_fields(cls: type, unknown: list[str], missing: list[str]) -> None:
    if unknown:
        raise BadValue(f"{class_name(cls)} has no field {unknown[0]!r}")
    if missing:
        raise BadValue(f"{class_name(cls)} needs the field {missing[0]!r}, which the recording lacks")


def _private(cls: Any, stored: dict[str, Any]) -> dict[str, Any]:
    private = {}
    for name, attribute in cls.__private_attributes__.items():
        if name in stored:
            private[name] = stored[name]
            continue
        default = (
            attribute.get_default() if attribute.default_factory is None else attribute.default_factory()
        )
        if type(default).__name__ not in ("PydanticUndefinedType", "UndefinedType"):
            private[name] = default
    return private | stored


def _set_slot(value: Any, name: str, item: Any) -> None:
    # A model that annotates `__pydantic_extra__` hides the slot, so the slot is taken from the base.
    base = next(base for base in type(value).__mro__ if class_name(base).endswith(".main:BaseModel"))
    class_attribute(base, name).__set__(value, item)
