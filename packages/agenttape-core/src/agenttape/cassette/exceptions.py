"""Takes an exception apart, and builds it again without running its constructor."""

from __future__ import annotations

import builtins
import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

from agenttape.cassette import error_classes, replies
from agenttape.cassette.classes import StandIn, class_name, variable_of
from agenttape.cassette.instances import is_special, own_dict, put
from agenttape.cassette.stored import BadValue, Unkeepable

Json = dict[str, Any]

# State that built-in exceptions keep outside their __dict__.
_SLOTS = ("filename", "filename2", "name", "path", "code", "value")
_ARGUMENT = "argument"
_OWN_NOTES = ("AgentTape: ", "Replayed from ")
_handled: ContextVar[BaseException | None] = ContextVar("agenttape_handled_error", default=None)
_enclosing: ContextVar[tuple[BaseException, ...]] = ContextVar("agenttape_enclosing_errors", default=())


@contextlib.contextmanager
def inside(error: BaseException) -> Iterator[None]:
    """Goes around the storing of an error that is a value. Whatever in it leads back to it cannot be kept."""
    if any(each is error for each in _enclosing.get()):
        raise BadValue("it contains itself")
    token = _enclosing.set((*_enclosing.get(), error))
    try:
        yield
    finally:
        _enclosing.reset(token)


@contextlib.contextmanager
def stopping_at(handled: BaseException | None) -> Iterator[None]:
    """Leaves this error out of the contexts that are taken apart: the caller was handling it before the call."""
    token = _handled.set(handled)
    try:
        yield
    finally:
        _handled.reset(token)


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
    if outcome and isinstance(error, BaseExceptionGroup) and not _has_members(stored.get("args", [])):
        # A group cannot be built without members. Copies hold only plain data, and lead to no other error.
        members = [build(take_apart(each, _plain_only(unkeepable), True, 0)) for each in error.exceptions]
        stored["args"] = [error.message, members]
    if attributes := {
        name: item for name, item in attributes.items() if not _skipped(item, error, unkeepable)
    }:
        stored["attributes"] = attributes
    if cls.__module__ != "builtins" and not replies.is_sdk_error(cls, exactly=True):
        if bases := error_classes.base_names(cls):
            stored["bases"] = bases
        if outcome and (variable := variable_of(cls)):
            stored["variable"] = variable
    if outcome and (notes := _notes(error)):
        stored["notes"] = notes
    if error.__cause__ is not None and causes:
        stored["cause"] = take_apart(error.__cause__, unkeepable, outcome, causes - 1)
    # A request is only compared. Behind an HTTP error reply stand only other clients' errors for that reply.
    if outcome and causes and "status" not in stored:
        stored.update(_dump_context(error, stored.get("args", ()), unkeepable, causes - 1))
    return stored


def _has_members(args: list[Any]) -> bool:
    return len(args) == 2 and isinstance(args[1], list | tuple)


def _notes(error: BaseException) -> list[str]:
    """The notes that the program added to an error, without AgentTape's own."""
    notes = vars(error).get("__notes__")
    texts = [note for note in notes if type(note) is str] if isinstance(notes, list) else []
    return [_encodable(text) for text in texts if not text.startswith(_OWN_NOTES)]


def _dump_context(
    error: BaseException, kept_args: Sequence[Any], unkeepable: Unkeepable, causes: int
) -> Json:
    """The keys for `__context__` and `__suppress_context__`. The usual `raise ... from` needs none."""
    cause, context, is_hidden = error.__cause__, error.__context__, error.__suppress_context__
    if context is _handled.get() or context is error:
        context = None
    stored: Json = {}
    if context is cause:
        pass
    elif context is None:
        stored["context"] = None
    elif context is _first_error(kept_args):
        stored["context"] = _ARGUMENT
    else:
        stored["context"] = _context(context, is_hidden, unkeepable, causes)
    if is_hidden != (cause is not None):
        stored["suppress_context"] = is_hidden
    return stored


def _context(error: BaseException, is_hidden: bool, unkeepable: Unkeepable, causes: int) -> Json | None:
    """An error that was being handled. It may be any library's, so it must fail neither recording nor replay."""
    # A program hides a context with `from None` when its text must not get out, so only its class is kept.
    if not is_hidden:
        with contextlib.suppress(Exception):
            return take_apart(error, _plain_only(unkeepable), True, causes)
    if isinstance(error, BaseExceptionGroup):  # It cannot be built without its members.
        return None
    cls = type(error)
    bases = error_classes.base_names(cls) if cls.__module__ != "builtins" else None
    return {"type": class_name(cls), "bases": bases} if bases else {"type": class_name(cls)}


def _plain_only(unkeepable: Unkeepable) -> Unkeepable:
    # Plainness is asked first, since `unkeepable` follows an error's fields, and they may lead back to it.
    return lambda value: not _is_plain(value) or unkeepable(value)


def _is_plain(value: Any) -> bool:
    """Whether a value is built without any class that replay might not have imported."""
    if type(value) is dict:
        return all(map(_is_plain, value.items()))
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    return value is None or type(value) in (str, bytes, bool, int, float)


def _first_error(args: Sequence[Any]) -> BaseException | None:
    return next((item for item in args if isinstance(item, BaseException)), None)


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
    if "notes" in stored:
        own_dict(error)["__notes__"] = list(stored["notes"])
    _load_chain(error, stored, provider)
    return error


def _load_chain(error: BaseException, stored: Json, provider: str | None) -> None:
    cause = build(stored["cause"], provider) if stored.get("cause") is not None else None
    if "context" not in stored:
        context = cause
    elif stored["context"] == _ARGUMENT:
        context = _first_error(error.args)
    else:
        context = None if stored["context"] is None else build(stored["context"], provider)
    link(error, "__cause__", cause)
    link(error, "__context__", context)
    link(error, "__suppress_context__", stored.get("suppress_context", cause is not None))


def link(error: BaseException, name: str, value: Any) -> None:
    """Sets one of the attributes that chain errors, past any `__setattr__` of the error's class."""
    vars(BaseException)[name].__set__(error, value)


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
        return _encodable(str(error))
    except Exception:
        return f"<unprintable {type(error).__name__}>"


def _encodable(text: str) -> str:
    """Escapes lone surrogates, as in the name of a file, since a message and a note must be plain text."""
    return text.encode("utf-8", "backslashreplace").decode()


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
