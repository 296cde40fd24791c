"""A model, embeddings or retriever object as the `settings` of a request. Every field counts but transport."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import Any
from urllib.parse import urlencode

from agenttape.adapter import fields
from agenttape.adapter.routers import fields_of
from agenttape.cassette.event import Json
from agenttape.cassette.values import unkeepable, unkeepable_in_format_1
from agenttape.engine.call import Call
from agenttape.wire import transport
from agenttape.wire.settings import compared_query


def add_settings(
    call: Call, component: object, keywords: Mapping[str, Any] | None = None, *, skip: Container[str] = ()
) -> None:
    """Adds an object's fields to a call's request as its `settings`. Call it once the request is whole.

    It leaves out transport, secrets, what the call's name and `params` already say, and the fields named in
    `skip`. It leaves out what a real call changes in the object too, such as a counter, since replay does not.
    Of the call's own `keywords`, it adds those that `params` cannot hold.
    """
    cls: Any = type(component)
    params = call.request.get("params") or {}
    call.watch = watch = fields.watch_of(component)
    settings: Json = dict(call.request.get("settings") or {})
    unset = set(call.unset_settings)
    defaults = set(call.default_settings)
    for attribute, value in fields.read_watched(component, watch).items():
        field = fields.field_of(cls, attribute)
        if field is None or field.name in skip:
            continue
        if value is None and field.default is None and field.name not in params and field.alias not in params:
            unset.add(field.name)  # The usual case, spared the tests below.
            continue
        is_hidden, value = value is fields.HIDDEN, fields.shown(value)
        if _is_said(field, value, call.name, params):
            continue
        if field.default is fields.NO_DEFAULT:
            starts_empty = value is None or (not value and not field.is_argument)
            is_default = starts_empty or _is_from_factory(component, attribute)
        else:
            is_default = fields.is_default(field, value)
        is_transport = field.name in transport.USAGE_SWITCHES and value is not False
        if is_hidden or is_transport or (is_default and _is_blank(value)):
            unset.add(field.name)
        else:
            settings[field.name] = value
            if is_default:
                defaults.add(field.name)
    from_keywords = _keyword_settings(keywords or {})
    settings |= from_keywords
    if query := _extra_query(fields.attributes_of(component)) | _extra_query(keywords or {}):
        settings["query"] = query
    call.unset_settings = tuple(sorted(unset))
    if settings:
        call.request = _with_settings(call.request, settings)
    call.default_settings = defaults - from_keywords.keys()


def _is_blank(value: Any) -> bool:
    return value is None or value is False or value in ("", [], {})


def _keyword_settings(keywords: Mapping[str, Any]) -> Json:
    found: Json = {}
    for name, value in keywords.items():
        if name in transport.USAGE_SWITCHES:
            if value is False:
                found[name] = value
        elif name != "tools" and not transport.is_transport(name) and unkeepable_in_format_1(value):
            if not unkeepable(value):
                found[name] = value
            elif not callable(value) and isinstance(described := fields.plain(value), dict | list):
                found[name] = described
    return found


def _extra_query(keywords: Mapping[str, Any]) -> Json:
    """What counts in the `extra_query` among some keywords or fields, as the plain SDKs' calls store it."""
    found: Json = {}
    for name, value in _mappings_in(keywords, ("extra_query", "kwargs", "extra_args")):
        if name == "extra_query":
            given = {key: item for key, item in value.items() if item is not None}
            found |= compared_query(urlencode(given, doseq=True))
        elif not name.endswith("extra_query"):
            found |= _extra_query(value)
    return found


def headers_of(*holders: Any) -> dict[str, str]:
    """Returns the headers in some model objects, clients, or mappings of a call's keywords. The last one wins."""
    found: dict[str, str] = {}
    for holder in holders:
        held = holder if type(holder) is dict or isinstance(holder, Mapping) else fields_of(holder)
        for name, value in _mappings_in(held, ("headers", "kwargs", "options")):
            if name.endswith("headers"):
                found |= {str(key).lower(): item for key, item in value.items() if isinstance(item, str)}
            else:
                found |= headers_of(value)
    return found


def _mappings_in(held: Mapping[Any, Any], endings: tuple[str, ...]) -> list[tuple[str, Mapping[Any, Any]]]:
    """The entries that are mappings with something in them, and whose names have one of these endings."""
    return [
        (name, value)
        for name, value in held.items()
        if value is not None and isinstance(name, str) and name.endswith(endings)
        if isinstance(value, Mapping) and value
    ]


def _with_settings(request: Json, settings: Json) -> Json:
    """A reader looks for the settings beside `params`, before the conversation."""
    first = {"params": request["params"]} if "params" in request else {}
    rest = {key: value for key, value in request.items() if key not in ("params", "settings")}
    if "messages" in request:
        return {**first, "settings": settings, **rest}
    return {**request, "settings": settings}


def _is_said(field: fields.Field, value: Any, name: str, params: Json) -> bool:
    """Whether the call's name or its `params` hold this field, so that a rule for them frees it too."""
    if value == name and ("model" in field.name or field.name.endswith(("name", "engine", "deployment"))):
        return True
    for key in (field.name, field.alias):
        if key in params:
            # Of an object, `params` may hold only the name of its class.
            return not (isinstance(value, dict) and isinstance(params[key], str))
    return bool(value) and _is_spread(field.name, value, params)


def _is_spread(name: str, value: Any, params: Json) -> bool:
    """Whether a field is a bundle of keywords, each of which stands in `params` by itself."""
    if not isinstance(value, dict) or not name.endswith(("kwargs", "extra_body")):
        return False
    return all(key in params or _is_spread(key, item, params) for key, item in value.items())


def _is_from_factory(component: object, attribute: str) -> bool:
    given = getattr(component, "__pydantic_fields_set__", None)
    return given is not None and attribute not in given
