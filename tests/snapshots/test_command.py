"""`agenttape snapshot`."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from agenttape.cli import main
from tests.snapshots.values import CASSETTE, MODEL

pytestmark = pytest.mark.usefixtures("store")


def cli(line, code=0):
    result = CliRunner().invoke(main, ["snapshot", *shlex.split(line)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def parsed(line, code=0):
    return json.loads(cli(f"{line} --json", code).stdout)


def test_a_snapshots_life():
    Path("run.yaml").write_text(CASSETTE)
    created = cli("create support run.yaml --tag baseline -m 'The first' --author Team")
    assert created.stdout.startswith("created support@1")
    assert f"{MODEL} answered" in created.stderr
    assert cli("create support run.yaml").stdout.startswith("unchanged support@1")
    second = parsed("create support support --param temperature=0.7 --config region=eu")
    assert (second["params"]["temperature"], second["config"]) == (0.7, {"region": "eu"})
    assert "params.temperature: 0.0 -> 0.7" in cli("diff support", 1).stdout
    assert parsed("diff baseline support --fail-on breaking")["new"]["hash"] == second["hash"]
    assert cli("diff support --markdown", 1).stdout.endswith('- compatible: `config.region added: "eu"`\n')
    assert "no changes" in cli("diff snapshots/support-v1.yaml run.yaml").stdout
    assert cli("tag support@2 a b").stdout == "support@2: a, b\n"
    assert parsed("tag support a --remove")["tags"] == ["b"]
    assert [each["version"] for each in parsed("list --tag b")] == [2]
    assert cli("list").stdout.splitlines()[0].endswith("gpt-4o-mini  baseline  The first")
    assert "system_prompt: Be brief." in cli("show baseline").stdout
    assert "1 snapshot would be removed" in cli("prune --dry-run").stdout
    assert [each["version"] for each in parsed("prune")] == [2]
    assert [each["author"] for each in parsed("list")] == ["Team"]


def test_other_sources(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("shop_settings.py").write_text("SETTINGS = {'model': 'm', 'temperature': 1}")
    Path("prompt.txt").write_text("\ufeffBe kind.\r\n", encoding="utf-8", newline="")
    first = parsed("create a shop_settings:SETTINGS --system-prompt-file prompt.txt --store other")
    del sys.modules["shop_settings"]
    assert (first["path"], first["system_prompt"]) == (str(Path("other/a-v1.yaml")), "Be kind.\n")
    Path("edit.yaml").write_text(Path(first["path"]).read_text().replace("kind", "brief"))
    assert "integrity check failed" in cli("show edit.yaml", 2).stderr
    assert parsed("create a edit.yaml --store other")["parent"] == first["hash"]


def test_a_users_text_cannot_drive_the_terminal():
    cli("create a --model 'm\x1b[2J' -m 'x\x1b]0;t\x07' --system-prompt '\x1b[31m'")
    cli("create a --model n")
    assert "\x07" not in cli("list").stdout + cli("show a@1").stdout
    assert r"m\u001b[2J" in cli("diff a", 1).stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("create a", "would be empty"),
        ("create a --param x", "KEY=VALUE"),
        ("create a gone.yaml", "does not exist"),
        ("create a gone_module:agent", "cannot be imported"),
        ("create a --model m --parent nobody", "no snapshot"),
        ("create a --model m --store file", "not a folder"),
        ("create a file.yaml", "must be a cassette, or a mapping"),
        ("show ../../a", "no snapshot"),
        ("diff only", "has no parent"),
        ("tag only x --remove", "has no tag"),
        ("prune", "would remove them all"),
    ],
)
def test_a_mistake_gets_one_message(line, cause):
    Path("file").touch()
    Path("file.yaml").write_text("- 1")
    cli("create only --model m")
    assert cause in cli(line, 2).stderr
