"""Model classes run in replay, over served requests. One that answers with no such request gets a warning."""

from __future__ import annotations

import functools
from typing import Any

from pydantic_ai.embeddings import TestEmbeddingModel
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.test import TestModel

from agenttape.adapter import Hook, acall, aenter, routed


def _is_fake(model: Any) -> bool:
    """Whether one of the fakes that Pydantic AI ships for tests may give this model's answer."""
    if isinstance(model, FallbackModel):
        return any(_is_fake(each) for each in model.models)
    if (wrapped := getattr(model, "wrapped", None)) is not None:
        return _is_fake(wrapped)
    return isinstance(model, TestModel | FunctionModel | TestEmbeddingModel)


SEAMS = [
    Hook(target, functools.partial(routed, driver=driver, unless=_is_fake), subclasses=True)
    for target, driver in (
        ("pydantic_ai.models:Model.request", acall),
        ("pydantic_ai.models:Model.request_stream", aenter),
        ("pydantic_ai.embeddings:EmbeddingModel.embed", acall),
    )
]
