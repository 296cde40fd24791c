"""Each way of drawing a value comes back in replay, and only the user's own draws do."""

import asyncio
import dataclasses
import datetime as dt
import logging
import random
import secrets
import tempfile
import threading
import time
import uuid
from datetime import UTC, date, datetime
from random import choice, randint, shuffle
from random import random as bound_early
from time import time as clock
from uuid import UUID, uuid4

import pydantic
import pytest
import time_machine

import agenttape
from tests.freeze.programs import record, replay, send


@dataclasses.dataclass
class Ticket:
    id: UUID = dataclasses.field(default_factory=uuid4)
    opened: datetime = dataclasses.field(default_factory=datetime.now)


class Order(pydantic.BaseModel):
    id: UUID = pydantic.Field(default_factory=uuid4)
    placed: float = pydantic.Field(default_factory=time.time)


def shuffled():
    cards = list(range(52))
    shuffle(cards)
    return cards


SOURCES = {
    "time": lambda: (time.time(), clock(), time.time_ns()),
    "now": lambda: (datetime.now(), dt.datetime.now(UTC), datetime.today(), datetime.now().astimezone()),
    "utcnow": lambda: datetime.utcnow(),
    "today": lambda: date.today(),
    "strftime": lambda: time.strftime("%A %d %B %Y %H:%M %z %Z"),
    "ctime": lambda: (time.ctime(), time.asctime()),
    "localtime": lambda: (time.localtime(), time.gmtime()),
    "uuid4": lambda: (uuid4(), uuid.uuid4().hex[:8]),
    "fractions": lambda: (random.random(), random.uniform(1, 9), random.gauss(), random.choices("abc", k=9)),
    "whole": lambda: (randint(1, 10**9), choice(range(10**6)), random.sample(range(99), 9), shuffled()),
    "bits": lambda: (random.getrandbits(40), random.randbytes(3000).hex()),
    "dataclass": lambda: Ticket(),
    "pydantic": lambda: (Order(), Order.model_validate({}), Order.model_construct()),
    "adapter": lambda: pydantic.TypeAdapter(list[Order]).validate_python([{}, {}]),
}


@pytest.mark.filterwarnings("ignore:datetime.datetime.utcnow")
@pytest.mark.parametrize("ending", [".yaml", ".json"])
@pytest.mark.parametrize("source", SOURCES)
def test_a_draw_comes_back_a_year_later_in_another_zone(source, ending, tmp_path, set_zone):
    def program():
        value = SOURCES[source]()
        send(repr(value))
        return value

    set_zone("CET-1")
    recorded = record(tmp_path / f"run{ending}", program)
    set_zone("NZDT-13")
    with time_machine.travel(dt.timedelta(days=366)):
        assert replay(tmp_path / f"run{ending}", program) == recorded
        assert SOURCES[source]() != recorded
    assert time.strftime("%z %Z") == "+1300 NZDT"


def test_a_recording_gives_real_values(path):
    random.seed(7)
    expected = (random.random(), randint(1, 1000), shuffled())
    random.seed(7)
    before = time.time()
    now, numbers = record(path, lambda: (time.time(), (random.random(), randint(1, 1000), shuffled())))
    random.seed()
    assert before <= now <= time.time()
    assert numbers == expected


def test_libraries_get_real_values_and_shift_nothing(path):
    def program(noise):
        for _ in range(noise):
            uuid.uuid1()
            tempfile.gettempdir()
            stamp = logging.makeLogRecord({}).created
        return (uuid4(), time.time(), random.random()), stamp

    recorded, _ = record(path, lambda: program(1))
    before = time.time()
    replayed, stamp = replay(path, lambda: program(5))
    assert replayed == recorded
    assert stamp >= before - 1e-6
    sites = {site for sites in agenttape.load(path).draws.values() for site in sites}
    assert sites == {"test_sources:test_libraries_get_real_values_and_shift_nothing.program"}


def test_what_is_not_covered_stays_real(path):
    def program():
        return secrets.token_hex(), random.Random().random(), bound_early(), time.monotonic()

    assert all(a != b for a, b in zip(record(path, program), replay(path, program), strict=True))
    assert agenttape.load(path).draws == {}


def test_a_tools_body_shifts_no_helper_that_it_shares(path):
    def new_id():
        return uuid4()

    @agenttape.tool
    def work():
        return [new_id(), new_id()]

    def program():
        return new_id(), work(), new_id()

    assert record(path, program) == replay(path, program)


