"""Nothing replaces a cassette until it is known to load, and to be no worse."""

import contextlib

import openai
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import agenttape
from agenttape import adapter, wire
from agenttape.storage.cassettes import new_path
from tests.core.model import ModelCall, World, record, replay
from tests.support.server import Status

KEYS = [
    "role",
    "content",
    "name",
    "tool_calls",
    "tool_call_id",
    "id",
    "type",
    "function",
    "arguments",
    "text",
    "parts",
    "verbatim",
    "$type",
]
LEAVES = st.sampled_from(
    [None, True, 7, 1.5, "", "user", "assistant", "tool", "system", "function", "text", "{}"]
)
ODD = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=6,
)
MESSAGES = st.lists(st.dictionaries(st.sampled_from(KEYS[:6]), ODD, max_size=4), max_size=3)
TOOLS = st.lists(
    st.dictionaries(st.sampled_from(["name", "description", "parameters", "function"]), ODD), max_size=2
)


@pytest.mark.usefixtures("many_tapes")
@settings(max_examples=120, phases=[Phase.generate])
@given(MESSAGES, TOOLS, st.sampled_from([wire.CHAT, wire.RESPONSES, wire.MESSAGES]))
def test_whatever_a_program_sent_is_saved_and_replays(tmp_path_factory, messages, tools, codec):
    path = tmp_path_factory.getbasetemp() / "odd.yaml"
    body = {"model": "m", "input" if codec is wire.RESPONSES else "messages": messages, "tools": tools}

    def program():
        return adapter.call(lambda: ModelCall(*codec.dump_request(body)), lambda: {"content": "Hello."})

    assert record(path, program) == replay(path, program)


def test_odd_messages_through_the_sdk(path, provider):
    def program():
        create = openai.OpenAI(max_retries=0).chat.completions.create
        create(model="m", messages=[{"role": "user", "name": 7, "content": "Hi."}])
        with pytest.raises(openai.BadRequestError):
            create(model="m", messages=[{"content": "No role."}])

    provider.replies("Hello.", Status(400))
    record(path, program)
    replay(path, program)
    assert provider.hits == 2


def test_a_long_scratchpad_loads(path, monkeypatch):
    monkeypatch.setattr("agenttape.cassette.resolve.MAX_CHARACTERS", 100_000)

    def program():
        world, prompt = World(*(f"Thought number {step}" for step in range(60))), "Answer the question. " * 10
        for step in range(60):
            prompt += f"\n{world.ask(prompt)}\nObservation {step}: {'word ' * 100}"

    record(path, program)
    replay(path, program)


def test_where_one_event_cannot_be_written_the_rest_goes_beside_the_cassette(path):
    record(path, lambda: World().ask("Good."))
    good, world = path.read_text(), World("One.", {"content": "Two.", "chunks": [-1]}, "Three.")
    with pytest.raises(agenttape.CassetteError, match=r"cassette\.new\.yaml.*llm m \(call 2\).*chunks"):
        record(path, lambda: [world.ask(prompt) for prompt in "abc"])
    assert path.read_text() == good
    assert [event.response.content for event in agenttape.load(new_path(path)).events] == ["One.", "Three."]
    assert sorted(file.name for file in path.parent.iterdir()) == ["cassette.new.yaml", "cassette.yaml"]


def falling_back(tries=1):
    World().lookup(1)
    for _ in range(tries):
        with contextlib.suppress(openai.APIError):
            return openai.OpenAI(max_retries=0).chat.completions.create(model="m", messages=[])


@pytest.mark.parametrize("refusal", [Status(401), Status(429), Status(400, "Your credit balance is too low")])
def test_a_model_that_newly_refuses_never_replaces_a_good_cassette(path, provider, refusal):
    provider.replies("Hello.", refusal)
    record(path, falling_back)
    good = path.read_text()
    with pytest.warns(agenttape.TapeWarning, match="credentials or quota"):
        record(path, falling_back)
    assert path.read_text() == good and new_path(path).exists()


def test_a_refusal_that_was_there_before_or_was_retried_replaces_it(path, provider):
    provider.replies(Status(401), Status(401), "Hello.", Status(429), "Again.")
    for tries in (1, 1, 1, 2):
        record(path, lambda: falling_back(tries))  # noqa: B023
        assert not new_path(path).exists()


def test_a_cassette_that_is_only_named_like_a_failed_run_stays(tmp_path):
    record(tmp_path / "user.new", lambda: World().ask("Mine."))
    mine = (tmp_path / "user.new.yaml").read_text()
    record(tmp_path / "user", lambda: World().ask("Hi."))
    with (
        pytest.warns(agenttape.TapeWarning, match=r"user\.run-2\.new\.yaml"),
        pytest.raises(ZeroDivisionError),
    ):
        record(tmp_path / "user", lambda: (World().ask("Bye."), 1 / 0))
    assert (tmp_path / "user.new.yaml").read_text() == mine


@pytest.mark.parametrize(
    "test",
    [
        "def test_it(tape, subtests):\n    ask()\n    with subtests.test():\n        assert not FAIL",
        "class TestIt(unittest.TestCase):\n    @pytest.mark.agenttape\n    def test_it(self):\n        ask()\n"
        "        with self.subTest():\n            assert not FAIL",
        "def test_it(tape, failing_teardown):\n    ask()",
        "def test_it(failing_teardown):\n    with agenttape.use_cassette('cassettes/own'):\n        ask()",
        "@pytest.mark.xfail(FAIL, reason='', strict=True)\ndef test_it(tape):\n    ask()",
    ],
    ids=["subtests", "subTest", "teardown", "own tape", "strict xpass"],
)
def test_a_test_that_fails_in_any_way_keeps_its_cassette(pytester, monkeypatch, test):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    start = """
import unittest, pytest, agenttape
from tests.core.model import World

def ask():
    World().ask(f"Failing: {FAIL}")

@pytest.fixture
def failing_teardown():
    yield
    assert not FAIL
"""
    for fail in (False, True):
        pytester.makepyfile(test_shop=f"FAIL = {fail}\n{start}\n{test}")
        result = pytester.runpytest_inprocess("-p", "agenttape.pytest_plugin", "--tape-mode=record")
        assert bool(result.ret) is fail
    new, good = sorted(pytester.path.glob("cassettes/**/*.yaml"))
    assert "Failing: False" in good.read_text() and "Failing: True" in new.read_text()
