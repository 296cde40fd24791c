"""Scripts, mock tools, faults, trials and `env`."""

import asyncio
import contextlib
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

import agenttape
from agenttape import Fault, Match, MockTool, Reply, ToolCall, messages, use_script
from tests.core.model import World, record, replay

LOOKUP = ToolCall("lookup", {"order_id": 17})


def test_a_script_drives_an_agent_and_shows_what_the_model_was_sent(world):
    script = [
        [LOOKUP, ToolCall("refund", {"amount": 4})],
        lambda request: f"Saw {request.messages[-1].content}",
    ]
    with use_script(script, {"lookup": "Lost.", "refund": lambda amount: {"back": amount}}) as tape:
        assert world.agent("Hi") == 'Saw {"back": 4}'
    assert tape.llm_calls[1].request.messages == [
        messages.system("Be brief."),
        messages.user("Hi"),
        messages.assistant(tool_calls=script[0]),
        messages.tool("Lost."),
        messages.tool({"back": 4}, "call_1_2"),
    ]
    assert (world.ran, tape.llm_calls[0].response.usage.input_tokens) == ([], 3)


def test_a_reply_gives_chunks_usage_and_errors(world):
    with use_script([Reply(chunks=["a", "bc"], usage=(7, 3)), "two words", KeyError("k")]) as tape:
        assert [list(world.stream(prompt)) for prompt in "ab"] == [["a", "bc"], ["two", " words"]]
        with pytest.raises(KeyError):
            world.ask("c")
    assert tape.llm_calls[0].response["usage"] == {"input_tokens": 7, "output_tokens": 3}


def test_the_end_of_a_script(world):
    with pytest.raises(agenttape.LoopError, match="lookup"), use_script([LOOKUP], {"lookup": "x"}):
        world.agent("Hi")
    with pytest.raises(agenttape.MismatchError, match="run out"), use_script(["a"], repeat_last=False):
        world.ask("1"), world.ask("2")
    with pytest.warns(agenttape.TapeWarning, match="1 of the script's 2"), use_script(["a", "b"]):
        world.ask("1")
    with pytest.raises(agenttape.UnplayedError), use_script(["a", "b"], match=Match()):
        world.ask("1")
    for script in ([], [42], [[]]):
        with pytest.raises(agenttape.UsageError):
            use_script(script)


def test_an_unlisted_tool_fails_unless_it_is_live(world):
    with pytest.raises(agenttape.MismatchError, match="lookup"), use_script([LOOKUP, "ok"]):
        with contextlib.suppress(Exception):
            world.agent("Hi")
    assert world.ran == []
    with use_script([LOOKUP, "ok"], live="tool:lookup"):
        world.agent("Hi")
    assert world.ran == [("lookup", 17)]


@pytest.mark.parametrize(
    "choice", ["required", "refund", {"type": "function", "function": {"name": "refund"}}]
)
@pytest.mark.parametrize("reply", ["text", lambda request: "text"])
def test_a_forced_tool_that_is_not_called_is_refused(world, choice, reply):
    with pytest.raises(agenttape.MismatchError, match=r"forces .*refund"), use_script([reply]):
        with contextlib.suppress(Exception):
            world.ask("Hi", tools=[{"name": "refund"}], params={"tool_choice": choice})


@pytest.mark.parametrize(("parallel", "peak"), [(True, 3), (False, 1)])
def test_a_mock_tool(parallel, peak):
    @agenttape.tool
    async def search(query):
        raise AssertionError("the real tool ran")

    async def run():
        return await asyncio.gather(*map(search, "abc"), return_exceptions=True)

    error = OSError("down")
    mock = MockTool(results=["first", error, lambda query: query.upper()], delay=0.002, parallel=parallel)
    with use_script(["unused"], {"search": mock}, match=Match(unplayed="allow")):
        assert asyncio.run(run()) == ["first", error, "C"]
    assert (mock.call_count, mock.peak_concurrency, mock.calls[0]) == (3, peak, {"query": "a"})
    assert mock(query="again") == "AGAIN"


def test_calls_that_wait_for_a_mock_tool_keep_their_order():
    mock = MockTool(results=["first", "second", "third"], delay=0.001, parallel=False)

    async def twice():
        return [await mock.acall(), await mock.acall()]

    async def run():
        return await asyncio.gather(twice(), mock.acall())

    assert asyncio.run(run()) == [["first", "third"], "second"]


