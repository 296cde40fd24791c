"""What a scripted model says."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agenttape.cassette.event import Json
from agenttape.errors import UsageError


@dataclass(frozen=True)
class ToolCall:
    """The model asks for a tool. Text in place of `arguments` is sent as it is, valid JSON or not."""

    name: str
    arguments: Mapping[str, Any] | str = field(default_factory=dict)
    id: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name):
            raise UsageError(f"a ToolCall needs the tool's name, not {self.name!r}")
        try:
            json.dumps(
                self.arguments if isinstance(self.arguments, str) else dict(self.arguments), allow_nan=False
            )
        except (TypeError, ValueError) as error:
            raise UsageError(
                f"the arguments of ToolCall {self.name} must be a JSON object: {error}"
            ) from None

    def stored(self, default_id: str) -> Json:
        arguments = self.arguments
        try:
            parsed = json.loads(arguments if isinstance(arguments, str) else json.dumps(dict(arguments)))
        except ValueError:
            parsed = None
        arguments = parsed if isinstance(parsed, dict) else arguments
        return {"id": self.id or default_id, "name": self.name, "arguments": arguments}


@dataclass(frozen=True)
class Reply:
    """One whole reply of a scripted model."""

    text: str = ""
    tool_calls: Sequence[ToolCall] | ToolCall = ()
    usage: Mapping[str, int] | tuple[int, int] | None = None
    """`input_tokens` and `output_tokens`. By default, a token for every four characters of each."""
    finish_reason: str | None = None
    chunks: Sequence[str] | Sequence[int] | None = None
    """A stream's pieces of text, or their lengths. By default, a word each."""

    def __post_init__(self) -> None:
        calls = [self.tool_calls] if isinstance(self.tool_calls, ToolCall) else list(self.tool_calls or ())
        if not all(isinstance(call, ToolCall) for call in calls):
            raise UsageError(f"a Reply's tool_calls must be ToolCalls, not {self.tool_calls!r}")
        object.__setattr__(self, "tool_calls", calls)
        if not isinstance(self.text, str | None):
            raise UsageError(f"a Reply's text must be a str, not {self.text!r}")
        if not isinstance(self.chunks, list | tuple | None) or not all(
            isinstance(chunk, str) or (type(chunk) is int and chunk >= 0) for chunk in self.chunks or ()
        ):
            raise UsageError(f"a Reply's chunks must be a list of texts or of lengths, not {self.chunks!r}")
        if pieces := [chunk for chunk in self.chunks or () if isinstance(chunk, str)]:
            if self.text and self.text != "".join(pieces):
                raise UsageError(f"a Reply's chunks must add up to its text, {self.text!r}")
            object.__setattr__(self, "text", "".join(pieces))
        self._usage()

    def _usage(self) -> Json | None:
        usage: Any = self.usage
        if usage is None:
            return None
        names = ("input_tokens", "output_tokens")
        if isinstance(usage, tuple | list) and len(usage) == 2:
            usage = dict(zip(names, usage, strict=True))
        elif not isinstance(usage, Mapping):
            usage = {name: getattr(usage, name, None) for name in names}
        if not usage.keys() <= {*names, "total_tokens"} or not all(
            type(n) is int and n >= 0 for n in usage.values()
        ):
            raise UsageError(f"a Reply's usage must give input_tokens and output_tokens, not {self.usage!r}")
        return {name: usage.get(name, 0) for name in names}

    def stored(self, number: int, prompt_size: int) -> Json:
        """The response for the run's model call of this number."""
        assert isinstance(self.tool_calls, list)
        text = self.text or ""
        calls = [call.stored(f"call_{number}_{index}") for index, call in enumerate(self.tool_calls, 1)]
        size = len(text) + sum(len(call["name"]) + len(json.dumps(call["arguments"])) for call in calls)
        chunks = self.chunks or re.findall(r"\s*\S+|\s+", text)
        return {
            "content": text,
            "tool_calls": calls,
            "finish_reason": self.finish_reason,
            "usage": self._usage() or {"input_tokens": -(-prompt_size // 4), "output_tokens": -(-size // 4)},
            "chunks": [len(chunk) if isinstance(chunk, str) else chunk for chunk in chunks],
        }


def as_reply(given: Any) -> Reply:
    if isinstance(given, Reply):
        return given
    if isinstance(given, str):
        return Reply(given)
    if isinstance(given, ToolCall):
        return Reply(tool_calls=[given])
    if isinstance(given, list | tuple) and given and all(isinstance(call, ToolCall) for call in given):
        return Reply(tool_calls=given)
    raise UsageError(
        "a reply is a str, a ToolCall, a list of ToolCalls, a Reply, an exception, or a function of the "
        f"request; not {given!r}"
    )
