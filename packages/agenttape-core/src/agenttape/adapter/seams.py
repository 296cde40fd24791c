"""Declared seams: an adapter lists what it hooks and which private names it needs, and the core does the rest."""

from __future__ import annotations

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass
from types import FrameType, MethodType
from typing import Any

from agenttape.adapter import drivers, kinds
from agenttape.adapter.adapter_errors import InvalidCall
from agenttape.adapter.hooks import Hooks, rewrapped
from agenttape.adapter.subclasses import Substitute
from agenttape.adapter.targets import Missing, Target
from agenttape.engine.call import Call
from agenttape.runtime.patches import Patches, same_objects

Function = Callable[..., Any]

__tracebackhide__ = True


@dataclass(frozen=True)
class Needs:
    """Declares a name that the adapter relies on, as `"package.module:Class.name"`. It is checked, not hooked.

    After a class, the name may be a method, a field, or an attribute that its constructor sets. After a
    function, it may be any parameter, attribute or string that the function's code uses.
    """

    target: str
    _: KW_ONLY
    lazy: bool = False
    """Wait until the program imports the module. That the module exists is still checked at once."""
    when: Callable[[], bool] | None = None
    """Whether this installation should have the name, for one that came with some version or some extra."""

    def _apply(self, owner: Any, name: str, hooks: Hooks) -> None:
        """A name that is only needed gets no hook."""

    def _hooked_in(self, owner: Any, name: str) -> list[Any]:
        """The module or class that gets the hook. If it is another one in the next tape, hooks are made anew."""
        return [] if type(self) is Needs else [owner]


@dataclass(frozen=True)
class Attribute(Needs):
    """Replaces what is read from an attribute of any instance of a class, such as a field that holds a function."""

    substitute: Substitute
    """Takes the instance, the value and the frame that reads it. Returns what that frame gets."""
    _: KW_ONLY
    on: type | None = None
    """The class, for an attribute that only its subclasses define. `target` then names a function that reads it."""

    def _apply(self, owner: Any, name: str, hooks: Hooks) -> None:
        hooks.on_lookup(self.on or owner, name, hooks.sticking(self.substitute, self.substitute))


@dataclass(frozen=True)
class _Wrapping(Needs):
    _: KW_ONLY
    subclasses: bool = False
    """Also hook each subclass's and mixin's own definition, in classes that are defined later too."""
    instances: bool = False
    """Hook the method as it is read from an instance, wherever it came from. `super()` is then not hooked."""

    def _wrap(self, original: Function) -> Function:
        raise NotImplementedError

    @property
    def _source(self) -> Any:
        """The adapter's own function."""
        return self._wrap

    def _apply(self, owner: Any, name: str, hooks: Hooks) -> None:
        def hooked(original: Function) -> Function:
            return functools.wraps(original)(hooks.sticking(self._wrap(original), self._source))

        def hook_definition(cls: type) -> None:
            def for_mixin(original: Function) -> Function:
                return _only_for(owner, cls, original, hooked(original))

            found = vars(cls).get(name)
            if cls is not object and (callable(found) or isinstance(found, classmethod)):
                hooks.patches.set(cls, name, rewrapped(found, hooked if owner in cls.__mro__ else for_mixin))

        if self.instances:
            hooks.on_lookup(owner, name, method(hooked))
        elif self.subclasses:
            hooks.on_class(owner, hook_definition)
        else:
            hooks.on_attribute(owner, name, hooked)


@dataclass(frozen=True)
class Hook(_Wrapping):
    """Replaces a function or method by `make(original)`, for a seam that needs more than one driver call."""

    make: Callable[[Function], Function]

    def _wrap(self, original: Function) -> Function:
        return self.make(original)

    @property
    def _source(self) -> Any:
        return self.make


@dataclass(frozen=True)
class Seam(_Wrapping):
    """Makes each call of a function or method an event. The driver follows from the kind of function."""

    describe: Callable[..., Call | None]
    """Takes the function's own arguments. Returns their `Call`, or None for one that is no event."""
    _: KW_ONLY
    driver: Callable[..., Any] | None = None
    """For a function that hides its kind, such as a plain one that returns a stream."""

    def _wrap(self, original: Function) -> Function:
        driver = self.driver or kinds.driver_for(original)

        def describe(args: Any, kwargs: Any) -> Call | None:
            try:
                return self.describe(*args, **kwargs)
            except TypeError:
                _check_arguments(original, args, kwargs)
                raise

        return kinds.driven(original, describe, driver)

    @property
    def _source(self) -> Any:
        return self.describe


@dataclass(frozen=True)
class Refusal(_Wrapping):
    """Fails the tape when a function is called, for what can be neither recorded nor replayed."""

    what: str
    fix: str = ""
    _: KW_ONLY
    around: Callable[[], AbstractContextManager[Any]] = nullcontext
    """Puts the caller on its tape, for an adapter whose own way in does that."""

    def _wrap(self, original: Function) -> Function:
        def refuse() -> None:
            with self.around():
                drivers.refuse(self.what, self.fix)

        def plain(*args: Any, **kwargs: Any) -> Any:
            refuse()
            return original(*args, **kwargs)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            refuse()
            return await original(*args, **kwargs)

        return awaited if inspect.iscoroutinefunction(original) else plain


