import asyncio
import contextlib
import os
import sys

import pytest

import agenttape
from agenttape import Match, use_cassette
from agenttape.adapter import WayIn
from agenttape.storage.cassettes import accept
from tests.core.model import World, calls, record, replay
from tests.support.process import run_python

pytestmark = pytest.mark.filterwarnings("ignore::agenttape.TapeWarning")


@pytest.fixture
def new(path):
    return path.with_suffix(".new.yaml")


def test_once_records_and_then_replays(path, world):
    for _ in range(2):
        assert replay(path, lambda: world.lookup(1), mode="once") == "Order 1 shipped."
    assert world.ran == [("lookup", 1)]


def test_passthrough_runs_all_and_keeps_nothing(path, world):
    with use_cassette(path, mode="passthrough") as tape:
        world.lookup(1)
        world.lookup(object)
    assert (len(world.ran), len(tape.events), path.exists()) == (2, 1, False)


@pytest.mark.parametrize(
    ("alias", "mode"), [("none", "replay"), ("all", "record"), ("new_episodes", "extend")]
)
def test_modes_as_vcrpy_spells_them(path, alias, mode):
    record(path, list)
    with use_cassette(path, mode=alias) as tape:
        assert tape.mode == mode


def test_extend_records_what_is_new_and_loses_nothing(path, world):
    record(path, lambda: [world.ask("a"), world.ask("b")])
    replay(path, lambda: [world.ask("a"), world.ask("c")], mode="extend")
    assert replay(path, lambda: [world.ask("a"), world.ask("c")]) == ["echo: a", "echo: c"]
    assert [event.optional for event in agenttape.load(path).events] == [False, False, True]
    assert world.ran == ["model"] * 3


def test_extend_with_nothing_new_is_a_replay(path, world):
    record(path, lambda: [world.ask("a"), world.ask("b")])
    before = path.read_bytes()
    for prompts in ("a", "ba"):
        with pytest.raises(agenttape.MismatchError), use_cassette(path, mode="extend"):
            list(map(world.ask, prompts))
    assert path.read_bytes() == before


def test_extend_runs_a_tool_only_if_live_names_it(path, world):
    record(path, lambda: world.refund(1))
    with pytest.raises(agenttape.MismatchError, match='live="tool:refund"'):
        replay(path, lambda: [world.refund(1), world.refund(2)], mode="extend")
    replay(path, lambda: [world.refund(1), world.refund(2)], mode="extend", live="tool:ref*")
    assert world.ran == [("refund", 1), ("refund", 2)]


@pytest.mark.parametrize(
    ("written", "variable", "setting", "expected"),
    [
        (None, None, None, "replay"),
        (None, None, "record", "record"),
        (None, "extend", "record", "extend"),
        ("once", "record", None, "record"),
        ("extend", "replay", None, "replay"),
        ("once", None, "record", "replay"),
        ("record", "replay", None, "record"),
        ("replay", "record", "record", "replay"),
    ],
)
def test_where_the_mode_comes_from(path, monkeypatch, written, variable, setting, expected):
    record(path, list)
    monkeypatch.chdir(path.parent)
    monkeypatch.setenv("AGENTTAPE_MODE", variable or "")
    if setting:
        (path.parent / "pyproject.toml").write_text(f"[tool.agenttape]\nmode = '{setting}'")
    with use_cassette(path, mode=written) as tape:
        assert tape.mode == expected


def test_a_written_replay_is_not_lifted_by_the_live_variable(path, world, monkeypatch):
    record(path, lambda: world.refund(1))
    monkeypatch.setenv("AGENTTAPE_LIVE", "tool")
    replay(path, lambda: world.refund(1), mode="replay")
    assert len(world.ran) == 1
    replay(path, lambda: world.refund(1))
    assert len(world.ran) == 2


def test_the_lock(path, world, monkeypatch):
    monkeypatch.setenv("AGENTTAPE_LOCKED", "1")
    for arguments in ({"mode": "record"}, {"mode": "passthrough"}, {"live": "llm"}):
        with pytest.raises(agenttape.TapeError, match="locked"):
            replay(path, lambda: world.ask("a"), **arguments)
    for mode in ("once", "extend"):
        with pytest.raises(agenttape.CassetteError, match="does not exist"):
            replay(path, lambda: world.ask("a"), mode=mode)
    assert world.ran == []


