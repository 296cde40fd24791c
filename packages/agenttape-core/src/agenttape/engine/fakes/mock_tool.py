"""`MockTool`: a stand-in for a tool."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agenttape.cassette.event import Json
from agenttape.config.faults import is_exception
from agenttape.errors import UsageError
from agenttape.runtime.waiting import count_time, sleep

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
_UNSET: Any = object()


class MockTool:
    """A tool that gives `results` in turn, the last one again and again, and counts its calls.

    A result may be an exception to raise, or a function of the arguments. `result` is a list of one, and
    `error` is raised by every call. Each call takes `delay` seconds; unless `parallel`, one waits for another.
    `name`, `description` and `parameters` (a JSON Schema, or names and types) are what a model is shown when
    the tool stands alone, through an adapter's `as_tool`.
    """

    def __init__(
        self,
        name: str | Sequence[Any] = "mock_tool",
        results: Sequence[Any] | None = None,
        *,
        result: Any = _UNSET,
        error: BaseException | type[BaseException] | None = None,
        delay: float = 0,
        parallel: bool = True,
        description: str = "A mock tool.",
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(name, str):
            name, results = "mock_tool", name
        if results is not None and (not isinstance(results, list | tuple) or not results):
            raise UsageError(f"results must be a list with something in it, not {results!r}; or use result=")
        if error is not None and not is_exception(error):
            raise UsageError(f"error must be an exception, not {error!r}")
        if not (isinstance(delay, int | float) and delay >= 0):
            raise UsageError(f"delay must be a number of seconds, 0 or more, not {delay!r}")
        self.name = self.__name__ = name
        self.description = description
        self.parameters = _schema(parameters)
        self.delay = delay
        self.parallel = parallel
        self.calls: list[Json] = []
        """The arguments of each call."""
        self.peak_concurrency = 0
        self._results = [error] if error else list(results or ["ok" if result is _UNSET else result])
        self._running = 0
        self._counting, self._turn = threading.Lock(), threading.Lock()
        self._waiting: list[object] = []

    @property
    def call_count(self) -> int:
        return len(self.calls)

    def __call__(self, /, **arguments: Any) -> Any:
        with contextlib.nullcontext() if self.parallel else self._turn, self._counted(arguments) as result:
            if self.delay and not count_time(self.delay):
                time.sleep(self.delay)
            return _outcome(result, arguments)

    async def acall(self, /, **arguments: Any) -> Any:
        """As calling it, without blocking the event loop."""
        if not self.parallel:
            await self._take_turn()
        try:
            with self._counted(arguments) as result:
                await sleep(0 if count_time(self.delay) else self.delay)
                outcome = _outcome(result, arguments)
                return await outcome if hasattr(outcome, "__await__") else outcome
        finally:
            if not self.parallel:
                self._turn.release()

    def __deepcopy__(self, memo: Any) -> MockTool:
        return self  # A framework that copies its tools must not take the counts away.

    def __repr__(self) -> str:
        return f"<MockTool {self.name}: {self.call_count} calls>"

    async def _take_turn(self) -> None:
        """Waits for the calls that came first, so that each gets the same result in every run."""
        self._waiting.append(place := object())
        try:
            while self._waiting[0] is not place or not self._turn.acquire(blocking=False):
                await sleep(0.001)
        finally:
            self._waiting.remove(place)

    @contextlib.contextmanager
    def _counted(self, arguments: Json) -> Iterator[Any]:
        with self._counting:
            result = self._results[min(len(self.calls), len(self._results) - 1)]
            self.calls.append(arguments)
            self._running += 1
            self.peak_concurrency = max(self.peak_concurrency, self._running)
        try:
            yield result
        finally:
            with self._counting:
                self._running -= 1


def _outcome(result: Any, arguments: Json) -> Any:
    if is_exception(result):
        raise result
    return result(**arguments) if callable(result) else result


def _schema(parameters: Mapping[str, Any] | None) -> Json:
    if parameters is None:
        return {"type": "object", "properties": {}, "additionalProperties": True}
    if parameters.get("type") == "object":
        return dict(parameters)
    for name, kind in parameters.items():
        if not isinstance(kind, type) or kind not in _JSON_TYPES:
            raise UsageError(
                f"the parameter {name} must be str, int, float, bool, list or dict, not {kind!r}"
            )
    properties = {name: {"type": _JSON_TYPES[kind]} for name, kind in parameters.items()}
    return {"type": "object", "properties": properties, "required": list(parameters)}
