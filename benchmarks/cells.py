"""Measuring one framework: `python -m benchmarks.cells FRAMEWORK STEPS...` prints a line of JSON for each cell.

Each cell runs in a fork of this process, so that it starts with the framework imported and nothing hooked.
"""

import copy
import functools
import gc
import importlib
import json
import math
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from benchmarks.workload import ANSWER, Agent, cue

CAP = float(os.environ.get("BENCH_CAP", 10))
"""Seconds of CPU that one run of a peer may take. The floor and AgentTape get thirty times that."""
PEERS = ("vcrpy", "vcrpy, body", "cassetter", "cassetter, body")
FLOOR_WITH_CLASS = "floor with the model class"
_ROUNDS = 9
_ENOUGH = 1.5  # Seconds after which a cell is not run again.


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


def forked(work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def child() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        try:
            sender.send(work())
        except Exception as error:
            print(f"{type(error).__name__}: {str(error)[:300]}", file=sys.stderr)
            sender.send({"failed": "error"})

    process = context.Process(target=child)
    process.start()
    sender.close()
    try:
        return dict(receiver.recv())
    except EOFError:
        return {"failed": "over the cap"}
    finally:
        process.join()


def _timed(cell: Cell, name: str, recording: bool = False) -> dict[str, Any]:
    """The best of several runs, after a short one that warms imports and caches."""
    remembered = name == "floor" or recording
    warm = Cell(cell.agent, 2, cell.streamed, cell.folder)
    if remembered:
        warm.remember()
        cell.remember()
    warm.run(name, recording=recording, remembered=remembered)
    before, times, peak = _megabytes(), list[float](), 0.0
    while len(times) < _ROUNDS and sum(times) < _ENOUGH:
        times.append(cell.run(name, recording=recording, remembered=remembered, limit=CAP * (name in PEERS)))
        peak = _megabytes() - before if len(times) == 1 else peak
    return {"seconds": min(times), "megabytes": peak}


def record(cell: Cell, name: str) -> dict[str, Any]:
    Cell(cell.agent, 2, cell.streamed, cell.folder).run(name, recording=True)
    cell.run(name, recording=True, limit=3 * CAP)
    return {"bytes": cell.path(name).stat().st_size}


def measure(cell: Cell, peers: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    timed = functools.partial(_timed, cell)
    results = {"floor": forked(functools.partial(timed, "floor"))}
    if "failed" in results["floor"]:
        return results
    # Over the floor's own model, so that the difference from the floor is the recorder's cost and no more.
    results["recording"] = forked(functools.partial(timed, "AgentTape", recording=True))
    if with_class := getattr(cell.agent, "WITH_MODEL_CLASS", None):
        deeper = Cell(with_class, cell.steps, cell.streamed, cell.folder)
        runs = [forked(functools.partial(_timed, deeper, "floor")) for _ in range(3)]
        results[FLOOR_WITH_CLASS] = min(runs, key=lambda run: run.get("seconds", math.inf))
    sizes: dict[Path, dict[str, Any]] = {}
    for name in ("AgentTape", *peers):
        path = cell.path(name)
        if cell.steps > 200 and name == "AgentTape":
            # A live client takes minutes over so long a run, so the recording above is replayed.
            sizes[path] = {"bytes": path.stat().st_size} if path.exists() else results["recording"]
        elif path not in sizes:
            sizes[path] = forked(functools.partial(record, cell, name))
        results[name] = sizes[path] | (
            {} if "failed" in sizes[path] else forked(functools.partial(timed, name))
        )
    # Twice more, side by side: on a shared machine, speed drifts from one second to the next.
    spare = Cell(cell.agent, cell.steps, cell.streamed, cell.folder / "spare")
    repeated = {name: functools.partial(timed, name) for name in ("floor", "AgentTape")}
    repeated["recording"] = functools.partial(_timed, spare, "AgentTape", recording=True)
    for name, work in list(repeated.items()) * 2 * (cell.steps <= 200):
        if "seconds" in results[name] and "seconds" in (again := forked(work)):
            results[name]["seconds"] = min(results[name]["seconds"], again["seconds"])
    return results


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
