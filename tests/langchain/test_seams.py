"""The private names that the adapter relies on are declared, and a release without one is refused."""

import re

import langchain_core
import pytest

import agenttape
import agenttape_langchain
from agenttape_langchain.seams import install
from tests.langchain.kit import bodies, lookup_order
from tests.support.private_names import undeclared
from tests.support.process import run_python
from tests.support.removal import applicable, moved, removed

REFUSED = f"cannot hook langchain_core {re.escape(langchain_core.__version__)}: "


@pytest.mark.parametrize("target", applicable(install))
def test_a_missing_name_is_an_error_that_names_the_version(path, target):
    before = len(bodies)
    name = re.split("[.:]", target)[-1]
    with removed(target), pytest.raises(agenttape.TapeError, match=f"{REFUSED}.*{name} is missing"):
        with agenttape.use_cassette(path, mode="record"):
            lookup_order.invoke({"order_id": 17})
    assert len(bodies) == before


def test_a_module_that_has_moved_is_an_error(path):
    pytest.importorskip("langgraph")
    with moved("langgraph._internal._scratchpad"), pytest.raises(agenttape.TapeError, match=REFUSED):
        with agenttape.use_cassette(path, mode="record"):
            pass


def test_the_source_uses_no_private_name_that_is_not_declared():
    allowed = {
        "__arg1",  # The cassette's name for an argument that has none.
        "__pregel_scratchpad",  # The values of two declared constants, in releases that lack them.
        "__pregel_resume_map",
        "_use_responses_api",  # A model without it has its `use_responses_api` field compared.
    }
    assert undeclared(agenttape_langchain, install, allowed) == []


def test_a_package_with_declared_names_may_be_the_first_to_import_langchain(path):
    pytest.importorskip("langchain_anthropic")
    program = f"""
import agenttape
with agenttape.use_cassette({str(path)!r}, mode="record"):
    import langchain_anthropic
    from langchain_core.tools import Tool
    Tool("echo", lambda text: text, "Echoes.").invoke("a")
"""
    run_python("-c", program)
    assert "echo" in path.read_text()
