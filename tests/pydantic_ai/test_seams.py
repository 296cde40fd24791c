"""A release of Pydantic AI that lacks a name which the adapter relies on is an error that names the version."""

import importlib
import re

import pydantic_ai
import pytest
from pydantic_ai import Agent

import agenttape_pydantic_ai
from agenttape import TapeError, use_cassette
from agenttape_pydantic_ai.seams import install
from tests.pydantic_ai.support import bodies, model
from tests.support.private_names import undeclared
from tests.support.removal import applicable, moved, removed
from tests.support.server import Calls

VERSION = f"cannot hook pydantic_ai {pydantic_ai.__version__}: "
TARGETS = [target for target in applicable(install) if target.startswith("pydantic_ai")]


@pytest.fixture(autouse=True)
def no_hooks_left(tmp_path):
    """The hooks of a tape whose workers outlived it stay until another tape closes, and are not checked again."""
    with use_cassette(tmp_path / "idle.yaml", mode="passthrough"):
        pass


@pytest.fixture
def agent(provider):
    def refund(order_id: int) -> str:
        bodies.append(order_id)
        return "Refunded."

    provider.replies(Calls(("refund", {"order_id": 17})), "Done.")
    return Agent(model(), tools=[refund])


@pytest.mark.parametrize("target", TARGETS)
async def test_a_missing_name_stops_the_tape_before_anything_runs(provider, path, agent, target):
    with removed(target), pytest.raises(TapeError) as caught, use_cassette(path, mode="record"):
        await agent.run("Refund order 17.")
    assert VERSION in str(caught.value)
    assert re.split("[.:]", target)[-1] in str(caught.value)
    assert (bodies, provider.hits) == ([], 0)


@pytest.mark.parametrize("module", sorted({target.partition(":")[0] for target in TARGETS} - {"pydantic_ai"}))
async def test_a_module_that_has_moved_stops_the_tape(provider, path, agent, module):
    importlib.import_module(module)
    expected = re.escape(VERSION + module)
    with moved(module), pytest.raises(TapeError, match=expected), use_cassette(path, mode="record"):
        await agent.run("Refund order 17.")
    assert (bodies, provider.hits) == ([], 0)


def test_every_private_name_in_the_source_is_declared():
    assert undeclared(agenttape_pydantic_ai, install) == []
