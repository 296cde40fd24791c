"""`agenttape show`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from agenttape.cassette.event import Json
from agenttape.cassette.run import Cassette
from agenttape.cassette.usage import Usage
from agenttape.cli.secrets import redacted_run
from agenttape.cli.terminal import json_option, paint, say, say_json
from agenttape.errors import shown
from agenttape.matching.wording import called
from agenttape.storage.cassettes import load
from agenttape.text import counted, duration, printable
from agenttape.viewer.transcript import Entry, Part, transcript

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
    entries = transcript(run.events)
    if as_json:
        say_json(_document(run, entries))
        return
    lines = [*_heading(run, entries), *_timeline(entries)]
    for entry in () if only_timeline else entries:
        indent = _indent(entry)
        lines += ["", indent + paint("heading", f"{entry.event.seq} {called(entry.event)}")]
        lines += [f"{indent}  {line}" for part in entry.sent + entry.received for line in _part(part, full)]
    say("\n".join(lines))


def _end(entries: list[Entry]) -> float:
    return max((entry.end_ms for entry in entries), default=0)


def _indent(entry: Entry) -> str:
    return "  " * min(entry.depth, 8)


def _in_and_out(usage: Usage) -> str:
    cached = f", {usage.cached_input_tokens:,} of them cached" if usage.cached_input_tokens else ""
    return f"{usage.total_input_tokens:,} in{cached}, {usage.output_tokens:,} out"


def _heading(run: Cassette, entries: list[Entry]) -> Iterator[str]:
    usage, failed = run.usage, sum(entry.failed for entry in entries)
    calls = counted(len(entries), "call")
    figures = (
        f"{calls} ({failed} failed)" if failed else calls,
        f"{counted(usage.tokens_with_cache, 'token')} ({_in_and_out(usage)})",
        _end(entries) and duration(_end(entries)),
        run.recorded_at and f"recorded {printable(run.recorded_at)}",
    )
    yield f"{paint('heading', printable(shown(run.path or '')))}: {', '.join(each for each in figures if each)}"
    if run.note:
        yield paint("dim", printable(run.note.strip(), lines=True))


def _timeline(entries: list[Entry]) -> Iterator[str]:
    if not entries:
        return
    yield ""
    names = [(_indent(entry) + called(entry.event))[:_NAME] for entry in entries]
    width, digits = max(map(len, names)), max(len(str(entry.event.seq)) for entry in entries)
    end = _end(entries)
    responses: set[str] = set()
    for entry, name in zip(entries, names, strict=True):
        event = entry.event
        cells = [str(event.seq).rjust(digits), name.ljust(width)]
        if end:
            first = min(round(entry.start_ms / end * _BAR), _BAR - 1)
            last = max(round(entry.end_ms / end * _BAR), first + 1)
            bar = paint("error" if entry.failed else event.kind, "#" * (last - first))
            cells.append(paint("dim", "." * first) + bar + paint("dim", "." * (_BAR - last)))
            cells.append(("" if event.duration_ms is None else duration(event.duration_ms)).rjust(7))
        if (usage := Usage.of([event], responses)).tokens_with_cache:
            cells.append(_in_and_out(usage))
        if entry.failed:
            cells.append(paint("error", "failed"))
        yield "  ".join(cells).rstrip()


def _part(part: Part, full: bool) -> Iterator[str]:
    whole = part.text.replace("\r\n", "\n").rstrip("\n")
    text = whole if full else "\n".join(whole[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
    lines = printable(text, lines=True).split("\n")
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
        "usage": run.usage.stored(),
        "duration_ms": _end(entries),
        "events": [
            {
                **stored[entry.event],
                "seq": entry.event.seq,
                "started_ms": entry.start_ms,
                "failed": entry.failed,
                "transcript": [
                    {"label": part.label, "text": part.text} for part in entry.sent + entry.received
                ],
            }
            for entry in entries
        ],
    }
