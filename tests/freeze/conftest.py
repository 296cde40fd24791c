import random
import time

import pytest


@pytest.fixture
def set_zone(monkeypatch):
    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()


@pytest.fixture(autouse=True)
def no_spare_gauss():
    """`random.gauss` makes two values at a time, and one that another test left would be recorded."""
    random.seed()
