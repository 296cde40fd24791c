"""A suite of short tests under pytest, beside the floor and the peers: `python -m benchmarks.suite`."""

import functools
import gc
import importlib
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from benchmarks import cells, replay, report
from benchmarks.processes import Figures, forked, side_by_side

TESTS, STEPS = 200, 3
_NAMES = ("floor", "AgentTape", "vcrpy", "cassetter")
_FLOORS = ("floor", cells.FLOOR_WITH_CLASS)
_SOURCE = """
import pytest

from benchmarks import cells
from benchmarks.workload import ANSWER


@pytest.mark.parametrize("number", range({tests}))
def test_agent(number, benchmarked):
    name, folder, runs = benchmarked
    run = runs.pop()
    with cells.recorder(name if name in cells.PEERS else "floor", folder / f"{{number}}.yaml", False):
        assert run() == ANSWER
"""


class _Timer:
    """A pytest plugin that gives each test its agent, and times the tests without their imports and collection."""

    def __init__(self, name: str, folder: Path, runs: list[Callable[[], str]]) -> None:
        self._name, self._folder, self._runs = name, folder, runs
        self.seconds = 0.0

    @pytest.fixture
    def benchmarked(self) -> tuple[str, Path, list[Callable[[], str]]]:
        return self._name, self._folder, self._runs

    def pytest_itemcollected(self, item: Any) -> None:
        if self._name == "AgentTape":
            item.add_marker(pytest.mark.agenttape(f"{item.callspec.params['number']}.yaml"))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        gc.collect()
        began = time.process_time()
        result = yield
        self.seconds = time.process_time() - began
        return result


def _run_suite(cell: cells.Cell, name: str) -> Figures:
    """Runs in a fork. Every test has a cassette of its own, as a copy of one recording."""
    folder = cell.folder / name
    folder.mkdir(exist_ok=True)
    (folder / "test_suite.py").write_text(_SOURCE.format(tests=TESTS))
    is_floor = name in _FLOORS
    if is_floor:
        cell.remember()
    else:
        for number in range(TESTS):
            shutil.copy(cell.path(name), folder / f"{number}.yaml")
    cell.run("floor" if is_floor else name, remembered=is_floor)  # This warms the imports.
    # Only a floor needs a model of its own for each test, so building those is not timed.
    runs = [
        cell.agent.runner(STEPS, False, cell.copy_of_memory() if is_floor else None) for _ in range(TESTS)
    ]
    timer = _Timer(name, folder, runs)
    own = ["-p", "agenttape.pytest_plugin", "--tape-locked"] if name == "AgentTape" else []
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.chdir(folder)
    os.dup2(os.open(folder / "output", os.O_WRONLY | os.O_CREAT), 1)
    status = pytest.main(["-q", "-p", "no:cacheprovider", "-W", "ignore", *own], plugins=[timer])
    sys.stdout.flush()
    assert status == 0, (folder / "output").read_text()[-300:]
    return {"seconds": timer.seconds}


def _runs(cell: cells.Cell, name: str) -> Iterator[Figures]:
    while True:
        yield forked(functools.partial(_run_suite, cell, name))


def _measure(framework: str) -> replay.Row:
    agent: Any = importlib.import_module(f"benchmarks.agents.{framework}")
    with tempfile.TemporaryDirectory() as folder:
        cell = cells.Cell(agent, STEPS, False, Path(folder))
        measured = dict.fromkeys(_NAMES, cell)
        if with_class := getattr(agent, "WITH_MODEL_CLASS", None):
            measured[cells.FLOOR_WITH_CLASS] = cells.Cell(with_class, STEPS, False, Path(folder))
        row: replay.Row = {"framework": framework, "streamed": False}
        for name in measured:
            row[name] = {} if name in _FLOORS else forked(functools.partial(cells.record, cell, name))
        contenders = {
            name: functools.partial(_runs, own, name)
            for name, own in measured.items()
            if "failed" not in row[name]
        }
        row |= side_by_side(contenders)
    return row


def main(frameworks: list[str]) -> None:
    if frameworks:
        print(json.dumps(_measure(*frameworks)))
        return
    rows = []
    for framework in replay.FRAMEWORKS:
        [row] = replay.rows_from("benchmarks.suite", framework)
        for floor in filter(row.__contains__, _FLOORS):
            label = replay.label(row) + ("" if floor == "floor" else ", floor with its model class")
            seconds = [replay.figure(row, name, "seconds", digits=1) for name in (floor, *_NAMES[1:])]
            rows.append([label, *seconds, replay.ratio(row, "AgentTape", floor, "seconds", 2)])
    report.publish("suite", report.table(["agent", *_NAMES, "AgentTape ÷ floor"], rows))


if __name__ == "__main__":
    main(sys.argv[1:])
