"""Google's generateContent, on the Gemini API and on Vertex AI.

As the real ones do, a model whose name has `gemini-3` in it gives each call an id, and others give none.
"""

import base64
import json
import os

from tests.support.provider_answer import Delta, new_id, words

_ERRORS = {400: "INVALID_ARGUMENT", 403: "PERMISSION_DENIED", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}


def content(answer):
    model = answer.path.partition("?")[0].rpartition("/")[2].rpartition(":")[0]
    calls = [{"functionCall": {"name": name, "args": json.loads(text)}} for name, text in answer.calls]
    if "gemini-3" in model:
        for part in calls:
            part["functionCall"]["id"] = new_id("")[:8]
    if calls:
        calls[0]["thoughtSignature"] = base64.b64encode(os.urandom(45)).decode()
    usage = {
        "promptTokenCount": answer.input_tokens,
        "candidatesTokenCount": answer.output_tokens,
        "totalTokenCount": answer.total_tokens,
    }
    shared = {"usageMetadata": usage, "modelVersion": model, "responseId": new_id("")}

    def reply(parts, **ending):
        return {
            "candidates": [{"content": {"parts": parts, "role": "model"}, **ending, "index": 0}],
            **shared,
        }

    texts = [] if answer.text is None else [{"text": answer.text}]
    pieces = [[{"text": piece}] for piece in words(answer.text)] + ([calls] if calls else [])
    *first, last = pieces or [texts]
    events = [*(Delta(reply(parts)) for parts in first), Delta(reply(last, finishReason="STOP"))]
    return reply(texts + calls, finishReason="STOP"), events


def error(status):
    name = _ERRORS.get(status.code, "INTERNAL")
    return {"error": {"code": status.code, "message": status.message, "status": name}}
