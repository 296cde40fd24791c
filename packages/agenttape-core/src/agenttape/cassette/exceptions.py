"""Takes an exception apart, and builds it again without running its constructor."""

from __future__ import annotations

import builtins
import contextlib
import sys
from collections.abc import Callable
from typing import Any

from agenttape.cassette import error_classes, replies
from agenttape.cassette.classes import StandIn, class_name, variable_of
from agenttape.cassette.instances import is_special, own_dict, put
from agenttape.cassette.stored import Unkeepable

Json = dict[str, Any]

# State that built-in exceptions keep outside their __dict__.
_SLOTS = ("filename", "filename2", "name", "path", "code", "value")


def take_apart(error: BaseException, unkeepable: Unkeepable, outcome: bool, causes: int = 3) -> Json:
    """The keys of an `error`. An `outcome` will be built again, so it says which class of its name is meant."""
    cls = type(error)
    stored: Json = {"type": class_name(cls), "message": _message(error)}
    attributes = {name: item for name, item in vars(error).items() if name != "__notes__"}
    slots = (
        name for base in cls.__mro__ for name in vars(base).get("__slots__", ()) if not name.startswith("__")
    )
    attributes.update((name, getattr(error, name)) for name in slots if hasattr(error, name))
    stored.update(replies.dump(error, attributes))
    for name in _SLOTS:
        owner = next((base for base in cls.__mro__ if name in vars(base)), None)
        if owner and owner.__module__ == "builtins" and getattr(error, name) is not None:
            attributes[name] = getattr(error, name)
    if attributes.get("message") == stored["message"] and replies.is_sdk_error(cls):
        del attributes["message"]
    if _is_validation_error(cls):
        stored["args"] = _dump_validation(error, unkeepable)
    elif list(map(type, error.args)) != [str] or error.args[0] != stored["message"]:
        stored["args"] = [str(item) if unkeepable(item) else item for item in error.args]
    if attributes := {
        name: item for name, item in attributes.items() if not _skipped(item, error, unkeepable)
    }:
        stored["attributes"] = attributes
    if cls.__module__ != "builtins" and not replies.is_sdk_error(cls, exactly=True):
        if bases := error_classes.base_names(cls):
            stored["bases"] = bases
        if outcome and (variable := variable_of(cls)):
            stored["variable"] = variable
    if error.__cause__ is not None and causes:
        stored["cause"] = take_apart(error.__cause__, unkeepable, outcome, causes - 1)
    return stored


def build(stored: Json, provider: str | None = None) -> BaseException:
    """The exception for an `error`, built without running its class's own constructor."""
    message = stored.get("message", "")
    name = stored.get("type") or replies.class_for(stored, provider)
    cls = error_classes.error_class(name, stored)
    args = stored.get("args", [message])
    if cls.__module__ == "builtins" and "attributes" not in stored and "message" in stored and len(args) < 3:
        # The message has been edited, and the arguments have not.
        args = args if _message(_construct(cls, args)) == message or cls is ExceptionGroup else [message]
    error = _load_validation(cls, *args) if _is_validation_error(cls) else _construct(cls, args)
    if replies.is_sdk_error(cls):
        own_dict(error)["message"] = message
    replies.load(error, stored)
    for attribute, item in stored.get("attributes", {}).items():
        with contextlib.suppress(AttributeError, TypeError):
            if not is_special(attribute):
                put(error, attribute, item)
    if "message" in stored and _message(error) != message:
        _reword(error, message)
    if "cause" in stored:
        vars(BaseException)["__cause__"].__set__(error, build(stored["cause"], provider))
    return error


def _construct(cls: Any, args: list[Any]) -> BaseException:
    builtin = next(base for base in cls.__mro__ if _is_built_in(base))
    layout = next(base for base in _layouts(cls) if _is_built_in(base))
    error: BaseException = layout.__new__(cls, *args)
    with contextlib.suppress(TypeError):
        builtin.__init__(error, *args)
    vars(BaseException)["args"].__set__(error, tuple(args))
    return error


def _is_built_in(cls: type) -> bool:
    # Any class can call its module "builtins", and one that `exec` makes does.
    return vars(builtins).get(cls.__name__) is cls


def _layouts(cls: Any) -> list[Any]:
    """The bases that decide an instance's layout, which under multiple inheritance are not the first."""
    return [cls, *_layouts(cls.__base__)] if cls.__base__ else [cls]


def _reword(error: BaseException, message: str) -> None:
    """An error that cannot produce its own text any more becomes a subclass that knows it."""
    cls = type(error)
    if issubclass(cls, StandIn) or _message(error).startswith("<unprintable"):
        worded = error_classes.derive(class_name(cls), [cls], {"__str__": lambda _: message})
        with contextlib.suppress(TypeError):
            if issubclass(worded, cls):
                vars(object)["__class__"].__set__(error, worded)


def _message(error: BaseException) -> str:
    try:
        return str(error).encode("utf-8", "backslashreplace").decode()
    except Exception:
        return f"<unprintable {type(error).__name__}>"


def _skipped(item: Any, error: BaseException, unkeepable: Unkeepable) -> bool:
    if item is error:
        return True
    try:
        return unkeepable(item)
    except RecursionError:
        return True


def _is_validation_error(cls: type) -> bool:
    return cls.__name__ == "ValidationError" and cls.__module__.startswith("pydantic_core")


def _dump_validation(error: Any, unkeepable: Unkeepable) -> list[Any]:
    lines = error.errors(include_url=False)
    for line in lines:
        line["loc"] = list(line["loc"])
        if unkeepable(line["input"]):
            line["input"] = repr(line["input"])
        if unkeepable(line.get("ctx")):
            del line["ctx"]
    return [error.title, lines]


def _load_validation(cls: Any, title: str, lines: list[Json] | None = None) -> BaseException:
    details = [{**line, "loc": tuple(line["loc"])} for line in lines or ()]
    make: Callable[..., BaseException] = cls.from_exception_data
    try:
        return make(title, details)
    except (KeyError, TypeError):
        custom = sys.modules["pydantic_core"].PydanticCustomError
        return make(title, [{**d, "type": custom(d["type"], d["msg"])} for d in details])
