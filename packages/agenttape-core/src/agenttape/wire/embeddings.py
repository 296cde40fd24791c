"""OpenAI's embeddings."""

from __future__ import annotations

import base64
import struct
from collections.abc import Sequence
from typing import Any, ClassVar

from agenttape.cassette.event import Json
from agenttape.wire import patch
from agenttape.wire.codec import Codec
from agenttape.wire.neutral import neutral_params


class Embeddings(Codec):
    """Translates OpenAI's embeddings API. Vectors are stored as numbers, however they were encoded."""

    dialect = "openai-embeddings"
    provider = "openai"
    kind = "embedding"
    _marks: ClassVar = {**Codec._marks, "$each": dict, "$floats": bool}

    def _request(self, request_body: Json) -> Json:
        given = request_body.get("input")
        if not isinstance(given, (list, tuple)) or (given and isinstance(given[0], int)):
            given = [given]
        texts = [text if isinstance(text, str) else f"<tokens {' '.join(map(str, text))}>" for text in given]
        params = neutral_params(request_body, ("input",))
        return {"texts": texts, "params": params} if params else {"texts": texts}

    def dump_reply(self, body: Any, asked: Json) -> Json:
        count = len(self.dump_request(asked)[2]["texts"]) if "input" in asked else None
        try:
            data = sorted(body["data"], key=lambda item: item.get("index") or 0)
            response: Json = {"vectors": [_vector(item["embedding"]) for item in data]}
        except (*patch.MISSHAPEN, struct.error):
            data = []
        if not data or count not in (None, len(data)):
            # Such as an error under status 200. The format has a vector for each text all the same.
            return {"vectors": [[] for _ in range(count or 0)], "native": {self.dialect: {"$set": body}}}
        if isinstance(tokens := patch.dig(body, ("usage", "prompt_tokens")), int):
            response["usage"] = {"input_tokens": tokens}
        if isinstance(body.get("model"), str) and body["model"] != asked.get("model"):
            response["model"] = body["model"]
        # Vectors are served in any batch and encoding, so nothing kept here may depend on either.
        usual = {**self.load_reply(response, asked), "data": None}
        native = patch.diff(usual, {**body, "data": None})
        if data and (each := patch.diff(_item(0, None), {"index": 0, **data[0], "embedding": None})):
            native["$each"] = {key: value for key, value in each.items() if key != "index"}
        if data and "index" not in data[0]:
            native.setdefault("$each", {}).setdefault("$drop", []).append("index")
        if data and asked.get("encoding_format") == "base64" and not isinstance(data[0]["embedding"], str):
            native["$floats"] = True
        return {**response, "native": {self.dialect: native}} if native else response

    def load_reply(self, response: Json, asked: Json) -> Any:
        native = self._native(response)
        packed = asked.get("encoding_format") == "base64" and not native.get("$floats")
        tokens = (response.get("usage") or {}).get("input_tokens", 0)
        body = {
            "object": "list",
            "data": [
                patch.apply(_item(index, _pack(vector) if packed else list(vector)), native.get("$each", {}))
                for index, vector in enumerate(response.get("vectors") or ())
            ],
            "model": response.get("model") or asked.get("model"),
            "usage": {"prompt_tokens": tokens, "total_tokens": tokens},
        }
        return patch.apply(
            body, {k: v for k, v in native.items() if k not in ("$each", "$floats", "$headers")}
        )


def _item(index: int, embedding: Any) -> Json:
    return {"object": "embedding", "index": index, "embedding": embedding}


def _vector(embedding: Any) -> list[float]:
    if not isinstance(embedding, str):
        return list(embedding)
    data = base64.b64decode(embedding)
    return list(struct.unpack(f"<{len(data) // 4}f", data))


def _pack(vector: Sequence[float]) -> str | list[float]:
    """Base64 of 32-bit floats, unless that would round them. The SDKs accept either form."""
    try:
        packed = base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
    except OverflowError:
        return list(vector)
    return packed if _vector(packed) == list(vector) else list(vector)
