"""Real provider traffic, from the folder that AGENTTAPE_TRAFFIC names, and a loopback server that repeats it.

for conversation in conversations("openai-chat"):      # skips the test when the folder is not named
    server.queue(*conversation.exchanges)               # each request gets the next reply, whatever it asks
"""

import json
import os
import socket
import threading
import zlib
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

FOLDER = os.environ.get("AGENTTAPE_TRAFFIC")
WHY = "AGENTTAPE_TRAFFIC does not name a folder of real provider traffic"
needs_traffic = pytest.mark.skipif(not FOLDER, reason=WHY)

PATHS = {
    "openai-chat": "/v1/chat/completions",
    "openai-responses": "/v1/responses",
    "openai-embeddings": "/v1/embeddings",
    "anthropic-messages": "/v1/messages",
}


@dataclass
class Exchange:
    """One request and its reply. `body` is JSON text or server-sent events."""

    api: str
    request: dict
    body: str
    status: int = 200
    content_type: str = "application/json"
    provider: str = ""

    @property
    def streamed(self):
        return "event-stream" in self.content_type

    @property
    def data(self):
        return self.body.encode()

    @property
    def headers(self):
        name = "request-id" if "anthropic" in self.api else "x-request-id"
        return {name: f"req_{zlib.crc32(self.data):08x}"}


@dataclass
class Conversation:
    """One file. A few move from one API to another, so go by each exchange's own `api`."""

    name: str
    exchanges: list[Exchange]


def conversations(api="*"):
    """The conversations in one API's folder, or in all."""
    if not FOLDER:
        pytest.skip(WHY, allow_module_level=True)
    return [
        Conversation(
            f"{path.parent.name}/{path.stem}", [Exchange(**item) for item in json.loads(path.read_bytes())]
        )
        for path in sorted(Path(FOLDER).glob(f"{api}/*.json"))
    ]


def exchanges(api=None):
    """Every exchange of one API, or of all, each with a name."""
    return [
        (f"{conversation.name}#{number}", exchange)
        for conversation in conversations()
        for number, exchange in enumerate(conversation.exchanges, 1)
        if api in (None, exchange.api)
    ]


class TrafficServer(ThreadingHTTPServer):
    """Answers each POST with the next queued reply. `url` is for OpenAI's clients, `root` for Anthropic's."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        self.requests = []
        self.waiting = deque()
        self.connections = set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.stop()

    @property
    def hits(self):
        return len(self.requests)

    def queue(self, *exchanges):
        """Replace what is queued."""
        self.waiting = deque(exchanges)

    def stop(self):
        """Close the port and every open connection. It is safe to call twice."""
        self.shutdown()
        self.server_close()
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(OSError):  # Clients may hang up at any point.
            super().handle()
        self.server.connections.discard(self.connection)

    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        unqueued = Exchange("", {}, '{"error": {"message": "No reply is queued."}}', 400)
        reply = self.server.waiting.popleft() if self.server.waiting else unqueued
        data = reply.data
        self.send_response(reply.status)
        self.send_header("content-type", reply.content_type)
        self.send_header("content-length", len(data))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)
