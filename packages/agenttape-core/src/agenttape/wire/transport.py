"""Which settings only choose how a request travels. They are neither stored nor compared; all others are."""

from __future__ import annotations

import re

IN_BODY = frozenset({"stream", "stream_options", "prompt_cache_key", "encoding_format"})
"""Keys of a request's body that the model never sees."""

OF_CALL = IN_BODY | {
    *("api_base", "base_url", "extra_query", "api_key", "headers", "extra_headers"),
    *("max_retries", "timeout", "request_timeout", "verbose"),
}
"""Keywords of one call that are transport. `add_settings` picks what counts from `extra_query`."""

OF_CLIENT = OF_CALL | {
    # The address.
    *("endpoint", "endpoint_url", "proxy", "default_query", "api_type", "api_version", "azure_endpoint"),
    *("openai_api_base", "openai_api_type", "openai_api_version"),
    # Credentials and headers.
    *("organization", "default_headers"),
    # The connection.
    *("client", "async_client", "http_client", "retry", "default_request_timeout"),
    # Streaming.
    *("streaming", "disable_streaming", "stream_usage", "include_usage"),
}
"""Fields of a model object, and keywords of its methods, that are transport."""

USAGE_SWITCHES = frozenset({"stream_usage", "include_usage"})
"""Fields that count only when they are False. Otherwise a library chooses their value by the address."""

OF_OBJECT = (OF_CLIENT - USAGE_SWITCHES) | {
    # The address, and whose account it is.
    *("region", "region_name", "aws_region", "openai_organization", "validate_base_url", "transport"),
    "openai_api_default",  # LangChain notes here whether the address is OpenAI's own.
    *("credentials_profile_name", "profile_name", "aws_access_key_id", "use_azure_ad", "username"),
    # The connection.
    *("client_options", "request_options", "http_socket_options", "async_client_running", "reuse_client"),
    *("default_metadata", "rate_limiter", "validate_model_on_init", "keep_alive"),
    # How the work is divided, and on which hardware.
    *("batch_size", "embed_batch_size", "num_workers", "max_workers", "max_concurrency", "device", "pid"),
    # Who watches, and what is kept on this machine.
    *("callbacks", "callback_manager", "logger", "show_progress", "show_progress_bar"),
    *("cache", "embeddings_cache", "cache_dir", "cache_folder"),
}
"""Fields of a model, embeddings or retriever object that are transport. `is_transport` knows more by their form."""

OF_SUBCLASSES = {
    # `i` is a fake model's place in its list of replies.
    "langchain_core": frozenset({"name", "tags", "metadata", "profile", "custom_get_token_ids", "i"}),
}
"""Fields that only label or describe an object, if its class derives from one in that package."""

PACKAGES = frozenset(
    {
        *("httpx", "httpx2", "httpcore", "requests", "urllib3", "aiohttp", "grpc", "socket", "ssl"),
        *("boto3", "botocore", "aiobotocore", "sqlite3", "logging", "io", "_io", "agenttape"),
        *("threading", "_thread", "asyncio", "_asyncio", "concurrent", "queue", "_queue", "_contextvars"),
    }
)
"""The packages whose objects are connections, locks and the like, whatever field holds them."""

_FORMS = re.compile(
    r"(?:^|_)(?:url|uri|host|hostname|port|endpoint|proxy|proxies|api_base|headers|timeout|timeout_seconds"
    r"|retries|a?client|client_(?:kw)?args|credentials?|token_provider|api_key|access_key)$"
    r"|^retry_|(?:^|_)base_url_"
)


def is_transport(field: str) -> bool:
    """Whether a field of a model, embeddings or retriever object only chooses how its requests travel."""
    return field in OF_OBJECT or _FORMS.search(field) is not None
