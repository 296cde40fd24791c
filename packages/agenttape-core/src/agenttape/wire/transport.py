"""Which settings only choose how a request travels. They are neither stored nor compared; all others are."""

from __future__ import annotations

IN_BODY = frozenset({"stream", "stream_options", "prompt_cache_key", "encoding_format"})
"""Keys of a request's body that the model never sees."""

OF_CALL = IN_BODY | {
    *("api_base", "base_url", "extra_query", "api_key", "headers", "extra_headers"),
    *("max_retries", "timeout", "request_timeout", "verbose"),
}
"""Keywords of one call that are transport."""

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
