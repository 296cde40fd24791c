"""Recording again changes only what has changed, and served events keep their lines."""

import asyncio
import datetime as dt
import difflib
import os
import random
import re
import uuid

import pytest
from click.testing import CliRunner

import agenttape
from agenttape.cli import main
from tests.core.model import World, edit, record, replay

LONG_AGO = "2020-01-01T00:00:00+00:00"


def reply(content=None, orders=(), **native):
    """A model's reply with fresh ids, as a provider gives them."""
    calls = [
        {"id": f"call_{uuid.uuid1().hex}", "name": "lookup", "arguments": {"order_id": n}} for n in orders
    ]
    stamps = {"id": f"msg_{uuid.uuid1().hex}", "created": uuid.uuid1().time, "service_tier": "default"}
    return {"content": content, "tool_calls": calls, "native": {"api": stamps | native}}


def agent(system="Be brief.", orders=(17,), **native):
    return World(reply(orders=orders), reply("Shipped.", **native)).agent("Where is it?", system)


def aged(path):
    path.write_bytes(re.sub(rb'(recorded_at"?: ")[^"]+', rb"\g<1>" + LONG_AGO.encode(), path.read_bytes()))
    return path.read_bytes()


def only_the_date_moved(path, before):
    return LONG_AGO.encode() not in path.read_bytes() and aged(path) == before


def is_kept(path, first, second, change=lambda: None):
    record(path, first)
    change()
    before = aged(path)
    record(path, second)
    return only_the_date_moved(path, before)


@pytest.mark.parametrize("suffix", [".yaml", ".json"])
def test_only_the_date_moves(path, suffix, world):
    path = path.with_suffix(suffix)
    assert is_kept(path, agent, agent)
    assert replay(path, lambda: world.agent("Where is it?")) == "Shipped."
    assert world.ran == []


def test_comments_and_line_ends_stay(path):
    def annotate():
        edit(path, "  - seq: 2\n", "  # The order is a real one.\n  - seq: 2\n")
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))

    assert is_kept(path, agent, agent, annotate)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"system": "Be kind."}),
        ({}, {"orders": [18]}),
        ({}, {"service_tier": "flex"}),
        ({}, {"unheard_of": 1}),
        ({"score": 1}, {"score": 1.0}),
        ({"model_id": "a"}, {"model_id": "b"}),
        ({"input": {"id": "a"}}, {"input": {"id": "b"}}),
        ({"table": {"a": 1, "b": 2}}, {"table": {"b": 2, "a": 1}}),
        ({"items": [{"id": "a"}, {"id": "a"}]}, {"items": [{"id": "b"}, {"id": "c"}]}),
        ({"items": [{"id": "a"}, {"id": "b"}]}, {"items": [{"id": "c"}, {"id": "c"}]}),
    ],
)
def test_anything_else_is_a_change(path, old, new):
    assert not is_kept(path, lambda: agent(**old), lambda: agent(**new))


def test_an_id_in_a_tools_result_is_content(path):
    def order(id):
        return agenttape.tool(lambda: {"id": id}, name="order")

    assert not is_kept(path, order(str(uuid.uuid4())), order(str(uuid.uuid4())))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("agenttape: 2", "agenttape: 1"),
        ("events:", "# key: sk-proj-Zq81LmNw72KdPx90AbCdEf34\nevents:"),
        ('"id": "msg_', '"id": "edited_'),
        ("events:", "eventz:"),
    ],
    ids=["format 1", "a secret", "an edit", "invalid"],
)
def test_a_file_that_is_not_a_clean_recording_is_replaced(path, old, new):
    assert not is_kept(path, agent, agent, lambda: edit(path, old, new))
    assert new not in path.read_text()


def drawing(days=0, dice=6, extra=False):
    ticket, now = uuid.uuid4(), dt.datetime.now() + dt.timedelta(days=days)
    for _ in range(20):
        random.randrange(dice)
    if extra:
        random.random()
    return World("Noted.").ask(f"Ticket {ticket} (T-{ticket.hex[:8]}) at {now.isoformat()}, {now:%H:%M}.")


def test_drawn_values_may_differ_and_the_kept_file_replays(path):
    assert is_kept(path, drawing, drawing)
    assert replay(path, drawing) == "Noted."


@pytest.mark.parametrize("change", [{"days": 1}, {"dice": 1}, {"extra": True}])
def test_another_use_of_the_draws_is_a_change(path, change):
    assert not is_kept(path, drawing, lambda: drawing(**change))
    assert replay(path, lambda: drawing(**change)) == "Noted."


def racing(turns, asked):
    """Two tool calls that end in the order of their `turns`."""

    @agenttape.tool
    async def lookup(order_id):
        for _ in range(turns[order_id] * 5):
            await asyncio.sleep(0)
        return order_id

    async def both():
        await asyncio.gather(lookup(0), lookup(1))

    if asked:
        World(reply(orders=[0, 1])).ask("Look them up.")
    asyncio.run(both())


@pytest.mark.parametrize("asked", [True, False])
def test_the_winner_of_a_race_counts_except_among_the_tools_of_one_reply(path, asked):
    assert is_kept(path, lambda: racing([1, 2], asked), lambda: racing([2, 1], asked)) == asked


