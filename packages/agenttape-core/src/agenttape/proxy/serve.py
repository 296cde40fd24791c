"""The gateway's two lives: until it is told to stop, and for as long as a command runs."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import os
import signal
from collections.abc import AsyncIterator, Callable, Sequence

from agenttape.adapter import untaped
from agenttape.config import placeholder_keys
from agenttape.errors import TapeError, UsageError
from agenttape.proxy.command_session import CommandSession, on_signals
from agenttape.proxy.gateway import Gateway
from agenttape.proxy.lines import lines
from agenttape.proxy.upstreams import Upstream

_LINGERING = 0.2  # Seconds.


@contextlib.asynccontextmanager
async def gateway(
    session: CommandSession, upstreams: list[Upstream], port: int, max_body: int
) -> AsyncIterator[Gateway]:
    try:
        made = Gateway(session, upstreams, max_body)
        # The cassette and the run's events live to the end, so collecting often would only rescan them.
        gc.freeze()
        gc.set_threshold(50_000)
        async with made.listening(port):
            yield made
    except BaseException:
        session.close(raised=True)
        raise


async def until_stopped(
    session: CommandSession,
    opening: contextlib.AbstractAsyncContextManager[Gateway],
    announce: Callable[[Gateway], None],
    watch_stdin: bool,
) -> int:
    """Returns the exit status."""
    passed: asyncio.Queue[bool] = asyncio.Queue()

    async def watch() -> None:
        input_lines = [line async for line in lines(0)]
        passed.put_nowait(input_lines[-1:] == [b"ok"])

    # Under a test helper, a signal means that the test was cut short, as by Ctrl-C.
    on_signals(lambda _: passed.put_nowait(not watch_stdin))
    async with opening as listening, asyncio.TaskGroup() as group:
        announce(listening)
        watching = group.create_task(watch()) if watch_stdin else None
        failed = not await passed.get()
        if watching:
            watching.cancel()
    return 0 if session.close(raised=failed, failed=failed) else 1


async def around(
    session: CommandSession, opening: contextlib.AbstractAsyncContextManager[Gateway], program: Sequence[str]
) -> int:
    """Run the program against the gateway. Returns the exit status."""
    signals: asyncio.Queue[int] = asyncio.Queue()
    on_signals(signals.put_nowait)
    async with opening as listening:
        try:
            environment = _environment(session, listening)
            with untaped():  # The user asked for this process, so it is no gap.
                process = await asyncio.create_subprocess_exec(*program, env=environment)
        except OSError as error:
            raise UsageError(f"{program[0]} cannot be run: {error.strerror}") from None
        passing = asyncio.create_task(_pass_on(signals, process, session))
        status = await process.wait()
        passing.cancel()
    if not session.close(raised=status != 0):
        return 1
    return 128 - status if status < 0 else status


async def _pass_on(
    signals: asyncio.Queue[int], process: asyncio.subprocess.Process, session: CommandSession
) -> None:
    while True:
        number = await signals.get()
        if number != signal.SIGINT or not _has_terminal():
            with contextlib.suppress(ProcessLookupError, ValueError):
                process.send_signal(number)
        await asyncio.sleep(_LINGERING)
        # The command is slow to go, and whoever sent the signal may kill this process next.
        with contextlib.suppress(TapeError, OSError):  # The last save will report it.
            session.tape.save(raised=True)


def _has_terminal() -> bool:
    """If so, the command has had the Ctrl-C too, and a second one would cut its cleanup short."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except (OSError, AttributeError):
        return False


def _environment(session: CommandSession, listening: Gateway) -> dict[str, str]:
    environment, options = dict(os.environ), session.tape.options
    # With no real key, a client that ignores its base URL cannot spend money either.
    keyless = options.offline and not (options.live or options.partial) and not options.allow_hosts
    for upstream in listening.upstreams:
        url, start = f"{listening.url}/{upstream.name}", upstream.variable
        environment[f"{start}_BASE_URL"] = url
        # Some libraries prefer these older names.
        environment |= {
            name: url for name in (f"{start}_API_BASE", f"{start}_API_URL") if name in environment
        }
        if keyless or not environment.get(f"{start}_API_KEY"):
            environment[f"{start}_API_KEY"] = placeholder_keys.placeholder(f"{start}_API_KEY")
        if start in ("GEMINI", "VERTEX"):
            # Google's SDKs have names of their own, and prefer this key to the other.
            environment[f"GOOGLE_{start}_BASE_URL"] = url
            if keyless:
                environment["GOOGLE_API_KEY"] = placeholder_keys.placeholder("GOOGLE_API_KEY")
    if any(name.lower() in ("http_proxy", "all_proxy") for name in environment):
        direct = environment.get("no_proxy") or environment.get("NO_PROXY")
        if direct != "*":
            environment["no_proxy"] = environment["NO_PROXY"] = (
                f"{direct},127.0.0.1" if direct else "127.0.0.1"
            )
    return environment
