"""A scripted stand-in for a model, behind OpenAI's chat completions on loopback. It follows three fixed rules."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


def reply_to(messages: list[dict]) -> dict:
    last = messages[-1]
    if last["role"] == "tool":
        return {"content": _report(last["content"])}
    numbers = [int(number) for number in re.findall(r"\d+", last["content"])]
    if "refund" in last["content"].lower():
        name, arguments = "refund", {"order_id": numbers[-1], "dollars": numbers[0]}
    else:
        name, arguments = "lookup_order", {"order_id": numbers[-1]}
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {
        "content": None,
        "tool_calls": [{"id": f"call_{len(messages)}", "type": "function", "function": function}],
    }


def _report(result: str) -> str:
    if not result.startswith("{"):
        return f"Done. {result}"
    order = json.loads(result)
    return f"Your {order['item']} ({order['dollars']} dollars) {order['status']}. I am sorry."


class ScriptedServer(HTTPServer):
    """Serves for the length of a `with` block."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        message = {"role": "assistant", **reply_to(asked["messages"])}
        sent, written = len(json.dumps(asked["messages"])) // 4, len(json.dumps(message)) // 4
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "tool_calls" if "tool_calls" in message else "stop",
        }
        usage = {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written}
        body = json.dumps(
            {
                "id": f"scripted-{sent}",
                "object": "chat.completion",
                "model": asked["model"],
                "choices": [choice],
                "usage": usage,
            }
        )
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args: object) -> None:
        pass