def chat(**more):
    with openai.OpenAI(max_retries=0) as client:
        return client.chat.completions.create(model="m", messages=[messages.user("Hi")], **more)


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("rate_limit", openai.RateLimitError),
        ("timeout", openai.APITimeoutError),
        ("server_error", openai.InternalServerError),
        ("disconnect", openai.APIConnectionError),
        (ZeroDivisionError, ZeroDivisionError),
        (openai.BadRequestError, openai.BadRequestError),
    ],
)
def test_a_fault_that_raises_uses_up_no_event(path, provider, fault, error):
    def run():
        with pytest.raises(error) as caught:
            chat()
        assert fault != "rate_limit" or caught.value.response.headers["retry-after"] == "1"
        return chat().choices[0].message.content

    faults = [Fault("llm", fault)]
    assert record(path, run, faults=faults) == replay(path, run, faults=faults) == "ok"
    assert (provider.hits, len(agenttape.load(path).events)) == (1, 1)


def test_a_disconnect_comes_in_mid_stream(world):
    seen = []
    with use_script(["one two three four"], faults=[Fault("llm", "disconnect")]):
        with pytest.raises(ConnectionError):
            seen.extend(world.stream("a"))
        assert (seen, world.ask("a")) == (["one", " two"], "one two three four")


@pytest.mark.parametrize("fault", ["truncate", "malformed_json"])
def test_a_fault_that_spoils_the_answer(path, fault):
    def run():
        with pytest.raises(json.JSONDecodeError):
            json.loads(world.ask("a"))
        return json.loads(world.ask("a"))

    world = World('{"a": 1}', '{"a": 1}')
    record(path, lambda: world.ask("a"))
    assert replay(path, run, faults=[Fault("llm", fault)]) == {"a": 1}
    world.replies.append('{"a": 1}')
    assert record(path, run, faults=[Fault("llm", fault)]) == {"a": 1}


def test_nth_and_times_and_a_fault_that_never_fired(world):
    def attempt(prompt):
        try:
            return world.ask(prompt)
        except TimeoutError:
            return None

    with use_script(["ok"], faults=[Fault("llm", "timeout", nth=2, times=2)]):
        assert list(map(attempt, "abcd")) == ["ok", None, None, "ok"]
    with pytest.raises(agenttape.MismatchError, match="timeout on llm never fired"):
        with use_script(["ok"], faults=[Fault("llm", "timeout", nth=2)]):
            attempt("a")
    with pytest.raises(agenttape.UsageError, match="did you mean rate_limit"):
        Fault("llm", "ratelimit")


def test_trials_are_seeded_and_each_failure_can_be_run_again(capsys):
    def scenario():
        faults = [Fault("llm", "timeout", rate=0.1), Fault("tool", OSError("disk 7"), rate=0.2)]
        with use_script([LOOKUP, "Done."], {"lookup": MockTool(result="x", delay=60)}, faults=faults):
            assert World().agent("Hi") == "Done."

    report = agenttape.trials(scenario, n=400, seed=3, progress=True)
    low, high = report.confidence_interval
    assert low < 0.9 * 0.8 * 0.9 < high and high - low < 0.1
    assert (report.calls.max, report.seconds.max, sum(report.histogram.values())) == (3, 62, 400)
    assert sorted(failure.cause for failure in report.failures) == [
        "OSError: disk 7",
        "TimeoutError: Request timed out.",
    ]
    for failure in report.failures:
        assert agenttape.trials(scenario, 1, failure.seed).failures[0].cause == failure.cause
    assert agenttape.trials(scenario, n=400, seed=3) == report
    shown = capsys.readouterr().err
    assert "trial 400/400" in shown and "####" in shown


def test_trials_of_an_async_scenario_with_faults_of_their_own(world):
    async def scenario():
        with use_script(["ok"]):
            await world.aask("a")

    assert 10 < agenttape.trials(scenario, 50, faults=[Fault("llm", "timeout", rate=0.5)]).passed < 40


def test_env_restores_on_any_exit(monkeypatch):
    monkeypatch.setenv("TAPE_A", "before")
    with pytest.raises(KeyboardInterrupt), agenttape.env({"TAPE_A": None}, TAPE_B="new"):
        assert ("TAPE_A" in os.environ, os.environ["TAPE_B"]) == (False, "new")
        raise KeyboardInterrupt
    assert (os.environ["TAPE_A"], "TAPE_B" in os.environ) == ("before", False)


def test_env_blocks_overlap_across_threads():
    barrier = threading.Barrier(6)

    def run(value):
        with agenttape.env(TAPE_A=value):
            barrier.wait(10)
            seen = os.getenv("TAPE_A"), dict(os.environ).get("TAPE_A")
            barrier.wait(10)
        return seen

    values = [None, *"abcde"]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(run, values)) == [(value, value) for value in values]
    assert ("TAPE_A" in os.environ, type(os.environ).__name__) == (False, "_Environ")
