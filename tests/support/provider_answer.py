"""A scripted reply made ready for any API's wire format."""

import json
import re
import time
import uuid

from tests.support.provider_script import Calls


class Delta(dict):
    """A stream event that carries part of the answer, as opposed to one that frames it."""


class Answer:
    def __init__(self, reply, request):
        if not isinstance(reply, str | Calls):
            raise TypeError(f"a reply is a str, Calls, Status, Held, Delayed or Dropped, not {reply!r}")
        reply = Calls(text=reply) if isinstance(reply, str) else reply
        self.body, self.path = request.body, request.path
        self.model = request.body.get("model", "fake-model")
        self.created = int(time.time())
        self.text = reply.text
        self.calls = [
            (name, args if isinstance(args, str) else json.dumps(args)) for name, args in reply.calls
        ]
        self.input_tokens = 10 * len(request.messages)
        self.output_tokens = len(words(self.text)) + 5 * len(self.calls)
        self.total_tokens = self.input_tokens + self.output_tokens


def new_id(prefix):
    return prefix + uuid.uuid4().hex[:24]


def words(text):
    """The deltas of a text: a word each, or two halves of a single word."""
    pieces = re.findall(r"\s*\S+|\s+", text or "")
    return halves(text) if len(pieces) == 1 else pieces


def halves(text):
    middle = len(text) // 2
    return [piece for piece in (text[:middle], text[middle:]) if piece]
