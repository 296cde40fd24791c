"""Typed traces in each convention, imported and replayed."""

import json

import openai
import pytest

import agenttape
from agenttape import MismatchError
from tests.importing.support import (
    QUESTION,
    READING,
    TOOLS,
    Agent,
    chat_span,
    imported,
    pairs,
    run_import,
    span,
    text,
    trace,
    wrapped,
)

OPENING = [text("system", "Be brief."), text("user", QUESTION)]
CALLS = [("a", "get_capital", {"country": "France"}), ("b", "get_temperature", {"city": "Paris"})]
ASKS = {
    "role": "assistant",
    "parts": [{"type": "tool_call", "id": i, "name": n, "arguments": a} for i, n, a in CALLS],
}
RESULTS = {
    "role": "tool",
    "parts": [
        {"type": "tool_call_response", "id": "b", "response": READING},
        {"type": "tool_call_response", "id": "a", "response": "Paris"},
    ],
}


def saved(tmp_path, *documents, name="trace.json"):
    (tmp_path / name).write_text("".join(json.dumps(each) + "\n" for each in documents))
    return tmp_path / name


def parallel(attributes=None, first=1):
    """Two model calls, each a trace of its own, around two parallel tool calls."""
    return [
        chat_span(first, OPENING, ASKS, attributes, trace=first),
        chat_span(
            first + 1, [*OPENING, ASKS, RESULTS], text("assistant", "30C."), attributes, trace=first + 1
        ),
    ]


def test_each_conversation_of_json_lines_becomes_a_cassette(tmp_path):
    other = chat_span(9, [text("user", "Hi")], text("assistant", "Hello"), trace=9)
    first, second = parallel()
    source = saved(tmp_path, *map(trace, (second, other, first, first)), name="spans.jsonl")
    one, two = run_import(source, to=tmp_path / "out")["written"]
    assert (one[-12:], two[-12:]) == ("spans-1.yaml", "spans-2.yaml")
    assert [event.after for event in agenttape.load(one).events] == [(), (1,), (1,), (2, 3)]
    assert agenttape.load(two).note.endswith(f"trace {9:032x} in spans.jsonl.")
    agent = Agent()
    with agenttape.use_cassette(one, gaps="error"):
        assert agent.ask() == "30C."
    assert agent.ran == []


def test_only_what_the_trace_lacked_is_not_compared(tmp_path):
    held = {"gen_ai.request.max_tokens": 9, "gen_ai.tool.definitions": json.dumps(TOOLS)}
    path = imported(saved(tmp_path, trace(*parallel(held))))
    strict = [{**tool, "function": {**tool["function"], "strict": True}} for tool in TOOLS]
    with agenttape.use_cassette(path):
        assert Agent().ask(max_completion_tokens=9, tool_choice="auto", tools=strict) == "30C."
    for change in ({"max_tokens": 8}, {"temperature": 1}, {"tools": TOOLS[:1]}, {"system": "Be long."}):
        with pytest.raises(MismatchError) as miss, agenttape.use_cassette(path):
            Agent().ask(**{"max_tokens": 9, "tool_choice": "auto", **change})
        assert "tool_choice" not in str(miss.value)


def test_a_result_that_the_trace_holds_as_a_value_matches_in_any_spelling(tmp_path):
    path = imported(saved(tmp_path, trace(*parallel())))
    for spell in (str, lambda value: json.dumps(value, separators=(",", ":"))):
        agent = Agent()
        taped = agent.functions["get_temperature"]
        agent.functions["get_temperature"] = lambda city, spell=spell, taped=taped: spell(taped(city))
        with agenttape.use_cassette(path):
            assert agent.ask() == "30C."


def test_the_failed_one_of_two_parallel_calls_raises(tmp_path):
    flat = {"openinference.span.kind": "LLM", "llm.model_name": "gpt-4o-mini"}
    for at, (role, content) in enumerate((("system", "Be brief."), ("user", QUESTION))):
        flat |= {
            f"llm.input_messages.{at}.message.role": role,
            f"llm.input_messages.{at}.message.content": content,
        }
    for at, country in enumerate(("France", "Atlantis")):
        call = f"llm.output_messages.0.message.tool_calls.{at}.tool_call"
        flat |= {f"{call}.id": country, f"{call}.function.name": "get_capital"}
        flat[f"{call}.function.arguments"] = json.dumps({"country": country})
    tool = {"openinference.span.kind": "TOOL", "tool.name": "get_capital"}
    spans = [
        span(1, flat),
        span(2, {**tool, "input.value": "Atlantis"}, raised=("KeyError", "'no such country'")),
        span(3, {**tool, "input.value": "France", "output.value": "Paris"}),
    ]
    agent = Agent()
    with (
        pytest.raises(KeyError, match="no such country"),
        agenttape.use_cassette(imported(saved(tmp_path, trace(*spans)))) as tape,
    ):
        agent.ask()
    assert (tape.tool_calls[0].result, agent.ran) == ("Paris", [])


