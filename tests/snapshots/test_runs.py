"""The runner and the marker."""

import pytest

from agenttape import TapeWarning, UsageError, snapshots
from agenttape.snapshots import Snapshot, Store
from tests.snapshots.values import MODEL
from tests.support.process import run_pytest

SUITE = """
import pathlib, pytest, agenttape

@pytest.fixture
def settings():
    return {"model": "unset"}

@agenttape.tool
def ask(model):
    with open("ran.txt", "a") as file:
        file.write(model)
    return model

@pytest.mark.agenttape_snapshot("support@1", "support@2", target="settings")
def test_both(settings):
    assert ask(settings["model"]) == "a"

@pytest.mark.agenttape_snapshot("support")
async def test_newest(agenttape_snapshot, tape):
    assert ask(agenttape_snapshot.model) == "b"
    tape.assert_tool_calls(["ask"])

@pytest.mark.agenttape_snapshot("suport")
def test_misspelt():
    pass
"""


def test_cases_are_recorded_and_replayed_for_each_snapshot(provider, store):
    import openai

    settings = {"model": "unset", "temperature": 0}

    def greets():
        reply = openai.OpenAI().chat.completions.create(
            messages=[{"role": "user", "content": "Hi"}], **settings
        )
        return reply.choices[0].message.content

    async def is_cold(snapshot):
        return greets() == "ok" and snapshot.params["temperature"] == 0

    def outcomes(snapshot, **arguments):
        report = snapshots.run(snapshot, [greets, is_cold], settings, **arguments)
        assert {result.hash for result in report} == {snapshot.hash}
        assert bool(report) == report.to_dict()["passed"] == all(result.passed for result in report)
        return [(result.passed, result.replayed) for result in report]

    cold, warm = (store.save(Snapshot("s", model=MODEL, params={"temperature": t})) for t in (0, 1))
    assert outcomes(cold) == [(False, False)] * 2
    assert provider.hits == 0
    assert outcomes(cold, mode="once") == [(True, False)] * 2
    assert outcomes(warm, mode="once") == [(True, False), (False, False)]
    assert outcomes(cold) == [(True, True)] * 2
    assert outcomes(warm) == [(True, True), (False, True)]
    assert [request["temperature"] for request in provider.requests] == [0, 0, 1, 1]
    assert settings == {"model": "unset", "temperature": 0}
    assert str(snapshots.run(warm, [greets, is_cold], settings)).splitlines() == [
        f"pass  {warm.hash[:12]}  replayed  greets",
        f"FAIL  {warm.hash[:12]}  replayed  is_cold",
        "      AssertionError: the case returned False",
        "s@2: 1 of 2 passed",
    ]


def test_a_run_names_the_dated_model_that_answered(store):
    import openai

    alias = Snapshot(model="gpt-4o-mini")
    folder = store.folder / "recordings" / alias.hash[:12]
    folder.mkdir(parents=True)
    (folder / "hi.yaml").write_text(
        "agenttape: 1\nevents:\n- {kind: llm, name: gpt-4o-mini, request: {messages: [{role: user, content: Hi}]},"
        f" response: {{content: Hello, model: {MODEL}}}}}"
    )

    def hi(snapshot):
        openai.OpenAI().chat.completions.create(
            model=snapshot.model, messages=[{"role": "user", "content": "Hi"}]
        )

    with pytest.warns(TapeWarning, match=f"{MODEL} answered"):
        report = snapshots.run(alias, hi)
    assert report.passed
    assert MODEL in report.warnings[0]


def test_a_cases_name_stays_inside_the_folder(store):
    (result,) = snapshots.run(Snapshot(model="m"), {"../../out": lambda: 7}, mode="record")
    assert (result.value, result.cassette.parents[2]) == (7, store.folder)
    with pytest.raises(UsageError, match="name of its own"):
        snapshots.run(Snapshot(model="m"), [lambda: 1, lambda: 2])


def test_a_case_that_would_not_run_does_not_pass(store):
    with pytest.raises(UsageError, match="yields"):
        snapshots.run(Snapshot(model="m"), {"case": lambda: (yield)}, mode="record")


def test_the_marker(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    a, b = (Store().save(Snapshot("support", model=model)).hash[:12] for model in "ab")
    pytester.makepyfile(test_suite=SUITE)
    options = [
        "-p",
        "agenttape.pytest_plugin",
        "-p",
        "pytest_asyncio.plugin",
        "--asyncio-mode=auto",
        "--strict-markers",
    ]
    recorded = run_pytest(pytester, *options, "--tape-mode=record")
    recorded.stdout.fnmatch_lines(["*did you mean support*", f"pass  {a}  not replayed  support@1  *"])
    replayed = run_pytest(pytester, *options, "-p", "xdist.plugin", "-n1")
    replayed.assert_outcomes(passed=2, failed=1, errors=1)
    replayed.stdout.fnmatch_lines(
        [
            f"pass  {a}  replayed  support@1  test_suite.py::test_both?support@1?",
            f"FAIL  {b}  not replayed  support@2  test_suite.py::test_both?support@2?",
            f"pass  {b}  replayed  support@2  test_suite.py::test_newest",
        ]
    )
    assert (pytester.path / "ran.txt").read_text() == "abb"
    assert (pytester.path / f"cassettes/test_suite/test_newest.{b}.yaml").exists()
