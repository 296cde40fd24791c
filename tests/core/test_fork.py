"""Forks and borrowed answers."""

import asyncio
import itertools

import pytest
from click.testing import CliRunner

import agenttape
from agenttape import Match, MismatchError, UsageError, use_cassette
from agenttape.cli import main
from agenttape.storage.cassettes import new_path
from tests.core.model import World, calls, edit, record, replay


def steps(*orders):
    return [*(calls("lookup", f"c{order}", order_id=order) for order in orders), "Done."]


@pytest.fixture
def recorded(path):
    """Model calls are events 1, 3, 5 and 7; lookups are 2, 4 and 6."""
    record(path, lambda: World(*steps(1, 2, 3)).agent("Check."))
    return path.read_text()


def test_an_edit_is_served_and_the_model_is_live_after_it(path, recorded):
    edit(path, "Order 2 shipped.", "Order 2 is lost.")
    edited, world = path.read_text(), World(calls("lookup", "new", order_id=3), "One is lost.")
    with use_cassette(path, fork=4) as tape:
        assert world.agent("Check.") == "One is lost."
    assert world.ran == ["model", "model"] and path.read_text() == edited
    assert tape.llm_calls[2].request.messages[-1].content == "Order 2 is lost."
    assert [change.path for change in tape.drift] == ["content"]
    assert replay(new_path(path), lambda: World().agent("Check.")) == "One is lost."


@pytest.mark.parametrize("format", [1, 2])
@pytest.mark.parametrize("change", [{"system": "Be kind."}, {"params": {"seed": 1}}, {"model": "other"}])
def test_a_changed_configuration_borrows_the_answers_before_the_fork(path, recorded, change, format):
    edit(path, "agenttape: 2", f"agenttape: {format}")
    world = World("Fixed.")
    with use_cassette(path, fork=4) as tape:
        assert world.agent("Check.", **change) == "Fixed."
    assert world.ran == ["model"]
    assert [event.borrowed for event in agenttape.load(new_path(path)).llm_calls] == [True, True, False]
    assert sum("borrowed" in str(change) for change in tape.drift) == 2
    result = CliRunner().invoke(main, ["check", str(new_path(path))])
    assert result.exit_code == 0 and result.output.count("is borrowed") == 2
    assert replay(new_path(path), lambda: World().agent("Check.", **change)) == "Fixed."


def test_a_changed_conversation_before_the_fork_is_a_mismatch(path, recorded):
    world = World()
    with pytest.raises(MismatchError, match="Refund"), use_cassette(path, fork=4, live="llm,tool"):
        world.agent("Refund.")
    with pytest.raises(MismatchError), use_cassette(path, fork=4, live="tool"):
        world.lookup(9)
    with pytest.raises(agenttape.UnplayedError), use_cassette(path, fork=4):
        pass
    assert world.ran == [] and not new_path(path).exists()


def test_after_the_fork_a_new_tool_call_runs_only_if_live_names_it(path, recorded):
    world = World(*steps(9))
    with pytest.raises(MismatchError, match="did not run"), use_cassette(path, fork=2):
        world.agent("Check.")
    world = World(*steps(3, 9))
    with use_cassette(path, fork=2, live="tool:lookup"):
        world.agent("Check.")
    assert [each for each in world.ran if each != "model"] == [("lookup", 9)]


def test_each_trial_has_a_file_of_its_own(path, recorded):
    answers = itertools.cycle(["Right.", "Right.", "Right.", "Wrong."])

    def fixed():
        with use_cassette(path, fork=6):
            return World(next(answers)).agent("Check.", system="Be right.") == "Right."

    assert agenttape.trials(fixed, 8).pass_rate == 0.75
    files = list(path.parent.glob("cassette.run-*.new.yaml"))
    assert len(files) == 8 and sum("Wrong." in file.read_text() for file in files) == 2
    assert sum("Wrong" in str(agenttape.diff(file)) for file in files) == 2


