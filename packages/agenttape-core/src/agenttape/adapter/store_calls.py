"""A call of any method of a store, as a `retrieval` event."""

from __future__ import annotations

import array
import hashlib
import inspect
import os
import re
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any

from agenttape.adapter.adapter_errors import InvalidCall
from agenttape.adapter.credentials import credentials_of
from agenttape.adapter.routers import fields_of
from agenttape.adapter.stand_ins import AbsentClient, dump_store, load_store
from agenttape.adapter.stores import StoreUse
from agenttape.cassette.event import Json
from agenttape.cassette.values import unkeepable, unkeepable_outcome
from agenttape.engine.call import Call

# Where a store is and how it is reached may differ between machines, so it is neither stored nor compared.
_ADDRESSES = frozenset(
    {
        *("path", "persist_path", "persist_dir", "persist_directory", "folder_path", "fs", "location"),
        *("url", "host", "port", "grpc_port", "prefer_grpc", "https", "timeout", "headers", "show_progress"),
        *(
            "client",
            "client_options",
            "client_settings",
            "connection",
            "connection_args",
            "connection_string",
        ),
    }
)
_ADDRESS_ENDINGS = ("_url", "_uri", "api_key", "password")
_SHORTEST_VECTOR = 8
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_IDENTITY = (
    *("collection_name", "index_name", "table_name", "namespace", "schema_name", "class_prefix"),
    *("vector_name", "distance_strategy", "retrieval_mode"),
)
"""The fields that say which data a store reaches, and how it searches. Its address is not among them."""


def arguments_of(use: StoreUse) -> Json:
    """A call's arguments by name, without the store."""
    try:
        bound = inspect.signature(use.function).bind(*use.args, **use.kwargs)
    except TypeError as error:
        raise InvalidCall from error
    given = dict(list(bound.arguments.items())[1:])
    for name, parameter in bound.signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            given.update(given.pop(name, {}))
    return given


def with_lists(use: StoreUse) -> StoreUse:
    """The call with each iterator among its arguments read into a list, since describing it would use it up."""

    def listed(value: Any) -> Any:
        return list(value) if isinstance(value, Iterator) and not hasattr(value, "read") else value

    return use._replace(
        args=(use.args[0], *map(listed, use.args[1:])), kwargs={k: listed(v) for k, v in use.kwargs.items()}
    )


def identity_of(store: Any) -> Json:
    """The `settings` of a store's request, such as the name of its collection."""
    fields = {} if isinstance(store, type) else {k.lstrip("_"): v for k, v in fields_of(store).items()}
    found = {name: fields.get(name) for name in _IDENTITY}
    found = {name: value.value if isinstance(value, Enum) else value for name, value in found.items()}
    return {name: value for name, value in found.items() if isinstance(value, str) and value}


def vector_name(vector: Any) -> str:
    """Stands for a vector in a request. The `embedding` event has its numbers."""
    return "vector sha256:" + hashlib.sha256(array.array("d", vector)).hexdigest()[:16]


def without_drawn_id(value: Any) -> Any:
    """Stands for a UUID in a request, where a framework draws one anew in every run. Other values stay."""
    return "a drawn id" if isinstance(value, str) and _UUID.fullmatch(value) else value


class StoreCall(Call):
    """Stores a method's arguments as `params`, and what it returns as `result`. Format 1 had no such events."""

    def __init__(self, use: StoreUse) -> None:
        self.store, self.given = use.store, arguments_of(use)
        params = {
            name: self.plain(value)
            for name, value in self.given.items()
            if value is not None and name not in _ADDRESSES and not name.endswith(_ADDRESS_ENDINGS)
        }
        request = {"query": params.pop("query", None), "params": params, "settings": identity_of(use.store)}
        super().__init__("retrieval", use.name, {key: value for key, value in request.items() if value})
        self.credentials = credentials_of(fields_of(use.store), self.given)

    def as_format_1(self) -> Call | None:
        return None

    def plain(self, value: Any) -> Any:
        """An argument as the data that is compared. Of a model or a function, that is its name."""
        if isinstance(value, Mapping):
            return {key: self.plain(item) for key, item in value.items()}
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, list | tuple):
            if len(value) >= _SHORTEST_VECTOR and all(isinstance(item, float) for item in value):
                return vector_name(value)
            return [self.plain(item) for item in value]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        return getattr(value, "__name__", type(value).__name__) if unkeepable(value) else value

    def dump(self, result: Any) -> Json:
        cls = self.store if isinstance(self.store, type) else type(self.store)
        if result is self.store:
            return {"native": {"store": "same"}}
        if isinstance(result, cls):
            return {"native": {"store": dump_store(result, self.given)}}
        if isinstance(result, Iterator):
            raise TypeError("it returns an iterator, which only a generator method's event can keep")
        if unkeepable_outcome(result):
            return {"native": {"absent": type(result).__name__}}
        return {"result": result}

    def load(self, response: Json) -> Any:
        native = response.get("native") or {}
        if native.get("store") == "same":
            return self.store
        if "store" in native:
            cls = self.store if isinstance(self.store, type) else type(self.store)
            return load_store(cls, native["store"], self.given)
        if "absent" in native:
            return AbsentClient(f"The {native['absent']} that {self.name} returns")
        return super().load(response)
