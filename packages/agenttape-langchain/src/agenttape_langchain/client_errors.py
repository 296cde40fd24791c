"""A fault, as the error that a model's own client would raise. The core knows only OpenAI's and Anthropic's."""

from __future__ import annotations

import json
import sys
from typing import Any

from agenttape import wire
from agenttape.adapter import Call, Json, Needs
from agenttape_langchain.versions import since

_GOOGLE_CHAT = "langchain_google_genai.chat_models"
_GOOGLE_CLIENT = "google.genai._api_client:BaseApiClient"
_ON_GOOGLE_GENAI = since("langchain-google-genai", "4")
_CLASSIFIES_ERRORS = since("langchain-google-genai", "4.6")


class ClientErrors:
    """Base class for the errors of one integration's client. Where it returns None, the core's error stands."""

    def refusal(self, call: ClientCall, status: int, message: str, headers: Json) -> BaseException | None:
        """The exception for an error reply."""
        return None

    def network_error(self, call: ClientCall, fault: str) -> str | None:
        """The class for a `timeout` or a `disconnect`, as `module:Name`."""
        return None


def _of_httpx(package: str, fault: str) -> str:
    return f"{package}:{'ReadTimeout' if fault == 'timeout' else 'RemoteProtocolError'}"


class _Ollama(ClientErrors):
    def refusal(self, call: ClientCall, status: int, message: str, headers: Json) -> BaseException:
        error: BaseException = sys.modules["ollama"].ResponseError(json.dumps({"error": message}), status)
        return error

    def network_error(self, call: ClientCall, fault: str) -> str:
        return _of_httpx("httpx", fault)


class _Google(ClientErrors):
    def refusal(self, call: ClientCall, status: int, message: str, headers: Json) -> BaseException | None:
        if not _ON_GOOGLE_GENAI():
            return None
        errors = sys.modules["google.genai.errors"]
        body = wire.GEMINI.error_body({"status": status, "message": message, "headers": headers})
        response = sys.modules[self._http_package(call)].Response(status, headers=headers, json=body)
        error: Exception = (errors.ClientError if status < 500 else errors.ServerError)(
            status, body, response
        )
        try:
            self._raise_as_langchain_does(call, error, status)
        except Exception as converted:
            return converted.with_traceback(None)
        return error

    def _raise_as_langchain_does(self, call: ClientCall, error: Any, status: int) -> None:
        chat = sys.modules[_GOOGLE_CHAT]
        if call.kind == "embedding":
            cause = f" ({error.status})" if status < 500 else ""
            raise chat.GoogleGenerativeAIError(f"Error embedding content{cause}: {error}") from error
        if status < 500 and hasattr(chat, "_handle_client_error"):
            chat._handle_client_error(error, {"model": call.name})
        if status >= 500 and hasattr(chat, "_handle_server_error"):
            chat._handle_server_error(error)

    def network_error(self, call: ClientCall, fault: str) -> str | None:
        if not _ON_GOOGLE_GENAI():
            return None
        if call.kind == "embedding":
            return "langchain_google_genai._common:GoogleGenerativeAIError"
        api_client = self._api_client(call)
        if call.is_async and api_client and api_client._use_aiohttp():
            return (
                "TimeoutError" if fault == "timeout" else "aiohttp.client_exceptions:ServerDisconnectedError"
            )
        return _of_httpx(self._http_package(call), fault)

    def _api_client(self, call: ClientCall) -> Any:
        # A completion model holds a chat model, which holds google-genai's client.
        client = getattr(call.model, "client", None)
        return getattr(getattr(client, "client", client), "_api_client", None)

    def _http_package(self, call: ClientCall) -> str:
        http_client = getattr(self._api_client(call), "_httpx_client", None)
        packages = {base.__module__.partition(".")[0] for base in type(http_client).__mro__}
        return "httpx2" if "httpx2" in packages else "httpx"


class _Aws(ClientErrors):
    """Some of langchain-aws's models use Anthropic's or OpenAI's client, and not botocore's."""

    def refusal(self, call: ClientCall, status: int, message: str, headers: Json) -> BaseException | None:
        if (client := self._client(call)) is None:
            return None
        _, headers, _ = wire.CONVERSE.load_error({"status": status, "message": message, "headers": headers})
        code = headers["x-amzn-errortype"].partition(":")[0]
        response = {
            "Error": {"Message": message, "Code": code},
            "ResponseMetadata": {"HTTPStatusCode": status, "HTTPHeaders": headers, "RetryAttempts": 0},
            "message": message,
        }
        converses = any(base.__name__ == "ChatBedrockConverse" for base in type(call.model).__mro__)
        error: BaseException = client.exceptions.from_code(code)(
            response, "Converse" if converses else "InvokeModel"
        )
        return error

    def network_error(self, call: ClientCall, fault: str) -> str | None:
        name = "ReadTimeoutError" if fault == "timeout" else "ConnectionClosedError"
        return f"botocore.exceptions:{name}" if self._client(call) else None

    def _client(self, call: ClientCall) -> Any:
        client, botocore = getattr(call.model, "client", None), sys.modules.get("botocore.client")
        return client if botocore and isinstance(client, botocore.BaseClient) else None


_BY_PACKAGE: dict[str, ClientErrors] = {
    "langchain_aws": _Aws(),
    "langchain_google_genai": _Google(),
    "langchain_ollama": _Ollama(),
}

NEEDS = [
    Needs(f"{_GOOGLE_CHAT}:_handle_client_error", lazy=True, when=_CLASSIFIES_ERRORS),
    Needs(f"{_GOOGLE_CHAT}:_handle_server_error", lazy=True, when=_CLASSIFIES_ERRORS),
    Needs("google.genai.client:Client._api_client", lazy=True, when=_ON_GOOGLE_GENAI),
    Needs(f"{_GOOGLE_CLIENT}._httpx_client", lazy=True, when=_ON_GOOGLE_GENAI),
    Needs(f"{_GOOGLE_CLIENT}._use_aiohttp", lazy=True, when=_ON_GOOGLE_GENAI),
]


class ClientCall(Call):
    """A call of a model or embeddings object, whose faults arrive as the errors of that object's client."""

    model: Any = None
    is_async = False

    def _errors(self) -> ClientErrors:
        packages = (base.__module__.partition(".")[0] for base in type(self.model).__mro__)
        return next((_BY_PACKAGE[name] for name in packages if name in _BY_PACKAGE), ClientErrors())

    def network_error(self, fault: str) -> str:
        return self._errors().network_error(self, fault) or super().network_error(fault)

    def load_error(self, error: Json) -> BaseException:
        if error.get("status") and "type" not in error:
            message = wire.patch.dig(error, ("body", "error", "message")) or error.get("message", "")
            headers = {name: str(value) for name, value in (error.get("headers") or {}).items()}
            if own := self._errors().refusal(self, error["status"], message, headers):
                return own
        return super().load_error(error)
