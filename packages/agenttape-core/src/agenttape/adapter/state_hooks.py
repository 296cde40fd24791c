"""The one rule for what holds a conversation between runs: a checkpointer, a long-term store or a session.

Under a Recorder it runs, on no tape, and what the run first reads from it is noted. In a replay of such a file a
stand-in answers, and the real one is not reached. On any other tape it is a part of the program.
"""

from __future__ import annotations

import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, ClassVar, Self

from agenttape.adapter.drivers import untaped
from agenttape.adapter.relay import Relay
from agenttape.adapter.seams import Function, method
from agenttape.adapter.subclasses import Substitute
from agenttape.engine.starting_state import StartingState, starting_state

__tracebackhide__ = True


class StateCall:
    """One call of a method. An async twin has the `name` of the plain one."""

    def __init__(self, owner: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.owner, self.name, self.args, self.kwargs = owner, name, args, kwargs

    def argument(self, position: int, name: str) -> Any:
        return self.args[position] if len(self.args) > position else self.kwargs.get(name)


class StateKeeper:
    """An adapter subclasses this for one kind of store. Each tape makes one, at its first call."""

    source: ClassVar[str]
    """Names the kind of store in the file, as `"adapter.what"`."""

    def __init__(self, state: StartingState, owner: Any) -> None:
        """In replay, it builds its stand-in from `state.values(source)`. `owner` is the store that is called."""
        self.state = state

    def before(self, call: StateCall) -> None:
        """Recording: the real call is about to be made. A write is noted here."""

    def after(self, call: StateCall, result: Any) -> None:
        """Recording: the real call has returned this, or its stream has yielded it."""

    def answer(self, call: StateCall) -> Any:
        """Replay: what the call returns, or for a stream an iterable."""
        raise NotImplementedError

    @classmethod
    def of(cls, state: StartingState, owner: Any) -> Self:
        return state.own(cls.source, lambda: cls(state, owner))

    @classmethod
    def hook(cls, name: str, *, awaited: bool = False, stream: bool = False) -> Substitute:
        """The substitute for a method, for an `Attribute`. It changes nothing on an ordinary tape."""
        hooked = method(lambda function: cls.wrap(function, name, awaited=awaited, stream=stream))

        def substitute(owner: Any, value: Any, reader: Any) -> Any:
            return hooked(owner, value, reader) if starting_state() else value

        return substitute

    @classmethod
    def wrap(cls, function: Function, name: str, *, awaited: bool = False, stream: bool = False) -> Function:
        """Wraps a method, which takes its instance first."""

        def begin(owner: Any, args: Any, kwargs: Any) -> _Begun:
            return _Begun(cls, function, StateCall(owner, name, args, kwargs))

        def plain(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
            begun = begin(owner, args, kwargs)
            if begun.keeper is None:
                return function(owner, *args, **kwargs)
            if stream:
                return begun.astream() if awaited else begun.stream()
            return begun.answer() if begun.is_replay else begun.noted(begun.real())

        async def coroutine(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
            begun = begin(owner, args, kwargs)
            if begun.keeper is None:
                return await _resolved(function(owner, *args, **kwargs))
            if begun.is_replay:
                return begun.answer()
            with untaped():
                result = await _resolved(begun.real())
            return begun.noted(result)

        return coroutine if awaited and not stream else plain


async def _resolved(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


class _Begun(Relay):
    """Makes one call. Whatever a store does inside it, such as embedding a text, is on no tape."""

    def __init__(self, kind: type[StateKeeper], function: Callable[..., Any], call: StateCall) -> None:
        super().__init__(untaped)
        self._function, self._call = function, call
        state = starting_state()
        self.keeper = state and kind.of(state, call.owner)
        self.is_replay = bool(state and state.is_replay)
        if state and self.keeper and not self.is_replay:
            with state.noting():
                self.keeper.before(call)

    def real(self) -> Any:
        with untaped():
            return self._function(self._call.owner, *self._call.args, **self._call.kwargs)

    def noted(self, result: Any) -> Any:
        assert self.keeper
        with self.keeper.state.noting():
            self.keeper.after(self._call, result)
        return result

    def answer(self) -> Any:
        assert self.keeper
        with self.keeper.state.serving():
            return self.keeper.answer(self._call)

    def passing(self, chunk: Any) -> bool:
        self.noted(chunk)
        return True

    def stream(self) -> Iterator[Any]:
        return iter(self.answer()) if self.is_replay else self.over(self.real())

    def astream(self) -> AsyncIterator[Any]:
        return self._served() if self.is_replay else self.aover(self.real)

    async def _served(self) -> AsyncIterator[Any]:
        for item in self.answer():
            yield item
