"""What format 2 compares, and format 1 under its own rules."""

import pytest

import agenttape
from agenttape import Match, MismatchError, adapter
from tests.core.model import ModelCall, World, edit, record, replay


class Stripe:
    @agenttape.tool
    def charge(self, amount):
        return f"{type(self).__name__} took {amount}."


class Paypal:
    @agenttape.tool
    def charge(self, amount):
        return f"{type(self).__name__} took {amount}."


def ask(settings=None, defaults=(), headers=None):
    call = ModelCall("llm", "m", {"settings": settings, "messages": [{"role": "user", "content": "Hi."}]})
    call.default_settings, call.headers = defaults, headers
    return adapter.call(lambda: call, lambda: {"content": "Hello."})


def as_format_1(path):
    edit(path, "agenttape: 2", "agenttape: 1")


def test_a_methods_class_is_compared(path):
    record(path, lambda: Stripe().charge(5))
    assert agenttape.load(path).events[0].name == "charge"
    with pytest.raises(MismatchError, match=r'class +recorded "Stripe" +now "Paypal"'):
        replay(path, lambda: Paypal().charge(5))


def test_settings_are_compared_and_a_newer_field_matches_at_its_default(path):
    record(path, lambda: ask({"system": "Be brief.", "mode": "fast"}, ["mode"]))
    replay(path, lambda: ask({"system": "Be brief.", "mode": "fast", "new": 1}, ["mode", "new"]))
    for settings, defaults in (
        ({"system": "Be long.", "mode": "fast"}, ["mode"]),
        ({"system": "Be brief.", "mode": "slow"}, ["mode"]),
        ({"system": "Be brief.", "mode": "fast", "new": 2}, ["mode"]),
    ):
        with pytest.raises(MismatchError, match="settings"):
            replay(path, lambda: ask(settings, defaults))  # noqa: B023


def test_only_named_headers_are_stored_and_compared(path):
    match = Match(headers=["X-Tenant"])
    record(path, lambda: ask(headers={"x-tenant": "ann", "X-Trace": "t1"}), match=match)
    assert agenttape.load(path).events[0].request["headers"] == {"x-tenant": "ann"}
    replay(path, lambda: ask(headers={"X-Tenant": "ann", "X-Trace": "t2"}), match=match)
    replay(path, lambda: ask(headers={"X-Tenant": "bob"}))
    with pytest.raises(MismatchError, match="bob"):
        replay(path, lambda: ask(headers={"X-Tenant": "bob"}), match=match)


def test_what_format_1_never_stored_is_not_compared(path):
    record(path, ask)
    as_format_1(path)
    assert (
        replay(path, lambda: ask({"system": "New."}, headers={"Range": "bytes=0-1"}))["content"] == "Hello."
    )


def test_extend_marks_what_it_carries_from_format_1(path):
    record(path, ask)
    as_format_1(path)

    def program(system, charger):
        return ask({"system": system}), charger.charge(5)

    replay(path, lambda: program("One.", Stripe()), mode="extend", live="tool:charge")
    assert path.read_text().startswith("agenttape: 2")
    assert [event.format for event in agenttape.load(path).events] == [1, 2]
    replay(path, lambda: program("Two.", Stripe()))
    with pytest.raises(MismatchError, match="Paypal"):
        replay(path, lambda: program("One.", Paypal()))


def test_a_call_that_format_1_never_taped_runs_and_is_a_gap(path):
    class Write(adapter.Call):
        def as_format_1(self):
            return None

    world = World()

    def program():
        world.ask("Hi.")
        adapter.call(lambda: Write("tool", "store.add", {"arguments": {}}), lambda: world.ran.append("add"))

    record(path, lambda: world.ask("Hi."))
    as_format_1(path)
    with agenttape.use_cassette(path) as tape:
        program()
    assert world.ran == ["model", "add"] and [gap.subject for gap in tape.gaps] == ["tool:store.add"]
    with pytest.raises(agenttape.GapError, match="format 1"):
        replay(path, program, gaps="error")
    assert world.ran == ["model", "add"]


def test_an_adapter_may_keep_something_else_under_headers(path):
    record(path, lambda: ask(headers=[("accept", "text/plain")]))
    assert replay(path, lambda: ask(headers=[("accept", "text/plain")]))["content"] == "Hello."
