"""Typed cassettes for tests: an agent's loop, and single events."""

import itertools
import json
from pathlib import Path

from agenttape.cassette.resolve import resolve
from agenttape.cassette.run import Cassette

_ids = itertools.count(1)


def tool(name, result="ok", arguments=None, **fields):
    outcome = {} if {"error", "response"} & set(fields) else {"response": {"result": result}}
    return {"kind": "tool", "name": name, "request": {"arguments": arguments or {}}, **outcome, **fields}


def llm(prompt, answer="ok", system=None, **fields):
    messages = [{"role": "system", "content": system}] if system else []
    request = {"messages": [*messages, {"role": "user", "content": prompt}]}
    return {
        "kind": "llm",
        "name": "gpt-4o-mini",
        "request": request,
        "response": {"content": answer},
        **fields,
    }


def loop(*rounds, system="Be brief.", user="Help me.", answer="Done.", model="gpt-4o-mini", **head):
    """Each round is one `(name, arguments, result)`, or a list of them that the model asks for at once."""
    request = {**head, "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}]}
    events = []

    def add(kind, name, request, response, ms):
        seq = len(events) + 1
        events.append({"seq": seq, "kind": kind, "name": name, "request": request, "response": response})
        events[-1]["duration_ms"] = ms
        return seq

    usage = {"input_tokens": 50, "output_tokens": 10}
    for calls in rounds:
        calls = {f"call_{next(_ids)}": call for call in (calls if isinstance(calls, list) else [calls])}
        asked = [
            {"id": id, "name": name, "arguments": arguments} for id, (name, arguments, _) in calls.items()
        ]
        seq = add("llm", model, request, {"tool_calls": asked, "usage": usage}, 400)
        ran = [
            add("tool", name, {"answers": id}, {"result": result}, 100)
            for id, (name, _, result) in calls.items()
        ]
        request = {"continues": seq, "messages": [{"role": "tool", "result_of": each} for each in ran]}
    add("llm", model, request, {"content": answer, "usage": usage}, 400)
    return events


def cassette(events, **header):
    return Cassette(resolve(events, 1), **header)


def write(path, events, **header):
    """JSON is YAML too. Each event stands on a line of its own, the first on line 2."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    start = json.dumps({"agenttape": 1, **header})[:-1]
    lines = ",\n".join(json.dumps(event) for event in events)
    path.write_text(f'{start}, "events": [\n{lines}\n]}}\n')
    return path
