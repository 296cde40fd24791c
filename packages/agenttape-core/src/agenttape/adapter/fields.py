"""Reads an object's fields as plain data that is the same on every machine and holds no secret."""

from __future__ import annotations

import contextlib
import dataclasses
import datetime
import enum
import functools
import hashlib
import inspect
import json
import os
import re
import tempfile
import uuid
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import PurePath
from typing import Any, NamedTuple

from agenttape._own_io import own_io
from agenttape.adapter.function_code import code_digest
from agenttape.adapter.routers import fields_of
from agenttape.cassette.event import Json
from agenttape.engine.watch import FieldWatch, Reading
from agenttape.redaction import appearance, patterns
from agenttape.wire import transport

NO_DEFAULT: Any = object()
HIDDEN = object()
"""Stands for a value that must not be stored, such as a secret, until it is `shown`."""

_MAX_DEPTH = 12
_MAX_LENGTH = 2000
_ADDRESS = re.compile(r"(?!s3:|gs:)[a-z][a-z0-9+]*://\S*")
# In a field that is not named as a server's address, such as `site`, a URL's path says what is read.
_WEB_PAGE = re.compile(r"https?://[^/?#]*(/[^?#]+)")
_NAMES_A_SERVER = re.compile(
    r"url|uri|host|endpoint|proxy|server|addr|base|api|service|gateway|location|hook"
)
_DEPLOYMENT = re.compile(r"https?://\S*/deployments/([^/?\s]+)")
_ABSOLUTE_PATH = re.compile(r"(?:/[^/\n]+/|[A-Za-z]:[\\/])[^\n]*")
_CLIENT_CLASS = re.compile(r"(?:Client|Connection|Pool|OpenAI|Anthropic)$")
_YEAR_2020, _YEAR_2100 = 1.6e9, 4.1e9


class Field(NamedTuple):
    """What a class says about one of its attributes."""

    name: str
    """The attribute's name, without leading underscores."""
    alias: str | None
    default: Any
    is_argument: bool
    """Whether the constructor takes it, so that the program may have chosen its value."""


def read(component: object) -> Json:
    """Returns each attribute that is not transport, by its own name. What must not be stored reads as None."""
    return {attribute: shown(value) for attribute, value in _reading(component).values.items()}


def watch_of(component: object) -> FieldWatch:
    """Returns the watch that must be told when an object's real calls start and end."""
    return FieldWatch.of(component, _reading)


def read_watched(component: object, watch: FieldWatch, parents: tuple[int, ...] = ()) -> Json:
    """Returns the fields without what the object's own real calls have changed. Pass each through `shown`."""
    return watch.without_own_changes(_reading(component, parents))


def shown(value: Any) -> Any:
    """Returns a field's value as it is stored."""
    return None if value is HIDDEN else _shortened(value)


def _reading(component: object, parents: tuple[int, ...] = ()) -> Reading:
    parents = parents or (id(component),)
    found: Json = {}
    cls: Any = type(component)
    ids, others = {}, []
    for attribute, value in attributes_of(component).items():
        field = field_of(cls, attribute)
        if value is None or type(value) is bool:  # Most fields of a model are one of these.
            if field is not None:
                found[attribute] = value
            continue
        if field is not None:
            stored = _field_value(field, value, parents)
            found[attribute] = HIDDEN if stored is None else stored
        if isinstance(value, (list, dict)):
            ids[attribute] = id(value)
        else:
            others.append(value)
    deployment = deployment_in(others)
    if deployment and deployment not in found.values():
        found["deployment"] = deployment
    return Reading(found, ids)


def deployment_in(values: Iterable[Any]) -> str | None:
    """Returns the Azure deployment that an address or an OpenAI client among these values names."""
    for value in values:
        if type(value).__name__.endswith("OpenAI"):
            address = getattr(value, "base_url", "")
            # Spelling out a whole URL object is slow, and few hold a deployment.
            value = str(address) if "/deployments/" in getattr(address, "path", "/deployments/") else ""
        if isinstance(value, str) and (found := _DEPLOYMENT.match(value)):
            return found[1]
    return None


def attributes_of(component: object) -> dict[str, Any]:
    """Returns all that an object holds: in its dict, in its slots, and where pydantic keeps more."""
    found = fields_of(component) | (getattr(component, "__pydantic_extra__", None) or {})
    cls: Any = type(component)
    for name in _slots(cls):
        found[name] = getattr(component, name, None)
    return found


