"""`RecorderMiddleware`, which makes a run of each HTTP request to an ASGI app."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from agenttape.cassette.event import Json
from agenttape.errors import UsageError
from agenttape.recorder.recorder import RecordedRun, Recorder
from agenttape.recorder.tape import PassiveTape
from agenttape.redaction import credentials
from agenttape.redaction.patterns import is_secret_header
from agenttape.runtime import lanes
from agenttape.runtime.scope import Entered, variable

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

__tracebackhide__ = True

_LEFT_OUT = frozenset(
    {"cookie", "host", "connection", "content-length", "transfer-encoding", "accept-encoding"}
)


class RecorderMiddleware:
    """Records each HTTP request as a run of the `recorder`, with its streamed reply and its background tasks.

    The run's inputs are the request's `method`, `path`, `query`, `headers`, and `json` or `body`.
    """

    def __init__(self, app: Callable[[Any, Any, Any], Awaitable[None]], recorder: Recorder) -> None:
        if not isinstance(recorder, Recorder):
            raise UsageError(f"recorder must be an agenttape.Recorder, not {recorder!r}")
        self.app, self._recorder = app, recorder

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if _carries_another_request(scope):
            with Entered(None):
                await self._serve(scope, receive, send)
        else:
            await self._serve(scope, receive, send)

    async def _serve(self, request: Message, receive: Receive, send: Send) -> None:
        if request["type"] != "http":
            await self.app(request, receive, send)
            return
        async with self._recorder.run(name=request.get("method")) as run:
            if run._tape:
                watched = _Watched(run, run._tape, request, receive, send)
                receive, send = watched.receive, watched.send
            await self.app(request, receive, send)


def _carries_another_request(request: Message) -> bool:
    """A server may begin a request in the context of the last one on its connection, which may still be running."""
    frame = variable.get()
    tape = frame and frame.tape
    if not isinstance(tape, PassiveTape) or tape.request is None:
        return False
    return tape.request is not request and tape.task is not lanes.running_task()


class _Watched:
    """Passes a request's messages on. It keeps the request as the run's inputs, and the run if it is a 5xx."""

    def __init__(
        self, run: RecordedRun, tape: PassiveTape, request: Message, receive: Receive, send: Send
    ) -> None:
        self._run, self._tape, self._receive, self._send = run, tape, receive, send
        self._body: bytearray | None = bytearray()
        self._inputs: Json = {}
        tape.request, tape.task = request, lanes.running_task()
        try:
            self._read_head(request)
        except Exception as error:
            tape.note_fault("the request cannot be kept", error)

    def _read_head(self, request: Message) -> None:
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in request["headers"]]
        query = request.get("query_string", b"").decode("latin-1")
        for secret in credentials(headers):
            self._tape.redactor.learn(secret)
        self._inputs = {
            "method": request["method"],
            "path": request["path"],
            "query": self._tape.redactor.text(f"?{query}")[1:],
            "headers": {k: v for k, v in headers if k not in _LEFT_OUT and not is_secret_header(k)},
        }
        self._tape.set_inputs(self._inputs)

    async def receive(self) -> Message:
        message = await self._receive()
        if self._body is not None and message.get("type") == "http.request":
            try:
                self._read_body(self._body, message)
            except Exception as error:
                self._body = None
                self._tape.note_fault("the request's body cannot be kept", error)
        return message

    def _read_body(self, body: bytearray, message: Message) -> None:
        body += message.get("body", b"")
        if not self._tape.allowance.has(len(body)):
            raise ValueError("it is larger than max_bytes")
        if not message.get("more_body"):
            self._body = None
            if body:
                self._tape.set_inputs(self._inputs | _as_data(bytes(body)))

    async def send(self, message: Message) -> None:
        if message.get("type") == "http.response.start" and message.get("status", 0) >= 500:
            self._run.keep()
        await self._send(message)


def _as_data(body: bytes) -> Json:
    try:
        return {"json": json.loads(body)}
    except (ValueError, RecursionError):
        pass
    try:
        return {"body": body.decode()}
    except UnicodeDecodeError:
        return {"body": body}
