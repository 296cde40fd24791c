"""The calls that a source holds, and the tool calls that are derived from its conversations."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

from agenttape.cassette.event import Json
from agenttape.matching import lacks
from agenttape.wire.gemini_api.request import result_in

_TOOL_LACKS = ("class", "native", lacks.RESULT_TYPES)
_GOOGLE_GENAI_FAILURES = ("Failed to invoke function ", "Failed to parse parameter ")
_PRINTED_ERROR = re.compile(r"""(\w+(?:Error|Exception))\(('.*'|".*")\)""")


@dataclass(eq=False)
class Step:
    """One call in the shapes of docs/format.md, not yet typed or redacted."""

    kind: str
    name: str
    request: Json
    lacks: tuple[str, ...]
    response: Json | None = None
    error: Json | None = None
    optional: bool = False
    duration_ms: float | None = None
    tool_outcomes: dict[int, Json] = field(default_factory=dict)
    """For the index of a reply's tool call, the `result` or `error` that the source holds apart from any prompt."""
    provider: str | None = None

    @property
    def tool_calls(self) -> list[Json]:
        return (self.response or {}).get("tool_calls") or []

    @property
    def messages(self) -> list[Json]:
        return self.request.get("messages") or []


@dataclass
class Run:
    """What becomes one cassette."""

    steps: list[Step]
    origin: str
    """What its source is, in words."""
    recorded_at: str | None = None
    credentials: list[str] = field(default_factory=list)


def with_tool_steps(steps: list[Step]) -> list[Step]:
    """Returns the steps with a tool step for each tool call whose outcome is known."""
    answers = _answers(steps)
    _free_inner_steps(steps, {(asked, at) for (asked, _), (at, _) in answers.items()})
    found = []
    for asked, step in enumerate(steps):
        found.append(step)
        for index, call in enumerate(step.tool_calls):
            at, message = answers.get((asked, index), (asked, None))
            # An MCP tool's own request is an event already.
            if any(each.kind == "tool" and each.name == call["name"] for each in steps[asked:at]):
                continue
            outcome = step.tool_outcomes.get(index)
            if message is not None and not (outcome and "error" in outcome):
                outcome = (
                    _outcome_for_gemini(message) if steps[at].provider == "gemini" else _outcome_in(message)
                )
            if outcome:
                found.append(_tool_step(call, outcome))
    return found


def _answers(steps: list[Step]) -> dict[tuple[int, int], tuple[int, Json]]:
    """Maps each tool call, as its step and its index there, to the step and the message that first answer it."""
    answers = {}
    waiting: dict[str | None, list[tuple[int, int]]] = defaultdict(list)
    for at, step in enumerate(steps):
        for message in _new_results(step.messages):
            asks = waiting[str(message.get("tool_call_id") or "") or None]
            # Some servers give every conversation the same ids.
            own = [ask for ask in asks if _continues(step, steps[ask[0]])]
            if asks and (own or message.get("tool_call_id")):
                ask = own[0] if own else asks[-1]
                asks.remove(ask)
                answers[ask] = (at, message)
        for index, call in enumerate(step.tool_calls):
            waiting[call.get("id") or None].append((at, index))
    return answers


def _new_results(messages: list[Json]) -> list[Json]:
    replies = [at for at, message in enumerate(messages) if message.get("role") == "assistant"]
    return [message for message in messages[replies[-1] if replies else 0 :] if message.get("role") == "tool"]


def _continues(later: Step, earlier: Step) -> bool:
    return later.messages[: len(earlier.messages)] == earlier.messages


def _free_inner_steps(steps: list[Step], rounds: set[tuple[int, int]]) -> None:
    """Makes optional what a tool may have done: the steps between the reply that calls it and its result."""
    for asked, answered in rounds:
        for step in steps[asked + 1 : answered]:
            if step.kind == "llm" and step.messages:
                # A conversation that began earlier, or goes on later, ran beside this one.
                if any(_continues(step, other) for other in steps[:asked] if _is_shorter(other, step)):
                    continue
                if any(_continues(other, step) for other in steps[answered:] if _is_shorter(step, other)):
                    continue
            step.optional = True


def _is_shorter(step: Step, other: Step) -> bool:
    return 0 < len(step.messages) < len(other.messages)


def _outcome_in(message: Json) -> Json:
    content = message.get("content", "")
    if not (isinstance(content, str) and (message.get("native") or {}).get("is_error")):
        return {"result": message.get("result", content)}
    # Frameworks tell the model of an error as Python prints it. Raising it again gives the same words.
    if printed := _PRINTED_ERROR.search(content):
        return {"error": {"type": printed[1], "message": str(lacks.parsed_result(printed[2]))}}
    return {"error": {"type": "Exception", "message": content}}


def _outcome_for_gemini(message: Json) -> Json:
    """Gemini is sent a result as a value, and not as text, so the tool must return that value again."""
    match result := result_in(message):
        case {"error": str(text)} if text.startswith(_GOOGLE_GENAI_FAILURES):
            return {"error": {"type": "Exception", "message": text}}
    return {"result": result}


def _tool_step(call: Json, outcome: Json) -> Step:
    request = {"arguments": call.get("arguments", {})}
    if call.get("id"):
        request["answers"] = call["id"]
    step = Step("tool", call["name"], request, _TOOL_LACKS, optional=True)
    if "error" in outcome:
        step.error = outcome["error"]
    else:
        step.response = outcome
        if isinstance(outcome["result"], str):
            step.response = {**outcome, "native": {"imported": "text"}}
    return step
