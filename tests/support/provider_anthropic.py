"""Anthropic's Messages API."""

import json

from tests.support.provider_answer import Delta, halves, new_id, words

_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def message(answer):
    content = [] if answer.text is None else [{"type": "text", "text": answer.text}]
    for name, arguments in answer.calls:
        content.append(
            {"type": "tool_use", "id": new_id("toolu_"), "name": name, "input": json.loads(arguments)}
        )
    body = {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": content,
        "stop_reason": "tool_use" if answer.calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": answer.input_tokens, "output_tokens": answer.output_tokens},
    }
    return body, _events(body)


def error(status):
    return {
        "type": "error",
        "error": {"type": _ERRORS.get(status.code, "api_error"), "message": status.message},
    }


def _events(body):
    started = {**body, "content": [], "stop_reason": None, "usage": {**body["usage"], "output_tokens": 1}}
    yield {"type": "message_start", "message": started}
    yield {"type": "ping"}
    for index, block in enumerate(body["content"]):
        if block["type"] == "text":
            empty = {**block, "text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in words(block["text"])]
        else:
            empty = {**block, "input": {}}
            deltas = [
                {"type": "input_json_delta", "partial_json": p} for p in halves(json.dumps(block["input"]))
            ]
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        for delta in deltas:
            yield Delta(type="content_block_delta", index=index, delta=delta)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": body["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": body["usage"]}
    yield {"type": "message_stop"}
