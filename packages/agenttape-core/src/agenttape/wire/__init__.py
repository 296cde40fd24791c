"""The model APIs' wire formats, to and from neutral events. Pure functions: no SDK is imported.

    codec = wire.find("POST", "/v1/chat/completions")     # or wire.CHAT
    kind, name, request = codec.dump_request(asked)        # `asked` is the request's JSON body
    response = codec.dump_reply(body, asked)               # or dump_stream(events, asked)
    body = codec.load_reply(response, asked)               # or load_stream, load_sse

`Codec` has the whole interface. The `neutral_*` and `*_messages` functions are the pieces of
`dump_request`, for adapters that never see a request's body.
"""

from __future__ import annotations

import re

from agenttape.cassette.usage import cache_counts
from agenttape.wire import finish, patch, sse, transport
from agenttape.wire.arguments import parse_arguments, spell, spelling_of
from agenttape.wire.chat_api.codec import Chat
from agenttape.wire.codec import Codec
from agenttape.wire.converse_api.codec import Converse
from agenttape.wire.converse_api.invoke import InvokeMessages
from agenttape.wire.embeddings import Embeddings
from agenttape.wire.gemini_api.codec import Gemini
from agenttape.wire.messages import anthropic_messages, chat_messages, responses_messages
from agenttape.wire.messages_api.codec import Messages
from agenttape.wire.neutral import neutral_call, neutral_content, neutral_params, neutral_tool
from agenttape.wire.responses_api.codec import Responses
from agenttape.wire.shape import with_shape

__all__ = [
    "CHAT",
    "CONVERSE",
    "EMBEDDINGS",
    "GEMINI",
    "MESSAGES",
    "RESPONSES",
    "Codec",
    "anthropic_messages",
    "cache_counts",
    "chat_messages",
    "find",
    "finish",
    "is_model_call",
    "neutral_call",
    "neutral_content",
    "neutral_params",
    "neutral_tool",
    "parse_arguments",
    "patch",
    "responses_messages",
    "spell",
    "spelling_of",
    "sse",
    "transport",
    "with_shape",
]

CHAT: Codec = Chat()
RESPONSES: Codec = Responses()
EMBEDDINGS: Codec = Embeddings()
MESSAGES: Codec = Messages()
GEMINI: Codec = Gemini()
CONVERSE: Codec = Converse()
_INVOKE: Codec = InvokeMessages()

# How a path ends, its codec, and keys of which a body for that API has at least one.
_ROUTES = (
    ("/chat/completions", CHAT, ("messages",)),
    ("/responses", RESPONSES, ("input", "model", "prompt")),
    ("/embeddings", EMBEDDINGS, ("input",)),
    ("/v1/messages", MESSAGES, ("messages",)),
    (":generateContent", GEMINI, ("contents",)),
    (":streamGenerateContent", GEMINI, ("contents",)),
    ("/converse", CONVERSE, ("messages", "promptVariables")),
    ("/converse-stream", CONVERSE, ("messages", "promptVariables")),
    ("/invoke", _INVOKE, ("messages",)),
    ("/invoke-with-response-stream", _INVOKE, ("messages",)),
)
_PROVIDERS_PATH = re.compile(r"/(v1|deployments/[^/]+)/(responses|embeddings)/*$")


def find(method: str, path: str, body: object = ...) -> Codec | None:
    """The codec for a request, under any prefix and query; `None` if it is not a model call.

    Give the parsed `body` too where the path may belong to some other service.
    """
    if method.upper() == "POST":
        path = "/" + path.partition("?")[0].rstrip("/")
        for ending, codec, keys in _ROUTES:
            if path.endswith(ending) and codec.serves(path):
                if body is ...:
                    return codec
                fits = isinstance(body, dict) and any(key in body for key in keys) and codec.fits(body)
                return codec if fits else None
    return None


def is_model_call(path: str, body: object) -> bool:
    """Whether a POST that `find` has a codec for is surely a model call. Other services have a `/responses` too."""
    if not isinstance(body, dict) or (codec := find("POST", path, body)) is None:
        return False
    keys = codec.with_path(body, path).keys()
    return bool({"model", "messages"} & keys or _PROVIDERS_PATH.search(path.partition("?")[0]))
