"""Which settings only choose how a request travels. They are neither stored nor compared; all others are."""

from __future__ import annotations

IN_BODY = frozenset({"stream", "stream_options", "prompt_cache_key", "encoding_format"})
"""Keys of a request's body that the model never sees."""

OF_CLIENT = IN_BODY | {
    # The address.
    *("api_base", "base_url", "endpoint", "endpoint_url", "proxy", "extra_query", "default_query"),
    *(
        "api_type",
        "api_version",
        "azure_endpoint",
        "openai_api_base",
        "openai_api_type",
        "openai_api_version",
    ),
    # Credentials and headers.
    *("api_key", "organization", "headers", "extra_headers", "default_headers"),
    # The connection.
    *("client", "async_client", "http_client", "max_retries", "retry"),
    *("timeout", "request_timeout", "default_request_timeout"),
    # Streaming and logging.
    *("streaming", "disable_streaming", "stream_usage", "include_usage", "verbose"),
}
"""Fields of a model object, and keywords of its methods, that are transport."""
