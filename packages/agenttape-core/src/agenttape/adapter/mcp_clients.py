"""Serving a framework's MCP client, so that in replay no server is started or connected to.

The adapter hooks the framework's own methods for connecting, asking and closing, which covers every transport.
"""

from __future__ import annotations

import copy
import functools
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from agenttape.adapter.drivers import Describe, acall, untaped
from agenttape.adapter.tool_execution import ToolExecution
from agenttape.cassette.event import Json
from agenttape.engine.call import Call
from agenttape.protocols import mcp

T = TypeVar("T")

__tracebackhide__ = True

_UNCHANGED = "unchanged"


class McpRequest(Call):
    """Describes a request that calls no tool, such as `initialize` or `tools/list`, as an `rpc` event.

    `server` is a name that is the same on every machine. `result_type` is any type that pydantic can validate, such
    as `list[mcp.types.Tool]`, or None for a result that is kept as a tool's is. For a request that is made before
    every turn, pass the same dict as `last` each time: a result that has not changed is then not stored again.
    """

    def __init__(
        self,
        server: str,
        method: str,
        result_type: Any,
        params: Json | None = None,
        *,
        last: Json | None = None,
    ) -> None:
        given = {name: value for name, value in _to_json(params or {}, Any).items() if value is not None}
        super().__init__("rpc", method, {"params": {"server": server, **given}})
        self._result_type = result_type
        self._last = {} if last is None else last
        self._previous = self._last.get("result")

    def dump(self, result: Any) -> Json:
        if self._result_type is None:
            return super().dump(result)
        stored = _to_json(result, self._result_type)
        self._last["result"] = stored
        return {"result": _UNCHANGED if stored and stored == self._previous else stored}

    def load(self, response: Json) -> Any:
        if self._result_type is None:
            return super().load(response)
        if response.get("result") != _UNCHANGED:
            self._last["result"] = response.get("result")
        return _type_adapter(self._result_type).validate_python(copy.deepcopy(self._last["result"]))


class McpToolExecution(ToolExecution):
    """Describes a call of an MCP tool that returns a `CallToolResult`. One text is stored as that text."""

    may_rerun = False

    def dump(self, result: Any) -> Json:
        return mcp.dump_response({"result": _to_json(result, Any)})

    def load(self, response: Json) -> Any:
        from mcp.types import CallToolResult

        return CallToolResult.model_validate(mcp.load_response(response, {"params": {}})["result"])


@functools.cache
def _type_adapter(annotation: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(annotation)


def _to_json(value: Any, annotation: Any) -> Any:
    adapter = _type_adapter(annotation)
    return adapter.dump_python(value, mode="json", by_alias=True, exclude_unset=True, warnings=False)


class McpConnection:
    """One connection to a server. It is only made for real once some request on it is live.

    `connect` and `close` are the framework's real functions.
    """

    def __init__(self, connect: Callable[[], Awaitable[Any]], close: Callable[[], Awaitable[Any]]) -> None:
        self._connect, self._close = connect, close
        self._late: _LateConnection | None = None
        self.served = False
        """Whether `open` was served, so that the framework's own `connect` has not run."""

    async def open(self, describe: Describe) -> Any:
        """Connects as one event. Returns what `connect` returned, which may be served."""
        live = False

        async def real() -> Any:
            nonlocal live
            live = True
            with untaped():  # The connection's own tasks carry what is recorded here once already.
                return await self._connect()

        result = await acall(describe, real)
        self.served = not live
        return result

    async def request(self, describe: Describe, real: Callable[[], Awaitable[T]]) -> T:
        """Serves a request, or makes it and records it."""

        async def connected() -> T:
            if self.served:
                self._late = self._late or _LateConnection(self._connect, self._close)
                await self._late.ready()
            return await real()

        return await acall(describe, connected)

    async def close(self) -> None:
        """Closes the real connection, if there is one."""
        served, late, self.served, self._late = self.served, self._late, False, None
        if late:
            await late.close()
        elif not served:
            with untaped():
                await self._close()


class _LateConnection:
    """Connects for a live call in a replay, in a task of its own: only the opening task may close it."""

    def __init__(self, connect: Callable[[], Awaitable[Any]], close: Callable[[], Awaitable[Any]]) -> None:
        import asyncio

        self._ready = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        with untaped():
            self._task = asyncio.create_task(self._hold(connect, close))

    async def _hold(self, connect: Callable[[], Awaitable[Any]], close: Callable[[], Awaitable[Any]]) -> None:
        try:
            await connect()
        except Exception as error:
            self._ready.set_exception(error)
            return
        self._ready.set_result(None)
        try:
            await self._closing.wait()
        finally:
            await close()

    async def ready(self) -> None:
        import asyncio

        await asyncio.shield(self._ready)

    async def close(self) -> None:
        self._closing.set()
        await self._task