@dataclass(frozen=True)
class Subclasses(Needs):
    """Calls `visit(patches, base, cls)` for a base class and each subclass and mixin, now and later.

    It is for methods that a `Hook` cannot wrap from outside, such as beneath a framework's own decorator.
    """

    visit: Callable[[Patches, type, type], None]

    def _apply(self, owner: Any, name: str, hooks: Hooks) -> None:
        base = getattr(owner, name)
        hooks.on_class(base, functools.partial(self.visit, hooks.patches, base))

    def _hooked_in(self, owner: Any, name: str) -> list[Any]:
        return [getattr(owner, name)]


Part = Needs | Callable[[Patches], None]


class Seams:
    """An adapter: a list of declarations, to be named by an entry point or passed to `register`.

    A part may also be a list of parts, another `Seams`, or a function of `Patches` for other set-up. Every name
    is checked before any hook goes in.
    """

    def __init__(self, *parts: Part | Iterable[Any]) -> None:
        self._parts: list[Part] = []
        for part in parts:
            if isinstance(part, Seams):
                self._parts += part._parts
            else:
                self._parts += Seams(*part)._parts if isinstance(part, Iterable) else [part]
        self._targets = {each.target: Target.parse(each.target) for each in self.declared}
        self._made: dict[str | None, Hooks] = {}
        """The hooks of the last tape, by the module that they waited for."""

    @property
    def declared(self) -> list[Needs]:
        """Every declaration, in order."""
        return [part for part in self._parts if isinstance(part, Needs)]

    def __call__(self, patches: Patches) -> None:
        now: list[Part] = []
        later: dict[str, list[Part]] = defaultdict(list)
        for part in self._parts:
            if not isinstance(part, Needs):
                now.append(part)
            elif part.when is None or part.when():
                target = self._targets[part.target]
                if part.lazy and target.module not in later and not target.module_exists():
                    raise patches.unsupported(f"{target} is missing, with its module")
                (later[target.module] if part.lazy else now).append(part)
        self._install(None, now, patches)
        for module, parts in later.items():
            patches.when_imported(module, functools.partial(self._install, module, parts, patches))

    def _install(
        self, awaited: str | None, parts: list[Part], patches: Patches, module: object = None
    ) -> None:
        try:
            owners = {p.target: self._targets[p.target].owner() for p in parts if isinstance(p, Needs)}
        except Missing as missing:
            raise patches.unsupported(str(missing)) from None
        inputs = [patches, *parts]
        for part in parts:
            if isinstance(part, Needs):
                inputs += part._hooked_in(owners[part.target], self._targets[part.target].name)
        hooks = self._made.get(awaited)
        if hooks is None or not same_objects(hooks.inputs, inputs):
            hooks = Hooks(patches, inputs)
            for part in parts:
                if isinstance(part, Needs):
                    part._apply(owners[part.target], self._targets[part.target].name, hooks)
                else:
                    hooks.on_install(part)
            self._made[awaited] = hooks
        hooks.install()


def method(make: Callable[[Function], Function]) -> Substitute:
    """The substitute that gives a method wrapped by `make(function)`, where `function` takes the instance first."""
    wrapped = functools.lru_cache(maxsize=256)(lambda function: functools.wraps(function)(make(function)))

    def substitute(instance: Any, value: Any, reader: FrameType) -> Any:
        if type(value) is MethodType and value.__self__ is instance:
            return MethodType(wrapped(value.__func__), instance)
        if not callable(value):
            return value

        # A static method, or a function that was set on the instance.
        def plain(_: Any, /, *args: Any, **kwargs: Any) -> Any:
            return value(*args, **kwargs)

        setattr(plain, kinds.DRIVER, kinds.driver_for(value))
        wrapper = make(plain)
        import wrapt

        # A proxy, since the program may go on to read or set the attributes of what it put there, such as a mock.
        return wrapt.FunctionWrapper(value, lambda _, __, args, kwargs: wrapper(instance, *args, **kwargs))

    return substitute


def _only_for(base: type, mixin: type, original: Function, hook: Function) -> Function:
    """A mixin's method is hooked only for the instances that are of the base class too."""

    def chosen(args: tuple[Any, ...]) -> Function:
        # The first argument of a static or class method is no instance of the mixin.
        foreign = args and isinstance(args[0], mixin) and not isinstance(args[0], base)
        return original if foreign else hook

    def plain(*args: Any, **kwargs: Any) -> Any:
        return chosen(args)(*args, **kwargs)

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await chosen(args)(*args, **kwargs)

    return functools.wraps(original)(awaited if inspect.iscoroutinefunction(original) else plain)


def _check_arguments(function: Function, args: Any, kwargs: Any) -> None:
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError as error:
        raise InvalidCall from error
