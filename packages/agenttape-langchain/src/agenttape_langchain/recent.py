"""An agent sends the same settings and messages again with every call. These are translated once.

Each translation is kept beside a copy of what it was made from, so a change made in place is still noticed.
"""

from __future__ import annotations

from collections import deque
from typing import Any, NamedTuple

from agenttape import adapter
from agenttape.adapter import Json
from agenttape.adapter.recall import Recall, copied, equal, is_plain, strict_eq
from agenttape_langchain import settings
from agenttape_langchain.messages import neutral_messages

# What these classes send follows from their fields alone. Of any other, nothing is known.
_PREDICTABLE = ("langchain_openai.", "langchain_anthropic.")
# Of a message's other fields, none that can change in place is sent.
_CONTAINERS = ("content", "additional_kwargs", "tool_calls", "invalid_tool_calls")


class Head(NamedTuple):
    name: str
    request: Json
    credentials: tuple[str, ...]


def _look(messages: list[Any]) -> list[Json]:
    return [message.__dict__ for message in messages]


def _keep(message: Any) -> list[Json]:
    fields = message.__dict__
    sent = {key: fields[key] for key in _CONTAINERS if key in fields}
    return [fields | strict_eq(copied(sent))] if is_plain(fields["content"]) else []


_heads: deque[tuple[Any, Head]] = deque(maxlen=8)
_conversations = Recall(_look, _keep)


def forget() -> None:
    _heads.clear()
    _conversations.forget()


def head(model: Any, stop: Any, kwargs: Json) -> Head:
    """All that a call says but its messages."""
    source = [adapter.current_tape(), type(model), stop, kwargs, vars(model)]
    for earlier, known in tuple(_heads):
        if equal(earlier, source):
            return known
    made = Head(*settings.describe(model, stop, kwargs), tuple(settings.credentials(model, kwargs)))
    if type(model).__module__.startswith(_PREDICTABLE) and is_plain(
        [stop, kwargs, settings.reported(model, stop, kwargs)]
    ):
        made = made._replace(request=copied(made.request))
        _heads.appendleft((strict_eq(copied(source)), made))
    return made


def conversation(messages: list[Any], provider: str | None) -> list[Json]:
    return _conversations.neutral(messages, lambda some: neutral_messages(some, provider), provider)
