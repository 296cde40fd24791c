"""A scripted web server on loopback: `site.on("/path", body, status=..., headers=...)`.

A body is bytes, text, a value for JSON, or a function of the request that gives one. `Chunks` are sent
one by one; a `threading.Event` among them is waited for, and DROP ends the connection.
"""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = object()
SSE = {"Content-Type": "text/event-stream"}
JSON = {"Content-Type": "application/json"}


class Chunks(list):
    pass


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.seen, self.routes, self.connections = [], {}, []
        self.stopped = threading.Event()
        self.asked = threading.Semaphore(0)  # Released when a request's head has arrived.
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    @property
    def hits(self):
        return len(self.seen)

    def on(self, path, body=b"", status=200, headers=()):
        self.routes[path] = (
            body,
            status,
            list(dict(headers).items()) if isinstance(headers, dict) else list(headers),
        )
        return self.url + path

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        self.server.connections.append(self.connection)
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        self.server.asked.release()
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.headers.get("transfer-encoding") == "chunked":
            while size := int(self.rfile.readline(), 16):
                data += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        seen = Seen(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, data)
        self.server.seen.append(seen)
        body, status, headers = self.server.routes.get(self.path.partition("?")[0], (b"none", 404, []))
        body = body(seen) if callable(body) else body
        if body is DROP:
            self.close_connection = True
            return
        if not isinstance(body, bytes | str | Chunks):
            body, headers = json.dumps(body), [*JSON.items(), *headers]
        self.send_response(status(seen) if callable(status) else status)
        for name, value in headers:
            self.send_header(name, value)
        if isinstance(body, Chunks):
            return self._stream(body)
        body = body.encode() if isinstance(body, str) else body
        self.send_header("Content-Length", len(body))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_POST = do_PUT = do_HEAD = do_DELETE = do_GET

    def _stream(self, chunks):
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            if chunk is DROP:
                self.close_connection = True
                return
            if isinstance(chunk, threading.Event):
                while not (chunk.wait(0.02) or self.server.stopped.is_set()):
                    pass
            else:
                chunk = chunk() if callable(chunk) else chunk
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")
