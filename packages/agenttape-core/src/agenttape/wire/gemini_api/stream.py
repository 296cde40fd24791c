"""The chunks of a Gemini stream. Each has the shape of a whole reply, and holds the next parts.

A label lists what a chunk holds, with commas between:

| step | stands for |
| --- | --- |
| `text 0` | the next piece of the text of part 0 |
| `last 0` | the same, with the part's other keys, such as its signature |
| `rest 0` | those other keys, on an empty text |
| `part 0` | a part that comes whole |
| `empty` | a part with an empty text |
| `piece` | a piece of a call, which has no usual form |
| `end` | all of the candidate's other keys, such as `finishReason` |
| `with KEY` | one of those keys |
| `candidate 1` | the steps that follow are of this candidate, and not of the first |
| `nothing` | no candidate |
| `usage 46 22` | the tokens counted so far, where these are not the final counts |
"""

from __future__ import annotations

from itertools import groupby
from typing import Any

from agenttape.cassette.event import Json
from agenttape.wire import patch
from agenttape.wire.gemini_api import running_usage
from agenttape.wire.gemini_api.partial_calls import PartialCall, is_piece
from agenttape.wire.templates.grammar import ENVELOPE, OTHER, Folded, Grammar, Plan, Take, is_json

_NOTHING = "nothing"
_USAGE = "usageMetadata"
_TEXT_KEYS = ("text", "thought")
_IN_EVERY_CHUNK = ("content", "index")
# Each chunk holds only the new items of the lists in these.
_GROWING = ("citationMetadata", "logprobsResult")


class _Candidate:
    """What the chunks of one candidate add up to."""

    def __init__(self, place: int, folded: Folded) -> None:
        self.place, self._folded = place, folded
        self.fields: Json = {}
        self._parts: list[Json] = []
        self._texts: dict[int, list[str]] = {}
        self._call: PartialCall | None = None

    def add(self, chunk: Json) -> list[str]:
        """Takes in one chunk of this candidate, and returns the steps for its parts."""
        for key, value in chunk.items():
            if key == "content":
                value = {**self.fields.get(key, {}), **value}
            elif key in _GROWING and key in self.fields:
                value = _grown(self.fields[key], value)
            if value or key not in self.fields:
                self.fields[key] = value
        return [self._add_part(part) for part in chunk.get("content", {}).get("parts") or ()]

    def _add_part(self, part: Json) -> str:
        if is_piece(part) or (self._call and self._call.is_open and "functionCall" in part):
            if not (self._call and self._call.is_open):
                self._call = PartialCall()
                self._parts.append(self._call.part)
            self._call.add(part)
            return "piece"
        text, has_more = part.get("text"), bool(part.keys() - set(_TEXT_KEYS))
        if text == "" and not has_more:
            return "empty"
        if isinstance(text, str) and self._is_continued_by(part):
            self._parts[-1].update(part)
        else:
            self._parts.append(dict(part))
            if not (text and isinstance(text, str)):
                return f"part {len(self._parts) - 1}"
        at = len(self._parts) - 1
        if not text:
            return f"rest {at}"
        self._texts.setdefault(at, []).append(text)
        self._folded.add(_channel(self.place, at), text)
        return f"{'last' if has_more else 'text'} {at}"

    def _is_continued_by(self, part: Json) -> bool:
        """A signature ends a text, since it belongs to the text that came before it."""
        if len(self._parts) - 1 not in self._texts:
            return False
        last = self._parts[-1]
        return last.keys() <= set(_TEXT_KEYS) and last.get("thought") == part.get("thought")

    def whole(self) -> Json:
        for at, pieces in self._texts.items():
            self._parts[at]["text"] = "".join(pieces)
        if "parts" not in self.fields.get("content", {}):
            return self.fields
        return {**self.fields, "content": {**self.fields["content"], "parts": self._parts}}

    def other_steps(self, chunk: Json) -> list[str]:
        """The steps for those keys of a chunk that have their final value."""
        keys = [key for key in self.fields if key not in _IN_EVERY_CHUNK]
        final = [key for key in keys if key in chunk and patch.same(chunk[key], self.fields[key])]
        if final == keys and "finishReason" in keys:
            return ["end"]
        return [f"with {key}" for key in final if key.isalnum()]


