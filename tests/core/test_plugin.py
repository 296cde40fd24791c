"""The pytest plugin, driven through throwaway projects."""

import os
import pathlib

import pytest

import agenttape
from agenttape.pytest_plugin.naming import file_name
from tests.support.process import run_pytest

TOOL = """
import contextlib, os, pathlib, pytest, agenttape

@agenttape.tool
def charge(amount):
    with open("charges", "a") as file:
        file.write(f"{amount} ")
    return amount

AMOUNT = int(os.environ.get("AMOUNT", 40))
"""


@pytest.fixture
def project(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def run(*args):
        return run_pytest(
            pytester, "-p", "agenttape.pytest_plugin", "-p", "no:cacheprovider", *args, timeout=90
        )

    run.write = lambda text, name="test_shop": pytester.makepyfile(**{name: TOOL + text})
    run.charges = lambda: (pytester.path / "charges").read_text().split()
    run.files = lambda: sorted(
        p.relative_to("cassettes").as_posix() for p in pathlib.Path("cassettes").rglob("*.*")
    )
    return run


def test_record_replay_and_a_swallowed_miss(project, monkeypatch):
    project.write("""
@pytest.fixture
def account():
    charge(1)
    yield
    charge(2)

@pytest.mark.agenttape
def test_marker(account):
    with contextlib.suppress(Exception):
        charge(AMOUNT)

class TestShop:
    def test_fixture(self, tape):
        charge(3)
        tape.assert_tool_calls(["charge"])

@pytest.mark.agenttape("own.json", mode="once")
def test_path():
    assert charge(AMOUNT) == 40

@pytest.mark.agenttape
def test_skipped():
    pytest.skip()

@pytest.mark.agenttape_live
def test_real():
    pass
""")
    result = project("--tape-locked")
    result.assert_outcomes(failed=2, errors=1, skipped=2)
    result.stdout.fnmatch_lines(
        ["*does not exist*pytest --tape-mode=record test_shop.py::TestShop::test_fixture"]
    )
    project("--tape-mode=record", "--tape-real").assert_outcomes(passed=4, skipped=1)
    assert project.files() == ["test_shop/TestShop.test_fixture.yaml", "test_shop/test_marker.yaml"]
    result = project()
    result.assert_outcomes(passed=3, skipped=2)
    result.stdout.fnmatch_lines(["5 calls replayed, 0 recorded; 0 tokens and * s saved"])
    monkeypatch.setenv("AMOUNT", "4000")
    project().assert_outcomes(passed=1, failed=2, skipped=2, errors=1)  # The teardown calls the tool too.
    assert project.charges() == ["1", "40", "2", "3", "40"]
    project("--tape-mode=record", "-k", "test_path").assert_outcomes(failed=1)
    assert [agenttape.load(name).events[0].result for name in ("own.json", "own.new.json")] == [40, 4000]
    result = project("--tape-live=tool", "-k", "test_marker")
    result.stdout.fnmatch_lines(["*test_marker.yaml: drift: *"])


@pytest.mark.parametrize("flags", [["--tape-locked", "--tape-mode=record"], ["--tape-live=tools"]])
def test_flags_that_cannot_work_fail_at_the_start(project, flags):
    assert project(*flags).ret == pytest.ExitCode.USAGE_ERROR


def test_file_names_are_portable_and_distinct():
    ids = [
        "a/b",
        "a-b",
        "a_b",
        "x/../../y",
        "a:b",
        "A-B",
        "é",
        "è",
        "a" * 500,
        "a" * 501,
        "a\\b",
        "a b",
        "",
        "\0",
    ]
    names = [file_name(f"test_it[{each}]") for each in ids]
    assert len({name.lower() for name in names}) == len(ids)
    assert all(len(name) < 120 and name.isascii() and not set(name) & set('/\\:*?"<>| \0') for name in names)
    assert names[1] == "test_it[a-b]"


def test_async_runners_handlers_and_keys_at_import(project, pytester):
    pytester.makepyprojecttoml("[tool.agenttape]\nplaceholder_keys = true")
    project.write("""
from agenttape.adapter import WayIn
KEY = os.environ["OPENAI_API_KEY"]

@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"

@pytest.fixture(scope="module")
async def wide(anyio_backend):
    yield

@pytest.mark.anyio
@pytest.mark.agenttape
@pytest.mark.parametrize("n", [1, 2])
async def test_anyio(wide, n):
    charge(n)

@pytest.mark.asyncio(loop_scope="module")
@pytest.mark.parametrize("n", [3, 4])
async def test_asyncio(tape, n):
    charge(n)

def test_handler_left_open():
    with WayIn("handler.yaml").run():
        if "RECORD" in os.environ:
            charge(5)
""")
    plugins = ("-p", "anyio.pytest_plugin", "-p", "pytest_asyncio.plugin")
    with agenttape.env(RECORD="1"):
        project(*plugins, "--tape-mode=record").assert_outcomes(passed=5)
    result = project(*plugins)
    result.assert_outcomes(passed=4, failed=1)
    result.stdout.fnmatch_lines(["*UnplayedError*handler.yaml*"])
    assert len(project.charges()) == 5


def test_xdist_loses_nothing_from_a_shared_cassette_and_adds_up(project):
    project.write("""
@pytest.mark.agenttape("shared.yaml", match=agenttape.Match(unplayed="allow"))
@pytest.mark.parametrize("n", range(20))
def test_shared(n):
    charge(n)

@pytest.mark.parametrize("n", range(10))
def test_own(tape, n):
    charge(n)
""")
    xdist = ("-p", "xdist.plugin", "-n", "2")
    project(*xdist, "--tape-mode=record").stdout.fnmatch_lines(["0 calls replayed, 30 recorded*"])
    assert sorted(event.result for event in agenttape.load("shared.yaml").events) == list(range(20))
    result = project(*xdist, "--tape-prune")
    result.assert_outcomes(passed=30)
    result.stdout.fnmatch_lines(["nothing to prune*", "30 calls replayed, 0 recorded*"])
    assert len(project.charges()) == 30


def test_prune_removes_only_what_a_whole_passing_run_left_unused(project, monkeypatch):
    project.write("""
def test_kept(tape):
    charge(AMOUNT)

def test_by_hand():
    with agenttape.use_cassette("cassettes/test_shop/by_hand.yaml"):
        charge(1)

@pytest.mark.skipif("SKIP" in os.environ, reason="")
def test_skipped(tape):
    charge(2)
""")
    project.write("from base import *", "test_other")
    project.write("def test_inherited(tape): pass", "base")
    project("--tape-mode=record").assert_outcomes(passed=4)
    os.mkdir("cassettes/test_gone")
    pathlib.Path("cassettes/test_shop/vcr.yaml").write_text("interactions: []")
    kept = project.files()
    for stale in ("test_gone/test_a.yaml", "test_shop/test_old.yaml"):
        pathlib.Path("cassettes", stale).write_text("agenttape: 1\nevents: []")
    for flags in (["-k", "kept"], ["test_shop.py"]):
        project("--tape-prune", *flags).stdout.fnmatch_lines(["nothing was pruned, because only some*"])
    with agenttape.env(AMOUNT="1"):
        project("--tape-prune").stdout.fnmatch_lines(["nothing was pruned, because the run did not pass"])
    monkeypatch.setenv("SKIP", "1")
    project("--tape-prune").stdout.fnmatch_lines(["pruned *test_a.yaml", "pruned *test_old.yaml"])
    assert project.files() == kept


def test_a_failed_test_takes_back_a_recording_that_it_closed_itself(project, monkeypatch):
    project.write("""
@pytest.fixture(scope="module")
def shared():
    with agenttape.use_cassette("shared.yaml"):
        yield charge(AMOUNT)

@pytest.fixture
def service():
    try:
        charge(AMOUNT)
    except Exception:
        pytest.skip("no service")

def test_skips(tape, service):
    pass

def test_block(shared):
    with agenttape.use_cassette("block.yaml"):
        paid = charge(AMOUNT)
    assert paid == 40
""")
    project("--tape-mode=record").assert_outcomes(passed=2)
    monkeypatch.setenv("AMOUNT", "4000")
    project("-k", "skips").assert_outcomes(errors=1)
    project("--tape-mode=record", "-k", "block").assert_outcomes(failed=1)
    results = [
        agenttape.load(name).events[0].result for name in ("block.yaml", "block.new.yaml", "shared.yaml")
    ]
    assert results == [40, 4000, 4000]


def test_pruning_after_a_shorter_replay_writes_no_secret_back(project, pytester, provider):
    project.write("""
import httpx

@pytest.mark.agenttape(match=agenttape.Match(unplayed="allow"))
def test_calls():
    for n in range(AMOUNT // 20):
        url, key = os.environ["OPENAI_BASE_URL"], "-".join(["t0p", "secret", "bearer", "1"])
        httpx.post(f"{url}/other", json={"n": n, "note": key}, headers={"Authorization": f"Bearer {key}"})
""")
    project("--tape-mode=record").assert_outcomes(passed=1)
    with agenttape.env(AMOUNT="20"):
        project("--tape-prune").assert_outcomes(passed=1)
    (cassette,) = pytester.path.glob("cassettes/*/*")
    assert (provider.hits, len(agenttape.load(cassette).events)) == (2, 2)
    assert "t0p-secret" not in cassette.read_text()