@functools.lru_cache(maxsize=512)
def _slots(cls: type) -> list[str]:
    names = (name for base in cls.__mro__ for name in vars(base).get("__slots__", ()))
    return [name for name in names if not name.startswith("__") and hasattr(cls, name)]


@functools.lru_cache(maxsize=8192)
def field_of(cls: type, attribute: str) -> Field | None:
    """Describes an attribute of a class's objects, or returns None if it is never compared."""
    name = attribute.lstrip("_")
    if attribute.startswith("__") or transport.is_transport(name):
        return None
    if any(name in transport.OF_SUBCLASSES.get(package, ()) for package in _packages(cls)):
        return None
    on_class = inspect.getattr_static(cls, attribute, NO_DEFAULT)
    if isinstance(on_class, functools.cached_property) or inspect.isfunction(on_class):
        return None  # It is made on first use, or it is a method that a tracer has wrapped.
    if declared := getattr(cls, "model_fields", {}).get(attribute):
        default = NO_DEFAULT if declared.is_required() else declared.default
        if declared.default_factory is not None:
            # Any other factory may read the environment or do work.
            is_plain = declared.default_factory in (dict, list, set, tuple)
            default = declared.default_factory() if is_plain else NO_DEFAULT
        return Field(name, declared.alias, default, is_argument=declared.default_factory is None)
    parameters = _parameters(cls)
    return Field(name, None, parameters.get(name, on_class), is_argument=name in parameters)


@functools.lru_cache(maxsize=512)
def _packages(cls: type) -> frozenset[str]:
    return frozenset(str(base.__module__).partition(".")[0] for base in cls.__mro__)


@functools.lru_cache(maxsize=512)
def _parameters(cls: type) -> dict[str, Any]:
    """The parameters of a class's constructors, with their defaults."""
    found = {}
    for base in reversed(cls.__mro__):
        if inspect.isfunction(constructor := vars(base).get("__init__")):
            for name, parameter in inspect.signature(constructor).parameters.items():
                found[name] = NO_DEFAULT if parameter.default is parameter.empty else parameter.default
    return found


def _field_value(field: Field, value: Any, parents: tuple[int, ...]) -> Any:
    if (not field.is_argument or field.name in ("id", "id_")) and _is_made_anew(value):
        return None
    if isinstance(value, str) and not isinstance(value, enum.Enum):
        if patterns.is_secret_field(field.name, value):
            return None
        if _ADDRESS.fullmatch(value):
            page = _WEB_PAGE.match(value)
            return f"...{page[1]}" if page and not _NAMES_A_SERVER.search(field.name) else None
        if _ABSOLUTE_PATH.fullmatch(value) and re.search(r"path|file|dir|folder|model", field.name):
            return _file_name(value)
    if field.name.endswith("kwargs") and isinstance(value, Mapping):
        value = {key: item for key, item in value.items() if not transport.is_transport(str(key))}
    return _plain(value, parents)


def _is_made_anew(value: Any) -> bool:
    """Whether a value looks like an id or a time that each run makes for itself."""
    if isinstance(value, str):
        value = value.removeprefix("lc_")  # LangChain gives each new message such an id.
        return appearance.is_uuid(value) or re.fullmatch(r"[0-9a-f]{32}", value) is not None
    if isinstance(value, int | float):
        return _YEAR_2020 < value < _YEAR_2100
    return isinstance(value, uuid.UUID | datetime.datetime)


def plain(value: Any) -> Any:
    """Returns one value as `read` gives it."""
    return _shortened(_plain(value, ()))


def _plain(value: Any, parents: tuple[int, ...]) -> Any:
    if value is None or type(value) in (bool, int, float):
        return value
    if type(value) is dict and id(value) not in parents:
        return _mapping(value, (*parents, id(value)))
    if isinstance(value, enum.Enum):
        return _plain(value.value, parents)
    if isinstance(value, str):
        return _file_name(value) if _is_local_path(value) else str.__str__(value)
    if isinstance(value, PurePath):
        return _file_name(str(value)) if value.is_absolute() else value.as_posix()
    if isinstance(value, int | float | Decimal | uuid.UUID | datetime.date | datetime.timedelta):
        return str(value)
    if isinstance(value, bytes):
        return _digest(value)
    if isinstance(value, re.Pattern):
        return str(value.pattern)
    if isinstance(value, type):
        return _class(value)
    if inspect.isroutine(value):
        return _function(value, parents)
    if id(value) in parents:
        return type(value).__name__
    inside = (*parents, id(value))
    if isinstance(value, functools.partial):
        return _plain([value.func, *value.args, value.keywords], inside)
    if isinstance(value, dict) or type(value).__name__ == "mappingproxy":
        return _mapping(value, inside)
    if isinstance(value, list | tuple):
        return [_plain(item, inside) for item in list(value)]
    if isinstance(value, set | frozenset):
        return sorted((_plain(item, inside) for item in list(value)), key=repr)
    return _object(value, inside)


