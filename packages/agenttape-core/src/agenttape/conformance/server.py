"""A scripted OpenAI-compatible chat endpoint on loopback, which counts what reaches it."""

from __future__ import annotations

import contextlib
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from agenttape import wire
from agenttape.cassette.event import Json
from agenttape.engine.fakes.replies import as_reply
from agenttape.wire import sse

HANG = object()
"""A reply that never comes."""


class Server(ThreadingHTTPServer):
    """Gives its `replies` in turn: what a script takes, an HTTP status, or `HANG`."""

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies: deque[Any] = deque()
        self.hits = 0
        self.last_cookie: str | None = None
        self.reached = threading.Event()
        self.go_on = threading.Event()
        """A stream stops before its last events until this is set."""
        self.go_on.set()
        self.finished = threading.Event()
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self) -> None:
        self.stopping.set()
        self.go_on.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        request_body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server = self.server
        server.hits += 1
        server.last_cookie = self.headers["cookie"]
        server.reached.set()
        reply = server.replies.popleft() if server.replies else 410
        with contextlib.suppress(OSError):  # The client may have left.
            if reply is HANG:
                server.stopping.wait()
            elif isinstance(reply, int):
                self._send(*wire.CHAT.load_error({"status": reply, "message": "The server says no."}))
            else:
                self._answer(as_reply(reply).stored(server.hits, 40), request_body)

    def _answer(self, response: Json, request_body: Json) -> None:
        if not request_body.get("stream"):
            body = json.dumps(wire.CHAT.load_reply(response, request_body)).encode()
            self._send(200, {"content-type": "application/json"}, body)
            return
        events = [sse.write(event) for event in wire.CHAT.load_sse(response, request_body)]
        self._send(200, {"content-type": "text/event-stream"}, b"".join(events[:-3]))
        self.server.go_on.wait(10)
        self.server.finished.set()
        self.wfile.write(b"".join(events[-3:]))

    def _send(self, status: int, headers: dict[str, str], body: bytes) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
