"""OpenAI's responses."""

from __future__ import annotations

from agenttape.cassette.event import Json
from agenttape.wire.codec import Codec
from agenttape.wire.messages import responses_messages
from agenttape.wire.neutral import neutral_params, neutral_request


class Responses(Codec):
    dialect = "openai-responses"
    provider = "openai"

    def _request(self, asked: Json) -> Json:
        messages = responses_messages(asked.get("input"), asked.get("instructions"))
        return neutral_request(
            neutral_params(asked, ("input", "instructions", "tools")), asked.get("tools"), messages
        )
