"""The loopback HTTP server."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any, Self

from examples.local_model.api import Api
from examples.local_model.models import Models
from examples.local_model.prompt import Json


class LocalModel:
    """Serves on a free loopback port inside a `with` block, counting requests and tokens.

    With `lazy`, a model is loaded by the first request that needs it.
    """

    def __init__(self, *, lazy: bool = False, models: Models | None = None) -> None:
        self._lazy = lazy
        self._models = models or Models()

    def __enter__(self) -> Self:
        if not self._lazy:
            self._models.load()
        self._server = _Server(Api(self._models))
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_port}/v1"

    @property
    def env(self) -> dict[str, str]:
        """The variables that point OpenAI clients here."""
        return {
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_BASE": self.url,
            "OPENAI_API_KEY": "made-up-local-key",
            # Given any key, the Agents SDK would upload its traces to OpenAI.
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
        }

    @property
    def requests(self) -> int:
        return self._server.requests

    @property
    def prompt_tokens(self) -> int:
        return self._server.api.prompt_tokens

    @property
    def completion_tokens(self) -> int:
        return self._server.api.completion_tokens

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


class _Server(HTTPServer):
    """One request at a time, since one generation already uses every core. The rest queue."""

    request_queue_size = 128

    def __init__(self, api: Api) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.api = api
        self.requests = 0


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True
    timeout = 30  # A client that connects and says nothing must not hold up the queue for ever.
    _streaming = False

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        self.server.requests += 1
        with suppress(ConnectionError):  # The client gave up.
            try:
                self._route(self.rfile.read(int(self.headers.get("content-length", 0))))
            except ImportError as error:
                self._fail(500, f"the server cannot load its model: {error}")
            except ValueError as error:
                self._fail(400, str(error))
            except (LookupError, TypeError, AttributeError) as error:
                self._fail(400, f"a field of the request is missing or of the wrong type: {error!r}")

    do_GET = do_POST

    def _route(self, body: bytes) -> None:
        api = self.server.api
        route = self.path.partition("?")[0]
        if route == "/v1/embeddings":
            self._send(200, api.embeddings(json.loads(body)))
        elif route != "/v1/chat/completions":
            self._fail(404, f"{route} is not served: use /v1/chat/completions or /v1/embeddings")
        elif (request := json.loads(body)).get("stream"):
            api.stream_chat(request, lambda chunk: self._send_event(json.dumps(chunk)))
            self._send_event("[DONE]")
        else:
            self._send(200, api.chat(request))

    def _fail(self, status: int, message: str) -> None:
        body = {"error": {"message": message, "type": "invalid_request_error"}}
        if self._streaming:
            self._send_event(json.dumps(body))
        else:
            self._send(status, body)

    def _send(self, status: int, body: Json) -> None:
        self._start(status, "application/json")
        self.wfile.write(json.dumps(body).encode())

    def _send_event(self, data: str) -> None:
        if not self._streaming:
            self._streaming = True
            self._start(200, "text/event-stream")
        self.wfile.write(f"data: {data}\n\n".encode())

    def _start(self, status: int, content_type: str) -> None:
        # This is HTTP/1.0: closing the connection ends the body.
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()
