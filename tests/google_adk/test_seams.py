"""A release of ADK that lacks a name which the adapter relies on is an error that names the version."""

import asyncio
import re

import google.adk
import pytest

import agenttape_google_adk
from agenttape import TapeError, use_cassette
from agenttape_google_adk.seams import install
from tests.google_adk import bodies
from tests.google_adk.support import LOOKUP, agent, ask, lookup_order
from tests.support.private_names import undeclared
from tests.support.removal import applicable, moved, removed

VERSION = f"cannot hook google.adk {google.adk.__version__}: "
LAZY = {each.target for each in install.declared if each.lazy}
LAZY_MODULES = sorted({target.partition(":")[0] for target in applicable(install) if target in LAZY})


def test_a_missing_name_stops_the_tape_before_anything_runs(provider, path):
    provider.replies(LOOKUP, "Done.")
    for target in applicable(install):
        with removed(target), pytest.raises(TapeError) as caught, use_cassette(path, mode="record"):
            asyncio.run(ask(agent(lookup_order)))
        assert VERSION in str(caught.value), target
        assert re.split("[.:]", target)[-1] in str(caught.value)
    assert (bodies, provider.hits) == ([], 0)


def test_a_module_that_has_moved_stops_the_tape(provider, path):
    for module in LAZY_MODULES:
        expected = re.escape(VERSION + module)
        with moved(module), pytest.raises(TapeError, match=expected), use_cassette(path, mode="record"):
            asyncio.run(ask(agent(lookup_order)))
    assert provider.hits == 0


def test_every_private_name_in_the_source_is_declared():
    assert undeclared(agenttape_google_adk, install) == []
