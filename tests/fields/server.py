"""A loopback server with one fixed reply for each provider's route. It notes what it is sent."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_TEXT = [{"type": "text", "text": "ok"}]
_OUTPUT = [{"type": "output_text", "text": "ok", "annotations": []}]
_OPENAI = {"id": "1", "created": 1, "model": "m"}
_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
_MESSAGE = {
    "id": "1",
    "type": "message",
    "role": "assistant",
    "model": "m",
    "content": _TEXT,
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 1, "output_tokens": 1},
}
_OLLAMA = {"model": "m", "done": True, "done_reason": "stop"}

# These are matched against the end of the path, in order.
_REPLIES = {
    "/chat/completions": {
        **_OPENAI,
        "object": "chat.completion",
        "choices": [{"index": 0, "message": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}],
        "usage": _USAGE,
    },
    "/completions": {
        **_OPENAI,
        "object": "text_completion",
        "choices": [{"index": 0, "text": "ok", "finish_reason": "stop", "logprobs": None}],
        "usage": _USAGE,
    },
    "/responses": {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "status": "completed",
        "output": [
            {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "content": _OUTPUT}
        ],
        "usage": {
            "input_tokens": 1,
            "output_tokens": 1,
            "total_tokens": 2,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    },
    "/embeddings": {"object": "list", "model": "m", "data": [{"index": 0, "embedding": [0.5]}]},
    "/messages": _MESSAGE,
    "/converse": {
        "output": {"message": {"role": "assistant", "content": [{"text": "ok"}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
        "metrics": {"latencyMs": 1},
    },
    "/invoke": {**_MESSAGE, "results": [{"outputText": "ok"}], "embedding": [0.5]},
    "/api/chat": {**_OLLAMA, "message": {"role": "assistant", "content": "ok"}},
    "/api/generate": {**_OLLAMA, "response": "ok"},
    "/api/embed": {"embeddings": [[0.5]]},
    "/api/tags": {"models": [{"model": "small"}]},
    ":generateContent": {
        "candidates": [{"content": {"role": "model", "parts": [{"text": "ok"}]}, "finishReason": "STOP"}]
    },
    ":batchEmbedContents": {"embeddings": [{"values": [0.5]}]},
}


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        # The API's version is part of the address. Azure has it in the query, and Google in the path.
        route = re.sub(r"^/[^/]+(?=/models/gemini)", "", urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if body:
            self.server.requests.append((route, json.loads(body)))
            self.server.headers.append(self.headers)
        reply = next((reply for ending, reply in _REPLIES.items() if route.endswith(ending)), None)
        data = json.dumps(reply or {"error": {"message": "No such route."}}).encode()
        self.send_response(200 if reply else 400)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """`requests` holds the path and the body of each request that had one, and `headers` its headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.headers = [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.other_url = f"http://localhost:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
