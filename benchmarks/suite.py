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
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

from benchmarks import cells, replay, report

TESTS, STEPS = 200, 3
_NAMES = ("floor", "AgentTape", "vcrpy", "cassetter")
_ROUNDS = int(os.environ.get("BENCH_ROUNDS", 2))
_SOURCE = """
import pytest

from benchmarks import cells
from benchmarks.workload import ANSWER


@pytest.mark.parametrize("number", range({tests}))
def test_agent(number, benchmarked):
    name, cell, memories = benchmarked
    run = cell.agent.runner(cell.steps, False, memories[number])
    with cells.recorder("floor" if name == "AgentTape" else name, cell.folder / f"{{number}}.yaml", False):
        assert run() == ANSWER
"""


class _Timer:
    """A pytest plugin that gives each test its agent, and times the tests without their imports and collection."""

    def __init__(self, name: str, cell: cells.Cell, memories: list[Any]) -> None:
        self._name, self._cell, self._memories = name, cell, memories
        self.seconds = 0.0

    @pytest.fixture
    def benchmarked(self) -> tuple[str, cells.Cell, list[Any]]:
        return self._name, self._cell, self._memories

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


def _run_suite(cell: cells.Cell, name: str) -> dict[str, Any]:
    """Runs in a fork. Every test has a cassette of its own, as a copy of one recording."""
    folder = cell.folder / name
    folder.mkdir(exist_ok=True)
    (folder / "test_suite.py").write_text(_SOURCE.format(tests=TESTS))
    memories: list[Any] = [None] * TESTS
    if name == "floor":
        cell.remember()
        memories = [cell.copy_of_memory() for _ in range(TESTS)]
    else:
        for number in range(TESTS):
            shutil.copy(cell.path(name), folder / f"{number}.yaml")
    cell.run(name, remembered=name == "floor")  # This warms the imports.
    timer = _Timer(name, cells.Cell(cell.agent, STEPS, False, folder), memories)
    own = ["-p", "agenttape.pytest_plugin", "--tape-locked"] if name == "AgentTape" else []
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.chdir(folder)
    os.dup2(os.open(folder / "output", os.O_WRONLY | os.O_CREAT), 1)
    status = pytest.main(["-q", "-p", "no:cacheprovider", "-W", "ignore", *own], plugins=[timer])
    sys.stdout.flush()
    assert status == 0, (folder / "output").read_text()[-300:]
    return {"seconds": timer.seconds}


def _measure(framework: str) -> replay.Row:
    agent: Any = importlib.import_module(f"benchmarks.agents.{framework}")
    with tempfile.TemporaryDirectory() as folder:
        cell = cells.Cell(agent, STEPS, False, Path(folder))
        row: replay.Row = {"framework": framework, "streamed": False, "floor": {}}
        for name in _NAMES[1:]:
            row[name] = cells.forked(functools.partial(cells.record, cell, name))
        for name in _NAMES * _ROUNDS:  # They take turns, as a shared machine's speed drifts.
            if "failed" not in row[name]:
                run = cells.forked(functools.partial(_run_suite, cell, name))
                if run.get("seconds", 0) < row[name].get("seconds", float("inf")):
                    row[name] |= run
    return row


def main(frameworks: list[str]) -> None:
    if frameworks:
        print(json.dumps(_measure(*frameworks)))
        return
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda name: list(replay.rows_from("benchmarks.suite", name)), replay.FRAMEWORKS)
        rows = [
            [
                replay.label(row),
                *(replay.figure(row, name, "seconds", digits=1) for name in _NAMES),
                replay.ratio(row, "AgentTape", "floor", "seconds", 2),
            ]
            for [row] in found
        ]
    report.publish("suite", report.table(["agent", *_NAMES, "AgentTape ÷ floor"], rows))


if __name__ == "__main__":
    main(sys.argv[1:])