def test_it_has_the_precedence_of_live(path, recorded, monkeypatch):
    monkeypatch.setenv("AGENTTAPE_FORK", "6")
    assert replay(path, lambda: World("New.").agent("Check.")) == "New."
    assert replay(path, lambda: World("New.").agent("Check."), mode="replay") == "Done."
    monkeypatch.setenv("AGENTTAPE_LOCKED", "1")
    with pytest.raises(UsageError, match="fork is refused"):
        replay(path, list)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"fork": 99}, "no event with that seq"),
        ({"fork": 2}, "inside event 1"),
        ({"fork": "1"}, "whole number"),
        ({"fork": 1, "mode": "record"}, "needs a replay"),
    ],
)
def test_what_cannot_be_forked(path, arguments, cause):
    record(path, agenttape.tool(lambda: World().ask("Inner."), name="outer"))
    with pytest.raises(UsageError, match=cause):
        replay(path, list, **arguments)


def test_a_reworded_search_gets_the_closest_result_only_while_something_is_live(path):
    ran = []
    search = agenttape.tool(lambda query: ran.append(query) or f"About {query}", name="search_web")
    record(path, lambda: [search("weather in Paris"), search("refund policy for lamps"), World().ask("Hi.")])
    match = Match(nearest=["tool:search_*"])
    with use_cassette(path, live="llm", match=match) as tape:
        assert search("lamps refund rules") == "About refund policy for lamps"
        assert search("weather in Paris") == "About weather in Paris"
    assert [event.borrowed for event in agenttape.load(new_path(path)).events] == [True, False]
    assert "borrowed" in str(tape.drift) and len(ran) == 2
    with pytest.raises(MismatchError):
        replay(path, lambda: search("lamps refund rules"), match=match)
    with pytest.raises(UsageError, match="selects tools"):
        Match(nearest=["llm"])


@pytest.mark.parametrize(("fork", "writers"), [(1, "Live."), (2, "A poem.")])
def test_agents_with_the_same_conversation_do_not_get_each_others_answers(path, fork, writers):
    async def side_by_side(world, *prompts):
        async def agent(prompt):
            return world.agent("Hi.", system=prompt)

        return await asyncio.gather(*map(agent, prompts))

    judge = "Judge whether this is safe."
    record(path, lambda: asyncio.run(side_by_side(World("Safe.", "A poem."), judge, "Write a poem.")))
    with use_cassette(path, fork=fork):
        assert asyncio.run(side_by_side(World("Live."), "Write a short poem.", judge)) == [writers, "Safe."]


def test_pruning_keeps_the_trials_of_a_cassette_that_is_used(pytester):
    pytester.makepyfile(test_it="import pytest\n@pytest.mark.agenttape\ndef test_a(): pass")
    folder = pytester.path / "cassettes" / "test_it"
    folder.mkdir(parents=True)
    for name in ("test_a", "test_a.run-3.new", "test_gone.run-3.new"):
        (folder / f"{name}.yaml").write_text("agenttape: 2\nevents: []\n")
    pytester.runpytest("--tape-prune").assert_outcomes(passed=1)
    assert sorted(file.stem for file in folder.iterdir()) == ["test_a", "test_a.run-3.new"]


@pytest.mark.parametrize("partial", [{"live": "llm"}, {"fork": 1}])
def test_a_reworded_search_borrows_although_its_body_is_rerun(path, partial):
    world = World()
    search = agenttape.tool(lambda query: world.embed(query), name="search", rerun=True)
    _, found = record(path, lambda: [world.embed("index"), search("cats")])

    def reworded():
        return [world.embed("index"), search("kittens")][1]

    world.ran.clear()
    with pytest.raises(MismatchError, match='name it too: live="embedding"'):
        replay(path, reworded, **partial)
    assert replay(path, reworded, match=Match(nearest=["tool:search"]), **partial) == found
    assert replay(new_path(path), reworded) == found
    assert world.ran == []
