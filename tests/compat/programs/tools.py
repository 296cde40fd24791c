"""`@agenttape.tool`, the values and errors that it keeps, and drawn times and numbers."""

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import pathlib
import random
import time
import uuid
from typing import NamedTuple

import openai
from pydantic import BaseModel, SecretStr

import agenttape
from tests.compat.world import KEY, bodies, outcome
from tests.support.server import Calls


class Size(enum.Enum):
    SMALL = "s"


class Point(NamedTuple):
    x: int
    y: int


@dataclasses.dataclass
class Parcel:
    size: Size
    at: Point


class Customer(BaseModel):
    name: str
    since: datetime.date


class Label(str):
    pass


class Money:
    def __init__(self, cents):
        self.cents = cents

    def __str__(self):
        return f"{self.cents} cents"


agenttape.register_codec(Money, dump=lambda money: money.cents, load=Money)


class NoSuchOrder(LookupError):
    def __init__(self, order_id):
        super().__init__(f"no order {order_id}")
        self.order_id = order_id


def _through_a_tool(values):
    @agenttape.tool
    def fetch(kind):
        bodies.append(kind)
        return values[kind]

    return {kind: fetch(kind) for kind in values}


def run_typed_values(world):
    seen = _through_a_tool(
        {
            "json": {
                "b": [1, 1.0, True, None],
                "a": ["no", "12:30", "0123", "two\nlines\n"],
                "$type": "mine",
            },
            "collections": [(1, 2), {3}, frozenset({4}), collections.deque([5]), {6: "six", (7,): "seven"}],
            "binary": [b"\x00\xff", bytearray(b"ab"), "\ud800"],
            "times": [
                datetime.date(2026, 1, 2),
                datetime.time(3, 4, 5),
                datetime.datetime(2026, 1, 2, 3, 4, tzinfo=datetime.UTC),
                datetime.timedelta(days=1, microseconds=2),
            ],
            "numbers": [decimal.Decimal("1.10"), fractions.Fraction(1, 3), 1 + 2j, float("inf"), 2**70],
            "vectors": [[n / 8 for n in range(64)], [n / 10 for n in range(64)]],
            "names": [uuid.UUID(int=17), pathlib.PurePosixPath("a/b.txt"), SecretStr("made-up-secret")],
            "classes": [
                Parcel(Size.SMALL, Point(1, 2)),
                Customer(name="Ann", since=datetime.date(2020, 1, 1)),
                Label("fragile"),
                collections.OrderedDict(a=1),
                Money(250),
                ValueError("returned, not raised"),
            ],
        }
    )
    return [seen, list(seen["json"])]


def run_blob(world):
    data = _through_a_tool({"large": b"\x00tape" * 7000})["large"]
    return [type(data).__name__, len(data), data.count(b"\x00tape")]


def run_public_classes(world):
    """A cassette names each of these by the private module in which it was defined."""
    call = agenttape.ToolCall("lookup", {"order_id": 17}, "call_1")
    return _through_a_tool(
        {
            "ToolCall": call,
            "Reply": agenttape.Reply("Looking.", [call], usage=(3, 4)),
            "Limits": agenttape.Limits(repeats=2, calls=9),
            "Match": agenttape.Match(order="any", ignore=["params.seed"]),
            "Fault": agenttape.Fault("llm", error="timeout"),
            "Usage": agenttape.Cassette([]).usage,
            "errors": [agenttape.UsageError("Wrong."), agenttape.CassetteError("Damaged.")],
        }
    )


async def run_kinds_of_function(world):
    @agenttape.tool(ignore=["connection"])
    def plain(order_id, verbose=False, *more, connection=None, **options):
        bodies.append("plain")
        return "Shipped."

    @agenttape.tool
    async def awaited(order_id):
        bodies.append("awaited")
        return {"order": order_id}

    @agenttape.tool
    def pages(count):
        bodies.append("pages")
        yield from range(count)

    @agenttape.tool
    async def lines():
        bodies.append("lines")
        yield "one"
        yield ("two",)

    return [
        plain(17, connection=object(), colour="red"),
        await awaited(18),
        list(pages(2)),
        [line async for line in lines()],
    ]


class Shop:
    def __init__(self, city):
        self.city = city

    @agenttape.tool
    def stock(self, item):
        bodies.append(item)
        return f"3 of {item} in {self.city}"


def run_method(world):
    return [Shop("Bern").stock("pen"), Shop("Rome").stock("pen")]


def run_errors(world):
    @agenttape.tool
    def find(order_id):
        bodies.append(order_id)
        if order_id == 1:
            raise FileNotFoundError(2, "No such file", "orders.csv")
        raise NoSuchOrder(order_id) from KeyError(order_id)

    @agenttape.tool
    def pages():
        bodies.append("pages")
        yield 1
        raise TimeoutError("Page 2 is late.")

    seen = [outcome(find, 1), outcome(find, 2)]
    seen.append(seen[1].__cause__)
    seen.append(outcome(seen.extend, pages()))
    return seen


def run_model_calls_inside(world):
    world.provider.replies(Calls(("summarise", {"text": "A long story."})), "Short.", "It is short.")
    client = openai.OpenAI(base_url=world.provider.url, api_key=KEY, max_retries=0)

    def ask(*messages):
        return client.chat.completions.create(model="gpt-test", messages=messages).choices[0].message

    @agenttape.tool
    def summarise(text):
        bodies.append(text)
        return {"summary": ask({"role": "user", "content": f"Summarise: {text}"}).content}

    with client:
        question = {"role": "user", "content": "Go."}
        first = ask(question)
        summary = summarise("A long story.")
        result = {"role": "tool", "tool_call_id": first.tool_calls[0].id, "content": str(summary)}
        return [summary, ask(question, first, result).content]


def run_draws(world):
    @agenttape.tool
    def open_ticket(text):
        bodies.append(text)
        return "Opened."

    cards = [1, 2, 3, 4]
    random.shuffle(cards)
    drawn = [
        time.time(),
        time.time_ns(),
        datetime.datetime.now(),
        datetime.datetime.now(datetime.UTC),
        datetime.date.today(),
        uuid.uuid4(),
        random.random(),
        random.randint(1, 10**6),
        random.choice("abcdef"),
        random.gauss(0, 1),
        cards,
    ]
    return [drawn, open_ticket(str(drawn))]
