"""The real stdio MCP server. It is started by the first live call, and so never in a plain replay."""

from __future__ import annotations

import asyncio
import contextlib
import os
import subprocess
from collections.abc import Callable, Sequence
from typing import Any

from agenttape.adapter import untaped
from agenttape.protocols import http_json, rpc
from agenttape.proxy.command_session import CommandSession
from agenttape.proxy.lines import LONGEST, lines
from agenttape.proxy.mcp_server_requests import is_server_request

_EXIT_SECONDS = 1.0
_POLL_SECONDS = 0.25


class Server:
    """Starts, feeds and stops the real server's process."""

    def __init__(
        self,
        session: CommandSession,
        program: Sequence[str],
        environment: dict[str, str],
        receive: Callable[[Any], None],
    ) -> None:
        self._session, self._program, self._environment, self._receive = (
            session,
            program,
            environment,
            receive,
        )
        self.handshake: list[Any] = []
        """The handshake, if the tape answered it. A server that starts later has to hear it first."""
        self.gone: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        """Why the server answers no more."""
        self.failed = False
        """Whether it went before it was told to."""
        self._process: asyncio.subprocess.Process | None = None
        self._starting: asyncio.Task[None] | None = None
        self._watching: list[asyncio.Task[None]] = []
        self._handshake_step: tuple[Any, asyncio.Future[None]] | None = None
        self._turn = asyncio.Lock()
        self._dismissed = False

    @property
    def running(self) -> bool:
        return self._process is not None and not self.gone.done()

    async def send(self, message: Any) -> None:
        async with self._turn:
            self._starting = self._starting or asyncio.create_task(self._start())
            if not self._starting.done():
                # The call that starts it may be cancelled, and the next one needs the whole handshake.
                await asyncio.shield(self._starting)
            await self._write(message)

    async def _start(self) -> None:
        output, its_end = os.pipe()
        try:
            with untaped():  # The user asked for this process, so it is no gap.
                self._process = await asyncio.create_subprocess_exec(
                    *self._program, stdin=subprocess.PIPE, stdout=its_end, env=self._environment
                )
        except OSError as error:
            return self._lost(f"the MCP server {self._program[0]} cannot be run: {error.strerror}")
        finally:
            os.close(its_end)
        self._watching = [
            asyncio.create_task(each) for each in (self._read(output), self._watch(self._process))
        ]
        for message in self.handshake:
            acknowledged = asyncio.get_running_loop().create_future()
            self._handshake_step = (message, acknowledged) if rpc.expects_answer(message) else None
            await self._write(message)
            if self._handshake_step:
                await self.unless_gone(acknowledged)

    async def unless_gone(self, awaited: asyncio.Future[Any]) -> None:
        await asyncio.wait([awaited, self.gone], return_when=asyncio.FIRST_COMPLETED)

    async def _write(self, message: Any) -> None:
        if self._process and self._process.stdin and self.running:
            with contextlib.suppress(ConnectionError):  # Its output will end too.
                self._process.stdin.write(http_json.write(message) + b"\n")
                await self._process.stdin.drain()

    async def _read(self, output: int) -> None:
        async for line in lines(output):
            if line is None:
                return self._lost(f"the MCP server sent a message over the limit of {LONGEST >> 20} MB")
            message = http_json.parse(line)
            if not isinstance(message, dict | list):
                # Cut afterwards: half a secret would not be recognised.
                text = self._session.tape.redactor.text(line.decode(errors="replace"))
                self._session.warn(f"the MCP server wrote a line that is no message: {text[:200]}")
            elif self._handshake_step and is_server_request(message) and message["method"] == "ping":
                # The client's answer would wait for the end of the handshake, and that for the answer.
                await self._write({"jsonrpc": "2.0", "id": message["id"], "result": {}})
            elif self._handshake_step and rpc.is_answered([message], self._handshake_step[0]):
                self._handshake_step[1].set_result(None)
                self._handshake_step = None
            else:
                self._receive(message)
        self._lost("the MCP server has exited")

    async def _watch(self, process: asyncio.subprocess.Process) -> None:
        """A child of the server may hold its pipes open after a crash. `process.wait` would wait for those too."""
        while not process.returncode:  # A launcher may leave with 0, and its child serve on.
            await asyncio.sleep(_POLL_SECONDS)
        await asyncio.sleep(_EXIT_SECONDS)  # What it wrote last comes first.
        self._lost("the MCP server has exited")

    def _lost(self, cause: str) -> None:
        if self.gone.done():
            return
        self.failed = not self._dismissed
        self.gone.set_result(self._session.warn(cause) if self.failed else f"agenttape: {cause}")

    async def crashed(self) -> bool:
        """For a server that has gone with a call unanswered: whether it did more than obey the end of its input."""
        if not self.failed and self._process:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), _EXIT_SECONDS)
            if self._process.returncode and not self.failed:
                self.failed = True
                self._session.warn(f"the MCP server has exited with status {self._process.returncode}")
        return self.failed

    def release(self) -> None:
        """From now on its going is no failure. A signal to the process group reaches it too."""
        self._dismissed = True

    async def dismiss(self) -> None:
        """End its input, after all that is waiting to be sent."""
        async with self._turn:
            self.release()
            if self._process and self._process.stdin:
                self._process.stdin.close()

    async def stop(self) -> None:
        process, self._dismissed = self._process, True
        if process is None or process.stdin is None:
            return
        for step in (process.stdin.close, process.terminate, process.kill):
            with contextlib.suppress(ProcessLookupError, TimeoutError):
                step()
                await asyncio.wait_for(process.wait(), _EXIT_SECONDS)
                return
