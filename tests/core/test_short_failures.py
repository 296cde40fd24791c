"""What a miss looks like under pytest, and that its advice works when it is followed."""

import re
import shlex

import openai
import pytest
from click.testing import CliRunner

import agenttape
from agenttape.cli import main
from agenttape.config import pytest_run
from tests.support.inner_pytest import InnerPytest
from tests.support.process import run_pytest
from tests.support.server import Calls

SHOP = '''
import asyncio, contextlib, os, agenttape, openai

def setting(name, default):
    return os.environ.get("SHOP_" + name, default)

PROMPT = "You are the support agent of a shop. Answer {}, and never promise a delivery date."

@agenttape.tool
def lookup(order_id: int) -> str:
    """Look an order up."""
    with open("ran", "a") as file:
        file.write("lookup ")
    return f"Order {order_id} has shipped."

@agenttape.tool
def audit() -> str:
    with open("ran", "a") as file:
        file.write("audit ")
    return "Noted."

def prompt():
    return PROMPT.format(setting("TONE", "briefly"))

def plain(question):
    if setting("AUDIT", "first") == "first":
        audit()
    found = lookup(int(setting("ORDER", 17)))
    if setting("AUDIT", "first") == "last":
        audit()
    system = {"role": "system", "content": f"{prompt()} The question is about: {question}"}
    openai.OpenAI().chat.completions.create(model="m", messages=[system, {"role": "user", "content": found}])

def langchain(question):
    from langchain.agents import create_agent
    create_agent("openai:gpt-4o-mini", [lookup], system_prompt=prompt()).invoke({"messages": question})

def llamaindex(question):
    from llama_index.core.agent.workflow import FunctionAgent
    from llama_index.llms.openai import OpenAI
    async def run():
        await FunctionAgent(tools=[lookup], llm=OpenAI(model="gpt-4o-mini"), system_prompt=prompt()).run(question)
    asyncio.run(run())

def agents(question):
    from agents import Agent, OpenAIResponsesModel, Runner, function_tool
    model = OpenAIResponsesModel("gpt-4o-mini", openai.AsyncOpenAI())
    agent = Agent("Support", instructions=prompt(), tools=[function_tool(lookup)], model=model)
    asyncio.run(Runner.run(agent, question))
'''
TESTS = """
@pytest.mark.agenttape({marker})
@pytest.mark.parametrize("n", range({count}))
def test_order(n):
    {agent}(f"order {{n}}")
"""


class Shop:
    """A project with a recorded agent, which a test changes through its settings."""

    def __init__(self, pytester, monkeypatch, provider):
        self.pytester, self.monkeypatch, self.provider = pytester, monkeypatch, provider
        self.run = InnerPytest(pytester, monkeypatch)
        monkeypatch.setenv("CI", "1")  # There pytest's short summary is at its longest.
        provider.respond(
            lambda request: (
                Calls(("lookup", {"order_id": 17}))
                if request.body.get("tools") and not request.tool_results
                else "Done."
            )
        )

    def write(self, tests):
        self.pytester.makepyfile(test_shop=f"import pytest\n{SHOP}{tests}")

    def record(self, agent="plain", count=2, marker="", tests=TESTS):
        self.write(tests.format(agent=agent, count=count, marker=marker))
        self.run("--tape-mode=record").assert_outcomes(passed=count)
        (self.pytester.path / "ran").write_text("")

    def change(self, **settings):
        for name, value in settings.items():
            self.monkeypatch.setenv(f"SHOP_{name}", value)

    def follow(self, lines):
        """Runs each command that stands on a line of its own, as a user would paste it."""
        commands = [shlex.split(found[1]) for line in lines if (found := COMMAND.match(line))]
        assert commands
        for program, *arguments in commands:
            if program == "pytest":
                assert self.run(*arguments).ret == 0
            else:
                assert CliRunner().invoke(main, arguments).exit_code == (arguments[0] == "diff")
        return commands

    @property
    def ran(self):
        return (self.pytester.path / "ran").read_text().split()


COMMAND = re.compile(r"E? +((?:pytest|agenttape) .*)")


