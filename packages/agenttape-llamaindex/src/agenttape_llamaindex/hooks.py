"""Hooking a method in every subclass, beneath LlamaIndex's own callbacks and spans so that these still fire."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Container, Iterator
from contextvars import ContextVar
from types import CellType
from typing import Any, NamedTuple, TypeVar

from llama_index.core.llms import callbacks

from agenttape.adapter import Call, Patches, acall, call, is_router, is_taping
from agenttape_llamaindex.handler import handler_for

T = TypeVar("T")

__tracebackhide__ = True

_CALLBACKS = callbacks.llm_chat_callback.__code__.co_filename


class Seam(NamedTuple):
    """One class's own definition of a method."""

    owner: type
    name: str
    function: Callable[..., Any]
    awaited: bool
    fires_callbacks: bool

    def drive(self, describe: Callable[[], Call], target: Any, *args: Any, **kwargs: Any) -> Any:
        """Make the call through the driver that fits the method."""
        driver: Any = acall if self.awaited else call
        return driver(describe, lambda: self.function(target, *args, **kwargs))


Taped = Callable[[Seam, Any, tuple[Any, ...], dict[str, Any]], Any]
"""Makes a call inside a tape, given its seam, object and arguments. For an async method it returns an awaitable."""


def hook_subclasses(
    patches: Patches,
    base: type,
    names: Container[str],
    taped: Taped,
    skip: Callable[[type, str], bool] = lambda owner, name: False,
) -> None:
    """Hook these methods wherever a subclass gets them from, mixins included, now and in later subclasses."""
    visited: set[type] = set()

    def visit(cls: type) -> None:
        for owner in cls.__mro__:
            if owner not in visited:
                visited.add(owner)
                for name in [name for name in vars(owner) if name in names and not skip(owner, name)]:
                    _hook(patches, base, owner, name, taped)

    own = vars(base).get("__init_subclass__")

    def init_subclass(cls: Any, /, **kwargs: Any) -> None:
        (own.__get__(None, cls) if own else super(base, cls).__init_subclass__)(**kwargs)  # type: ignore[arg-type]
        visit(cls)

    classes = [base]
    for cls in classes:
        visit(cls)
        classes += type.__subclasses__(cls)
    patches.set(base, "__init_subclass__", classmethod(init_subclass))


def in_core(owner: type, name: str) -> bool:
    """A `skip` for LlamaIndex's own classes, which reach no provider or remote store themselves."""
    return owner.__module__.startswith("llama_index.core.")


def _hook(patches: Patches, base: type, owner: type, name: str, taped: Taped) -> None:
    method = vars(owner)[name]
    binds = callable(method) and hasattr(method, "__get__")
    built_in = hasattr(method, "__objclass__")
    if not binds or built_in or getattr(method, "__isabstractmethod__", False):
        return
    holder: Any = None
    attribute = "cell_contents"
    if cell := callback_cell(method):
        holder, method = cell, cell.cell_contents
    else:
        # A span is a wrapt proxy, which passes for what it wraps.
        while type(method) is not method.__class__:
            holder, attribute = method, "__wrapped__"
            method = holder.__wrapped__
    function = method if cell or inspect.isfunction(method) else _as_function(method)
    awaited = inspect.iscoroutinefunction(method if function is method else inspect.unwrap(method))
    hook = _wrapper(base, Seam(owner, name, function, awaited, bool(cell)), taped)
    if not cell:
        functools.update_wrapper(hook, method)
    if holder is None:
        patches.set(owner, name, hook)
    else:
        setattr(holder, attribute, hook)
        patches.on_undo(lambda: setattr(holder, attribute, method))


def _as_function(method: Any) -> Callable[..., Any]:
    """For a method that a decorator has made an object, as `lru_cache` does."""

    @functools.wraps(method)
    def function(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return method.__get__(self, type(self))(*args, **kwargs)

    return function


def callback_cell(method: Any) -> CellType | None:
    """Where `llm_chat_callback` or `llm_completion_callback` keeps the function that it decorates."""
    found = None
    while method is not None:
        code = method.__code__ if inspect.isfunction(method) else None
        if code and code.co_filename == _CALLBACKS and "f" in code.co_freevars:
            found = (method.__closure__ or ())[code.co_freevars.index("f")]
            method = found.cell_contents
        else:
            method = getattr(method, "__wrapped__", None)
    return found


def _wrapper(base: type, seam: Seam, taped: Taped) -> Callable[..., Any]:
    def plain(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(self, base):
            if handler := handler_for(self):
                with handler.run():
                    return handler.following(taped(seam, self, args, kwargs))
            if is_taping():
                return taped(seam, self, args, kwargs)
        return seam.function(self, *args, **kwargs)

    async def awaited(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(self, base):
            if handler := handler_for(self):
                with handler.run():
                    return handler.following(await taped(seam, self, args, kwargs))
            if is_taping():
                return await taped(seam, self, args, kwargs)
        return await seam.function(self, *args, **kwargs)

    return awaited if seam.awaited else plain


def fields_of(component: Any) -> dict[str, Any]:
    return {**vars(component), **(getattr(component, "__pydantic_private__", None) or {})}


def is_made_of(component: Any, parts: tuple[type, ...]) -> bool:
    """Whether it holds parts that are hooked themselves. Then it runs for real, over those."""
    return is_router(component, lambda: _holds(component, parts))


def _holds(component: Any, parts: tuple[type, ...]) -> bool:
    for field in fields_of(component).values():
        values = (
            field.values() if type(field) is dict else field if type(field) in (list, tuple) else (field,)
        )
        # Not `isinstance`, which is slow for abstract classes.
        if any(part in type(value).__mro__ for value in values for part in parts):
            return True
    return False


@contextlib.contextmanager
def holding(variable: ContextVar[T | None], value: T | None) -> Iterator[None]:
    before = variable.get()
    variable.set(value)
    try:
        yield
    finally:
        variable.set(before)  # Not `reset`: a generator may be closed from another context.


def at_once(awaitable: Any) -> Any:
    """The result of a coroutine that has nothing to wait for. Raises BlockingIOError if it has."""
    try:
        awaitable.send(None)
    except StopIteration as done:
        return done.value
    awaitable.close()
    raise BlockingIOError
