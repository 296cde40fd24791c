"""`agenttape show` marks what the page marks. These tests need no browser."""

import json

import pytest
from click.testing import CliRunner

import agenttape
from agenttape.cli import main
from agenttape.viewer.values import hard_to_read_json, outline
from tests.drift.runs import llm, tool
from tests.viewer.runs import record_fork, support_run, three_tools, write_run


def show(path, *options):
    result = CliRunner().invoke(main, ["show", str(path), *options])
    assert result.exit_code == 0, result.output
    return result.output


def timeline(path):
    return [line.split() for line in show(path, "--timeline").splitlines()[2:]]


def test_inputs_marks_documents_and_causes(tmp_path):
    path = write_run(
        tmp_path / "run.yaml", support_run(), inputs={"user": "ann", "password": "correct horse"}
    )
    printed = show(path)
    assert "11 calls (1 failed, 1 rerun)" in printed and "correct horse" not in printed
    for line in [
        'inputs     {"user": "ann", "password": "<redacted:1>"}',
        "3 tool track_parcel  failed",
        "  cause      httpx:HTTPStatusError: 503: Service Unavailable",
        "6 tool check_policy  rerun",
        "    document   (1 of 2, policies/lost-parcels.md, score 0.91)",
    ]:
        assert line in printed.splitlines()
    events = json.loads(show(path, "--json"))["events"]
    assert {event["seq"]: event["marks"] for event in events if event["marks"]} == {
        3: ["failed"],
        6: ["rerun"],
    }


def test_an_answer_that_says_it_failed_is_a_failure(tmp_path):
    from langchain_core.messages import ToolMessage
    from langchain_core.tools import StructuredTool
    from mcp.types import CallToolResult

    def run(path, fails):
        def message():
            return ToolMessage("Hm.", tool_call_id="1", status="error" if fails else "success")

        @agenttape.tool
        def relay():
            return CallToolResult(content=[], is_error=fails)

        with agenttape.use_cassette(path, mode="record"):
            StructuredTool.from_function(message, description="Answers.").invoke({})
            relay()
        return path

    good, bad = run(tmp_path / "good.yaml", False), run(tmp_path / "bad.yaml", True)
    assert "failed" not in show(good, "--timeline").partition(":")[2] and "(2 failed)" in show(bad)
    assert [change.kind for change in agenttape.diff(good, bad)] == ["failed", "failed"]
    replies = [llm("Go.", response={"finish_reason": reason}) for reason in ("failed", "cancelled")]
    assert "(1 failed, 1 cancelled)" in show(write_run(tmp_path / "replies.yaml", replies))


def test_a_fork_is_stored_and_marked_where_it_began(tmp_path):
    path = record_fork(tmp_path / "run.yaml")
    assert (
        agenttape.load(path).forked_after == 2 and agenttape.load(tmp_path / "run.yaml").forked_after is None
    )
    assert "3 calls (1 borrowed)" in show(path) and "forked after call 2" in show(path)
    assert [event["marks"] for event in json.loads(show(path, "--json"))["events"]] == [
        ["borrowed"],
        [],
        ["fork"],
    ]


@pytest.mark.parametrize("parallel", [True, False])
def test_short_calls_have_bars_of_their_own_unless_they_overlapped(tmp_path, parallel):
    tools = timeline(write_run(tmp_path / "run.yaml", three_tools(parallel=parallel)))[1:4]
    assert len({row[3].index("#") for row in tools}) == (1 if parallel else 3)
    assert [row[-1] == "parallel" for row in tools] == [parallel] * 3


def test_the_recorded_order_tells_of_calls_too_short_to_time(tmp_path):
    orders = [[1, 4], [2, 3], [5, 6]]
    events = [tool("quick", duration_ms=0, schedule={"order": order}) for order in orders]
    assert [row[-1] for row in timeline(write_run(tmp_path / "run.yaml", events))] == [
        "parallel",
        "parallel",
        "quick",
    ]


def test_live_calls_of_a_fork_stand_after_the_served_ones(tmp_path):
    events = [
        llm("Go.", started_ms=0, duration_ms=4000),
        llm("Go on.", started_ms=5, duration_ms=1000),
        tool("a", started_ms=1006, duration_ms=30),
        tool("b", started_ms=1007, duration_ms=30),
    ]
    path = write_run(tmp_path / "run.yaml", events, forked_after=1)
    assert [event["started_ms"] for event in json.loads(show(path, "--json"))["events"]] == [
        0,
        4000,
        5001,
        5002,
    ]
    assert ["parallel" in row for row in timeline(path)] == [False, False, True, True]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"id": 17, "tags": ["a"]}, '{"id": 17, "tags": ["a"]}'),
        (
            {"path": "C:\\temp", "id": "17", "none": None, "empty": ""},
            'path: C:\\temp\nid: "17"\nnone: null\nempty: ""',
        ),
        ([{"a": "x\ny", "b": []}, [1, "true"]], '- a: |\n    x\n    y\n  b: []\n- [1, "true"]'),
        ({"to": {"$type": "dataclass", "class": "shop:Order", "value": {"id": 1}}}, 'to: (Order) {"id": 1}'),
    ],
)
def test_outlines(value, text):
    assert outline(value) == text


@pytest.mark.parametrize(
    "text", ['{"a": 1}', '{"a": "\\n", "a": 2}', '{"$type": "\\n"}', "[1] a \\ b", "[" * 200 + "]" * 200]
)
def test_a_text_stays_as_it_is_unless_an_outline_is_clearer_and_loses_nothing(text):
    assert hard_to_read_json(text) is None
