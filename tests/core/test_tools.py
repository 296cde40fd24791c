"""`@agenttape.tool`, streams, and a tool's changes to its context."""

import asyncio
import contextlib
import dataclasses
import inspect
import threading
import time

import pytest

import agenttape
from agenttape import adapter, use_cassette
from tests.core.model import edit, record, replay

ran = []


class Shop:
    @agenttape.tool(name="charge", ignore=["db"])
    def charge_card(self, db, order_id, **options):
        """Charge a card."""
        ran.append("charge")
        return order_id

    @agenttape.tool
    @staticmethod
    async def mail(to):
        ran.append("mail")
        return f"sent to {to}"

    @agenttape.tool
    def pages(self, count):
        page = {}
        for n in range(count):
            ran.append(n)
            page["n"] = n
            yield page
        return "end"

    @agenttape.tool
    async def ticks(self):
        yield 1
        ran.append("ticks")
        raise TimeoutError("late")


@pytest.fixture(autouse=True)
def fresh():
    ran.clear()


def test_every_kind_of_function(path):
    def pages():
        yield (yield from Shop().pages(2))

    async def ticks(seen):
        with contextlib.suppress(TimeoutError):
            async for tick in Shop().ticks():
                seen.append(tick)
            seen.append("no error")
        return seen

    def run():
        return [
            Shop().charge_card(threading.Lock(), 7, fast=True),
            asyncio.run(Shop.mail("ann")),
            [str(page) for page in pages()],
            asyncio.run(ticks([])),
        ]

    assert record(path, run) == replay(path, run) == [7, "sent to ann", ["{'n': 0}", "{'n': 1}", "end"], [1]]
    assert ran == ["charge", "mail", 0, 1, "ticks"]
    cassette = agenttape.load(path)
    cassette.assert_tool_calls(["charge", "mail", "pages", "ticks"])
    assert cassette.tool_calls[0].request.arguments == {"order_id": 7, "fast": True}
    assert (Shop.charge_card.__doc__, inspect.iscoroutinefunction(Shop.mail)) == ("Charge a card.", True)


def test_an_argument_that_cannot_be_kept_says_how_to_ignore_it(path, world):
    with pytest.raises(agenttape.CassetteError, match=r'ignore=\["amount"\]'):
        record(path, lambda: world.refund(threading.Lock()))
    assert world.ran == []
    with pytest.raises(agenttape.UsageError, match="did you mean db"):
        agenttape.tool(lambda db: None, ignore=["dbs"])


def test_chunks_pass_at_once_and_an_unread_stream_ends_with_its_tape(path, tmp_path, world):
    with use_cassette(path, mode="record"):
        pages = Shop().pages(3)
        assert (next(pages), ran) == ({"n": 0}, [0])
    with use_cassette(tmp_path / "other.yaml", mode="record") as other:
        assert len(list(pages)) == 2
    assert other.events == []
    assert replay(path, lambda: next(Shop().pages(3))) == {"n": 0}
    with pytest.raises(agenttape.MismatchError, match="left unread"):
        replay(path, lambda: list(Shop().pages(3)))


def test_a_stream_made_in_a_replay_never_runs_after_it(path, world):
    record(path, list)
    stream = replay(path, lambda: world.stream("late"))
    with pytest.raises(agenttape.TapeError, match="has ended"), pytest.warns(agenttape.TapeWarning):
        next(stream)
    assert world.ran == []


@pytest.mark.parametrize("text", ["x", "a much longer answer than before"])
def test_an_edited_stream_is_cut_again(path, world, text):
    record(path, lambda: list(world.stream("abc")))
    edit(path, '"echo: abc"', text)
    assert "".join(replay(path, lambda: list(world.stream("abc")))) == text


def test_latency_waits_in_proportion(path, world, monkeypatch):
    record(path, lambda: world.ask("a"))
    edit(path, "duration_ms: 0", "duration_ms: 2000")
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    replay(path, lambda: world.ask("a"))
    replay(path, lambda: world.ask("a"), latency=0.5)
    assert waits == [1.0]


