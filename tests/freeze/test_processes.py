"""Recording in one process, and replaying in another that is set up differently."""

import agenttape
from tests.support.process import run_python

AGENT = """
import sys, time, agenttape
from datetime import datetime
from random import choice
from uuid import uuid4

@agenttape.tool
def send(text):
    return text

def main(path, mode):
    with agenttape.use_cassette(path, mode=mode):
        print(send(f"{datetime.now()} {time.strftime('%Z')} {[uuid4() for _ in 'ab']} {choice(range(9999))}"))

if __name__ == "__main__":
    main(*sys.argv[1:])
    assert "pytest" not in sys.modules
"""

TEST = """
from uuid import uuid4
import agenttape

def test_it():
    with agenttape.use_cassette("run.yaml", mode="once"):
        agenttape.tool(lambda key: 1, name="send")(uuid4())
"""


def test_a_site_is_the_same_as_a_script_and_imported_from_another_folder(tmp_path, path):
    for folder in ("one", "two/shop"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "agent.py").write_text(AGENT)
    recorded = run_python(tmp_path / "one/agent.py", path, "record", env={"TZ": "NPT-5:45"})
    source = f"from shop.agent import main; main({str(path)!r}, 'replay')"
    replayed = run_python("-W", "error", "-c", source, cwd=tmp_path / "two", env={"TZ": "PST8"})
    assert " NPT " in recorded.stdout
    assert replayed.stdout == recorded.stdout
    assert list(agenttape.load(path).draws["uuid"]) == ["agent:main"]


def test_a_site_is_the_same_under_pytests_import_modes(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (pytester.path / "suite").mkdir()
    (pytester.path / "suite/test_a.py").write_text(TEST)
    options = ["-p", "no:cacheprovider", "suite"]
    pytester.runpytest(*options, "--import-mode=prepend").assert_outcomes(passed=1)
    assert list(agenttape.load("run.yaml").draws["uuid"]) == ["test_a:test_it"]
    pytester.runpytest(*options, "--import-mode=importlib").assert_outcomes(passed=1)
    (pytester.path / "suite/__init__.py").touch()
    pytester.runpytest(*options, "--import-mode=append").assert_outcomes(passed=1)


def test_the_first_tape_may_open_under_mocks_and_time_machine_may_come_later(path):
    run_python(
        "-c",
        f"""
import datetime, time, agenttape, freezegun
from unittest import mock

def run(mode):
    with agenttape.use_cassette({str(path)!r}, mode=mode):
        return datetime.datetime.now().isoformat()

with freezegun.freeze_time("2001-02-03"), mock.patch("time.time", return_value=5.0):
    assert run("record") == "2001-02-03T00:00:00"
assert run("replay") == "2001-02-03T00:00:00"
with agenttape.use_cassette({str(path)!r}):
    from time_machine import travel
    with travel(86400, tick=False):
        assert time.time() == 86400
    assert time.localtime(0).tm_year == 1970
with travel(7, tick=False):
    assert time.time() == 7
assert time.time() > 1e9
""",
        env={"TZ": "UTC"},
    )
