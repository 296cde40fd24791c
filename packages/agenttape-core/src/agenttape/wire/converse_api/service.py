"""What Bedrock's model APIs share: the model's name in the path, and the form of an error."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from agenttape.cassette.event import Json
from agenttape.wire.llm import LlmCodec

_PATH = re.compile(r"/model/(?P<model>.+)/(?P<operation>[a-z-]+)/*$")
_ERROR_TYPE = "x-amzn-errortype"
_ERROR_TYPES = {
    401: "UnrecognizedClientException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    408: "ModelTimeoutException",
    424: "ModelErrorException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
    504: "ModelTimeoutException",
}


def error_type(status: int) -> str:
    """Returns the name of the exception that Bedrock sends with this status."""
    return _ERROR_TYPES.get(status, "InternalServerException" if status >= 500 else "ValidationException")


def model_in(path: str) -> str:
    """Returns the model's id or ARN in a path that has no query, or nothing if the path is not Bedrock's."""
    found = _PATH.search(path)
    return unquote(found["model"]) if found else ""


class Bedrock(LlmCodec):
    """Base class of the codecs for Bedrock's APIs."""

    provider = "bedrock"
    in_format_1 = False
    id_headers = ("x-amzn-requestid",)

    def serves(self, path: str) -> bool:
        return bool(model_in(path))

    def with_path(self, body: Json, path: str) -> Json:
        path = path.partition("?")[0]
        # Keys of these names in the body itself are compared, as any unknown key is.
        asked = {f"{key} in the body" if key in ("model", "stream") else key: body[key] for key in body}
        return {**asked, "model": model_in(path), "stream": path.rstrip("/").endswith("-stream")}

    def dump_request(
        self, asked: Json, path: str = "", headers: Mapping[str, str] | None = None
    ) -> tuple[str, str, Json]:
        # The path has named the model already.
        return super().dump_request(asked, "?" + path.partition("?")[2], headers)

    def error_body(self, error: Json) -> Any:
        if error.get("body") is not None:
            return error["body"]
        return {"message": error.get("message") or error.get("type") or f"HTTP {error.get('status') or 500}"}

    def load_error(self, error: Json) -> tuple[int, dict[str, str], bytes]:
        status, headers, body = super().load_error(error)
        if error.get("body") is None:  # AWS's clients choose the exception's class by this header.
            headers.setdefault(_ERROR_TYPE, error_type(status))
        return status, headers, body