def test_a_failed_model_call_raises_the_sdks_error(tmp_path):
    failed = chat_span(1, OPENING, None, raised=("openai.RateLimitError", "Error code: 429 - slow down"))
    with (
        pytest.raises(openai.RateLimitError, match="slow down") as raised,
        agenttape.use_cassette(imported(saved(tmp_path, trace(failed)))),
    ):
        Agent().ask()
    assert raised.value.status_code == 429


def test_log_records_in_another_file_give_the_content(tmp_path):
    bare = span(1, {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o-mini"})
    bodies = {
        "gen_ai.system.message": {"content": "Be brief."},
        "gen_ai.user.message": {"content": QUESTION},
        "gen_ai.choice": {"finish_reason": "stop", "message": {"content": "30C."}},
    }
    records = [
        {
            "traceId": bare["traceId"],
            "spanId": bare["spanId"],
            "attributes": pairs({"event.name": name}),
            "body": wrapped(body),
        }
        for name, body in bodies.items()
    ]
    spans = saved(tmp_path, trace(bare))
    logs = saved(tmp_path, {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}, name="logs.json")
    for alone, reason in ((spans, "CAPTURE_MESSAGE_CONTENT"), (logs, "together with their trace")):
        assert reason in run_import(alone, to=tmp_path / "out", code=1)["skipped"][0]["reason"]
    with agenttape.use_cassette(imported(spans, logs)):
        assert Agent().ask() == "30C."


def test_traceloops_numbered_attributes(tmp_path):
    flat = {
        "llm.request.type": "chat",
        "gen_ai.request.model": "gpt-4o-mini",
        "gen_ai.completion.0.content": "30C.",
    }
    for at, (role, content) in enumerate((("system", "Be brief."), ("user", QUESTION))):
        flat |= {f"gen_ai.prompt.{at}.role": role, f"gen_ai.prompt.{at}.content": content}
    with agenttape.use_cassette(imported(saved(tmp_path, trace(span(1, flat))))):
        assert Agent().ask(tools=[], seed=7) == "30C."


def test_an_incomplete_conversation_is_skipped_and_the_others_are_written(tmp_path):
    hello = [text("user", "Hi")], text("assistant", "Hello")
    spans = [
        chat_span(1, *hello, trace=1, droppedAttributesCount=3),
        chat_span(2, *hello, {"gen_ai.input.messages": '[{"role": "us'}, trace=2),
        span(3, {"llm.request.type": "chat"}, trace=3),
        chat_span(4, *hello, trace=4, droppedEventsCount=1, events=[{"name": "gen_ai.user.message"}]),
        span(5, {"gen_ai.prompt.90.content": "Hi"}, trace=5, droppedAttributesCount=200),
        chat_span(6, *hello, trace=6),
    ]
    report = run_import(saved(tmp_path, trace(*spans)), to=tmp_path / "out", code=1)
    settings = (
        "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT",
        "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT",
        "TRACELOOP_TRACE_CONTENT",
        "OTEL_SPAN_EVENT_COUNT_LIMIT",
    )
    for setting, skipped in zip(settings, report["skipped"], strict=True):
        assert setting in skipped["reason"]
    assert len(report["written"]) == 1


def test_a_fork_goes_live_from_an_imported_step(tmp_path, provider):
    path, agent = imported(saved(tmp_path, trace(*parallel()))), Agent()
    provider.replies("Warm.")
    with agenttape.use_cassette(path, fork=3) as tape:
        assert agent.ask(tool_choice="auto") == "Warm."
    assert (agent.ran, provider.hits) == ([], 1)
    assert [event.request.params for event in tape.llm_calls] == [{}, {"tool_choice": "auto"}]
    assert [bool(event.lacks) for event in tape.llm_calls] == [True, False]
    assert [change.path for change in tape.drift] == ["content"]
