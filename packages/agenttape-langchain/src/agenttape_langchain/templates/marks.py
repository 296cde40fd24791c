"""The marks that stand in `native` wherever a neutral field's value belongs.

A *template* is a record with marks in it. Because marks are filled in at replay, an edit to a neutral field
reaches every place where the provider put that value. A `$` that begins ordinary text is doubled.

    $content $reasoning $text+N    the next piece of that text; `$text` is any other that came in pieces
    $id $name $arguments $json     of a tool call; `+N` counts on from the template's own call
    $piece $again                  the next piece of a call's arguments, and the same piece once more
    $index $block                  a call's place among the calls, and among the content blocks
    $parsed                        the content, parsed as the request's `response_format`
    the keys of `constants`        the message's id, the model, the token counts and the finish reason
"""

from __future__ import annotations

import json
from typing import Any

from agenttape.adapter import Json, RejectedReply
from agenttape.wire import finish

OPAQUE = "$opaque"
"""The only key of a mapping that holds, in a tuple, a value in which nothing is a mark."""

KEYS = {
    "id": ("$message",),
    **dict.fromkeys(("model", "model_name"), ("$model",)),
    **dict.fromkeys(("input_tokens", "prompt_tokens"), ("$input",)),
    **dict.fromkeys(("output_tokens", "completion_tokens"), ("$output",)),
    "total_tokens": ("$total",),
    **dict.fromkeys(("finish_reason", "stop_reason", "done_reason"), ("$finish", "$stop_reason")),
    "normalized_finish_reason": ("$normalized",),
}
"""The keys of a record's metadata under which each constant is looked for."""


def constants(response: Json, name: str, message_id: str | None) -> Json:
    usage = response.get("usage") or {}
    tokens = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
    reason = finish.of(response)
    return {
        "$message": message_id,
        "$model": response.get("model") or name,
        "$input": tokens[0],
        "$output": tokens[1],
        "$total": sum(tokens),
        "$finish": reason,
        "$stop_reason": finish.STOP_REASONS.get(reason, reason),
        "$normalized": "tool_call" if reason == "tool_calls" else reason,
    }


def parsed(content: str, schema: Any) -> Any:
    """What OpenAI's client makes of structured output. The program gets the error that the client raises."""
    try:
        return (
            schema.model_validate_json(content)
            if hasattr(schema, "model_validate_json")
            else json.loads(content)
        )
    except ValueError as error:
        raise RejectedReply from error