@pytest.fixture
def shop(pytester, monkeypatch, provider):
    return Shop(pytester, monkeypatch, provider)


def summary(result):
    text = result.stdout.str()
    return re.search(r"(?s)= agenttape =+\n(.*?)\n=", text)[1].splitlines()


def failures(result):
    return re.search(r"(?s)= FAILURES =+\n(.*?)\n=", result.stdout.str())[1]


@pytest.mark.parametrize("agent", ["langchain", "llamaindex", "agents"])
def test_five_tests_that_fail_on_one_edit(shop, agent):
    shop.record(agent, count=1)
    first = shop.pytester.path / "cassettes/test_shop/test_order[0].yaml"
    for n in range(1, 5):  # Copying is cheaper than recording.
        first.with_name(f"test_order[{n}].yaml").write_text(
            first.read_text().replace("order 0", f"order {n}")
        )
    shop.write(TESTS.format(agent=agent, count=5, marker=""))
    shop.change(TONE="kindly")
    result = shop.run()
    result.assert_outcomes(failed=5)
    assert len(result.outlines) < 120
    assert set(re.findall(r"(?m)^(\S+):\d+: in ", failures(result))) == {"test_shop.py"}
    assert failures(result).count("Answer kindly") == 1
    assert summary(result)[0].startswith("5 tests fail on the same change")
    assert "".join(summary(result)).count("Answer kindly") == 1
    assert "  pytest --lf --tape-live=llm" in summary(result)
    shop.follow(failures(result).splitlines())
    hits = shop.provider.hits
    shop.run("test_shop.py::test_order[0]").assert_outcomes(passed=1)
    assert (shop.ran, shop.provider.hits) == ([], hits)


@pytest.mark.parametrize(
    ("change", "ran", "where"),
    [
        ({"TONE": "kindly"}, [], "message"),
        ({"ORDER": "71"}, ["lookup"], "message"),
        ({"AUDIT": "never"}, [], "summary"),
        ({"AUDIT": "last"}, [], "summary"),
    ],
    ids=["prompt", "tool", "skipped", "swapped"],
)
def test_the_advice_works(shop, change, ran, where):
    count = 2 if where == "summary" else 1
    shop.record(count=count)
    shop.change(**change)
    result = shop.run()
    result.assert_outcomes(failed=count)
    shop.follow(summary(result) if where == "summary" else failures(result).splitlines())
    shop.run().assert_outcomes(passed=count)
    assert shop.ran == ran


@pytest.mark.parametrize("lock", ["flag", "variable"])
def test_the_advice_for_locked_tapes_names_the_lock_and_the_tests(shop, lock, monkeypatch):
    shop.record()
    shop.change(TONE="kindly")
    if lock == "variable":
        monkeypatch.setenv("AGENTTAPE_LOCKED", "1")
    result = shop.run(*["--tape-locked"] * (lock == "flag"), "-p", "no:cacheprovider")
    step = "leave out --tape-locked" if lock == "flag" else "unset AGENTTAPE_LOCKED"
    assert step in failures(result) and step in "".join(summary(result))
    monkeypatch.delenv("AGENTTAPE_LOCKED", raising=False)
    assert shop.follow(summary(result))[0][2:] == [f"test_shop.py::test_order[{n}]" for n in range(2)]
    shop.run("--tape-locked").assert_outcomes(passed=2)


def test_another_failure_is_not_run_live(shop):
    shop.record()
    shop.pytester.makepyfile(test_other="def test_broken(): assert False")
    shop.change(TONE="kindly")
    assert "--lf" not in shop.follow(summary(shop.run()))[0]


def test_a_pinned_replay_is_advised_an_argument(shop):
    shop.record(count=1)
    shop.write(TESTS.format(agent="plain", count=1, marker='mode="replay"'))
    shop.change(TONE="kindly")
    printed = shop.run().stdout.str()
    assert 'run it once with live="llm"' in printed and "--tape-live" not in printed


