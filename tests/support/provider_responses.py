"""OpenAI's Responses API."""

from tests.support.provider_answer import Delta, halves, new_id, words


def response(answer):
    output = []
    if answer.text is not None:
        part = {"type": "output_text", "text": answer.text, "annotations": [], "logprobs": []}
        output.append(
            {
                "type": "message",
                "id": new_id("msg_"),
                "status": "completed",
                "role": "assistant",
                "content": [part],
            }
        )
    for name, arguments in answer.calls:
        ids = {"id": new_id("fc_"), "call_id": new_id("call_")}
        output.append(
            {"type": "function_call", **ids, "status": "completed", "name": name, "arguments": arguments}
        )
    body = {
        "id": new_id("resp_"),
        "object": "response",
        "created_at": answer.created,
        "status": "completed",
        "error": None,
        "incomplete_details": None,
        "model": answer.model,
        "instructions": answer.body.get("instructions"),
        "previous_response_id": answer.body.get("previous_response_id"),
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": answer.body.get("tool_choice", "auto"),
        "tools": answer.body.get("tools", []),
        "metadata": {},
        "usage": {
            "input_tokens": answer.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": answer.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": answer.total_tokens,
        },
    }
    return body, (type(event)(event, sequence_number=n) for n, event in enumerate(_events(body)))


def _events(body):
    started = {**body, "status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": started}
    yield {"type": "response.in_progress", "response": started}
    for index, item in enumerate(body["output"]):
        is_text = item["type"] == "message"
        empty = {**item, "status": "in_progress", **({"content": []} if is_text else {"arguments": ""})}
        yield {"type": "response.output_item.added", "output_index": index, "item": empty}
        yield from (_text if is_text else _call)(item, {"item_id": item["id"], "output_index": index})
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": body}


def _text(item, place):
    part = item["content"][0]
    place = {**place, "content_index": 0}
    yield {"type": "response.content_part.added", **place, "part": {**part, "text": ""}}
    for piece in words(part["text"]):
        yield Delta(type="response.output_text.delta", **place, delta=piece, logprobs=[])
    yield {"type": "response.output_text.done", **place, "text": part["text"], "logprobs": []}
    yield {"type": "response.content_part.done", **place, "part": part}


def _call(item, place):
    for piece in halves(item["arguments"]):
        yield Delta(type="response.function_call_arguments.delta", **place, delta=piece)
    yield {
        "type": "response.function_call_arguments.done",
        **place,
        "name": item["name"],
        "arguments": item["arguments"],
    }
