"""Checking a parsed file against the format, with causes worded for someone who edited it."""

from __future__ import annotations

import builtins
import difflib
import functools
from collections.abc import Sequence
from typing import Any, get_args

from agenttape.cassette import scalars
from agenttape.cassette.event import FORMAT, KINDS, Json
from agenttape.cassette.text import brief, dotted
from agenttape.cassette.values import CLASS_TAGS, OBJECT_TAGS, TAG, BadValue, decode
from agenttape.text import suggest

Path = tuple[str | int, ...]

_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
}


class Invalid(Exception):
    """A fault at a place in a document. Whoever read the file turns the path into a line."""

    def __init__(self, path: Sequence[str | int], cause: str) -> None:
        super().__init__(cause)
        self.path: Path = tuple(path)


def validate(document: Any) -> None:
    if not isinstance(document, dict) or "agenttape" not in document:
        if isinstance(document, dict) and "interactions" in document:
            raise Invalid(
                (), "this is a cassette of another tool, such as vcrpy: record it again with AgentTape"
            )
        raise Invalid(
            (), f"this is not a cassette: it must be a mapping with `agenttape: {FORMAT}` and `events`"
        )
    version = document["agenttape"]
    if type(version) is not int or version < 1:
        raise Invalid(
            ("agenttape",), f"agenttape must be the format's number, {FORMAT}, not {brief(version)}"
        )
    if version > FORMAT:
        raise Invalid(
            ("agenttape",),
            f"format {version} is newer than this AgentTape, which reads format {FORMAT}: upgrade AgentTape",
        )
    check(_schema().Header, document, ())
    for index, event in enumerate(document["events"]):
        validate_event(event, ("events", index))


@functools.cache
def _schema() -> Any:
    """The models are imported on first use, since that takes a tenth of a second."""
    from agenttape.cassette import schema

    return schema


def validate_event(event: Any, path: Path) -> None:
    schema = _schema()
    if not isinstance(event, dict):
        raise Invalid(path, f"an event must be a mapping, not {brief(event, 60)}")
    kind = event.get("kind")
    if kind is None:
        if "kind" not in event and (near := difflib.get_close_matches("kind", event, n=1)):
            raise Invalid((*path, near[0]), f"unknown key {brief(near[0])}: did you mean kind?")
        raise Invalid(path, f"the event has no kind: {suggest('', KINDS)}")
    if kind not in KINDS:
        raise Invalid((*path, "kind"), f"unknown kind {brief(kind, 60)}: {suggest(str(kind), KINDS)}")
    check(schema.EVENTS[kind], event, path)
    response, error = event.get("response"), event.get("error")
    if response is not None and error is not None:
        raise Invalid((*path, "error"), "an event has a response or an error, not both")
    if response is None and error is None and not event.get("abandoned"):
        raise Invalid(path, "the event needs a response or an error")
    content = (response or {}).get("content") if kind == "llm" else None
    if isinstance(content, dict) and TAG not in content:
        raise Invalid(
            (*path, "response", "content"), "response.content must be text: put JSON in single quotes"
        )
    if error:
        _validate_error(error, kind, path)
    if kind == "embedding" and response is not None:
        texts, vectors = len(event["request"]["texts"]), len(response["vectors"])
        if texts != vectors:
            raise Invalid((*path, "response"), f"there are {texts} texts but {vectors} vectors")


def _validate_error(error: Json, kind: str, path: Path) -> None:
    name = error.get("type") or ""
    unknown = name.isidentifier() and not hasattr(builtins, name)
    if unknown and (near := difflib.get_close_matches(name, dir(builtins), 1, 0.9)):
        raise Invalid((*path, "error", "type"), f"{name} is no built-in exception: did you mean {near[0]}?")
    if error.get("partial") is not None:
        check(_schema().RESPONSES[kind], error["partial"], (*path, "error", "partial"))


def check(model: Any, data: Any, path: Path) -> None:
    """Raise Invalid, with the most telling fault, unless the data fits the pydantic model."""
    try:
        model.__pydantic_validator__.validate_python(data)
    except ValueError as error:
        from pydantic import ValidationError

        if not isinstance(error, ValidationError):
            raise
        faults = [(_real_path(data, fault["loc"], fault["type"]), fault) for fault in error.errors()]
        # A misspelt key explains a missing one, and the branch of a union that got furthest is the one meant.
        where, fault = max(faults, key=lambda pair: (pair[1]["type"] == "extra_forbidden", len(pair[0])))
        raise Invalid((*path, *where), _cause(model, where, dict(fault))) from None


def check_typed(value: Any, path: Path) -> None:
    """Check a typed value as far as that needs no class."""

    def named(stored: Json) -> Any:
        tag = stored[TAG]
        if tag not in OBJECT_TAGS:
            known = (*OBJECT_TAGS, *scalars.LOADERS, "tuple", "set", "frozenset", "deque", "dict")
            raise BadValue(f"unknown $type {brief(tag, 60)}: {suggest(str(tag), known)}")
        if tag in CLASS_TAGS and not isinstance(stored["class"], str):
            raise BadValue(f"a value of $type {tag} needs the name of its class")
        decode(stored["value"], named)
        return object()

    try:
        decode(value, named)
    except BadValue as error:
        raise Invalid(path, str(error)) from None


def _real_path(data: Any, location: Path, fault: str) -> Path:
    """A pydantic location without the names that it gives to the branches of a union."""
    path: list[str | int] = []
    for step in location:
        if (isinstance(data, dict) and step in data) or (isinstance(data, list) and isinstance(step, int)):
            path.append(step)
            data = data[step]  # type: ignore[index]
    return (*path, location[-1]) if fault == "missing" else tuple(path)


def _cause(model: Any, path: Path, fault: Json) -> str:
    where = dotted(path)
    if fault["type"] == "extra_forbidden":
        inside = f" in {dotted(path[:-1])}" if path[:-1] else ""
        return f"unknown key {brief(path[-1], 60)}{inside}: {suggest(str(path[-1]), _keys(model, path[:-1]))}"
    if fault["type"] == "missing":
        return f"{where} is missing"
    given = fault["input"]
    if expected := _EXPECTED.get(fault["type"]):
        hint = ": put it in quotes" if expected == "text" and isinstance(given, int | float) else ""
        return f"{where} must be {expected}, not {brief(given, 60)}{hint}"
    return f"{where} is {brief(given, 60)}: {fault['msg'][0].lower()}{fault['msg'][1:]}"


def _keys(model: Any, path: Path) -> list[str]:
    if not model.__pydantic_complete__:
        model.model_rebuild()
    fields = {field.alias or name: field.annotation for name, field in model.model_fields.items()}
    names = [step for step in path if isinstance(step, str)]
    if not names:
        return list(fields)
    annotations = [fields.get(names[0])]
    keys: list[str] = []
    for annotation in annotations:
        annotations.extend(get_args(annotation))
        if hasattr(annotation, "model_fields"):
            keys += _keys(annotation, tuple(names[1:]))
    return [key for key in keys if key != "same_as" or not isinstance(path[-1], int)]
