"""Injected faults: the failures that recordings hide."""

from __future__ import annotations

import copy
import dataclasses
import json
import math
import random
from collections import Counter
from typing import Any

from agenttape.cassette.classes import class_name
from agenttape.cassette.event import Json
from agenttape.cassette.raised import dump_error, load_error
from agenttape.cassette.render import render
from agenttape.cassette.text import split
from agenttape.cassette.values import encode
from agenttape.config.faults import Fault
from agenttape.config.selectors import Selectors
from agenttape.engine.answers import Answer
from agenttape.engine.call import SDKS, Call


def raising(exception: Any) -> Answer:
    """The answer that raises an exception, or a new instance of an exception class."""
    error = exception
    if isinstance(exception, type):
        try:
            error = exception()
        except TypeError:  # Its constructor needs arguments, as the SDKs' do.
            stored: Json = {"type": class_name(exception), "message": f"An injected {exception.__name__}."}
            status = getattr(exception, "status_code", None)
            error = load_error(stored | {"status": status} if isinstance(status, int) else stored)
    return Answer(error=encode(dump_error(error)), exception=error)


class Injector:
    """Decides which calls of one run are hit."""

    def __init__(self, faults: tuple[Fault, ...], seed: str) -> None:
        self._faults = [(fault, Selectors(fault.target)) for fault in faults]
        self._seen = [0] * len(faults)
        self._fired = [0] * len(faults)
        self._seed = seed
        self._counts: Counter[str] = Counter()

    def pick(self, call: Call) -> Fault | None:
        picked = None
        for index, (fault, selectors) in enumerate(self._faults):
            if not selectors.picks(call.kind, call.name):
                continue
            self._seen[index] += 1
            if picked or self._seen[index] < fault.nth:
                continue
            if fault.rate is not None:
                # By name and count, so that the order in which parallel calls begin changes nothing.
                self._counts[label := f"{self._seed} {index} {call.kind} {call.name}"] += 1
                due = random.Random(f"{label} {self._counts[label]}").random() < fault.rate
            else:
                due = fault.times is None or self._fired[index] < fault.times
            if due:
                picked = fault
                self._fired[index] += 1
        return picked

    def fired(self) -> list[str]:
        return [fault.label for (fault, _), count in zip(self._faults, self._fired, strict=True) if count]

    def unfired(self) -> list[str]:
        """A sentence on each fault that should have fired. One that is left to chance may well not."""
        return [
            f"the fault {fault.label} never fired: it waits for call {fault.nth}, and the run made {seen}"
            for (fault, _), seen, fired in zip(self._faults, self._seen, self._fired, strict=True)
            if not fired and (fault.rate is None or not (seen or any(self._fired)))
        ]


def failure(fault: Fault, call: Call, partial: Json | None = None) -> Answer:
    """The answer of a fault that raises. `partial` is what a stream would have delivered."""
    if not isinstance(fault.error, str):
        return raising(fault.error)
    error: Json
    if fault.error == "timeout":
        error = {"type": call.network_error("timeout"), "message": "Request timed out."}
    elif fault.error == "disconnect":
        error = {"type": call.network_error("disconnect"), "message": "Connection error."}
        if partial and (half := _first_half(partial)):
            error["partial"] = half
    else:
        error = _refusal(fault, call.provider)
    return Answer(error=error)


def _refusal(fault: Fault, provider: str | None) -> Json:
    limited = fault.error == "rate_limit"
    status, text = (429, "Rate limit reached.") if limited else (500, "The server had an error.")
    body: Json
    if provider == "anthropic":
        body = {
            "type": "error",
            "error": {"type": "rate_limit_error" if limited else "api_error", "message": text},
        }
    else:
        code = "rate_limit_exceeded" if limited else None
        body = {"error": {"message": text, "type": "requests" if limited else "server_error", "code": code}}
    error: Json = {"message": f"Error code: {status} - {body}", "status": status, "body": body}
    if provider and provider not in SDKS:
        error = {"message": text, "status": status}  # The provider's codec makes the body.
    # Retry-After takes only whole seconds, so providers give the exact time in a header of their own.
    wait = {
        "retry-after": str(math.ceil(fault.retry_after)),
        "retry-after-ms": str(round(fault.retry_after * 1000)),
    }
    return error | {"headers": wait} if limited else error


def _first_half(response: Json) -> Json:
    if isinstance(text := response.get("content"), str) and text:
        pieces = split(text, response.get("chunks"))
        pieces = pieces[: len(pieces) // 2] if len(pieces) > 1 else [_half(text)]
        return {"content": "".join(pieces), "chunks": [len(piece) for piece in pieces]}
    if calls := response.get("tool_calls"):
        return {"tool_calls": [{**calls[0], "arguments": _half(render(calls[0].get("arguments", {})))}]}
    for key in ("items", "events"):
        if key in response:
            return {**response, key: response[key][: (len(response[key]) + 1) // 2]}
    return {}


def corrupt(fault: Fault, kind: str, answer: Answer) -> Answer:
    """The answer, cut short or with its JSON broken. An error stays as it is."""
    if answer.response is None or (answer.abandoned and answer.response.keys() == {"native"}):
        return answer
    response = copy.deepcopy(dict(answer.response))
    response.pop("native", None)
    truncate = fault.error == "truncate"
    damage = _half if truncate else _malformed
    if kind == "llm":
        if calls := response.get("tool_calls"):
            calls[-1]["arguments"] = damage(render(calls[-1].get("arguments", {})))
        else:
            response["content"] = damage(response.get("content") or "")
        if truncate:
            response["finish_reason"] = "length"
    elif "json" in response:
        response["body"] = damage(json.dumps(response.pop("json")))
    elif isinstance(response.get("body"), str):
        response["body"] = damage(response["body"])
    elif "result" in response:
        response["result"] = damage(render(response["result"]))
    else:
        for key in ("items", "events", "documents"):
            if key in response:
                response[key] = response[key][: len(response[key]) // 2]
    return dataclasses.replace(answer, response=response)


def _half(text: str) -> str:
    return text[: (len(text) + 1) // 2] if len(text) > 1 else ""


def _malformed(text: str) -> str:
    """Broken in a way that a parser of partial JSON, which closes what is open, does not mend."""
    return "{," + text.lstrip().removeprefix("{")
