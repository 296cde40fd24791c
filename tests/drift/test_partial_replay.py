"""`live=`, with the OpenAI SDK against a loopback server."""

import json

import openai
import pytest

import agenttape
from tests.support.process import run_python, warm_pytest
from tests.support.server import Calls, Status


class Shop:
    """An agent that looks up an order and refunds it. `ran` lists the tool bodies that ran."""

    def __init__(self, provider):
        self.client = openai.OpenAI(max_retries=0)
        self.ran = []
        self.order = {"status": "lost", "total": 40}
        self.script = [Calls(("lookup", {"id": 17})), Calls(("refund", {"amount": 40})), "Refunded."]
        provider.respond(lambda request: self.script[request.turn])

        @agenttape.tool
        def lookup(id):
            self.ran.append("lookup")
            if isinstance(self.order, Exception):
                raise self.order
            return self.order

        @agenttape.tool
        def refund(amount):
            self.ran.append("refund")
            return "done"

        self.tools = {"lookup": lookup, "refund": refund}

    def run(self, system="Be brief.", model="gpt-4o-mini"):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": "Order 17 is lost."}]
        while True:
            reply = self.client.chat.completions.create(model=model, messages=messages).choices[0].message
            if not reply.tool_calls:
                return reply.content
            messages.append(reply)
            for call in reply.tool_calls:
                result = self.tools[call.function.name](**json.loads(call.function.arguments))
                text = result if isinstance(result, str) else json.dumps(result)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": text})


@pytest.fixture
def shop(provider, path):
    """Recorded once. Whatever a test does, the cassette stays as it is."""
    shop = Shop(provider)
    with agenttape.use_cassette(path, mode="record"):
        shop.run()
    shop.ran.clear()
    provider.requests.clear()
    baseline = path.read_bytes()
    yield shop
    assert path.read_bytes() == baseline


@pytest.fixture
def new(path):
    return path.with_name("cassette.new.yaml")


def test_a_new_prompt_against_frozen_tools(shop, provider, path, new):
    shop.script[2] = "Refunded, with our apologies."
    with agenttape.use_cassette(path, live="llm") as tape:
        assert shop.run(system="Be kind.") == "Refunded, with our apologies."
    assert (provider.hits, shop.ran) == (3, [])
    assert [(c.severity, c.path) for c in tape.drift] == [
        ("wording", "system prompt"),
        ("wording", "content"),
    ]
    assert list(map(str, agenttape.diff(path))) == list(map(str, tape.drift))
    with agenttape.use_cassette(new):
        assert shop.run(system="Be kind.") == "Refunded, with our apologies."
    assert (provider.hits, shop.ran) == (3, [])


def test_a_new_model_that_skips_a_tool(shop, path):
    del shop.script[1]
    with agenttape.use_cassette(path, live=["llm"]) as tape:
        shop.run(model="gpt-5")
    assert [(change.kind, change.call) for change in tape.drift] == [
        ("changed", "model gpt-5"),
        ("removed", "model gpt-4o-mini"),
        ("removed", "tool refund"),
    ]


def test_tools_are_served_in_any_order_and_the_drift_says_so(shop, path):
    shop.script[:2] = shop.script[1::-1]
    with agenttape.use_cassette(path, live="llm") as tape:
        shop.run()
    assert shop.ran == []
    for found in (tape.drift, agenttape.diff(path)):
        assert [(change.severity, change.kind) for change in found] == [("breaking", "reordered")]


def test_a_served_tool_with_no_recording_fails_and_never_runs(shop, path):
    shop.script[1] = Calls(("refund", {"amount": 4000}))
    with pytest.raises(agenttape.MismatchError, match="4000"):
        with agenttape.use_cassette(path, live="llm"):
            shop.run()
    assert shop.ran == []


