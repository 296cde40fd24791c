"""Ids for the tool calls of a provider that gives them none, as Gemini often does.

Such a call is numbered by its place in the conversation, in the reply and in each request that repeats it. That
ties a result to its call, and lets a cassette refer to the reply. A program never sees these ids.
"""

from __future__ import annotations

import re

_NUMBERED = re.compile(r"auto_\d+")
# What frameworks make up for such a call holds a UUID, or most of one.
_INVENTED = re.compile(r"[0-9a-f]{24}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def numbered(number: int) -> str:
    """The id of a conversation's call of this number, which counts from 1."""
    return f"auto_{number}"


def is_numbered(call_id: object) -> bool:
    return isinstance(call_id, str) and _NUMBERED.fullmatch(call_id) is not None


def is_providers(call_id: object) -> bool:
    """Whether an id that a request holds looks like the provider's own. Ids are never compared, so it may err."""
    return isinstance(call_id, str) and call_id != "" and _INVENTED.search(call_id) is None
