"""The pytest plugin. Until a test uses a tape, it imports only the standard library and pytest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

from agenttape.pytest_plugin import _needs  # noqa: F401
from agenttape.pytest_plugin.run import KEY, TapePlugin

if TYPE_CHECKING:
    from agenttape.tape import Tape

_MODES = ("replay", "record", "once", "extend", "passthrough", "none", "all", "new_episodes")


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("agenttape").addoption
    add(
        "--tape-mode",
        choices=_MODES,
        metavar="MODE",
        help="replay (default), record, once, extend or passthrough",
    )
    add(
        "--tape-live",
        action="append",
        metavar="SELECTOR",
        help="calls that run for real while the rest is replayed: llm, tool, tool:search_*",
    )
    add(
        "--tape-fork",
        type=int,
        metavar="N",
        help="replay up to event N, and call the real model from there on",
    )
    add("--tape-locked", action="store_true", help="for CI: refuse to record, or to run anything for real")
    add(
        "--tape-gaps",
        choices=("warn", "error"),
        help="list what a tape cannot vouch for, such as a tool that runs in replay (default), or fail on it",
    )
    add(
        "--tape-block-network",
        action="store_true",
        help="for CI: block connections in the whole run, and not only inside replays",
    )
    add(
        "--tape-prune",
        action="store_true",
        help="after a whole, passing run, remove the cassettes that no test uses",
    )
    add(
        "--tape-real",
        action="store_true",
        help="run the tests marked agenttape_live, which call a real model",
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if getattr(early_config.known_args_namespace, "tape_block_network", False):
        _block_network(early_config)


def _block_network(config: pytest.Config) -> None:
    if not config.pluginmanager.has_plugin("agenttape-network"):
        from agenttape.pytest_plugin.network import NetworkBlock

        config.pluginmanager.register(NetworkBlock(config), "agenttape-network")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("tape_block_network"):
        _block_network(config)
    for line in (
        "agenttape(path=None, **arguments): record or replay this test, with the arguments of use_cassette",
        "agenttape_live: this test calls a real model, and is skipped without --tape-real",
    ):
        config.addinivalue_line("markers", line)
    config.stash[KEY] = TapePlugin(config)
    config.pluginmanager.register(config.stash[KEY], "agenttape-run")
    config.pluginmanager.import_plugin("agenttape.pytest_plugin.snapshots")


@pytest.fixture
def tape(_agenttape: Tape) -> Tape:
    """The test's tape: `cassettes/<module>/<test>.yaml`, unless `@pytest.mark.agenttape` gives a path."""
    return _agenttape


@pytest.fixture
def _agenttape(request: pytest.FixtureRequest) -> Iterator[Tape]:
    # Apart from `tape`, so that the marker works in a suite that has a fixture of that name.
    yield from request.config.stash[KEY].taped(request.node)
