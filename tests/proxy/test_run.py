"""`agenttape run`, and the flags that it shares with the other commands."""

import json
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from agenttape import load
from agenttape.cli import main
from tests.proxy.support import AGENTTAPE, Proxy, agenttape, chat, chat_event, typed
from tests.support.process import run_python

AGENT = """
import json, os, sys, urllib.error, urllib.request
question, ending = sys.argv[1:]
body = json.dumps({"model": "m", "messages": [{"role": "user", "content": question}]}).encode()
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "content-type": "application/json"}
try:
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    reply = json.load(urllib.request.urlopen(urllib.request.Request(url, body, headers)))
    print(reply["choices"][0]["message"]["content"], flush=True)
except urllib.error.HTTPError:
    print("swallowed")
sys.stdin.read() if ending == "wait" else sys.exit(int(ending))
"""
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


def agent(question, ending=0):
    return "--", sys.executable, "-c", AGENT, question, str(ending)


def test_record_then_replay(provider, path):
    question = "$(echo no shell); --mode *"
    provider.replies("Hello.")
    upstream = f"--upstream=openai={provider.url}"
    for env in ({"AGENTTAPE_MODE": "record"}, {"OPENAI_API_KEY": ""}):
        done = agenttape("run", path, upstream, *agent(question), env=env)
        assert (done.returncode, done.stdout, done.stderr) == (0, "Hello.\n", "")
    assert [request["messages"][0]["content"] for request in provider.requests] == [question]
    assert provider.headers[0]["authorization"] == "Bearer made-up-openai-key"


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        (agent("a", 7), 7, ""),
        (agent("b"), 1, "call 1 is not in"),
        (("--", sys.executable, "-c", "pass"), 1, "--unplayed allow"),
        (("--", sys.executable, "-c", "exit(3)"), 3, ""),
        (("--", "no-such-program"), 2, "no-such-program cannot be run"),
    ],
    ids=["its own", "a swallowed miss", "unplayed", "ended early", "not found"],
)
def test_exit_status(path, command, status, said):
    done = agenttape("run", typed(path, chat_event("a", "A")), *command)
    assert done.returncode == status
    assert said in done.stderr if said else not done.stderr


def test_the_environment_of_a_replay_holds_no_real_key(path):
    show = "import json, os; print(json.dumps(dict(os.environ)))"
    env = {"MY_SHOP_API_KEY": "a-real-one", "http_proxy": "http://proxy.example", "no_proxy": "intranet"}
    done = agenttape("run", typed(path), "--upstream=my-shop", "--", sys.executable, "-c", show, env=env)
    seen = json.loads(done.stdout)
    assert seen["MY_SHOP_BASE_URL"].endswith("/my-shop")
    assert seen["MY_SHOP_API_KEY"] == "agenttape-placeholder-my-shop"
    assert seen["no_proxy"] == "intranet,127.0.0.1"


def test_a_signal_reaches_the_command_and_the_good_cassette_stays(provider, path):
    before = typed(path, chat_event("a", "A")).read_text()
    command = [
        AGENTTAPE,
        "run",
        path,
        "--mode=record",
        f"--upstream=openai={provider.url}",
        *agent("b", "wait"),
    ]
    with subprocess.Popen(command, **PIPES) as process:
        assert process.stdout.readline() == b"ok\n"
        process.terminate()
        process.wait(30)
        assert b"agenttape accept" in process.communicate(timeout=30)[1]
    assert process.returncode == 128 + signal.SIGTERM
    assert path.read_text() == before
    assert load(path.with_suffix(".new.yaml")).llm_calls[0].response["content"] == "ok"


def test_a_command_that_ignores_a_signal_does_not_keep_the_recording_from_being_saved(provider, path):
    before, new = typed(path).read_text(), path.with_suffix(".new.yaml")
    stubborn = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)" + AGENT
    command = [AGENTTAPE, "run", path, "--mode=record", f"--upstream=openai={provider.url}"]
    with subprocess.Popen([*command, "--", sys.executable, "-c", stubborn, "b", "wait"], **PIPES) as process:
        assert process.stdout.readline() == b"ok\n"
        process.terminate()
        deadline = time.monotonic() + 30
        while not new.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert (len(load(new).llm_calls), path.read_text()) == (1, before)
        said = process.communicate(timeout=30)[1]
    assert (process.returncode, said, len(load(path).llm_calls), new.exists()) == (0, b"", 1, False)


def test_a_test_that_is_interrupted_does_not_replace_its_cassette(provider, path):
    before = typed(path, chat_event("a", "A")).read_text()
    flags = "--mode=record", "--watch-stdin", f"--upstream=openai={provider.url}"
    with Proxy(path, *flags, stdin=subprocess.PIPE) as proxy:
        proxy.ask("/openai/chat/completions", chat("b"))
        proxy.process.send_signal(signal.SIGINT)
        proxy.process.wait(30)
    assert path.read_text() == before
    assert len(load(path.with_suffix(".new.yaml")).llm_calls) == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("proxy", "either a CASSETTE or --script"),
        ("proxy absent.yaml", "absent.yaml: the cassette does not exist"),
        ("run c.yaml", "after --"),
        ("mcp c.yaml", "after --"),
        ("proxy c.yaml --mode recrod", "did you mean record?"),
        ("proxy c.yaml --mode record --upstream a", "--upstream a=URL"),
        ("proxy c.yaml --upstream https://a.example", "takes NAME=URL"),
        ("proxy c.yaml --upstream a=a.example", "needs a URL"),
        ("proxy c.yaml --upstream a=https://me:pw@a.example", "cannot have a login"),
        ("proxy c.yaml --upstream a --upstream A", "given twice"),
        ("proxy c.yaml --fault llm", "llm=rate_limit,nth=2"),
        ("proxy c.yaml --fault llm=timeout,nth=x", "llm=rate_limit,nth=2"),
        ("proxy c.yaml --fault llm=timeuot", "did you mean timeout?"),
        ("proxy c.yaml --fuzzy a=/(/", "no regular expression"),
        ("proxy c.yaml --fuzzy a={x}", "not JSON"),
        ("proxy c.yaml --live lmm", "unknown selector"),
        ("proxy c.yaml --max-calls many", "neither a number nor none"),
        ("proxy c.yaml --latency -1", "latency must be"),
        ("proxy --script s.yaml", 's.yaml, line 3: unknown key "contnet"'),
    ],
)
def test_a_wrong_call_says_what_is_wrong(tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    before = typed(tmp_path / "c.yaml", chat_event("a", "A")).read_text()
    (tmp_path / "s.yaml").write_text("replies:\n  - Hello\n  - contnet: Bye\n")
    result = CliRunner().invoke(main, arguments.split())
    assert (result.exit_code, said in result.output) == (2, True), result.output
    assert (tmp_path / "c.yaml").read_text() == before


def test_locked_tapes_refuse_to_record(path):
    result = CliRunner().invoke(
        main, ["mcp", str(path), "--mode=record", "--", "x"], env={"AGENTTAPE_LOCKED": "1"}
    )
    assert (result.exit_code, "locked" in result.output) == (2, True)


def test_only_the_gateway_needs_aiohttp(path):
    without = "import sys; sys.modules['aiohttp'] = None; from agenttape.cli import main; main()"
    done = run_python("-c", without, "proxy", typed(path), check=False)
    assert (done.returncode, "agenttape-core[proxy]" in done.stderr) == (2, True)
    assert run_python("-c", without, "mcp", path, "--", "server").stdout == ""
