"""What replay compares in a message beside its words: the provider's own parts, and the order of calls."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from agenttape.cassette.event import Json
from agenttape.cassette.text import canonical, texts_in
from agenttape.drift.change import Change
from agenttape.drift.steps import TracedMessage
from agenttape.drift.values import value_changes

_ID_OR_SIGNATURE = re.compile(r"(?=.*\d)\S{12,}")


def history_changes(old: TracedMessage, new: TracedMessage) -> Iterator[Change]:
    """The changes between two messages that say the same. What a provider makes up for each reply is none."""
    if canonical(old.left_out) == canonical(new.left_out):
        return
    are_replies = old.may_be_reply and new.may_be_reply
    before, after = (_compared(each, are_replies, bool(old.source and new.source)) for each in (old, new))
    for change in value_changes(before, after):
        if not (are_replies and _is_providers(change.old, old) and _is_providers(change.new, new)):
            yield change


def _compared(traced: TracedMessage, is_reply: bool, in_any_order: bool) -> Json:
    parts = dict(traced.left_out)
    if is_reply and "echoed" in parts:
        parts["echoed"] = [str(block).partition(" ")[0] for block in parts["echoed"]]  # Less each digest.
    if in_any_order and "tool_calls" in parts:
        parts["tool_calls"] = sorted(
            parts["tool_calls"], key=lambda call: canonical([call["name"], call["arguments"]])
        )
    return parts


def _is_providers(value: Any, traced: TracedMessage) -> bool:
    if not isinstance(value, str):
        return False
    if _ID_OR_SIGNATURE.fullmatch(value):
        return True
    return traced.source is not None and value in texts_in(traced.source.event.outcome)
