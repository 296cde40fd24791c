"""A scripted model provider on loopback. It never imports agenttape: it is the independent witness.

    provider.replies(Calls(("add", {"a": 1, "b": 2})), "It is 3.", Status(429))
    provider.respond(lambda request: "done" if request.tool_results else Calls(("add", {"a": 1, "b": 2})))

Held, Delayed and Dropped wrap any reply. Embeddings are computed from the text: of the queued replies
they take only a Status at the head of the queue.
"""

import json
import socket
import threading
from collections import deque
from contextlib import suppress
from http.client import HTTPMessage
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from tests.support import provider_anthropic, provider_gemini, provider_openai, provider_responses
from tests.support.provider_answer import Answer, Delta, new_id
from tests.support.provider_script import Calls, Delayed, Dropped, Held, Request, Status

__all__ = ["Calls", "Delayed", "Dropped", "FakeProvider", "Held", "Request", "Status"]

# Matched against the end of the path, in order, so that Azure's deployment paths work too.
_FORMATS = {
    "/chat/completions": provider_openai.chat,
    "/completions": provider_openai.completion,
    "/embeddings": provider_openai.embeddings,
    "/responses": provider_responses.response,
    "/messages": provider_anthropic.message,
    ":generateContent": provider_gemini.content,
    ":streamGenerateContent": provider_gemini.content,
}
_VENDORS = {provider_anthropic.message: provider_anthropic, provider_gemini.content: provider_gemini}


class FakeProvider:
    """Serves from the moment it is made. `requests`, `headers` and `paths` have one entry a request."""

    def __init__(self):
        self.requests: list[dict] = []
        self.headers: list[HTTPMessage] = []
        self.paths: list[str] = []
        self._queue = deque()
        self._function = lambda request: "ok"
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._connections = set()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.port = self._listener.getsockname()[1]
        self.root = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.root}/v1"
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    @property
    def hits(self):
        return len(self.requests)

    @property
    def env(self):
        """The variables that point the SDKs at this server."""
        return {
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_BASE": self.url,
            "ANTHROPIC_BASE_URL": self.root,
            "OPENAI_API_KEY": "made-up-openai-key",
            "ANTHROPIC_API_KEY": "made-up-anthropic-key",
        }

    def replies(self, *replies):
        """Queue answers, to be given in turn."""
        self._queue.extend(replies)
        return self

    def respond(self, function):
        """Answer with function(Request) whenever the queue is empty."""
        self._function = function
        return self

    def stop(self):
        """Close the port and every open connection. It is safe to call twice."""
        if self._stopped.is_set():
            return
        self._stopped.set()
        # A connection is the portable way to wake a thread that waits in accept().
        socket.create_connection(("127.0.0.1", self.port)).close()
        self._thread.join()
        self._listener.close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        while True:
            connection, address = self._listener.accept()
            if self._stopped.is_set():
                connection.close()
                return
            self._connections.add(connection)
            threading.Thread(target=self._serve, args=(connection, address), daemon=True).start()

    def _serve(self, connection, address):
        with connection, suppress(OSError):  # Clients may hang up at any point.
            _Handler(connection, address, self)
        self._connections.discard(connection)

    def _reply_to(self, request, headers, wire):
        with self._lock:
            self.requests.append(request.body)
            self.headers.append(headers)
            self.paths.append(request.path)
            if wire is None:
                return Status(404, f"FakeProvider has no route for {request.path}")
            if wire is provider_openai.embeddings:
                return self._queue.popleft() if self._queue and isinstance(self._queue[0], Status) else ""
            if self._queue:
                return self._queue.popleft()
        return self._function(request)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_POST(self):
        route = urlsplit(self.path).path
        wire = next((wire for ending, wire in _FORMATS.items() if route.endswith(ending)), None)
        request = Request(self.path, self._read_body())
        wrappers = {}
        try:
            reply = self.server._reply_to(request, self.headers, wire)
            while isinstance(reply, Held | Delayed | Dropped):
                wrappers[type(reply)], reply = reply, reply.reply
            if not isinstance(reply, Status):
                body, events = wire(Answer(reply, request))
        except Exception as error:
            # 400, so that the test sees its own mistake at once and no SDK retries it.
            reply = Status(400, f"FakeProvider's script failed: {error!r}")
        held, dropped = wrappers.get(Held), Dropped in wrappers
        if Delayed in wrappers:
            self.server._stopped.wait(wrappers[Delayed].seconds)
        if isinstance(reply, Status):
            vendor = _VENDORS.get(wire, provider_openai)
            self._send_json(reply.code, vendor.error(reply), reply.headers or {}, held, dropped)
        elif (request.body.get("stream") or route.endswith(":streamGenerateContent")) and events:
            self._send_events(events, held, dropped)
        else:
            self._send_json(200, body, {}, held, dropped)

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

    def _read_body(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.headers.get("transfer-encoding") == "chunked":
            while size := int(self.rfile.readline(), 16):
                raw += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        try:
            body = json.loads(raw)
        except ValueError:
            return {}
        return body if isinstance(body, dict) else {}

    def _send_head(self, code, headers):
        self.send_response(code)
        for name, value in {"x-request-id": new_id("req_"), **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_json(self, code, body, headers, held, dropped):
        data = json.dumps(body).encode()
        self._wait_for(held)
        self._send_head(code, {"content-type": "application/json", "content-length": len(data), **headers})
        self.wfile.write(data[: len(data) // 2] if dropped else data)
        self.close_connection |= dropped

    def _send_events(self, events, held, dropped):
        self._send_head(
            200, {"content-type": "text/event-stream; charset=utf-8", "transfer-encoding": "chunked"}
        )
        for event in events:
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            if isinstance(event, Delta):
                self._wait_for(held)
                if dropped:
                    break
        if dropped:
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def _wait_for(self, held):
        if held:
            held.reached.set()
            while not held.released.wait(0.05) and not self.server._stopped.is_set():
                pass
