"""Telling a recording that would be worse than the cassette that it replaces."""

from __future__ import annotations

import re
from collections.abc import Iterable

from agenttape.cassette.event import Event
from agenttape.cassette.text import canonical

_STATUSES = (401, 402, 403, 429)
# Some providers say it with a 400, and some clients raise before they send.
_WORDS = re.compile(
    r"(?i)authentication|unauthori[sz]ed|credentials|permission.?denied|access.?denied|expired.?token|api.?key"
    r"|security token|rate.?limit|throttl|quota|resource.?exhausted|credit balance|billing"
)
_MODEL_URL = re.compile(
    r"(?i)generateContent|embedContents?|/model/.+/(?:converse|invoke)|/(?:responses|completions)\b"
)


def succeeded(event: Event) -> bool:
    return event.succeeded and (event.kind != "http" or event.outcome.get("status", 200) < 400)


def refused_models(events: Iterable[Event]) -> set[str]:
    """The models that refused a call over credentials or quota, and did not answer it on a later try."""
    refused: dict[tuple[str, str], Event] = {}
    for event in events:
        if _is_refusal(event):
            refused[event.name, _request(event)] = event
        elif refused and succeeded(event):
            refused.pop((event.name, _request(event)), None)
    return {name for name, _ in refused}


def _is_refusal(event: Event) -> bool:
    is_model = event.kind in ("llm", "embedding") or _MODEL_URL.search(str(event.head.get("url", "")))
    if not is_model or event.abandoned or succeeded(event):
        return False
    outcome = {key: value for key, value in (event.error or event.outcome).items() if key != "partial"}
    # Every reply has headers about rate limits, and a provider's message may quote the request.
    words = canonical([outcome.get(key) for key in ("type", "message", "body", "json")])[:2000]
    return outcome.get("status") in _STATUSES or bool(_WORDS.search(words))


def _request(event: Event) -> str:
    return canonical(event.turn.message if event.turn else event.head)
