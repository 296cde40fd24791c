"""Finding earlier prompts, answers and results inside a message's text, as ReAct agents and chains put them."""

from __future__ import annotations

from collections import deque

from agenttape.cassette.event import Event, Json
from agenttape.cassette.render import render

_RECENT = 8
_SHORTEST_PROMPT = 80
_SHORTEST_ANSWER = 12
_SHORTEST_RESULT = 4


class Quotes:
    def __init__(self) -> None:
        self.prompts: deque[tuple[int, str]] = deque(maxlen=_RECENT)
        self.sources: deque[tuple[int, Event]] = deque(maxlen=_RECENT)

    def remember(self, seq: int, event: Event) -> None:
        prompt = event.turn.message.get("content") if event.turn else None
        if isinstance(prompt, str) and len(prompt) >= _SHORTEST_PROMPT:
            self.prompts.append((seq, prompt))
        if event.succeeded and (event.kind == "tool" or event.outcome.get("content")):
            self.sources.append((seq, event))

    def forget(self, seq: int) -> None:
        self.sources = deque((source for source in self.sources if source[0] != seq), _RECENT)

    def quote(self, message: Json) -> Json:
        """The message, with `parts` in place of its content where that repeats earlier texts."""
        text = message.get("content")
        if not isinstance(text, str):
            return message
        parts: list[str | Json] = [text]
        for seq, prompt in reversed(self.prompts):
            if len(prompt) < len(text) and text.startswith(prompt):
                parts = [{"prompt_of": seq}, text[len(prompt) :]]
                break
        for seq, event in reversed(self.sources):
            for reference, quoted in _texts(seq, event):
                if _substitute(parts, quoted, reference):
                    break
        if parts == [text]:
            return message
        parts = [part for part in parts if part]
        return {("parts" if key == "content" else key): (parts if key == "content" else value)
                for key, value in message.items()}  # fmt: skip


def _texts(seq: int, event: Event) -> list[tuple[Json, str]]:
    response = event.outcome
    if event.kind == "llm":
        text = response.get("content")
        return (
            [({"content_of": seq}, text)] if isinstance(text, str) and len(text) >= _SHORTEST_ANSWER else []
        )
    result = response.get("result")
    texts: list[tuple[Json, str]] = [({"result_of": seq}, render(result))]
    if not isinstance(result, str):
        texts.append(({"result_of": seq, "as": "str"}, render(result, "str")))
    return [pair for pair in texts if result is not None and len(pair[1]) >= _SHORTEST_RESULT]


def _substitute(parts: list[str | Json], quoted: str, reference: Json) -> bool:
    """Replace the last place where the text stands as whole words."""
    for index in reversed(range(len(parts))):
        part = parts[index]
        if isinstance(part, str) and (at := part.rfind(quoted)) >= 0:
            before, after = part[:at], part[at + len(quoted) :]
            if not (before[-1:].isalnum() and quoted[0].isalnum()) and not (
                after[:1].isalnum() and quoted[-1].isalnum()
            ):
                parts[index : index + 1] = [before, reference, after]
                return True
    return False
