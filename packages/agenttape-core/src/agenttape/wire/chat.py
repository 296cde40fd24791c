"""OpenAI's chat completions."""

from __future__ import annotations

from agenttape.cassette.event import Json
from agenttape.wire.codec import Codec
from agenttape.wire.messages import chat_messages
from agenttape.wire.neutral import neutral_params, neutral_request


class Chat(Codec):
    dialect = "openai-chat"
    provider = "openai"

    def _request(self, asked: Json) -> Json:
        messages = chat_messages(asked.get("messages") or ())
        return neutral_request(neutral_params(asked, ("messages", "tools")), asked.get("tools"), messages)
