"""Anthropic's messages."""

from __future__ import annotations

from agenttape.cassette.event import Json
from agenttape.wire.codec import Codec
from agenttape.wire.messages import anthropic_messages
from agenttape.wire.neutral import neutral_params, neutral_request


class Messages(Codec):
    dialect = "anthropic-messages"
    provider = "anthropic"

    def _request(self, asked: Json) -> Json:
        messages = anthropic_messages(asked.get("messages") or (), asked.get("system"))
        return neutral_request(
            neutral_params(asked, ("messages", "system", "tools")), asked.get("tools"), messages
        )
