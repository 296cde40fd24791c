"""The errors of a `LitellmModel`. LiteLLM raises its own classes, whichever provider has failed."""

from __future__ import annotations

import sys
from typing import Any

from agenttape.adapter import Json

_BY_STATUS = {
    400: "BadRequestError",
    401: "AuthenticationError",
    403: "PermissionDeniedError",
    404: "NotFoundError",
    422: "UnprocessableEntityError",
    429: "RateLimitError",
    500: "InternalServerError",
    502: "BadGatewayError",
    503: "ServiceUnavailableError",
}
# LiteLLM reports a lost connection as an error of the server.
_BY_TYPE = {"openai:APITimeoutError": "Timeout", "openai:APIConnectionError": "InternalServerError"}


def litellm_error(model: Any, error: Json) -> BaseException | None:
    """LiteLLM's exception for an injected fault or a bare status. None for another error, or another model."""
    module = sys.modules.get("agents.extensions.models.litellm_model")
    if module is None or not isinstance(model, module.LitellmModel):
        return None
    name = _BY_TYPE.get(error["type"]) if "type" in error else _BY_STATUS.get(error.get("status", 0))
    if (kind := getattr(sys.modules["litellm"], name or "", None)) is None:
        return None
    provider = model.model.partition("/")[0] if "/" in model.model else "openai"
    details = {"message": error.get("message", ""), "llm_provider": provider, "model": model.model}
    headers = {key: str(value) for key, value in (error.get("headers") or {}).items()}
    if "status" in error:
        httpx = sys.modules["httpx"]
        request = httpx.Request("POST", model.base_url or "http://localhost")
        details["response"] = httpx.Response(error["status"], headers=headers, request=request)
    made = kind(**details)
    made.litellm_response_headers = headers or None
    return made  # type: ignore[no-any-return]
