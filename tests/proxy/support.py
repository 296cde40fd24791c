"""The proxy as a process, and a small site to stand behind it."""

import gzip
import http.client
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from tests.support.process import AGENTTAPE_CORE, warm_python

AGENTTAPE = shutil.which("agenttape", path=Path(sys.executable).parent) or "agenttape"


def warm_agenttape():
    """The start of a command that does what AGENTTAPE does, sooner."""
    return [warm_python("agenttape.proxy.serve", "agenttape.cli", *AGENTTAPE_CORE), "-m", "agenttape"]


def agenttape(*args, env=None, **options):
    """Run the command to its end."""
    return subprocess.run(
        [*warm_agenttape(), *map(str, args)],
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=60,
        **({"input": ""} | options),
    )


def typed(path, *events):
    path.write_text(json.dumps({"agenttape": 1, "events": events}))
    return path


def chat_event(question, answer):
    request = {"messages": [{"role": "user", "content": question}]}
    return {"kind": "llm", "name": "m", "after": [], "request": request, "response": {"content": answer}}


def chat(question, **more):
    return {"model": "m", "messages": [{"role": "user", "content": question}], **more}


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Proxy:
    """`agenttape proxy ARGS`. After the block, `status` and `said` tell how it ended."""

    def __init__(self, *args, stop=signal.SIGTERM, **options):
        self._stop = stop
        self.process = subprocess.Popen(
            [*warm_agenttape(), "proxy", *map(str, args)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.communicate()[1]
        self.port = int(self.url.rpartition(":")[2])

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.send_signal(self._stop)
        try:
            self.said = self.process.communicate(timeout=30)[1]
        finally:
            self.process.kill()
        self.status = self.process.returncode
        print(self.said)
        assert "Traceback" not in self.said

    def open(self, path, body=None, headers=None, method=None):
        """A connection on which the request has been sent."""
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"content-type": "application/json", **(headers or {})}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=20)
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers or {})
        return connection

    def ask(self, *args, **options):
        connection = self.open(*args, **options)
        try:
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()


class Site(ThreadingHTTPServer):
    """Plain HTTP and JSON-RPC. `seen` has the path and headers of each request."""

    def __init__(self, name="site"):
        super().__init__(("127.0.0.1", 0), _Page)
        self.name, self.seen, self.closing = name, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Page(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        self.server.seen.append((self.path, self.headers))
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        page = self.path.partition("?")[0].rpartition("/")[2]
        if page == "rpc":
            self._rpc(json.loads(body))
        elif page == "zipped":
            self._send(200, gzip.compress(b"squeezed"), {"content-encoding": "gzip"})
        elif page == "moved":
            self._send(307, b"", {"location": f"{self.server.url}/api/there"})
        elif page == "garbled":
            self.wfile.write(b"this is not HTTP\r\n\r\n")
        elif page == "huge":
            self._send(200, b"x" * (2 << 20), {})
        elif page == "feed":
            self._send(200, None, {"content-type": "text/event-stream"})
            self.wfile.write(b"data: first\n\n")
            self.server.closing.wait()
        else:
            self._send(200, f"{self.server.name} {self.command} {self.path} ".encode() + body, {})

    do_POST = do_PUT = do_HEAD = do_GET

    def _rpc(self, asked):
        answers = [
            {"jsonrpc": "2.0", "id": call["id"], "result": sum(call["params"])}
            for call in (asked if isinstance(asked, list) else [asked])
            if "id" in call
        ]
        if not answers:
            return self._send(204, None, {})
        body = json.dumps(answers[::-1] if isinstance(asked, list) else answers[0]).encode()
        self._send(200, body, {"content-type": "application/json"})

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers if body is None else {**headers, "content-length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if body and self.command != "HEAD":
            with suppress(OSError):
                self.wfile.write(body)
