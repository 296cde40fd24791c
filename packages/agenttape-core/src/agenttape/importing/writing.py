"""Writing an imported run as a recording is written: typed, redacted, and with references."""

from __future__ import annotations

from pathlib import Path

from agenttape.cassette.event import Event, Fields, Turn
from agenttape.cassette.render import AnyStyle
from agenttape.cassette.run import Cassette
from agenttape.cassette.values import BadValue, encode_outcome
from agenttape.engine.call import Call
from agenttape.engine.encoder import RequestEncoder, stored_response
from agenttape.engine.redacting import EventRedactor
from agenttape.errors import file_error
from agenttape.importing.steps import Run, Step, with_tool_steps
from agenttape.matching import lacks
from agenttape.redaction import Redactor
from agenttape.storage import cassettes
from agenttape.text import printable
from agenttape.wire import patch


def write(run: Run, source: Path, target: Path, redactor: Redactor) -> None:
    """Writes all of a run, or nothing."""
    for secret in run.credentials:
        redactor.learn(secret)
    encoder = RequestEncoder(redactor, [])
    try:
        steps = with_tool_steps(run.steps)
        events = [_event(seq, step, encoder) for seq, step in enumerate(steps, 1)]
        events = list(map(EventRedactor(redactor).event, events))
        for step, event in zip(steps, events, strict=True):
            _keep_any_style(step, event)
        note = redactor.text(printable(f"First imported from {run.origin} {source.name}."))
        rendered = cassettes.render(target, Cassette(events, recorded_at=run.recorded_at, note=note))
    except (BadValue, *patch.MISSHAPEN, RecursionError) as error:
        raise file_error(source, None, f"a call in it cannot be stored: {error}") from None
    if rendered.left_out:
        raise file_error(source, None, f"a call in it cannot be stored: {rendered.left_out[0]}")
    cassettes.write(target, rendered)


def _event(seq: int, step: Step, encoder: RequestEncoder) -> Event:
    request = lacks.without(step.request, step.lacks, step.request.get("params") or ())
    if step.kind == "llm":
        request["messages"] = [
            {
                key: str(value) if type(value) is AnyStyle else value
                for key, value in each.items()
                if key != "result"
            }
            for each in request["messages"]
        ]
    event = encoder.event(seq, Call(step.kind, step.name, request))
    event.lacks, event.optional, event.duration_ms = step.lacks, step.optional, step.duration_ms
    if step.response is not None:
        event.response = Fields(encoder.redactor.value(stored_response(step.kind, step.response)))
    if step.error is not None:
        error = encode_outcome({key: value for key, value in step.error.items() if key != "partial"})
        if "partial" in step.error:
            error["partial"] = stored_response(step.kind, step.error["partial"])
        event.error = Fields(encoder.redactor.value(error))
    return event


def _keep_any_style(step: Step, event: Event) -> None:
    """Marks again the results whose text the source did not have, since copying has made them plain text."""
    for given, turn in zip(step.messages, Turn.unseen(event.turn, ()), strict=True):
        if type(given.get("content")) is AnyStyle:
            turn.message["content"] = AnyStyle(turn.message["content"])
