"""OpenAI's chat completions, legacy completions and embeddings. Each format returns (body, events)."""

import base64
import hashlib
import math
import re
import struct

from tests.support.provider_answer import Delta, halves, new_id, words


def chat(answer):
    head = {"id": new_id("chatcmpl-"), "created": answer.created, "model": answer.model}
    finish = "tool_calls" if answer.calls else "stop"
    calls = [
        {"id": new_id("call_"), "type": "function", "function": {"name": name, "arguments": arguments}}
        for name, arguments in answer.calls
    ]
    message = {"role": "assistant", "content": answer.text, "refusal": None}
    if calls:
        message["tool_calls"] = calls
    choices = [
        {"index": index, "message": message, "logprobs": None, "finish_reason": finish}
        for index in range(answer.body.get("n") or 1)
    ]
    body = {**head, "object": "chat.completion", "choices": choices, "usage": _usage(answer)}
    head["object"] = "chat.completion.chunk"

    def chunk(delta, finish=None):
        return {**head, "choices": [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}]}

    def events():
        yield chunk({"role": "assistant", "content": None if answer.text is None else ""})
        for piece in words(answer.text):
            yield Delta(chunk({"content": piece}))
        for index, call in enumerate(calls):
            yield chunk(
                {"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]}
            )
            for piece in halves(call["function"]["arguments"]):
                yield Delta(chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}))
        yield chunk({}, finish)
        yield from _ending(answer, head)

    return body, events()


def completion(answer):
    head = {
        "id": new_id("cmpl-"),
        "object": "text_completion",
        "created": answer.created,
        "model": answer.model,
    }

    def choice(text, finish=None, index=0):
        return {"index": index, "text": text, "logprobs": None, "finish_reason": finish}

    def events():
        for piece in words(answer.text):
            yield Delta(head, choices=[choice(piece)])
        yield {**head, "choices": [choice("", "stop")]}
        yield from _ending(answer, head)

    count = len(_inputs(answer.body.get("prompt", ""))) * (answer.body.get("n") or 1)
    choices = [choice(answer.text or "", "stop", index) for index in range(count)]
    return {**head, "choices": choices, "usage": _usage(answer)}, events()


def embeddings(answer):
    inputs = _inputs(answer.body.get("input", ""))
    data = []
    for index, text in enumerate(inputs):
        values = vector(text, answer.body.get("dimensions") or 32)
        if answer.body.get("encoding_format") == "base64":
            values = base64.b64encode(struct.pack(f"<{len(values)}f", *values)).decode()
        data.append({"object": "embedding", "index": index, "embedding": values})
    usage = {"prompt_tokens": answer.input_tokens, "total_tokens": answer.input_tokens}
    return {"object": "list", "model": answer.model, "data": data, "usage": usage}, None


def vector(text, dimensions=32):
    """A unit vector of float32 values. Texts that share words lie close together."""
    totals = [0.0] * dimensions
    for word in [*re.findall(r"\w+", str(text).lower()), str(text)]:
        digest = hashlib.shake_128(word.encode(errors="replace")).digest(dimensions)
        totals = [total + byte - 127.5 for total, byte in zip(totals, digest, strict=True)]
    length = math.hypot(*totals) or 1
    layout = f"<{dimensions}f"
    return list(struct.unpack(layout, struct.pack(layout, *(total / length for total in totals))))


def error(status):
    kind = {429: "rate_limit_error"}.get(
        status.code, "server_error" if status.code >= 500 else "invalid_request_error"
    )
    return {"error": {"message": status.message, "type": kind, "param": None, "code": None}}


def _inputs(value):
    is_one = isinstance(value, str) or (value and isinstance(value[0], int))
    return [value] if is_one else value


def _usage(answer):
    return {
        "prompt_tokens": answer.input_tokens,
        "completion_tokens": answer.output_tokens,
        "total_tokens": answer.total_tokens,
    }


def _ending(answer, head):
    if (answer.body.get("stream_options") or {}).get("include_usage"):
        yield {**head, "choices": [], "usage": _usage(answer)}
    yield "[DONE]"