def test_a_shared_cassette_is_extended_and_keeps_the_other_tests_calls(shop):
    shop.record(marker='"shared.yaml", match=agenttape.Match(unplayed="allow")')
    shop.change(ORDER="71")
    command = re.search(r"add the call to the cassette: (.*)", failures(shop.run("-k", "0")))[1]
    shop.follow([f" {command}"])
    shop.run("-k", "0").assert_outcomes(passed=1)
    shop.change(ORDER="17")
    shop.run().assert_outcomes(passed=2)
    assert shop.ran == ["lookup"]


def test_drift_and_diff_give_a_shared_edit_once(shop):
    shop.record(count=3)
    shop.change(TONE="kindly")
    shop.provider.replies("Done.", "Done.", "Ready.")
    lines = summary(shop.run("--tape-live=llm"))
    assert lines[0] == "in 3 cassettes:" and "".join(lines).count("{+kindly+}") == 1
    changes = agenttape.diff("cassettes")
    for report, heading in (
        (changes.to_text(), "in 3 cassettes"),
        (changes.to_markdown(), "### In 3 cassettes"),
    ):
        assert heading in report and report.count("{+kindly+}") == 1 and report.count("{+Ready+}") == 1
        assert all(f"test_order[{n}].yaml" in report for n in range(3))
    document = changes.to_dict()
    (group,) = document["groups"]
    assert len(document["changes"]) == 4 and group["files"] == document["files"]
    assert [document["changes"][at]["path"] for at in group["changes"]] == ["system prompt"] * 3


WRAPPED = """
async def ask(n):
    plain(f"order {{n}}")

async def breaks_too():
    if setting("TONE", ""):
        raise KeyError("another fault")

async def together(n):
    async with asyncio.TaskGroup() as group:
        group.create_task(ask(n))
        group.create_task(breaks_too())

def test_group(tape):
    asyncio.run(together(0))

def test_chained(tape):
    try:
        plain("order 1")
    except Exception as error:
        raise RuntimeError("the agent failed") from error

def test_swallowed(tape):
    done = False
    with contextlib.suppress(Exception):
        done = plain("order 2") is None
    assert done, "no answer"

def test_wrapped_outside_the_tape():
    try:
        with agenttape.use_cassette("own.yaml"):
            plain("order 3")
    except agenttape.TapeError as error:
        raise ExceptionGroup("outer", [error]) from None
"""


def test_groups_and_chains_show_only_the_users_frames_and_hide_no_other_error(shop):
    shop.record(count=4, tests=WRAPPED)
    shop.change(TONE="kindly")
    result = shop.run("--junitxml=report.xml")
    result.assert_outcomes(failed=4)
    assert set(re.findall(r"(?m)^(\S+):\d+: in ", failures(result))) == {"test_shop.py"}
    assert "Traceback" not in failures(result) and len(result.outlines) < 130
    assert all(text in failures(result) for text in ("another fault", "the agent failed", "no answer"))
    assert summary(result)[0].startswith("4 tests fail on the same change")
    assert (shop.pytester.path / "report.xml").read_text().count("Answer kindly") >= 4
    whole = shop.run("--full-trace", "-k", "chained").stdout.str()
    assert "_base_client.py" in whole or "agenttape/engine" in whole