class GeminiGrammar(Grammar):
    """Describes the chunks of a streamed Gemini reply. They have no `type`, so none is sent under a name."""

    def fold(self, events: list[Json]) -> Folded:
        folded = Folded()
        indexes = sorted({index for event in events for index, _ in _indexed(event)})
        candidates = {index: _Candidate(place, folded) for place, index in enumerate(indexes)}
        seen: list[list[tuple[_Candidate, Json, list[str]]]] = []
        for event in events:
            folded.body.update({key: value for key, value in event.items() if key != ENVELOPE})
            seen.append([(candidates[at], chunk, candidates[at].add(chunk)) for at, chunk in _indexed(event)])
        if candidates:
            folded.body["candidates"] = [candidate.whole() for candidate in candidates.values()]
        for event, chunks in zip(events, seen, strict=True):
            steps: list[str] = []
            for candidate, chunk, of_parts in chunks:
                own = of_parts + candidate.other_steps(chunk)
                if steps or candidate.place or not own:
                    steps.append(f"candidate {candidate.place}")
                steps += own
            label = ", ".join(steps) or _NOTHING
            if _USAGE in event and not patch.same(event[_USAGE], folded.body[_USAGE]):
                label += f", usage {running_usage.dump(event[_USAGE])}"
            folded.labels.append(label if is_json(event) else OTHER)
        return folded

    def event(self, label: str, body: Json, take: Take, request_body: Json) -> Json | None:
        label, _, counts = label.partition(", usage ")
        if counts:
            body = {**body, _USAGE: running_usage.load(counts, body[_USAGE])}
        if label == _NOTHING:
            return {key: value for key, value in body.items() if key != "candidates"}
        chunks: list[Json] = []
        for step in label.split(", "):
            verb, _, operand = step.partition(" ")
            if verb == "candidate" or not chunks:
                place = int(operand) if verb == "candidate" else 0
                candidate = body["candidates"][place]
                chunks.append({key: candidate[key] for key in _IN_EVERY_CHUNK if key in candidate})
                parts: list[Json] = []
                if "parts" in candidate.get("content", {}):
                    chunks[-1]["content"] = {**candidate["content"], "parts": parts}
            if verb == "end":
                chunks[-1].update({key: candidate[key] for key in candidate if key not in _IN_EVERY_CHUNK})
            elif verb == "with":
                chunks[-1][operand] = candidate[operand]
            elif verb != "candidate":
                parts.append(_part(verb, operand, place, candidate, take))
                if step == label and verb == "text" and not parts[-1]["text"]:
                    return None  # An edit has made the text shorter.
        return {**body, "candidates": chunks}

    def plan(self, body: Json, request_body: Json) -> tuple[Plan, Plan]:
        start: Plan = []
        ending: Plan = []
        for place, candidate in enumerate(body.get("candidates") or ()):
            parts = candidate.get("content", {}).get("parts") or []
            steps = _planned_parts(place, parts)
            # The ending shares a chunk with the last calls, and follows a text in a chunk of its own.
            last = [] if not steps else ["empty"] if steps[-1][1] else [steps.pop()[0]]
            prefix = f"candidate {place}, " if place else ""
            start += [(prefix + label, channel) for label, channel in steps]
            ending.append((prefix + ", ".join([*last, "end"]), None))
        return start, ending or [(_NOTHING, None)]

    def content_channels(self, body: Json) -> list[str]:
        parts = enumerate(patch.dig(body, ("candidates", 0, "content", "parts")) or ())
        return [_channel(0, at) for at, part in parts if part.get("text") and not part.get("thought")]

    def is_whole(self, events: list[Json], request_body: Json) -> bool:
        if any(patch.dig(event, ("promptFeedback", "blockReason")) for event in events):
            return True
        finished = {
            str(chunk.get("index", position))
            for event in events
            if isinstance(event.get("candidates"), list)
            for position, chunk in enumerate(event["candidates"])
            if patch.dig(chunk, ("finishReason",))
        }
        config = request_body.get("generationConfig") or request_body.get("generation_config")
        wanted = patch.dig(config, ("candidateCount",)) or patch.dig(config, ("candidate_count",))
        return len(finished) >= (wanted if type(wanted) is int else 1)


def _indexed(event: Json) -> list[tuple[Any, Json]]:
    """A chunk's candidates, each with its index."""
    return [
        (each.get("index", position), each) for position, each in enumerate(event.get("candidates") or ())
    ]


def _channel(place: int, at: int | str) -> str:
    return f"candidates.{place}.content.parts.{at}.text"


def _grown(earlier: Json, later: Json) -> Json:
    lists = {key: earlier[key] + later[key] for key in later if isinstance(earlier.get(key), list)}
    return {**earlier, **later, **lists}


def _part(verb: str, operand: str, place: int, candidate: Json, take: Take) -> Json:
    """The usual part for a step."""
    if verb == "empty":
        return {"text": ""}
    if verb == "piece":
        return {"functionCall": {}}
    part: Json = candidate["content"]["parts"][int(operand)]
    if verb == "part":
        return part
    if verb == "text":
        part = {key: value for key, value in part.items() if key in _TEXT_KEYS}
    return {**part, "text": "" if verb == "rest" else take(_channel(place, operand))}


def _planned_parts(place: int, parts: list[Json]) -> Plan:
    """Each text comes in pieces, and the parts between two texts come in one chunk."""
    steps: Plan = []
    for are_texts, run in groupby(range(len(parts)), lambda at: bool(parts[at].get("text"))):
        if not are_texts:
            steps.append((", ".join(f"part {at}" for at in run), None))
            continue
        for at in run:
            steps.append((f"text {at}", _channel(place, at)))
            if parts[at].keys() - set(_TEXT_KEYS):
                steps.append((f"rest {at}", None))
    return steps
