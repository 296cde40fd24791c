"""The hooks on embedding models: dense, sparse and of images."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

from llama_index.core.base.embeddings.base import BaseEmbedding
from llama_index.core.base.embeddings.base_sparse import BaseSparseEmbedding

from agenttape.adapter import Call, Json, Needs, Seams, add_settings
from agenttape_llamaindex import requests
from agenttape_llamaindex.hooks import HookedMethod, beneath_callbacks, with_async
from agenttape_llamaindex.versions import needs_of

__tracebackhide__ = True

_TEXT = with_async("_get_query_embedding", "_get_text_embedding", "_get_text_embeddings")
_IMAGE = with_async("_get_image_embedding", "_get_image_embeddings")
_OPENAI = "llama_index.embeddings.openai.base"
_SETTINGS = (
    *("dimensions", "embed_dim", "output_dimension", "normalize", "truncate", "max_length", "input_type"),
    *("embedding_type", "task", "task_type", "query_instruction", "text_instruction"),
)


def _on_tape(
    method: HookedMethod,
    model: BaseEmbedding | BaseSparseEmbedding,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    return method.drive(
        lambda: _EmbeddingCall(model, method.name, (*args, *kwargs.values())[0]), model, *args, **kwargs
    )


class _EmbeddingCall(Call):
    """Translates a call that embeds one text or image, or a batch. A sparse vector is stored as flat pairs."""

    def __init__(self, model: BaseEmbedding | BaseSparseEmbedding, method: str, given: Any) -> None:
        self._batch = method.endswith("s")
        self._sparse = isinstance(model, BaseSparseEmbedding)
        params = requests.params_of(requests.settings_of(model, _SETTINGS))
        openai = any(cls.__module__ == _OPENAI for cls in type(model).__mro__)
        # Many models embed a question otherwise than a passage. OpenAI's do not.
        if "query" in method and not (openai and _has_one_engine(model)):
            params["purpose"] = "query"
        if self._sparse:
            params["sparse"] = True
        texts = list(map(_image if "image" in method else requests.plain, given if self._batch else [given]))
        request = {"texts": texts, "params": params} if params else {"texts": texts}
        super().__init__("embedding", requests.model_name(model), request)
        self.provider = "openai" if openai else None
        self.credentials = requests.secrets_of(model)
        self.headers = requests.headers_in(model)
        add_settings(self, model)

    def dump(self, result: Any) -> Json:
        vectors = result if self._batch else [result]
        if self._sparse:
            vectors = [[number for pair in vector.items() for number in pair] for vector in vectors]
        return {"vectors": [list(map(float, vector)) for vector in vectors]}

    def load(self, response: Json) -> Any:
        vectors: list[Any] = [list(vector) for vector in response["vectors"]]
        if self._sparse:
            vectors = [dict(zip(map(int, vector[::2]), vector[1::2], strict=True)) for vector in vectors]
        return vectors if self._batch else vectors[0]


def _has_one_engine(openai_model: Any) -> bool:
    return bool(openai_model._query_engine == openai_model._text_engine)


def _image(image: Any) -> str:
    """An image is known by its content, wherever its file lies."""
    if hasattr(image, "read"):
        data = requests.read_in_place(image)
    elif isinstance(image, str) and image.startswith(("http:", "https:", "data:")):
        return image
    else:
        data = Path(image).read_bytes()
    return f"image sha256:{hashlib.sha256(data).hexdigest()}"


SEAMS = Seams(
    beneath_callbacks("llama_index.core.base.embeddings.base:BaseEmbedding", _TEXT, _on_tape, also=_IMAGE),
    beneath_callbacks(
        "llama_index.core.base.embeddings.base_sparse:BaseSparseEmbedding", _TEXT, _on_tape, also=_IMAGE
    ),
    (Needs(f"llama_index.core.embeddings:MultiModalEmbedding.{name}") for name in _IMAGE),
    needs_of(
        "llama-index-embeddings-openai",
        f"{_OPENAI}:OpenAIEmbedding._query_engine",
        f"{_OPENAI}:OpenAIEmbedding._text_engine",
    ),
)
