"""show, diff, accept and view, and what all commands share."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import agenttape
from agenttape.cli import main, terminal
from tests.drift.runs import llm, loop, tool, write
from tests.support.process import ROOT, run_python

LOOKUP = ("lookup", {"id": 17}, {"status": "shipped", "total": 40})
CONTROL = "a\x1b[2J\x1b]0;title\x07\x9b1m\r\u202eb"


def test_show(cli):
    write("run.yaml", loop(LOOKUP), recorded_at="2026-01-02")
    assert cli("show", "run").splitlines() == [
        "run.yaml: 3 calls, 120 tokens (100 in, 20 out), 900 ms, recorded 2026-01-02",
        "",
        "1  model gpt-4o-mini  ###########.............   400 ms  50 in, 10 out",
        "2  tool lookup        ...........##...........   100 ms",
        "3  model gpt-4o-mini  .............###########   400 ms  50 in, 10 out",
        "",
        "1 model gpt-4o-mini",
        "  system     Be brief.",
        "  user       Help me.",
        '  calls      lookup {"id": 17}',
        "",
        "2 tool lookup",
        '  arguments  {"id": 17}',
        '  result     {"status": "shipped", "total": 40}',
        "",
        "3 model gpt-4o-mini",
        "  assistant  Done.",
    ]
    printed = json.loads(cli("show", "run.yaml", "--json"))
    assert printed["usage"] == {"input_tokens": 100, "output_tokens": 20}
    assert [event["started_ms"] for event in printed["events"]] == [0, 400, 500]


def test_show_nesting_errors_and_long_or_binary_values(cli):
    picture = {"$type": "bytes", "value": "AAAA" * 100}
    events = [
        tool("outer", "x" * 3000, seq=1),
        tool("scan", picture),
        tool("inner", parent=1, error={"message": "no"}),
    ]
    write("run.yaml", events)
    printed = cli("show", "run.yaml")
    assert "1  tool outer\n3    tool inner  failed\n2  tool scan" in printed
    assert "(1,000 more characters: see --full)" in printed and "<bytes: 300 bytes>" in printed
    assert "x" * 3000 in cli("show", "run.yaml", "--full")
    assert "outer" in (printed := cli("show", "run.yaml", "--timeline")) and "xxx" not in printed


def test_diff_exit_codes_and_formats(cli):
    write("a.yaml", loop(LOOKUP))
    write("a.new.yaml", loop(LOOKUP, answer="All done."))
    write("broken.yaml", loop(("lookup", {"id": 17}, {"status": "shipped"})))
    assert cli("diff", "a.yaml", "a.yaml").startswith("no changes")
    assert "content: [-Done-]{+All done+}." in cli("diff", "a.yaml", code=1)
    cli("diff", "a.yaml", "--fail-on", "breaking")
    printed = json.loads(cli("diff", "a.yaml", "broken.yaml", "--fail-on", "breaking", "--json", code=1))
    assert printed["counts"] == {"breaking": 1, "compatible": 0, "wording": 0}
    assert printed["changes"] == [
        {
            "severity": "breaking",
            "kind": "removed",
            "path": "result.total",
            "description": "result.total removed: 40",
            "call": {"kind": "tool", "name": "lookup"},
            "old_seq": 2,
            "new_seq": 2,
            "old": 40,
        }
    ]
    markdown = cli("diff", "a.yaml", "broken.yaml", "--markdown", code=1)
    assert "- **breaking** in `tool lookup` (event 2): `result.total removed: 40`" in markdown
    assert "| input tokens | 100 | 100 |" in markdown
    assert "1 change (1 wording) in 1 of 1 cassette" in cli("diff", ".", code=1)


def test_diff_leaves_out_what_the_project_or_the_flag_ignores(cli):
    for n in (1, 2):
        write(f"{n}.yaml", [tool("t", arguments={"trace": n, "nonce": n})])
    Path("pyproject.toml").write_text('[tool.agenttape]\nignore = ["arguments.trace"]\n')
    assert "trace" not in cli("diff", "1.yaml", "2.yaml", code=1)
    cli("diff", "1.yaml", "2.yaml", "--ignore", "arguments.nonce")


def test_recorded_text_is_no_markup_in_markdown(cli):
    text = "``x` <b>@all</b> | [a](b)\n\n# big"
    write("a.yaml", [tool("`t`", "ok")])
    write("b.yaml", [tool("`t`", text)])
    line = cli("diff", "a.yaml", "b.yaml", "--markdown", code=1).splitlines()[2]
    assert re.sub(r"(`+) .*? \1(?!`)", "CODE", line) == "- wording in CODE (event 1): CODE"
    assert "# big" in line


def test_recorded_text_is_no_control_code(cli):
    def events(text):
        asked = loop((text, {text: text}, {text: text}), system=text, model=text, tools=[{"name": text}])
        return [*asked, tool(text, error={"type": text, "message": text}, hash="0")]

    write("a\x1b.yaml", events(CONTROL), note=CONTROL, recorded_at=CONTROL)
    write("a\x1b.new.yaml", events(CONTROL + " more"))
    write("bad.yaml", [tool("t") | {CONTROL: 1}])
    for args, code in [
        (("show", "a\x1b.yaml"), 0),
        (("show", "a\x1b.yaml", "--json"), 0),
        (("show", "bad.yaml"), 2),
        (("diff", "."), 1),
        (("diff", ".", "--markdown"), 1),
        (("diff", ".", "--json"), 1),
        (("check",), 1),
        (("view", "a\x1b.yaml"), 0),
        (("accept", "."), 0),
    ]:
        printed = re.sub(r"\x1b\[(0|1|2|3\d)m", "", cli(*args, code=code, color=True))
        assert printed.replace("\n", "").isprintable(), args


def test_colour_only_on_a_terminal(cli, monkeypatch):
    write("a.yaml", loop(LOOKUP))
    assert "\x1b[" in cli("show", "a.yaml", color=True) and "\x1b" not in cli("show", "a.yaml")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in cli("show", "a.yaml", color=True)


def test_progress_only_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    assert list(terminal.progress("ab", "Checking")) == ["a", "b"] and capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    list(terminal.progress("ab", "Checking"))
    assert "\rChecking 2/2" in capsys.readouterr().err


def try_live(path, stock):
    @agenttape.tool(name="stock")
    def look():
        return stock

    with agenttape.use_cassette(path, **({"live": "tool"} if Path(path).exists() else {"mode": "record"})):
        look()


@pytest.mark.parametrize("name", ["tapes/a.yaml", "tapes/a", "tapes/a.new.yaml", "tapes"])
def test_accept(cli, name):
    try_live("tapes/a.yaml", 1)
    try_live("tapes/a.yaml", 2)
    assert cli("accept", name) == f"Accepted {Path('tapes/a.yaml')}\n"
    assert agenttape.load("tapes/a.yaml").events[0].result == 2 and os.listdir("tapes") == ["a.yaml"]


def test_accept_keeps_a_cassette_that_changed_since_and_goes_on_with_the_rest(cli):
    for name in ("a.yaml", "b.yaml"):
        try_live(name, 1)
        try_live(name, 2)
    edited = write("a.yaml", [tool("stock", 3)]).read_text()
    printed = json.loads(cli("accept", ".", "--json", code=1))
    assert printed["accepted"] == ["b.yaml"] and "has changed since" in printed["refused"][0]["message"]
    assert Path("a.yaml").read_text() == edited
    cli("accept", "a.yaml", "--force")
    assert agenttape.load("a.yaml").events[0].result == 2


@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_a_folder_leaves_a_run_that_a_later_one_has_outdated(cli, suffix):
    old, new = Path(f"a.{suffix}"), Path(f"a.new.{suffix}")
    for stock in (1, 2, 1, 1):
        try_live(old, stock)
    try_live("b.yaml", 1)
    try_live("b.yaml", 2)
    printed = cli("accept", ".", "--force", code=1)
    assert "Accepted b.yaml" in printed and f"{new} was left, because a later run had nothing new" in printed
    assert [agenttape.load(each).events[0].result for each in (old, new)] == [1, 2]
    assert f"agenttape accept {new}" in printed and cli("accept", ".", new) == f"Accepted {old}\n"
    assert agenttape.load(old).events[0].result == 2 and "caution" not in old.read_text()


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_a_folder_leaves_a_run_that_ended_in_a_miss(cli, name):
    def miss():
        with pytest.raises(agenttape.MismatchError), agenttape.use_cassette(name, live="tool:stock"):
            agenttape.tool(lambda: 2, name="stock")()
            agenttape.tool(lambda: "Sent.", name="order")()

    try_live(name, 1)
    miss()
    printed = json.loads(cli("accept", ".", "--json", code=1))
    assert printed["accepted"] == [] and "ended in a miss" in printed["refused"][0]["message"]
    assert agenttape.load(name).events[0].result == 1
    try_live(name, 3)
    assert cli("accept", ".") == f"Accepted {name}\n"
    miss()
    assert cli("accept", name) == f"Accepted {name}\n"
    assert agenttape.load(name).events[0].result == 2 and "caution" not in Path(name).read_text()


def test_view_overwrites_only_its_own_page(cli):
    write("tapes/a.yaml", [llm("hello")])
    assert cli("view", "tapes/a.yaml") == cli("view", "tapes/a.yaml") == "a.html\n"
    assert Path("a.html").read_text() == cli("view", "tapes/a.yaml", "--output", "-")
    Path("a.html").write_text("mine")
    assert "--output" in cli("view", "tapes/a.yaml", code=2) and Path("a.html").read_text() == "mine"
    assert "is a cassette" in cli("view", "tapes/a.yaml", "-o", "tapes/a.yaml", code=2)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("show nowhere.yaml", "nowhere.yaml: the file does not exist"),
        ("show bad.yaml", "bad.yaml, line 2: "),
        ("show tapes", "tapes: this is not a file"),
        ("diff nowhere.yaml", "nowhere.yaml: the file does not exist"),
        ("diff good.yaml", "good.new.yaml: the file does not exist"),
        ("diff good.yaml bad.yaml", "bad.yaml, line 2: "),
        ("diff good.yaml tapes", "two folders or two cassettes"),
        ("diff tapes nowhere", "nowhere: the folder does not exist"),
        ("diff tapes tapes", "no cassette"),
        ("diff good.yaml good.yaml --json --markdown", "not both"),
        ("diff good.yaml good.yaml --ignore a[", "a["),
        ("accept good.yaml", "nothing to accept"),
        ("accept bad.yaml", "bad.new.yaml, line 2: "),
        ("view good.yaml -o good.yaml/page.html", "cannot be written"),
        ("view good.yaml -o tapes", "not a file"),
        ("check nowhere.yaml", "the file does not exist"),
        ("check --max-age soon", "90d"),
        ("shwo", "No such command"),
    ],
)
def test_a_mistake_is_one_message_and_exit_code_2(cli, args, message):
    write("good.yaml", [tool("t")])
    for name in ("bad.yaml", "bad.new.yaml"):
        write(name, [tool("t") | {"respones": {}}])
    os.mkdir("tapes")
    assert message in cli(*args.split(), code=2)


def test_the_module_runs_in_a_latin_terminal_and_loads_only_what_it_needs(tmp_path):
    path = write(tmp_path / "a.yaml", [tool("t", "\u65e5\u672c")])
    done = run_python(
        "-X", "importtime", "-m", "agenttape", "show", path, env={"PYTHONIOENCODING": "latin-1:strict"}
    )
    assert r"\u65e5\u672c" in done.stdout
    assert not re.search(r"\| +(aiohttp|openai|langchain_core|pytest)$", done.stderr, re.MULTILINE)


def test_a_reader_that_leaves_early_causes_no_traceback(tmp_path):
    path = write(tmp_path / "a.yaml", [tool("t", "x" * 1000)] * 300)
    command = [sys.executable, "-m", "agenttape", "show", str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_reference_names_every_command_and_option():
    page = (ROOT / "docs" / "cli.md").read_text()
    for name in main.list_commands(None):
        assert f"`agenttape {name}" in page
    for name in ("show", "diff", "accept", "check", "view"):
        options = [option for param in main.get_command(None, name).params for option in param.opts]
        assert [option for option in options if option.startswith("--") and option not in page] == []


@pytest.mark.parametrize(
    "line",
    [
        "show a",
        "show a --json",
        "diff a b",
        "diff b a --json",
        "diff a b --markdown",
        "diff empty a",
        "view a b -o -",
        "show invalid",
    ],
)
def test_a_typed_secret_is_not_printed(cli, line):
    for name, secret in (("a", "aB3dE5gH7j"), ("b", "kL9mN1pQ3r")):
        key = f"sk-proj-{secret * 5}"
        arguments = {"password": secret, "why": f"since {secret} is mine"}
        write(f"{name}.yaml", [tool("login", f"Your key is {key}", arguments), llm(f"Use {key}")], note=key)
    write("empty.yaml", [])
    write("invalid.yaml", [{"kind": key}])
    printed = cli(*line.split(), code=2 if "invalid" in line else int(line.startswith("diff")))
    assert "redacted" in printed
    assert "aB3dE5" not in printed and "kL9mN1" not in printed


def test_view_replaces_only_a_page(cli):
    write("a.yaml", loop(LOOKUP))
    for name in ("notes.md", "old.html"):
        Path(name).write_text("mine")
    assert "is not such a page" in cli("view", "a.yaml", "-o", "notes.md", code=2)
    cli("view", "a.yaml", "-o", "old.html")
    assert Path("notes.md").read_text() == "mine" != Path("old.html").read_text()