def test_settings(path, world, monkeypatch):
    monkeypatch.chdir(path.parent)
    file = path.parent / "pyproject.toml"
    file.write_text(
        "[tool.agenttape.match]\norder = 'any'\nfuzzy = {'arguments.order_id' = {regex = 'R\\d+'}}"
    )
    record(path, lambda: [world.lookup("R1001"), world.refund(1)])
    assert replay(path, lambda: [world.refund(1), world.lookup("R2002")])[1] == "Order R2002 shipped."
    file.write_text("[tool.agenttape]\nfreeze = false\nmdoe = 'once'")
    with pytest.raises(agenttape.TapeError, match=r"pyproject.toml, line 3: .*did you mean mode"):
        replay(path, list)


@pytest.mark.parametrize(
    "arguments",
    [
        {"mode": "recrod"},
        {"live": "tools"},
        {"live": "tool:"},
        {"freeze": ["clock"]},
        {"latency": -1},
        {"match": "any"},
    ],
)
def test_a_wrong_argument_is_refused_at_once(path, arguments):
    with pytest.raises(agenttape.UsageError):
        use_cassette(path, **arguments)


def test_as_a_decorator_and_async(path, world):
    @use_cassette(path.with_suffix(""), mode="once")
    async def run():
        return await world.aask("a")

    async def block():
        async with use_cassette(path) as tape:
            return await world.aask("a"), tape.usage.input_tokens

    assert [asyncio.run(run()), asyncio.run(run()), asyncio.run(block())] == [
        "echo: a",
        "echo: a",
        ("echo: a", 10),
    ]
    assert world.ran == ["model"]


def test_placeholder_keys_last_as_long_as_the_replay(path, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "my-own-key")
    assert record(path, lambda: os.environ.get("OPENAI_API_KEY")) is None
    with use_cassette(path):
        replay(path, list)
        assert (bool(os.environ["OPENAI_API_KEY"]), os.environ["GROQ_API_KEY"]) == (True, "my-own-key")
    assert "OPENAI_API_KEY" not in os.environ


def test_a_bad_recording_goes_beside_a_good_cassette(path, new, world):
    record(path, lambda: world.ask("good"))
    good = path.read_bytes()
    with pytest.raises(ZeroDivisionError):
        record(path, lambda: [world.ask("raised"), 1 / 0])
    assert replay(new, lambda: world.ask("raised")) == "echo: raised"
    with use_cassette(path, mode="record"), contextlib.suppress(OSError):
        World(OSError("no key")).ask("failed")
    record(path, list)
    assert path.read_bytes() == good
    record(path, lambda: world.ask("better"))
    assert not new.exists()


def test_accept_promotes_unless_the_cassette_has_changed(path, new, world):
    record(path, lambda: world.ask("old"))
    with contextlib.suppress(ZeroDivisionError):
        record(path, lambda: [world.ask("new"), 1 / 0])
    good = path.read_text()
    path.write_text(good + "# edited\n")
    with pytest.raises(agenttape.CassetteError, match="has changed"):
        accept(path)
    path.write_text(good)
    accept(path)
    assert (replay(path, lambda: world.ask("new")), new.exists()) == ("echo: new", False)
    assert "replaces" not in path.read_text()


def test_recording_again_gives_a_quiet_diff_and_keeps_the_note(path):
    def lines():
        record(path, lambda: World(calls("lookup", order_id=1), "Done.").agent("Hi"))
        return [
            line for line in path.read_text().splitlines() if "duration" not in line and "_at" not in line
        ]

    first = lines()
    path.write_text(path.read_text().replace("events:", "note: From a script.\nevents:"))
    assert lines() == [first[0], "note: From a script.", *first[1:]]


