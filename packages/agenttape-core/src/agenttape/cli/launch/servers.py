"""What a server needs under `agenttape exec`: one process, and a name for each request."""

from __future__ import annotations

import os
import subprocess
import zlib
from collections import deque
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

from agenttape.adapter import activation
from agenttape.cli.launch.python_command import GUNICORN, PythonCommand
from agenttape.proxy.command_session import CommandSession
from agenttape.runtime import scope
from agenttape.runtime.patches import Patches

_ONE_PROCESS = "the app would run in other processes, and a tape covers one"
_RESTART = (
    f"the program starts itself again, as a reloader does, which is refused: {_ONE_PROCESS}. "
    "Switch reloading off: Flask has --no-reload and use_reloader=False, and Django has --noreload."
)
_LARGEST_NAMED_BODY = 1 << 20


def watch(session: CommandSession, python: PythonCommand, refuse: Callable[[str], NoReturn]) -> None:
    """Hooks each server when it is imported. `refuse` ends the program with a reason."""

    def refusing(reason: Callable[[Any], str]) -> Callable[[Any], Any]:
        return lambda _: lambda _self, config, *args, **kwargs: refuse(reason(config))

    def naming_requests(load: Any) -> Any:
        def load_and_wrap(config: Any) -> None:
            load(config)
            config.loaded_app = _NamedRequests(config.loaded_app, session.tape)

        return load_and_wrap

    def on_uvicorn(patches: Patches) -> None:
        def on_supervisors(module: ModuleType) -> None:
            patches.wrap(patches.require(module, "Multiprocess"), "__init__", refusing(_several_workers))
            patches.wrap(patches.require(module, "ChangeReload"), "__init__", refusing(_reloading))

        patches.when_imported("uvicorn.supervisors", on_supervisors)
        patches.when_imported("uvicorn.config", lambda m: patches.wrap(m.Config, "load", naming_requests))

    def on_gunicorn(patches: Patches) -> None:
        patches.when_imported(
            "gunicorn.arbiter", lambda m: patches.wrap(m.Arbiter, "__init__", refusing(lambda _: GUNICORN))
        )

    def refusing_restart(start: Any) -> Any:
        def start_unless_again(process: Any, args: Any, *rest: Any, **kwargs: Any) -> None:
            words = [str(word) for word in args] if isinstance(args, list | tuple) else []
            if python.is_run_by(words) and scope.responsible() and not session.tape.is_forked:
                refuse(_RESTART)
            start(process, args, *rest, **kwargs)

        return start_unless_again

    activation.register(
        "subprocess", lambda patches: patches.wrap(subprocess.Popen, "__init__", refusing_restart)
    )
    activation.register("uvicorn", on_uvicorn)
    activation.register("gunicorn", on_gunicorn)


def _several_workers(config: Any) -> str:
    count = config.workers
    for variable in ("UVICORN_WORKERS", "WEB_CONCURRENCY"):
        if os.environ.get(variable, "").strip() == str(count):
            return f"{count} workers ({variable}={count}) are refused: {_ONE_PROCESS}. Give --workers 1."
    return f"{count} workers (--workers {count}, or workers={count}) are refused: {_ONE_PROCESS}. Use one worker."


def _reloading(_: Any) -> str:
    return f"--reload (or reload=True, or `fastapi dev`) is refused: {_ONE_PROCESS}. Switch reloading off."


class _NamedRequests:
    """An ASGI app that puts each request on the tape, under a name that its content gives it.

    Clients decide in which order requests arrive. With such a name, each still gets its own draws and answers.
    """

    def __init__(self, app: Any, tape: scope.ScopedTape) -> None:
        self._app, self._tape = app, tape

    async def __call__(self, request: dict[str, Any], receive: Any, send: Any) -> None:
        read: deque[dict[str, Any]] = deque()

        async def receive_again() -> Any:
            return read.popleft() if read else await receive()

        if request["type"] != "lifespan":
            digest = zlib.crc32(
                ascii([request.get(key) for key in ("method", "path", "query_string")]).encode()
            )
            has_more = _has_small_body(request)
            while has_more:
                read.append(await receive())
                digest = zlib.crc32(read[-1].get("body", b""), digest)
                has_more = read[-1].get("more_body", False)
            self._tape.draws.task_paths.begin_request(f"request.{digest >> 8:06x}")
        # uvicorn can be told to give each request an empty context, which has no tape.
        with scope.Entered(scope.variable.get() or scope.Frame(self._tape)):
            await self._app(request, receive_again, send)


def _has_small_body(request: dict[str, Any]) -> bool:
    """Whether the body can be read ahead of the app. A stream cannot, nor one that waits to be asked for."""
    headers = dict(request["headers"])
    length = headers.get(b"content-length", b"")
    return length.isdigit() and 0 < int(length) <= _LARGEST_NAMED_BODY and b"expect" not in headers
