"""`agenttape show`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import click

from agenttape.cassette.event import Json
from agenttape.cassette.run import Cassette
from agenttape.cli.secrets import redacted_run
from agenttape.cli.terminal import json_option, paint, say, say_json
from agenttape.errors import shown
from agenttape.matching.wording import called
from agenttape.storage.cassettes import load
from agenttape.text import counted, duration, printable
from agenttape.viewer.marks import MEANINGS
from agenttape.viewer.parts import Part
from agenttape.viewer.transcript import Entry, in_and_out, input_parts, transcript

_BAR = 24
_NAME = 40
_LABEL = 10
_MOST_LINES = 20
_MOST_CHARACTERS = 2000


@click.command("show")
@click.argument("cassette")
@click.option("--full", is_flag=True, help="Do not shorten long texts.")
@click.option("--timeline", "only_timeline", is_flag=True, help="Leave out the transcript.")
@json_option
def command(cassette: str, full: bool, only_timeline: bool, as_json: bool) -> None:
    """Print a run as a timeline and a transcript, with tokens."""
    run = redacted_run(load(cassette))
    entries = transcript(run)
    if as_json:
        say_json(_document(run, entries))
        return
    lines = [*_heading(run, entries), *_timeline(entries)]
    if not only_timeline:
        lines += _transcript(run, entries, full)
    say("\n".join(lines))


def _end(entries: list[Entry]) -> float:
    return max((entry.span.end_ms for entry in entries), default=0)


def _indent(entry: Entry) -> str:
    return "  " * min(entry.depth, 8)


def _marks(entry: Entry) -> list[str]:
    return [paint("failed" if mark == "failed" else "mark", mark) for mark in entry.marks]


def _heading(run: Cassette, entries: list[Entry]) -> Iterator[str]:
    usage, marks = run.usage, Counter(mark for entry in entries for mark in entry.marks)
    marked = ", ".join(f"{marks[mark]:,} {mark}" for mark in MEANINGS if marks[mark] and mark != "fork")
    figures = (
        _with_detail(counted(len(entries), "call"), marked),
        _with_detail(counted(usage.tokens_with_cache, "token"), in_and_out(usage)),
        run.forked_after is not None and f"forked after call {run.forked_after}",
        _end(entries) and duration(_end(entries)),
        run.recorded_at and f"recorded {printable(run.recorded_at)}",
    )
    yield f"{paint('heading', printable(shown(run.path or '')))}: {', '.join(each for each in figures if each)}"
    if run.note:
        yield paint("dim", printable(run.note.strip(), lines=True))


def _with_detail(figure: str, detail: str) -> str:
    return f"{figure} ({detail})" if detail else figure


def _timeline(entries: list[Entry]) -> Iterator[str]:
    if not entries:
        return
    yield ""
    names = [(_indent(entry) + called(entry.event))[:_NAME] for entry in entries]
    width, digits = max(map(len, names)), max(len(str(entry.event.seq)) for entry in entries)
    is_timed, axis = _end(entries) > 0, max(entry.span.bar[1] for entry in entries)
    for entry, name in zip(entries, names, strict=True):
        event = entry.event
        cells = [str(event.seq).rjust(digits), name.ljust(width)]
        if is_timed:
            cells.append(_bar(entry, axis))
            cells.append(("" if event.duration_ms is None else duration(event.duration_ms)).rjust(7))
        if entry.span.is_parallel:
            cells.append(paint("dim", "parallel"))
        if tokens := in_and_out(entry.usage):
            cells.append(tokens)
        yield "  ".join(cells + _marks(entry)).rstrip()


def _bar(entry: Entry, axis: float) -> str:
    start, end = (round(place / axis * _BAR) for place in entry.span.bar)
    first = min(start, _BAR - 1)
    last = max(end, first + 1)
    bar = paint("failed" if "failed" in entry.marks else entry.event.kind, "#" * (last - first))
    return paint("dim", "." * first) + bar + paint("dim", "." * (_BAR - last))


def _transcript(run: Cassette, entries: list[Entry], full: bool) -> Iterator[str]:
    for part in input_parts(run):
        yield ""
        yield from _part(part, full)
    for entry in entries:
        indent = _indent(entry)
        yield ""
        yield indent + "  ".join(
            [paint("heading", f"{entry.event.seq} {called(entry.event)}"), *_marks(entry)]
        )
        yield from (f"{indent}  {line}" for part in entry.parts for line in _part(part, full))


def _part(part: Part, full: bool) -> Iterator[str]:
    whole = part.text.replace("\r\n", "\n").rstrip("\n")
    text = whole if full else "\n".join(whole[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
    lines = printable(text, lines=True).split("\n")
    if part.caption:
        lines.insert(0, paint("dim", f"({printable(part.caption)})"))
    if len(text) < len(whole):
        lines.append(paint("dim", f"({counted(len(whole) - len(text), 'more character')}: see --full)"))
    yield f"{paint(part.label, printable(part.label).ljust(_LABEL))} {lines[0]}"
    yield from (f"{' ' * _LABEL} {line}" for line in lines[1:])


def _document(run: Cassette, entries: list[Entry]) -> Json:
    """The events as the file has them: resolved, their requests would grow with the square of the run."""
    stored = dict(zip(run.events, run.stored, strict=True))
    return {
        "path": shown(run.path or ""),
        "recorded_at": run.recorded_at,
        "note": run.note,
        "inputs": run.start.get("inputs"),
        "forked_after": run.forked_after,
        "usage": run.usage.stored(),
        "duration_ms": _end(entries),
        "events": [
            {
                **stored[entry.event],
                "seq": entry.event.seq,
                "started_ms": entry.span.start_ms,
                "failed": "failed" in entry.marks,
                "marks": entry.marks,
                "transcript": [_part_document(part) for part in entry.parts],
            }
            for entry in entries
        ],
    }


def _part_document(part: Part) -> Json:
    document = {"label": part.label, "text": part.text}
    return document | {"caption": part.caption} if part.caption else document
