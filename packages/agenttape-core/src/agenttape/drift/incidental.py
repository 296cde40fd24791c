"""The parts of an outcome that differ between any two recordings. Whatever is not listed here is content."""

from __future__ import annotations

import re
from typing import Any

PROVIDER_IDS = frozenset(
    [
        "id",
        "id_",
        "item_id",
        "call_id",
        "tool_call_id",
        "tool_use_id",
        "toolUseId",
        "request_id",
        "requestId",
        "RequestId",
        "response_id",
        "responseId",
        "previous_response_id",
        "container_id",
        "approval_request_id",
        "run_id",
    ]
)
"""Keys in a model's `native` whose values the provider or the framework made up."""

ID_TABLES = frozenset(["__openai_function_call_ids__"])
"""Keys in a model's `native` under which every value is such an id."""

STAMPS = frozenset(
    [
        "created",
        "created_at",
        "completed_at",
        "expires_at",
        "createTime",
        "system_fingerprint",
        "obfuscation",
        "latencyMs",
        "queue_time",
        "prompt_time",
        "completion_time",
        "total_time",
        "total_duration",
        "load_duration",
        "prompt_eval_duration",
        "eval_duration",
    ]
)
"""Keys in a model's `native` that hold a timing, the serving machine's mark, or random padding."""

NODE_IDS = frozenset(["id_", "node_id"])
"""Keys in the `native` of a tool or a retrieval that hold the random UUID of a framework's document."""

PAYLOADS = frozenset(
    ["input", "arguments", "args", "parsed", "artifact", "metadata", "schema", "parameters", "json"]
)
"""Keys in `native` under which the model's or the program's own data stands, whatever its keys are called."""

HEADER_TABLES = frozenset(["headers", "$headers", "HTTPHeaders"])

_HEADER = re.compile(
    r"(?i)date|age|cf-ray|server-timing|x-runtime|x-response-time|traceparent|.*(?:request|trace|correlation)-?id"
    r"|.*-processing-ms|.*-service-time|.*-latency|.*ratelimit-.*(?:remaining|reset).*|.*ratelimit-(?:remaining|reset).*"
)
_UUID_4 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")


def is_incidental_header(name: str) -> bool:
    """Whether a reply's header holds a request's id, a timing, or what is left of a rate limit."""
    return bool(_HEADER.fullmatch(name))


def is_random_uuid(value: Any) -> bool:
    return isinstance(value, str) and bool(_UUID_4.fullmatch(value))
