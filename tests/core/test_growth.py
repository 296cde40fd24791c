"""A run that grows costs what it adds: scratchpads are not written out, and a partial replay stays near its place."""

import random
import re
import sys

import pytest
from click.testing import CliRunner

import agenttape
from agenttape.cassette import growth
from agenttape.cli import main
from agenttape.drift import prompts
from agenttape.engine import scratchpads
from agenttape.engine.replay.playlist import Playlist
from tests.core.model import World, calls, edit, record, replay

SYSTEM = "Answer with Thought and Action lines.\n" * 120
KEY = "sk-proj-Zq81LmNw72KdPx90AbCdEf34"
LIMITS = agenttape.Limits(calls=None)


def react(world, additions, system=SYSTEM):
    prompt = system
    for step, added in enumerate(additions):
        world.replies.append(f"Thought: order {step} is next.")
        prompt += f"\n{world.ask(prompt)}\nObservation: {world.lookup(step)}{added}"
    return prompt


def test_a_scratchpad_is_seldom_written_out(path, monkeypatch):
    additions, other, written, end_of = ["\nA line." * 20] * 100, path.with_stem("other"), [], growth.end_of

    def counting(message, length):
        written.append(length == growth.length_of(message))
        return end_of(message, length)

    monkeypatch.setattr(growth, "end_of", counting)
    record(other, lambda: react(World(), additions, "Be kind. " + SYSTEM), limits=LIMITS)
    for run in (record, record, replay):
        last = run(path, lambda: react(World(), additions), limits=LIMITS)
    changes = agenttape.diff(path, other)
    for command in (["show"], ["view", "-o", "-", str(other)]):
        result = CliRunner().invoke(main, [*command, str(path)])
        assert result.exit_code == 0 and "order 99 is next" in result.output
        assert result.output.count("A line.") < 5 * 20 * len(additions)
    assert 0 < sum(written) < 10
    assert [change.path for change in changes] == ["user message"]
    assert last.startswith(agenttape.load(path).llm_calls[-1].request["messages"][0]["content"] + "\nThought")


def test_the_tape_keeps_no_hold_on_a_prompt_that_the_program_appends_to(path):
    """Python appends to a string in place only while nothing else refers to it."""

    def run():
        prompt, world = SYSTEM * 10, World(*"abcde")
        for _ in range(5):
            prompt += "\nA line."
            references = sys.getrefcount(prompt)
            world.lookup(world.ask(prompt))
        return sys.getrefcount(prompt) - references

    assert record(path, run) == replay(path, run) == 0


def test_a_diff_tries_only_the_latest_outputs_on_a_prompt_that_quotes_one(path, monkeypatch):
    def run(thought):
        prompt, world = SYSTEM, World(*(f"{thought} {step} is next." for step in range(100)))
        for _ in range(100):
            prompt += f"\nModel: {world.ask(prompt)}"

    def counting(outputs, *rest):
        tried.append(len(outputs := list(outputs)))
        return differs_by(outputs, *rest)

    tried, differs_by, other = [], prompts._differs_by, path.with_stem("other")
    record(path, lambda: run("Order"))
    record(other, lambda: run("Parcel"))
    monkeypatch.setattr(prompts, "_differs_by", counting)
    assert [change.path for change in agenttape.diff(path, other)] == ["content"] * 100
    assert len(tried) == 99 and max(tried) == 20


def test_a_change_deep_in_a_scratchpad_is_a_miss_and_a_difference(path, world):
    same, changed = ["."] * 8, [*"....", " at once.", *"..."]
    record(path, lambda: react(World(), same))
    with pytest.raises(agenttape.MismatchError, match="at once"):
        replay(path, lambda: react(world, changed))
    assert world.ran == []
    record(path.with_stem("other"), lambda: react(World(), changed))
    [change] = agenttape.diff(path, path.with_stem("other"))
    assert "at once" in str(change)


@pytest.mark.parametrize("line", ["Answer with", "Order 1 shipped", "Order 5 shipped"])
def test_a_prompt_whose_earlier_text_was_rewritten_is_no_extension(path, world, line, monkeypatch):
    monkeypatch.setattr(scratchpads, "_PIECE", 100)

    def run(world, rewrite):
        world.ask(react(world, "." * 8).replace(line, rewrite(line), 1))

    record(path, lambda: run(World(), str))
    with pytest.raises(agenttape.MismatchError, match=line.upper()):
        replay(path, lambda: run(world, str.upper))


def test_an_edit_of_the_first_prompt_reaches_the_later_ones(path, world):
    record(path, lambda: react(World(), "...", "Be brief.\n" + SYSTEM))
    edit(path, "Be brief.", "Be kind.")
    replay(path, lambda: react(world, "...", "Be kind.\n" + SYSTEM))
    assert world.ran == []


@pytest.mark.parametrize("seed", range(6))
def test_a_scratchpad_is_recorded_and_matched_as_if_it_were_taken_whole(path, seed, monkeypatch):
    pieces = [
        "",
        " é😀",
        "\nword " * 200,
        f" {KEY}",
        " password:",
        " Tr0ub4dor&3xyz",
        " then Tr0ub4dor&3xyz.",
    ]
    additions = random.Random(seed).choices(pieces, k=10)

    def run():
        prompt, world = SYSTEM, World(*"abcdefghij")
        for added in additions:
            world.ask(prompt := prompt + added)

    whole = path.with_stem("whole")
    record(path, run)
    with monkeypatch.context() as patch:
        patch.setattr(growth, "LONG", 10**9)
        record(whole, run)
        replay(path, run)
    replay(whole, run)
    assert [e.request for e in agenttape.load(path).events] == [
        e.request for e in agenttape.load(whole).events
    ]
    assert KEY not in path.read_text("utf-8")


def test_a_secret_whose_clue_stands_far_above_it_is_redacted(path):
    def run():
        prompt, world = SYSTEM + "kind: Secret\ndata:\n", World(*"abc")
        for added in ("  # A remark.\n" * 400, "  # One more.\n", "  dsn: cG9zdGdyZXM6Ly9hZG1pbjEy\n"):
            world.ask(prompt := prompt + added)

    record(path, run)
    assert "cG9zdGdyZXM6" not in path.read_text()
    replay(path, run)


def test_a_partial_replay_reads_each_recorded_request_again_only_a_few_times(path, monkeypatch):
    steps = 60
    world = World(*(calls("lookup", f"c{n}", order_id=n) for n in range(steps)), "Done.")
    record(path, lambda: world.agent("Check them."))
    path.write_text(re.sub(r"(\d+) shipped", r"\1 is lost", path.read_text()))
    again, replaced, replace = World(), [], Playlist.replace
    monkeypatch.setattr(Playlist, "replace", lambda self, event: replaced.append(replace(self, event)))
    assert replay(path, lambda: again.agent("Check them."), live="tool") == "Done."
    assert len(again.ran) == steps and "model" not in again.ran
    assert steps <= len(replaced) <= steps * 5


def test_a_miss_does_not_walk_the_chain_behind_every_unplayed_event(path, world, monkeypatch):
    record(path, lambda: [world.lookup(n) for n in range(100)])
    looked_at = []
    monkeypatch.setattr(Playlist, "_twin_played", lambda self, *events: looked_at.append(events))
    with pytest.raises(agenttape.MismatchError, match="differs from event 1 "):
        replay(path, lambda: world.lookup(-1))
    assert len(looked_at) < 200
