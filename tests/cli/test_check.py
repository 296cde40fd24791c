import datetime as dt
import json
import shlex
from pathlib import Path

import jsonschema
import pytest
import yaml

import agenttape
from tests.drift.runs import llm, loop, tool, write
from tests.support.process import ROOT

KEY = "sk-proj-" + "Zq7Lm2Xw9Rt4" * 4


@agenttape.tool
def login(user, password):
    return "Welcome."


def record(path):
    with agenttape.use_cassette(path, mode="record"):
        login("ann", "correct-horse-7")
        login("bob", "battery-staple-8")
    return Path(path)


def findings(cli, *args, code):
    found = json.loads(cli("check", *args, "--json", code=code))["findings"]
    return [(each["kind"], each["path"], each["line"]) for each in found]


def test_a_folder_skips_what_is_no_cassette_and_says_how_many(cli):
    record("tapes/a.yaml")
    record("tapes/deep/b.json")
    write("typed.yml", loop(("lookup", {}, "ok")))
    Path("compose.yaml").write_text("services:\n  agenttape:\n    image: x\n")
    Path("package.json").write_text('{"dependencies": {"agenttape": "1.0.0"}}')
    Path("chart.yaml").write_text("{{ template }}: [")
    write(".venv/broken.yaml", [{}])
    assert cli("check") == "Checked 3 cassettes: no findings. Skipped 3 files that are not cassettes.\n"
    assert findings(cli, "compose.yaml", code=1) == [("invalid", "compose.yaml", 1)]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace("response:", "respones:").encode(),
        lambda text: text.replace("agenttape: 2", "agenttape: 9").encode(),
        lambda text: text.replace("agenttape: 2", "").encode(),
        lambda text: f"<<<<<<< HEAD\n{text}=======\n".encode(),
        lambda text: (text + "]").encode("utf-16"),
    ],
)
def test_a_broken_cassette_in_a_folder_is_not_skipped(cli, damage):
    record("b.yaml")
    path = record("a.yaml")
    path.write_bytes(damage(path.read_text()))
    assert [each[:2] for each in findings(cli, code=1)] == [("invalid", "a.yaml")]


@pytest.mark.parametrize(
    "event",
    [
        llm(f"My key is {KEY}"),
        tool("t", arguments={"password": KEY[8:]}),
        tool("t", {KEY: 1}),
        tool(KEY, hash="0"),
        tool("t", {"url": f"https://x.test/#key {KEY}"}),
        tool("t", error={"message": f"bad key {KEY}"}),
        tool("t", duration_ms=KEY),
        tool("t") | {KEY: 1},
    ],
)
def test_a_secret_is_located_and_never_printed(cli, event):
    write("a.yaml", [tool("clean"), event])
    assert [each for each in findings(cli, code=1) if each[0] == "secret"] == [("secret", "a.yaml", 3)]
    assert KEY[8:16] not in cli("check", code=1) + cli("check", "--json", code=1)


def test_secrets_in_comments_notes_and_the_environment(cli, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "w8Hq-31bN-xx70-Lk2p")
    write("a.yaml", [tool("t", "use w8Hq-31bN-xx70-Lk2p")], note=KEY)
    Path("a.yaml").write_text(Path("a.yaml").read_text() + f"# the other key: {KEY}x\n")
    assert findings(cli, code=1) == [("secret", "a.yaml", line) for line in (1, 2, 4)]


def test_the_projects_rules_and_the_flag_decide_what_is_secret(cli):
    write("a.yaml", [tool("t", {"iban": "DE02120300000000202051", "password": "a-test-password"})])
    Path("pyproject.toml").write_text('[tool.agenttape]\nredact = ["!password"]\n')
    cli("check")
    assert "event 1, response.result.iban holds a secret" in cli("check", "--redact", "iban", code=1)


def test_one_name_to_redact_needs_no_list(cli):
    write("a.yaml", [tool("t", {"iban": "DE02120300000000202051"})])
    Path("pyproject.toml").write_text('[tool.agenttape]\nredact = "iban"\n')
    assert "response.result.iban holds a secret" in cli("check", code=1)


def test_edits_are_listed_and_fail_only_on_request(cli):
    path = record("a.yaml")
    path.write_text("Go away.".join(path.read_text().rsplit("Welcome.", 1)))
    line = agenttape.load(path).events[1].line
    assert f"a.yaml, line {line}: edited: event 2 (tool login) was edited" in cli("check")
    assert findings(cli, "--fail-on-edits", code=1) == [("edited", "a.yaml", line)]


@pytest.mark.parametrize(
    ("age", "code"), [("30", 1), ("50", 0), ("30d", 1), ("6w", 0), ("12 hours", 1), ("1y", 0)]
)
def test_stale_cassettes(cli, age, code):
    write("a.yaml", [], recorded_at=(dt.datetime.now(dt.UTC) - dt.timedelta(days=40)).isoformat())
    write("b.yaml", [])
    expected = [("stale", "a.yaml", None)] * code + [("undated", "b.yaml", None)]
    assert findings(cli, "--max-age", age, code=code) == expected


def test_the_schema_takes_recordings_and_refuses_a_misspelt_key(cli):
    schema = json.loads(cli("check", "--schema"))
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(json.loads(record("a.json").read_text()))
    assert validator.is_valid({"agenttape": 1, "events": loop(("lookup", {}, "ok"))})
    assert not validator.is_valid({"agenttape": 1, "events": [tool("t") | {"respones": {}}]})


def test_the_pre_commit_hooks_pass_over_other_files(cli):
    record("good.yaml")
    write("leaky.yaml", [llm(KEY)])
    Path("other.json").write_text("[]")
    for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()):
        _, *args = shlex.split(hook["entry"])
        cli(*args, "good.yaml", "other.json")
        cli(*args, "leaky.yaml", "other.json", code=1)
