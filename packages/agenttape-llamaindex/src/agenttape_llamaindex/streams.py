"""A stream whose chunks each repeat all the text so far, in linear size.

`stream` lists how each chunk's template differs from the one before it, `times` counting equal ones. A
template's `takes` names the texts that move on by one piece. `cuts` has the lengths of the pieces.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from agenttape import wire
from agenttape.adapter import Json, split
from agenttape.wire import patch, spelling_of
from agenttape_llamaindex import templates
from agenttape_llamaindex.model_types import AnyLLM, Response
from agenttape_llamaindex.response_fields import (
    Edited,
    ResponseTexts,
    base_template,
    read_fields,
    word_by_word,
)

Step = tuple[Json, Callable[[str], Any]]
"""A chunk's template, and what resolves its references."""


class ChunkRecord(NamedTuple):
    """Holds a chunk's neutral fields, new text, new reasoning and flattened form, as they were on arrival."""

    fields: Json
    delta: str | None
    thought: str
    tree: Any = None


def record_chunk(llm: AnyLLM, chunk: Response, tree: Any = None) -> ChunkRecord:
    extras = (chunk.additional_kwargs, getattr(getattr(chunk, "message", None), "additional_kwargs", {}))
    thought = next((each["thinking_delta"] for each in extras if type(each.get("thinking_delta")) is str), "")
    return ChunkRecord(read_fields(llm, chunk), chunk.delta, thought, tree)


def summary(records: list[ChunkRecord]) -> Json:
    """The neutral fields of a whole stream."""
    response: Json = {}
    for each in records:
        response.update(each.fields)
    pieces = [piece for piece in _content_pieces(records) if piece]
    text = "".join(pieces)
    if text and response.get("content", "") in text:
        response.update(content=text, chunks=[len(piece) for piece in pieces])
    if (thoughts := "".join(each.thought for each in records)) and response.get("reasoning", "") in thoughts:
        response["reasoning"] = thoughts
    return response


def _reasoning_pieces(records: list[ChunkRecord]) -> list[str]:
    if any(each.thought for each in records):
        return [each.thought for each in records]
    return _growth([each.fields.get("reasoning", "") for each in records])


def _content_pieces(records: list[ChunkRecord]) -> list[str]:
    if any(each.delta for each in records):
        return [str.__str__(each.delta or "") for each in records]
    return _growth([each.fields.get("content", "") for each in records])


def _growth(texts: list[str]) -> list[str]:
    """What each text adds to those before it, whether it repeats them or not."""
    pieces, so_far = [], ""
    for text in texts:
        pieces.append(text.removeprefix(so_far) if text.startswith(so_far) else text)
        so_far += pieces[-1]
    return pieces


def _argument_pieces(records: list[ChunkRecord], number: int) -> list[str]:
    """Some LLMs give a call's text so far. Others parse it, and have only its latest piece, in `raw`."""
    texts, pieces = [], []
    for each in records:
        blocks = patch.dig(each.tree, ("message", "blocks")) or ()
        given = [block.get("tool_kwargs") for block in blocks if block.get("@") == "ToolCallBlock"]
        texts.append(given[number] if number < len(given) and isinstance(given[number], str) else "")
        latest = len(each.fields.get("tool_calls", ())) == number + 1
        pieces.append(_json_piece(each) if latest else "")
    return _growth(texts) if any(texts) else pieces


def _json_piece(records: ChunkRecord) -> str:
    piece = patch.dig(records.tree, ("raw", "delta", "partial_json"))
    return piece.removeprefix("@") if isinstance(piece, str) else ""


