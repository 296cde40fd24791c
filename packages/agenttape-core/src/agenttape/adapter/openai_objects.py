"""Building the OpenAI client's reply objects from JSON, for adapters whose framework holds them."""

from __future__ import annotations

import contextlib
import importlib
from typing import Any

_VALIDATED = ("ChatCompletion", "ChatCompletionChunk")


def openai_object(kind: Any, body: Any) -> Any:
    """What the client makes of a reply or an event. Like the client, it converts no value and refuses none.

    The adapter declares `Needs("openai._models:construct_type")`.
    """
    if getattr(kind, "__name__", None) in _VALIDATED:
        # Importing pydantic is slow, so a program that only decorates tools does without it.
        from pydantic import ValidationError

        with contextlib.suppress(ValidationError):
            return kind.model_validate(body, strict=True)  # Many times faster.
    return importlib.import_module("openai._models").construct_type(type_=kind, value=body)