@dataclasses.dataclass
class Cart:
    items: list
    totals: dict
    db: object


def test_changes_to_a_context_are_made_again_in_whatever_order_parallel_tools_end(path):
    async def add(cart, item):
        async def real():
            await asyncio.sleep(0.001)
            cart.items.append(item)
            cart.totals["count"] = len(cart.items)
            cart.totals.pop("draft", None)

        call = adapter.Call("tool", "add", {"arguments": {"item": item}})
        call.state = cart
        await adapter.acall(lambda: call, real)

    async def run(order):
        cart = Cart([], {"draft": 1}, threading.Lock())
        items = cart.items
        await add(cart, "first")
        await asyncio.gather(*(add(cart, item) for item in order))
        await add(cart, "last")
        return items, cart.totals

    live = record(path, lambda: asyncio.run(run("abc")))
    assert replay(path, lambda: asyncio.run(run("cba"))) == live == (["first", *"abc", "last"], {"count": 5})


def test_assertions_say_what_the_run_did(path, world):
    with use_cassette(path, mode="record") as tape:
        world.ask("a"), world.lookup(1), world.refund(40)
    tape.assert_tool_calls(["refund", "lookup"], any_order=True)
    tape.assert_called_with("refund", amount=40)
    tape.assert_never_called("mail")
    tape.assert_turns(1)
    tape.assert_token_budget(12)
    for check, expected in (
        (
            lambda: tape.assert_tool_calls(["lookup"]),
            "from step 2 on\n  expected: lookup\n  called:   lookup, refund",
        ),
        (lambda: tape.assert_called_with("refund", amount="40"), 'event 3: refund {"amount": 40}'),
        (lambda: tape.assert_never_called(["mail", world.refund]), "refund was called"),
        (lambda: tape.assert_turns(at_most=0), "took 1 model turns, expected at most 0"),
        (lambda: tape.assert_token_budget(output_tokens=1), "used 2 output tokens, 1 over"),
    ):
        with pytest.raises(AssertionError) as caught:
            check()
        assert expected in str(caught.value)


def test_a_generator_belongs_to_the_tape_in_which_it_was_called(path):
    record(path, list)
    pages = replay(path, lambda: Shop().pages(1))
    with pytest.raises(agenttape.TapeError, match="has ended"), pytest.warns(agenttape.TapeWarning):
        next(pages)
    assert (ran, inspect.isgeneratorfunction(Shop.pages), inspect.isasyncgenfunction(Shop().ticks)) == (
        [],
        True,
        True,
    )


@pytest.mark.filterwarnings("ignore::agenttape.TapeWarning")
def test_an_error_is_thrown_into_a_generator_and_a_sent_value_is_refused(path):
    @contextlib.asynccontextmanager
    @agenttape.tool
    async def transaction():
        try:
            yield
        except KeyError:
            ran.append("rolled back")
            raise

    async def run():
        with contextlib.suppress(KeyError):
            async with transaction():
                raise KeyError

    asyncio.run(run())
    record(path, lambda: asyncio.run(run()))
    replay(path, lambda: asyncio.run(run()))
    assert ran == ["rolled back"] * 2
    with pytest.raises(agenttape.TapeError, match="sent into"), use_cassette(path, mode="record"):
        pages = Shop().pages(2)
        next(pages), pages.send(5)


def test_passing_a_default_is_the_same_call(path):
    pay = agenttape.tool(lambda order, amount=10: amount, name="pay")
    record(path, lambda: pay(1))
    assert replay(path, lambda: pay(1, 10)) == 10
    with pytest.raises(agenttape.MismatchError):
        replay(path, lambda: pay(1, 11))


def test_decorated_generators_keep_their_own_tapes(tmp_path, world):
    def steps(name):
        return use_cassette(tmp_path / name, mode="record")(lambda: (yield from map(world.lookup, name)))()

    assert len(list(zip(steps("ab"), steps("cd"), strict=True))) == 2
    assert [event.arguments["order_id"] for event in agenttape.load(tmp_path / "ab").events] == ["a", "b"]
