"""Hooking a method in every subclass, beneath LlamaIndex's own callbacks and spans so that these still fire."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from types import CellType
from typing import Any, NamedTuple, TypeVar

from llama_index.core.llms import callbacks

from agenttape.adapter import Call, Needs, Patches, Seams, Subclasses, acall, is_taping
from agenttape.adapter.adapter_errors import sticking
from agenttape.adapter.kinds import driver_for
from agenttape_llamaindex.handler import handler_for

T = TypeVar("T")
Function = Callable[..., Any]

__tracebackhide__ = True

_CALLBACKS = callbacks.llm_chat_callback.__code__.co_filename
_HOOKS = "agenttape_hooks"
"""The attribute in which a hook keeps the function beneath it, by its base class."""


class HookedMethod(NamedTuple):
    """Describes one class's own definition of a hooked method, and holds the original function."""

    owner: type
    name: str
    function: Function
    driver: Function
    fires_callbacks: bool
    patches: Patches

    @property
    def awaited(self) -> bool:
        return self.driver is acall

    def drive(self, describe: Callable[[], Call], target: object, /, *args: Any, **kwargs: Any) -> Any:
        """Makes the call through the driver that fits the method."""
        return self.driver(describe, lambda: self.function(target, *args, **kwargs))

    def sticking(self, function: Function) -> Function:
        """Wraps adapter code so that a fault in it fails the tape, even if LlamaIndex swallows the exception."""
        return sticking(function, HookedMethod, self.patches)


OnTape = Callable[[HookedMethod, Any, tuple[Any, ...], dict[str, Any]], Any]
"""Makes a call inside a tape, given its method, object and arguments. For an async method it returns an awaitable."""


def beneath_callbacks(
    base: str,
    names: Iterable[str],
    on_tape: OnTape,
    skip: Callable[[type, str], bool] = lambda owner, name: False,
    *,
    also: Iterable[str] = (),
) -> Seams:
    """Declares hooks on these methods of every subclass. `base` must have the `names`, but may lack `also`."""
    hooked = {*names, *also}

    def visit(patches: Patches, base: type, owner: type) -> None:
        for name in hooked.intersection(vars(owner)):
            if not skip(owner, name):
                _hook(patches, base, owner, name, on_tape)

    return Seams((Needs(f"{base}.{name}") for name in names), Subclasses(base, visit))


def public_methods(base: str, on_tape: OnTape, skip: Callable[[type, str], bool]) -> Seams:
    """Declares hooks on every public method of every subclass, apart from pydantic's and Python's own."""

    def visit(patches: Patches, base: type, owner: type) -> None:
        if owner.__module__.partition(".")[0] in ("builtins", "abc", "typing", "pydantic"):
            return
        for name, found in list(vars(owner).items()):
            is_method = inspect.isfunction(found) and not isinstance(found, staticmethod | classmethod)
            if is_method and not name.startswith(("_", "model_")) and not skip(owner, name):
                _hook(patches, base, owner, name, on_tape)

    return Seams(Subclasses(base, visit))


def with_async(*names: str) -> list[str]:
    """These names, and the names of their async twins: `achat` for `chat`, `_aretrieve` for `_retrieve`."""
    return [*names, *(f"_a{name[1:]}" if name.startswith("_") else f"a{name}" for name in names)]


def in_core(owner: type, name: str) -> bool:
    """A `skip` for LlamaIndex's own classes, which reach no provider or remote store themselves."""
    return owner.__module__.startswith("llama_index.core.")


def _hook(patches: Patches, base: type, owner: type, name: str, on_tape: OnTape) -> None:
    method = vars(owner)[name]
    binds = callable(method) and hasattr(method, "__get__")
    built_in = hasattr(method, "__objclass__")
    if not binds or built_in or getattr(method, "__isabstractmethod__", False):
        return
    holder: Any = None
    attribute = "cell_contents"
    if cell := _callback_cell(method):
        holder, method = cell, cell.cell_contents
    else:
        # A span is a wrapt proxy, which passes for what it wraps.
        while type(method) is not method.__class__:
            holder, attribute = method, "__wrapped__"
            method = holder.__wrapped__
    function = method if cell or inspect.isfunction(method) else _as_function(method)
    driver = driver_for(method if function is method else inspect.unwrap(method), managers=False)
    # A class may borrow a method, as in `chat = CustomLLM.chat`, and then shares its holder with the lender.
    # So its hook covers its own objects alone, and a call passes through one of the holder's hooks only.
    borrowed = holder is not None and getattr(function, "__module__", None) != owner.__module__
    beneath: dict[type, Function] = getattr(function, _HOOKS, {})
    original = function if holder is None else beneath.get(base, function)
    described = HookedMethod(owner, name, original, driver, bool(cell), patches)
    hook = _wrapper(base, owner if borrowed else base, described, on_tape, function)
    if not cell:
        functools.update_wrapper(hook, method)
    setattr(hook, _HOOKS, {base: original})
    if holder is None:
        patches.set(owner, name, hook)
    else:
        patches.set_slot(holder, attribute, hook)


def _as_function(method: Any) -> Callable[..., Any]:
    """For a method that a decorator has made an object, as `lru_cache` does."""

    @functools.wraps(method)
    def function(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return method.__get__(self, type(self))(*args, **kwargs)

    return function


def _callback_cell(method: Any) -> CellType | None:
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


def _check_callback_cells(patches: Patches) -> None:
    for decorator in (callbacks.llm_chat_callback, callbacks.llm_completion_callback):
        if _callback_cell(decorator()(lambda: None)) is None:
            raise patches.unsupported(f"{decorator.__name__} keeps its function in an unknown place")


SEAMS = Seams(
    Needs("llama_index.core.llms.callbacks:llm_chat_callback.f"),
    Needs("llama_index.core.llms.callbacks:llm_completion_callback.f"),
    _check_callback_cells,
)


def _wrapper(
    base: type, covered: type, method: HookedMethod, on_tape: OnTape, otherwise: Function
) -> Function:
    """The hook for objects that are of both classes. Any other call goes to `otherwise`."""

    async def on_tape_awaited(*arguments: Any) -> Any:
        return await on_tape(*arguments)

    # A handler's tape is current only inside its run, so faults are caught there as well as around the hook.
    guarded = method.sticking(on_tape_awaited if method.awaited else on_tape)

    def plain(self: object, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(self, base) and isinstance(self, covered):
            if handler := handler_for(self):
                with handler.run():
                    return handler.following(guarded(method, self, args, kwargs))
            if is_taping():
                return guarded(method, self, args, kwargs)
        return otherwise(self, *args, **kwargs)

    async def awaited(self: object, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(self, base) and isinstance(self, covered):
            if handler := handler_for(self):
                with handler.run():
                    return handler.following(await guarded(method, self, args, kwargs))
            if is_taping():
                return await guarded(method, self, args, kwargs)
        return await otherwise(self, *args, **kwargs)

    return method.sticking(awaited if method.awaited else plain)


@contextlib.contextmanager
def set_during(variable: ContextVar[T | None], value: T | None) -> Iterator[None]:
    """Sets a context variable for the length of a `with` block."""
    before = variable.get()
    variable.set(value)
    try:
        yield
    finally:
        variable.set(before)  # Not `reset`: a generator may be closed from another context.


def run_without_loop(awaitable: Any) -> Any:
    """The result of a coroutine that has nothing to wait for. Raises BlockingIOError if it has."""
    try:
        awaitable.send(None)
    except StopIteration as done:
        return done.value
    awaitable.close()
    raise BlockingIOError
