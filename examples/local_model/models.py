"""The two models. Only this file needs torch and transformers, and only once a model is used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

CHAT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# The length that the embedding model's card gives; longer texts are cut to it.
_EMBEDDING_TOKENS = 256


@dataclass(frozen=True)
class Generation:
    text: str
    prompt_tokens: int
    completion_tokens: int
    cut_short: bool = False


class Models:
    def load(self) -> None:
        """Download and load both models now, so that no request waits for that."""
        _ = self._chat, self._embedding

    @cached_property
    def _chat(self) -> tuple[Any, Any]:
        return _load("AutoModelForCausalLM", CHAT_MODEL)

    @cached_property
    def _embedding(self) -> tuple[Any, Any]:
        return _load("AutoModel", EMBEDDING_MODEL)

    def generate(
        self,
        messages: list[dict[str, str]],
        max_tokens: int,
        stop: Sequence[str],
        on_text: Callable[[str], None] | None,
    ) -> Generation:
        """Decode greedily, passing each new word to `on_text`."""
        from transformers import TextStreamer

        tokenizer, model = self._chat
        inputs = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
        length = inputs["input_ids"].shape[1]
        limit = model.config.max_position_embeddings
        if length >= limit:
            raise ValueError(f"the prompt has {length} tokens, and {CHAT_MODEL} takes fewer than {limit}")
        streamer = None
        if on_text:
            streamer = TextStreamer(tokenizer, skip_prompt=True, skip_special_tokens=True)
            streamer.on_finalized_text = lambda text, stream_end=False: on_text(text)
        tokens = model.generate(
            **inputs,
            do_sample=False,
            max_new_tokens=min(max_tokens, limit - length),
            stop_strings=list(stop) or None,
            tokenizer=tokenizer,
            streamer=streamer,
        )[0, length:].tolist()
        text = tokenizer.decode(tokens, skip_special_tokens=True)
        stops = [text.index(string) for string in stop if string in text]
        ended = bool(stops) or tokens[-1] == tokenizer.eos_token_id
        return Generation(text[: min(stops, default=None)], length, len(tokens), cut_short=not ended)

    def embed(self, texts: list[str]) -> tuple[list[list[float]], int]:
        """Mean-pooled unit vectors, and the number of tokens read."""
        import torch

        tokenizer, model = self._embedding
        inputs = tokenizer(
            texts, padding=True, truncation=True, max_length=_EMBEDDING_TOKENS, return_tensors="pt"
        )
        mask = inputs["attention_mask"].unsqueeze(-1)
        with torch.inference_mode():
            means = (model(**inputs).last_hidden_state * mask).sum(dim=1) / mask.sum(dim=1)
            return torch.nn.functional.normalize(means).tolist(), int(mask.sum())


def _load(auto_class: str, name: str) -> tuple[Any, Any]:
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    # The chat weights are stored as bfloat16, which many CPUs can only emulate, slowly.
    model = getattr(transformers, auto_class).from_pretrained(name, dtype=torch.float32)
    return transformers.AutoTokenizer.from_pretrained(name), model