@pytest.mark.parametrize("freeze", [False, {"time"}, ["uuid", "random"]])
def test_freeze_chooses_the_kinds(path, freeze):
    def program():
        return {"time": time.time(), "uuid": uuid4(), "random": random.random()}

    recorded, replayed = record(path, program), replay(path, program, freeze=freeze)
    assert {kind for kind in recorded if recorded[kind] == replayed[kind]} == set(freeze or ())
    record(path, program, freeze=freeze)
    assert set(agenttape.load(path).draws) == set(freeze or ())


def test_timeouts_and_the_event_loop_keep_running(path):
    async def main():
        started = datetime.now()
        await asyncio.sleep(0.01)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(asyncio.Event().wait(), 0.01)
        assert not threading.Event().wait(0.01)
        return started, datetime.now()

    assert record(path, lambda: asyncio.run(main())) == replay(path, lambda: asyncio.run(main()))


def test_an_exhausted_site_warns_once_and_gets_real_values(path):
    def ids(count):
        return [uuid4() for _ in range(count)]

    recorded = record(path, lambda: ids(1))
    with pytest.warns(
        agenttape.TapeWarning, match=r"cassette.yaml: test_sources:.*\.ids drew more UUIDs"
    ) as seen:
        with agenttape.use_cassette(path):
            replayed = ids(3)
    assert replayed[0] == recorded[0]
    assert len(set(replayed)) == 3
    assert [each.filename for each in seen] == [__file__]


def test_a_number_stays_in_the_range_that_is_asked_for(path):
    def pick(top):
        return random.randrange(top)

    record(path, lambda: pick(10**30))
    with pytest.warns(agenttape.TapeWarning, match="another range"), agenttape.use_cassette(path):
        assert pick(3) in range(3)


def test_extending_turns_real_at_the_first_live_call_and_keeps_both_parts(path):
    def program(*steps):
        ids = []
        for step in steps:
            ids.append(uuid4())
            agenttape.tool(lambda: "done", name=step)()
        return ids

    first = record(path, lambda: program("a", "b", "c"))
    with agenttape.use_cassette(path, mode="extend", live=["tool:x", "tool:y"]):
        second = program("a", "x", "y")
    assert second[:2] == first[:2]
    assert second[2] != first[2]
    assert replay(path, lambda: program("a", "x", "y")) == second


def test_a_partial_replay_writes_the_values_that_it_was_given(path):
    answers = iter("12")

    @agenttape.tool
    def lookup(key):
        return next(answers)

    def program():
        return lookup(f"{uuid4()} {datetime.now()}")

    record(path, program)
    replay(path, program, live="tool")
    new = path.with_name("cassette.new.yaml")
    assert agenttape.load(new).draws == agenttape.load(path).draws
    assert replay(new, program) == "2"


def test_a_prompts_partial_may_be_the_function_itself(path):
    from langchain_core.prompts import ChatPromptTemplate, PromptTemplate

    def program():
        values = {"now": datetime.now, "id": uuid4, "day": lambda: time.strftime("%c")}
        chat = ChatPromptTemplate([("system", "{now} {id} {day}")]).partial(**values)
        plain = PromptTemplate.from_template("{now} {id} {day}").partial(**values)
        return chat.invoke({}).to_string(), plain.format(), asyncio.run(chat.ainvoke({})).to_string()

    assert record(path, program) == replay(path, program)


def test_all_is_undone_after_the_last_tape(path):
    def state():
        inner = vars(random._inst)
        return uuid4.__code__, random.random, random.getrandbits, set(inner), threading.Thread.start

    before = state()
    record(path, lambda: (uuid4(), time.time(), random.random()))
    assert state() == before
    assert time_machine.traveller_stack == []
    with pytest.raises(ValueError, match="Not currently time-travelling"):
        time_machine.escape_hatch.time.time()


def test_an_installed_package_counts_once_it_is_named(path, tmp_path, monkeypatch):
    ids = {"__name__": "shop.ids", "__file__": str(tmp_path / "site-packages/shop/ids.py")}
    exec("import uuid\ndef new(): return uuid.uuid4()", ids)
    monkeypatch.chdir(tmp_path)
    assert record(path, ids["new"]) != replay(path, ids["new"])
    (tmp_path / "pyproject.toml").write_text('[tool.agenttape]\nown_packages = ["shop"]\n')
    assert record(path, ids["new"]) == replay(path, ids["new"])
    assert list(agenttape.load(path).draws["uuid"]) == ["ids:new"]
