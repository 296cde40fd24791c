"""Token callbacks that a provider fires itself, from inside the call that replay never makes."""

from __future__ import annotations

import copy
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.outputs import ChatGenerationChunk, GenerationChunk

from agenttape.adapter import Json

_CALLBACKS_OWN = ("run_id", "parent_run_id", "tags", "chunk")


class TokenListener(BaseCallbackHandler):
    """Hears a live call's tokens."""

    run_inline = True

    def __init__(self) -> None:
        self.tokens: list[Any] = []
        self._bare = False
        self._keywords: Json = {}

    def attached(self, run_manager: Any) -> Any:
        """A copy of the run's manager that tells this listener too."""
        listening = copy.copy(run_manager)
        listening.handlers = [*run_manager.handlers, self]
        return listening

    def on_llm_new_token(self, token: Any, **kwargs: Any) -> None:
        if not self.tokens:
            self._bare = kwargs.get("chunk") is None
            self._keywords = {
                key: value if isinstance(value, bool) else None
                for key, value in kwargs.items()
                if key not in _CALLBACKS_OWN
            }
        self.tokens.append(token)

    def callback_style(self, chunks: int) -> Json:
        """How the provider differed from the custom, which is one callback for each chunk, with the chunk."""
        if not self.tokens:
            return {"silent": True} if chunks else {}
        callback_style = {
            "text_only": len(self.tokens) < chunks,
            "bare": self._bare,
            "keywords": self._keywords,
        }
        return {key: value for key, value in callback_style.items() if value}


def callback(chunk: ChatGenerationChunk | GenerationChunk, callback_style: Json) -> Json | None:
    """The arguments of `on_llm_new_token` for a served chunk, if the provider would have called it."""
    if callback_style.get("silent") or (callback_style.get("text_only") and not chunk.text):
        return None
    keywords = dict(callback_style.get("keywords", {}))
    if "logprobs" in keywords:
        keywords["logprobs"] = (chunk.generation_info or {}).get("logprobs")
    return {"token": chunk.text, **({} if callback_style.get("bare") else {"chunk": chunk}), **keywords}
