"""Finding earlier prompts, answers and results inside a message's text, as ReAct agents and chains put them."""

from __future__ import annotations

from collections import deque

from agenttape.cassette import growth
from agenttape.cassette.event import Event, Json
from agenttape.cassette.render import render

_RECENT = 8
_SHORTEST_PROMPT = 80
_SHORTEST_ANSWER = 12
_SHORTEST_RESULT = 4


class Quotes:
    def __init__(self) -> None:
        self.prompts: deque[tuple[int, Json]] = deque(maxlen=_RECENT)
        self.sources: deque[tuple[int, Event]] = deque(maxlen=_RECENT)

    def remember(self, seq: int, event: Event) -> None:
        if event.turn and growth.length_of(event.turn.message) >= _SHORTEST_PROMPT:
            self.prompts.append((seq, event.turn.message))
        if event.succeeded and (event.kind == "tool" or event.outcome.get("content")):
            self.sources.append((seq, event))

    def forget(self, seq: int) -> None:
        self.sources = deque((source for source in self.sources if source[0] != seq), _RECENT)

    def quote(self, message: Json) -> Json:
        """The message, with `parts` in place of its content where that repeats earlier texts."""
        own = growth.added_part(message)
        if not isinstance(own.get("content"), str):
            return message
        parts = self._after_prompt(message)
        for seq, event in reversed(self.sources):
            for reference, quoted in _texts(seq, event):
                if _substitute(parts, quoted, reference):
                    break
        if all(isinstance(part, str) for part in parts):
            return {**own, "content": parts[0]}
        parts = [part for part in parts if part]
        return {("parts" if key == "content" else key): (parts if key == "content" else value)
                for key, value in own.items()}  # fmt: skip

    def _after_prompt(self, message: Json) -> list[str | Json]:
        """The earlier prompt that a message's content starts with, if there is one, and the rest of it."""
        if found := growth.growth_of(message):
            for seq, prompt in reversed(self.prompts):
                if prompt is found.earlier:
                    return [{"prompt_of": seq}, found.added]
        text = message["content"]
        for seq, prompt in reversed(self.prompts):
            if (length := growth.length_of(prompt)) < len(text) and text.startswith(prompt["content"]):
                return [{"prompt_of": seq}, text[length:]]
        return [text]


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