def dump(records: list[ChunkRecord], chat: bool) -> tuple[Json, Json]:
    response = summary(records)
    pieces = {
        "content": _content_pieces(records),
        "reasoning": _reasoning_pieces(records),
    }
    spellings = {}
    for number, call in enumerate(response.get("tool_calls", ())):
        text = "".join(pieces.setdefault(f"json {number}", _argument_pieces(records, number)))
        if text and patch.same(wire.parse_arguments(text), call["arguments"]):
            spellings[str(number)] = spelling_of(text, call["arguments"])
    texts = ResponseTexts(response, spellings)
    pieces = {name: each for name, each in pieces.items() if "".join(each) == texts.whole[name] != ""}
    # The arguments of a provider's own tools are no neutral field. They too are kept joined, so a secret is found.
    others = [
        "" if any(cut[index] for cut in pieces.values()) else _json_piece(each)
        for index, each in enumerate(records)
    ]
    if other := "".join(others):
        pieces["other"], texts.whole["other"] = others, other
    cuts = {
        name: [len(piece) for piece in each if piece] for name, each in pieces.items() if name != "content"
    }
    texts = _start(texts, pieces)
    steps: list[Json] = []
    before = _first(chat)
    for index, each in enumerate(records):
        texts = texts.after({name: cut[index] for name, cut in pieces.items() if cut[index]})
        template = {**templates.refer(each.tree, texts.reference), "takes": ", ".join(texts.pieces)}
        if (change := patch.diff(before, template)) or not steps:
            steps.append(change)
        else:
            steps[-1]["times"] = steps[-1].get("times", 1) + 1
        before = template
    native = {"stream": steps, "cuts": cuts, "spellings": spellings, "other": other}
    if len(steps) == 1 and steps[0].keys() <= {"times"} and not cuts:
        return response, {}
    return response, {key: value for key, value in native.items() if value or key == "stream"}


def _first(chat: bool) -> Json:
    return {**base_template({"content": "-"}, chat), "delta": "@piece content", "takes": "content"}


def _start(texts: ResponseTexts, streamed: Any) -> ResponseTexts:
    """Returns the texts before the first chunk. One that does not come in pieces is whole from the start."""
    return texts.after({name: text for name, text in texts.whole.items() if name not in streamed}, first=True)


def recorded(response: Json, native: Json, chat: bool) -> Iterator[Step]:
    """The chunks as they were. Of a text that an edit has shortened, the chunks left with nothing are dropped."""
    texts = ResponseTexts(response, native.get("spellings"))
    texts.whole["other"] = native.get("other", "")
    cuts = {**native.get("cuts", {}), **({"content": response["chunks"]} if response.get("chunks") else {})}
    if not cuts.keys() <= texts.whole.keys():
        raise Edited
    pieces = {name: iter(split(texts.whole[name], lengths)) for name, lengths in cuts.items()}
    texts = _start(texts, pieces)
    steps, template = native["stream"], _first(chat)
    for step in steps:
        template = patch.apply(template, {key: value for key, value in step.items() if key != "times"})
        takes = [name for name in template["takes"].split(", ") if name]
        if "content" in takes and "content" not in pieces:
            raise Edited
        for _ in range(step.get("times", 1)):
            texts = texts.after({name: next(pieces[name], "") for name in takes})
            last = step is steps[-1] and "times" not in step
            if last or not takes or any(texts.pieces.values()):
                yield {key: value for key, value in template.items() if key != "takes"}, texts.resolve


def synthesized(response: Json, chat: bool, *, whole: bool) -> Iterator[Step]:
    """Chunks as providers usually send them: reasoning, text, then each call's arguments, piece by piece."""
    texts = ResponseTexts(response)
    steps = [
        (name, piece)
        for name in sorted(texts.whole, key=lambda name: name != "reasoning")
        for piece in _cut(texts.whole[name], response.get("chunks") if name == "content" else None)
    ]
    texts = _start(texts, texts.whole)
    steps = steps or ([("content", "")] if whole else [])
    for number, (name, piece) in enumerate(steps, 1):
        texts = texts.after({name: piece})
        begun = [
            call for n, call in enumerate(texts.calls) if texts.so_far[f"json {n}"] or number == len(steps)
        ]
        so_far = {**response, **texts.so_far, "tool_calls": begun}
        template = {**base_template(so_far, chat, whole and number == len(steps)), "delta": "@piece content"}
        if name == "reasoning":
            template["additional_kwargs"] = {"thinking_delta": "@piece reasoning"}
        yield template, texts.resolve


def _cut(text: str, lengths: list[int] | None) -> list[str]:
    return split(text, lengths) if lengths else word_by_word(text)
