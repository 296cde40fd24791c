"""Exceptions to and from an event's `error`."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from types import MemberDescriptorType
from typing import Any

from agenttape.cassette import replies
from agenttape.cassette.classes import class_name, find_class
from agenttape.cassette.event import Json
from agenttape.cassette.values import unkeepable

_ROOTS = (object, BaseException, Exception)
# State that built-in exceptions keep outside their __dict__.
_SLOTS = ("filename", "filename2", "name", "path", "code", "value")
_stand_ins: dict[tuple[str, ...], type[BaseException]] = {}


def dump_error(error: BaseException, causes: int = 3) -> Json:
    """The `error` for an exception. Fields that cannot be kept, such as a connection, are left out."""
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
        stored["args"] = _dump_validation(error)
    elif list(map(type, error.args)) != [str] or error.args[0] != stored["message"]:
        stored["args"] = [str(item) if unkeepable(item) else item for item in error.args]
    if attributes := {name: item for name, item in attributes.items() if not _skipped(item, error)}:
        stored["attributes"] = attributes
    if cls.__module__ != "builtins" and not replies.is_sdk_error(cls, exactly=True):
        bases = [base for base in cls.__mro__[1:] if base not in _ROOTS and issubclass(base, BaseException)]
        if bases:
            stored["bases"] = [class_name(base) for base in bases]
    if error.__cause__ is not None and causes:
        stored["cause"] = dump_error(error.__cause__, causes - 1)
    return stored


def load_error(stored: Json, provider: str | None = None) -> BaseException:
    """The exception for an `error`, built without running its class's own constructor."""
    message = stored.get("message", "")
    name = stored.get("type") or replies.class_for(stored, provider)
    cls: Any = find_class(name, BaseException) or _stand_in(name, stored.get("bases", []))
    args = stored.get("args", [message])
    if cls.__module__ == "builtins" and "attributes" not in stored and "message" in stored and len(args) < 3:
        # The message has been edited, and the arguments have not.
        args = args if _message(_construct(cls, args)) == message or cls is ExceptionGroup else [message]
    error = _load_validation(cls, *args) if _is_validation_error(cls) else _construct(cls, args)
    if replies.is_sdk_error(cls):
        vars(error)["message"] = message
    replies.load(error, stored)
    for attribute, item in stored.get("attributes", {}).items():
        with contextlib.suppress(AttributeError, TypeError):
            if attribute in _SLOTS or type(getattr(cls, attribute, None)) is MemberDescriptorType:
                object.__setattr__(error, attribute, item)
            else:
                vars(error)[attribute] = item
    if _message(error) != message and "message" in stored:
        _reword(error, message)
    if "cause" in stored:
        BaseException.__setattr__(error, "__cause__", load_error(stored["cause"], provider))
    return error


def _construct(cls: Any, args: list[Any]) -> BaseException:
    builtin = next(base for base in cls.__mro__ if base.__module__ == "builtins")
    layout = next(base for base in _layouts(cls) if base.__module__ == "builtins")
    error: BaseException = layout.__new__(cls, *args)
    with contextlib.suppress(TypeError):
        builtin.__init__(error, *args)
    BaseException.__setattr__(error, "args", tuple(args))
    return error


def _layouts(cls: Any) -> list[Any]:
    """The bases that decide an instance's layout, which under multiple inheritance are not the first."""
    return [cls, *_layouts(cls.__base__)] if cls.__base__ else [cls]


def _reword(error: BaseException, message: str) -> None:
    """An error that cannot produce its own text any more becomes a subclass that knows it."""
    cls = type(error)
    if cls in _stand_ins.values() or _message(error).startswith("<unprintable"):
        fields = {"__str__": lambda _: message, "__module__": cls.__module__}
        with contextlib.suppress(TypeError):
            error.__class__ = type(cls.__name__, (cls,), fields)


def _stand_in(name: str, bases: list[str]) -> type[BaseException]:
    """A class for an error whose own is not imported, so that no `except` clause can name it."""
    found = [cls for base in bases if (cls := find_class(base, BaseException))]
    key = (name, *map(class_name, found))
    if key not in _stand_ins:
        module, _, qualname = name.rpartition(":")
        fields = {"__module__": module or "builtins"}
        try:
            _stand_ins[key] = type(qualname, (*found,) or (Exception,), fields)
        except TypeError:
            _stand_ins[key] = type(qualname, (Exception,), fields)
    return _stand_ins[key]


def _message(error: BaseException) -> str:
    try:
        return str(error).encode("utf-8", "backslashreplace").decode()
    except Exception:
        return f"<unprintable {type(error).__name__}>"


def _skipped(item: Any, error: BaseException) -> bool:
    if item is error:
        return True
    try:
        return unkeepable(item)
    except RecursionError:
        return True


def _is_validation_error(cls: type) -> bool:
    return cls.__name__ == "ValidationError" and cls.__module__.startswith("pydantic_core")


def _dump_validation(error: Any) -> list[Any]:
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
    build: Callable[..., BaseException] = cls.from_exception_data
    try:
        return build(title, details)
    except (KeyError, TypeError):
        custom = sys.modules["pydantic_core"].PydanticCustomError
        return build(title, [{**d, "type": custom(d["type"], d["msg"])} for d in details])