def test_the_inner_of_two_tapes_owns_the_call(path, tmp_path, world, monkeypatch):
    inner = tmp_path / "inner.yaml"
    with use_cassette(path, mode="record"):
        record(inner, lambda: world.ask("in"))
        world.ask("out")
    assert [len(agenttape.load(each).events) for each in (path, inner)] == [1, 1]
    monkeypatch.setenv("AGENTTAPE_MODE", "record")
    with use_cassette(path, mode="replay"):
        replay(inner, lambda: world.ask("in"))
        replay(inner, lambda: world.ask("in"), mode="once")
        assert len(world.ran) == 2
        record(inner, lambda: world.ask("in"))
        world.ask("out")
    assert len(world.ran) == 3


def test_calls_inside_a_tool_are_kept_and_need_not_be_played(path, world):
    @agenttape.tool
    def research(topic):
        return [world.ask(topic), world.refund(1)]

    record(path, lambda: research("x"))
    assert [event.parent for event in agenttape.load(path).events] == [None, 1, 1]
    with use_cassette(path) as tape:
        research("x")
    assert tape.usage.input_tokens == 10
    assert replay(path, lambda: research("x"), live="tool:research") == ["echo: x", {"refunded": 1}]
    assert len(world.ran) == 2


def test_a_way_in_is_one_tape_over_its_runs(path, new, world):
    recorder = WayIn(path, mode="record")
    for count, prompt in enumerate("ab", 1):
        with recorder.run():
            world.ask(prompt)
        world.ask("a neighbour")
        assert len(agenttape.load(path).events) == count
    recorder.close()
    good = path.read_bytes()

    recorder = WayIn(path, mode="record")
    with recorder.run():
        world.ask("c")
    with contextlib.suppress(ZeroDivisionError), recorder.run():
        world.ask(str(1 / 0))
    recorder.close()
    assert (path.read_bytes(), new.exists()) == (good, True)

    player = WayIn(path)
    with player.run():
        world.ask("a")
    with pytest.raises(agenttape.UnplayedError, match="event 2"):
        player.close()


def test_a_way_in_that_is_never_closed_fails_the_process(path, world):
    record(path, lambda: world.ask("a"))
    result = run_python("-c", f"from agenttape.adapter import WayIn; WayIn({str(path)!r})", check=False)
    assert (result.returncode, "UnplayedError" in result.stderr) == (1, True)


def test_importing_loads_nothing_and_changes_nothing():
    script = """
import sys, threading, pytest
start, before = threading.Thread.start, set(sys.modules)
import agenttape, agenttape.pytest_plugin
print({name.partition(".")[0] for name in set(sys.modules) - before} - set(sys.stdlib_module_names))
agenttape.tool(len)([])
assert threading.Thread.start is start and not {"pydantic", "yaml", "wrapt", "openai"} & set(sys.modules)
"""
    assert run_python("-c", script, python=sys.executable).stdout.strip() == "{'agenttape'}"


def test_the_unrelated_project_of_the_same_name_is_detected(tmp_path):
    (tmp_path / "site-packages" / "agenttape-0.1.8.dist-info").mkdir(parents=True)
    script = "import agenttape; agenttape.use_cassette('x', mode='record').__enter__()"
    result = run_python(
        "-c", script, env={"PYTHONPATH": str(tmp_path / "site-packages")}, cwd=tmp_path, check=False
    )
    assert "unrelated `agenttape` from PyPI" in result.stderr


def test_unplayed_events_can_be_allowed_and_order_still_holds(path, world):
    record(path, lambda: list(map(world.ask, "abc")))
    replay(path, lambda: list(map(world.ask, "ac")), match=Match(unplayed="allow"))
    with pytest.raises(agenttape.MismatchError, match="steps swapped"):
        replay(path, lambda: list(map(world.ask, "ca")), match=Match(unplayed="allow"))


def test_a_selector_that_picks_nothing_is_reported(path, world):
    record(path, lambda: world.lookup(1))
    with pytest.warns(agenttape.TapeWarning, match="tool:lokup"):
        replay(path, lambda: world.lookup(1), live="tool:lokup")


def test_a_path_that_cannot_be_written_fails_before_anything_runs(path, world):
    path.write_text("a file, not a folder")
    with pytest.raises(agenttape.CassetteError, match="not a writable folder"):
        record(path / "inside.yaml", lambda: world.refund(1))
    assert world.ran == []
