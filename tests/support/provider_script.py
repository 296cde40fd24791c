"""What a test tells FakeProvider to answer, and what it is told about each request."""

import json
import threading
from dataclasses import dataclass, field


class Calls:
    """Ask for tools: Calls(("name", {"a": 1}), ...). Arguments given as a str are sent as they are."""

    def __init__(self, *calls, text=None):
        self.calls = calls
        self.text = text


@dataclass
class Status:
    """Answer with an HTTP error. The SDKs retry some of these unless max_retries is 0."""

    code: int
    message: str = "scripted error"
    headers: dict | None = None


@dataclass
class Delayed:
    """Wait before answering."""

    reply: object
    seconds: float


@dataclass
class Dropped:
    """Cut the connection after the first delta of a stream, or half way through a plain body."""

    reply: object = "this answer is cut short"


@dataclass
class Held:
    """Pause after the first delta of a stream (or before a plain answer) until release() is called."""

    reply: object = "this answer is held back"
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self.released.set()


@dataclass
class Request:
    """One request, seen the same way for every API."""

    path: str
    body: dict

    @property
    def messages(self):
        if "contents" in self.body:
            return _gemini_messages(self.body)
        items = self.body.get("messages") or self.body.get("input") or self.body.get("prompt") or []
        items = [items] if isinstance(items, str) else items
        return [item if isinstance(item, dict) else {"role": "user", "content": item} for item in items]

    @property
    def last_text(self):
        """The text of the last message, be it the user's or a tool's."""
        last = self.messages[-1] if self.messages else {}
        return _text(last.get("content", last.get("output")))

    @property
    def tool_results(self):
        """The text of every tool result in the conversation, oldest first."""
        results = []
        for message in self.messages:
            content = message.get("content", message.get("output"))
            if message.get("role") == "tool" or message.get("type") == "function_call_output":
                results.append(_text(content))
            elif isinstance(content, list):
                results += [
                    _text(b) for b in content if isinstance(b, dict) and b.get("type") == "tool_result"
                ]
        return results

    @property
    def turn(self):
        """How many times the model has already spoken in this conversation: 0 at first."""
        # The Responses API spreads one turn over several items.
        spoke = [
            m.get("role") == "assistant" or m.get("type") in ("function_call", "reasoning")
            for m in self.messages
        ]
        return sum(now and not before for before, now in zip([False, *spoke], spoke, strict=False))


def _text(content):
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("text", content.get("content")))
    return "" if content is None else str(content)


def _gemini_messages(body):
    """The conversation, in the shape of OpenAI's chat, as far as `Request` reads it."""
    found = []
    for turn in body["contents"]:
        parts = turn.get("parts", [])
        for part in parts:
            if result := part.get("functionResponse") or part.get("function_response"):
                value = result["response"]
                value = next(iter(value.values())) if len(value) == 1 else value
                found.append(
                    {"role": "tool", "content": value if isinstance(value, str) else json.dumps(value)}
                )
        if turn.get("role") == "model" or any("text" in part for part in parts):
            role = "assistant" if turn.get("role") == "model" else "user"
            found.append({"role": role, "content": "".join(part.get("text", "") for part in parts)})
    return found
