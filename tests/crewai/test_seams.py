"""A release of CrewAI that lacks a name which the adapter relies on is an error that names the version."""

import re

import crewai
import pytest

import agenttape_crewai
from agenttape import TapeError, use_cassette
from agenttape_crewai.seams import install
from tests.crewai import bodies
from tests.crewai.support import LOOKUP, crew
from tests.support.private_names import undeclared
from tests.support.removal import applicable, moved, removed

VERSION = f"cannot hook crewai {crewai.__version__}: "
LAZY = {each.target for each in install.declared if each.lazy}
LAZY_MODULES = sorted({target.partition(":")[0] for target in applicable(install) if target in LAZY})


def test_a_missing_name_stops_the_tape_before_anything_runs(provider, path):
    provider.replies(LOOKUP, "Done.")
    support = crew()
    for target in applicable(install):
        with removed(target), pytest.raises(TapeError) as caught, use_cassette(path, mode="record"):
            support.kickoff()
        assert VERSION in str(caught.value), target
        assert re.split("[.:]", target)[-1] in str(caught.value)
    assert (bodies, provider.hits) == ([], 0)


def test_a_module_that_has_moved_stops_the_tape(provider, path):
    support = crew()
    for module in LAZY_MODULES:
        expected = re.escape(VERSION + module)
        with moved(module), pytest.raises(TapeError, match=expected), use_cassette(path, mode="record"):
            support.kickoff()
    assert provider.hits == 0


def test_every_private_name_in_the_source_is_declared():
    assert undeclared(agenttape_crewai, install) == []
