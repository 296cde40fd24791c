"""Fuzzy rules that are functions, and the order of a schema's `required`."""

import contextlib
import dataclasses
import datetime as dt
import re
from decimal import Decimal

import pytest

import agenttape
from agenttape import Match, MismatchError, UsageError, use_cassette
from tests.core.model import World, calls, record, replay


def close(recorded, now):
    return abs(recorded - now) <= 1


CLOSE = Match(fuzzy={"arguments.amount": close}, order="any")


def miss(path, run, **arguments):
    with pytest.raises(MismatchError) as caught:
        replay(path, run, **arguments)
    return str(caught.value)


def test_a_function_chooses_among_events_with_one_key(path, world):
    record(path, lambda: [world.refund(amount) for amount in (10, 11, 50)])
    got = replay(path, lambda: [world.refund(amount) for amount in (51, 11, 9)], match=CLOSE)
    assert got == [{"refunded": 50}, {"refunded": 11}, {"refunded": 10}]
    assert len(world.ran) == 3


def test_a_miss_names_the_rule_that_refused(path, world):
    record(path, lambda: world.refund(40))
    message = miss(path, lambda: world.refund(45), match=CLOSE)
    assert "arguments.amount   recorded 40   now 45" in message
    assert "refused by the fuzzy rule for 'arguments.amount' (close)" in message
    message = miss(path, lambda: [world.refund(40), world.refund(45)], match=CLOSE)
    assert "has no recording" in message and "repeats" not in message


def test_a_function_does_not_free_the_order(path, world):
    record(path, lambda: [world.refund(10), world.refund(50)])
    strict = dataclasses.replace(CLOSE, order="strict")
    assert "out of order" in miss(path, lambda: [world.refund(51), world.refund(11)], match=strict)


@dataclasses.dataclass
class Money:
    amount: Decimal
    on: dt.date


def test_a_function_gets_plain_values_and_only_those_that_differ(path, world):
    seen = []
    match = Match(fuzzy={"arguments.order_id": lambda *values: not seen.append(values)})
    day = dt.date(2024, 1, 2)
    record(path, lambda: [world.lookup(Money(Decimal(1), day)), world.lookup(7)])
    replay(path, lambda: [world.lookup((2, day)), world.lookup(7)], match=match)
    assert seen == [({"amount": Decimal(1), "on": day}, (2, day))]


def test_an_exception_in_a_function_sticks(path, world):
    record(path, lambda: [world.refund(40), world.lookup(1)])
    with pytest.raises(UsageError, match=r"'arguments.amount' \(close\) raised TypeError") as caught:
        with use_cassette(path, match=CLOSE), contextlib.suppress(Exception):
            world.refund("forty")
    assert isinstance(caught.value.__cause__, TypeError)
    assert len(world.ran) == 2


async def later(recorded, now):
    return False


@pytest.mark.parametrize("rule", [later, lambda value: True, int])
def test_a_function_that_cannot_be_a_rule(rule):
    with pytest.raises(UsageError, match="the fuzzy rule for 'query'"):
        Match(fuzzy={"query": rule})


def same_words(recorded, now):
    return str(recorded).lower() == str(now).lower()


@pytest.mark.parametrize(
    "where",
    ["messages[*].content", "messages[-1].content", "messages[1]", "messages[*]", "messages", "$..content"],
)
def test_a_function_on_messages(path, world, where):
    match = Match(fuzzy={where: same_words, "messages[*].role": re.compile("nobody")})
    world.replies = ["Hello."]
    record(path, lambda: world.agent("Hi there"))
    assert replay(path, lambda: world.agent("HI THERE"), match=match) == "Hello."
    assert "(same_words)" in miss(path, lambda: world.agent("Bye"), match=match)


@pytest.mark.parametrize("where", ["tools", "tools[0]", "tools[*].description"])
def test_a_function_on_tools(path, world, where):
    def run(description):
        return lambda: world.ask("Hi", tools=[{"name": "refund", "description": description}])

    match = Match(fuzzy={where: same_words})
    record(path, run("Pays back."))
    assert replay(path, run("PAYS BACK."), match=match) == "echo: Hi"
    assert "(same_words)" in miss(path, run("Charges."), match=match)


def test_a_function_on_embedded_texts(path, world):
    match = Match(fuzzy={"texts[*]": same_words})
    vectors = record(path, lambda: world.embed("a", "long"))
    assert replay(path, lambda: world.embed("LONG", "a"), match=match) == vectors[::-1]
    assert "(same_words)" in miss(path, lambda: world.embed("other"), match=match)


def test_diff_asks_the_function(tmp_path):
    def run(name, amount, prompt):
        world = World(calls("lookup", order_id=1), "Done.")
        record(tmp_path / name, lambda: [world.agent(prompt), world.lookup(amount)])
        return tmp_path / name

    match = Match(fuzzy={"arguments.order_id": lambda a, b: b - a < 2, "messages[1].content": same_words})
    old, near, far = run("old.yaml", 40, "Hi"), run("near.yaml", 41, "HI"), run("far.yaml", 45, "Bye")
    assert [change.path for change in agenttape.diff(old, near, match=match).changes] == ["result"]
    changes = [(change.old, change.new) for change in agenttape.diff(old, far, match=match).changes]
    assert ("Hi", "Bye") in changes and (40, 45) in changes


def schema(names, default=("a", "b")):
    inner = {"type": "object", "required": list(names)}
    properties = {"required": {"anyOf": [inner], "default": {"required": list(default)}}, "default": inner}
    return {"required": list(names), "properties": properties, "$defs": {"enum": {"items": inner}}}


PLACES = {
    "tool": lambda schema: {"tools": [{"name": "refund", "parameters": schema}]},
    "chat": lambda schema: {"params": {"response_format": {"json_schema": {"schema": schema}}}},
    "ollama": lambda schema: {"params": {"format": schema}},
}


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_required_is_a_set(path, world, place):
    def run(*given):
        return lambda: world.ask("Hi", **place(schema(*given)))

    record(path, run("abc"))
    assert replay(path, run("cab")) == "echo: Hi"
    miss(path, run("ab"))
    assert "default.required" in miss(path, run("abc", "ba"))


def test_only_the_name_that_changed_is_reported(path, world):
    def run(names):
        return lambda: world.ask("Hi", **PLACES["tool"]({"required": list(names)}))

    record(path, run("abc"))
    assert "configuration changed: tool refund: schema changed, d is now required\n" in miss(
        path, run("dcba")
    )


def test_required_outside_a_schema_keeps_its_order(path, world):
    def run(names):
        return lambda: world.ask("Hi", params={"metadata": {"required": list(names)}})

    record(path, run("ab"))
    miss(path, run("ba"))
    record(path, lambda: world.lookup(schema("ab")))
    miss(path, lambda: world.lookup(schema("ba")))
