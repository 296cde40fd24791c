"""Measuring one framework: `python -m benchmarks.cells FRAMEWORK STEPS...` prints a line of JSON for each cell."""

import copy
import functools
import gc
import importlib
import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from benchmarks.processes import Figures, forked, side_by_side
from benchmarks.workload import ANSWER, Agent, cue

CAP = float(os.environ.get("BENCH_CAP", 10))
"""Seconds of CPU that one run of a peer may take. The floor and AgentTape get thirty times that."""
PEERS = ("vcrpy", "vcrpy, body", "cassetter", "cassetter, body")
FLOOR_WITH_CLASS = "floor with the model class"


def recorder(name: str, path: Path, recording: bool) -> AbstractContextManager[Any]:
    if name == "floor":
        return nullcontext()
    if name == "AgentTape":
        return importlib.import_module("agenttape").use_cassette(
            path, mode="record" if recording else "replay"
        )
    module, body = ("vcr", "body") if name.startswith("vcrpy") else ("cassetter", "json_body")
    matching = {"match_on": ["method", "uri", body]} if name.endswith("body") else {}
    mode = "all" if recording else "none"
    return importlib.import_module(module).use_cassette(str(path), record_mode=mode, **matching)


class Cell:
    def __init__(self, agent: Agent, steps: int, streamed: bool, folder: Path) -> None:
        self.agent, self.steps, self.streamed, self.folder = agent, steps, streamed, folder
        self.memory: list[Any] = []

    def remember(self) -> None:
        self.memory = [
            self.agent.reply(cue(step, self.steps), self.streamed) for step in range(self.steps + 1)
        ]

    def copy_of_memory(self) -> list[Any]:
        """A framework changes the replies that it is given, so each run needs its own."""
        return copy.deepcopy(self.memory)

    def path(self, name: str) -> Path:
        return self.folder / f"{name.partition(',')[0]}-{self.steps}-{self.streamed}.yaml"

    def run(self, name: str, *, recording: bool = False, remembered: bool = False, limit: float = 0) -> float:
        """The CPU seconds of one run, the opening and closing of its cassette included."""
        run = self.agent.runner(self.steps, self.streamed, self.copy_of_memory() if remembered else None)
        gc.collect()
        began = time.process_time()
        resource.setrlimit(
            resource.RLIMIT_CPU, (int(began + (limit or 30 * CAP)) + 1, resource.RLIM_INFINITY)
        )
        with recorder(name, self.path(name), recording):
            answer = run()
        seconds = time.process_time() - began
        assert answer == ANSWER, answer
        return seconds


def _megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _runs(cell: Cell, name: str, recording: bool = False) -> Iterator[Figures]:
    """Runs without end, after a short run that warms imports and caches."""
    remembered = name == "floor" or recording
    warm = Cell(cell.agent, 2, cell.streamed, cell.folder)
    if remembered:
        warm.remember()
        cell.remember()
    warm.run(name, recording=recording, remembered=remembered)
    before = _megabytes()
    while True:
        seconds = cell.run(name, recording=recording, remembered=remembered, limit=CAP * (name in PEERS))
        yield {"seconds": seconds, "megabytes": _megabytes() - before}


def record(cell: Cell, name: str) -> Figures:
    Cell(cell.agent, 2, cell.streamed, cell.folder).run(name, recording=True)
    cell.run(name, recording=True, limit=3 * CAP)
    return {"bytes": cell.path(name).stat().st_size}


def measure(cell: Cell, peers: tuple[str, ...]) -> dict[str, Figures]:
    runs = functools.partial(_runs, cell)
    contenders = {"floor": functools.partial(runs, "floor")}
    # Over the floor's own model, so that the difference from the floor is the recorder's cost and no more.
    spare = Cell(cell.agent, cell.steps, cell.streamed, cell.folder / "spare")
    contenders["recording"] = functools.partial(_runs, spare, "AgentTape", recording=True)
    if with_class := getattr(cell.agent, "WITH_MODEL_CLASS", None):
        deeper = Cell(with_class, cell.steps, cell.streamed, cell.folder)
        contenders[FLOOR_WITH_CLASS] = functools.partial(_runs, deeper, "floor")
    sizes: dict[Path, Figures] = {}
    results: dict[str, Figures] = {}
    for name in ("AgentTape", *peers):
        if (path := cell.path(name)) not in sizes:
            sizes[path] = forked(functools.partial(record, cell, name))
        results[name] = sizes[path]
        if "failed" in sizes[path]:
            continue
        if name.endswith("body"):  # These can take many seconds, so they get one run by themselves.
            results[name] = sizes[path] | forked(functools.partial(next, runs(name)))
        else:
            contenders[name] = functools.partial(runs, name)
    return results | {name: results.get(name, {}) | own for name, own in side_by_side(contenders).items()}


def main(framework: str, *sizes: str) -> None:
    agent: Any = importlib.import_module(f"benchmarks.agents.{framework}")
    for streamed in (False, True):
        peers = PEERS if os.environ.get("BENCH_PEERS") != "0" else ()
        with tempfile.TemporaryDirectory() as folder:
            for steps in map(int, sizes):
                results = measure(Cell(agent, steps, streamed, Path(folder)), peers if steps <= 200 else ())
                row = {"framework": framework, "steps": steps, "streamed": streamed, **results}
                print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