@pytest.mark.parametrize("comment", ["", "# Reviewed.\n"])
def test_accept_keeps_the_cassette_unless_the_run_has_something_new(path, comment):
    record(path, agent)
    before = aged(path)
    with pytest.warns(agenttape.TapeWarning), pytest.raises(ZeroDivisionError):
        record(path, lambda: agent() + 1 / 0)
    new = path.with_suffix(".new.yaml")
    new.write_text(comment + new.read_text())
    assert CliRunner().invoke(main, ["accept", str(path)]).exit_code == 0
    assert only_the_date_moved(path, before) == (not comment) and not new.exists()


def test_accept_keeps_an_edit_to_an_id(path):
    record(path, agent)
    with pytest.warns(agenttape.TapeWarning), pytest.raises(ZeroDivisionError):
        record(path, lambda: agent() + 1 / 0)
    edit(path.with_suffix(".new.yaml"), '"id": "msg_', '"id": "mine_')
    assert CliRunner().invoke(main, ["accept", str(path)]).exit_code == 0
    assert "mine_" in path.read_text()


def second_question(question=lambda now: f"It is {now}.", **request):
    """A run whose first reply has fresh ids."""
    agent()
    return World("Noted.").ask(question(dt.datetime.now()), **request)


def choices(*values):
    return [{"name": "pick", "parameters": {"type": "object", "properties": {"a": {"enum": list(values)}}}}]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"question": lambda now: f"It is {now}.\n"}),
        ({}, {"question": lambda now: f"It is {now.isoformat()}."}),
        ({"tools": choices(1, 2)}, {"tools": choices(2, 1)}),
    ],
)
def test_a_partial_replay_takes_in_every_change_that_a_replay_misses_on(path, old, new):
    record(path, lambda: second_question(**old))
    replay(path, lambda: second_question(**old), live="llm")
    assert not path.with_suffix(".new.yaml").exists()
    with pytest.raises(agenttape.MismatchError):
        replay(path, lambda: second_question(**new))
    replay(path, lambda: second_question(**new), live="llm")
    assert CliRunner().invoke(main, ["accept", str(path)]).exit_code == 0
    assert replay(path, lambda: second_question(**new)) == "Noted."


def test_a_live_replys_own_id_in_the_next_request_is_no_change(path):
    def continued():
        world = World(reply("One."), reply("Two."))
        world.chat("More.", params={"previous_response_id": world.chat("Count.")["native"]["api"]["id"]})

    record(path, continued)
    replay(path, continued, live="llm")
    assert not path.with_suffix(".new.yaml").exists()


def events_in(path):
    return re.split(r"(?m)^(?=  - seq)", path.read_text())[1:]


@pytest.mark.parametrize("format", [1, 2])
def test_a_partial_replay_leaves_the_lines_of_served_tools_alone(path, format):
    record(path, lambda: agent(orders=[17, 18]))
    edit(path, "agenttape: 2", f"agenttape: {format}")
    edit(path, "{result: Order 17 shipped.}", "{result: 'Order 17 is lost.'}  # By hand.")
    replay(path, lambda: agent("Be kind.", orders=[17, 18]), live="llm")
    new = path.with_suffix(".new.yaml")
    mark = "    format: 1\n" if format == 1 else ""
    assert events_in(new)[1:3] == [event + mark for event in events_in(path)[1:3]]
    assert "1 edited" in CliRunner().invoke(main, ["check", str(new)]).output
    assert replay(new, lambda: agent("Be kind.")) == "Shipped."


def test_a_fork_leaves_the_lines_before_it_alone(path):
    record(path, agent)
    replay(path, lambda: World(reply("Lost.")).agent("Where is it?"), fork=2)
    assert events_in(path.with_suffix(".new.yaml"))[:2] == events_in(path)[:2]


def test_extending_in_the_middle_only_adds_lines(path, world):
    record(path, lambda: [world.ask("One"), agent()])
    before = aged(path).decode().splitlines()

    def longer():
        return [world.ask("One"), world.ask("Two"), agent()]

    recorded = replay(path, longer, mode="extend")
    assert [line for line in difflib.ndiff(before, aged(path).decode().splitlines()) if line[0] == "-"] == []
    assert [event.seq for event in agenttape.load(path).events] == [1, 5, 2, 3, 4]
    assert replay(path, longer) == recorded


def test_tests_that_share_a_cassette_keep_it_too(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile(
        """
        import agenttape, pytest
        from tests.core.test_quiet import agent

        @pytest.mark.parametrize("system", ["Be brief.", "Be kind."])
        def test_agent(system):
            with agenttape.use_cassette("shared.yaml", match=agenttape.Match(unplayed="allow")):
                agent(system)
        """
    )
    path = pytester.path / "shared.yaml"
    pytester.runpytest_inprocess("--tape-mode=record", "-p", "agenttape.pytest_plugin").assert_outcomes(
        passed=2
    )
    before = aged(path)
    os.utime(path, (0, 0))
    result = pytester.runpytest_inprocess("--tape-mode=record", "-p", "agenttape.pytest_plugin")
    result.assert_outcomes(passed=2)
    assert only_the_date_moved(path, before)


@pytest.mark.parametrize("prompt", ["One.\nTwo.\n", "One.\n\nTwo."])
def test_diff_shows_a_blank_line_in_a_prompt(path, prompt):
    record(path, lambda: agent("One.\nTwo."))
    replay(path, lambda: agent(prompt), live="llm")
    assert [(change.path, change.new) for change in agenttape.diff(path)] == [("system prompt", prompt)]
