"""Finding the references that stand for a request exactly."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from agenttape.cassette import growth, verbatim
from agenttape.cassette.event import Event, Json, Turn, reply_message
from agenttape.cassette.quotes import Quotes
from agenttape.cassette.render import STYLES, AnyStyle, render
from agenttape.cassette.text import canonical, digest

_WORTH_SHARING = 120  # Characters. Anything shorter reads better repeated than referred to.
_REPLY_KEYS = ("role", "content", "tool_calls")


@dataclass(slots=True, eq=False)
class _Ask:
    """A tool call that a model asked for."""

    seq: int
    id: str
    arguments: str


@dataclass(slots=True, eq=False)
class _Result:
    """A tool's result that no prompt has carried yet."""

    seq: int
    event: Event
    answers: str | None
    asked_by: int | None
    """The model call that is known to have caused it."""


class References:
    """Is given a run's events in order, and remembers what later ones can refer to."""

    def __init__(self) -> None:
        self.chains: dict[Turn | None, bytes] = {None: b""}
        self.texts: dict[int, str] = {}
        self.heads: dict[int, str] = {}
        self.shared: dict[tuple[str, str], int] = {}
        self.continuable: dict[tuple[bytes, str], list[int]] = defaultdict(list)
        self.replies: dict[str, int] = {}
        self.first_seen: dict[str, tuple[int, int]] = {}
        self.requests: dict[int, Turn | None] = {}
        self.last_seen: dict[str, int] = {}
        self.nearest: dict[str, _Ask] = {}
        self.unanswered: dict[str, list[_Ask]] = defaultdict(list)
        self.results: dict[str | None, list[_Result]] = defaultdict(list)
        self.reruns: set[int] = set()
        self.quotes = Quotes()
        self.digests = growth.Digests()

    def request(self, seq: int, event: Event, after: set[int]) -> tuple[Json, set[int]]:
        """The stored request, and the events that it is certain to depend on."""
        if event.rerun:
            self.reruns.add(event.seq)
        if event.kind == "tool":
            return self._tool(seq, event, after)
        if event.kind != "llm":
            return event.head, set()
        packed = self._llm(seq, event, after)
        self._remember(seq, event)
        return packed

    def _tool(self, seq: int, event: Event, after: set[int]) -> tuple[Json, set[int]]:
        request = dict(event.head)
        given = request.pop("answers", None)
        if given not in self.nearest:
            given = None  # A framework made it up, for a call that came with no id.
        arguments = canonical(request.get("arguments", {}))
        asks = self.unanswered[event.name]
        fitting = [ask for ask in asks if (ask.id == given if given else ask.arguments == arguments)]
        own = [ask for ask in fitting if ask.seq in after]
        ask = next(iter(own or fitting), None)
        # Where two conversations asked for the same call, a guess must not become a rule of order.
        certain = ask.seq if ask and (own or len({each.seq for each in fitting}) == 1) else None
        answers = (ask.id if ask else None) or None
        if ask:
            asks.remove(ask)
        if answers:
            if self.nearest[answers].arguments == arguments:
                request.pop("arguments", None)
            request = {"answers": answers, **request}
        if event.succeeded and (event.parent is None or event.parent in self.reruns):
            self.results[answers].append(_Result(seq, event, answers, certain))
        self.quotes.remember(seq, event)
        return request, set() if certain is None else {certain}

    def _llm(self, seq: int, event: Event, after: set[int]) -> tuple[Json, set[int]]:
        head = self.heads[seq] = canonical(event.head)
        tail: list[Turn] = []
        turn, bases = event.turn, None
        while turn and not bases:
            if turn.message.get("role") == "assistant" and verbatim.is_usual(turn.message):
                bases = self.continuable.get((self.chain(turn.before), self._reply_text(turn.message)))
            if not bases:
                tail.append(turn)
                turn = turn.before
        tail.reverse()
        causes: set[int] = set()
        base = None
        if bases and turn:
            own = [each for each in bases if each in after]
            base = (own or bases)[-1]
            if own or len(bases) == 1:
                causes.add(base)
        request: Json = {}
        messages: list[Json] = []
        if base is not None and turn:
            extras = {key: value for key, value in turn.message.items() if key not in _REPLY_KEYS}
            if self.heads[base] == head:
                request = {"continues": base, **({"reply": extras} if extras else {})}
            else:
                if turn.before:
                    messages.append({"messages_of": base, "count": turn.before.length})
                messages.append({"response_of": base, **extras})
        if not request:
            request = {key: self._share(seq, key, value) for key, value in event.head.items()}
        messages += self._messages(seq, tail, causes)
        if messages:
            request["messages"] = messages
        return request, causes

    def _share(self, seq: int, key: str, value: object) -> object:
        if key == "tools" and isinstance(value, list):
            value = verbatim.wrap_tools(value)
        text = canonical(value)
        if key == "native" or len(text) < _WORTH_SHARING:
            return value
        first = self.shared.setdefault((key, text), seq)
        return value if first == seq else {"same_as": first}

    def _messages(self, seq: int, tail: list[Turn], causes: set[int]) -> list[Json]:
        stored: list[Json] = []
        # The request that last brought one of these messages is of the same conversation.
        texts = [self._text(turn.message) for turn in tail]
        source = next((self.last_seen[text] for text in reversed(texts) if text in self.last_seen), None)
        self.last_seen.update(dict.fromkeys(texts, seq))
        earlier = self._listed(source) if len(tail) > 2 else []
        places = {text: index for index, text in reversed(list(enumerate(earlier)))}
        at = 0
        while at < len(tail):
            text = texts[at]
            count = 0
            if (first := places.get(text)) is not None:
                limit = min(len(tail) - at, len(earlier) - first)
                while count < limit and earlier[first + count] == texts[at + count]:
                    count += 1
            if count > 1:
                stored.append({"messages_of": source, "first": first, "count": count})
            else:
                stored.append(self._message(seq, tail[at], text, causes))
            at += max(count, 1)
        return stored

    def _message(self, seq: int, turn: Turn, text: str, causes: set[int]) -> Json:
        message = turn.message
        if not (verbatim.is_usual(growth.added_part(message)) and message["role"]):
            return {verbatim.KEY: message}
        if message.get("role") == "assistant" and (source := self.replies.get(self._reply_text(message))):
            return {"response_of": source, **{k: v for k, v in message.items() if k not in _REPLY_KEYS}}
        if message.get("role") == "tool" and (reference := self._result(message, causes)):
            self.first_seen.setdefault(text, (seq, turn.length - 1))
            return reference
        source, index = self.first_seen.setdefault(text, (seq, turn.length - 1))
        if source != seq and (len(text) >= _WORTH_SHARING or message.get("role") == "tool"):
            return {"messages_of": source, **({"first": index} if index else {})}
        return self.quotes.quote(message)

    def _result(self, message: Json, causes: set[int]) -> Json | None:
        call_id, content = message.get("tool_call_id"), message.get("content", "")
        for waiting in (self.results.get(call_id, []), self.results[None][-32:]):
            for result in sorted(waiting, key=lambda result: result.asked_by not in causes):
                response = result.event.outcome
                value = response.get("result", response.get("items"))
                style = next((style for style in STYLES if render(value, style) == content), None)
                if style is None:
                    continue
                self.results[result.answers].remove(result)
                self.quotes.forget(result.seq)
                if result.asked_by in causes:
                    causes.add(result.seq)
                reference: Json = {"role": "tool", "result_of": result.seq}
                if value != content and type(content) is not AnyStyle:
                    reference["as"] = style
                known = ("role", "content", "tool_call_id" if call_id == result.answers else None)
                return reference | {key: value for key, value in message.items() if key not in known}
        return None

    def _remember(self, seq: int, event: Event) -> None:
        self.requests[seq] = event.turn
        self.quotes.remember(seq, event)
        if event.response is None:
            return
        reply = canonical(reply_message(event.response))
        self.continuable[self.chain(event.turn), reply].append(seq)
        self.replies[reply] = seq
        for call in event.response.get("tool_calls") or ():
            ask = _Ask(seq, call.get("id") or "", canonical(call.get("arguments", {})))
            self.nearest[ask.id] = ask
            self.unanswered[call["name"]].append(ask)

    def _listed(self, seq: int | None) -> list[str]:
        turn = None if seq is None else self.requests[seq]
        return [self._text(message) for message in turn.messages()] if turn else []

    def _text(self, message: Json) -> str:
        text = self.texts.get(id(message))
        if text is None:
            is_long = growth.can_grow(message)
            short = (
                {**growth.added_part(message), "content": [self.digests.of(message)]} if is_long else message
            )
            text = self.texts[id(message)] = canonical(short)
        return text

    def _reply_text(self, message: Json) -> str:
        if message.keys() <= set(_REPLY_KEYS):
            return self._text(message)
        return canonical({key: message[key] for key in _REPLY_KEYS if key in message})

    def chain(self, turn: Turn | None) -> bytes:
        """A digest of a whole conversation, exactly as it was sent."""
        for each in Turn.unseen(turn, self.chains):
            self.chains[each] = digest(self.chains[each.before].hex() + self._text(each.message))
        return self.chains[turn]
