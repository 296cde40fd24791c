"""All that lies outside a program: two loopback servers, and a count of the tool bodies that ran."""

import asyncio
import contextlib
import importlib
import inspect
import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import agenttape
from agenttape import wire
from tests.compat.objects import as_text, describe
from tests.support.server import FakeProvider

KEY = "made-up-key-for-frozen-cassettes"

bodies = []
"""Each tool, retriever and model of the programs' own adds an entry here when it really runs."""


class World:
    """`provider` answers as a compatible server does. `site` gives the replies that a program spells out."""

    def __init__(self):
        self.provider = FakeProvider()
        self.site = Site()
        self.typed = []
        """Outcomes that replace the recorded ones, in order, as if a person had typed them into the file."""

    def __enter__(self):
        bodies.clear()
        return self

    def __exit__(self, *exception):
        self.provider.stop()
        self.site.shutdown()
        self.site.server_close()

    @property
    def real_calls(self):
        return [*self.provider.paths, *self.site.paths, *bodies]

    def play(self, name, path, mode):
        """Run the program `module/name` on a tape, and return the text of what it saw."""
        module, _, function = name.partition("/")
        program = getattr(importlib.import_module(f"tests.compat.programs.{module}"), f"run_{function}")
        self.mode = mode
        if mode == "record" and hasattr(program, "inputs"):
            tape = _recorder(path, program.inputs)
        else:
            tape = agenttape.use_cassette(path, mode=mode, limits=agenttape.Limits(repeats=100))
        with tape:
            seen = asyncio.run(program(self)) if inspect.iscoroutinefunction(program) else program(self)
        return as_text(describe(seen)) + "\n"


@contextlib.contextmanager
def _recorder(path, inputs):
    """A program that has `inputs` is recorded as in production."""
    with agenttape.Recorder(path.parent, keep="all").run(inputs=inputs) as run:
        yield
    run.path.replace(path)


def outcome(function, *args, **kwargs):
    """Return what a call returns, or the error that it raises."""
    try:
        return function(*args, **kwargs)
    except agenttape.TapeError:
        raise
    except Exception as error:
        return error


class Site(ThreadingHTTPServer):
    """Gives the queued replies in turn. It also acts as an HTTP proxy, so that no URL needs to hold its port."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        self.paths = []
        self.waiting = deque()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def send(self, body, status=200, content_type="application/json", **headers):
        """Queue a reply whose body is bytes, text or a JSON value."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.waiting.append(lambda path, asked: (status, {"content-type": content_type, **headers}, body))

    def say(self, **response):
        """Queue a model's reply in the provider's usual form, so that its cassette leans on every default."""
        self.waiting.append(lambda path, asked: _model_reply(path, asked, response, {}))

    def say_with(self, **keys):
        """Queue a model's usual reply, with these keys of its body replaced."""
        response = {"usage": {"input_tokens": 11, "output_tokens": 7}}
        self.waiting.append(lambda path, asked: _model_reply(path, asked, response, keys))


def _model_reply(path, asked, response, keys):
    codec = wire.find("POST", path)
    body = {**codec.load_reply(response, asked), **keys}
    if not asked.get("stream"):
        return 200, {"content-type": "application/json", "x-request-id": "req_1"}, body
    text = ""
    for event in codec.load_sse(codec.dump_reply(body, asked), asked):
        text += f"event: {event.event}\n" if event.event else ""
        text += f"data: {event.data}\n\n"
    return 200, {"content-type": "text/event-stream"}, text


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        self.server.paths.append(self.path)
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        asked = json.loads(raw) if "json" in self.headers.get("content-type", "") else {}
        status, headers, body = self.server.waiting.popleft()(urlsplit(self.path).path, asked)
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response_only(status)
        for name, value in {**headers, "content-length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST
