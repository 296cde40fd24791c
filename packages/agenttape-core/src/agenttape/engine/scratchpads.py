"""Taking in a prompt that extends a recent one at the cost of what it adds."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from agenttape.cassette import growth
from agenttape.cassette.event import Json
from agenttape.cassette.text import canonical
from agenttape.cassette.values import encode
from agenttape.redaction import Redactor

_RECENT = 8
_CONTEXT = (
    600  # So many characters before an addition are searched with it, and then back to the line's start.
)
_MOST_CONTEXT = 3000
_PIECE = 32_000


class _Prompt(NamedTuple):
    """A prompt as it was sent, and the message that it became."""

    pieces: tuple[str, ...]
    """The text, in pieces that its extensions share. To hold the program's own string would make `+=` copy it."""
    length: int
    stored: Json

    def begins(self, text: str) -> bool:
        at = 0
        for piece in self.pieces:
            if not text.startswith(piece, at):
                return False
            at += len(piece)
        return True


class Scratchpads:
    """Remembers a run's latest long prompts: each as it was sent, beside the message that it became."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._recent: deque[_Prompt] = deque(maxlen=_RECENT)

    def remember(self, sent: Json, stored: Json) -> None:
        """Notes a prompt that was taken in whole."""
        if growth.can_grow(sent) and growth.can_grow(stored):
            self._recent.appendleft(_Prompt((sent["content"],), len(sent["content"]), stored))

    def forget(self) -> None:
        self._recent.clear()

    def extension(self, sent: Json) -> Json | None:
        """The stored form of a message that extends a recent prompt. None if it has to be taken in whole."""
        if not self._recent or not growth.can_grow(sent) or sent.get("echoed"):
            return None
        text = sent["content"]
        prompt = next((each for each in self._recent if each.begins(text)), None)
        if prompt is None:
            return None
        earlier, added = prompt.stored, encode(text[prompt.length :])
        if not isinstance(added, str):
            return None
        before = text[max(prompt.length - _MOST_CONTEXT, 0) : prompt.length]
        clean = redacted_addition(self._redactor, before, added)
        if clean is None:
            return None
        fields = self._redactor.value(encode({**sent, "content": "-"}))
        fields = {key: item for key, item in fields.items() if item or item == 0}
        is_sent_again = not added and canonical(fields) == canonical(
            {**growth.added_part(earlier), "content": "-"}
        )
        stored = earlier if is_sent_again else growth.grown(fields, earlier, clean)
        if growth.can_grow(stored):
            full = prompt.pieces if len(prompt.pieces[-1]) >= _PIECE else prompt.pieces[:-1]
            self._recent.appendleft(_Prompt((*full, text[sum(map(len, full)) :]), len(text), stored))
        return stored


def redacted_addition(redactor: Redactor, before: str, added: str) -> str | None:
    """Redacts a text in the light of what stands before it. None if a secret stands across the two."""
    context = before[before.rfind("\n", 0, -_CONTEXT) + 1 :]
    whole, start = redactor.text(context + added), redactor.text(context)
    return whole[len(start) :] if whole.startswith(start) else None


def redacted_again(redactor: Redactor, message: Json, earlier: Json) -> Json | None:
    """Redacts a stored message that extends another, whose own redacted form is `earlier`."""
    found = growth.growth_of(message)
    assert found
    added = redacted_addition(redactor, growth.end_of(found.earlier, _MOST_CONTEXT), found.added)
    if added is None:
        return None
    return growth.grown(redactor.value({**growth.added_part(message), "content": ""}), earlier, added)
