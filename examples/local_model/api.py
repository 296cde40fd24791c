"""OpenAI's chat completions and embeddings, answered by the local models, with a count of what was spent."""

import base64
import struct
import time
import uuid
from collections.abc import Callable

from examples.local_model.models import CHAT_MODEL, EMBEDDING_MODEL, Generation, Models
from examples.local_model.prompt import Json, parse_calls, render, tools_on_offer

_DEFAULT_MAX_TOKENS = 256


class Api:
    """Not thread-safe: the server lets in one request at a time."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self.prompt_tokens = 0
        self.completion_tokens = 0

    def chat(self, request: Json) -> Json:
        message, finish, usage = self._answer(request, None)
        choice = {"index": 0, "message": message, "finish_reason": finish, "logprobs": None}
        return {**_head("chat.completion"), "choices": [choice], "usage": usage}

    def stream_chat(self, request: Json, send: Callable[[Json], None]) -> None:
        head = _head("chat.completion.chunk")
        started = False

        def send_delta(delta: Json, finish: str | None = None) -> None:
            nonlocal started
            delta = delta if started else {"role": "assistant", **delta}
            started = True
            send({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

        def send_text(text: str) -> None:
            if text:
                send_delta({"content": text})

        message, finish, usage = self._answer(request, send_text)
        if not started:
            send_text(message["content"])
        for index, call in enumerate(message.get("tool_calls", [])):
            send_delta({"tool_calls": [{"index": index, **call}]})
        send_delta({}, finish)
        if (request.get("stream_options") or {}).get("include_usage"):
            send({**head, "choices": [], "usage": usage})

    def embeddings(self, request: Json) -> Json:
        texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
        if not texts or not all(isinstance(text, str) for text in texts):
            raise ValueError(
                "input must be text, not token ids (in LangChain, pass check_embedding_ctx_length=False)"
            )
        if request.get("dimensions"):
            raise ValueError(f"dimensions is not supported: {EMBEDDING_MODEL} has a fixed size")
        vectors, tokens = self._models.embed(texts)
        self.prompt_tokens += tokens
        packed = request.get("encoding_format") == "base64"
        data = [
            {"object": "embedding", "index": index, "embedding": _base64(vector) if packed else vector}
            for index, vector in enumerate(vectors)
        ]
        usage = {"prompt_tokens": tokens, "total_tokens": tokens}
        return {"object": "list", "model": EMBEDDING_MODEL, "data": data, "usage": usage}

    def _answer(self, request: Json, on_text: Callable[[str], None] | None) -> tuple[Json, str, Json]:
        """The assistant's message, the finish reason and the usage."""
        if request.get("n") not in (None, 1):
            raise ValueError("n must be 1: decoding is greedy")
        if (request.get("response_format") or {}).get("type", "text") != "text":
            raise ValueError("response_format is not supported: ask for structured output through a tool")
        tools = tools_on_offer(request)
        runs = [self._generate(request, tools, on_text)]
        calls = parse_calls(runs[0].text) if tools else None
        if calls == []:  # The model's way to say that it needs no tool.
            runs.append(self._generate(request, [], on_text))
        read, written = sum(run.prompt_tokens for run in runs), sum(run.completion_tokens for run in runs)
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        if calls:
            calls = [{"id": _new_id("call_"), "type": "function", "function": call} for call in calls]
            return {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls", usage
        return (
            {"role": "assistant", "content": runs[-1].text},
            "length" if runs[-1].cut_short else "stop",
            usage,
        )

    def _generate(
        self, request: Json, tools: list[Json], on_text: Callable[[str], None] | None
    ) -> Generation:
        stop = request.get("stop") or []
        run = self._models.generate(
            render(request["messages"], tools),
            request.get("max_completion_tokens") or request.get("max_tokens") or _DEFAULT_MAX_TOKENS,
            [stop] if isinstance(stop, str) else stop,
            # Text that may turn out to be a tool call or a stop string cannot be sent as it comes.
            None if tools or stop else on_text,
        )
        self.prompt_tokens += run.prompt_tokens
        self.completion_tokens += run.completion_tokens
        return run


def _head(kind: str) -> Json:
    return {"id": _new_id("chatcmpl-"), "object": kind, "created": int(time.time()), "model": CHAT_MODEL}


def _new_id(prefix: str) -> str:
    return prefix + uuid.uuid4().hex[:24]


def _base64(vector: list[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
