"""Draws as they stand in the cassette: small, readable, and open to editing."""

import random
import re
import time
import uuid
from datetime import datetime

import pytest
import time_machine

import agenttape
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
    times = ["2031-02-28T23:59:00-08:00", "2031-03-01 08:00Z", "2031-03-02", "{more: 2, step_us: 60000000}"]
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
        ("time", "{more: -1}", "must be {more"),
        ("time", "{more: 99999999999999, step_us: 99999999}", "must be {more"),
        ("time", "{task: a, values: 3}", "a group of draws"),
        ("uuid", "1234", "is not a UUID"),
        ("uuid", "abc", "is not a UUID"),
        ("uuid", "{seed: x}", "is not a UUID"),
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
def test_a_deadline_loop_stays_small_and_replays_exactly(path, pause):
    def program():
        seen, deadline = [], time.time() + 0.3
        while (now := time.time()) < deadline:
            seen.append(now)
            if pause:
                time.sleep(pause)
        send(datetime.now().isoformat())
        return seen

    seen = record(path, program)
    assert seen == sorted(set(seen))
    assert path.stat().st_size < 30_000
    assert replay(path, program) == seen


def test_a_flood_of_uuids_and_numbers_stays_small(path):
    def program():
        return [(label(), roll(), random.random()) for _ in range(4000)]

    drawn = record(path, program)
    assert len({each[0] for each in drawn}) == 4000
    assert [len(values) for sites in agenttape.load(path).draws.values() for values in sites.values()] == [
        1001
    ] * 3
    assert replay(path, program) == drawn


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
