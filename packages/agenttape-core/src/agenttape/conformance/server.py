"""A scripted provider on loopback, which speaks each API that `wire` knows and counts what reaches it."""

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

HANG = object()
"""A reply that never comes."""


class Server(ThreadingHTTPServer):
    """Gives its `replies` in turn: what a script takes, an HTTP status, or `HANG`."""

    daemon_threads = True

    def __init__(self, api: str = "openai") -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = self.url_for(api)
        self.providers: set[str] = set()
        """Whose APIs have been called."""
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

    def url_for(self, api: str) -> str:
        """The base URL, as that provider's client takes it."""
        return f"http://127.0.0.1:{self.server_port}" + ("/v1" if api == "openai" else "")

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
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server, codec = self.server, wire.find("POST", self.path)
        if codec is None:
            self._send(404, {"content-type": "application/json"}, b"{}")
            return
        request_body = codec.with_path(body, self.path)
        server.providers.add(codec.provider)
        server.hits += 1
        server.last_cookie = self.headers["cookie"]
        server.reached.set()
        reply = server.replies.popleft() if server.replies else 410
        with contextlib.suppress(OSError):  # The client may have left.
            if reply is HANG:
                server.stopping.wait()
            elif isinstance(reply, int):
                self._send(*codec.load_error({"status": reply, "message": "The server says no."}))
            else:
                self._answer(codec, as_reply(reply).stored(server.hits, 40), request_body)

    def _answer(self, codec: wire.Codec, response: Json, request_body: Json) -> None:
        if not request_body.get("stream"):
            body = json.dumps(codec.load_reply(response, request_body)).encode()
            self._send(200, {"content-type": "application/json"}, body)
            return
        framing = codec.framing(request_body)
        events = framing.write(codec.load_sse(response, request_body))
        self._send(200, {"content-type": framing.content_type}, b"".join(events[:-3]))
        self.server.go_on.wait(10)
        self.server.finished.set()
        self.wfile.write(b"".join(events[-3:]))

    def _send(self, status: int, headers: dict[str, str], body: bytes) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
