"""The docs' terminal sessions work as they are printed.

A block with `title="FILE"` writes that file, or patches it if the block is a `diff`. In a `console tested` block each
command runs, and the lines below it must be in its output, in order. Numbers may differ, and `...` stands for any text.
"""

import re
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from agenttape.cli import main
from tests.support.inner_pytest import InnerPytest
from tests.support.process import run_python
from tests.support.server import Calls

DOCS = Path(__file__).parent.parent / "docs"
BLOCK = re.compile(r'(?ms)^```(\w+) (?:title="([^"]+)"|tested)\n(.*?)^```')
PAGES = [page.name for page in sorted(DOCS.glob("*.md")) if "```console tested" in page.read_text("utf-8")]


def support_agent(request):
    if not request.tool_results:
        return Calls(("refund", {"order_id": 17}))
    is_warm = "warmly" in request.messages[0]["content"]
    return "Order 17 is refunded, with our apologies." if is_warm else "Order 17 is refunded."


def run(command, inner_pytest):
    """Returns whether the command succeeded, and what it printed."""
    program, *arguments = shlex.split(command)
    if program == "cat":
        return True, Path(arguments[0]).read_text()
    if program == "pytest":
        result = inner_pytest(*arguments)
        return result.ret == 0, result.stdout.str()
    assert program == "agenttape"
    if arguments[0] == "exec":  # It takes over its process.
        arguments[arguments.index("python")] = sys.executable
        done = run_python("-m", "agenttape", *arguments, check=False)
        return done.returncode == (-9 if "--crash" in arguments else 0), done.stdout
    result = CliRunner().invoke(main, arguments)
    return result.exit_code == (arguments[0] == "diff"), result.output


def pattern(shown):
    def line(text):
        return ".*".join(re.sub(r"\d+", r"\\d+", re.escape(part)) for part in text.split("..."))

    return r"\n(?:.*\n)*?".join(f"^{line(text)}$" for text in shown if text not in ("", "..."))


@pytest.mark.parametrize("page", PAGES)
def test_a_session_goes_as_printed(page, pytester, monkeypatch, provider):
    inner_pytest = InnerPytest(pytester, monkeypatch)
    provider.respond(support_agent)
    for language, name, text in BLOCK.findall((DOCS / page).read_text("utf-8")):
        if language == "diff":
            old, new = (line[1:] for line in text.splitlines())
            assert old in Path(name).read_text()
            Path(name).write_text(Path(name).read_text().replace(old, new))
        elif name:
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
        for step in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else ():
            command, *shown = step.splitlines()
            hits = provider.hits
            succeeded, printed = run(command, inner_pytest)
            assert succeeded == ("MismatchError" not in step), printed
            assert re.search(pattern(shown), printed, re.MULTILINE), printed
            assert provider.hits == hits or re.search("record|live", command)
            if command.startswith("cat") or ("exec" in command and "record" not in command):
                assert printed.splitlines() == shown  # These prove that a tool did not run again.


def test_the_readme_lists_every_page():
    table = (DOCS.parent / "README.md").read_text("utf-8").partition("## Documentation")[2]
    assert [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in table] == []
