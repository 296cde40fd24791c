"""What every call through the OpenAI or the Anthropic SDK needs to know about its client and its tape."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any, cast
from weakref import WeakKeyDictionary

from agenttape.adapter import credentials_of, current_tape
from agenttape.engine.engine import Engine
from agenttape.redaction import credentials

_has_format_1: WeakKeyDictionary[Engine, bool] = WeakKeyDictionary()


def http_library(client: Any) -> Any:
    """The client's HTTP library: `httpx` in older releases, and either in some."""
    packages = [cls.__module__.partition(".")[0] for cls in type(client._client).__mro__]
    return sys.modules["httpx" if "httpx" in packages else "httpx2"]


def secrets_of(client: Any, headers: Mapping[str, str]) -> list[str]:
    """The keys, secret headers and cookies of a client, and of one call's `headers`."""
    http_client = client._client
    jar = [("cookie", f"{cookie.name}={cookie.value}") for cookie in http_client.cookies.jar]
    sent = [*http_client.headers.items(), *jar, *headers.items()]
    return [*credentials_of(client), *credentials(sent, str(client.base_url))]


def raw_options(base: Any, options: Any) -> Any:
    """Options under which the real call gives its response unparsed. `base` is the SDK's `_base_client`."""
    if (options.headers or {}).get(base.RAW_RESPONSE_HEADER):
        return options
    options = base.model_copy(options)
    options.headers = {**(options.headers or {}), base.RAW_RESPONSE_HEADER: "raw"}
    return options


def processed(
    base: Any, client: Any, cast_to: Any, options: Any, response: Any, how: Mapping[str, Any]
) -> Any:
    """Lets the SDK turn a response into whatever the program asked for."""
    options = base.model_copy(options)
    return client._process_response(
        cast_to=client._maybe_override_cast_to(cast_to, options),
        options=options,
        response=response,
        stream=how.get("stream", False),
        stream_cls=how.get("stream_cls"),
    )


def replays_format_1() -> bool:
    """Whether the caller's tape serves events of format 1, which must meet the hook that recorded them."""
    tape = cast("Engine | None", current_tape())
    if tape is None or tape.recorded is None:
        return False
    if tape not in _has_format_1:
        _has_format_1[tape] = 1 in {tape.recorded.format, *(event.format for event in tape.recorded.events)}
    return _has_format_1[tape]