def _function(value: Any, parents: tuple[int, ...]) -> Any:
    """A function is its name. The program's own also has its code, and the simple values that it closes over."""
    name = getattr(value, "__name__", "function")
    function = inspect.unwrap(getattr(value, "__func__", value))
    if not inspect.isfunction(function) or not (code := code_digest(function.__code__)):
        return name
    closed: Json = {}
    for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # The variable has no value yet.
            if isinstance(cell.cell_contents, str | int | float) and not transport.is_transport(variable):
                field = Field(variable, None, NO_DEFAULT, is_argument=False)
                closed[variable] = _field_value(field, cell.cell_contents, parents)
    return [f"{name} #{code}", closed] if closed else f"{name} #{code}"


def _mapping(mapping: Mapping[Any, Any], parents: tuple[int, ...]) -> Json:
    found = {}
    for key, item in list(mapping.items()):
        name = str(_plain(key, parents))
        if not (isinstance(item, str) and patterns.is_secret_field(name, item)):
            found[name] = _plain(item, parents)
    return found


def _object(value: object, parents: tuple[int, ...]) -> Any:
    """An object is its class's name, and the fields that the program gave another value than their default."""
    cls: Any = type(value)
    if not _packages(cls).isdisjoint(transport.PACKAGES) or _is_client(cls):
        return None
    if len(parents) > _MAX_DEPTH:
        return cls.__name__
    is_record = hasattr(cls, "model_fields") or dataclasses.is_dataclass(cls)
    is_record = is_record or cls.__name__ == "SimpleNamespace"
    found: Json = {}
    watch = FieldWatch.existing(value)
    values = read_watched(value, watch, parents) if watch else {}
    for attribute, item in attributes_of(value).items():
        field = field_of(cls, attribute)
        if field is None or field.name in transport.USAGE_SWITCHES:
            continue
        if is_record:
            counts = not attribute.startswith("_") or field.is_argument
        else:
            # Any other object, such as a store, also holds data, which a replay need not have.
            counts = field.is_argument and not isinstance(item, dict | list | set)
        if counts:
            item = shown(values.get(attribute) if watch else _field_value(field, item, parents))
            if item is not None and not is_default(field, item):
                found[field.name] = item
    return {"class": cls.__name__, **found} if found else cls.__name__


def _is_client(cls: type) -> bool:
    if cls.__name__ in ("SecretStr", "SecretBytes"):
        return True
    # A model object may be named like its provider's client.
    return not hasattr(cls, "model_fields") and _CLIENT_CLASS.search(cls.__name__) is not None


def is_default(field: Field, value: Any) -> bool:
    """Whether a value that `read` gave is the field's default."""
    if field.default is NO_DEFAULT:
        return False
    if value is field.default and (value is None or type(value) is bool):
        return True
    default = plain(field.default)
    return bool(default == value) and isinstance(default, bool) == isinstance(value, bool)


@functools.lru_cache(maxsize=256)
def _class(cls: Any) -> Any:
    if hasattr(cls, "model_json_schema"):
        with contextlib.suppress(Exception):  # A model with a field of any type has no schema.
            return cls.model_json_schema()
    return cls.__name__


def _is_local_path(text: str) -> bool:
    if not os.path.isabs(text) or "\n" in text:
        return False
    return text.startswith(_local_folders())


@functools.cache
@own_io()
def _local_folders() -> tuple[str, ...]:
    folders = (os.getcwd(), os.path.expanduser("~"), tempfile.gettempdir())
    return tuple(os.path.join(folder, "") for folder in folders if os.path.dirname(folder) != folder)


def _file_name(path: str) -> str:
    """Only the last part of a path is the same on another machine, and not even that of a temporary one."""
    path = path.rstrip("/\\")
    if os.path.join(path, "") in _local_folders() or os.path.dirname(path) == tempfile.gettempdir():
        return "..."
    return ".../" + re.split(r"[/\\]", path)[-1]


def _shortened(value: Any) -> Any:
    """A long list or mapping, such as a corpus, is known by its digest."""
    if not value or not isinstance(value, list | dict):
        return value
    text = json.dumps(value, sort_keys=True)
    return value if len(text) <= _MAX_LENGTH else f"{len(value)} items, {_digest(text.encode())}"


def _digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()[:12]}"