def test_under_xdist(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    for n in range(2):
        with agenttape.use_cassette(f"cassettes/test_shop/test_refund[{n}].yaml", mode="record"):
            agenttape.tool(lambda amount: amount, name="refund")(40)
    pytester.makepyfile(
        test_shop="""
        import agenttape, concurrent.futures, pytest

        @pytest.mark.parametrize("n", range(2))
        def test_refund(tape, n):
            with concurrent.futures.ThreadPoolExecutor() as pool:
                pool.submit(agenttape.tool(lambda amount: amount, name="refund"), 400).result()
        """
    )
    result = run_pytest(pytester, "-pagenttape.pytest_plugin", "-pxdist.plugin", "-n1", timeout=120)
    assert re.findall(r"(?m)^(\S+):\d+: in ", failures(result)) == ["test_shop.py"] * 2
    assert failures(result).count("now 400") == 2 and failures(result).count("agenttape accept") == 1
    assert summary(result)[0].startswith("2 tests fail on the same change")
    assert "  pytest --lf --tape-live=tool:refund" in summary(result)


def test_the_summary_counts_recordings_that_changed_nothing(shop):
    shop.record()
    assert "2 cassettes were recorded again with no change, so only recorded_at moved" in summary(
        shop.run("--tape-mode=record")
    )


@pytest.mark.parametrize("style", ["auto", "long", "no"])
def test_each_traceback_style_with_no_frames_and_with_many_errors(shop, style):
    tests = """
def test_skips_a_step(tape):
    if not setting("TONE", ""):
        audit()

def test_retries(tape):
    if setting("TONE", ""):
        try:
            lookup(1)
        except Exception as error:
            raise ExceptionGroup("tries", [error, *(KeyError(n) for n in range(20))]) from None
    audit()
"""
    shop.record(tests=tests)
    shop.change(TONE="kindly")
    result = shop.run(f"--tb={style}")
    result.assert_outcomes(failed=2)
    printed = result.stdout.str()
    assert "UnplayedError: 1 event was left unplayed" in printed and len(result.outlines) < 90
    assert ("15 more errors" in printed) == (style != "no")
    assert "tracebacks.py" not in printed and "hidden" not in printed


RAG = """
def test_answer(tape):
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_openai import ChatOpenAI, OpenAIEmbeddings

    embeddings = OpenAIEmbeddings(check_embedding_ctx_length=False)

    class Help(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            embeddings.embed_query(query)
            return [Document(f"About {{query}}")]

    embeddings.embed_documents([setting("TEXT", "Refunds take five days.")])
    found = Help().invoke(setting("QUERY", "refunds"))
    ChatOpenAI().invoke(found[0].page_content)
    audit()
"""


@pytest.mark.parametrize("change", [{"QUERY": "delivery"}, {"TEXT": "Refunds take a week."}], ids=str)
def test_the_advice_works_for_a_retrieval_and_an_embedding(shop, change):
    shop.record(count=1, tests=RAG)
    shop.change(**change)
    shop.follow(summary(shop.run()))
    shop.run().assert_outcomes(passed=1)
    assert shop.ran == []


def test_the_advice_works_outside_pytest(path, provider, monkeypatch):
    def ask(question):
        with agenttape.use_cassette(path, mode="once"):
            openai.OpenAI().responses.create(model="m", input=question)

    ask("Refund order 17.")
    monkeypatch.setattr(pytest_run, "current", None)
    with pytest.raises(agenttape.MismatchError, match="run it once with AGENTTAPE_LIVE=llm") as caught:
        ask("Refund order 71.")
    with agenttape.env(AGENTTAPE_LIVE="llm"):
        ask("Refund order 71.")
    (command,) = filter(None, map(COMMAND.match, str(caught.value).splitlines()))
    assert CliRunner().invoke(main, shlex.split(command[1])[1:]).exit_code == 0
    ask("Refund order 71.")
    assert provider.hits == 2


HANDLERS = """
def test_first(tape):
    plain("order 0")

def test_quoting():
    try:
        with agenttape.use_cassette("own.yaml"):
            plain("order 1")
    except agenttape.TapeError as error:
        raise RuntimeError(str(error).splitlines()[0] + "\\nwhile serving " + "Ann") from error

def test_a_bug_in_the_handler(tape):
    try:
        try:
            plain("order 2")
        except Exception as error:
            error.stauts
    except AttributeError:
        pytest.fail("gave up")
"""


def test_what_the_users_handler_raises_is_shown_whole(shop):
    shop.record(count=3, tests=HANDLERS)
    shop.change(TONE="kindly")
    shown = failures(shop.run())
    assert "while serving Ann" in shown and "has no attribute 'stauts'" in shown


BESIDE_THE_TESTS = """
def test_in_its_folder(tape):
    plain("order 0")

@pytest.mark.agenttape("own.yaml")
def test_at_the_top():
    plain("order 1")
"""


def test_the_advice_works_where_the_cassettes_share_only_the_working_directory(shop):
    shop.record(tests=BESIDE_THE_TESTS)
    shop.change(TONE="kindly")
    assert shop.follow(summary(shop.run()))[1] == ["agenttape", "diff", "."]
