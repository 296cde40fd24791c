"""A run as a reader wants it: each call with what was new in it. `show` and `view` both print this."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

from agenttape.cassette.event import FORMAT_2_KEYS, Event, Json, Turn
from agenttape.cassette.growth import Growth, growth_of
from agenttape.cassette.render import STYLES, render
from agenttape.cassette.run import Cassette
from agenttape.cassette.usage import Usage
from agenttape.drift.masks import Masks
from agenttape.drift.steps import Step, Steps, TracedMessage
from agenttape.matching.keys import Reducer
from agenttape.matching.match import Match
from agenttape.viewer.marks import first_call_of_fork, marks_of
from agenttape.viewer.parts import Part, message_parts, outcome_parts, part, request_parts
from agenttape.viewer.timing import Span, spans

_RECENT_PROMPTS = 8
_SHORTEST_SCRATCHPAD = 40
"""The length below which a prompt reads better whole, although it starts like an earlier one."""


@dataclass
class Entry:
    """One call as `agenttape show` and the viewer present it."""

    event: Event
    depth: int
    span: Span
    usage: Usage
    marks: list[str]
    parts: list[Part]
    """The request, less what an entry above shows, and then the outcome."""


def transcript(cassette: Cassette) -> list[Entry]:
    """Returns an entry for each event, with nested calls right below the call that made them."""
    steps = Steps(cassette.events, Reducer(Match()), Masks(()))
    first_of_fork = first_call_of_fork(cassette)
    times = spans(cassette.events, first_of_fork)
    prompts = _Prompts(steps)
    counted_responses: set[str] = set()
    entries = []
    stack = [(step, 0) for step in reversed(steps.top)]
    while stack:
        step, depth = stack.pop()
        event = step.event
        parts = prompts.new_parts(step) if event.kind == "llm" else request_parts(event)
        parts += outcome_parts(step)
        if event.unkept:
            parts.append(Part("not kept", event.unkept))
        usage = Usage.of([event], counted_responses)
        marks = marks_of(step, event.seq == first_of_fork)
        entries.append(Entry(event, depth, times[event.seq], usage, marks, parts))
        stack += [(child, depth + 1) for child in reversed(step.children)]
    return entries


def input_parts(cassette: Cassette) -> list[Part]:
    """Returns what a Recorder's run was started with."""
    return [part("inputs", cassette.start["inputs"])] if "inputs" in cassette.start else []


def state_parts(cassette: Cassette) -> list[Part]:
    """Returns what a Recorder's run first read from its checkpointers, stores and sessions."""
    reads = cassette.start.get("starting_state") or ()
    return [part("state", {k: v for k, v in read.items() if k != "source"}, read["source"]) for read in reads]


def in_and_out(usage: Usage) -> str:
    """Returns the tokens in words, such as `9,003 in, 9,000 of them cached, 12 out`. Empty if there are none."""
    if not usage.tokens_with_cache:
        return ""
    cached = f", {usage.cached_input_tokens:,} of them cached" if usage.cached_input_tokens else ""
    return f"{usage.total_input_tokens:,} in{cached}, {usage.output_tokens:,} out"


class _Prompts:
    """Is given a run's model calls in order, and finds what each sent that the reader has not seen."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._seen: set[int] = set()
        self._settings: dict[str, Json] = {}
        self._recent: deque[Json] = deque(maxlen=_RECENT_PROMPTS)
        self._sent_by = {id(step.turn.message): step.event.seq for step in reversed(steps.all) if step.turn}

    def new_parts(self, step: Step) -> list[Part]:
        parts = self._changed_settings(step.event)
        for turn in self._new_turns(step):
            parts += self._message_parts(turn.message)
        return parts

    def _message_parts(self, message: Json) -> list[Part]:
        growth = growth_of(message) or self._growth_of_short_prompt(message)
        if growth is None:
            return message_parts(message)
        seq = self._sent_by.get(id(growth.earlier))
        caption = "added to an earlier prompt" if seq is None else f"added to the prompt of call {seq}"
        return [part(str(message.get("role")), growth.added, caption)]

    def _growth_of_short_prompt(self, message: Json) -> Growth | None:
        """A scratchpad is held as plain text while it is short. The reader still wants only what each step adds."""
        text = message.get("content")
        if not isinstance(text, str) or message.get("role") in ("assistant", "tool"):
            return None
        extended = [
            each for each in self._recent if text != each["content"] and text.startswith(each["content"])
        ]
        if len(text) >= _SHORTEST_SCRATCHPAD and id(message) in self._sent_by:
            self._recent.append(message)
        return Growth(extended[-1], text[len(extended[-1]["content"]) :]) if extended else None

    def _changed_settings(self, event: Event) -> list[Part]:
        """Returns a model's settings and headers, at its first call and wherever they change."""
        before = self._settings.get(event.name, {})
        now = self._settings[event.name] = {
            key: event.head[key] for key in FORMAT_2_KEYS if event.head.get(key)
        }
        return [part(key, now.get(key, {})) for key in FORMAT_2_KEYS if now.get(key) != before.get(key)]

    def _new_turns(self, step: Step) -> list[Turn]:
        fresh: list[Turn] = []
        turn = step.turn
        while turn and id(turn) not in self._seen:
            # The last message is the question, even if it was asked before.
            is_new = turn is step.turn or id(turn.message) not in self._seen
            if is_new and not _repeats_a_call(turn, self._steps.message_at(turn)):
                fresh.append(turn)
            self._seen |= {id(turn), id(turn.message)}
            turn = turn.before
        if not fresh and step.turn and not self._steps.message_at(step.turn).source:
            return [step.turn]
        return fresh[::-1]


def _repeats_a_call(turn: Turn, traced: TracedMessage) -> bool:
    if traced.source is None or traced.role != "tool":
        return traced.source is not None
    result = traced.source.response.get("result")
    return any(turn.message.get("content") == render(result, style) for style in STYLES)
