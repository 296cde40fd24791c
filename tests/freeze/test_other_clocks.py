"""Beside the user's own time-machine or freezegun: whichever began last decides."""

import datetime as dt
import os
import time
from zoneinfo import ZoneInfo

import freezegun
import pytest
import time_machine

import agenttape
from tests.freeze.programs import record, replay

FAKES = {
    "time-machine": lambda year: time_machine.travel(dt.datetime(year, 6, 1, tzinfo=ZoneInfo("Asia/Tokyo"))),
    "freezegun": lambda year: freezegun.freeze_time(f"{year}-06-01", tick=True),
}


@pytest.fixture(params=FAKES)
def fake(request, set_zone):
    set_zone("UTC0")
    return FAKES[request.param]


def now():
    return dt.datetime.now().isoformat(), dt.date.today().isoformat(), int(time.time())


def year():
    return dt.datetime.now().year


def test_a_tape_inside_a_fake_clock_records_it_and_replays_under_another(path, fake):
    with fake(1999):
        recorded = record(path, now)
    assert recorded[0].startswith("1999-06-01")
    with fake(2044):
        assert replay(path, now) == recorded
        assert year() == 2044


def test_a_fake_clock_inside_a_tape_decides(path, fake):
    def program(faked):
        before = now()
        with fake(faked):
            inside = year()
        return before, inside, now()

    before, inside, after = record(path, lambda: program(1999))
    assert inside == 1999
    assert replay(path, lambda: program(2044)) == (before, 2044, after)


@pytest.mark.parametrize("fake_first", [True, False])
def test_either_may_end_first(path, fake, fake_first, set_zone):
    real = year()
    set_zone("EST5")
    recorded = record(path, lambda: (now(), now()))
    set_zone("CET-1")
    tape, clock = agenttape.use_cassette(path), fake(1999)
    if fake_first:
        clock.start()
        tape.__enter__()
        now()
        clock.stop()
        assert now() == recorded[1]
        tape.__exit__(None, None, None)
    else:
        tape.__enter__()
        assert now() == recorded[0]
        clock.start()
        tape.__exit__(None, None, None)
        assert year() == 1999
        clock.stop()
    assert (year(), os.environ["TZ"], time.strftime("%Z")) == (real, "CET-1", "CET")


def test_a_tape_is_no_trip(path):
    assert record(path, time_machine.escape_hatch.is_travelling) is False
