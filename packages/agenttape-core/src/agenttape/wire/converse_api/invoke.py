"""Bedrock's InvokeModel and InvokeModelWithResponseStream, where the body is a request for an Anthropic message."""

from __future__ import annotations

from collections.abc import Mapping

from agenttape.cassette.event import Json
from agenttape.wire import failures, sse
from agenttape.wire.converse_api import frames
from agenttape.wire.converse_api.service import Bedrock, model_in
from agenttape.wire.framing import Framing
from agenttape.wire.messages_api.codec import Messages

_SETTING = "x-amzn-bedrock-"


class InvokeMessages(Bedrock, Messages):
    """Translates Anthropic's messages as Bedrock carries them. The events are those of Anthropic's own API."""

    def serves(self, path: str) -> bool:
        # The bodies for other models are in their makers' own forms, or are not JSON.
        model = model_in(path)
        return "anthropic." in model or model.startswith("arn:")

    def fits(self, body: Json) -> bool:
        return "anthropic_version" in body

    def framing(self, asked: Json) -> Framing:
        return frames.ANTHROPIC_CHUNKS

    def dump_request(
        self, asked: Json, path: str = "", headers: Mapping[str, str] | None = None
    ) -> tuple[str, str, Json]:
        kind, name, request = super().dump_request(asked, path, headers)
        # This API takes a guardrail, a service tier and the like as headers.
        given = {key.lower(): value for key, value in (headers or {}).items()}
        settings = {
            key.removeprefix(_SETTING): given[key] for key in sorted(given) if key.startswith(_SETTING)
        }
        settings.pop("accept", None)
        if settings:
            request = {**request, "settings": {**request.get("settings", {}), **settings}}
        return kind, name, request

    def dump_headers(self, response: Json, headers: Mapping[str, str], *, every: bool = False) -> Json:
        # Programs read the counts of tokens from these.
        kept = {
            key: value
            for key, value in headers.items()
            if key.lower().startswith((_SETTING, *self.id_headers))
        }
        return super().dump_headers(response, headers if every else kept, every=True)

    def dump_error_event(self, event: sse.Event) -> Json | None:
        if event.event != frames.ERROR:
            return None
        body = frames.json_of(event)
        return {"message": failures.message_of(body) or "The stream failed.", "body": body}

    def load_error_event(self, error: Json) -> sse.Event:
        return super().load_error_event(error)._replace(event=frames.ERROR)
