"""An agent sends the same settings and messages again with every call. These are translated once.

Each translation is kept beside a copy of what it was made from, so a change made in place is still noticed.
"""

from __future__ import annotations

from collections import deque
from typing import Any, NamedTuple

from agenttape import adapter
from agenttape.adapter import Json
from agenttape_langchain import settings
from agenttape_langchain.messages import neutral_messages
from agenttape_langchain.replies.records import copied

# What these classes send follows from their fields alone. Of any other, nothing is known.
_PREDICTABLE = ("langchain_openai.", "langchain_anthropic.")
# Of a message's other fields, none that can change in place is sent.
_CONTAINERS = ("content", "additional_kwargs", "tool_calls", "invalid_tool_calls")


class Head(NamedTuple):
    name: str
    request: Json
    credentials: tuple[str, ...]


class _Conversation(NamedTuple):
    last: Any
    length: int
    provider: str | None
    fields: list[Json]
    neutral: list[Json]


_heads: deque[tuple[Any, Head]] = deque(maxlen=8)
_conversations: deque[_Conversation] = deque(maxlen=16)


def forget() -> None:
    _heads.clear()
    _conversations.clear()


def head(model: Any, stop: Any, kwargs: Json) -> Head:
    """All that a call says but its messages."""
    source = [adapter.current_tape(), type(model), stop, kwargs, vars(model)]
    for earlier, known in tuple(_heads):
        if _equal(earlier, source):
            return known
    made = Head(*settings.describe(model, stop, kwargs), tuple(settings.credentials(model, kwargs)))
    if type(model).__module__.startswith(_PREDICTABLE) and _is_plain(
        [stop, kwargs, settings.reported(model, stop, kwargs)]
    ):
        made = made._replace(request=copied(made.request))
        _heads.appendleft((copied(source), made))
    return made


def _is_plain(value: Any) -> bool:
    """Whether `copied` shares nothing with it that can change."""
    if type(value) in (dict, list):
        return all(map(_is_plain, value.values() if type(value) is dict else value))
    return value is None or isinstance(value, str | int | float | type)


def conversation(messages: list[Any], provider: str | None) -> list[Json]:
    """The neutral messages. The first is never kept, as many programs make a new system message for each call."""
    if len(messages) < 2:
        return neutral_messages(messages, provider)
    fields: list[Json] = []
    neutral: list[Json] = []
    earlier = _continued(messages, provider)
    if earlier and _equal([each.__dict__ for each in messages[1 : len(earlier.fields) + 1]], earlier.fields):
        new = messages[len(earlier.fields) + 1 :]
        fields = earlier.fields + [_copy(each.__dict__) for each in new]
        neutral = earlier.neutral + copied(neutral_messages(new, provider))
    # Copies are made only from the second call on: a program that rebuilds its messages would gain nothing.
    _conversations.appendleft(_Conversation(messages[-1], len(messages), provider, fields, neutral))
    return neutral_messages(messages[:1] if neutral else messages, provider) + neutral


def _continued(messages: list[Any], provider: str | None) -> _Conversation | None:
    for each in tuple(_conversations):
        if (
            each.length <= len(messages)
            and messages[each.length - 1] is each.last
            and each.provider == provider
        ):
            return each
    return None


def _copy(fields: Json) -> Json:
    if not _is_plain(fields["content"]):
        return {}  # Equal to no message's fields, so it is translated every time.
    return fields | {key: copied(fields[key]) for key in _CONTAINERS if key in fields}


def _equal(a: Any, b: Any) -> bool:
    try:
        return bool(a == b)
    except Exception:  # An artifact may be an array, or anything else.
        return False