def test_real_tools_against_a_frozen_model(shop, provider, path, new):
    shop.order = {"status": "lost"}
    with agenttape.use_cassette(path, live="tool") as tape:
        assert shop.run() == "Refunded."
    assert (provider.hits, shop.ran) == (0, ["lookup", "refund"])
    assert list(map(str, tape.drift)) == ["breaking: tool lookup: result.total removed: 40"]
    assert agenttape.load(new).tool_calls[0].result == {"status": "lost"}


def test_a_frozen_model_still_refuses_a_new_prompt(shop, provider, path):
    with pytest.raises(agenttape.MismatchError, match="kind"):
        with agenttape.use_cassette(path, live="tool"):
            shop.run(system="Be kind.")
    assert (provider.hits, shop.ran) == (0, [])


def test_a_pattern_frees_only_its_tools(shop, path, new):
    with agenttape.use_cassette(path, live="tool:look*") as tape:
        shop.run()
    assert shop.ran == ["lookup"] and not tape.drift and not new.exists()


def test_a_live_call_that_now_fails_is_breaking(shop, path):
    shop.order = KeyError(17)
    with pytest.raises(KeyError), agenttape.use_cassette(path, live="tool:lookup") as tape:
        shop.run()
    assert (tape.drift[0].kind, tape.drift[0].call) == ("failed", "tool lookup")
    shop.script[0] = Status(500)
    with pytest.raises(openai.InternalServerError), agenttape.use_cassette(path, live="llm") as tape:
        shop.run()
    assert tape.drift[0].kind == "failed" and tape.drift[0].new_event.seq == tape.drift[0].old_event.seq == 1


def test_a_plain_replay_has_no_drift(shop, path):
    with agenttape.use_cassette(path) as tape:
        shop.run()
    assert not tape.drift


def test_what_the_match_allows_is_no_drift(shop, path):
    with agenttape.use_cassette(
        path, live="llm", match=agenttape.Match(ignore="messages[0].content")
    ) as tape:
        shop.run(system="Be kind.")
    assert not tape.drift


def test_the_variable_the_lock_and_a_misspelt_selector(shop, provider, path, monkeypatch):
    monkeypatch.setenv("AGENTTAPE_LIVE", "llm,tool:lookup")
    with agenttape.use_cassette(path):
        shop.run()
    assert (provider.hits, shop.ran) == (3, ["lookup"])
    with pytest.raises(agenttape.UsageError, match="tools"), agenttape.use_cassette(path, live="tools"):
        shop.run()
    monkeypatch.setenv("AGENTTAPE_LOCKED", "1")
    with pytest.raises(agenttape.TapeError, match=r"(?i)locked"), agenttape.use_cassette(path):
        shop.run()
    assert (provider.hits, shop.ran) == (3, ["lookup"])


def test_a_tool_inside_a_live_tool_is_still_served(path):
    ran = []

    @agenttape.tool
    def charge():
        ran.append("charge")
        return "paid"

    @agenttape.tool
    def checkout():
        ran.append("checkout")
        return charge()

    with agenttape.use_cassette(path, mode="record"):
        checkout()
    with agenttape.use_cassette(path, live="tool:checkout") as tape:
        assert checkout() == "paid"
    assert ran == ["checkout", "charge", "checkout"] and not tape.drift


def test_the_flag_and_the_pytest_summary(pytester):
    pytester.makepyfile(
        test_stock="""
        import os, agenttape

        @agenttape.tool
        def stock():
            return {os.environ.get("FIELD", "count"): 3}

        def test_stock(tape):
            assert stock()
        """
    )

    def run(*flags, **env):
        env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return run_python(
            "-m",
            "pytest",
            "-p",
            "agenttape.pytest_plugin",
            *flags,
            python=warm_pytest(),
            cwd=pytester.path,
            env=env,
        ).stdout

    run("--tape-mode=record")
    printed = run("--tape-live=tool", FIELD="amount")
    assert "drift: 2 changes (1 breaking, 1 compatible)" in printed
    assert "result.count removed" in printed and "test_stock.new.yaml" in printed
