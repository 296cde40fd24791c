"""Another value for each field. The lists here are written by hand, apart from the product's own."""

import types
import typing

import httpx
from langchain_core.caches import InMemoryCache
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.rate_limiters import InMemoryRateLimiter
from llama_index.core import PromptTemplate
from llama_index.core.callbacks import CallbackManager
from llama_index.core.storage.kvstore import SimpleKVStore

from tests.fields.subjects import bedrock_client

_OTHER_KEY = "another-made-up-key"
_HEADERS = {"X-Trace": "1"}

WITHOUT_VALUE = {
    **dict.fromkeys(
        ("client", "async_client", "root_client", "root_async_client"),
        "the class makes it from its other fields",
    ),
    "credentials_profile_name": "boto3 would look for the profile's credentials",
    "use_azure_ad": "Azure's library would look for credentials",
    **{
        f"{cls}.{name}": "it belongs to Vertex AI, whose client would look for cloud credentials"
        for cls in ("ChatGoogleGenerativeAI", "GoogleGenerativeAI", "GoogleGenerativeAIEmbeddings")
        for name in ("vertexai", "project", "location", "credentials")
    },
    "ChatAnthropic.credentials": "it excludes an API key, and exchanges tokens with a server",
    **dict.fromkeys(
        (f"{cls}.openai_api_base" for cls in ("AzureChatOpenAI", "AzureOpenAI", "AzureOpenAIEmbeddings")),
        "the class refuses it beside a deployment",
    ),
    "OpenAIEmbeddings.openai_api_type": "the class refuses Azure's, and knows no other",
    "output_parser": "it is used after the call, by `predict`",
}
"""The fields that are not changed, and why."""


def transport_values(url):
    """Values that change only how a request travels, or who hears of it. `url` is the server's other name."""
    return {
        # The address.
        **dict.fromkeys(("openai_api_base", "api_base"), f"{url}/v1"),
        **dict.fromkeys(("base_url", "anthropic_api_url", "azure_endpoint", "endpoint_url"), url),
        **dict.fromkeys(("openai_proxy", "anthropic_proxy"), url),
        **dict.fromkeys(("openai_api_version", "api_version"), "2025-01-01"),
        "openai_api_type": "azure_ad",
        "validate_base_url": False,
        "default_query": {"trace": "1"},
        "region_name": "eu-west-1",
        # Credentials and headers.
        **dict.fromkeys(("api_key", "openai_api_key", "anthropic_api_key", "google_api_key"), _OTHER_KEY),
        **dict.fromkeys(("azure_ad_token", "anthropic_auth_token", "bedrock_api_key"), _OTHER_KEY),
        **dict.fromkeys(("aws_access_key_id", "aws_secret_access_key", "aws_session_token"), _OTHER_KEY),
        "azure_ad_token_provider": lambda: _OTHER_KEY,
        "azure_ad_async_token_provider": _token,
        "openai_organization": "org-1",
        **dict.fromkeys(("headers", "default_headers", "additional_headers"), _HEADERS),
        "default_metadata": [("x-trace", "1")],
        # The connection.
        **dict.fromkeys(("timeout", "request_timeout", "default_request_timeout", "stream_chunk_timeout"), 7),
        **dict.fromkeys(("max_retries", "retry_min_seconds", "retry_max_seconds"), 1),
        **{name: {"timeout": 7} for name in ("client_kwargs", "sync_client_kwargs", "async_client_kwargs")},
        **{name: {"timeout": 7} for name in ("client_args", "request_options")},
        "http_client": httpx.Client(),
        "http_async_client": httpx.AsyncClient(),
        "http_socket_options": (),
        "bedrock_client": bedrock_client(url, "bedrock"),
        "config": bedrock_client(url).meta.config,
        "reuse_client": False,
        "rate_limiter": InMemoryRateLimiter(requests_per_second=1e6, check_every_n_seconds=0.001),
        "validate_model_on_init": True,
        "keep_alive": 7,
        # Streaming and batches.
        **dict.fromkeys(("streaming", "disable_streaming"), True),
        **dict.fromkeys(("batch_size", "chunk_size", "embed_batch_size", "num_workers"), 7),
        # The framework's own.
        **dict.fromkeys(("verbose", "show_progress_bar"), True),
        "name": "another",
        "tags": ["another"],
        "metadata": {"team": "another"},
        "callbacks": [BaseCallbackHandler()],
        "callback_manager": CallbackManager(),
        "cache": InMemoryCache(),
        "embeddings_cache": SimpleKVStore(),
        "custom_get_token_ids": lambda text: [1],
    }


async def _token():
    return _OTHER_KEY


VALUES = {
    "model": "gpt-4o-mini",
    "stream_usage": False,
    "output_version": "responses/v1",
    "profile": {"max_input_tokens": 7},
    "model_kwargs": {"user": "another"},
    "additional_kwargs": {"user": "another"},
    "logit_bias": {"1": 1},
    "stop": ["another"],
    "container": "another",
    "system": ["Be brief."],
    "format": "json",
    "tokenizer": types.SimpleNamespace(encode=list),
    "allowed_special": "all",
    "disallowed_special": (),
    "count_tokens": len,
    "messages_to_prompt": lambda messages: "another",
    "completion_to_prompt": lambda prompt: "another",
    "query_wrapper_prompt": PromptTemplate("Say: {query_str}"),
    "guardrail_config": {"guardrailIdentifier": "another", "guardrailVersion": "1"},
    "guardrails": {"guardrailIdentifier": "another", "guardrailVersion": "1"},
    "safety_settings": {"HARM_CATEGORY_HARASSMENT": "BLOCK_NONE"},
}


NEEDS = {"guard_last_turn_only": "guardrail_config"}
"""Fields that a class accepts only beside another. The recording has that other field too."""


def other_value(name, annotation, current):
    """Returns a value of a field's type that is not the current one. Raises LookupError if it knows none."""
    if name in VALUES:
        return VALUES[name]
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType, typing.Annotated):
        return other_value(name, arguments[0], current)
    if origin is typing.Literal:
        return next(each for each in arguments if each != current)
    kind = origin or annotation
    if not isinstance(kind, type) or kind is typing.Any:
        raise LookupError(name)
    if hasattr(kind, "__members__"):
        return next(each for each in reversed(kind) if each != current)
    if kind is bool:
        return not current
    if kind is int:
        return (current or 0) + 1
    if kind is float:
        return 0.25
    if kind is str:
        return "another"
    if issubclass(kind, typing.Mapping):
        return {"another": "another"}
    if issubclass(kind, typing.Sequence):
        return [other_value(f"{name}[]", arguments[0], None)]
    raise LookupError(name)
