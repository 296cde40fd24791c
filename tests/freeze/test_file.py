"""Draws as they stand in the cassette: small, readable, and open to editing."""

import itertools
import logging
import os
import random
import re
import time
import uuid
from datetime import datetime

import pytest
import time_machine

import agenttape
from agenttape.runtime.freeze import draws
from tests.freeze.programs import record, replay, send

ID = "0b0e7f0c-52c1-4d0a-9f6e-3a1b2c3d4e5f"


def stamp():
    return datetime.now().isoformat()


def label():
    return str(uuid.uuid4())


def roll():
    return random.randrange(6)


def typed(path, kind, site, *values, header=""):
    lines = "".join(f"      - {value}\n" for value in values)
    path.write_text(f"agenttape: 1\nevents: []\ndraws:\n  {kind}:\n    test_file:{site}:\n{lines}{header}")


def test_values_are_written_as_people_read_them(path, set_zone):
    set_zone("IST-5:30")
    with time_machine.travel("2027-01-15T08:00:00.25Z", tick=False):
        _, drawn, number = record(path, lambda: (stamp(), label(), roll()))
    cassette = agenttape.load(path)
    assert cassette.utc_offset == "+05:30"
    assert cassette.draws == {
        "random": {"test_file:roll": [number]},
        "time": {"test_file:stamp": ["2027-01-15T13:30:00.250000+05:30[IST]"]},
        "uuid": {"test_file:label": [drawn]},
    }


def test_a_typed_time_is_what_the_clock_shows(path):
    times = [
        "2031-02-28T23:59:00-08:00",
        "2031-03-01 08:00Z",
        "2031-03-02",
        '{steps_us: "60000000, 60000000"}',
    ]
    typed(path, "time", "stamp", *times, header='utc_offset: "+09:00"\n')
    assert replay(path, lambda: [stamp() for _ in range(5)]) == [
        "2031-02-28T23:59:00",
        "2031-03-01T08:00:00",
        "2031-03-02T00:00:00",
        "2031-03-02T00:01:00",
        "2031-03-02T00:02:00",
    ]


def test_typed_uuids_and_numbers(path):
    typed(path, "uuid", "label", ID.upper())
    assert replay(path, label) == ID
    typed(path, "random", "roll", 5, 0)
    assert replay(path, lambda: [roll(), roll()]) == [5, 0]


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        ("time", "tomorrow", "is not a time"),
        ("time", "2026-13-01", "is not a time"),
        ("time", "0001-01-01T00:00:00+10:00", "is not a time"),
        ("time", "17", "is not a time"),
        ("time", "null", "is not a time"),
        ("time", "{steps_us: -1}", "must be microseconds"),
        ("time", "{steps: 1}", "must be microseconds"),
        ("time", "{steps_us: 999999999999999999}", "must be microseconds"),
        ("time", "{task: a, values: 3}", "a group of draws"),
        ("uuid", "1234", "is not a UUID"),
        ("uuid", "abc", "is not a UUID"),
        ("uuid", "{a: x}", "is not a UUID"),
        ("random", "1.5", "is not a whole number"),
        ("random", "-1", "is not a whole number"),
        ("random", "true", "is not a whole number"),
        ("random", "[1]", "is not a whole number"),
    ],
)
def test_an_unreadable_value_names_its_file_and_line(path, kind, value, cause):
    typed(path, kind, "any", {"time": "2026-01-01", "uuid": ID, "random": 1}[kind], value)
    with pytest.raises(agenttape.CassetteError, match=rf"cassette\.yaml, line 7: .*{re.escape(cause)}"):
        replay(path, lambda: None)


@pytest.mark.parametrize("pause", [0, 0.001])
def test_a_deadline_loop_sees_the_real_time_and_replays_exactly(path, pause):
    def program():
        seen, deadline = [], time.time() + 0.3
        while (now := time.time()) < deadline:
            seen.append(now)
            if pause:
                time.sleep(pause)
        send(datetime.now().isoformat())
        return seen

    seen = record(path, program)
    assert path.stat().st_size < 2000 + 7 * len(seen)
    assert replay(path, program) == seen


def test_rapid_readings_never_lag(path):
    def program():
        # A log record reads the clock from the standard library, which always gets the real time.
        return [(logging.makeLogRecord({}).created, time.time()) for _ in range(1500)]

    assert all(ours > real - 2e-6 for real, ours in record(path, program))


def test_a_flood_of_uuids_and_numbers_is_real_and_comes_back(path, monkeypatch):
    def program():
        return [(label(), roll(), random.random()) for _ in range(1500)]

    def seeded(run):
        random.seed(7)
        # Each call has a seed of its own, so a draw of another size does not shift the later ones.
        seeds = itertools.count()
        monkeypatch.setattr(os, "urandom", lambda size: random.Random(next(seeds)).randbytes(size))
        try:
            return run()
        finally:
            monkeypatch.undo()
            random.seed()

    drawn = seeded(lambda: record(path, program))
    assert [each[1:] for each in drawn] == [each[1:] for each in seeded(program)]
    # The tape itself may draw a few bytes first.
    assert drawn[-1][0] in seeded(lambda: [label() for _ in range(1600)])
    assert replay(path, program) == drawn


def test_past_the_limit_values_are_still_real_but_not_kept(path, monkeypatch):
    monkeypatch.setitem(draws._MOST, "random", 5)
    random.seed(7)
    expected = [roll() for _ in range(9)]
    random.seed(7)
    with pytest.warns(agenttape.TapeWarning, match="test_file:roll drew more than 5 random numbers") as seen:
        with agenttape.use_cassette(path, mode="record"):
            assert [roll() for _ in range(9)] == expected
    random.seed()
    assert len(seen) == 1
    assert agenttape.load(path).draws == {"random": {"test_file:roll": expected[:5]}}


@pytest.mark.parametrize("before", [(0, 1), (1, 0), (1, 1)])
def test_gauss_goes_on_from_a_call_before_the_tape(path, before):
    def program():
        return [random.gauss() for _ in range(3)]

    def prepare(seed, calls):
        random.seed(seed)
        for _ in range(calls):
            random.gauss()

    prepare(7, before[0])
    expected = program()
    prepare(7, before[0])
    assert record(path, program) == expected
    prepare(8, before[1])
    assert replay(path, program) == expected
    random.seed()


def test_a_uuid_used_as_a_secret_is_not_written(path):
    @agenttape.tool
    def log_in(password):
        return "welcome"

    secret = record(path, lambda: (secret := label(), log_in(secret))[0])
    assert secret not in path.read_text()
    assert replay(path, lambda: log_in(label())) == "welcome"


def test_a_functions_name_does_not_make_its_draws_secret(path):
    def refresh_access_token():
        return time.time()

    assert record(path, refresh_access_token) == replay(path, refresh_access_token)
